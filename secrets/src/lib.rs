//! Finds passwords, tokens and keys in commands, code, configuration and logs.
//!
//! This is harnesslens's one definition of a secret. Redaction, the check of names and `checkup`
//! all use it. A secret is recognised by its own form, such as a token's prefix, or by what stands
//! before it, such as a name or a program's flag. Code that only refers to a secret is left alone.
//!
//! ```
//! use harnesslens_secrets::redact;
//!
//! assert_eq!(redact(r#"apiKey: string = "k3y-value""#), r#"apiKey: string = "[REDACTED]""#);
//! assert_eq!(redact("apiKey = load_key(path)"), "apiKey = load_key(path)");
//! ```
//!
//! The time taken is in proportion to the text: a rule either skips what it has read, or looks at
//! no more than a few hundred bytes.

mod assignment;
mod code;
mod command;
mod escapes;
mod file;
mod line;
mod literal;
mod look;
mod markup;
mod name;
mod token;
mod url;
mod word;

use std::borrow::Cow;
use std::ops::Range;

use crate::escapes::Decoded;
pub use crate::file::is_credentials_file;
use crate::word::Word;

/// What stands in the place of a secret.
pub const MARK: &str = "[REDACTED]";

/// How many times over a string may be quoted, as in JSON within JSON.
const MAX_QUOTING: usize = 5;

/// Where the secrets in `text` are, in order and without overlap.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = search(text, MAX_QUOTING);
    found.sort_by_key(|secret| secret.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for secret in found {
        match merged.last_mut() {
            Some(last) if secret.start <= last.end => last.end = last.end.max(secret.end),
            _ => merged.push(secret),
        }
    }
    merged
}

/// Whether [`find`] finds anything.
pub fn holds_secret(text: &str) -> bool {
    // Every id of every event is checked. It is one word, which can only be a secret as a token.
    if text.bytes().all(word::is_word_byte) {
        let mut found = Found::new(text);
        token::search(Word { before: "", text, after: "", gap: "" }, &mut found);
        return !found.ranges.is_empty();
    }
    !search(text, MAX_QUOTING).is_empty()
}

/// `text` with [`MARK`] in the place of each secret.
pub fn redact(text: &str) -> Cow<'_, str> {
    let secrets = find(text);
    if secrets.is_empty() {
        return text.into();
    }
    let mut redacted = String::new();
    let mut copied = 0;
    for secret in secrets {
        redacted.push_str(&text[copied..secret.start]);
        redacted.push_str(MARK);
        copied = secret.end;
    }
    redacted.push_str(&text[copied..]);
    redacted.into()
}

/// Searches `text`, and what its strings hold once their escapes are decoded.
fn search(text: &str, quoting_left: usize) -> Vec<Range<usize>> {
    if let Some(plain) = Decoded::without_colours(text) {
        return plain.locate(search(&plain.text, quoting_left));
    }
    let mut found = Found::new(text);
    token::private_keys(text, &mut found);
    let mut ranges = found.ranges;

    let mut outer = Cow::Borrowed(text);
    if quoting_left > 0 {
        for part in escapes::escaped_parts(text) {
            let inner = Decoded::unescaped(text, part.range.clone());
            ranges.extend(inner.locate(search(&inner.text, quoting_left - 1)));
            if part.is_string {
                escapes::cover(outer.to_mut(), part.range);
            }
        }
    }
    ranges.extend(search_plain(&outer));
    ranges
}

fn search_plain(text: &str) -> Vec<Range<usize>> {
    let mut found = Found::new(text);
    url::credentials(text, &mut found);
    let mut ranges = std::mem::take(&mut found.ranges);

    let mut command = command::Command::default();
    for word in word::words(text) {
        if !found.covers(word.text) {
            token::search(word, &mut found);
            command.search(word, &mut found);
            assignment::search(word, &mut found);
        }
    }
    ranges.extend(found.ranges);
    ranges
}

/// The secrets that rules have found, each of which is a slice of one text.
struct Found<'t> {
    text: &'t str,
    ranges: Vec<Range<usize>>,
}

impl<'t> Found<'t> {
    fn new(text: &'t str) -> Self {
        Self { text, ranges: Vec::new() }
    }

    fn add(&mut self, secret: &'t str) {
        if !secret.is_empty() {
            let start = self.start_of(secret);
            self.ranges.push(start..start + secret.len());
        }
    }

    /// Whether `part` lies within the latest secret, and so need not be searched.
    fn covers(&self, part: &'t str) -> bool {
        let start = self.start_of(part);
        self.ranges.last().is_some_and(|last| last.start <= start && start + part.len() <= last.end)
    }

    fn start_of(&self, part: &'t str) -> usize {
        part.as_ptr().addr() - self.text.as_ptr().addr()
    }
}
