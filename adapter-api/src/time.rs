//! Points in time.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, Unexpected, Visitor};
use serde::{Serialize, Serializer};

/// Numbers that are taken to be seconds: as such they are the years 2001 to 2286, and as
/// milliseconds they would all be in 1970.
const SECONDS: std::ops::Range<i64> = 1_000_000_000..10_000_000_000;

/// An instant, to the millisecond, in the years -9999 to 9999.
///
/// As a record's field it accepts RFC 3339 text and a number of milliseconds since 1970. A
/// number so small that it must be seconds is of the wrong type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    pub(crate) const EPOCH: Self = Self(0);

    /// The instant `millis` after the start of 1970, or `None` if that is out of range.
    pub fn from_millis(millis: i64) -> Option<Self> {
        jiff::Timestamp::from_millisecond(millis).ok().map(|_| Self(millis))
    }

    /// Reads RFC 3339 text, such as `2026-03-01T09:30:00.250Z`.
    pub fn parse(text: &str) -> Option<Self> {
        Some(Self(text.parse::<jiff::Timestamp>().ok()?.as_millisecond()))
    }

    /// Milliseconds since the start of 1970.
    pub fn millis(self) -> i64 {
        self.0
    }

    /// The milliseconds from `earlier` to this instant, or `None` if `earlier` is the later one.
    /// Equal instants give `Some(0)`.
    pub fn since(self, earlier: Timestamp) -> Option<u64> {
        u64::try_from(self.0 - earlier.0).ok()
    }
}

/// RFC 3339 in UTC, always with milliseconds.
impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}", jiff::Timestamp::from_millisecond(self.0).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_i64(self.0)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Instant;

        impl Instant {
            fn checked<E: de::Error>(self, read: Option<Timestamp>) -> Result<Timestamp, E> {
                read.ok_or_else(|| E::invalid_value(Unexpected::Other("no instant"), &self))
            }
        }

        impl Visitor<'_> for Instant {
            type Value = Timestamp;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("RFC 3339 text or milliseconds")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Timestamp, E> {
                self.checked(Timestamp::parse(text))
            }

            fn visit_i64<E: de::Error>(self, millis: i64) -> Result<Timestamp, E> {
                self.checked(Timestamp::from_millis(millis).filter(|_| !SECONDS.contains(&millis)))
            }

            fn visit_u64<E: de::Error>(self, millis: u64) -> Result<Timestamp, E> {
                self.visit_i64(millis.try_into().unwrap_or(i64::MAX))
            }

            fn visit_f64<E: de::Error>(self, millis: f64) -> Result<Timestamp, E> {
                self.visit_i64(millis as i64)
            }
        }

        deserializer.deserialize_any(Instant)
    }
}
