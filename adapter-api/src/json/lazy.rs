//! Field types that are decoded later, if at all. The parser recognises each by a reserved
//! newtype name.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};

use super::Error;
use crate::{Str, Text};

pub(super) const RAW: &str = "$harnesslens::Raw";
pub(super) const SPANNED: &str = "$harnesslens::Spanned";
pub(crate) const TEXT: &str = "$harnesslens::Text";
pub(super) const TEXT_OR: &str = "$harnesslens::TextOr";

/// Any JSON value, left as written. Use it where the shape depends on another field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Raw<'a>(&'a str);

impl<'a> Raw<'a> {
    pub(crate) fn new(json: &'a str) -> Self {
        Self(json)
    }

    /// The JSON text.
    pub fn as_str(self) -> &'a str {
        self.0
    }

    /// Parses the value with [`json::parse`](super::parse), which reports no retyped field.
    #[inline]
    pub fn parse<T: Deserialize<'a>>(self) -> Result<T, Error> {
        super::parse(self.0)
    }

    /// The value at a path of object keys. See [`json::find`](super::find).
    #[inline]
    pub fn get(self, path: &[&str]) -> Option<Raw<'a>> {
        super::find(self.0, path)
    }

    /// Like [`Self::get`], for a value that must be a string.
    #[inline]
    pub fn get_str(self, path: &[&str]) -> Option<Str<'a>> {
        super::find_str(self.0, path)
    }

    /// The value as an event's text: a string's contents, or else the JSON itself.
    pub fn to_text(self) -> Text<'a> {
        match self.0.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(escaped) => Text::escaped(escaped),
            None => Text::json(self.0),
        }
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Raw<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Span;

        impl<'de> Visitor<'de> for Span {
            type Value = Raw<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("raw JSON")
            }

            fn visit_borrowed_str<E>(self, json: &'de str) -> Result<Self::Value, E> {
                Ok(Raw(json))
            }
        }

        deserializer.deserialize_newtype_struct(RAW, Span)
    }
}

/// A `T` together with the JSON that it was read from, in one pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Spanned<'a, T> {
    /// The parsed value.
    pub value: T,
    /// The same value as written.
    pub raw: Raw<'a>,
}

impl<T> Deref for Spanned<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Deserialize<'de> for Spanned<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Pair<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Pair<T> {
            type Value = (T, &'de str);

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a value and its span")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut pair: A) -> Result<Self::Value, A::Error> {
                let value = pair.next_element()?;
                value.zip(pair.next_element()?).ok_or_else(|| de::Error::invalid_length(0, &self))
            }
        }

        let (value, json) = deserializer.deserialize_newtype_struct(SPANNED, Pair(PhantomData))?;
        Ok(Self { value, raw: Raw(json) })
    }
}

/// A field that holds either a string or a `T`, as message content often does.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TextOr<'a, T> {
    /// The field is a string.
    Text(Text<'a>),
    /// The field is something else.
    Other(T),
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Deserialize<'de> for TextOr<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<'a, T>(PhantomData<(&'a str, T)>);

        impl<'de: 'a, 'a, T: Deserialize<'de>> Visitor<'de> for Either<'a, T> {
            type Value = TextOr<'a, T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string or a structure")
            }

            fn visit_borrowed_str<E>(self, escaped: &'de str) -> Result<Self::Value, E> {
                Ok(TextOr::Text(Text::escaped(escaped)))
            }

            fn visit_newtype_struct<D: Deserializer<'de>>(
                self,
                other: D,
            ) -> Result<Self::Value, D::Error> {
                T::deserialize(other).map(TextOr::Other)
            }
        }

        deserializer.deserialize_newtype_struct(TEXT_OR, Either(PhantomData))
    }
}
