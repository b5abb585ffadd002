//! Facts about the thread, and where its own history begins.

use std::path::Path;

use harnesslens_adapter_api::event::{SessionMeta, System};
use harnesslens_adapter_api::json::TextOr;
use harnesslens_adapter_api::{Key, Sink, Source, Timestamp};

use super::inheritance::{Beginning, Inheritance};
use crate::key_chain::KeyChain;
use crate::mend;
use crate::record::{Meta, Turn};
use crate::relatives::Relatives;
use crate::stamp::{History, Stamp};
use crate::thread::Thread;
use crate::usage::UsageTracker;

/// How the id of a turn begins that Codex copied from another harness's transcript.
const IMPORTED_TURN: &str = "external-import-turn-";

pub(super) struct Session<'s> {
    file: &'s Path,
    thread: Thread,
    /// The id of the top-level session.
    id: String,
    cwd: Option<String>,
    /// How many `session_meta` events have been emitted.
    descriptions: u64,
    /// Set while the inherited part of a subagent's rollout is being read.
    inheritance: Option<Inheritance>,
    in_imported_turn: bool,
    /// Whether it is a fork whose ancestors' `session_meta` the migration may have dropped.
    may_lack_ancestors: bool,
    relatives: Option<Relatives>,
}

impl<'s> Session<'s> {
    /// `file` is where the source is now.
    pub fn enter(source: &Source, file: &'s Path, thread: Thread, out: &mut Sink<'_>) -> Self {
        let id = source.session_id.clone().unwrap_or_else(|| thread.id.clone());
        let agent = thread.is_subagent().then_some(thread.id.as_str());
        out.enter(&id, agent);
        mend::owner(source, agent, out);
        Self {
            file,
            thread,
            id,
            cwd: None,
            descriptions: 0,
            inheritance: None,
            in_imported_turn: false,
            may_lack_ancestors: false,
            relatives: None,
        }
    }

    pub fn file(&self) -> &Path {
        self.file
    }

    pub fn started(&self) -> Option<Timestamp> {
        self.thread.started
    }

    pub fn is_subagent(&self) -> bool {
        self.thread.is_subagent()
    }

    /// The oldest thread of the family that is known before any record is read.
    pub fn first_ancestor(&self) -> &str {
        self.thread.forked_from.as_ref().unwrap_or(&self.thread.id)
    }

    /// Before the first key of a migrated fork whose turns have no ids, finds the oldest thread of
    /// its family in the other rollouts.
    pub fn find_ancestors(&mut self, keys: &mut KeyChain) {
        if std::mem::take(&mut self.may_lack_ancestors)
            && keys.is_at_root()
            && let Some(relatives) = Relatives::new(self.file)
        {
            let oldest = relatives.first_ancestor(self.first_ancestor());
            if oldest != self.first_ancestor() {
                keys.reroot(&oldest);
            }
        }
    }

    /// The id of the subagent that this thread started as `agent_path`, at about `time`.
    pub fn child_at(&mut self, agent_path: &str, time: Option<Timestamp>) -> Option<String> {
        if self.relatives.is_none() {
            self.relatives = Relatives::new(self.file);
        }
        self.relatives.as_ref()?.child(&self.thread.id, agent_path, time?)
    }

    /// Whose history the next record, which has this `ordinal`, is part of.
    pub fn history_at(&mut self, ordinal: Option<u64>) -> History {
        self.inheritance
            .take_if(|end| matches!(end, Inheritance::Ordinal(own) if ordinal >= Some(*own)));
        self.history()
    }

    fn history(&self) -> History {
        if self.inheritance.is_some() {
            History::Inherited
        } else if self.in_imported_turn {
            History::Imported
        } else {
            History::Own
        }
    }

    /// Notes a message from another agent.
    pub fn deliver(&mut self, stamp: &mut Stamp, recipient: Option<&str>) {
        if let Some(Inheritance::Task { agent_path, .. }) = &self.inheritance
            && recipient == Some(agent_path)
        {
            self.inheritance = None;
            stamp.history = self.history();
        }
    }

    pub fn enter_turn(&mut self, mut stamp: Stamp, turn: &Turn<'_>, out: &mut Sink<'_>) {
        if let Some(Inheritance::Task { turn: own, .. }) = &self.inheritance
            && turn.turn_id.as_deref() == Some(own)
        {
            self.inheritance = None;
        }
        let id = turn.turn_id.as_deref();
        self.in_imported_turn = id.is_some_and(|id| id.starts_with(IMPORTED_TURN));
        stamp.history = self.history();
        self.enter_folder(stamp, turn.cwd.as_deref(), out);
    }

    pub fn leave_turn(&mut self) {
        self.in_imported_turn = false;
    }

    pub fn enter_folder(&mut self, stamp: Stamp, cwd: Option<&str>, out: &mut Sink<'_>) {
        if stamp.is_own() && cwd.is_some() && cwd != self.cwd.as_deref() {
            self.cwd = cwd.map(str::to_owned);
            stamp.emit(self.next_key(), SessionMeta::new().workspaces(cwd), None, out);
        }
    }

    pub fn describe(
        &mut self,
        stamp: Stamp,
        meta: Meta<'_>,
        keys: &mut KeyChain,
        tracker: &mut UsageTracker,
        out: &mut Sink<'_>,
    ) {
        keys.descends_from(meta.forked_from_id.as_ref().unwrap_or(&meta.id));
        if *meta.id != self.thread.id {
            self.may_lack_ancestors = false;
            return out.skip(stamp.at, "ancestor_meta");
        }
        if self.descriptions == 0 {
            let beginning = Beginning::find(self.file, &self.thread, &meta);
            self.inheritance = beginning.inheritance;
            if beginning.may_be_cut {
                tracker.expect_cut();
            }
            self.may_lack_ancestors = meta.forked_from_id.is_some()
                && self.inheritance.is_none()
                && meta.history_mode.as_deref() == Some("paginated")
                && meta.history_base.is_none();
        }
        tracker.use_provider(meta.model_provider.clone());
        if meta.history_base.is_some() {
            tracker.continue_parent();
        }
        self.cwd = meta.cwd.as_deref().map(str::to_owned);
        let key = self.next_key();
        stamp.emit(key, self.facts(&meta), None, out);

        let instructions = meta.base_instructions.and_then(|instructions| match instructions {
            TextOr::Text(text) => Some(text),
            TextOr::Other(block) => block.text,
        });
        if instructions.is_some() {
            stamp.emit(key, System::new("session_meta/base_instructions"), instructions, out);
        }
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
            .repository(git.and_then(|git| git.repository_url.as_deref()))
            .parent_session_id(forked_from)
            .parent_agent_id(self.thread.parent().filter(|parent| *parent != self.id))
            .agent_type(meta.agent_role.as_ref())
    }

    fn next_key(&mut self) -> Key {
        self.descriptions += 1;
        Key::new(&self.id).and(&self.thread.id).nth(self.descriptions)
    }
}
