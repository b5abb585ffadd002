//! Writes MessagePack values, each in its shortest form.

use super::Packed;
use super::marker::{
    ARRAY_16, ARRAY_32, BIN_8, FALSE, FIX_ARRAY, FIX_MAP, FIX_STR, INT_8, NIL, STR_8, TRUE, UINT_8,
};

pub(crate) fn nil(out: &mut Vec<u8>) {
    out.push(NIL);
}

pub(super) fn boolean(out: &mut Vec<u8>, value: bool) {
    out.push(if value { TRUE } else { FALSE });
}

#[inline]
pub(super) fn unsigned(out: &mut Vec<u8>, number: u64) {
    match number {
        ..0x80 => out.push(number as u8),
        _ => narrowest(out, UINT_8, number),
    }
}

#[inline]
pub(super) fn signed(out: &mut Vec<u8>, number: i64) {
    match number {
        0.. => unsigned(out, number as u64),
        -32..0 => out.push(number as u8),
        -0x80..-32 => fixed::<1>(out, INT_8, number as u64),
        -0x8000..-0x80 => fixed::<2>(out, INT_8 + 1, number as u64),
        -0x8000_0000..-0x8000 => fixed::<4>(out, INT_8 + 2, number as u64),
        _ => fixed::<8>(out, INT_8 + 3, number as u64),
    }
}

#[inline(always)]
pub(crate) fn text(out: &mut Vec<u8>, text: &str) {
    match text.len() as u64 {
        length @ ..32 => out.push(FIX_STR | length as u8),
        length => narrowest(out, STR_8, length),
    }
    out.extend_from_slice(text.as_bytes());
}

#[inline(always)]
pub(super) fn binary(out: &mut Vec<u8>, bytes: &[u8]) {
    narrowest(out, BIN_8, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

#[inline]
pub(super) fn array(out: &mut Vec<u8>, length: usize) {
    match length as u64 {
        length @ ..16 => out.push(FIX_ARRAY | length as u8),
        length @ ..=0xffff => fixed::<2>(out, ARRAY_16, length),
        length => fixed::<4>(out, ARRAY_32, length),
    }
}

/// Writes `number` after the first marker of `family` that has room for it.
#[inline(always)]
fn narrowest(out: &mut Vec<u8>, family: u8, number: u64) {
    match number {
        ..0x100 => fixed::<1>(out, family, number),
        0x100..0x1_0000 => fixed::<2>(out, family + 1, number),
        0x1_0000..0x1_0000_0000 => fixed::<4>(out, family + 2, number),
        _ => fixed::<8>(out, family + 3, number),
    }
}

/// Writes `marker`, and then the low `LENGTH` bytes of `number`.
#[inline(always)]
fn fixed<const LENGTH: usize>(out: &mut Vec<u8>, marker: u8, number: u64) {
    out.push(marker);
    out.extend_from_slice(&number.to_be_bytes()[8 - LENGTH..]);
}

/// A map of up to `MOST` entries, which are counted as they are written.
pub(crate) struct Map<'o, const MOST: usize> {
    out: &'o mut Vec<u8>,
    start: usize,
    entries: u8,
}

impl<'o, const MOST: usize> Map<'o, MOST> {
    #[inline(always)]
    pub(crate) fn begin(out: &'o mut Vec<u8>) -> Self {
        const { assert!(MOST < 16, "a larger map needs a longer marker") };
        let start = out.len();
        out.push(FIX_MAP);
        Self { out, start, entries: 0 }
    }

    /// Writes `key`, and returns where its value must be written.
    #[inline(always)]
    pub(crate) fn key(&mut self, key: &str) -> &mut Vec<u8> {
        self.entries += 1;
        text(self.out, key);
        self.out
    }

    #[inline(always)]
    pub(crate) fn entry<'a>(&mut self, key: &str, value: &impl Packed<'a>) {
        value.pack(self.key(key));
    }

    #[inline(always)]
    pub(crate) fn end(self) {
        self.out[self.start] = FIX_MAP | self.entries;
    }
}

#[inline(always)]
pub(crate) fn pair<'a, 'b>(out: &mut Vec<u8>, first: &impl Packed<'a>, second: &impl Packed<'b>) {
    array(out, 2);
    first.pack(out);
    second.pack(out);
}
