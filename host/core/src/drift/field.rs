//! What is known of one field, written as `string|null`, `number?` or `string = done|failed`.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum JsonType {
    Any,
    String,
    Number,
    Boolean,
    Object,
    Array,
    Null,
}

impl JsonType {
    const ALL: [Self; 7] = [
        Self::Any,
        Self::String,
        Self::Number,
        Self::Boolean,
        Self::Object,
        Self::Array,
        Self::Null,
    ];

    /// The type of a well-formed JSON value.
    pub fn from_json(json: &str) -> Self {
        match json.as_bytes().first() {
            Some(b'"') => Self::String,
            Some(b'{') => Self::Object,
            Some(b'[') => Self::Array,
            Some(b't' | b'f') => Self::Boolean,
            Some(b'n') | None => Self::Null,
            Some(_) => Self::Number,
        }
    }

    fn parse(name: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|known| known.name() == name);
        known.ok_or_else(|| format!("`{name}` is not a JSON type"))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Any => "any",
            Self::String => "string",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Object => "object",
            Self::Array => "array",
            Self::Null => "null",
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Field {
    pub types: BTreeSet<JsonType>,
    /// Whether some object of its shape has lacked it.
    pub sometimes_absent: bool,
    /// Only for a field that the rules list under `values`.
    pub values: BTreeSet<String>,
}

impl Field {
    /// A field that has only ever been null has not shown its type, and admits any.
    pub fn admits(&self, found: JsonType) -> bool {
        self.types.contains(&found)
            || self.types.contains(&JsonType::Any)
            || self.types.iter().all(|&known| known == JsonType::Null)
    }

    /// Whether it has never been an object or a list, so that nothing is known below it.
    pub fn has_only_plain_values(&self) -> bool {
        let others = [JsonType::Any, JsonType::Object, JsonType::Array];
        !others.iter().any(|other| self.types.contains(other))
    }

    pub fn type_names(&self) -> String {
        self.types.iter().map(|known| known.name()).collect::<Vec<_>>().join("|")
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.type_names(), if self.sometimes_absent { "?" } else { "" })?;
        for (index, value) in self.values.iter().enumerate() {
            write!(f, "{}{value}", if index == 0 { " = " } else { "|" })?;
        }
        Ok(())
    }
}

impl From<Field> for String {
    fn from(field: Field) -> Self {
        field.to_string()
    }
}

impl TryFrom<String> for Field {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (types, values) = text.split_once(" = ").unwrap_or((&text, ""));
        Ok(Self {
            types: types
                .trim_end_matches('?')
                .split('|')
                .map(JsonType::parse)
                .collect::<Result<_, _>>()?,
            sometimes_absent: types.ends_with('?'),
            values: values.split_terminator('|').map(str::to_owned).collect(),
        })
    }
}
