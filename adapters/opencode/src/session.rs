//! What is known while a session is read, whichever store and version its messages come from.

use std::collections::{HashMap, HashSet};

use harnesslens_adapter_api::event::{Origin, SessionMeta};
use harnesslens_adapter_api::{At, Emitter, Key, Lack, Sink, Timestamp};
use harnesslens_adapter_sqlite::Parsed;

use crate::dialect::Dialect;
use crate::key::{self, MessageKey, MessageKeys};
use crate::record::SessionFacts;
use crate::release::Release;
use crate::remainder::Remainder;

/// The call that started a subagent.
pub struct Launch {
    pub call_id: String,
    pub agent_type: Option<String>,
}

/// A top-level session and its descendants, which are read after their parents.
pub struct Family {
    dialect: &'static Dialect,
    root: String,
    members: HashSet<String>,
    /// By the subagent's id.
    launches: HashMap<String, Launch>,
    /// Calls that do not name their subagent, by their session and the title that they gave it.
    /// `None` where several gave the same title.
    unnamed: HashMap<(String, String), Option<Launch>>,
    /// How many subagents have had each [`key::subagent`].
    twins: HashMap<Key, u64>,
}

impl Family {
    pub fn new(
        dialect: &'static Dialect,
        root: &str,
        members: impl Iterator<Item = String>,
    ) -> Self {
        Self {
            dialect,
            root: root.into(),
            members: members.collect(),
            launches: HashMap::new(),
            unnamed: HashMap::new(),
            twins: HashMap::new(),
        }
    }

    pub fn enter<'f>(&'f mut self, id: &'f str, out: &mut Sink<'_>) -> Session<'f> {
        let agent_id = if id == self.root { None } else { Some(id) };
        out.enter(&self.root, agent_id);
        Session {
            dialect: self.dialect,
            family: self,
            id,
            keys: MessageKeys::new(Key::new(agent_id.unwrap_or_default())),
            release: None,
            remainder: Remainder::default(),
            awaits_summary: false,
            created: None,
            forked_from_subagent: false,
            directory: None,
            moves: 0,
            call_ids: HashMap::new(),
        }
    }

    /// A key for a subagent that its copy in a fork has too.
    fn subagent_key(&mut self, facts: &SessionFacts<'_>) -> Key {
        let key = key::subagent(facts.title.unwrap_or_default(), facts.opening);
        let twins = self.twins.entry(key).or_default();
        *twins += 1;
        key.nth(*twins)
    }

    fn take_launch(&mut self, child: &str, facts: &SessionFacts<'_>) -> Option<Launch> {
        if let Some(launch) = self.launches.remove(child) {
            return Some(launch);
        }
        let title = facts.title?;
        // Version 1 ends the title with ` (@general subagent)`.
        let given = title.strip_suffix(" subagent)").and_then(|rest| rest.rsplit_once(" (@"));
        let title = given.map_or(title, |(given, _)| given);
        self.unnamed.remove(&(facts.parent?.to_owned(), title.to_owned()))?
    }
}

/// The reading of one session or subagent.
pub struct Session<'f> {
    family: &'f mut Family,
    pub dialect: &'static Dialect,
    pub id: &'f str,
    pub keys: MessageKeys,
    /// The release that began it.
    pub release: Option<Release>,
    pub remainder: Remainder,
    /// Whether a compaction has been counted at its marker, and its summary is still to come.
    pub awaits_summary: bool,
    created: Option<Timestamp>,
    forked_from_subagent: bool,
    directory: Option<String>,
    moves: u64,
    call_ids: HashMap<String, u64>,
}

/// What the events of one message have in common.
#[derive(Clone, Copy)]
pub struct MessageContext {
    pub message_key: MessageKey,
    pub created: Option<Timestamp>,
    /// Whether a fork copied the message here.
    pub is_copy: bool,
    /// Whether it is a copy whose original has other keys.
    pub replayed: bool,
}

impl MessageContext {
    /// An emitter for the message or one of its parts, with the message's key and time.
    pub fn emitter<'a, T>(&self, record: &Parsed<'a, T>) -> Emitter<'a> {
        record.emitter(self.message_key.message(), self.created).replayed(self.replayed)
    }

    /// Reports a call that is in no figure. A copy reports nothing: its original may have ended.
    pub fn lacks_call<T>(&self, record: &Parsed<'_, T>, out: &mut Sink<'_>) {
        if !self.is_copy {
            let what = "the end of a call that was cut short or is still running";
            self.emitter(record).gap(Lack::Call, what, out);
        }
    }
}

