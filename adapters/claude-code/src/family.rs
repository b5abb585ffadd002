//! Which subagent a row belongs to, and who started that subagent.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::Path;

use harnesslens_adapter_api::event::{Kind, SessionMeta};
use harnesslens_adapter_api::json::{self, Skim};
use harnesslens_adapter_api::{At, Key, Sink, Usage};
use serde::Deserialize;

use crate::agent::Agent;
use crate::placeholder::Written;
use crate::progress::Progress;
use crate::record::Row;
use crate::{agent_id, discover};

const SIDECAR_BYTES: usize = 1 << 20;
/// How many rows back the parent of a row is looked for.
const CHAIN_ROWS: usize = 1024;

/// A subagent's `meta.json`.
#[derive(Default, Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Sidecar {
    pub agent_type: Option<String>,
    pub tool_use_id: Option<String>,
}

impl Sidecar {
    pub(crate) fn read(path: &Path, out: &mut Sink<'_>) -> Self {
        let Some(mut file) = out.consult(path) else { return Self::default() };
        // No figure depends on it, so a malformed one is no damage.
        json::skim(&file.head(SIDECAR_BYTES)).unwrap_or_default()
    }
}

/// A subagent, and the tool call whose result named it.
pub(crate) struct Spawn {
    pub agent: String,
    pub call: String,
    /// The usage of the subagent's last model call.
    pub last_call: Option<Usage>,
    /// What it wrote in that call.
    pub answer: Written,
    pub tool_calls: Option<u64>,
}

/// A tool result that names a subagent.
struct SpawnResult {
    at: At,
    call: String,
    /// Whether a fork copied the row. The subagent's file is then the parent's to have.
    is_inherited: bool,
}

/// The links between the agents of a source. A child's file may be read before its parent's, so
/// they are joined at the end.
#[derive(Default)]
pub(crate) struct Family {
    /// The subagent that made a call, for the calls that can start another.
    callers: HashMap<String, String>,
    /// For each subagent, the first result that named it.
    results: BTreeMap<String, SpawnResult>,
    /// For each subagent, the call that its first `progress` row names.
    reported_under: HashMap<String, String>,
    /// The calls that a forked subagent repeats from its parent.
    repeated_calls: HashSet<String>,
}

impl Family {
    pub(crate) fn called(&mut self, call: &str, caller: &str) {
        // A subagent that inherits its parent's context repeats the call that started it.
        self.callers.entry(call.to_owned()).or_insert_with(|| caller.to_owned());
    }

    pub(crate) fn repeated(&mut self, call: &str) {
        self.repeated_calls.insert(call.to_owned());
    }

    pub(crate) fn answered(&mut self, at: At, is_inherited: bool, spawn: Spawn) {
        self.results.entry(spawn.agent).or_insert(SpawnResult {
            at,
            call: spawn.call,
            is_inherited,
        });
    }

    pub(crate) fn reported(&mut self, agent: &str, call: &str) {
        self.reported_under.insert(agent.to_owned(), call.to_owned());
    }

    /// Emits the parentage that has come to light.
    pub(crate) fn link(
        &self,
        session: &str,
        subagents: &BTreeMap<String, Agent>,
        out: &mut Sink<'_>,
    ) {
        for (id, agent) in subagents {
            let announced = agent.sidecar.tool_use_id.as_ref();
            let answered = self.results.get(id).map(|result| &result.call);
            let call = announced.or(answered).or(self.reported_under.get(id));
            let (Some(call), Some(emitter)) = (call, agent.first_row) else { continue };
            let emitter = emitter.key(Key::new(session).and(id).and("parent"));
            let parent = self.callers.get(call).filter(|other| *other != id);
            // Exports may name a sibling that repeats the call as the parent.
            if self.repeated_calls.contains(call) {
                emitter.retract(Kind::SessionMeta, out);
            }
            if parent.is_some() || announced.is_none() {
                let meta = SessionMeta::new()
                    .parent_call_id(Some(call))
                    .parent_agent_id(parent.map(|parent| agent_id::shown(parent)));
                agent.enter(session, out);
                emitter.emit(meta, None, out);
            }
        }
    }

    /// Owns up to the subagents that left no rows at all.
    pub(crate) fn report_lost(
        &self,
        subagents: &BTreeMap<String, Agent>,
        progress: &Progress<'_>,
        main_file: &Path,
        out: &mut Sink<'_>,
    ) {
        for (id, result) in &self.results {
            if result.is_inherited || subagents.contains_key(id) || progress.knows(id) {
                continue;
            }
            if !out.exists(&discover::beside(main_file, id)) {
                out.not_recorded(result.at, "the usage of a subagent whose transcript is gone");
            }
        }
    }
}

/// Tells apart the subagents of 1.0.x, whose rows are mixed into the main file without an id. Each
/// is a chain of `parentUuid`s, and is named after its first row.
#[derive(Default)]
pub(crate) struct Chains {
    /// The latest rows with their subagents, newest first.
    rows: VecDeque<(String, String)>,
}

impl Chains {
    pub(crate) fn agent_of(&mut self, row: &Row<'_>) -> &str {
        let uuid = row.uuid.as_deref().unwrap_or("sidechain");
        let parent = self.rows.iter().find(|(uuid, _)| row.parent_uuid.as_deref() == Some(uuid));
        let agent = parent.map_or(uuid, |(_, agent)| agent).to_owned();
        self.rows.truncate(CHAIN_ROWS - 1);
        self.rows.push_front((uuid.to_owned(), agent));
        &self.rows[0].1
    }
}
