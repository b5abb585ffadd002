//! What is known while a session is read, whichever store and version its messages come from.

use std::collections::{HashMap, HashSet};

use harnesslens_adapter_api::event::{Body, Event, Origin, SessionMeta};
use harnesslens_adapter_api::{At, Gap, Key, Lack, Sink, Timestamp};

use crate::document::Parsed;
use crate::key::{Stamp, Stamper};
use crate::release::Release;
use crate::remainder::Remainder;

/// What a store says about a session.
pub struct Facts<'a> {
    pub parent: Option<&'a str>,
    pub forked_from: Option<&'a str>,
    pub directory: Option<&'a str>,
    pub repository: Option<&'a str>,
    pub version: Option<&'a str>,
    pub agent: Option<&'a str>,
    pub title: Option<&'a str>,
    pub created: Option<Timestamp>,
}

/// The call that started a subagent.
pub struct Launch {
    pub call_id: String,
    pub agent_type: Option<String>,
}

/// A top-level session and its descendants, which are read after their parents.
pub struct Family {
    root: String,
    members: HashSet<String>,
    /// By the subagent's id.
    launches: HashMap<String, Launch>,
    /// Calls that do not name their subagent, by their session and the title that they gave it.
    /// `None` where several gave the same title.
    unnamed: HashMap<(String, String), Option<Launch>>,
}

impl Family {
    pub fn new(root: &str, members: impl Iterator<Item = String>) -> Self {
        Self {
            root: root.into(),
            members: members.collect(),
            launches: HashMap::new(),
            unnamed: HashMap::new(),
        }
    }

    pub fn enter<'f>(&'f mut self, id: &'f str, out: &mut Sink<'_>) -> Session<'f> {
        let agent_id = (id != self.root).then_some(id);
        out.enter(&self.root, agent_id);
        Session {
            family: self,
            id,
            stamper: Stamper::new(agent_id),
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

    fn take_launch(&mut self, child: &str, facts: &Facts<'_>) -> Option<Launch> {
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
    pub id: &'f str,
    pub stamper: Stamper,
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
pub struct Moment {
    pub stamp: Stamp,
    pub created: Option<Timestamp>,
    /// Whether a fork copied the message here.
    pub is_copy: bool,
    /// Whether it is a copy whose original has other keys.
    pub replayed: bool,
}

impl Moment {
    /// An event at the time of the message.
    pub fn event<'a>(&self, key: Key, body: impl Into<Body<'a>>) -> Event<'a> {
        self.event_at(None, key, body)
    }

    /// An event at `time`, or else at the time of the message.
    pub fn event_at<'a>(
        &self,
        time: Option<Timestamp>,
        key: Key,
        body: impl Into<Body<'a>>,
    ) -> Event<'a> {
        Event::new(key, body).time(time.or(self.created)).replayed(self.replayed)
    }

    /// Reports that the message's call with the key `call` is counted without its tokens.
    pub fn lacks_usage(&self, at: At, call: Key, out: &mut Sink<'_>) {
        if !self.replayed {
            let what = "the usage of a call that was cut short or is still running";
            out.gap(at, Gap::new(call, Lack::Usage, what).time(self.created));
        }
    }

    /// Reports a call that is in no figure. A copy says nothing, since its original may have ended.
    pub fn lacks_call(&self, at: At, out: &mut Sink<'_>) {
        if !self.is_copy {
            let what = "the end of a call that was cut short or is still running";
            out.gap(at, Gap::new(self.stamp.message(), Lack::Call, what).time(self.created));
        }
    }
}

impl Session<'_> {
    fn is_subagent(&self) -> bool {
        self.id != self.family.root
    }

    /// Who writes its prompts.
    pub fn prompter(&self) -> Origin {
        if self.is_subagent() { Origin::Agent } else { Origin::Human }
    }

    pub fn introduce<T>(&mut self, record: &Parsed<'_, T>, facts: &Facts<'_>, out: &mut Sink<'_>) {
        self.created = facts.created;
        self.release = facts.version.and_then(Release::parse);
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
        if self.is_subagent() {
            let launch = self.family.take_launch(self.id, facts);
            let asked_for = launch.as_ref().and_then(|launch| launch.agent_type.clone());
            meta = meta
                .parent_agent_id(facts.parent.filter(|&parent| parent != self.family.root))
                .parent_call_id(launch.map(|launch| launch.call_id))
                .agent_type(facts.agent.map(str::to_owned).or(asked_for));
        } else {
            meta = meta.parent_session_id(facts.forked_from);
        }
        record.emit(Event::new(Key::new(self.id).nth(0), meta).time(facts.created), out);
    }

    pub fn moment(&self, stamp: Stamp, created: Option<Timestamp>) -> Moment {
        let is_copy = created.zip(self.created).is_some_and(|(message, session)| message < session);
        Moment { stamp, created, is_copy, replayed: is_copy && self.forked_from_subagent }
    }

    /// Notes that `record` shows the session at work in `directory`.
    pub fn work_in<T>(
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
            record.emit(Event::new(Key::new(self.id).nth(self.moves), meta).time(time), out);
        }
    }

    /// `call_id`, numbered if it was used before: some providers count from 0 in every reply.
    pub fn unique_call_id(&mut self, call_id: &str) -> String {
        let uses = self.call_ids.entry(call_id.into()).or_default();
        *uses += 1;
        if *uses == 1 { call_id.into() } else { format!("{call_id}#{uses}") }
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
