//! Finds where a value ends.

use crate::line::{self, QUOTES};
use crate::word::{is_in, leading};

/// What may stand before the quote of a string in Python, Rust, C, C#, SQL or a shell.
const STRING_PREFIXES: &str = "b r u f l n e br rb fr rf u8 @ $ $@ @$ r# r## br#";

/// The inside of a string, and the text after its closing quote.
#[derive(Debug, Clone, Copy)]
pub struct Quoted<'t> {
    pub inside: &'t str,
    pub after: &'t str,
}

/// The string that `text` begins with. One that is never closed runs to the end of its line.
pub fn quoted(text: &str) -> Option<Quoted<'_>> {
    let prefix = leading(line::near(text), |byte| b"bruflneBRUFLNE8@$#".contains(&byte));
    let text = &text[prefix.len()..];
    let quote = text.chars().next().filter(|first| QUOTES.contains(first))?;
    if !prefix.is_empty() && !is_in(prefix, STRING_PREFIXES) {
        return None;
    }
    for triple in ["\"\"\"", "'''"] {
        if let Some(rest) = text.strip_prefix(triple) {
            let (inside, after) = rest.split_once(triple).unwrap_or((rest, &rest[rest.len()..]));
            return Some(Quoted { inside, after });
        }
    }
    let rest = &text[1..];
    let mut characters = rest.char_indices().peekable();
    while let Some((at, character)) = characters.next() {
        if character == '\n' {
            return Some(Quoted { inside: &rest[..at], after: &rest[at..] });
        }
        // SQL and YAML write a quote within a string twice.
        let is_doubled =
            character == quote && characters.peek().is_some_and(|&(_, next)| next == quote);
        if character == '\\' || is_doubled {
            characters.next();
        } else if character == quote {
            return Some(Quoted { inside: &rest[..at], after: &rest[at + 1..] });
        }
    }
    Some(Quoted { inside: rest, after: &rest[rest.len()..] })
}

/// A value without quotes. It may hold any punctuation, and ends at white space, at one of `stops`
/// or with the string that `open_quote` began.
pub fn bare<'t>(text: &'t str, stops: &[char], open_quote: Option<char>) -> &'t str {
    let mut value = text;
    let mut is_escaped = false;
    for (at, character) in text.char_indices() {
        let is_gap = character.is_ascii_whitespace() && !(is_escaped && character == ' ');
        let ends_string = Some(character) == open_quote || line::ends_json_string(&text[at..]);
        if is_gap || ends_string || stops.contains(&character) {
            value = &text[..at];
            break;
        }
        is_escaped = character == '\\';
    }
    without_closers(value)
}

/// `value` without the punctuation at its end that belongs to the text around it.
fn without_closers(mut value: &str) -> &str {
    loop {
        value = value.trim_end_matches([',', ';', '"', '\'', '`', '\\']);
        let opener = match value.chars().next_back() {
            Some(')') => '(',
            Some(']') => '[',
            Some('}') => '{',
            _ => return value,
        };
        if line::near(value).contains(opener) {
            return value;
        }
        value = &value[..value.len() - 1];
    }
}

/// A program's argument, in quotes or not.
pub fn argument(text: &str, open_quote: Option<char>) -> &str {
    match quoted(text) {
        Some(string) => string.inside,
        None => bare(text, &[], open_quote),
    }
}

/// The next argument after a word, on a command line or in a list of strings.
pub fn next_argument(after: &str, open_quote: Option<char>) -> Option<&str> {
    if let Some(rest) = after.strip_prefix(QUOTES) {
        let rest = rest.strip_prefix(',')?.trim_ascii_start();
        return quoted(rest).map(|string| string.inside);
    }
    let mut rest = after.strip_prefix([' ', '\t', '='])?.trim_start_matches(line::BLANKS);
    if rest.starts_with("\\\n") {
        rest = rest[1..].trim_ascii_start();
    }
    if rest.starts_with(['-', '<', '>', '|']) || rest.starts_with("&&") {
        return None;
    }
    Some(argument(rest, open_quote))
}
