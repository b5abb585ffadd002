//! The identity of an event, which is what makes it count once.

use std::fmt;
use std::hash::{Hash, Hasher};

use serde::de::{self, Deserialize, Deserializer, Visitor};
use serde::{Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_128;

/// What makes an event the same event in every file that holds a copy of it.
///
/// Of the events that share a harness, a kind and a key, the host counts the first and marks the
/// rest `replayed`. So build a key from what a fork, a resume or a backup **keeps** (a message id,
/// a call id) and never from what it rewrites (often the session id, sometimes the time). Never
/// use a path, and take care that two different events cannot share a key.
///
/// Keys become the `id`s in users' exports. Once an adapter is released, they must not change.
///
/// ```
/// # use harnesslens_adapter_api::Key;
/// let second_block = Key::new("msg_01").nth(1);
/// assert_ne!(second_block, Key::new("msg_01").nth(0));
/// assert_ne!(Key::new("ab").and("c"), Key::new("a").and("bc"));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(pub(crate) [u8; 16]);

impl Key {
    /// A key from its first part.
    pub fn new(part: &str) -> Self {
        Self(xxh3_128(part.as_bytes()).to_be_bytes())
    }

    /// The key that is displayed as these 32 hexadecimal `digits`.
    pub fn from_hex(digits: &str) -> Option<Self> {
        if digits.len() != 32 || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return None;
        }
        Some(Self(u128::from_str_radix(digits, 16).ok()?.to_be_bytes()))
    }

    /// This key, narrowed by a further part.
    #[must_use]
    pub fn and(self, part: &str) -> Self {
        self.with(Self::new(part))
    }

    /// This key, narrowed by a number.
    #[must_use]
    pub fn nth(self, number: u64) -> Self {
        self.with(Self(u128::from(number).to_be_bytes()))
    }

    /// This key, narrowed by another.
    #[must_use]
    pub fn with(self, other: Key) -> Self {
        Self(xxh3_128([self.0, other.0].as_flattened()).to_be_bytes())
    }
}

// The derived one also hashes the length, and takes the hasher's slower path for slices.
impl Hash for Key {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u128(u128::from_ne_bytes(self.0));
    }
}

/// Thirty-two hexadecimal digits.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Key({self})")
    }
}

impl Serialize for Key {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;

        impl Visitor<'_> for Bytes {
            type Value = Key;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("16 bytes")
            }

            fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Key, E> {
                bytes.try_into().map(Key).map_err(|_| E::invalid_length(bytes.len(), &self))
            }
        }

        deserializer.deserialize_bytes(Bytes)
    }
}
