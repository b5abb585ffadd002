//! Decodes the escapes in strings and drops a terminal's colours, so that rules see plain text.

use std::ops::Range;

use crate::word::leading;

/// Stands for each byte of a string that was searched by itself. Inside quotes it is part of the
/// value, and elsewhere it ends a value or a line.
pub const COVERED: char = '\0';

/// Text that was made from an original, and the way back to it.
pub struct Decoded {
    pub text: String,
    /// Pairs of a place in `text` and in the original, from which the two run alike.
    anchors: Vec<(usize, usize)>,
}

impl Decoded {
    /// `None` if `original` has no escape character.
    pub fn without_colours(original: &str) -> Option<Self> {
        let mut decoded = Self { text: String::new(), anchors: vec![(0, 0)] };
        let mut copied = 0;
        for at in memchr::memchr_iter(0x1b, original.as_bytes()) {
            decoded.text.push_str(&original[copied..at]);
            copied = at + 1 + control_sequence(&original[at + 1..]);
            decoded.anchors.push((decoded.text.len(), copied));
        }
        if copied == 0 {
            return None;
        }
        decoded.text.push_str(&original[copied..]);
        Some(decoded)
    }

    /// A `part` of `original`, with one level of escapes decoded.
    pub fn unescaped(original: &str, part: Range<usize>) -> Self {
        let mut decoded = Self { text: String::new(), anchors: vec![(0, part.start)] };
        let mut copied = part.start;
        for at in memchr::memchr_iter(b'\\', &original.as_bytes()[part.clone()]) {
            let at = part.start + at;
            if at >= copied
                && let Some((character, length)) = escape(&original[at..part.end])
            {
                decoded.text.push_str(&original[copied..at]);
                decoded.text.push(character);
                copied = at + length;
                decoded.anchors.push((decoded.text.len(), copied));
            }
        }
        decoded.text.push_str(&original[copied..part.end]);
        decoded
    }

    /// The places in the original that `ranges` of the text were made from.
    pub fn locate(&self, mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
        for range in &mut ranges {
            *range = self.origin(range.start)..self.origin(range.end);
        }
        ranges
    }

    fn origin(&self, at: usize) -> usize {
        let following = self.anchors.partition_point(|&(place, _)| place <= at);
        let (place, origin) = self.anchors[following - 1];
        origin + (at - place)
    }
}

/// The length of a sequence such as `[01;31m` at the start of `text`, or 0.
fn control_sequence(text: &str) -> usize {
    let Some(rest) = text.strip_prefix('[') else { return 0 };
    let numbers = leading(rest, |byte| byte.is_ascii_digit() || byte == b';').len();
    if rest[numbers..].starts_with(['m', 'K']) { numbers + 2 } else { 0 }
}

/// The ASCII character that `text` begins with an escape for, and the length of that escape.
fn escape(text: &str) -> Option<(char, usize)> {
    match *text.as_bytes().get(1)? {
        b'n' => Some(('\n', 2)),
        b'r' => Some(('\r', 2)),
        b't' => Some(('\t', 2)),
        byte @ (b'"' | b'\'' | b'\\' | b'/') => Some((byte.into(), 2)),
        b'u' => Some((ascii_code(text.get(2..6)?)?, 6)),
        b'x' => Some((ascii_code(text.get(2..4)?)?, 4)),
        _ => None,
    }
}

fn ascii_code(hexadecimal: &str) -> Option<char> {
    u8::from_str_radix(hexadecimal, 16).ok().filter(u8::is_ascii).map(char::from)
}

/// A stretch of one line, between double quotes or outside them, that holds an escape.
pub struct EscapedPart {
    pub range: Range<usize>,
    /// Whether it is the inside of a string. Undecoded, that would be misread as one line.
    pub is_string: bool,
}

pub fn escaped_parts(text: &str) -> Vec<EscapedPart> {
    let bytes = text.as_bytes();
    let mut parts = Vec::new();
    if !bytes.contains(&b'\\') {
        return parts;
    }
    let mut start = 0;
    let mut has_escape = false;
    let mut escape_end = 0;
    let mut is_in_string = false;
    for at in memchr::memchr3_iter(b'\\', b'"', b'\n', bytes).chain([bytes.len()]) {
        let byte = bytes.get(at);
        if at < escape_end {
            continue;
        }
        if byte == Some(&b'\\') {
            if let Some((_, length)) = escape(&text[at..]) {
                has_escape = true;
                escape_end = at + length;
            }
            continue;
        }
        let is_quote = byte == Some(&b'"');
        if has_escape {
            // A quote before a letter opens a string, so an earlier one was stray.
            let is_closed = is_quote && !bytes.get(at + 1).is_some_and(u8::is_ascii_alphanumeric);
            let is_string = is_in_string && (is_closed || byte.is_none());
            parts.push(EscapedPart { range: start..at, is_string });
        }
        has_escape = false;
        is_in_string = is_quote && !is_in_string;
        start = at + 1;
    }
    parts
}

pub fn cover(text: &mut String, range: Range<usize>) {
    let filler = COVERED.to_string().repeat(range.len());
    text.replace_range(range, &filler);
}
