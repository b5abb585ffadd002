//! Writes JSON text anew, without parsing more than its strings.

use std::borrow::Cow;

use super::scan::Scanner;
use super::unescape;

/// `json` without the white space between its tokens and without needless escapes, so that the
/// way in which it was written changes neither its text nor its size.
pub(crate) fn compact(json: &str) -> Cow<'_, str> {
    let mut compacted = String::new();
    let mut copied = 0;
    let mut at = 0;
    while let Some(&byte) = json.as_bytes().get(at) {
        let (length, replacement) = match byte {
            b'"' => match Scanner::new(&json[at..]).string() {
                Ok(escaped) => (escaped.len() + 2, respelled(escaped)),
                Err(_) => break,
            },
            _ => (1, byte.is_ascii_whitespace().then(String::new)),
        };
        if let Some(replacement) = replacement {
            compacted.extend([&json[copied..at], &replacement]);
            copied = at + length;
        }
        at += length;
    }
    if copied == 0 { Cow::Borrowed(json) } else { Cow::Owned(compacted + &json[copied..]) }
}

/// The string with the fewest escapes, in quotes, if it has a `\u` or `\/` escape.
fn respelled(escaped: &str) -> Option<String> {
    let bytes = escaped.as_bytes();
    memchr::memchr_iter(b'\\', bytes).find(|at| matches!(bytes.get(at + 1), Some(b'u' | b'/')))?;
    serde_json::to_string(&unescape::decode(escaped)).ok()
}

/// `json` with each string value that is longer than `limit` bytes cut to a little more than that,
/// so that a reader can still tell that it was longer.
pub(crate) fn shortened(json: &str, limit: usize) -> Cow<'_, str> {
    let kept = limit.saturating_add(char::MAX_LEN_UTF8);
    let mut shortened = String::new();
    let mut copied = 0;
    let mut at = 0;
    while json.len() - at > kept
        && let Some(quote) = json[at..].find('"').map(|quote| at + quote)
        && let Ok(escaped) = Scanner::new(&json[quote..]).string()
    {
        at = quote + escaped.len() + 2;
        if escaped.len() > kept && !json[at..].trim_ascii_start().starts_with(':') {
            let head = serde_json::Value::from(unescape::decode_head(escaped, kept));
            shortened.extend([&json[copied..quote], &head.to_string()]);
            copied = at;
        }
    }
    if copied == 0 { Cow::Borrowed(json) } else { Cow::Owned(shortened + &json[copied..]) }
}
