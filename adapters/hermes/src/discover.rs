//! Where the databases are, which sessions they hold, and how those are related.

use std::path::Path;

use harnesslens_adapter_api::{Key, Listing, Source, json};
use harnesslens_adapter_sqlite::{Format, Tables, real, text, trees};
use rusqlite::{Params, Result};

use crate::record::{self, MESSAGES, SESSIONS, USAGE};

const FILE: &str = "state.db";
/// A guess, since measuring would mean reading everything twice.
const MESSAGE_BYTES: u64 = 2 << 10;

pub const FORMAT: Format = Format { tables: &[SESSIONS, MESSAGES, USAGE], recognise, list };

/// The columns that [`outlines`] needs.
pub const OUTLINE_COLUMNS: [&str; 4] =
    ["sessions.id", "sessions.parent_session_id", "sessions.ended_at", "sessions.end_reason"];

pub fn discover(listing: &mut Listing<'_>) {
    let home = listing.home().to_owned();
    // Each database is a root by itself, because its folder also holds credentials.
    let main = listing.root(FILE);
    if !FORMAT.discover(&main, listing) {
        for file in listing.walk(&home.join("sessions"), 1) {
            if file.name().ends_with(".jsonl") || file.name().starts_with("session_") {
                listing
                    .unreadable(&file.path, "it is a log, and its database state.db is not there");
            }
        }
    }
    for profile in listing.walk(&home.join("profiles"), 1).iter().filter(|it| it.is_folder) {
        let folder = profile.path.strip_prefix(&home).unwrap_or(&profile.path);
        let database = listing.root(folder.join(FILE));
        FORMAT.discover(&database, listing);
    }
}

pub fn identify(file: &Path) -> Vec<Source> {
    FORMAT.identify(file, file.ends_with(Path::new(".hermes").join(FILE)))
}

fn recognise(tables: &Tables<'_>) -> bool {
    let distinctive = [
        "sessions.source",
        "sessions.model_config",
        "sessions.end_reason",
        "sessions.tool_call_count",
        "sessions.billing_provider",
        "messages.tool_name",
        "messages.finish_reason",
    ];
    tables.has_most(&distinctive)
}

/// How a session came about. Hermes names the other session in the same column for all of these.
#[derive(Default)]
pub enum Relation {
    #[default]
    None,
    /// A fork of the session with this id. It is a top-level session.
    Branch {
        of: String,
        is_orphan: bool,
    },
    Subagent {
        of: String,
    },
    /// The same conversation, after a compaction that was not done in place.
    Continuation {
        of: String,
    },
}

#[derive(Default)]
pub struct Outline {
    pub id: String,
    pub relation: Relation,
    pub started: Option<f64>,
}

impl Outline {
    /// The session whose source this one is part of.
    pub fn parent(&self) -> Option<&str> {
        match &self.relation {
            Relation::Subagent { of } | Relation::Continuation { of } => Some(of),
            Relation::None | Relation::Branch { .. } => None,
        }
    }
}

/// The sessions, called `own`, that meet the SQL `condition`.
pub fn outlines(tables: &Tables<'_>, condition: &str, params: impl Params) -> Result<Vec<Outline>> {
    let sql = format!(
        "SELECT own.*, parent.id AS parent_id, parent.ended_at AS parent_ended_at,
                parent.end_reason AS parent_end_reason
         FROM sessions own LEFT JOIN sessions parent ON parent.id = own.parent_session_id
         WHERE {condition} ORDER BY own.rowid"
    );
    tables.select(&OUTLINE_COLUMNS, &sql, params, |row| Outline {
        id: text(row, "id").unwrap_or_default(),
        relation: relation(row),
        started: real(row, "started_at"),
    })
}

fn relation(row: &rusqlite::Row<'_>) -> Relation {
    let settings = text(row, "model_config").unwrap_or_default();
    let marker = |key| json::find_str(&settings, &[key]).map(String::from);
    if let Some(of) = marker("_branched_from") {
        return Relation::Branch { of, is_orphan: text(row, "parent_id").is_none() };
    }
    let Some(of) = text(row, "parent_session_id") else { return Relation::None };
    let parent_ended = real(row, "parent_ended_at");
    let follows_parent = parent_ended.is_some() && parent_ended <= real(row, "started_at");
    match (marker("_delegate_from"), text(row, "parent_end_reason").as_deref()) {
        (Some(delegator), _) if delegator == of => Relation::Subagent { of },
        // Early releases set no marker. A subagent then shows by starting before its parent ends.
        _ if !follows_parent => Relation::Subagent { of },
        (_, Some("compression")) => Relation::Continuation { of },
        (_, Some("branched")) => Relation::Branch { of, is_orphan: false },
        _ => Relation::None,
    }
}

fn list(tables: &Tables<'_>, path: &Path) -> Result<Vec<Source>> {
    let mut outlines = outlines(tables, "TRUE", [])?;
    let sizes = tables.count_by(MESSAGES, "session_id")?;
    let mut rowless = sizes.clone();
    for outline in &outlines {
        rowless.remove(&outline.id);
    }
    outlines.extend(rowless.into_keys().map(|id| Outline { id, ..Outline::default() }));

    let mut sources = Vec::new();
    for tree in trees(&outlines, |outline| (&outline.id, outline.parent())) {
        let first = tree.members[0];
        let messages: u64 = tree.members.iter().filter_map(|member| sizes.get(&member.id)).sum();
        let mut source = Source::new(path)
            .part(Some(tree.root))
            .session_id(Some(tree.root))
            .started(record::time(first.started))
            .bytes(Some(messages * MESSAGE_BYTES))
            .lineage(tree.members.iter().map(|member| Key::new(&member.id)));
        if let Relation::Branch { of, .. } = &first.relation {
            source = source.lineage([Key::new(of)]);
        }
        sources.push(source);
    }
    Ok(sources)
}
