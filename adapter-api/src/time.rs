//! Points in time.

use std::fmt;

use jiff::civil::Date;
use serde::de::{self, Deserialize, Deserializer, Unexpected, Visitor};
use serde::{Serialize, Serializer};
use wide::u8x16;

/// As seconds, the years 2001 to 2286. As milliseconds, a part of 1970.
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
        text.as_bytes().as_array().and_then(Self::parse_usual).or_else(|| Self::parse_any(text))
    }

    /// Nearly every line has a time in this one form, which is far cheaper to read alone.
    #[inline]
    pub(crate) fn parse_usual(text: &[u8; 24]) -> Option<Self> {
        let fits = |part: Option<&[u8; 16]>, least: &[u8; 16], most: &[u8; 16]| {
            part.map(|&part| u8x16::from_array(part)).is_some_and(|part| {
                part.max(u8x16::from_array(*least))
                    .min(u8x16::from_array(*most))
                    .simd_eq(part)
                    .all()
            })
        };
        let is_usual = fits(text.first_chunk(), b"0000-00-00T00:00", b"8999-19-39T29:59")
            && fits(text.last_chunk(), b"00T00:00:00.000Z", b"39T29:59:59.999Z");
        let digit = |at: usize| u32::from(text[at] & 0xf);
        let two = |at: usize| digit(at) * 10 + digit(at + 1);
        if !is_usual || two(11) > 23 {
            return None;
        }
        let date = Date::new((two(0) * 100 + two(2)) as i16, two(5) as i8, two(8) as i8).ok()?;
        let clock = ((two(11) * 60 + two(14)) * 60 + two(17)) * 1000;
        let clock = clock + two(20) * 10 + digit(22);
        Some(Self(days_since_1970(date) * 86_400_000 + i64::from(clock)))
    }

    fn parse_any(text: &str) -> Option<Self> {
        Self::from_millis(text.parse::<jiff::Timestamp>().ok()?.as_millisecond())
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

#[inline]
fn days_since_1970(date: Date) -> i64 {
    // In years that begin in March, a leap day comes last. Starting 400 years early keeps all
    // the terms positive.
    let months = (date.year() as u32 + 400) * 12 + date.month() as u32 - 3;
    let (year, month) = (months / 12, months % 12);
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (month * 153 + 2) / 5;
    i64::from(days + date.day() as u32) - 865_566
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
