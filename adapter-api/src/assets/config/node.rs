//! JSON and TOML as one tree, in which every value knows its file and line.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::assets::{Asset, Fault, Flaw, Kind, Scope};

/// The language of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Syntax {
    /// JSON, strictly.
    Json,
    /// JSON with comments and trailing commas.
    Jsonc,
    /// TOML.
    Toml,
}

/// A value in a configuration file. It has no `Debug` or `Display`, since it may hold a token.
pub struct Node {
    pub(super) value: Value,
    pub(super) scope: Scope,
    file: Rc<Path>,
    line: u64,
}

pub(super) enum Value {
    Table(BTreeMap<String, Node>),
    List(Vec<Node>),
    Text(String),
    Flag(bool),
    Null,
    Other,
}

impl Node {
    /// The value of `key`, if this is a table.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Value::Table(table) = &self.value else { return None };
        table.get(key).filter(|node| !matches!(node.value, Value::Null))
    }

    /// The keys and values, sorted by key, if this is a table.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        let table = if let Value::Table(table) = &self.value { Some(table) } else { None };
        table.into_iter().flatten().map(|(key, node)| (key.as_str(), node))
    }

    /// The items, if this is a list.
    pub fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    /// Whether this is a table.
    pub fn is_table(&self) -> bool {
        matches!(self.value, Value::Table(_))
    }

    /// This value, if it is a string.
    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    /// This value, if it is a boolean.
    pub fn flag(&self) -> Option<bool> {
        if let Value::Flag(flag) = self.value { Some(flag) } else { None }
    }

    /// The asset that this value defines, in the scope of its file.
    pub fn asset(&self, kind: Kind, name: &str) -> Asset {
        Asset::new(kind, name, self.scope, &*self.file).line(Some(self.line))
    }

    pub(super) fn flaw(&self, fault: Fault, subject: Option<&str>) -> Flaw {
        Flaw::new(fault, &*self.file).line(Some(self.line)).subject(subject)
    }

    /// The parsers' messages quote the file, so only their positions are kept.
    pub(super) fn parse(
        text: &str,
        syntax: Syntax,
        scope: Scope,
        path: &Path,
    ) -> Result<Self, Flaw> {
        let line_ends = memchr::memchr_iter(b'\n', text.trim_end().as_bytes()).collect();
        let file = ConfigFile { path: path.into(), scope, line_ends };
        let root = match syntax {
            Syntax::Json | Syntax::Jsonc => file.parse_json(text, syntax == Syntax::Jsonc)?,
            Syntax::Toml => file.parse_toml(text)?,
        };
        if root.is_table() { Ok(root) } else { Err(root.flaw(Fault::WrongType, None)) }
    }
}

struct ConfigFile {
    path: Rc<Path>,
    scope: Scope,
    line_ends: Vec<usize>,
}

impl ConfigFile {
    fn node(&self, offset: usize, value: Value) -> Node {
        let line = self.line_ends.partition_point(|&end| end < offset) as u64 + 1;
        Node { value, scope: self.scope, file: Rc::clone(&self.path), line }
    }

    fn flaw(&self, offset: usize, fault: Fault) -> Flaw {
        self.node(offset, Value::Null).flaw(fault, None)
    }

    fn parse_json(&self, text: &str, comments: bool) -> Result<Node, Flaw> {
        let options = ParseOptions {
            allow_comments: comments,
            allow_trailing_commas: comments,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        match jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options) {
            Ok(parsed) => Ok(match parsed.value {
                Some(value) => self.json(value.start(), value),
                None => self.node(0, Value::Table(BTreeMap::new())),
            }),
            Err(error) => {
                let too_deep = matches!(error.kind(), ParseErrorKind::NestingDepthExceeded);
                let fault = if too_deep { Fault::OverLimit } else { Fault::InvalidJson };
                Err(self.flaw(error.range().start, fault))
            }
        }
    }

    fn json(&self, offset: usize, value: ast::Value<'_>) -> Node {
        let value = match value {
            ast::Value::Object(object) => {
                let mut table = BTreeMap::new();
                for property in object.properties {
                    let node = self.json(property.range.start, property.value);
                    table.insert(property.name.into_string(), node);
                }
                Value::Table(table)
            }
            ast::Value::Array(array) => {
                let items = array.elements.into_iter();
                Value::List(items.map(|item| self.json(item.start(), item)).collect())
            }
            ast::Value::StringLit(it) => Value::Text(it.value.into_owned()),
            ast::Value::BooleanLit(it) => Value::Flag(it.value),
            ast::Value::NullKeyword(_) => Value::Null,
            ast::Value::NumberLit(_) => Value::Other,
        };
        self.node(offset, value)
    }

    fn parse_toml(&self, text: &str) -> Result<Node, Flaw> {
        match DeTable::parse(text) {
            Ok(table) => Ok(self.toml(0, DeValue::Table(table.into_inner()))),
            Err(error) => Err(match error.span() {
                Some(span) => self.flaw(span.start, Fault::InvalidToml),
                None => Flaw::new(Fault::InvalidToml, &*self.path),
            }),
        }
    }

    fn spanned_toml(&self, value: Spanned<DeValue<'_>>) -> Node {
        self.toml(value.span().start, value.into_inner())
    }

    fn toml(&self, offset: usize, value: DeValue<'_>) -> Node {
        let value = match value {
            DeValue::Table(entries) => {
                let mut table = BTreeMap::new();
                for (key, item) in entries {
                    table.insert(key.into_inner().into(), self.spanned_toml(item));
                }
                Value::Table(table)
            }
            DeValue::Array(items) => {
                Value::List(items.into_iter().map(|item| self.spanned_toml(item)).collect())
            }
            DeValue::String(text) => Value::Text(text.into_owned()),
            DeValue::Boolean(flag) => Value::Flag(flag),
            _ => Value::Other,
        };
        self.node(offset, value)
    }
}
