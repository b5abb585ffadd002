//! A serde `Deserializer` on top of the scanner.

use std::borrow::Cow;

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeSeed, Visitor};
use serde::{Deserialize, forward_to_deserialize_any};

use super::lazy::{RAW, SPANNED, TEXT, TEXT_OR};
use super::scan::Scanner;
use super::{Error, MAX_DEPTH, MAX_ITEMS, unescape};

/// Parses all of `json`. The `Option`s that start at the `masked` offsets read as `None`.
#[inline(always)]
pub(super) fn from_str<'a, T: Deserialize<'a>>(
    json: &'a str,
    masked: &[usize],
) -> Result<T, Error> {
    let mut parser = Parser { scanner: Scanner::new(json), masked, depth: 0, items: 0 };
    let mut parsed = T::deserialize(&mut parser);
    and_check(&mut parsed, || parser.scanner.end());
    parsed
}

/// Like `and_then`, but in place: a record is too large to move in and out of its `Result`.
#[inline(always)]
fn and_check<T>(parsed: &mut Result<T, Error>, check: impl FnOnce() -> Result<(), Error>) {
    if parsed.is_ok()
        && let Err(error) = check()
    {
        *parsed = Err(error);
    }
}

/// Like `map_err`, but in place.
#[inline(always)]
fn on_error<T>(mut parsed: Result<T, Error>, note: impl FnOnce(&mut Error)) -> Result<T, Error> {
    if let Err(error) = &mut parsed {
        note(error);
    }
    parsed
}

struct Parser<'a, 'm> {
    scanner: Scanner<'a>,
    masked: &'m [usize],
    depth: usize,
    items: usize,
}

impl<'a> Parser<'a, '_> {
    /// Runs `read` between the bracket that comes next and `closer`.
    #[inline(always)]
    fn nested<T>(
        &mut self,
        closer: u8,
        read: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if self.depth == MAX_DEPTH {
            return Err(Error::too_deep());
        }
        self.scanner.bump();
        self.depth += 1;
        let mut parsed = read(self);
        self.depth -= 1;
        and_check(&mut parsed, || self.scanner.expect(closer));
        parsed
    }

    /// Steps to the next member of an object or array, and says whether there is one.
    #[inline(always)]
    fn has_next(&mut self, closer: u8, first: &mut bool) -> Result<bool, Error> {
        if self.scanner.peek()? == closer {
            return Ok(false);
        }
        if !std::mem::take(first) {
            self.scanner.expect(b',')?;
        }
        Ok(true)
    }

    #[inline(always)]
    fn count_item(&mut self) -> Result<(), Error> {
        self.items += 1;
        if self.items > MAX_ITEMS { Err(Error::too_many()) } else { Ok(()) }
    }

    fn number<V: Visitor<'a>>(&mut self, visitor: V) -> Result<V::Value, Error> {
        let number = self.scanner.number()?;
        if let Ok(unsigned) = number.parse() {
            return visitor.visit_u64(unsigned);
        }
        if let Ok(signed) = number.parse() {
            return visitor.visit_i64(signed);
        }
        let float: f64 = number.parse().map_err(|_| Error::wrong_type())?;
        // JSON has one number type, and some writers spell a count as `12.0`.
        if float.fract() == 0.0 && float.abs() < 2f64.powi(53) {
            visitor.visit_i64(float as i64)
        } else {
            visitor.visit_f64(float)
        }
    }
}

