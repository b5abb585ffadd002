//! Sessions as rows of the SQLite file.

mod emit;
mod query;
mod rows;
mod schema;

use std::path::Path;

use harnesslens_adapter_api::{Sink, Source};
use harnesslens_adapter_sqlite::{Format, Tables};

use crate::dialect::Dialect;
use crate::tree::{self, Selection};
use crate::writer::Writer;

pub const FORMAT: Format =
    Format { tables: &schema::TABLES, recognise: schema::holds_sessions, list };

/// One source for each top-level session.
fn list(tables: &Tables<'_>, path: &Path) -> rusqlite::Result<Vec<Source>> {
    let outlines = query::outlines(tables)?;
    let sources = tree::trees(&outlines)
        .into_iter()
        .map(|tree| tree.describe(Selection::Rows { root: tree.root.clone() }.source(path)));
    Ok(sources.collect())
}

pub fn identify(dialect: &Dialect, file: &Path) -> Vec<Source> {
    // A database too damaged to show its tables is recognised by its name.
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let has_its_name = name.starts_with(dialect.database) && dialect.is_database(&name);
    match FORMAT.query(file, |tables| Ok(Writer::of_database(tables))) {
        Ok(writer) if writer != dialect.writer => Vec::new(),
        _ => FORMAT.identify(file, has_its_name),
    }
}

/// Reads the session `root` and its descendants. Without one, it says why none was listed.
pub fn read(dialect: &'static Dialect, source: &Source, root: Option<&str>, out: &mut Sink<'_>) {
    if let Some(rows) = FORMAT.fetch(source, out, |tables, _| query::rows(tables, root)) {
        emit::emit(dialect, &source.path, &rows, root.unwrap_or_default(), out);
    }
}
