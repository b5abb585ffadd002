//! Copies a native record, with each string in it redacted and cut.
//!
//! The record is searched whole, since a secret may be known only by its key or by the item before
//! it. It is never parsed into a tree, which would take many times its size.

use std::ops::Range;

use harnesslens_adapter_api::{Str, json};
use harnesslens_secrets::{self as secrets, MARK};
use serde_json::value::{RawValue, to_raw_value};

use super::{Excerpt, Privacy};

impl Privacy {
    /// The result is always valid JSON, on one line.
    pub(super) fn details(&self, record: &str) -> Excerpt<Box<RawValue>> {
        self.copy(record).unwrap_or_else(|cause| {
            let notice = to_raw_value(&format!("not shown: {cause}"));
            Excerpt { value: notice.expect("a string is JSON"), cut: true }
        })
    }

    fn copy(&self, record: &str) -> Result<Excerpt<Box<RawValue>>, String> {
        let secrets = if self.keep_secrets { Vec::new() } else { secrets::find(record) };
        let mut copy = String::new();
        let mut cut = false;
        let mut depth = 0_usize;
        let mut at = 0;
        while let Some(first) = record[at..].chars().next() {
            let token = at..at + token_length(&record[at..], first);
            at = token.end;
            match first {
                '"' => {
                    // The adapter has cut it, which redaction may hide.
                    cut |= self.wants.text_limit.is_some_and(|limit| token.len() > limit);
                    let text = string(record, token, &secrets)?;
                    let is_key = record[at..].trim_ascii_start().starts_with(':');
                    let shown = if is_key { &text } else { self.cut(&text) };
                    cut |= shown.len() < text.len();
                    copy.push_str(&serde_json::to_string(shown).expect("a string is JSON"));
                }
                '0'..='9' | '-' if !overlapping(&secrets, &token).is_empty() => {
                    copy.extend(["\"", MARK, "\""]);
                }
                '[' | '{' if depth == json::MAX_DEPTH => {
                    return Err(format!("nested more than {depth} levels deep"));
                }
                _ if first.is_ascii_whitespace() => {}
                _ => copy.push_str(&record[token]),
            }
            match first {
                '[' | '{' => depth += 1,
                ']' | '}' => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        let value = RawValue::from_string(copy).map_err(|_| "it is not JSON")?;
        Ok(Excerpt { value, cut })
    }
}

fn token_length(text: &str, first: char) -> usize {
    match first {
        '"' => {
            let mut is_escaped = false;
            for (at, byte) in text.bytes().enumerate().skip(1) {
                if byte == b'"' && !is_escaped {
                    return at + 1;
                }
                is_escaped = byte == b'\\' && !is_escaped;
            }
            text.len()
        }
        '0'..='9' | '-' => {
            text.bytes().take_while(|byte| b"0123456789+-.eE".contains(byte)).count()
        }
        _ => first.len_utf8(),
    }
}

/// The text of the string at `token`, with a mark for each secret in it.
fn string<'r>(
    record: &'r str,
    token: Range<usize>,
    secrets: &[Range<usize>],
) -> Result<Str<'r>, String> {
    let inside = token.start + 1..token.end - 1;
    let secrets = overlapping(secrets, &inside);
    if secrets.is_empty() {
        return json::parse(&record[token]).map_err(|error| error.to_string());
    }
    let mut redacted = String::new();
    let mut copied = token.start;
    for secret in secrets {
        // A secret may begin or end in the middle of an escape that the search does not decode.
        let before = &record[copied..secret.start.max(inside.start)];
        redacted.push_str(without_half_escape(before));
        redacted.push_str(MARK);
        copied = secret.end.min(inside.end);
    }
    redacted.push_str(&record[copied..token.end]);
    json::parse::<Str<'_>>(&redacted).map(Str::into_owned).map_err(|error| error.to_string())
}

fn without_half_escape(escaped: &str) -> &str {
    let backslashes = escaped.len() - escaped.trim_end_matches('\\').len();
    &escaped[..escaped.len() - backslashes % 2]
}

/// Those of the sorted `secrets` that share a byte with `range`.
fn overlapping<'s>(secrets: &'s [Range<usize>], range: &Range<usize>) -> &'s [Range<usize>] {
    let later = &secrets[secrets.partition_point(|secret| secret.end <= range.start)..];
    let count = later.partition_point(|secret| secret.start < range.end);
    if range.is_empty() { &[] } else { &later[..count] }
}
