//! Whose rollout a file is, told from a look at its start.

use std::path::Path;

use harnesslens_adapter_api::{Peek, Timestamp, json};

use crate::name::Name;
use crate::record::Bare;

/// Holds all that Codex writes before the system prompt, which makes up the rest of the line.
const HEAD_BYTES: usize = 2 << 10;

/// The thread that a rollout records. Only its first `session_meta` describes it.
pub(crate) struct Thread {
    pub id: String,
    pub role: Role,
    pub started: Option<Timestamp>,
    /// The thread whose history this one begins with.
    pub forked_from: Option<String>,
    /// What other agents call this subagent, such as `/root/tests`.
    pub agent_path: Option<String>,
}

pub(crate) enum Role {
    Main,
    /// Older releases record no `session`, and for a reviewer no `parent` either.
    Subagent {
        session: Option<String>,
        parent: Option<String>,
    },
}

impl Thread {
    /// `peek` is a fresh look at `file`.
    pub fn read(file: &Path, peek: &mut Peek<'_>) -> Self {
        if let Some(thread) = Self::from_head(&peek.head(HEAD_BYTES)) {
            return thread;
        }
        let mut mentioned = None;
        let mut lines = 0;
        let described = peek.sniff(|line| {
            lines += 1;
            mentioned = mentioned.take().or_else(|| field(line, &["payload", "thread_id"]));
            Self::from_line(line)
        });

        match (described, Name::parse(file).map(|name| name.thread)) {
            // Its own line is damaged, and what follows is the copy of its parent's.
            (Some(parent), Some(id)) if lines > 1 && parent.id != id => {
                Self::undescribed(id, Some(parent.id))
            }
            (Some(thread), _) => thread,
            (None, named) => {
                let stem = file.file_stem().unwrap_or_default().to_string_lossy();
                Self::undescribed(named.or(mentioned).unwrap_or_else(|| stem.into_owned()), None)
            }
        }
    }

    /// A thread whose own `session_meta` is lost.
    fn undescribed(id: String, forked_from: Option<String>) -> Self {
        Self { id, role: Role::Main, started: None, forked_from, agent_path: None }
    }

    /// A cut line cannot show that a field is absent. But the releases that record `session_id`
    /// write a thread's links between that and `source`, so a head with both has them all.
    fn from_head(head: &str) -> Option<Self> {
        for key in ["session_id", "timestamp", "source"] {
            json::find(head, &["payload", key])?;
        }
        Self::from_line(head)
    }

    fn from_line(line: &str) -> Option<Self> {
        let id = described_thread(line)?;
        let parent = field(line, &["payload", "parent_thread_id"]).or_else(|| {
            field(line, &["payload", "source", "subagent", "thread_spawn", "parent_thread_id"])
        });
        let forked_from = field(line, &["payload", "forked_from_id"]);
        let spawned = json::has(line, &["payload", "source", "subagent"]);
        let role = if spawned || parent.is_some() {
            let session = field(line, &["payload", "session_id"]).filter(|session| *session != id);
            Role::Subagent { session, parent: parent.or_else(|| forked_from.clone()) }
        } else {
            Role::Main
        };
        let started = time(line, &["payload", "timestamp"]).or_else(|| time(line, &["timestamp"]));
        let agent_path = match role {
            Role::Main => None,
            Role::Subagent { .. } => {
                field(line, &["payload", "source", "subagent", "thread_spawn", "agent_path"])
                    .or_else(|| field(line, &["payload", "agent_path"]))
            }
        };
        Some(Self { id, role, started, forked_from, agent_path })
    }

    pub fn is_subagent(&self) -> bool {
        matches!(self.role, Role::Subagent { .. })
    }

    /// The thread that spawned this one.
    pub fn parent(&self) -> Option<&str> {
        match &self.role {
            Role::Main => None,
            Role::Subagent { parent, .. } => parent.as_deref(),
        }
    }
}

/// The threads whose `session_meta` a fork begins with: itself, its parent, and so on up.
pub(crate) fn copied_threads(file: &Path) -> Vec<String> {
    let mut threads = Vec::new();
    Peek::open(file).sniff(|line| {
        let thread = described_thread(line);
        let past_them = thread.is_none() && !threads.is_empty();
        threads.extend(thread);
        past_them.then_some(())
    });
    threads
}

/// The thread that `line` describes, if it is a `session_meta` or an early release's header.
pub(crate) fn described_thread(line: &str) -> Option<String> {
    match json::find_str(line, &["type"]).as_deref() {
        Some("session_meta") => field(line, &["payload", "id"]),
        None if Bare::from_line(line) == Some(Bare::Header) => field(line, &["id"]),
        _ => None,
    }
}

pub(crate) fn field(line: &str, path: &[&str]) -> Option<String> {
    json::find_str(line, path).map(String::from)
}

fn time(line: &str, path: &[&str]) -> Option<Timestamp> {
    Timestamp::parse(&json::find_str(line, path)?)
}
