//! `conversation_summaries.db`, which lists the conversations of a home with their workspaces.

use std::path::Path;

use harnesslens_adapter_api::json;
use harnesslens_adapter_sqlite::{Refusal, snapshot};
use rusqlite::{Connection, Row};

pub(crate) const FILE: &str = "conversation_summaries.db";

const TABLE: &str = "conversation_summaries";
/// The other columns hold titles and previews, which are content.
const COLUMNS: [&str; 2] = ["conversation_id", "workspace_uris"];

/// Each conversation's id with its workspaces as recorded, or why they cannot be read.
pub(crate) fn workspaces(path: &Path) -> Result<Vec<(String, Vec<String>)>, &'static str> {
    match snapshot(path, &[TABLE], rows) {
        Ok(rows) => Ok(rows),
        Err(Refusal::Skipped(_)) => Ok(Vec::new()),
        Err(Refusal::Failed(cause)) => Err(cause),
    }
}

/// A build that lacks the table or a column records no workspaces here.
fn rows(db: &Connection) -> rusqlite::Result<Vec<(String, Vec<String>)>> {
    let mut columns = db.prepare(&format!("PRAGMA table_info({TABLE})"))?;
    let names = columns.query_map([], |column| column.get("name"))?;
    let present: Vec<String> = names.collect::<Result<_, _>>()?;
    if !COLUMNS.iter().all(|&name| present.iter().any(|it| it == name)) {
        return Ok(Vec::new());
    }
    let mut query = db.prepare(&format!("SELECT {} FROM {TABLE}", COLUMNS.join(", ")))?;
    let rows = query.query_map([], |row| {
        // The list is JSON, or an empty text for a conversation outside any folder.
        Ok((text(row, 0)?.to_owned(), json::parse(text(row, 1)?).unwrap_or_default()))
    })?;
    rows.collect()
}

fn text<'r>(row: &'r Row<'_>, column: usize) -> rusqlite::Result<&'r str> {
    Ok(row.get_ref(column)?.as_str().unwrap_or_default())
}
