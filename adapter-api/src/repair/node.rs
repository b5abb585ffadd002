//! JSON that is taken apart only as far as a rule looks, so that all else stays as it was written.

use std::fmt::{self, Write};

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;

use crate::Str;
use crate::json::{self, Raw};

pub(super) type Members<'j> = Vec<(Str<'j>, Node<'j>)>;

pub(super) enum Node<'j> {
    Raw(&'j str),
    /// A string or a number that a rule has set, as JSON.
    Set(String),
    Object(Members<'j>),
    List(Vec<Node<'j>>),
}

impl<'j> Node<'j> {
    /// `None` unless it is a well-formed object.
    pub(super) fn members(&mut self) -> Option<&mut Members<'j>> {
        if let Self::Raw(json) = *self
            && json.starts_with('{')
        {
            *self = Self::Object(json::parse::<Object<'j>>(json).ok()?.0);
        }
        if let Self::Object(members) = self { Some(members) } else { None }
    }

    /// `None` unless it is a well-formed list.
    pub(super) fn items(&mut self) -> Option<&mut Vec<Self>> {
        if let Self::Raw(json) = *self
            && json.starts_with('[')
        {
            let items: Vec<Raw<'j>> = json::parse(json).ok()?;
            *self = Self::List(items.into_iter().map(|item| Self::Raw(item.as_str())).collect());
        }
        if let Self::List(items) = self { Some(items) } else { None }
    }

    pub(super) fn children(&mut self) -> Vec<&mut Self> {
        if self.items().is_some() {
            return self.items().into_iter().flatten().collect();
        }
        self.members().into_iter().flatten().map(|(_, value)| value).collect()
    }

    pub(super) fn get(&mut self, key: &str) -> Option<&mut Self> {
        self.members()?.iter_mut().rfind(|(own, _)| **own == *key).map(|(_, value)| value)
    }

    /// Removes `key` from the object that `path` leads to. An object on the way that is left empty
    /// goes too, unless its key `is_kept`.
    pub(super) fn take(
        &mut self,
        path: &[String],
        key: &str,
        is_kept: &dyn Fn(&String) -> bool,
    ) -> Option<Self> {
        let members = self.members()?;
        let Some((first, rest)) = path.split_first() else {
            let at = members.iter().rposition(|(own, _)| **own == *key)?;
            return Some(members.remove(at).1);
        };
        let at = members.iter().rposition(|(own, _)| **own == **first)?;
        let inner = &mut members[at].1;
        let value = inner.take(rest, key, is_kept)?;
        if inner.members().is_some_and(|members| members.is_empty()) && !is_kept(first) {
            members.remove(at);
        }
        Some(value)
    }

    /// A string or number without its quotes. Types are plain words, so escapes are not decoded.
    pub(super) fn word(&self) -> Option<&str> {
        match self {
            Self::Raw(json) => Some(json.trim_matches('"')),
            Self::Set(json) => Some(json.trim_matches('"')),
            Self::Object(_) | Self::List(_) => None,
        }
    }

    /// It stays a number if it was one, and `word` can be.
    pub(super) fn set_word(&mut self, word: &str) {
        let was_number = matches!(self, Self::Raw(json) if !json.starts_with('"'));
        let number = word.parse::<u64>().ok().filter(|_| was_number);
        *self = Self::Set(number.map_or(Value::from(word), Value::from).to_string());
    }
}

impl fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Raw(json) => f.write_str(json),
            Self::Set(json) => f.write_str(json),
            Self::Object(members) => {
                f.write_char('{')?;
                for (index, (key, value)) in members.iter().enumerate() {
                    write!(f, "{}{}:{value}", comma(index), Value::from(&**key))?;
                }
                f.write_char('}')
            }
            Self::List(items) => {
                f.write_char('[')?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", comma(index))?;
                }
                f.write_char(']')
            }
        }
    }
}

fn comma(index: usize) -> &'static str {
    if index == 0 { "" } else { "," }
}

/// The members of an object, in the order in which they are written.
struct Object<'j>(Members<'j>);

impl<'j> Deserialize<'j> for Object<'j> {
    fn deserialize<D: Deserializer<'j>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'j> Visitor<'j> for Object<'j> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'j>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry::<_, Raw<'j>>()? {
            self.0.push((key, Node::Raw(value.as_str())));
        }
        Ok(self)
    }
}
