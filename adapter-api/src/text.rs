//! The two kinds of string: [`Str`] for names and ids, [`Text`] for content.

use std::borrow::{Borrow, Cow};
use std::fmt;
use std::ops::Deref;

use serde::de::{Deserialize, Deserializer, Visitor};
use serde::{Serialize, Serializer};

use crate::json::{self, unescape};

/// A name, id or path: metadata, which users see by default.
///
/// It borrows from the record unless the string holds an escape. `&str` fields fail on an escape,
/// and `Option<Cow<str>>` never borrows.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct Str<'a>(Cow<'a, str>);

impl Str<'_> {
    /// The same string, free of the record that it came from.
    pub fn into_owned(self) -> Str<'static> {
        Str(Cow::Owned(self.0.into_owned()))
    }
}

impl Deref for Str<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Str<'_> {
    fn as_ref(&self) -> &str {
        self
    }
}

impl Borrow<str> for Str<'_> {
    fn borrow(&self) -> &str {
        self
    }
}

impl PartialEq<&str> for Str<'_> {
    fn eq(&self, other: &&str) -> bool {
        **self == **other
    }
}

impl fmt::Debug for Str<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Str<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl<'a, S: AsRef<str> + ?Sized> From<&'a S> for Str<'a> {
    fn from(text: &'a S) -> Self {
        Self(Cow::Borrowed(text.as_ref()))
    }
}

impl From<String> for Str<'_> {
    fn from(text: String) -> Self {
        Self(Cow::Owned(text))
    }
}

impl<'a> From<Cow<'a, str>> for Str<'a> {
    fn from(text: Cow<'a, str>) -> Self {
        Self(text)
    }
}

impl From<Str<'_>> for String {
    fn from(text: Str<'_>) -> Self {
        text.0.into_owned()
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Str<'a> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Borrowing;

        impl<'de> Visitor<'de> for Borrowing {
            type Value = Str<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
                Ok(text.into())
            }

            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(text.to_owned().into())
            }
        }

        deserializer.deserialize_str(Borrowing)
    }
}

/// Content: a prompt, an answer, a tool's input or output.
///
/// As a record's field it costs nothing: the string stays escaped in the line, and is decoded only
/// if the user asked for it. Give it to [`Event::text`](crate::event::Event::text) either way, so that
/// its size is known.
#[derive(Clone, PartialEq, Eq)]
pub struct Text<'a>(Form<'a>);

#[derive(Clone, PartialEq, Eq)]
enum Form<'a> {
    Plain(Cow<'a, str>),
    /// The inside of a JSON string.
    Escaped(&'a str),
    /// A JSON value, which reads without the white space between its tokens.
    Json(&'a str),
    Lines(Vec<Text<'a>>),
    /// Text that is not available, or only its start, and the size of the whole.
    Cut(Box<str>, u64),
}

impl<'a> Text<'a> {
    pub(crate) fn escaped(escaped: &'a str) -> Self {
        Self(Form::Escaped(escaped))
    }

    pub(crate) fn json(json: &'a str) -> Self {
        Self(Form::Json(json))
    }

    /// The `parts` with a newline between them, or `None` if there are none.
    pub fn join(parts: impl IntoIterator<Item = Text<'a>>) -> Option<Self> {
        let mut parts = parts.into_iter();
        let first = parts.next()?;
        Some(match parts.next() {
            None => first,
            Some(second) => Self(Form::Lines([first, second].into_iter().chain(parts).collect())),
        })
    }

    /// The length of the decoded text in UTF-8 bytes.
    pub fn size(&self) -> u64 {
        match &self.0 {
            Form::Plain(text) => text.len() as u64,
            Form::Escaped(escaped) => unescape::decoded_len(escaped) as u64,
            Form::Json(json) => json::compact(json).len() as u64,
            Form::Lines(lines) => lines.iter().map(|line| line.size() + 1).sum::<u64>() - 1,
            Form::Cut(_, size) => *size,
        }
    }

    /// Whether there is no text at all.
    pub fn is_empty(&self) -> bool {
        match &self.0 {
            Form::Escaped(escaped) => escaped.is_empty(),
            _ => self.size() == 0,
        }
    }

    /// The whole text. Prefer [`Self::head`] to classify a record.
    pub fn decode(&self) -> Cow<'_, str> {
        self.head(usize::MAX)
    }

    /// As many whole characters as fit in `bytes`, decoding no more than those.
    pub fn head(&self, bytes: usize) -> Cow<'_, str> {
        match &self.0 {
            Form::Plain(text) => unescape::head(text, bytes).into(),
            Form::Cut(text, _) => unescape::head(text, bytes).into(),
            Form::Escaped(escaped) => unescape::decode_head(escaped, bytes),
            Form::Json(json) => match json::compact(json) {
                Cow::Borrowed(json) => unescape::head(json, bytes).into(),
                Cow::Owned(json) => truncated(json, bytes),
            },
            // A head ends at a character, up to three bytes early. Asking for more keeps the next
            // line from taking the place of that character.
            Form::Lines(lines) => {
                let heads = lines.iter().map(|line| line.head(bytes.saturating_add(4)));
                truncated(heads.collect::<Vec<_>>().join("\n"), bytes)
            }
        }
    }

    /// Whether the text begins with `prefix`.
    pub fn starts_with(&self, prefix: &str) -> bool {
        self.head(prefix.len()) == prefix
    }

    /// Text that has this size but can never be exported.
    pub fn withheld(&self) -> Text<'static> {
        self.cut(0)
    }

    /// The first `bytes` of the text, owned, with the size of the whole.
    pub(crate) fn cut(&self, bytes: usize) -> Text<'static> {
        Text(Form::Cut(if bytes == 0 { "".into() } else { self.head(bytes).into() }, self.size()))
    }

    /// Whether there is text, and none of it is available.
    pub(crate) fn is_withheld(&self) -> bool {
        matches!(&self.0, Form::Cut(text, size) if text.is_empty() && *size > 0)
    }
}

fn truncated(mut text: String, bytes: usize) -> Cow<'static, str> {
    text.truncate(text.floor_char_boundary(bytes));
    Cow::Owned(text)
}

// Content must not reach a log through `{:?}`.
impl fmt::Debug for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Text({} bytes)", self.size())
    }
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Cow::Borrowed(text).into()
    }
}

impl From<String> for Text<'_> {
    fn from(text: String) -> Self {
        Cow::<str>::Owned(text).into()
    }
}

impl<'a> From<Cow<'a, str>> for Text<'a> {
    fn from(text: Cow<'a, str>) -> Self {
        Self(Form::Plain(text))
    }
}

impl<'a> From<&'a Text<'_>> for Text<'a> {
    fn from(text: &'a Text<'_>) -> Self {
        match &text.0 {
            Form::Plain(plain) => Self::from(&**plain),
            _ => text.clone(),
        }
    }
}

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.decode())
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Lazy;

        impl<'de> Visitor<'de> for Lazy {
            type Value = Text<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_str<E>(self, escaped: &'de str) -> Result<Self::Value, E> {
                Ok(Text::escaped(escaped))
            }

            // Other deserializers give text that is already decoded.
            fn visit_newtype_struct<D: Deserializer<'de>>(
                self,
                plain: D,
            ) -> Result<Self::Value, D::Error> {
                Str::deserialize(plain).map(|text| text.0.into())
            }
        }

        deserializer.deserialize_newtype_struct(json::TEXT, Lazy)
    }
}
