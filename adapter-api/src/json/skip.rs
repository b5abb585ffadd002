//! The JSON grammar: finds where values end, without decoding them.
//!
//! Most bytes of a transcript are only ever skipped. Each function takes a position and returns
//! the next, which keeps it in a register.

use std::num::NonZero;

use wide::u8x16;

use super::Error;

const LANES: usize = 16;

/// The first byte from `at` on that is not white space, and its position.
#[inline(always)]
pub(super) fn token(bytes: &[u8], mut at: usize) -> Result<(usize, u8), Error> {
    loop {
        match bytes.get(at) {
            Some(&byte) if byte > b' ' => return Ok((at, byte)),
            _ => at = past_space(bytes, at)?,
        }
    }
}

#[inline(never)]
fn past_space(bytes: &[u8], at: usize) -> Result<usize, Error> {
    let is_space = |byte: &&u8| matches!(byte, b' ' | b'\t' | b'\r' | b'\n');
    match bytes.iter().skip(at).take_while(is_space).count() {
        0 => Err(unexpected(bytes, at)),
        spaces => Ok(at + spaces),
    }
}

#[cold]
fn unexpected(bytes: &[u8], at: usize) -> Error {
    if at < bytes.len() { Error::syntax(at) } else { Error::cut_short() }
}

#[inline(always)]
pub(super) fn past_byte(bytes: &[u8], at: usize, expected: u8) -> Result<usize, Error> {
    if bytes.get(at) == Some(&expected) {
        Ok(at + 1)
    } else {
        past_space_and_byte(bytes, at, expected)
    }
}

#[inline(never)]
fn past_space_and_byte(bytes: &[u8], at: usize, expected: u8) -> Result<usize, Error> {
    let at = past_space(bytes, at)?;
    if bytes.get(at) == Some(&expected) { Ok(at + 1) } else { Err(unexpected(bytes, at)) }
}

/// `at` is just past the opening quote.
#[inline(always)]
pub(super) fn past_string(bytes: &[u8], mut at: usize) -> Result<usize, Error> {
    // Most strings are keys and ids, too short to repay the cost of calling memchr.
    for _ in 0..3 {
        let Some(block) = block_at(bytes, at) else { break };
        let quotes = block.simd_eq(u8x16::splat(b'"')).to_bitmask();
        if quotes != 0 {
            let quote = at + quotes.trailing_zeros() as usize;
            if bytes.get(quote.wrapping_sub(1)) == Some(&b'\\') {
                break;
            }
            return Ok(quote + 1);
        }
        at += LANES;
    }
    past_long_string(bytes, at)
}

#[inline(never)]
fn past_long_string(bytes: &[u8], at: usize) -> Result<usize, Error> {
    let mut quotes = memchr::memchr_iter(b'"', &bytes[at..]).map(|quote| at + quote);
    quotes
        .find(|&quote| !is_escaped(bytes, quote))
        .map(|quote| quote + 1)
        .ok_or_else(Error::cut_short)
}

/// Whether the byte at `at` follows an odd number of backslashes.
#[inline]
pub(crate) fn is_escaped(bytes: &[u8], at: usize) -> bool {
    bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
}

/// The length of the key in `lead"key":` at `at`, if that stands there with no escape.
#[inline(always)]
pub(super) fn plain_key_length(bytes: &[u8], at: usize, lead: &[u8]) -> Option<usize> {
    let window: &[u8; 2 * LANES + 4] = bytes.get(at..)?.first_chunk()?;
    let key = window.strip_prefix(lead)?.strip_prefix(b"\"")?;
    let length = match special(block_at(key, 0)?) {
        0 => LANES + NonZero::new(special(block_at(key, LANES)?))?.trailing_zeros() as usize,
        found => found.trailing_zeros() as usize,
    };
    key.get(length..)?.starts_with(b"\":").then_some(length)
}

