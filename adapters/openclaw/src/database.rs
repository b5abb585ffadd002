//! Transcripts as rows of an agent's SQLite file. A source is one of them, with its subagents.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use harnesslens_adapter_api::event::SessionMeta;
use harnesslens_adapter_api::{Sink, Source, json};
use harnesslens_adapter_sqlite::{Format, Row, Store, Tables, integer, text, trees};
use rusqlite::Result;
use serde::{Deserialize, Serialize};

use crate::look::Look;
use crate::payload::{Decoder, Payload};
use crate::read::{EVENTS, Family, Transcript};

const WINDOWS: &str = "session_windows";
const NODES: &str = "session_nodes";
const ARCHIVES: &str = "session_transcript_archives";
const COLD: &str = "session_transcript_cold_archives";

/// The same file holds credentials, and further copies of the transcripts' text.
pub const FORMAT: Format = Format {
    tables: &[EVENTS, WINDOWS, NODES, ARCHIVES, COLD, "schema_meta"],
    recognise: |tables| {
        tables.has_most(&["transcript_events.event_json", WINDOWS, "schema_meta.app_version"])
    },
    list,
};

const ORDER: [&str; 2] = ["transcript_events.session_id", "transcript_events.seq"];
const PARENTS: [&str; 4] = [
    "session_windows.session_id",
    "session_windows.session_key",
    "session_windows.spawned_by",
    "session_windows.created_at",
];

/// A guess, since measuring would mean reading everything twice. Of two copies of a session the host
/// prefers the larger, so the size must depend on the session alone.
const ROW_BYTES: u64 = 2 << 10;

/// What a source stands for. It travels in [`Source::part`].
#[derive(Serialize, Deserialize)]
enum Selection {
    /// Each parent before its children.
    Transcripts(Vec<Member>),
    /// Transcripts that have left their table, and have no file that is read.
    Unread,
}

/// A transcript, and how it is related to others.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Member {
    id: String,
    /// The name of its conversation. A reset or a rewind gives the conversation a new transcript.
    key: Option<String>,
    /// The conversation that started it as a subagent.
    spawned_by: Option<String>,
    /// The transcript that this conversation had at the time.
    parent: Option<String>,
}

fn list(tables: &Tables<'_>, path: &Path) -> Result<Vec<Source>> {
    let sql = "SELECT session_id, count(*) AS events FROM transcript_events GROUP BY session_id";
    let counts = tables.select(&ORDER, sql, [], |row| {
        (text(row, "session_id").unwrap_or_default(), integer(row, "events").unwrap_or(0))
    })?;
    let counts: HashMap<String, i64> = counts.into_iter().collect();
    let members = members(tables, &counts)?;
    let mut sources = Vec::new();
    for tree in trees(&members, |member| (&member.id, member.parent.as_deref())) {
        let mut source = look_at(tables, tree.root)?.describe(Source::new(path), tree.root);
        for subagent in &tree.members[1..] {
            source.lineage.extend(look_at(tables, &subagent.id)?.lineage(&subagent.id));
        }
        let events: u64 = tree.members.iter().map(|it| counts[&it.id].unsigned_abs()).sum();
        let selection = Selection::Transcripts(tree.members.into_iter().cloned().collect());
        sources.push(
            source.bytes(Some(events * ROW_BYTES)).part(serde_json::to_string(&selection).ok()),
        );
    }
    if !unread(tables, path)?.is_empty() {
        sources.push(Source::new(path).part(serde_json::to_string(&Selection::Unread).ok()));
    }
    Ok(sources)
}

/// The transcripts that have `counts` of rows, oldest first.
fn members(tables: &Tables<'_>, counts: &HashMap<String, i64>) -> Result<Vec<Member>> {
    let sql = "SELECT session_id, session_key, spawned_by FROM session_windows ORDER BY created_at, session_id";
    let windows = tables.select(&PARENTS, sql, [], |row| Member {
        id: text(row, "session_id").unwrap_or_default(),
        key: text(row, "session_key"),
        spawned_by: text(row, "spawned_by"),
        parent: None,
    })?;
    let mut unlisted: BTreeSet<&String> = counts.keys().collect();
    let mut latest: HashMap<String, String> = HashMap::new();
    let mut members = Vec::new();
    for mut member in windows.into_iter().filter(|window| unlisted.remove(&window.id)) {
        member.parent = member.spawned_by.as_ref().and_then(|key| latest.get(key).cloned());
        latest.extend(member.key.clone().map(|key| (key, member.id.clone())));
        members.push(member);
    }
    members.extend(unlisted.into_iter().map(|id| Member { id: id.clone(), ..Member::default() }));
    Ok(members)
}

fn look_at(tables: &Tables<'_>, id: &str) -> Result<Look> {
    let sql = "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq LIMIT 2";
    let mut look = Look::default();
    let mut decoder = Decoder::new();
    for payload in tables.select(&ORDER, sql, [id], Payload::of)? {
        look.note(&decoder.decode(payload).unwrap_or_default());
    }
    Ok(look)
}

