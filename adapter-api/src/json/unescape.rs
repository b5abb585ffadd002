//! Decodes the inside of a JSON string. It cannot fail: what is invalid becomes U+FFFD.

use std::borrow::Cow;

use super::quotes::backslash;

const BLOCK: usize = 64;

/// The whole of `escaped`, decoded.
pub(crate) fn decode(escaped: &str) -> Cow<'_, str> {
    decode_head(escaped, usize::MAX)
}

/// As many whole characters of `escaped` as fit in `limit` bytes, decoded.
pub(crate) fn decode_head(escaped: &str, limit: usize) -> Cow<'_, str> {
    let plain = head(escaped, limit);
    if backslash(plain.as_bytes()).is_none() {
        return Cow::Borrowed(plain);
    }
    let mut decoded = String::with_capacity(plain.len());
    let mut rest = escaped;
    while decoded.len() < limit && !rest.is_empty() {
        let run = backslash(rest.as_bytes()).unwrap_or(rest.len());
        let kept = head(&rest[..run], limit - decoded.len());
        decoded.push_str(kept);
        if kept.len() < run || run == rest.len() {
            break;
        }
        let (character, length) = escape(&rest.as_bytes()[run..]);
        decoded.push(character);
        rest = &rest[run + length..];
    }
    decoded.truncate(decoded.floor_char_boundary(limit));
    Cow::Owned(decoded)
}

/// The length in bytes of `escaped` once decoded.
pub(crate) fn decoded_len(escaped: &str) -> usize {
    let mut rest = escaped.as_bytes();
    let mut total = 0;
    loop {
        while let Some(escapes) = rest.first_chunk().and_then(usual_escapes) {
            total += BLOCK - escapes;
            rest = &rest[BLOCK..];
        }
        let Some(run) = backslash(rest) else { return total + rest.len() };
        let (character, length) = escape(&rest[run..]);
        total += run + character.len_utf8();
        rest = &rest[run + length..];
    }
}

/// How many escapes begin in a block, if each is `\n`, `\"` or `\t`. The loop has no branch, so
/// that the compiler can vectorise it.
#[inline(always)]
fn usual_escapes(block: &[u8; BLOCK + 1]) -> Option<usize> {
    let mut escapes = 0_u8;
    let mut unusual = 0_u8;
    for (&byte, &next) in block.iter().zip(&block[1..]) {
        let usual = (next == b'n') | (next == b'"') | (next == b't');
        escapes += u8::from(byte == b'\\');
        unusual |= u8::from((byte == b'\\') & !usual);
    }
    if unusual == 0 { Some(escapes.into()) } else { None }
}

pub(crate) fn head(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// The character that the escape at the start of `bytes` stands for, and the escape's length.
#[inline(always)]
fn escape(bytes: &[u8]) -> (char, usize) {
    match bytes.get(1) {
        Some(b'n') => ('\n', 2),
        Some(b't') => ('\t', 2),
        Some(b'r') => ('\r', 2),
        Some(b'b') => ('\u{8}', 2),
        Some(b'f') => ('\u{c}', 2),
        Some(&literal @ (b'"' | b'\\' | b'/')) => (char::from(literal), 2),
        _ => unicode_escape(bytes),
    }
}

fn unicode_escape(bytes: &[u8]) -> (char, usize) {
    match (code_unit(bytes), bytes.get(6..).and_then(code_unit)) {
        (Some(high @ 0xD800..0xDC00), Some(low @ 0xDC00..0xE000)) => {
            (scalar(0x1_0000 + ((high - 0xD800) << 10) + (low - 0xDC00)), 12)
        }
        (Some(unit), _) => (scalar(unit), 6),
        (None, _) => (char::REPLACEMENT_CHARACTER, 1),
    }
}

fn code_unit(bytes: &[u8]) -> Option<u32> {
    let digits = bytes.strip_prefix(b"\\u")?.get(..4)?;
    digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)?))
}

fn scalar(code: u32) -> char {
    char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
}
