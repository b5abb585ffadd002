//! Which call, and which agent, started each subagent.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use harnesslens_adapter_api::event::{Kind, SessionMeta};
use harnesslens_adapter_api::{At, Emitter, Key, Sink};

use crate::outcome::Spawn;
use crate::sidecar::Sidecar;
use crate::{agent_id, layout};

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
    progress_calls: HashMap<String, String>,
    /// The calls that a forked subagent repeats from its parent.
    repeated_calls: HashSet<String>,
}

impl Family {
    pub(crate) fn add_caller(&mut self, call: &str, caller: &str) {
        // Keep the first: a subagent that inherits its parent's context repeats the parent's call.
        self.callers.entry(call.to_owned()).or_insert_with(|| caller.to_owned());
    }

    pub(crate) fn add_repeated_call(&mut self, call: &str) {
        self.repeated_calls.insert(call.to_owned());
    }

    pub(crate) fn add_result(&mut self, at: At, is_inherited: bool, spawn: Spawn) {
        self.results.entry(spawn.agent).or_insert(SpawnResult {
            at,
            call: spawn.call,
            is_inherited,
        });
    }

    pub(crate) fn add_progress_call(&mut self, agent: &str, call: &str) {
        self.progress_calls.insert(agent.to_owned(), call.to_owned());
    }

    /// Emits the parent call and parent agent of the subagent `id`, unless its sidecar gave them.
    pub(crate) fn link(
        &self,
        session: &str,
        id: &str,
        sidecar: &Sidecar,
        first_row: Emitter<'static>,
        out: &mut Sink<'_>,
    ) {
        let in_sidecar = sidecar.tool_use_id.as_ref();
        let in_result = self.results.get(id).map(|result| &result.call);
        let Some(call) = in_sidecar.or(in_result).or(self.progress_calls.get(id)) else { return };
        let emitter = first_row.key(Key::new(session).and(id).and("parent"));
        let parent = self.callers.get(call).filter(|caller| *caller != id);
        // Earlier exports may have taken a sibling that repeats the call for the parent.
        if self.repeated_calls.contains(call) {
            emitter.retract(Kind::SessionMeta, out);
        }
        if parent.is_some() || in_sidecar.is_none() {
            let meta = SessionMeta::new()
                .parent_call_id(Some(call))
                .parent_agent_id(parent.map(|parent| agent_id::shown(parent)));
            out.enter(session, Some(&agent_id::shown(id)));
            emitter.emit(meta, None, out);
        }
    }

    /// Reports the subagents that a result names, and that have neither rows in this source nor a
    /// file beside `main_file`.
    pub(crate) fn report_lost(
        &self,
        has_rows: impl Fn(&str) -> bool,
        main_file: &Path,
        out: &mut Sink<'_>,
    ) {
        for (id, result) in &self.results {
            if result.is_inherited || has_rows(id) {
                continue;
            }
            if !out.exists(&layout::agent_file_beside(main_file, id)) {
                out.not_recorded(result.at, "the usage of a subagent whose transcript is gone");
            }
        }
    }
}
