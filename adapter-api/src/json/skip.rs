//! The JSON grammar: finds where values end, without decoding them.
//!
//! Most bytes of a transcript are only ever skipped. Each function takes a position and returns
//! the position after what it skipped.

use super::Error;
use super::quotes::{past_plain_key, past_string};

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
    let rest = bytes.iter().skip(at);
    match rest.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n')).count() {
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

#[inline(always)]
pub(super) fn past_number(bytes: &[u8], mut at: usize) -> Result<usize, Error> {
    at += usize::from(bytes.get(at) == Some(&b'-'));
    at = if bytes.get(at) == Some(&b'0') { at + 1 } else { past_digits(bytes, at)? };
    if bytes.get(at) == Some(&b'.') {
        at = past_digits(bytes, at + 1)?;
    }
    if matches!(bytes.get(at), Some(b'e' | b'E')) {
        at = past_digits(
            bytes,
            at + 1 + usize::from(matches!(bytes.get(at + 1), Some(b'+' | b'-'))),
        )?;
    }
    Ok(at)
}

#[inline(always)]
fn past_digits(bytes: &[u8], start: usize) -> Result<usize, Error> {
    let mut at = start;
    while bytes.get(at).is_some_and(u8::is_ascii_digit) {
        at += 1;
    }
    if at == start { Err(unexpected(bytes, at)) } else { Ok(at) }
}

/// The value of the digits at `at`, and their end. The caller must check what follows, which may
/// be a fraction or an exponent.
#[inline(always)]
pub(super) fn plain_count(bytes: &[u8], at: usize) -> Option<(u64, usize)> {
    let mut count = u64::from(digit_at(bytes, at)?);
    let mut end = at + 1;
    if count > 0 {
        while let Some(digit) = digit_at(bytes, end) {
            count = count.wrapping_mul(10).wrapping_add(digit.into());
            end += 1;
        }
    }
    // Nineteen digits cannot have wrapped.
    if end - at <= 19 { Some((count, end)) } else { None }
}

#[inline(always)]
fn digit_at(bytes: &[u8], at: usize) -> Option<u8> {
    bytes.get(at).map(|byte| byte.wrapping_sub(b'0')).filter(|&digit| digit < 10)
}

#[inline(always)]
pub(super) fn past_literal(bytes: &[u8], at: usize, word: &[u8]) -> Result<usize, Error> {
    match bytes.get(at..at + word.len()) {
        Some(found) if found == word => Ok(at + word.len()),
        _ if word.starts_with(&bytes[at..]) => Err(Error::cut_short()),
        _ => Err(unexpected(bytes, at)),
    }
}

/// Steps over the value that starts at `at`, checking its grammar.
#[inline(always)]
pub(super) fn past_value(bytes: &[u8], at: usize) -> Result<usize, Error> {
    match bytes.get(at) {
        Some(b'{' | b'[') => past_nested(bytes, at),
        _ => past_scalar(bytes, at),
    }
}

#[inline(always)]
fn past_scalar(bytes: &[u8], at: usize) -> Result<usize, Error> {
    match bytes.get(at) {
        Some(b'"') => past_string(bytes, at + 1).ok_or_else(Error::cut_short),
        _ => past_bare(bytes, at),
    }
}

/// Steps over a number, a boolean or null.
#[inline(always)]
fn past_bare(bytes: &[u8], at: usize) -> Result<usize, Error> {
    match bytes.get(at) {
        Some(b't') => past_literal(bytes, at, b"true"),
        Some(b'f') => past_literal(bytes, at, b"false"),
        Some(b'n') => past_literal(bytes, at, b"null"),
        _ => past_number(bytes, at),
    }
}

/// Steps over an object or array. It does not recurse, so depth cannot exhaust the stack.
#[inline(always)]
fn past_nested(bytes: &[u8], at: usize) -> Result<usize, Error> {
    past_compact(bytes, at).map_or_else(|| past_any_nested(bytes, at), Ok)
}

/// Returns `None` at white space, an escape in a key, a depth of 64, and any error.
#[inline(never)]
fn past_compact(bytes: &[u8], mut at: usize) -> Option<usize> {
    // A stack of the open values, innermost in the lowest bit: 1 is an object and 0 an array. The
    // highest 1 marks the bottom of the stack.
    let mut open = 1_u64;
    loop {
        let first = *bytes.get(at)?;
        if first == b'"' {
            at = past_string(bytes, at + 1)?;
        } else if !matches!(first, b'{' | b'[') {
            at = past_bare(bytes, at).ok()?;
        } else if matches!((first, bytes.get(at + 1)?), (b'{', b'}') | (b'[', b']')) {
            at += 2;
        } else {
            open = open.checked_mul(2)? | u64::from(first == b'{');
            at = if first == b'{' { past_plain_key(bytes, at + 1)? } else { at + 1 };
            continue;
        }
        loop {
            let in_object = open & 1 == 1;
            match bytes.get(at) {
                _ if open == 1 => return Some(at),
                Some(b',') if in_object => break at = past_plain_key(bytes, at + 1)?,
                Some(b',') => break at += 1,
                Some(b'}') if in_object => {}
                Some(b']') if !in_object => {}
                _ => return None,
            }
            at += 1;
            open >>= 1;
        }
    }
}

#[cold]
fn past_any_nested(bytes: &[u8], mut at: usize) -> Result<usize, Error> {
    let mut closers = Vec::new();
    loop {
        let mut byte;
        (at, byte) = token(bytes, at)?;
        let is_empty_or_done = if matches!(byte, b'{' | b'[') {
            closers.push(if byte == b'{' { b'}' } else { b']' });
            (at, byte) = token(bytes, at + 1)?;
            closers.last() == Some(&byte)
        } else {
            (at, byte) = token(bytes, past_scalar(bytes, at)?)?;
            true
        };
        if is_empty_or_done {
            while byte != b',' {
                if closers.pop() != Some(byte) {
                    return Err(unexpected(bytes, at));
                }
                if closers.is_empty() {
                    return Ok(at + 1);
                }
                (at, byte) = token(bytes, at + 1)?;
            }
            at += 1;
        }
        if closers.last() == Some(&b'}') {
            at = past_string(bytes, past_byte(bytes, at, b'"')?).ok_or_else(Error::cut_short)?;
            at = past_byte(bytes, at, b':')?;
        }
    }
}
