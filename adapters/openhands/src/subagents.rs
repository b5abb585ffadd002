//! Joins a subagent to the call that started it.
//!
//! Neither records the other's id, and the ids of tasks start again in every run. So the call's
//! prompt is matched with the subagent's first message.

use std::collections::{HashMap, VecDeque};

use harnesslens_adapter_api::{Key, Peek, Sink, Str, Text, json};

use crate::folder::{Folder, PEEK_BYTES, SUBAGENTS};
use crate::record::{MessageEvent, text_of};

/// The task follows the system prompt and any hooks.
const EVENTS_BEFORE_TASK: usize = 16;

/// A session's main agent, or a subagent.
pub struct Identity {
    pub folder: Folder,
    pub agent_id: Option<String>,
    pub parent_agent_id: Option<String>,
    pub parent_call_id: Option<String>,
    pub agent_type: Option<String>,
}

impl Identity {
    pub fn new(folder: Folder, agent_id: Option<String>) -> Self {
        Self { folder, agent_id, parent_agent_id: None, parent_call_id: None, agent_type: None }
    }
}

/// What a call has started.
pub enum Started {
    Subagent(String),
    SubagentWithoutFolder,
}

pub struct Subagents {
    /// Oldest first.
    pub all: Vec<Identity>,
    unclaimed_by_task: HashMap<Key, VecDeque<usize>>,
    /// By the ids of the calls that have no result yet.
    open_calls: HashMap<String, Started>,
}

impl Subagents {
    pub fn of(parent: &Identity, out: &mut Sink<'_>) -> Self {
        let mut found = Vec::new();
        for entry in out.walk(&parent.folder.join(SUBAGENTS), 1) {
            if entry.is_folder {
                let folder = Folder::at(&entry.path);
                let started = folder.events().first().and_then(|file| file.glance().local_time);
                found.push((started, folder));
            }
        }
        found.sort_by_key(|(started, _)| *started);

        let mut all = Vec::new();
        let mut unclaimed_by_task: HashMap<_, VecDeque<_>> = HashMap::new();
        for (_, folder) in found {
            if let Some(task) = task_of(&folder) {
                unclaimed_by_task.entry(task).or_default().push_back(all.len());
            }
            let id = folder.id();
            let parent_agent_id = parent.agent_id.clone();
            all.push(Identity { parent_agent_id, ..Identity::new(folder, Some(id)) });
        }
        Self { all, unclaimed_by_task, open_calls: HashMap::new() }
    }

    pub fn start(&mut self, call_id: &str, task: &Text<'_>, agent_type: Option<Str<'_>>) {
        let unclaimed = self.unclaimed_by_task.get_mut(&Key::new(&task.decode()));
        let mut started = Started::SubagentWithoutFolder;
        if let Some(index) = unclaimed.and_then(VecDeque::pop_front) {
            let subagent = &mut self.all[index];
            subagent.parent_call_id = Some(call_id.to_owned());
            subagent.agent_type = agent_type.map(String::from);
            started = Started::Subagent(subagent.folder.id());
        }
        self.open_calls.insert(call_id.to_owned(), started);
    }

    pub fn finish(&mut self, call_id: &str) -> Option<Started> {
        self.open_calls.remove(call_id)
    }
}

fn task_of(folder: &Folder) -> Option<Key> {
    folder.events().iter().take(EVENTS_BEFORE_TASK).find_map(|file| {
        let mut peek = Peek::open(&file.path);
        let event = peek.head(PEEK_BYTES);
        let message: MessageEvent<'_> = json::parse(&event).ok()?;
        Some(Key::new(&text_of(message.llm_message.content)?.decode()))
    })
}
