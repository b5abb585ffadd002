//! What is remembered while a session file is read.

use std::collections::{HashMap, HashSet};

use harnesslens_adapter_api::event::{SessionMeta, ToolKind};
use harnesslens_adapter_api::{Key, Str};

use crate::record::IdeState;
use crate::subagent::SubagentQueue;

/// What the file records beside its main history.
pub(crate) struct SideRecords<'a> {
    /// The request ids of the summarizing calls whose usage is known.
    pub summarizations: HashSet<Str<'a>>,
    pub subagents: SubagentQueue<'a>,
}

/// What is remembered from one entry of an agent's history to the next.
pub(crate) struct Agent<'a> {
    /// `None` is the main agent.
    pub id: Option<String>,
    pub calls: HashMap<Str<'a>, Call>,
    pub key: Key,
    /// The folders that were last reported.
    pub folders: Vec<Str<'a>>,
}

impl<'a> Agent<'a> {
    pub fn new(id: Option<String>, key: Key) -> Self {
        Self { id, key, calls: HashMap::new(), folders: Vec::new() }
    }

    /// Remembers the folders of `state`, and adds them to `meta`.
    pub fn move_to(&mut self, meta: SessionMeta<'a>, state: &IdeState<'a>) -> SessionMeta<'a> {
        self.folders = state.paths().cloned().collect();
        let mut seen = HashSet::new();
        let distinct = self.folders.iter().filter(|&path| seen.insert(path)).cloned();
        meta.workspaces(distinct).repository(state.repository().cloned())
    }
}

/// A tool call, whose result comes with a later request.
pub(crate) struct Call {
    pub key: Key,
    pub kind: ToolKind,
    pub child_agent_id: Option<String>,
    pub is_answered: bool,
}

impl Call {
    pub fn new(key: Key, kind: ToolKind) -> Self {
        Self { key, kind, child_agent_id: None, is_answered: false }
    }
}
