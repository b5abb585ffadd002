//! Looks along a line, which may be one that a tool has numbered, or the inside of a string.

use crate::escapes::COVERED;
use crate::word::leading;

pub const QUOTES: [char; 3] = ['"', '\'', '`'];
pub const BLANKS: [char; 2] = [' ', '\t'];
pub const LINE_ENDS: [char; 3] = ['\n', '\r', COVERED];

/// How far a rule looks for its context.
const REACH_BYTES: usize = 256;

/// The start of `text` that is within reach.
pub fn near(text: &str) -> &str {
    &text[..text.floor_char_boundary(REACH_BYTES)]
}

/// The first line of `text`, as far as it is within reach.
pub fn ahead(text: &str) -> &str {
    rest(near(text))
}

/// The last line of `before`, as far as it is within reach.
pub fn behind(before: &str) -> &str {
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(REACH_BYTES))..];
    near.rsplit(LINE_ENDS).next().unwrap_or_default()
}

/// The first line of `text`, which also ends with the JSON string that it is in.
pub fn rest(text: &str) -> &str {
    for (at, found) in text.match_indices(['\n', '\r', COVERED, '"']) {
        if found != "\"" || ends_json_string(&text[at..]) {
            return &text[..at];
        }
    }
    text
}

pub fn ends_json_string(text: &str) -> bool {
    ["\",\"", "\", \"", "\"}", "\"]", "\",{", "\",["].iter().any(|end| text.starts_with(end))
}

/// The line after the one that `text` begins in, and all that follows it.
pub fn next(text: &str) -> Option<&str> {
    near(text).find('\n').map(|end| &text[end + 1..])
}

/// The same, from the first character that is the line's own.
pub fn next_text(text: &str) -> Option<&str> {
    Some(without_gutter(next(text)?).trim_start_matches(BLANKS))
}

/// `line` without the number that a file viewer, or the sign that a diff, has put before it.
pub fn without_gutter(line: &str) -> &str {
    let numbered = line.trim_start_matches(' ');
    let digits = leading(numbered, |byte| byte.is_ascii_digit()).len();
    if digits > 0
        && let Some(rest) = numbered[digits..].strip_prefix(['\t', '→', ':', '|', '-'])
    {
        return rest;
    }
    line.strip_prefix(['+', '-']).unwrap_or(line)
}

/// How far the word after `before` is indented, if it is the first on its line or in its string.
pub fn indent(before: &str) -> Option<usize> {
    let line = behind(before);
    let start = without_gutter(line.rsplit(QUOTES).next().unwrap_or_default());
    let is_first = start.chars().all(|character| matches!(character, ' ' | '\t' | '-'));
    if is_first { Some(start.len()) } else { None }
}

/// The quote that opens the string in which the text after `before` stands.
pub fn open_quote(before: &str) -> Option<char> {
    let line = behind(before);
    let at = line.rfind(QUOTES)?;
    let outside = line[..at].strip_suffix(['f', 'r', 'b', '$', '@']).unwrap_or(&line[..at]);
    let opens = (outside.is_empty()
        || outside.ends_with([' ', '\t', '(', '[', '{', ',', ':', '=']))
        && !line[at + 1..].starts_with([',', ')', ']', '}', ';']);
    if opens { line[at..].chars().next() } else { None }
}