/// Accounts for a part whose message is damaged or gone.
pub fn skip_orphan(part: At, out: &mut Sink<'_>) {
    out.skip(part, "orphan");
    out.missing(part, "message");
}

/// Reports that a call is counted without its tokens.
pub fn lacks_usage(call: Emitter<'_>, out: &mut Sink<'_>) {
    call.gap(Lack::Usage, "the usage of a call that was cut short or is still running", out);
}

impl Session<'_> {
    fn is_subagent(&self) -> bool {
        self.id != self.family.root
    }

    /// Who writes its prompts.
    pub fn prompter(&self) -> Origin {
        if self.is_subagent() { Origin::Agent } else { Origin::Human }
    }

    pub fn announce<T>(
        &mut self,
        record: &Parsed<'_, T>,
        facts: &SessionFacts<'_>,
        out: &mut Sink<'_>,
    ) {
        self.created = facts.created;
        self.release = facts
            .version
            .and_then(Release::parse)
            .and_then(|own| Some(own).max(self.dialect.derived_from));
        self.directory = facts.directory.map(str::to_owned);
        // In version 1 the generated title is the only sign of where a fork came from.
        self.forked_from_subagent = facts.title.is_some_and(|t| t.contains(" subagent) (fork #"));

        // Sessions outside any repository belong to a project whose root is `/`.
        let repository = facts.repository.filter(|&root| root != "/");
        let other_folder = repository.filter(|&root| Some(root) != facts.directory);
        let mut meta = SessionMeta::new()
            .harness_version(facts.version)
            .repository(repository)
            .workspaces(facts.directory.into_iter().chain(other_folder));
        let mut key = Key::new(self.id);
        if self.is_subagent() {
            if self.dialect.forks_subagents && facts.opening.is_some() {
                key = self.family.subagent_key(facts);
                self.keys = MessageKeys::new(key);
            }
            let launch = self.family.take_launch(self.id, facts);
            let asked_for = launch.as_ref().and_then(|launch| launch.agent_type.clone());
            meta = meta
                .parent_agent_id(facts.parent.filter(|&parent| parent != self.family.root))
                .parent_call_id(launch.map(|launch| launch.call_id))
                .agent_type(facts.agent.map(str::to_owned).or(asked_for));
        } else {
            meta = meta.parent_session_id(facts.forked_from);
            // A session has this name until the model has written one.
            out.title(facts.title.filter(|title| !title.starts_with("New session - ")));
        }
        record.emitter(key.nth(0), facts.created).emit(meta, None, out);
    }

    pub fn context(&self, message_key: MessageKey, created: Option<Timestamp>) -> MessageContext {
        let is_copy = created.zip(self.created).is_some_and(|(message, session)| message < session);
        MessageContext {
            message_key,
            created,
            is_copy,
            replayed: is_copy && self.forked_from_subagent,
        }
    }

    /// Notes that `record` shows the session at work in `directory`.
    pub fn announce_directory<T>(
        &mut self,
        directory: &str,
        time: Option<Timestamp>,
        record: &Parsed<'_, T>,
        out: &mut Sink<'_>,
    ) {
        if Some(directory) != self.directory.as_deref() {
            self.directory = Some(directory.into());
            self.moves += 1;
            let meta = SessionMeta::new().workspaces([directory]);
            record.emitter(Key::new(self.id).nth(self.moves), time).emit(meta, None, out);
        }
    }

    /// `call_id`, numbered if it was used before: some providers count from 0 in every reply.
    pub fn unique_call_id(&mut self, call_id: &str) -> String {
        let uses = self.call_ids.entry(call_id.into()).or_default();
        *uses += 1;
        if *uses == 1 { call_id.into() } else { format!("{call_id}#{uses}") }
    }

    /// Whether a fork has copied the subagent `child` into this source.
    pub fn has_copy_of(&self, child: &str) -> bool {
        self.dialect.forks_subagents && self.family.members.contains(child)
    }

    /// Notes the call that started `child`, and says whether that session is part of this source.
    pub fn launch(&mut self, child: &str, launch: Launch) -> bool {
        self.family.launches.entry(child.into()).or_insert(launch);
        self.family.members.contains(child)
    }

    /// Notes a call that may have started a subagent called `title`.
    pub fn launch_unnamed(&mut self, title: &str, launch: Launch) {
        let entry = self.family.unnamed.entry((self.id.into(), title.into()));
        entry.and_modify(|earlier| *earlier = None).or_insert(Some(launch));
    }
}
