//! Takes a record apart one level at a time, and tells its names from what could be user data.

use std::fmt;

use harnesslens_adapter_api::Str;
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_secrets::holds_secret;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};

use super::field::JsonType;

/// Stands for every key of a map.
pub const ANY_KEY: &str = "*";

/// A key and its value, as JSON.
pub type Member<'k, 'j> = (&'k str, &'j str);

/// A JSON object whose values are not decoded.
pub struct Object<'a> {
    pub json: &'a str,
    members: Vec<(Str<'a>, Raw<'a>)>,
}

/// The members of an object, in the order in which they are written.
struct Members<'a>(Vec<(Str<'a>, Raw<'a>)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::with_capacity(16)))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

/// A list or an object has more entries than the parser decodes.
pub struct TooLarge;

impl<'a> Object<'a> {
    /// The well-formed `json`, if it is an object.
    pub fn parse(json: &'a str) -> Option<Result<Self, TooLarge>> {
        if JsonType::from_json(json) != JsonType::Object {
            return None;
        }
        Some(json::parse(json).map(|Members(members)| Self { json, members }).map_err(|_| TooLarge))
    }

    /// What `value` adds to the name of the shape of the objects that it is or lists.
    pub fn suffix(value: &str) -> &'static str {
        if JsonType::from_json(value) == JsonType::Array { "[]" } else { "" }
    }

    /// The objects that `value` is or lists.
    pub fn all_in(value: &'a str) -> impl Iterator<Item = Result<Self, TooLarge>> {
        let (itself, listed) = match JsonType::from_json(value) {
            JsonType::Array => match json::parse::<Vec<Raw<'a>>>(value) {
                Ok(listed) => (None, listed),
                Err(_) => (Some(Err(TooLarge)), Vec::new()),
            },
            _ => (Self::parse(value), Vec::new()),
        };
        let listed = listed.into_iter().filter_map(|item| Self::parse(item.as_str()));
        itself.into_iter().chain(listed)
    }

    /// Each key, and the JSON of its value.
    pub fn members(&self) -> impl Iterator<Item = (&str, &'a str)> {
        self.members.iter().map(|(key, value)| (&**key, value.as_str()))
    }

    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.members.iter().rfind(|(own, _)| **own == *key).map(|(_, value)| value.as_str())
    }

    /// Whether it has `key`, or `key=value`.
    pub fn has(&self, condition: &str) -> bool {
        let (key, wanted) = condition.split_once('=').unzip();
        let value = self.get(key.unwrap_or(condition)).filter(|value| *value != "null");
        value.is_some_and(|value| wanted.is_none_or(|wanted| value.trim_matches('"') == wanted))
    }

    /// Whether `key` has a value other than null at any depth. Quotes within a string are escaped,
    /// so text cannot pass for a key.
    pub fn holds(&self, key: &str) -> bool {
        self.json.split(&format!("\"{key}\"")).skip(1).any(|after| {
            let value = after.trim_start().strip_prefix(':');
            value.is_some_and(|value| !value.trim_start().starts_with("null"))
        })
    }

    /// Whether so many of its keys are no names that the others may be user data too.
    pub fn looks_like_a_map(&self) -> bool {
        let odd = self.members().filter(|(key, _)| !is_key(key)).count();
        odd > 0 && odd * 2 >= self.members.len()
    }
}

/// Whether `key` looks like a field's name, and not like a path, a model, an id or an MCP tool.
pub fn is_key(key: &str) -> bool {
    is_word(key) && !key.contains(['.', '-']) && !key.starts_with(|c: char| c.is_ascii_digit())
}

/// Whether `text` looks like the name of a type, or a small number that stands for one.
pub fn is_word(text: &str) -> bool {
    (1..=48).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.-".contains(&byte))
        && text.bytes().filter(u8::is_ascii_digit).count() <= 3
        && !text.contains("__")
        && !holds_secret(text)
}

/// The string or number `value`, if it is fit to be printed and stored.
pub fn word(value: &str) -> Option<Str<'_>> {
    let text: Str<'_> = match JsonType::from_json(value) {
        JsonType::String => json::parse(value).ok()?,
        JsonType::Number => value.into(),
        _ => return None,
    };
    if is_word(&text) { Some(text) } else { None }
}

/// Whether `new` reads like a respelling of `old`, or like `old` with a word added or changed.
pub fn alike(old: &str, new: &str) -> bool {
    let old = letters(old);
    let new = letters(new);
    new.starts_with(&old) || new.ends_with(&old) || shared(&old, &new) * 4 >= old.len() * 3
}

/// How many letters two keys share at their start and at their end.
pub fn likeness(old: &str, new: &str) -> usize {
    shared(&letters(old), &letters(new))
}

fn letters(key: &str) -> Vec<u8> {
    key.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase()).collect()
}

fn shared(old: &[u8], new: &[u8]) -> usize {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    start + end
}
