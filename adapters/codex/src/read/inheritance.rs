//! Where a subagent's own history begins.
//!
//! One that was created with numbered records gives the place as `subagent_history_start_ordinal`.
//! Codex's migration of older rollouts sets that to the end of the file, whoever wrote what, and
//! may cut off all that precedes the turn of the last compaction. So a migrated rollout is read
//! like the unnumbered one that it was: its own history begins with the turn that gives it its task.

use std::path::Path;

use harnesslens_adapter_api::{Peek, Timestamp, json};

use crate::record::Meta;
use crate::thread::{self, Thread, field};

/// Codex writes a copy, and begins the first turn, well within this time of starting a thread.
const START_MILLIS: u64 = 60_000;

/// What ends the inherited part of a subagent's rollout.
pub(super) enum Inheritance {
    Ordinal(u64),
    /// The turn that gives the subagent its task or, should that line be damaged, the task itself.
    Task {
        turn: String,
        agent_path: String,
    },
}

#[derive(Default)]
pub(super) struct Beginning {
    /// Without one, a copy is known by its keys alone.
    pub inheritance: Option<Inheritance>,
    /// Whether the migration may have cut off calls of the subagent's own.
    pub may_be_cut: bool,
}

impl Beginning {
    pub fn find(file: &Path, thread: &Thread, meta: &Meta<'_>) -> Self {
        let has_copy = thread.is_subagent() && thread.forked_from.is_some();
        let agent_path = meta.agent_path.as_deref();
        let task_recipient = agent_path.filter(|_| has_copy);
        let Some(ordinal) = meta.subagent_history_start_ordinal else {
            let search = task_recipient.map(|path| TaskSearch::run(file, path));
            let inheritance = search.and_then(TaskSearch::inheritance);
            return Self { inheritance, may_be_cut: false };
        };
        if !is_migrated(file, thread, agent_path, ordinal) {
            return Self { inheritance: Some(Inheritance::Ordinal(ordinal)), may_be_cut: false };
        }
        // The further file of a reverted thread has the first one's ordinal, and copies nothing.
        if meta.history_base.is_some() {
            return Self::default();
        }
        let search = task_recipient.map(|path| TaskSearch::run(file, path));
        let task_is_cut = search.as_ref().is_some_and(|it| it.passed_compaction && !it.found);
        // What precedes a task and a compaction may as well be the end of an earlier task.
        let search = search.filter(|search| !search.passed_compaction);
        Self {
            inheritance: search.and_then(TaskSearch::inheritance),
            may_be_cut: !has_copy || task_is_cut || begins_late(file, thread),
        }
    }
}

/// Whether the records below `own_ordinal` hold something that Codex never copies from a parent.
fn is_migrated(file: &Path, thread: &Thread, agent_path: Option<&str>, own_ordinal: u64) -> bool {
    let has_own_records = Peek::open(file).find_line(usize::MAX, |line| {
        let ordinal = json::find(line, &["ordinal"]).and_then(|it| it.as_str().parse().ok());
        if ordinal >= Some(own_ordinal) {
            return Some(thread.forked_from.is_none());
        }
        match &*json::find_str(line, &["type"])? {
            // The migration drops the parent's `session_meta`, so this file is not migrated.
            "session_meta" if thread::described_thread(line)? != thread.id => Some(false),
            "session_meta" => None,
            "token_usage_record" => Some(true),
            _ => match &*json::find_str(line, &["payload", "type"])? {
                "token_count" | "item_completed" => Some(true),
                "agent_message" if is_addressed_to(line, agent_path?) => Some(true),
                _ => None,
            },
        }
    });
    has_own_records.unwrap_or(thread.forked_from.is_none())
}

/// Whether the first record after the `session_meta` is too late to be one of the thread's first.
fn begins_late(file: &Path, thread: &Thread) -> bool {
    let first = Peek::open(file).find_line(usize::MAX, |line| {
        let time = Timestamp::parse(&json::find_str(line, &["timestamp"])?);
        time.filter(|_| thread::described_thread(line).is_none())
    });
    let delay = first.zip(thread.started).and_then(|(first, started)| first.since(started));
    delay > Some(START_MILLIS)
}

/// A search for the first message that is addressed to a subagent.
struct TaskSearch<'p> {
    agent_path: &'p str,
    found: bool,
    /// The last turn that began before it.
    turn: Option<String>,
    passed_compaction: bool,
}

impl<'p> TaskSearch<'p> {
    fn run(file: &Path, agent_path: &'p str) -> Self {
        let mut turn = None;
        let mut passed_compaction = false;
        let task = Peek::open(file).find_line(usize::MAX, |line| {
            passed_compaction |= json::find_str(line, &["type"])? == "compacted";
            match &*json::find_str(line, &["payload", "type"])? {
                "task_started" => turn = field(line, &["payload", "turn_id"]),
                "agent_message" if is_addressed_to(line, agent_path) => return Some(()),
                _ => {}
            }
            None
        });
        Self { agent_path, found: task.is_some(), turn, passed_compaction }
    }

    fn inheritance(self) -> Option<Inheritance> {
        let turn = self.turn.filter(|_| self.found)?;
        Some(Inheritance::Task { turn, agent_path: self.agent_path.to_owned() })
    }
}

fn is_addressed_to(line: &str, agent_path: &str) -> bool {
    json::find_str(line, &["payload", "recipient"]).is_some_and(|it| it == agent_path)
}
