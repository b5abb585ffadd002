//! Finds where strings end, sixteen bytes at a time.
//!
//! Most strings are keys and ids, too short to repay the cost of calling `memchr`.

use std::num::NonZero;

use wide::u8x16;

const LANES: usize = 16;

/// The position after the closing quote. `at` is just past the opening one.
#[inline(always)]
pub(super) fn past_string(bytes: &[u8], at: usize) -> Option<usize> {
    let rest = bytes.get(at..)?;
    for start in [0, LANES, 2 * LANES] {
        let Some(block) = rest.get(start..start + LANES).and_then(<[u8]>::as_array) else { break };
        if let Some(found) = special_in(block) {
            if rest[start + found] == b'"' {
                return Some(at + start + found + 1);
            }
            break;
        }
    }
    past_long_string(bytes, at)
}

// Out of line, so that the code inlined for short strings stays small.
#[cold]
#[inline(never)]
fn past_long_string(bytes: &[u8], at: usize) -> Option<usize> {
    let mut quotes = memchr::memchr_iter(b'"', bytes.get(at..)?).map(|quote| at + quote);
    quotes.find(|&quote| !is_escaped(bytes, quote)).map(|quote| quote + 1)
}

/// Whether the byte at `at` follows an odd number of backslashes.
#[inline]
pub(crate) fn is_escaped(bytes: &[u8], at: usize) -> bool {
    bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
}

/// The position after `"key":`, if that stands at `at` with no escape.
#[inline(always)]
pub(super) fn past_plain_key(bytes: &[u8], at: usize) -> Option<usize> {
    // Nearly all keys end within two blocks, and then one check of bounds will do.
    if let Some([b'"', window @ ..]) = bytes.get(at..)?.first_chunk::<{ 2 * LANES + 3 }>()
        && let ([first, second], _) = window.as_chunks()
        && let Some(length) = special_in(first).or_else(|| Some(LANES + special_in(second)?))
        && window[length..].starts_with(b"\":")
    {
        return Some(at + length + 3);
    }
    past_odd_key(bytes, at)
}

#[cold]
#[inline(never)]
fn past_odd_key(bytes: &[u8], at: usize) -> Option<usize> {
    let end = plain_string_end(bytes, at)?;
    if bytes.get(end + 1) == Some(&b':') { Some(end + 2) } else { None }
}

/// The closing quote of the string that opens at `at`, if one does and it has no escape.
#[inline(always)]
pub(super) fn plain_string_end(bytes: &[u8], at: usize) -> Option<usize> {
    bytes.get(at).filter(|&&first| first == b'"')?;
    near_special(bytes, at + 1)
        .or_else(|| Some(at + 1 + memchr::memchr2(b'"', b'\\', &bytes[at + 1..])?))
        .filter(|&end| bytes.get(end) == Some(&b'"'))
}

/// Like [`plain_string_end`], but it may also return `None` for a long string.
#[inline(always)]
pub(super) fn short_string_end(bytes: &[u8], at: usize) -> Option<usize> {
    bytes.get(at).filter(|&&first| first == b'"')?;
    near_special(bytes, at + 1).filter(|&end| bytes.get(end) == Some(&b'"'))
}

/// The first quote or backslash from `at` on. It returns `None` after three blocks, and if
/// `bytes` is shorter than one block.
#[inline(always)]
fn near_special(bytes: &[u8], at: usize) -> Option<usize> {
    let rest = bytes.get(at..)?;
    for start in [0, LANES, 2 * LANES] {
        let Some(block) = rest.get(start..start + LANES) else {
            let passed = LANES + start - rest.len();
            let found = specials(bytes.last_chunk()?).to_bitmask() >> passed;
            return Some(at + start + NonZero::new(found)?.trailing_zeros() as usize);
        };
        if let Some(found) = special_in(block.as_array()?) {
            return Some(at + start + found);
        }
    }
    None
}

/// The position of the first backslash. In text they are too close together to repay the cost of
/// calling `memchr`.
#[inline(always)]
pub(super) fn backslash(bytes: &[u8]) -> Option<usize> {
    let (blocks, tail) = bytes.as_chunks();
    for (index, block) in blocks.iter().enumerate() {
        if let Some(at) = first_of(equal(block, b'\\')) {
            return Some(index * LANES + at);
        }
    }
    let in_tail = tail.iter().position(|&byte| byte == b'\\')?;
    Some(bytes.len() - tail.len() + in_tail)
}

#[inline(always)]
fn special_in(block: &[u8; LANES]) -> Option<usize> {
    first_of(specials(block))
}

#[inline(always)]
fn specials(block: &[u8; LANES]) -> u8x16 {
    equal(block, b'"') | equal(block, b'\\')
}

#[inline(always)]
fn equal(block: &[u8; LANES], byte: u8) -> u8x16 {
    u8x16::from_array(*block).simd_eq(u8x16::splat(byte))
}

#[inline(always)]
fn first_of(found: u8x16) -> Option<usize> {
    NonZero::new(found.to_bitmask() as u16).map(|found| found.trailing_zeros() as usize)
}
