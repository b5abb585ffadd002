//! Sessions and messages to events, whichever store they come from.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use harnesslens_adapter_api::event::{Body, Event, SessionMeta};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{At, Key, Sink, Timestamp};
use serde::Deserialize;

use crate::key::{Stamp, Stamper};
use crate::record::{Message, Part};
use crate::{prompt, reply};

/// The JSON of a session, message or part that has been counted.
pub struct Document<'a> {
    pub at: At,
    pub json: Cow<'a, str>,
}

impl Document<'_> {
    /// Parses it, or else counts it as an error.
    pub fn parse<'d, T: Deserialize<'d>>(&'d self, out: &mut Sink<'_>) -> Option<Parsed<'d, T>> {
        let at = self.at;
        let parsed = json::parse(&self.json)
            .and_then(|raw| Ok(Parsed { at, raw: Some(raw), value: out.parse(at, "", raw)? }));
        parsed.inspect_err(|error| out.reject(at, error)).ok()
    }

    /// Accounts for a part whose message is damaged or gone.
    pub fn orphan(&self, out: &mut Sink<'_>) {
        out.skip(self.at, "orphan");
        out.missing(self.at, "message");
    }
}

pub struct Parsed<'a, T> {
    pub at: At,
    /// `None` where `value` stands in for a record that is damaged.
    raw: Option<Raw<'a>>,
    pub value: T,
}

impl<'a, T> Parsed<'a, T> {
    pub fn emit(&self, event: Event<'a>, out: &mut Sink<'_>) {
        out.emit(self.at, self.raw.into_iter().fold(event, Event::details));
    }

    pub fn is_damaged(&self) -> bool {
        self.raw.is_none()
    }
}

/// What a store says about a session.
pub struct Facts<'a> {
    pub parent: Option<&'a str>,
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
    launches: HashMap<String, Launch>,
}

impl Family {
    pub fn new(root: &str, members: impl Iterator<Item = String>) -> Self {
        Self { root: root.into(), members: members.collect(), launches: HashMap::new() }
    }

    pub fn enter<'f>(&'f mut self, id: &'f str, out: &mut Sink<'_>) -> Session<'f> {
        let agent_id = (id != self.root).then_some(id);
        out.enter(&self.root, agent_id);
        Session {
            family: self,
            id,
            stamper: Stamper::new(agent_id),
            created: None,
            forked_from_subagent: false,
            directory: None,
            moves: 0,
            call_ids: HashMap::new(),
            awaits_summary: false,
        }
    }
}

/// The reading of one session or subagent.
pub struct Session<'f> {
    family: &'f mut Family,
    id: &'f str,
    stamper: Stamper,
    created: Option<Timestamp>,
    forked_from_subagent: bool,
    directory: Option<String>,
    moves: u64,
    call_ids: HashMap<String, u64>,
    /// Whether a compaction has been counted at its marker, and its summary is still to come.
    pub awaits_summary: bool,
}

/// One message with its parts.
pub struct Turn<'a> {
    pub id: &'a str,
    pub message: Parsed<'a, Message<'a>>,
    /// Each with its key.
    pub parts: Vec<(Key, Parsed<'a, Part<'a>>)>,
    pub stamp: Stamp,
    pub created: Option<Timestamp>,
    /// Whether a fork copied it here.
    pub is_copy: bool,
    /// Whether it is a copy whose original has another key.
    replayed: bool,
}

impl<'a> Turn<'a> {
    /// An event at the time of the message.
    pub fn event(&self, key: Key, body: impl Into<Body<'a>>) -> Event<'a> {
        Event::new(key, body).time(self.created).replayed(self.replayed)
    }

    /// An event at the time of `part`, where that has one.
    pub fn part_event(&self, key: Key, part: &Part<'_>, body: impl Into<Body<'a>>) -> Event<'a> {
        self.event(key, body).time(part.start().or(self.created))
    }
}

