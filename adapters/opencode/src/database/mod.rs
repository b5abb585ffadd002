//! Sessions as rows of the SQLite file.

mod query;

use std::path::Path;

use harnesslens_adapter_api::{At, Key, Sink, Source};
use harnesslens_adapter_sqlite::{Refusal, snapshot};

use self::query::{Rows, SessionRows};
use crate::read::{Document, Facts, Family};
use crate::record::SessionRow;
use crate::schema::{Schema, TABLES};
use crate::tree::{self, Selection};

pub fn is_opencode(path: &Path) -> Result<bool, Refusal> {
    snapshot(path, &TABLES, |db| Ok(Schema::of(db)?.is_opencode()))
}

/// One source for each top-level session, or else one that stands for the whole file.
pub fn sources(path: &Path) -> Vec<Source> {
    let outlines = snapshot(path, &TABLES, query::outlines).unwrap_or_default();
    let bytes = path.metadata().map_or(0, |file| file.len());
    if outlines.is_empty() {
        return vec![Selection::Database.source(path).bytes(Some(bytes))];
    }
    let messages: u64 = outlines.iter().map(|outline| outline.messages).sum();
    let sources = tree::trees(&outlines).into_iter().map(|tree| {
        let source = Selection::Rows { root: tree.root.into() }.source(path);
        tree.describe(source).bytes(Some(bytes / messages.max(1) * tree.messages()))
    });
    sources.collect()
}

/// Reads the session `root` and its descendants. Without one, it says why none was listed.
///
/// The rows are fetched before any is emitted: a slow consumer then holds no lock that would make
/// the harness's log grow, and a look that has to be repeated has sent nothing yet.
pub fn read(path: &Path, root: Option<&str>, out: &mut Sink<'_>) {
    match snapshot(path, &TABLES, |db| query::rows(db, root)) {
        Ok(rows) => emit(&rows, root.unwrap_or_default(), Store { path, first: None }, out),
        Err(Refusal::Skipped(reason)) => out.pass_over(path, reason),
        Err(Refusal::Failed(cause)) => out.unreadable(path, cause),
    }
}

/// Counts rows as the records of one file.
struct Store<'p> {
    path: &'p Path,
    first: Option<At>,
}

impl Store<'_> {
    fn count(&mut self, pointer: String, out: &mut Sink<'_>) -> At {
        match self.first {
            Some(first) => out.part(first, pointer),
            None => *self.first.insert(out.store(self.path, pointer)),
        }
    }

    fn row<'r>(
        &mut self,
        table: &'static str,
        row: &'r query::Row,
        out: &mut Sink<'_>,
    ) -> Document<'r> {
        let at = self.count(format!("/{table}/{}", row.id), out);
        out.native(at, table, &row.json);
        Document { at, json: row.json.as_str().into() }
    }
}

fn emit(rows: &Rows, root: &str, mut store: Store<'_>, out: &mut Sink<'_>) {
    if !rows.lacking.is_empty() {
        let at = store.count(String::new(), out);
        out.skip(at, "schema");
        rows.lacking.iter().for_each(|column| out.missing(at, column));
    }
    let mut family = Family::new(root, rows.sessions.iter().map(|session| session.id.clone()));
    for session in &rows.sessions {
        emit_session(session, &mut family, &mut store, out);
    }
    if store.first.is_none() {
        out.pass_over(store.path, "no-sessions");
    }
}

fn emit_session(
    rows: &SessionRows,
    family: &mut Family,
    store: &mut Store<'_>,
    out: &mut Sink<'_>,
) {
    let document = rows.row.as_ref().map(|row| store.row("session", row, out));
    let row = document.as_ref().and_then(|document| document.parse::<SessionRow<'_>>(out));
    let mut session = family.enter(&rows.id, out);
    if let Some(row) = &row {
        let facts = Facts { repository: rows.worktree.as_deref(), ..row.value.facts() };
        session.introduce(row, &facts, out);
    }
    for message in &rows.messages {
        let document = store.row("message", &message.row, out);
        let parts: Vec<_> = message.parts.iter().map(|part| store.row("part", part, out)).collect();
        session.message(&message.row.id, message.created, &document, &parts, out);
        if out.is_closed() {
            return;
        }
    }
    for part in &rows.orphans {
        store.row("part", part, out).orphan(out);
    }
    for (table, row) in &rows.dormant {
        let at = store.row(table, row, out).at;
        out.unknown(at, Key::new(table).and(&rows.id).and(&row.id), None, table);
        if rows.messages.is_empty() {
            out.missing(at, "message");
        }
    }
}
