//! Sessions as rows of the SQLite file.

mod emit;
mod query;
mod rows;
mod schema;

use std::path::Path;

use harnesslens_adapter_api::{Sink, Source};
use harnesslens_adapter_sqlite::{Refusal, files, snapshot};

use self::emit::Store;
use self::schema::{Schema, TABLES};
use crate::tree::{self, Selection};

/// Whether the file has the tables of this format.
pub fn has_sessions(path: &Path) -> Result<bool, Refusal> {
    snapshot(path, &TABLES, |db| Ok(Schema::read(db)?.holds_sessions()))
}

/// One source for each top-level session, or else one that stands for the whole file.
pub fn sources(path: &Path) -> Vec<Source> {
    // Whatever stops the listing is met again when that one source is read, and is reported then.
    let outlines = snapshot(path, &TABLES, query::outlines).unwrap_or_default();
    if outlines.is_empty() {
        let bytes = path.metadata().map_or(0, |file| file.len());
        return vec![Selection::Database.source(path).bytes(Some(bytes))];
    }
    let inputs = files(path);
    let sources = tree::trees(&outlines).into_iter().map(|tree| {
        let source = Selection::Rows { root: tree.root.into() }.source(path);
        tree.describe(source).inputs(&inputs)
    });
    sources.collect()
}

/// Reads the session `root` and its descendants. Without one, it says why none was listed.
///
/// The rows are fetched before any is emitted: a slow consumer then holds no lock that would make
/// the harness's log grow, and a read that has to be repeated has sent nothing yet.
pub fn read(path: &Path, root: Option<&str>, out: &mut Sink<'_>) {
    let fetched = snapshot(path, &TABLES, |db| {
        let was_missed = root.is_none() && !query::outlines(db)?.is_empty();
        Ok(if was_missed { None } else { Some(query::rows(db, root)?) })
    });
    match fetched {
        Ok(Some(rows)) => Store::new(path).emit(&rows, root.unwrap_or_default(), out),
        Ok(None) => {
            out.unreadable(path, "it was locked or changing while its sessions were listed")
        }
        Err(Refusal::Skipped(reason)) => out.pass_over(path, reason),
        Err(Refusal::Failed(cause)) => out.unreadable(path, cause),
    }
}
