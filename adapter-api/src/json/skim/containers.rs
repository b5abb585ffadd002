//! Skims the types that hold others.

use std::collections::BTreeMap;

use super::{Skim, skim_object};
use crate::json::quotes::past_plain_key;
use crate::json::{Raw, Spanned, TextOr};
use crate::{Str, Text};

impl<'j, T: Skim<'j>> Skim<'j> for Option<T> {
    const REQUIRED: bool = false;

    #[inline(always)]
    fn blank() -> Self {
        None
    }

    #[inline(always)]
    fn skim(&mut self, json: &'j str, at: usize, depth: u8) -> Option<usize> {
        T::skim_option(self, json, at, depth)
    }
}

impl<'j, T: Skim<'j>> Skim<'j> for Box<T> {
    fn blank() -> Self {
        Self::new(T::blank())
    }

    fn skim(&mut self, json: &'j str, at: usize, depth: u8) -> Option<usize> {
        T::skim(self, json, at, depth.checked_sub(1)?)
    }
}

impl<'j, T: Skim<'j>> Skim<'j> for Vec<T> {
    #[inline(always)]
    fn blank() -> Self {
        Self::new()
    }

    fn skim(&mut self, json: &'j str, mut at: usize, depth: u8) -> Option<usize> {
        match json.as_bytes().get(at..)? {
            [b'[', b']', ..] => return Some(at + 2),
            [b'[', ..] => {}
            _ => return None,
        }
        // Most lists have one element, and `push` would allocate room for four.
        self.reserve_exact(1);
        loop {
            at = self.push_mut(T::blank()).skim(json, at + 1, depth.checked_sub(1)?)?;
            match json.as_bytes().get(at)? {
                b',' => {}
                b']' => return Some(at + 1),
                _ => return None,
            }
        }
    }
}

impl<'j: 'a, 'a, T: Skim<'j>> Skim<'j> for BTreeMap<Str<'a>, T> {
    fn blank() -> Self {
        Self::new()
    }

    fn skim(&mut self, json: &'j str, at: usize, depth: u8) -> Option<usize> {
        skim_object(json, at, |at| {
            let start = past_plain_key(json.as_bytes(), at)?;
            let mut value = T::blank();
            let end = value.skim(json, start, depth.checked_sub(1)?)?;
            self.insert(json.get(at + 1..start - 2)?.into(), value);
            Some(end)
        })
    }
}

impl<'j: 'a, 'a, T: Skim<'j>> Skim<'j> for Spanned<'a, T> {
    #[inline(always)]
    fn blank() -> Self {
        Self { value: T::blank(), raw: Raw::blank() }
    }

    #[inline(always)]
    fn skim(&mut self, json: &'j str, at: usize, depth: u8) -> Option<usize> {
        let end = self.value.skim(json, at, depth)?;
        self.raw = Raw::new(json.get(at..end)?);
        Some(end)
    }
}

impl<'j: 'a, 'a, T: Skim<'j>> Skim<'j> for TextOr<'a, T> {
    #[inline(always)]
    fn blank() -> Self {
        Self::Text(Text::blank())
    }

    #[inline]
    fn skim(&mut self, json: &'j str, at: usize, depth: u8) -> Option<usize> {
        if *json.as_bytes().get(at)? != b'"' {
            *self = Self::Other(T::blank());
        }
        match self {
            Self::Text(text) => text.skim(json, at, depth),
            Self::Other(other) => other.skim(json, at, depth),
        }
    }
}