/// The length of the string whose opening quote is at `at`, if it is one and has no escape.
#[inline(always)]
pub(super) fn plain_string_length(bytes: &[u8], at: usize) -> Option<usize> {
    let string = bytes.get(at..)?.strip_prefix(b"\"")?;
    let (blocks, _) = string.as_chunks();
    let (index, found) = blocks
        .iter()
        .map(|&block| special(u8x16::from_array(block)))
        .enumerate()
        .find(|&(_, found)| found != 0)?;
    let length = index * LANES + found.trailing_zeros() as usize;
    (string.get(length) == Some(&b'"')).then_some(length)
}

#[inline(always)]
fn block_at(bytes: &[u8], at: usize) -> Option<u8x16> {
    bytes.get(at..at + LANES)?.try_into().ok().map(u8x16::from_array)
}

/// One bit for each quote or backslash in `block`.
#[inline(always)]
fn special(block: u8x16) -> u32 {
    (block.simd_eq(u8x16::splat(b'"')) | block.simd_eq(u8x16::splat(b'\\'))).to_bitmask()
}

#[inline]
pub(super) fn past_number(bytes: &[u8], mut at: usize) -> Result<usize, Error> {
    let past_digits = |mut at: usize| {
        let start = at;
        while bytes.get(at).is_some_and(u8::is_ascii_digit) {
            at += 1;
        }
        if at == start { Err(unexpected(bytes, at)) } else { Ok(at) }
    };
    at += usize::from(bytes.get(at) == Some(&b'-'));
    at = if bytes.get(at) == Some(&b'0') { at + 1 } else { past_digits(at)? };
    if bytes.get(at) == Some(&b'.') {
        at = past_digits(at + 1)?;
    }
    if matches!(bytes.get(at), Some(b'e' | b'E')) {
        at = past_digits(at + 1 + usize::from(matches!(bytes.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Ok(at)
}

#[inline(always)]
pub(super) fn past_literal(bytes: &[u8], at: usize, word: &[u8]) -> Result<usize, Error> {
    match bytes.get(at..at + word.len()) {
        Some(found) if found == word => Ok(at + word.len()),
        _ if word.starts_with(&bytes[at..]) => Err(Error::cut_short()),
        _ => Err(unexpected(bytes, at)),
    }
}

/// `first` is the byte at `at`.
#[inline(always)]
pub(super) fn past_scalar(bytes: &[u8], at: usize, first: u8) -> Result<usize, Error> {
    match first {
        b'"' => past_string(bytes, at + 1),
        b't' => past_literal(bytes, at, b"true"),
        b'f' => past_literal(bytes, at, b"false"),
        b'n' => past_literal(bytes, at, b"null"),
        _ => past_number(bytes, at),
    }
}

/// Steps over an object or array. It does not recurse, so depth cannot exhaust the stack.
pub(super) fn past_nested(bytes: &[u8], mut at: usize) -> Result<usize, Error> {
    // A bit for each open value, set for an object, below a bit that marks the bottom. Only deep
    // nesting moves full words to the heap.
    let (mut open, mut outer) = (1_u64, Vec::new());
    let closer = |open: u64| if open & 1 == 1 { b'}' } else { b']' };
    loop {
        let mut byte;
        (at, byte) = token(bytes, at)?;
        let is_empty_or_done = if matches!(byte, b'{' | b'[') {
            if open.leading_zeros() == 0 {
                outer.push(std::mem::replace(&mut open, 1));
            }
            open = open << 1 | u64::from(byte == b'{');
            (at, byte) = token(bytes, at + 1)?;
            byte == closer(open)
        } else {
            (at, byte) = token(bytes, past_scalar(bytes, at, byte)?)?;
            true
        };
        if is_empty_or_done {
            while byte != b',' {
                if byte != closer(open) {
                    return Err(unexpected(bytes, at));
                }
                open >>= 1;
                if open == 1 {
                    let Some(full) = outer.pop() else { return Ok(at + 1) };
                    open = full;
                }
                (at, byte) = token(bytes, at + 1)?;
            }
            at += 1;
        }
        if open & 1 == 1 {
            at = past_string(bytes, past_byte(bytes, at, b'"')?)?;
            at = past_byte(bytes, at, b':')?;
        }
    }
}
