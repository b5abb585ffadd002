//! Which subagent a row belongs to, and who started that subagent.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::Path;

use harnesslens_adapter_api::event::SessionMeta;
use harnesslens_adapter_api::json::{self, Skim};
use harnesslens_adapter_api::{Key, Peek, Sink};
use serde::Deserialize;

use crate::agent::Agent;
use crate::read::Line;
use crate::record::Row;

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
        let sidecar = json::skim(&Peek::open(path).head(SIDECAR_BYTES)).ok();
        match sidecar {
            Some(_) => out.consulted(path),
            // No figure depends on it.
            None => out.pass_over(path, "malformed_sidecar"),
        }
        sidecar.unwrap_or_default()
    }
}

/// A subagent, and the tool call whose result named it.
pub(crate) struct Spawn {
    pub agent: String,
    pub call: String,
}

/// The links between the agents of a source. A child's file may be read before its parent's, so
/// they are joined at the end.
#[derive(Default)]
pub(crate) struct Family {
    /// The subagent that made a call, for the calls that can start another.
    callers: HashMap<String, String>,
    /// For each subagent, the first result that named it, and that result's call.
    results: BTreeMap<String, (Line, String)>,
}

impl Family {
    pub(crate) fn called(&mut self, call: &str, caller: &str) {
        // A subagent that inherits its parent's context repeats the call that started it.
        self.callers.entry(call.to_owned()).or_insert_with(|| caller.to_owned());
    }

    pub(crate) fn answered(&mut self, line: Line, spawn: Spawn) {
        self.results.entry(spawn.agent).or_insert((line, spawn.call));
    }

    /// Emits the parentage that has come to light, and owns up to subagents that left no file.
    pub(crate) fn finish(
        &self,
        session: &str,
        subagents: &BTreeMap<String, Agent>,
        main_file: &Path,
        out: &mut Sink<'_>,
    ) {
        for (id, agent) in subagents {
            let announced = agent.sidecar.tool_use_id.as_ref();
            let call = announced.or(self.results.get(id).map(|(_, call)| call));
            let parent = call.and_then(|call| self.callers.get(call)).filter(|other| *other != id);
            if let Some(line) = agent.first_line.filter(|_| parent.is_some() || call != announced) {
                let meta = SessionMeta::new().parent_call_id(call).parent_agent_id(parent);
                out.enter(session, Some(id));
                line.keyed(Key::new(session).and(id).and("parent")).emit(meta, None, out);
            }
        }
        let lies_beside = |id| main_file.with_file_name(format!("agent-{id}.jsonl")).exists();
        for (id, (line, _)) in &self.results {
            if !line.inherited && !subagents.contains_key(id) && !lies_beside(id) {
                out.not_recorded(line.at, "the usage of a subagent whose transcript is gone");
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
