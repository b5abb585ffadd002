//! Reads MessagePack values in any of their forms. `None` means that the bytes are malformed.

use super::marker::{
    ARRAY_16, ARRAY_32, BIN_8, BIN_32, FALSE, FIX_ARRAY, FIX_MAP, FIX_STR, FLOAT_32, FLOAT_64,
    INT_8, INT_64, MAP_16, MAP_32, NEGATIVE_FIX_INT, NIL, STR_8, STR_32, TRUE, UINT_8, UINT_64,
};

/// The bytes that are still to be read.
pub(crate) struct Unpacker<'a>(&'a [u8]);

impl<'a> Unpacker<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// Steps over a nil, if one comes next.
    #[inline(always)]
    pub(crate) fn nil(&mut self) -> bool {
        let [NIL, rest @ ..] = self.0 else { return false };
        self.0 = rest;
        true
    }

    pub(super) fn boolean(&mut self) -> Option<bool> {
        match self.marker()? {
            FALSE => Some(false),
            TRUE => Some(true),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn integer<N: TryFrom<u64> + TryFrom<i64>>(&mut self) -> Option<N> {
        match self.marker()? {
            marker @ ..FIX_MAP => N::try_from(u64::from(marker)).ok(),
            marker @ UINT_8..=UINT_64 => N::try_from(self.big_endian(marker - UINT_8)?).ok(),
            marker => N::try_from(self.signed(marker)?).ok(),
        }
    }

    #[cold]
    fn signed(&mut self, marker: u8) -> Option<i64> {
        match marker {
            NEGATIVE_FIX_INT.. => Some((marker as i8).into()),
            INT_8..=INT_64 => {
                let unused = 64 - (8 << (marker - INT_8));
                Some(((self.big_endian(marker - INT_8)? << unused) as i64) >> unused)
            }
            _ => None,
        }
    }

    /// A string or a binary.
    #[inline(always)]
    pub(crate) fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = match self.marker()? {
            marker @ FIX_STR..NIL => (marker - FIX_STR).into(),
            marker @ BIN_8..=BIN_32 => self.big_endian(marker - BIN_8)?,
            marker @ STR_8..=STR_32 => self.big_endian(marker - STR_8)?,
            _ => return None,
        };
        self.0.split_off(..usize::try_from(length).ok()?)
    }

    #[inline(always)]
    pub(super) fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    /// Enters a map, and returns its number of entries.
    #[inline(always)]
    pub(crate) fn map(&mut self) -> Option<u64> {
        match self.marker()? {
            marker @ FIX_MAP..FIX_ARRAY => Some((marker - FIX_MAP).into()),
            marker @ MAP_16..=MAP_32 => self.big_endian(marker - MAP_16 + 1),
            _ => None,
        }
    }

    /// Steps over `key`, if it comes next in a map that has entries `left`.
    #[inline(always)]
    pub(crate) fn key(&mut self, key: &str, left: &mut u64) -> bool {
        match self.0.split_at_checked(key.len() + 1) {
            Some(([marker, name @ ..], rest))
                if *left > 0 && *marker == FIX_STR | key.len() as u8 && name == key.as_bytes() =>
            {
                self.0 = rest;
                *left -= 1;
                true
            }
            _ => false,
        }
    }

    /// Steps over an entry of a map. A `known` key that is not in its shortest form is malformed,
    /// because skipping it would drop its value without an error.
    #[cold]
    pub(crate) fn skip_entry(&mut self, known: &[&str]) -> Option<()> {
        self.text().filter(|key| !known.contains(key))?;
        self.skip()
    }

    /// Enters an array, and returns its length.
    #[inline(always)]
    pub(super) fn array(&mut self) -> Option<u64> {
        match self.marker()? {
            marker @ FIX_ARRAY..FIX_STR => Some((marker - FIX_ARRAY).into()),
            marker @ ARRAY_16..=ARRAY_32 => self.big_endian(marker - ARRAY_16 + 1),
            _ => None,
        }
    }

    /// Steps over one value of any type. It does not recurse, so depth cannot exhaust the stack.
    #[cold]
    pub(crate) fn skip(&mut self) -> Option<()> {
        let mut values = 1_u64;
        while values > 0 {
            let inside = match *self.0.first()? {
                FIX_MAP..FIX_ARRAY | MAP_16..=MAP_32 => 2 * self.map()?,
                FIX_ARRAY..FIX_STR | ARRAY_16..=ARRAY_32 => self.array()?,
                FIX_STR..NIL | BIN_8..=BIN_32 | STR_8..=STR_32 => self.bytes().map(|_| 0)?,
                NIL | FALSE | TRUE => self.marker().map(|_| 0)?,
                FLOAT_32 => self.0.split_off(..5).map(|_| 0)?,
                FLOAT_64 => self.0.split_off(..9).map(|_| 0)?,
                _ => self.integer::<i128>().map(|_| 0)?,
            };
            values = (values - 1).checked_add(inside)?;
        }
        Some(())
    }

    #[inline(always)]
    fn marker(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    /// A number whose length in bytes is two to the power of `width`.
    #[inline(always)]
    fn big_endian(&mut self, width: u8) -> Option<u64> {
        Some(match width {
            0 => self.marker()?.into(),
            1 => u16::from_be_bytes(self.chunk()?).into(),
            2 => u32::from_be_bytes(self.chunk()?).into(),
            _ => u64::from_be_bytes(self.chunk()?),
        })
    }

    #[inline(always)]
    fn chunk<const LENGTH: usize>(&mut self) -> Option<[u8; LENGTH]> {
        self.0.split_off(..LENGTH)?.try_into().ok()
    }
}
