//! Events' ids, in half the memory of their hexadecimal digits.

/// An event's id, as the number that its digits spell.
pub type Id = [u8; 16];

pub fn parse_id(digits: &[u8]) -> Option<Id> {
    u128::from_str_radix(str::from_utf8(digits).ok()?, 16).ok().map(u128::to_be_bytes)
}
