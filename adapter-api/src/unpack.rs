//! Decodes the MessagePack of a batch.
//!
//! A host decodes every event on one thread, so this sets its top speed. `rmp-serde`, which writes
//! these bytes, spends most of its time checking that each field's name is UTF-8. Here a name is
//! matched as bytes.

use rmp::Marker;
use serde::de::{self, DeserializeSeed, Visitor};
use serde::forward_to_deserialize_any;

use crate::wire::Malformed;

/// Far deeper than any message nests.
const MAX_DEPTH: u8 = 32;

pub(crate) struct Unpacker<'a> {
    rest: &'a [u8],
    depth: u8,
}

impl de::Error for Malformed {
    fn custom<T: std::fmt::Display>(_: T) -> Self {
        Self
    }
}

impl<'a> Unpacker<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, depth: 0 }
    }

    /// Steps over a nil, if one comes next.
    #[inline(always)]
    pub(crate) fn nil(&mut self) -> bool {
        let nil = self.rest.first().is_some_and(|&byte| Marker::from_u8(byte) == Marker::Null);
        self.rest = &self.rest[usize::from(nil)..];
        nil
    }

    #[inline(always)]
    fn take(&mut self, length: u64) -> Result<&'a [u8], Malformed> {
        self.rest.split_off(..usize::try_from(length).map_err(|_| Malformed)?).ok_or(Malformed)
    }

    #[inline(always)]
    fn marker(&mut self) -> Result<Marker, Malformed> {
        self.rest.split_off_first().map(|&byte| Marker::from_u8(byte)).ok_or(Malformed)
    }

    #[inline(always)]
    fn number(&mut self, bytes: u64) -> Result<u64, Malformed> {
        Ok(self.take(bytes)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    /// A string or binary.
    #[inline(always)]
    fn bytes(&mut self) -> Result<&'a [u8], Malformed> {
        let length = match self.marker()? {
            Marker::FixStr(length) => length.into(),
            Marker::Str8 | Marker::Bin8 => self.number(1)?,
            Marker::Str16 | Marker::Bin16 => self.number(2)?,
            Marker::Str32 | Marker::Bin32 => self.number(4)?,
            _ => return Err(Malformed),
        };
        self.take(length)
    }

    /// Enters a map or an array. The visitor must take all its entries.
    #[inline(always)]
    fn entries(&mut self) -> Result<Entries<'_, 'a>, Malformed> {
        let left = match self.marker()? {
            Marker::FixMap(length) | Marker::FixArray(length) => length.into(),
            Marker::Map16 | Marker::Array16 => self.number(2)?,
            Marker::Map32 | Marker::Array32 => self.number(4)?,
            _ => return Err(Malformed),
        };
        Ok(Entries { unpacker: self, left })
    }
}

impl<'a> de::Deserializer<'a> for &mut Unpacker<'a> {
    type Error = Malformed;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Malformed> {
        use Marker::*;
        let mut after = Unpacker::new(self.rest);
        let nested = match after.marker()? {
            FixStr(_) | Str8 | Str16 | Str32 => return self.deserialize_str(visitor),
            Bin8 | Bin16 | Bin32 => return self.deserialize_bytes(visitor),
            marker @ (FixMap(_) | Map16 | Map32 | FixArray(_) | Array16 | Array32) => marker,
            _ => return self.deserialize_u64(visitor),
        };
        // Only a value of unknown type, which is being skipped, can nest without end.
        self.depth = Some(self.depth + 1).filter(|&depth| depth <= MAX_DEPTH).ok_or(Malformed)?;
        let value = match nested {
            FixMap(_) | Map16 | Map32 => visitor.visit_map(self.entries()?),
            _ => visitor.visit_seq(self.entries()?),
        };
        self.depth -= 1;
        value
    }

    /// Any scalar, which the visitor may yet refuse.
    #[inline]
    fn deserialize_u64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Malformed> {
        match self.marker()? {
            Marker::FixPos(number) => visitor.visit_u64(number.into()),
            Marker::U8 => visitor.visit_u64(self.number(1)?),
            Marker::U16 => visitor.visit_u64(self.number(2)?),
            Marker::U32 => visitor.visit_u64(self.number(4)?),
            Marker::U64 => visitor.visit_u64(self.number(8)?),
            Marker::FixNeg(number) => visitor.visit_i8(number),
            Marker::I8 => visitor.visit_i8(self.number(1)? as i8),
            Marker::I16 => visitor.visit_i16(self.number(2)? as i16),
            Marker::I32 => visitor.visit_i32(self.number(4)? as i32),
            Marker::I64 => visitor.visit_i64(self.number(8)? as i64),
            Marker::F32 => visitor.visit_f32(f32::from_bits(self.number(4)? as u32)),
            Marker::F64 => visitor.visit_f64(f64::from_bits(self.number(8)?)),
            Marker::True => visitor.visit_bool(true),
            Marker::False => visitor.visit_bool(false),
            Marker::Null => visitor.visit_unit(),
            _ => Err(Malformed),
        }
    }

    #[inline(always)]
    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Malformed> {
        visitor.visit_borrowed_str(str::from_utf8(self.bytes()?).map_err(|_| Malformed)?)
    }

    #[inline(always)]
    fn deserialize_bytes<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Malformed> {
        visitor.visit_borrowed_bytes(self.bytes()?)
    }

    #[inline(always)]
    fn deserialize_identifier<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Malformed> {
        self.deserialize_bytes(visitor)
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Malformed> {
        if self.nil() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Malformed> {
        visitor.visit_newtype_struct(self)
    }

    #[inline(always)]
    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Malformed> {
        visitor.visit_map(self.entries()?)
    }

    #[inline(always)]
    fn deserialize_tuple<V: Visitor<'a>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Malformed> {
        let entries = self.entries()?;
        if entries.left == length as u64 { visitor.visit_seq(entries) } else { Err(Malformed) }
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _name: &'static str,
        _fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Malformed> {
        self.deserialize_map(visitor)
    }

    /// Enums are strings that name a unit variant.
    #[inline(always)]
    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Malformed> {
        let name = str::from_utf8(self.bytes()?).map_err(|_| Malformed)?;
        visitor.visit_enum(de::value::BorrowedStrDeserializer::new(name))
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u128 f32 f64 char string byte_buf unit unit_struct seq
        tuple_struct ignored_any
    }
}

struct Entries<'u, 'a> {
    unpacker: &'u mut Unpacker<'a>,
    left: u64,
}

impl<'a> de::SeqAccess<'a> for Entries<'_, 'a> {
    type Error = Malformed;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'a>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Malformed> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(&mut *self.unpacker).map(Some)
    }
}

impl<'a> de::MapAccess<'a> for Entries<'_, 'a> {
    type Error = Malformed;

    #[inline(always)]
    fn next_key_seed<S: DeserializeSeed<'a>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Malformed> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    #[inline(always)]
    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Malformed> {
        seed.deserialize(&mut *self.unpacker)
    }
}
