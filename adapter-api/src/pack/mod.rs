//! The MessagePack that crosses the ABI, written and read without serde.
//!
//! Every event is packed by an adapter and unpacked by the host. The bytes are those of
//! `rmp-serde` with named fields, which is slower: `docs/performance.md` has the figures.

mod marker;
pub(crate) mod read;
#[cfg(test)]
mod tests;
mod values;
pub(crate) mod write;

pub(crate) use self::read::Unpacker;

/// A type that crosses the ABI.
pub(crate) trait Packed<'a>: Sized {
    fn pack(&self, out: &mut Vec<u8>);

    /// Whether, as an optional field, it need not be sent because it is blank.
    fn is_unset(&self) -> bool {
        false
    }

    /// A value for [`Self::unpack`] to overwrite. Filling it in place saves copying large messages.
    fn blank() -> Self;

    /// Fills a blank from the next value. `None` means that the bytes are malformed.
    fn unpack(&mut self, input: &mut Unpacker<'a>) -> Option<()>;
}

/// Implements [`Packed`] for a struct, as a map. Keys may come in any order, and unknown ones are
/// passed over.
macro_rules! packed_struct {
    ($name:ident $(<$life:lifetime>)? required [$($required:ident)*] optional [$($optional:ident)*]) => {
        impl<'p $(: $life, $life)?> $crate::pack::Packed<'p> for $name $(<$life>)? {
            #[inline]
            fn pack(&self, out: &mut Vec<u8>) {
                const FIELDS: &[&str] = &[$(stringify!($required),)* $(stringify!($optional),)*];
                let mut map = $crate::pack::write::Map::<{ FIELDS.len() }>::begin(out);
                $(map.entry(stringify!($required), &self.$required);)*
                $(if !self.$optional.is_unset() {
                    map.entry(stringify!($optional), &self.$optional);
                })*
                map.end();
            }

            #[inline(always)]
            fn blank() -> Self {
                use $crate::pack::Packed;
                Self { $($required: Packed::blank(),)* $($optional: Packed::blank(),)* }
            }

            #[inline]
            fn unpack(&mut self, input: &mut $crate::pack::Unpacker<'p>) -> Option<()> {
                $(let mut $required = false;)*
                let mut left = input.map()?;
                // One round takes all the fields that come in their declared order.
                while left > 0 {
                    let before = left;
                    $(if input.key(stringify!($required), &mut left) {
                        $required = true;
                        self.$required.unpack(input)?;
                    })*
                    $(if input.key(stringify!($optional), &mut left) {
                        self.$optional.unpack(input)?;
                    })*
                    if left == before {
                        input.skip_entry(&[$(stringify!($required),)* $(stringify!($optional),)*])?;
                        left -= 1;
                    }
                }
                $(if !$required {
                    return None;
                })*
                Some(())
            }
        }
    };
}

pub(crate) use packed_struct;