/// The pointer of each row that stands for a transcript which is not read, and what that one is.
fn unread(tables: &Tables<'_>, path: &Path) -> Result<Vec<(String, &'static str)>> {
    let names = |table: &str| {
        let sql = format!("SELECT archive_name FROM {table}");
        let needs = format!("{table}.archive_name");
        tables.select(&[&needs], &sql, [], |row| text(row, "archive_name").unwrap_or_default())
    };
    let mut unread = Vec::new();
    for name in names(COLD)? {
        unread.push((format!("/{COLD}/{name}"), "a transcript that is in cold storage"));
    }
    let folder = path.with_file_name("..").join("sessions");
    for name in names(ARCHIVES)?.into_iter().filter(|name| !folder.join(name).is_file()) {
        unread.push((format!("/{ARCHIVES}/{name}"), "an archived transcript whose file is absent"));
    }
    Ok(unread)
}

/// All that one source is made from.
#[derive(Default)]
struct Rows {
    lacking: Vec<&'static str>,
    release: Option<String>,
    transcripts: Vec<TranscriptRows>,
    unread: Vec<(String, &'static str)>,
}

struct TranscriptRows {
    member: Member,
    title: Option<String>,
    forked_from: Option<String>,
    /// In order, each with its number.
    events: Vec<(i64, Payload)>,
}

fn fetch(tables: &Tables<'_>, path: &Path, part: Option<&str>) -> Result<Rows> {
    let needed = [&ORDER[..], &["transcript_events.event_json"], &PARENTS].concat();
    let mut rows = Rows { lacking: tables.lacking(&needed), ..Rows::default() };
    let sql = "SELECT app_version FROM schema_meta WHERE meta_key = 'primary'";
    let needs = ["schema_meta.app_version", "schema_meta.meta_key"];
    rows.release = tables.select(&needs, sql, [], |row| text(row, "app_version"))?.pop().flatten();
    match part.and_then(|part| serde_json::from_str(part).ok()) {
        Some(Selection::Transcripts(members)) => {
            for member in members {
                rows.transcripts.push(fetch_transcript(tables, member)?);
            }
        }
        Some(Selection::Unread) => rows.unread = unread(tables, path)?,
        None => {}
    }
    Ok(rows)
}

fn fetch_transcript(tables: &Tables<'_>, member: Member) -> Result<TranscriptRows> {
    let sql = "SELECT label, display_name, fork_source_session_id FROM session_nodes
               WHERE current_session_id = ?";
    let needs = [
        "session_nodes.label",
        "session_nodes.display_name",
        "session_nodes.fork_source_session_id",
        "session_nodes.current_session_id",
    ];
    let mut nodes = tables.select(&needs, sql, [&member.id], |row| {
        (text(row, "label").or(text(row, "display_name")), text(row, "fork_source_session_id"))
    })?;
    let (title, forked_from) = nodes.pop().unwrap_or_default();
    let sql = "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq";
    let events = tables.select(&ORDER, sql, [&member.id], |row| {
        (integer(row, "seq").unwrap_or(0), Payload::of(row))
    })?;
    Ok(TranscriptRows { member, title, forked_from, events })
}

pub fn read(source: &Source, out: &mut Sink<'_>) {
    let fetched = FORMAT.fetch(source, out, |tables, part| fetch(tables, &source.path, part));
    let Some(rows) = fetched else { return };
    let mut store = Store::new(&source.path);
    store.report_lacking(&rows.lacking, out);
    for (pointer, what) in rows.unread {
        let at = store.count(pointer, out);
        out.skip(at, "archived");
        out.not_recorded(at, what);
    }
    let root = source.session_id.as_deref().unwrap_or_default();
    let subagents = rows.transcripts.iter().map(|it| &it.member).filter(|it| it.id != root);
    let mut family =
        Family::new(root, subagents.filter_map(|it| Some((it.key.clone()?, it.id.clone()))));
    let mut decoder = Decoder::new();
    for TranscriptRows { member, title, forked_from, events } in rows.transcripts {
        let meta = SessionMeta::new().harness_version(rows.release.as_deref());
        let meta = match member.parent.as_deref() {
            Some(parent) => meta.parent_agent_id(Some(parent).filter(|&parent| parent != root)),
            None => meta.parent_session_id(forked_from),
        };
        let mut transcript =
            Transcript::enter(&mut family, &member.id, meta, member.spawned_by.is_some(), out);
        out.title(title.as_deref().filter(|_| member.id == root));
        for (seq, payload) in events {
            let id = format!("{}/{seq}", member.id);
            let Some(json) = decoder.decode(payload) else {
                let at = store.count(format!("/{EVENTS}/{id}"), out);
                out.reject(at, &json::Error::missing("event_json"));
                continue;
            };
            let row = Row { id, json };
            let Some(document) = store.row(EVENTS, &row, out) else { continue };
            let outcome = json::parse(&document.json)
                .and_then(|raw| transcript.record(document.at, raw, out));
            if let Err(error) = outcome {
                out.reject(document.at, &error);
            }
            if out.is_closed() {
                return;
            }
        }
    }
    store.finish(out);
}
