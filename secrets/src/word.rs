//! Splits text into words, and words into their parts.

/// A run of ASCII letters, digits, `_`, `-` and `.`, with all the text around it.
#[derive(Debug, Clone, Copy)]
pub struct Word<'t> {
    pub before: &'t str,
    pub text: &'t str,
    pub after: &'t str,
    /// The end of `before`, back to the previous word.
    pub gap: &'t str,
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

pub fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].bytes().position(is_word_byte)?;
        let gap = &text[end..start];
        end = start + leading(&text[start..], is_word_byte).len();
        Some(Word { before: &text[..start], text: &text[start..end], after: &text[end..], gap })
    })
}

/// The start of `text` whose bytes all pass `test`, which must treat all non-ASCII bytes alike.
pub fn leading(text: &str, test: impl Fn(u8) -> bool) -> &str {
    &text[..text.bytes().take_while(|&byte| test(byte)).count()]
}

/// Like [`leading`], for the end of `text`.
pub fn trailing(text: &str, test: impl Fn(u8) -> bool) -> &str {
    &text[text.len() - text.bytes().rev().take_while(|&byte| test(byte)).count()..]
}

/// The parts of `DB_PASSWORD`, `x-api-key`, `apiKey` or `APIKey`. A digit stays with its letters.
pub fn parts(word: &str) -> impl Iterator<Item = &str> {
    let bytes = word.as_bytes();
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(u8::is_ascii_alphanumeric)?;
        end = start + 1;
        while end < bytes.len() && bytes[end].is_ascii_alphanumeric() && !begins_part(bytes, end) {
            end += 1;
        }
        Some(&word[start..end])
    })
}

fn begins_part(word: &[u8], at: usize) -> bool {
    word[at].is_ascii_uppercase()
        && (word[at - 1].is_ascii_lowercase()
            || word.get(at + 1).is_some_and(u8::is_ascii_lowercase))
}

/// Whether `word` is in `list`, whose words are separated by white space. Case is ignored.
pub fn is_in(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed.eq_ignore_ascii_case(word))
}

pub fn is_upper_case(word: &str) -> bool {
    !word.bytes().any(|byte| byte.is_ascii_lowercase())
}
