//! Finds the whole records on a damaged line.
//!
//! A writer that dies leaves a cut record or a run of NULs, and the next writer appends to it. So
//! whole records stand at the start or at the end of what lies between NULs.

use crate::json::{self, quotes, scan};

/// A crash leaves a few on a line, and a transcript that has lost its line ends some thousands.
pub(super) const MAX_RECORDS: usize = 100_000;

/// The complete JSON objects on `line`, in order, unless there are more than [`MAX_RECORDS`]. It
/// takes time linear in the line's length.
pub(super) fn whole_records(line: &str) -> Option<Vec<&str>> {
    let mut records = Vec::new();
    for mut rest in line.split('\0').filter(|piece| !piece.is_empty()) {
        while records.len() <= MAX_RECORDS
            && let Some((record, after)) = leading(rest)
        {
            records.push(record);
            rest = after;
        }
        let from_the_end = records.len();
        while records.len() <= MAX_RECORDS
            && let Some((before, record)) = trailing(rest)
        {
            records.push(record);
            rest = before;
        }
        if records.len() > MAX_RECORDS {
            return None;
        }
        records[from_the_end..].reverse();
    }
    Some(records)
}

fn leading(text: &str) -> Option<(&str, &str)> {
    let mut scanner = scan::Scanner::new(text);
    let record = scanner.raw_value().ok().filter(|value| value.starts_with('{'))?;
    Some((record, &text[scanner.offset()..]))
}

/// Walks back from a closing brace to the brace that opens it.
fn trailing(text: &str) -> Option<(&str, &str)> {
    let bytes = text.trim_ascii_end().as_bytes();
    if !bytes.ends_with(b"}") {
        return None;
    }
    let mut depth = 0_usize;
    let mut in_string = false;
    for (at, &byte) in bytes.iter().enumerate().rev() {
        match byte {
            b'"' if !quotes::is_escaped(bytes, at) => in_string = !in_string,
            b'}' if !in_string => depth += 1,
            b'{' if !in_string => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            let record = &text[at..bytes.len()];
            return json::validate(record).is_ok().then(|| (&text[..at], record));
        }
    }
    None
}
