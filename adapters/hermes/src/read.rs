//! Fetches the rows of a source, and reads each of its sessions.

use std::collections::HashMap;

use harnesslens_adapter_api::event::{Origin, SessionMeta};
use harnesslens_adapter_api::{Key, Sink, Source};
use harnesslens_adapter_sqlite::{Row, Store, Tables, descendants};
use rusqlite::Result;

use crate::copies::{self, Entry, History};
use crate::discover::{FORMAT, OUTLINE_COLUMNS, Outline, Relation, outlines};
use crate::message::{Conversation, Tasks};
use crate::record::{self, MESSAGES, SESSIONS, Session, USAGE};
use crate::usage::Calls;

const COLUMNS: [&str; 7] = [
    "sessions.started_at",
    "sessions.model_config",
    "messages.session_id",
    "messages.content",
    "messages.tool_calls",
    "messages.finish_reason",
    "messages.timestamp",
];
const USAGE_COLUMNS: [&str; 2] =
    ["session_model_usage.session_id", "session_model_usage.api_call_count"];

struct SessionRows {
    outline: Outline,
    session: Option<Row>,
    messages: Vec<Row>,
    usage: Vec<Row>,
}

pub fn read(source: &Source, out: &mut Sink<'_>) {
    FORMAT.read(source, out, lacking, fetch, |sessions, store, out| {
        let mut family =
            Family { root: source.part.as_deref().unwrap_or_default(), ..Family::default() };
        for rows in sessions {
            family.read(rows, store, out);
        }
    });
}

fn lacking(tables: &Tables<'_>) -> Vec<&'static str> {
    let mut lacking = tables.lacking(&[&OUTLINE_COLUMNS[..], &COLUMNS].concat());
    if tables.has(USAGE) {
        lacking.extend(tables.lacking(&USAGE_COLUMNS));
    }
    lacking
}

fn fetch(tables: &Tables<'_>, root: &str) -> Result<Vec<SessionRows>> {
    let ids = descendants(root, |parent| {
        let mut children = outlines(tables, "own.parent_session_id = ?", [parent])?;
        children.retain(|child| child.parent().is_some());
        Ok(children.into_iter().map(|child| child.id).collect())
    })?;
    let mut sessions = Vec::new();
    for id in ids {
        let outline = outlines(tables, "own.id = ?", [&id])?.pop();
        sessions.push(SessionRows {
            session: tables.rows_with(SESSIONS, "id", &id, &["model_config"])?.pop(),
            messages: tables.rows_with(MESSAGES, "session_id", &id, &["tool_calls"])?,
            usage: tables.rows_with(USAGE, "session_id", &id, &[])?,
            outline: outline.unwrap_or(Outline { id, ..Outline::default() }),
        });
    }
    Ok(sessions)
}

/// A top-level session and its subagents.
#[derive(Default)]
struct Family<'s> {
    root: &'s str,
    /// The subagent that each session is part of. The main agent's sessions are not in it.
    agents: HashMap<&'s str, &'s str>,
    histories: HashMap<Option<&'s str>, History>,
    tasks: Tasks,
}

impl<'s> Family<'s> {
    fn read(&mut self, rows: &'s SessionRows, store: &mut Store<'_>, out: &mut Sink<'_>) {
        let Outline { id, relation, started } = &rows.outline;
        let head = rows.session.as_ref().and_then(|row| store.row(SESSIONS, row, out));
        let session = head.as_ref().and_then(|head| head.parse::<Session<'_>>(out));
        let source = session.as_ref().and_then(|session| session.value.source.as_deref());
        let parent_agent = rows.outline.parent().and_then(|id| self.agents.get(id).copied());
        let agent = match relation {
            Relation::Continuation { .. } => parent_agent,
            Relation::Subagent { .. } => Some(id.as_str()),
            _ => (source == Some("subagent")).then_some(id.as_str()),
        };
        self.agents.extend(agent.map(|agent| (id.as_str(), agent)));
        out.enter(self.root, agent);

        let documents = store.rows(MESSAGES, &rows.messages, out);
        let messages: Vec<_> = documents.iter().filter_map(|it| it.parse(out)).collect();
        let mut entries: Vec<_> = messages.iter().map(Entry::new).collect();
        let is_continuation = matches!(relation, Relation::Continuation { .. });
        self.histories.entry(agent).or_default().mark_copies(&mut entries, is_continuation);

        if let Some(session) = &session {
            let meta = match relation {
                Relation::Branch { of, .. } => SessionMeta::new().parent_session_id(Some(of)),
                Relation::Subagent { .. } => SessionMeta::new()
                    .parent_agent_id(parent_agent)
                    .parent_call_id(entries.first().and_then(|task| self.tasks.take(&task.text))),
                // The conversation goes on in the last of its sessions.
                Relation::Continuation { .. } => {
                    SessionMeta::new().resume_id(agent.is_none().then_some(id))
                }
                Relation::None => SessionMeta::new(),
            };
            let meta = meta
                .workspaces(session.value.cwd.as_ref())
                .branch(session.value.git_branch.as_ref())
                .repository(session.value.git_repo_root.as_ref());
            session.emitter(Key::new(id), record::time(*started)).emit(meta, None, out);
            out.title(session.value.title.as_ref());
        } else if let Some(first) = documents.first().filter(|_| rows.session.is_none()) {
            out.missing(first.at, SESSIONS);
        }

        let origin = match source {
            _ if agent.is_some() => Origin::Agent,
            Some("cron") => Origin::Harness,
            _ => Origin::Human,
        };
        let mut own = &entries[..];
        if let Relation::Branch { of, is_orphan } = relation {
            let copies;
            (copies, own) = entries.split_at(copies::inherited(&entries));
            if *is_orphan {
                // Under the keys of the deleted session, which an export or a backup may still hold.
                Conversation::new(of, origin, &mut self.tasks).read(
                    copies,
                    &mut Calls::lost(of),
                    out,
                );
            } else {
                for copy in copies {
                    out.skip(copy.row.at, "inherited");
                }
            }
        }
        let usage = store.rows(USAGE, &rows.usage, out);
        let mut calls = Calls::new(id, head.as_ref().filter(|_| session.is_some()), &usage, out);
        Conversation::new(id, origin, &mut self.tasks).read(own, &mut calls, out);
        calls.finish(out);
    }
}
