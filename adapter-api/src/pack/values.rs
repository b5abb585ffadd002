//! How the types of fields are packed.

use super::{Packed, Unpacker, write};
use crate::{Amount, Key, NativePath, Str, Text, Timestamp};

/// Each line has a type, its blank, how to write it, and how to read it.
macro_rules! scalars {
    ($($type:ty = $blank:expr, |$value:ident, $out:ident| $pack:expr, |$input:ident| $unpack:expr;)*) => {$(
        impl<'p: 'a, 'a> Packed<'p> for $type {
            #[inline(always)]
            fn pack(&self, $out: &mut Vec<u8>) {
                let $value = self;
                $pack;
            }

            #[inline(always)]
            fn blank() -> Self {
                $blank
            }

            #[inline(always)]
            fn unpack(&mut self, $input: &mut Unpacker<'p>) -> Option<()> {
                *self = $unpack;
                Some(())
            }
        }
    )*};
}

scalars! {
    () = (), |_unit, out| write::nil(out), |input| input.nil().then_some(())?;
    u16 = 0, |count, out| write::unsigned(out, (*count).into()), |input| input.integer()?;
    u32 = 0, |count, out| write::unsigned(out, (*count).into()), |input| input.integer()?;
    u64 = 0, |count, out| write::unsigned(out, *count), |input| input.integer()?;
    usize = 0, |count, out| write::unsigned(out, *count as u64), |input| input.integer()?;
    i64 = 0, |number, out| write::signed(out, *number), |input| input.integer()?;
    String = Self::new(), |text, out| write::text(out, text), |input| input.text()?.into();
    Str<'a> = "".into(), |text, out| write::text(out, text), |input| input.text()?.into();
    Text<'a> = "".into(), |text, out| pack_text(text, out), |input| input.text()?.into();
    Amount = Self(0), |amount, out| write::unsigned(out, amount.0), |input| Self(input.integer()?);
    Key = Self([0; 16]),
        |key, out| write::binary(out, &key.0),
        |input| Self(input.bytes()?.try_into().ok()?);
    Timestamp = Self::EPOCH,
        |time, out| write::signed(out, time.millis()),
        |input| Self::from_millis(input.integer()?)?;
    NativePath = "".into(),
        |path, out| write::binary(out, path.as_os_str().as_encoded_bytes()),
        |input| Self::from_bytes(input.bytes()?);
}

#[inline(never)]
fn pack_text(text: &Text<'_>, out: &mut Vec<u8>) {
    write::text(out, &text.decode());
}

impl<'p> Packed<'p> for bool {
    fn pack(&self, out: &mut Vec<u8>) {
        write::boolean(out, *self);
    }

    fn is_unset(&self) -> bool {
        !self
    }

    fn blank() -> Self {
        false
    }

    fn unpack(&mut self, input: &mut Unpacker<'p>) -> Option<()> {
        input.boolean().map(|value| *self = value)
    }
}

impl<'p, T: Packed<'p>> Packed<'p> for Option<T> {
    #[inline(always)]
    fn pack(&self, out: &mut Vec<u8>) {
        match self {
            Some(value) => value.pack(out),
            None => write::nil(out),
        }
    }

    #[inline(always)]
    fn is_unset(&self) -> bool {
        self.is_none()
    }

    #[inline(always)]
    fn blank() -> Self {
        None
    }

    #[inline(always)]
    fn unpack(&mut self, input: &mut Unpacker<'p>) -> Option<()> {
        if input.nil() { Some(()) } else { self.get_or_insert_with(T::blank).unpack(input) }
    }
}

impl<'p, T: Packed<'p>> Packed<'p> for Vec<T> {
    fn pack(&self, out: &mut Vec<u8>) {
        write::array(out, self.len());
        for item in self {
            item.pack(out);
        }
    }

    #[inline(always)]
    fn is_unset(&self) -> bool {
        self.is_empty()
    }

    #[inline(always)]
    fn blank() -> Self {
        Self::new()
    }

    fn unpack(&mut self, input: &mut Unpacker<'p>) -> Option<()> {
        for _ in 0..input.array()? {
            self.push_mut(T::blank()).unpack(input)?;
        }
        Some(())
    }
}

impl<'p, A: Packed<'p>, B: Packed<'p>> Packed<'p> for (A, B) {
    fn pack(&self, out: &mut Vec<u8>) {
        write::pair(out, &self.0, &self.1);
    }

    #[inline(always)]
    fn blank() -> Self {
        (A::blank(), B::blank())
    }

    #[inline(always)]
    fn unpack(&mut self, input: &mut Unpacker<'p>) -> Option<()> {
        input.array().filter(|&length| length == 2)?;
        self.0.unpack(input)?;
        self.1.unpack(input)
    }
}
