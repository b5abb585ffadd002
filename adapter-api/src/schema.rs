//! The three shapes of type that can grow without breaking a compiled plugin.

/// A struct that crosses the ABI: `new` takes the required fields, and each optional field has a
/// setter. An unset field is not sent, and a field that the other side does not know is ignored.
macro_rules! growing_struct {
    (
        $(#[$meta:meta])*
        pub struct $name:ident $(<$life:lifetime>)? {
            $(required { $($(#[$required_meta:meta])* $required:ident: $required_type:ty,)* })?
            $(optional { $($(#[$optional_meta:meta])* $optional:ident: $optional_type:ty,)* })?
            $(lists { $($(#[$list_meta:meta])* $list:ident: $item:ty,)* })?
        }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Eq, ::serde::Serialize, ::serde::Deserialize)]
        #[non_exhaustive]
        pub struct $name $(<$life>)? {
            $($($(#[$required_meta])* pub $required: $required_type,)*)?
            $($(
                $(#[$optional_meta])*
                #[serde(default, skip_serializing_if = "Option::is_none")]
                pub $optional: Option<$optional_type>,
            )*)?
            $($(
                $(#[$list_meta])*
                #[serde(default, skip_serializing_if = "Vec::is_empty")]
                pub $list: Vec<$item>,
            )*)?
        }

        $crate::pack::packed_struct! {
            $name $(<$life>)?
            required [$($($required)*)?]
            optional [$($($optional)*)? $($($list)*)?]
        }

        #[allow(clippy::new_without_default, reason = "only some have no required field")]
        impl $(<$life>)? $name $(<$life>)? {
            /// Starts from the required fields. All others are unobserved until they are set.
            #[inline]
            pub fn new($($($required: impl Into<$required_type>),*)?) -> Self {
                Self {
                    $($($required: $required.into(),)*)?
                    $($($optional: None,)*)?
                    $($($list: Vec::new(),)*)?
                }
            }

            $($(
                #[doc = concat!("Sets [`", stringify!($optional), "`](field@Self::", stringify!($optional), ").")]
                #[inline]
                #[must_use]
                pub fn $optional(mut self, value: Option<impl Into<$optional_type>>) -> Self {
                    self.$optional = value.map(Into::into);
                    self
                }
            )*)?

            $($(
                #[doc = concat!("Adds to [`", stringify!($list), "`](field@Self::", stringify!($list), ").")]
                #[must_use]
                pub fn $list(mut self, items: impl IntoIterator<Item = impl Into<$item>>) -> Self {
                    self.$list.extend(items.into_iter().map(Into::into));
                    self
                }
            )*)?
        }
    };
}

/// An enum that crosses the ABI as a one-entry map. A tag from a later version of this crate
/// reads as `Unrecognised`.
macro_rules! growing_enum {
    (
        $(#[$meta:meta])*
        pub enum $name:ident<$life:lifetime> {
            $($(#[$variant_meta:meta])* $variant:ident($payload:ty) = $tag:literal,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name<$life> {
            $($(#[$variant_meta])* $variant($payload),)*
            /// The tag of a variant that a later version of this crate has added.
            Unrecognised($crate::Str<$life>),
        }

        impl $name<'_> {
            /// The variant's name on the wire.
            pub fn tag(&self) -> &str {
                match self {
                    $(Self::$variant(_) => $tag,)*
                    Self::Unrecognised(tag) => tag,
                }
            }
        }

        impl<'p: $life, $life> $crate::pack::Packed<'p> for $name<$life> {
            #[inline]
            fn pack(&self, out: &mut Vec<u8>) {
                let mut map = $crate::pack::write::Map::<1>::begin(out);
                match self {
                    $(Self::$variant(payload) => map.entry($tag, payload),)*
                    Self::Unrecognised(tag) => map.entry(tag, &()),
                }
                map.end();
            }

            #[inline(always)]
            fn blank() -> Self {
                Self::Unrecognised("".into())
            }

            #[inline]
            fn unpack(&mut self, input: &mut $crate::pack::Unpacker<'p>) -> Option<()> {
                input.map().filter(|&entries| entries == 1)?;
                let tag = input.bytes()?;
                $(if tag == $tag.as_bytes() {
                    *self = Self::$variant($crate::pack::Packed::blank());
                    let Self::$variant(payload) = self else { return None };
                    return payload.unpack(input);
                })*
                *self = Self::Unrecognised(String::from_utf8_lossy(tag).into());
                input.skip()
            }
        }

        impl ::serde::Serialize for $name<'_> {
            fn serialize<S: ::serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                use ::serde::ser::SerializeMap;
                let mut map = serializer.serialize_map(Some(1))?;
                match self {
                    $(Self::$variant(payload) => map.serialize_entry($tag, payload)?,)*
                    Self::Unrecognised(tag) => map.serialize_entry(tag, &())?,
                }
                map.end()
            }
        }

        impl<'de: $life, $life> ::serde::Deserialize<'de> for $name<$life> {
            fn deserialize<D: ::serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                use ::serde::de::{Error, IgnoredAny, MapAccess, Visitor};

                struct Tagged<$life>(::std::marker::PhantomData<&$life ()>);

                impl<'de: $life, $life> Visitor<'de> for Tagged<$life> {
                    type Value = $name<$life>;

                    fn expecting(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                        f.write_str("a map of one entry")
                    }

                    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                        let tag: &[u8] = map.next_key()?.ok_or_else(|| Error::invalid_length(0, &self))?;
                        $(if tag == $tag.as_bytes() {
                            return map.next_value().map($name::$variant);
                        })*
                        let tag = String::from_utf8_lossy(tag).into();
                        map.next_value().map(|IgnoredAny| $name::Unrecognised(tag))
                    }
                }

                deserializer.deserialize_map(Tagged(::std::marker::PhantomData))
            }
        }
    };
}

/// An enum that crosses the ABI as a name. One from a later version of this crate reads as the
/// `otherwise` variant.
macro_rules! growing_names {
    (
        $(#[$meta:meta])*
        pub enum $name:ident {
            $($(#[$variant_meta:meta])* $variant:ident = $tag:literal,)*
        } otherwise {
            $(#[$other_meta:meta])* $other:ident = $other_tag:literal,
        }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, ::serde::Serialize, ::serde::Deserialize)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $tag)] $variant,)*
            $(#[$other_meta])* #[serde(rename = $other_tag, other)] $other,
        }

        impl<'p> $crate::pack::Packed<'p> for $name {
            fn pack(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant => $crate::pack::write::text(out, $tag),)*
                    Self::$other => $crate::pack::write::text(out, $other_tag),
                }
            }

            #[inline(always)]
            fn blank() -> Self {
                Self::$other
            }

            fn unpack(&mut self, input: &mut $crate::pack::Unpacker<'p>) -> Option<()> {
                *self = match input.bytes()? {
                    $(name if name == $tag.as_bytes() => Self::$variant,)*
                    _ => Self::$other,
                };
                Some(())
            }
        }
    };
}

pub(crate) use growing_enum;
pub(crate) use growing_names;
pub(crate) use growing_struct;