impl Session<'_> {
    pub fn is_subagent(&self) -> bool {
        self.id != self.family.root
    }

    pub fn introduce<T>(&mut self, record: &Parsed<'_, T>, facts: &Facts<'_>, out: &mut Sink<'_>) {
        self.created = facts.created;
        self.directory = facts.directory.map(str::to_owned);
        // The generated title is the only sign of where a fork came from.
        self.forked_from_subagent = facts.title.is_some_and(|t| t.contains(" subagent) (fork #"));

        // Sessions outside any repository belong to a project whose root is `/`.
        let repository = facts.repository.filter(|&root| root != "/");
        let other_folder = repository.filter(|&root| Some(root) != facts.directory);
        let mut meta = SessionMeta::new()
            .harness_version(facts.version)
            .repository(repository)
            .workspaces(facts.directory.into_iter().chain(other_folder));
        if self.is_subagent() {
            let launch = self.family.launches.get(self.id);
            meta = meta
                .parent_agent_id(facts.parent.filter(|&parent| parent != self.family.root))
                .parent_call_id(launch.map(|launch| &launch.call_id))
                .agent_type(facts.agent.or(launch.and_then(|launch| launch.agent_type.as_deref())));
        }
        record.emit(Event::new(Key::new(self.id).nth(0), meta).time(facts.created), out);
    }

    /// Reads one message. `created` is its time as the store has it, if it does.
    pub fn message(
        &mut self,
        id: &str,
        created: Option<Timestamp>,
        message: &Document<'_>,
        parts: &[Document<'_>],
        out: &mut Sink<'_>,
    ) {
        let Some(turn) = self.turn(id, created, message, parts, out) else { return };
        self.follow_directory(&turn, out);
        match &*turn.message.value.role {
            "user" => prompt::read(&turn, self, out),
            "assistant" => reply::read(&turn, self, out),
            role => {
                out.unknown(turn.message.at, turn.stamp.message(), turn.created, role);
                turn.parts.iter().for_each(|(_, part)| out.skip(part.at, "unknown-role"));
            }
        }
    }

    fn turn<'a>(
        &mut self,
        id: &'a str,
        created: Option<Timestamp>,
        message: &'a Document<'_>,
        parts: &'a [Document<'_>],
        out: &mut Sink<'_>,
    ) -> Option<Turn<'a>> {
        let stand_in = || {
            // Without its time, nothing could tell the message from its copies.
            let value = created.map(|_| Message::blank(role_by(parts)))?;
            Some(Parsed { at: message.at, raw: None, value })
        };
        let Some(message) = message.parse::<Message<'a>>(out).or_else(stand_in) else {
            parts.iter().for_each(|part| part.orphan(out));
            return None;
        };
        let created = message.value.time.and_then(|time| time.created).or(created);
        if created.is_none() {
            out.missing(message.at, "time.created");
        }
        let stamp = self.stamper.stamp(id, created);
        let parts = parts.iter().enumerate().filter_map(|(index, part)| {
            let part = part.parse::<Part<'a>>(out)?;
            Some((stamp.part(index, &part.value), part))
        });
        let is_copy = created.zip(self.created).is_some_and(|(message, session)| message < session);
        let replayed = is_copy && self.forked_from_subagent;
        Some(Turn { id, message, parts: parts.collect(), stamp, created, is_copy, replayed })
    }

    fn follow_directory(&mut self, turn: &Turn<'_>, out: &mut Sink<'_>) {
        let cwd = turn.message.value.path.as_ref().and_then(|place| place.cwd.as_deref());
        if let Some(cwd) =
            cwd.filter(|&cwd| !turn.is_copy && Some(cwd) != self.directory.as_deref())
        {
            self.directory = Some(cwd.into());
            self.moves += 1;
            let meta = SessionMeta::new().workspaces([cwd]);
            turn.message.emit(turn.event(Key::new(self.id).nth(self.moves), meta), out);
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
}

/// The role of a damaged message, as its parts show it.
fn role_by(parts: &[Document<'_>]) -> &'static str {
    let mut kinds = parts.iter().filter_map(|part| json::find_str(&part.json, &["type"]));
    let replied =
        kinds.any(|kind| matches!(&*kind, "step-start" | "step-finish" | "reasoning" | "tool"));
    if replied { "assistant" } else { "user" }
}
