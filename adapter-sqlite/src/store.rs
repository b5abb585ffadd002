//! Rows as the records of one file, before and after they are parsed.

use std::borrow::Cow;
use std::path::Path;

use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{At, Emitter, Key, Sink, Timestamp};
use serde::Deserialize;

use crate::Row;

/// Counts rows as the records of the database at one path. Call [`Self::finish`] after the last.
pub struct Store<'p> {
    path: &'p Path,
    first: Option<At>,
}

impl<'p> Store<'p> {
    /// A store of which no row has been counted.
    pub fn new(path: &'p Path) -> Self {
        Self { path, first: None }
    }

    /// Warns of each table or column in `lacking`.
    pub fn report_lacking(&mut self, lacking: &[&'static str], out: &mut Sink<'_>) {
        if lacking.is_empty() {
            return;
        }
        let at = self.count(String::new(), out);
        out.skip(at, "schema");
        for name in lacking {
            out.missing(at, name);
        }
    }

    /// Counts a record, whose `pointer` is `/table/id`.
    pub fn count(&mut self, pointer: String, out: &mut Sink<'_>) -> At {
        match self.first {
            Some(first) => out.part(first, pointer),
            None => *self.first.insert(out.store(self.path, pointer)),
        }
    }

    /// Counts a row, applies the user's rules to it and shows it to the drift scan, with `table` as
    /// its family. `None` if the rules say that it holds nothing.
    pub fn row<'r>(
        &mut self,
        table: &'static str,
        row: &'r Row,
        out: &mut Sink<'_>,
    ) -> Option<Document<'r>> {
        let at = self.count(format!("/{table}/{}", row.id), out);
        let json = out.repair(at, table, &row.json)?;
        out.native(at, table, &json);
        Some(Document { at, json })
    }

    /// Calls [`Self::row`] for each of `rows`.
    pub fn rows<'r>(
        &mut self,
        table: &'static str,
        rows: &'r [Row],
        out: &mut Sink<'_>,
    ) -> Vec<Document<'r>> {
        rows.iter().filter_map(|row| self.row(table, row, out)).collect()
    }

    /// Accounts for the file, if it gave no record.
    pub fn finish(self, out: &mut Sink<'_>) {
        if self.first.is_none() {
            out.pass_over(self.path, "no-sessions");
        }
    }
}

/// A record that has been counted.
pub struct Document<'a> {
    /// Its place.
    pub at: At,
    /// Its JSON, as the user's rules have left it.
    pub json: Cow<'a, str>,
}

impl Document<'_> {
    /// Parses it, or else counts it as an error.
    pub fn parse<'d, T: Deserialize<'d>>(&'d self, out: &mut Sink<'_>) -> Option<Parsed<'d, T>> {
        let at = self.at;
        let parsed = json::parse(&self.json)
            .and_then(|raw| Ok(Parsed { at, raw: Some(raw), value: out.parse(at, "", raw)? }));
        parsed.inspect_err(|error| out.reject(at, error)).ok()
    }
}

/// A record that has been parsed.
pub struct Parsed<'a, T> {
    /// Its place.
    pub at: At,
    /// Its JSON. `None` where `value` stands in for a record that is damaged.
    pub raw: Option<Raw<'a>>,
    /// What it says.
    pub value: T,
}

impl<'a, T> Parsed<'a, T> {
    /// An emitter whose events have this record as their details.
    pub fn emitter(&self, key: Key, time: Option<Timestamp>) -> Emitter<'a> {
        Emitter::new(self.at, key, time).details(self.raw.map(Raw::as_str))
    }

    /// Whether `value` stands in for a record that is damaged.
    pub fn is_damaged(&self) -> bool {
        self.raw.is_none()
    }
}
