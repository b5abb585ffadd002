//! JSON and TOML as one tree, in which every value knows its file and line.

use std::cell::Cell;
use std::path::Path;
use std::rc::Rc;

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
    pub(super) file: Rc<Path>,
    line: u32,
}

pub(super) enum Value {
    /// Sorted by key. A map would take a kilobyte for the smallest table.
    Table(Box<[(Box<str>, Node)]>),
    List(Box<[Node]>),
    Text(Box<str>),
    Flag(bool),
    Count(u64),
    Null,
    Other,
}

impl Value {
    /// Of the `entries` that have the same key, the last is kept.
    pub(super) fn table(mut entries: Vec<(Box<str>, Node)>) -> Self {
        entries.reverse();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        Self::Table(entries.into())
    }
}

impl Node {
    /// The value of `key`, if this is a table.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Value::Table(table) = &self.value else { return None };
        let index = table.binary_search_by(|(known, _)| (**known).cmp(key)).ok()?;
        Some(&table[index].1).filter(|node| !matches!(node.value, Value::Null))
    }

    /// The keys and values, sorted by key, if this is a table.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        let table = if let Value::Table(table) = &self.value { Some(table) } else { None };
        table.into_iter().flatten().map(|(key, node)| (&**key, node))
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

    /// This value, if it is a whole number in TOML that is not negative.
    pub fn count(&self) -> Option<u64> {
        if let Value::Count(count) = self.value { Some(count) } else { None }
    }

    /// The strings in the list that this table holds under `key`.
    pub fn texts(&self, key: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.get(key).into_iter().flat_map(Self::items).filter_map(Self::text)
    }

    /// The asset that this value defines, in the scope of its file.
    pub fn asset(&self, kind: Kind, name: &str) -> Asset {
        Asset::new(kind, name, self.scope, &*self.file).line(Some(self.line))
    }

    pub(super) fn flaw(&self, fault: Fault, subject: Option<&str>) -> Flaw {
        Flaw::new(fault, &*self.file).line(Some(self.line)).subject(subject)
    }
}

/// A file that is being parsed.
pub(super) struct ConfigFile<'t> {
    pub text: &'t str,
    pub path: Rc<Path>,
    /// How many values the files before it hold.
    pub earlier_values: usize,
    scope: Scope,
    /// The offset that was last looked up, and its line.
    counted: Cell<(usize, u32)>,
}

impl<'t> ConfigFile<'t> {
    pub(super) fn new(text: &'t str, scope: Scope, path: &Path, earlier_values: usize) -> Self {
        Self { text, path: path.into(), earlier_values, scope, counted: Cell::new((0, 1)) }
    }

    pub(super) fn node(&self, line: u32, value: Value) -> Node {
        Node { value, scope: self.scope, file: Rc::clone(&self.path), line }
    }

    /// The line of an `offset` that is not before the last one.
    pub(super) fn line_at(&self, offset: usize) -> u32 {
        let (counted, mut line) = self.counted.get();
        line += line_ends(&self.text.as_bytes()[counted..offset]);
        self.counted.set((offset, line));
        line
    }

    /// The parsers' messages quote the file, so only their positions are kept.
    pub(super) fn flaw(&self, offset: usize, fault: Fault) -> Flaw {
        let before = &self.text.as_bytes()[..offset.min(self.text.trim_end().len())];
        Flaw::new(fault, &*self.path).line(Some(line_ends(before) + 1))
    }
}

fn line_ends(text: &[u8]) -> u32 {
    memchr::memchr_iter(b'\n', text).count() as u32
}
