//! Skims strings, numbers, and values that stay undecoded.

use serde::de::IgnoredAny;

use super::{Skim, null_or_some, skim_by_parsing};
use crate::json::quotes::{past_string, plain_string_end, short_string_end};
use crate::json::skip::{past_value, plain_count};
use crate::json::{Raw, unescape};
use crate::{Str, Text, Timestamp};

impl<'j: 'a, 'a> Skim<'j> for Str<'a> {
    #[inline(always)]
    fn blank() -> Self {
        "".into()
    }

    #[inline(always)]
    fn skim(&mut self, json: &'j str, at: usize, _: u8) -> Option<usize> {
        let Some(end) = plain_string_end(json.as_bytes(), at) else {
            return decoded(self, json, at);
        };
        *self = json.get(at + 1..end)?.into();
        Some(end + 1)
    }

    /// The most common type of field, so a short string has a path of its own.
    #[inline(never)]
    fn skim_option(place: &mut Option<Self>, json: &'j str, at: usize, _: u8) -> Option<usize> {
        if place.is_none()
            && let Some(end) = short_string_end(json.as_bytes(), at)
        {
            *place = Some(json.get(at + 1..end)?.into());
            return Some(end + 1);
        }
        other_option(place, json, at)
    }
}

#[inline(never)]
fn other_option<'a>(place: &mut Option<Str<'a>>, json: &'a str, at: usize) -> Option<usize> {
    null_or_some(place, json, at, 0)
}

#[cold]
fn decoded<'a>(place: &mut Str<'a>, json: &'a str, at: usize) -> Option<usize> {
    let escaped = escaped(json, at)?;
    *place = unescape::decode(escaped).into();
    Some(at + escaped.len() + 2)
}

/// What stands between the quotes of the string at `at`.
#[inline(always)]
fn escaped(json: &str, at: usize) -> Option<&str> {
    json.as_bytes().get(at).filter(|&&first| first == b'"')?;
    json.get(at + 1..past_string(json.as_bytes(), at + 1)? - 1)
}

impl<'j> Skim<'j> for String {
    fn blank() -> Self {
        Self::new()
    }

    fn skim(&mut self, json: &'j str, at: usize, depth: u8) -> Option<usize> {
        let mut text = Str::blank();
        let end = text.skim(json, at, depth);
        *self = text.into();
        end
    }
}

impl<'j: 'a, 'a> Skim<'j> for Text<'a> {
    #[inline(always)]
    fn blank() -> Self {
        Self::escaped("")
    }

    #[inline]
    fn skim(&mut self, json: &'j str, at: usize, _: u8) -> Option<usize> {
        let escaped = escaped(json, at)?;
        *self = Self::escaped(escaped);
        Some(at + escaped.len() + 2)
    }
}

impl<'j: 'a, 'a> Skim<'j> for Raw<'a> {
    #[inline(always)]
    fn blank() -> Self {
        Self::new("")
    }

    #[inline]
    fn skim(&mut self, json: &'j str, at: usize, _: u8) -> Option<usize> {
        let end = past_value(json.as_bytes(), at).ok()?;
        *self = Self::new(json.get(at..end)?);
        Some(end)
    }
}

impl<'j> Skim<'j> for IgnoredAny {
    fn blank() -> Self {
        Self
    }

    fn skim(&mut self, json: &'j str, at: usize, _: u8) -> Option<usize> {
        past_value(json.as_bytes(), at).ok()
    }
}

impl<'j> Skim<'j> for Timestamp {
    #[inline(always)]
    fn blank() -> Self {
        Self::EPOCH
    }

    #[inline(always)]
    fn skim(&mut self, json: &'j str, at: usize, _: u8) -> Option<usize> {
        let (time, end) = match json.as_bytes().get(at..)?.first_chunk::<26>() {
            Some([b'"', usual @ .., b'"']) => (Self::parse_usual(usual), at + 26),
            _ => (None, at),
        };
        let Some(time) = time else { return skim_by_parsing(self, json, at) };
        *self = time;
        Some(end)
    }
}

impl<'j> Skim<'j> for f64 {
    fn blank() -> Self {
        0.0
    }

    fn skim(&mut self, json: &'j str, at: usize, _: u8) -> Option<usize> {
        skim_by_parsing(self, json, at)
    }
}

impl<'j> Skim<'j> for bool {
    #[inline(always)]
    fn blank() -> Self {
        false
    }

    #[inline(always)]
    fn skim(&mut self, json: &'j str, at: usize, _: u8) -> Option<usize> {
        let rest = json.as_bytes().get(at..)?;
        *self = rest.starts_with(b"true");
        if *self {
            Some(at + 4)
        } else if rest.starts_with(b"false") {
            Some(at + 5)
        } else {
            None
        }
    }
}

macro_rules! counts {
    ($($count:ty),*) => {$(
        impl<'j> Skim<'j> for $count {
            #[inline(always)]
            fn blank() -> Self {
                0
            }

            #[inline(always)]
            fn skim(&mut self, json: &'j str, at: usize, _: u8) -> Option<usize> {
                let (count, end) = plain_count(json.as_bytes(), at)?;
                *self = count.try_into().ok()?;
                Some(end)
            }
        }
    )*};
}

counts!(u16, u64, i64);
