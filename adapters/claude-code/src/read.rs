//! Goes through the files of a source, and hands each row to the agent that it belongs to.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use harnesslens_adapter_api::event::{Body, Event};
use harnesslens_adapter_api::{At, Key, Record, Sink, Source, Text, Timestamp, json};

use crate::agent::Agent;
use crate::discover::{self, ANY_DEPTH, Layout};
use crate::family::{Chains, Family, Sidecar};
use crate::record::{Kind, Row};
use crate::side_call::{self, SideCalls};

/// The record in hand: where it stands, and what its events are known by.
#[derive(Clone, Copy)]
pub(crate) struct Line {
    pub at: At,
    pub key: Key,
    pub time: Option<Timestamp>,
    /// Whether it is seen to be a fork's copy, whose side files stay with the parent.
    pub inherited: bool,
}

impl Line {
    pub(crate) fn keyed(self, key: Key) -> Self {
        Self { key, ..self }
    }

    #[inline]
    pub(crate) fn emit<'a>(
        self,
        body: impl Into<Body<'a>>,
        text: Option<Text<'a>>,
        out: &mut Sink<'_>,
    ) {
        out.emit(self.at, Event::new(self.key, body).time(self.time).text(text));
    }

    pub(crate) fn unknown(self, native_type: Option<&str>, out: &mut Sink<'_>) {
        out.unknown(self.at, self.key, self.time, native_type.unwrap_or("untyped"));
    }
}

/// What the agents of a source have in common.
pub(crate) struct Session<'s> {
    pub id: &'s str,
    pub family: Family,
    pub side_calls: SideCalls,
}

struct Reader<'s> {
    session: Session<'s>,
    started: Option<Timestamp>,
    main: Agent,
    subagents: BTreeMap<String, Agent>,
    chains: Chains,
}

/// The file in hand.
struct Transcript<'p> {
    /// The subagent that its place and name give it to.
    owner: Option<&'p str>,
    sidecar: Sidecar,
    /// How many rows have been read, bookkeeping aside.
    rows: u64,
    /// Whether the latest reply names another session as its own.
    copying: bool,
}

pub(crate) fn read(source: &Source, out: &mut Sink<'_>) {
    let stem = source.path.file_stem().unwrap_or_default().to_string_lossy();
    let id = source.session_id.as_deref().unwrap_or(&stem);
    let mut reader = Reader {
        session: Session { id, family: Family::default(), side_calls: SideCalls::default() },
        started: source.started,
        main: Agent::default(),
        subagents: BTreeMap::new(),
        chains: Chains::default(),
    };
    let layout = Layout::of(source);
    if layout != Layout::Folder {
        reader.file(&source.path, Path::is_file, out);
    }
    if let Some(folder) = layout.subagents(&source.path) {
        reader.folder(&folder, out);
    }
    reader.session.side_calls.finish(out);
    reader.session.family.finish(id, &reader.subagents, &source.path, out);
}

impl Reader<'_> {
    fn folder(&mut self, folder: &Path, out: &mut Sink<'_>) {
        let entries = out.walk(folder, ANY_DEPTH);
        let listed: HashSet<_> = entries.iter().map(|entry| entry.path.as_os_str()).collect();
        for entry in entries.iter().filter(|entry| discover::is_side_transcript(entry)) {
            self.file(&entry.path, |path| listed.contains(path.as_os_str()), out);
        }
    }

    fn file(&mut self, path: &Path, exists: impl Fn(&Path) -> bool, out: &mut Sink<'_>) {
        let owner = discover::agent_named(path).filter(|_| discover::is_nested(path));
        let sidecar = owner.map(|_| path.with_extension("meta.json")).filter(|path| exists(path));
        let sidecar = sidecar.map(|path| Sidecar::read(&path, out)).unwrap_or_default();
        let mut transcript = Transcript { owner, sidecar, rows: 0, copying: false };
        out.lines(path, "transcript", |record, out| self.record(record, &mut transcript, out));
        for agent in self.subagents.values_mut().chain([&mut self.main]) {
            agent.finish(self.session.id, out);
        }
    }

    fn record(
        &mut self,
        record: Record<'_>,
        file: &mut Transcript<'_>,
        out: &mut Sink<'_>,
    ) -> Result<(), json::Error> {
        // Bookkeeping rows lead with their type, and are most of the bytes in a new release.
        if record.raw().as_str().starts_with(r#"{"type""#)
            && let Kind::Bookkeeping(reason) = Kind::of(record.find_str(&["type"]).as_deref())
        {
            out.skip(record.at, reason);
            return Ok(());
        }
        // A row is large enough for moving it out of its `Result` to show in a profile.
        let parsed = record.skim::<Row<'_>>(out);
        let row = parsed.as_ref().map_err(Clone::clone)?;
        match Kind::of(row.kind.as_deref()) {
            Kind::Bookkeeping(reason) => out.skip(record.at, reason),
            kind => self.row(record.at, kind, row, file, out),
        }
        Ok(())
    }

    fn row(
        &mut self,
        at: At,
        kind: Kind,
        row: &Row<'_>,
        file: &mut Transcript<'_>,
        out: &mut Sink<'_>,
    ) {
        file.rows += 1;
        let session = &mut self.session;
        // A `toolUseResult` that is salvaged from a torn line has an `agentId` too, but no type.
        let named = row.kind.as_ref().and(row.agent_id.as_deref()).or(file.owner);
        let key = match &row.uuid {
            Some(uuid) => Key::new(uuid),
            None => Key::new(session.id).and(named.unwrap_or_default()).nth(file.rows),
        };
        if kind == Kind::Assistant {
            file.copying = row.copied_from(session.id).is_some();
        }
        // A file never begins with a compaction or a result of its own.
        let inherited = file.rows == 1
            || file.copying
            || row.timestamp.is_some_and(|time| Some(time) < self.started);
        let line = Line { at, key, time: row.timestamp, inherited };

        if named == Some(side_call::PSEUDO_AGENT) {
            return self.main.side_row(line, kind, row, session, out);
        }
        let agent = if file.owner.is_some() || row.is_sidechain == Some(true) {
            let id = named.unwrap_or_else(|| self.chains.agent_of(row));
            match self.subagents.get_mut(id) {
                Some(agent) => agent,
                None => {
                    let agent = Agent::subagent(id, std::mem::take(&mut file.sidecar));
                    self.subagents.entry(id.to_owned()).or_insert(agent)
                }
            }
        } else {
            &mut self.main
        };
        agent.row(line, kind, row, session, out);
    }
}