impl<'a> de::Deserializer<'a> for &mut Parser<'a, '_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.scanner.peek()? {
            b'"' => self.deserialize_str(visitor),
            b'{' => self.nested(b'}', |parser| visitor.visit_map(Members::new(parser, &[]))),
            b'[' => self.deserialize_seq(visitor),
            b't' => self.scanner.literal(b"true").and_then(|()| visitor.visit_bool(true)),
            b'f' => self.scanner.literal(b"false").and_then(|()| visitor.visit_bool(false)),
            b'n' => self.scanner.literal(b"null").and_then(|()| visitor.visit_unit()),
            _ => self.number(visitor),
        }
    }

    #[inline]
    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if let Some(text) = self.scanner.plain_string() {
            return visitor.visit_borrowed_str(text);
        }
        if self.scanner.peek()? != b'"' {
            return Err(Error::wrong_type());
        }
        match self.scanner.decoded_string()? {
            Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
            Cow::Owned(text) => visitor.visit_string(text),
        }
    }

    #[inline]
    fn deserialize_u64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if let Some(count) = self.scanner.plain_count() {
            return visitor.visit_u64(count);
        }
        match self.scanner.peek()? {
            b'0'..=b'9' => self.number(visitor),
            _ => Err(Error::wrong_type()),
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        let null = self.scanner.peek()? == b'n';
        let offset = self.scanner.offset();
        if null || (!self.masked.is_empty() && self.masked.contains(&offset)) {
            self.scanner.skip_value()?;
            return visitor.visit_none();
        }
        on_error(visitor.visit_some(self), |error| error.in_option(offset))
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.scanner.peek()? != b'[' {
            return Err(Error::wrong_type());
        }
        self.nested(b']', |parser| visitor.visit_seq(Elements { parser, first: true }))
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if self.scanner.peek()? != b'{' {
            return Err(Error::wrong_type());
        }
        self.nested(b'}', |parser| visitor.visit_map(Members::new(parser, fields)))
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let quoted = self.scanner.peek()? == b'"';
        match name {
            RAW => visitor.visit_borrowed_str(self.scanner.raw_value()?),
            TEXT | TEXT_OR if quoted => visitor.visit_borrowed_str(self.scanner.string()?),
            SPANNED => visitor.visit_seq(ValueThenSpan { start: None, parser: self }),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    /// Enums are strings that name a unit variant.
    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if self.scanner.peek()? != b'"' {
            return Err(Error::wrong_type());
        }
        visitor.visit_enum(de::value::StrDeserializer::new(&self.scanner.decoded_string()?))
    }

    #[inline(always)]
    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        self.scanner.skip_value()?;
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u128 f32 f64 char string bytes byte_buf unit
        unit_struct tuple tuple_struct map identifier
    }
}

struct Elements<'p, 'a, 'm> {
    parser: &'p mut Parser<'a, 'm>,
    first: bool,
}

impl<'a> de::SeqAccess<'a> for Elements<'_, 'a, '_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'a>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        if !self.parser.has_next(b']', &mut self.first)? {
            return Ok(None);
        }
        self.parser.count_item()?;
        seed.deserialize(&mut *self.parser).map(Some)
    }
}

struct Members<'p, 'a, 'm> {
    parser: &'p mut Parser<'a, 'm>,
    first: bool,
    key: &'a str,
    /// The only keys that an error may name. Any other could be user data.
    declared: &'static [&'static str],
}

impl<'p, 'a, 'm> Members<'p, 'a, 'm> {
    fn new(parser: &'p mut Parser<'a, 'm>, declared: &'static [&'static str]) -> Self {
        Self { parser, first: true, key: "", declared }
    }

    /// Reads a key that follows white space, holds an escape, or stands near the end.
    #[inline(never)]
    fn unusual_key<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.key = self.parser.scanner.key()?;
        match unescape::decode(self.key) {
            Cow::Borrowed(key) => seed.deserialize(BorrowedStrDeserializer::new(key)),
            Cow::Owned(key) => seed.deserialize(de::value::StringDeserializer::new(key)),
        }
    }

    #[cold]
    fn locate(&self, error: &mut Error) {
        error.in_field(self.declared.iter().find(|&&field| field == self.key).unwrap_or(&"*"));
    }
}

impl<'a> de::MapAccess<'a> for Members<'_, 'a, '_> {
    type Error = Error;

    #[inline(always)]
    fn next_key_seed<S: DeserializeSeed<'a>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let mut key = if self.first { None } else { self.parser.scanner.plain_key(b",") };
        if key.is_none() {
            if !self.parser.has_next(b'}', &mut self.first)? {
                return Ok(None);
            }
            key = self.parser.scanner.plain_key(b"");
        }
        let Some(key) = key else { return self.unusual_key(seed).map(Some) };
        self.key = key;
        seed.deserialize(BorrowedStrDeserializer::new(key)).map(Some)
    }

    #[inline(always)]
    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Error> {
        // A struct keeps only its declared fields, and a map keeps every entry.
        if self.declared.is_empty() {
            self.parser.count_item()?;
        }
        on_error(seed.deserialize(&mut *self.parser), |error| self.locate(error))
    }
}

/// Presents one value as two elements: the value, then the text that it was read from.
struct ValueThenSpan<'p, 'a, 'm> {
    parser: &'p mut Parser<'a, 'm>,
    start: Option<usize>,
}

impl<'a> de::SeqAccess<'a> for ValueThenSpan<'_, 'a, '_> {
    type Error = Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'a>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        match self.start {
            None => {
                self.start = Some(self.parser.scanner.offset());
                seed.deserialize(&mut *self.parser).map(Some)
            }
            Some(start) => {
                let span = self.parser.scanner.since(start);
                seed.deserialize(BorrowedStrDeserializer::new(span)).map(Some)
            }
        }
    }
}
