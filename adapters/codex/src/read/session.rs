//! Facts about the thread, and where its own history begins.

use std::path::Path;

use harnesslens_adapter_api::event::{Origin, SessionMeta, System};
use harnesslens_adapter_api::json::TextOr;
use harnesslens_adapter_api::{Key, Peek, Sink, Source, Str};

use crate::record::{Meta, Turn};
use crate::stamp::Stamp;
use crate::thread::{self, Thread};
use crate::trail::Trail;
use crate::usage::Meter;

pub(super) struct Session<'s> {
    file: &'s Path,
    thread: Thread,
    /// The id of the top-level session.
    id: String,
    cwd: Option<String>,
    /// How many `session_meta` events have been emitted.
    descriptions: u64,
    inheritance: Option<Inheritance>,
}

/// What ends the inherited part of a subagent's rollout, while that is being read.
enum Inheritance {
    Ordinal(u64),
    /// The turn that gives the subagent its task or, should that line be damaged, the task itself.
    Task {
        turn: String,
        agent_path: String,
    },
}

impl<'s> Session<'s> {
    pub fn enter(source: &'s Source, out: &mut Sink<'_>) -> Self {
        let file = &*source.path;
        let thread = Thread::of(file, &mut Peek::open(file));
        let id = source.session_id.clone().unwrap_or_else(|| thread.id.clone());
        out.enter(&id, thread.is_subagent().then_some(&thread.id));
        Self { file, thread, id, cwd: None, descriptions: 0, inheritance: None }
    }

    /// The oldest thread of the family that is known before any record is read.
    pub fn first_ancestor(&self) -> &str {
        self.thread.forked_from.as_ref().unwrap_or(&self.thread.id)
    }

    /// Who sends this thread its prompts.
    pub fn prompter(&self) -> Origin {
        if self.thread.is_subagent() { Origin::Agent } else { Origin::Human }
    }

    /// Whether the record at `ordinal`, which is the next, is marked as inherited.
    pub fn inherits(&mut self, ordinal: Option<u64>) -> bool {
        self.inheritance
            .take_if(|end| matches!(end, Inheritance::Ordinal(own) if ordinal >= Some(*own)));
        self.inheritance.is_some()
    }

    /// Notes a message from another agent.
    pub fn deliver(&mut self, stamp: &mut Stamp, recipient: Option<&str>) {
        if let Some(Inheritance::Task { agent_path, .. }) = &self.inheritance
            && recipient == Some(agent_path)
        {
            self.inheritance = None;
            stamp.inherited = false;
        }
    }

    pub fn enter_turn(&mut self, mut stamp: Stamp, turn: &Turn<'_>, out: &mut Sink<'_>) {
        if let Some(Inheritance::Task { turn: own, .. }) = &self.inheritance
            && turn.turn_id.as_deref() == Some(own)
        {
            self.inheritance = None;
            stamp.inherited = false;
        }
        if !stamp.inherited && turn.cwd.is_some() && turn.cwd.as_deref() != self.cwd.as_deref() {
            self.cwd = turn.cwd.as_deref().map(str::to_owned);
            stamp.emit(out, self.next_key(), SessionMeta::new().workspaces(&turn.cwd), None);
        }
    }

    pub fn describe(
        &mut self,
        stamp: Stamp,
        meta: Meta<'_>,
        trail: &mut Trail,
        meter: &mut Meter,
        out: &mut Sink<'_>,
    ) {
        trail.descends_from(meta.forked_from_id.as_ref().unwrap_or(&meta.id));
        if *meta.id != self.thread.id {
            return out.skip(stamp.at, "ancestor_meta");
        }
        if self.descriptions == 0 {
            self.inheritance = self.inheritance_of(&meta);
        }
        if meta.history_base.is_some() {
            meter.continue_parent();
        }
        self.cwd = meta.cwd.as_deref().map(str::to_owned);
        let key = self.next_key();
        stamp.emit(out, key, self.facts(&meta), None);

        let instructions = meta.base_instructions.and_then(|instructions| match instructions {
            TextOr::Text(text) => Some(text),
            TextOr::Other(block) => block.text,
        });
        if instructions.is_some() {
            stamp.emit(out, key, System::new("session_meta/base_instructions"), instructions);
        }
    }

    fn inheritance_of(&self, meta: &Meta<'_>) -> Option<Inheritance> {
        if let Some(ordinal) = meta.subagent_history_start_ordinal {
            return Some(Inheritance::Ordinal(ordinal));
        }
        let inherits = self.thread.is_subagent() && self.thread.forked_from.is_some();
        let agent_path = meta.agent_path.as_deref().filter(|_| inherits)?.to_owned();
        let turn = thread::first_own_turn(self.file, &agent_path)?;
        Some(Inheritance::Task { turn, agent_path })
    }

    fn facts<'m>(&'m self, meta: &'m Meta<'_>) -> SessionMeta<'m> {
        let git = meta.git.as_ref();
        let roots = meta.runtime_workspace_roots.iter().flatten();
        let other_roots = roots.filter(|root| Some(*root) != meta.cwd.as_ref());
        let forked_from = self.thread.forked_from.as_ref().filter(|_| !self.thread.is_subagent());
        SessionMeta::new()
            .harness_version(meta.cli_version.as_ref())
            .workspaces(meta.cwd.iter().chain(other_roots))
            .branch(git.and_then(|git| git.branch.as_ref()))
            .repository(git.and_then(|git| git.repository_url.as_deref()).map(without_credentials))
            .parent_session_id(forked_from)
            .parent_agent_id(self.thread.parent().filter(|parent| *parent != self.id))
            .agent_type(meta.agent_role.as_ref())
    }

    fn next_key(&mut self) -> Key {
        self.descriptions += 1;
        Key::new(&self.id).and(&self.thread.id).nth(self.descriptions)
    }
}

/// Git lets a remote's URL hold a token, and Codex records it as it is.
fn without_credentials(url: &str) -> Str<'_> {
    let Some((scheme, rest)) = url.split_once("://") else { return url.into() };
    let authority = rest.split('/').next().unwrap_or(rest);
    let host_and_path = authority.rfind('@').and_then(|at| rest.get(at + 1..));
    host_and_path.map_or(url.into(), |rest| format!("{scheme}://{rest}").into())
}
