//! Goes through the files of a source, and hands each row to the agent that it belongs to.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use harnesslens_adapter_api::{At, Emitter, Entry, Key, Record, Sink, Source, json, skip_reason};

use crate::agent::Agent;
use crate::chains::Chains;
use crate::cost::Costs;
use crate::family::Family;
use crate::layout::{self, ANY_DEPTH};
use crate::part::{self, Contents};
use crate::progress::Progress;
use crate::record::Row;
use crate::row_kind::RowKind;
use crate::session::Session;
use crate::side_call::{self, SideCalls};
use crate::sidecar::Sidecar;
use crate::title::Titles;
use crate::usage::SeenCalls;
use crate::{agent_id, mend, warm_up};

struct Reader<'s> {
    session: Session<'s>,
    source: &'s Source,
    main: Agent,
    subagents: BTreeMap<String, Agent>,
    /// Those of them that have rows in the file that is being read.
    in_file: BTreeSet<String>,
    chains: Chains,
    costs: Costs,
    titles: Titles,
}

/// The state of the file that is being read.
struct Transcript<'p> {
    /// The subagent whose file this is, going by its path.
    owner: Option<&'p str>,
    sidecar: Sidecar,
    /// How many rows have been read, bookkeeping aside.
    rows: u64,
    /// Whether any of them was part of the conversation.
    has_begun: bool,
    /// Whether the latest reply names another session as its own.
    copying: bool,
}

pub(crate) fn read(source: &Source, out: &mut Sink<'_>) {
    let stem = source.path.file_stem().unwrap_or_default().to_string_lossy();
    let id = source.session_id.as_deref().unwrap_or(&stem);
    let contents = Contents::from_source(source);
    let entries = match contents.subagents(&source.path) {
        Some(folder) => out.walk(&folder, ANY_DEPTH),
        None => Vec::new(),
    };
    let mut reader = Reader::new(id, source, &entries);
    if contents != Contents::Folder {
        reader.file(&source.path, |_| true, out);
    }
    reader.folder(&entries, contents, out);
    reader.finish(out);
}

impl<'s> Reader<'s> {
    /// `entries` are those below the session's `subagents/`.
    fn new(id: &'s str, source: &'s Source, entries: &[Entry]) -> Self {
        let mut own_files = HashMap::new();
        for entry in entries {
            if let Some(agent) = layout::agent_named(&entry.path) {
                own_files.insert(agent, entry.path.clone());
            }
        }
        let session = Session {
            id,
            family: Family::default(),
            side_calls: SideCalls::default(),
            progress: Progress::new(&source.path, own_files),
            calls: SeenCalls::new(part::reused_ids(source)),
        };
        Self {
            session,
            source,
            main: Agent::default(),
            subagents: BTreeMap::new(),
            in_file: BTreeSet::new(),
            chains: Chains::default(),
            costs: Costs::default(),
            titles: Titles::default(),
        }
    }

    fn folder(&mut self, entries: &[Entry], contents: Contents, out: &mut Sink<'_>) {
        let listed: HashSet<_> = entries.iter().map(|entry| entry.path.as_os_str()).collect();
        for entry in entries.iter().filter(|entry| layout::is_side_transcript(entry)) {
            if !layout::is_aside_history(entry) {
                self.file(&entry.path, |path| listed.contains(path.as_os_str()), out);
                continue;
            }
            out.pass_over(&entry.path, "aside_history");
            if contents != Contents::Folder {
                mend::aside_history(&entry.path, self.session.id, out);
            }
        }
    }

    fn file(&mut self, path: &Path, may_exist: impl Fn(&Path) -> bool, out: &mut Sink<'_>) {
        let owner = if layout::is_nested(path) { layout::agent_named(path) } else { None };
        let owner = owner.as_deref();
        let mut sidecar = Sidecar::default();
        if owner.is_some() {
            let sidecar_path = path.with_extension("meta.json");
            if may_exist(&sidecar_path) {
                sidecar = Sidecar::read(&sidecar_path, out);
            }
        }
        let mut transcript =
            Transcript { owner, sidecar, rows: 0, has_begun: false, copying: false };
        out.lines(path, "transcript", |record, out| self.record(record, &mut transcript, out));
        for id in std::mem::take(&mut self.in_file) {
            if let Some(agent) = self.subagents.get_mut(&id) {
                agent.finish(&mut self.session, out);
            }
        }
        self.main.finish(&mut self.session, out);
        self.costs.release(None, self.session.id, out);
        self.titles.report(self.session.id, out);
    }

    fn finish(mut self, out: &mut Sink<'_>) {
        let Session { id: session, family, side_calls, progress, .. } = &mut self.session;
        for id in self.subagents.keys() {
            if agent_id::writes_summary(id) {
                side_calls.add_summary_call();
            }
        }
        side_calls.finish(session, out);
        progress.finish(session, out);
        for (id, agent) in &self.subagents {
            if let Some(first_row) = agent.first_row {
                family.link(session, id, &agent.sidecar, first_row, out);
            }
        }
        family.report_lost(
            |id| self.subagents.contains_key(id) || progress.knows(id),
            &self.source.path,
            out,
        );
    }

    fn record(
        &mut self,
        record: Record<'_>,
        file: &mut Transcript<'_>,
        out: &mut Sink<'_>,
    ) -> Result<(), json::Error> {
        let json = record.raw().as_str();
        // Rows of the conversation start with this key. The others are most of the bytes in a new
        // release and have `type` near their start, so they can be skipped without being parsed.
        if !json.starts_with(r#"{"parentUuid""#) {
            match RowKind::from_line(record.find_str(&["type"]).as_deref(), json) {
                kind @ (RowKind::Bookkeeping(_) | RowKind::QueueOperation | RowKind::CostState) => {
                    self.bookkeeping(record, kind, file, out);
                    return Ok(());
                }
                // A state line may use `Row`'s keys for other types of value, so do not warn.
                RowKind::State => {
                    self.row(record.at, RowKind::State, &json::skim(json)?, file, out);
                    return Ok(());
                }
                _ => {}
            }
        }
        // Borrow the row: it is so large that moving it out of its `Result` is measurably slower.
        let parsed = record.skim::<Row<'_>>(out);
        let row = parsed.as_ref().map_err(Clone::clone)?;
        match RowKind::from_line(row.kind.as_deref(), json) {
            kind @ (RowKind::Bookkeeping(_) | RowKind::QueueOperation | RowKind::CostState) => {
                self.bookkeeping(record, kind, file, out);
            }
            RowKind::Progress => return self.progress(record.at, row, file, out),
            kind => self.row(record.at, kind, row, file, out),
        }
        Ok(())
    }

    fn bookkeeping(
        &mut self,
        record: Record<'_>,
        kind: RowKind,
        file: &Transcript<'_>,
        out: &mut Sink<'_>,
    ) {
        match kind {
            RowKind::Bookkeeping(reason) => {
                if reason == skip_reason::LABEL && file.owner.is_none() && out.wants().titles {
                    self.titles.note(record);
                }
                out.skip(record.at, reason);
            }
            _ if file.owner.is_some() => out.skip(record.at, skip_reason::ECHO),
            RowKind::CostState if !file.has_begun => out.skip(record.at, "running_total"),
            RowKind::CostState => self.costs.total(record, self.session.id, &self.source.path, out),
            _ => self.main.queue_operation(record, out),
        }
    }

    /// Whether `row` is a fork's copy of its parent's row. Side files stay with the parent, so
    /// their absence is not reported for such a row.
    fn is_inherited(&self, row: &Row<'_>, file: &Transcript<'_>) -> bool {
        // This matters only for a compaction or a result, and one that opens a file is a copy.
        !file.has_begun
            || file.copying
            || row.timestamp.is_some_and(|time| Some(time) < self.source.started)
    }

    fn row(
        &mut self,
        at: At,
        kind: RowKind,
        row: &Row<'_>,
        file: &mut Transcript<'_>,
        out: &mut Sink<'_>,
    ) {
        file.rows += 1;
        // A `toolUseResult` that is salvaged from a torn line has an `agentId` too, but no type.
        let named = match &row.agent_id {
            Some(id) if row.kind.is_some() => Some(&**id),
            _ => file.owner,
        };
        let key = match &row.uuid {
            Some(uuid) => Key::new(uuid),
            None => Key::new(self.session.id).and(named.unwrap_or_default()).nth(file.rows),
        };
        if file.owner.is_none() {
            self.costs.row(row, self.session.id, out);
        }
        if kind == RowKind::Assistant {
            let copied_from = row.copied_from(self.session.id);
            file.copying = copied_from.is_some();
            if file.owner.is_none() {
                self.costs.reply(row, copied_from);
            }
        }
        let emitter = Emitter::new(at, key, row.timestamp);
        let is_inherited = self.is_inherited(row, file);
        file.has_begun |= kind != RowKind::State;

        let session = &mut self.session;
        if named == Some(side_call::PSEUDO_AGENT) {
            return self.main.side_row(emitter, kind, row, session, out);
        }
        let agent = if file.owner.is_some() || row.is_sidechain == Some(true) {
            let id = named.unwrap_or_else(|| self.chains.agent_of(row));
            if !self.in_file.contains(id) {
                self.in_file.insert(id.to_owned());
            }
            match self.subagents.get_mut(id) {
                Some(agent) => agent,
                None => {
                    if warm_up::is_task(row) {
                        warm_up::emit_main_agent(emitter, session.id, &self.source.path, out);
                    }
                    let agent = Agent::subagent(id, std::mem::take(&mut file.sidecar));
                    self.subagents.entry(id.to_owned()).or_insert(agent)
                }
            }
        } else {
            &mut self.main
        };
        agent.announce(emitter, row, session.id, out);
        agent.row(emitter, kind, row, is_inherited, session, out);
    }

    /// Reads the row of a subagent that `outer` repeats, unless the subagent's own file has it.
    fn progress(
        &mut self,
        at: At,
        outer: &Row<'_>,
        file: &Transcript<'_>,
        out: &mut Sink<'_>,
    ) -> Result<(), json::Error> {
        out.skip(at, skip_reason::ECHO);
        let Some((id, repeated)) = outer.repeated_row() else { return Ok(()) };
        let is_inherited = self.is_inherited(outer, file);
        let session = &mut self.session;
        if !session.progress.knows(id) {
            let uuid = repeated.get_str(&["uuid"]);
            session.progress.add_agent(id, uuid.as_deref(), out);
            if let Some(call) = &outer.parent_tool_use_id {
                session.family.add_progress_call(id, call);
            }
        }
        // `outer` is never older than the row that it repeats, so most rows need not be parsed.
        if session.progress.is_in_own_file(id, outer.timestamp) {
            return Ok(());
        }
        let row: Row<'_> = out.parse(at, "data.message", repeated)?;
        let kind = RowKind::from_line(row.kind.as_deref(), repeated.as_str());
        let time = row.timestamp.or(outer.timestamp);
        let gives_events = kind.is_conversation() || kind == RowKind::Unknown;
        if !gives_events || session.progress.is_in_own_file(id, time) {
            return Ok(());
        }
        let key = match row.uuid.as_ref().or(outer.uuid.as_ref()) {
            Some(uuid) => Key::new(uuid),
            None => Key::new(session.id).and(id).and("progress").nth(at.line().unwrap_or(0)),
        };
        let emitter = Emitter::new(at, key, time);
        session.progress.add_row(id, at, is_inherited, row.message.as_ref());
        self.in_file.insert(id.to_owned());
        let agent = self.subagents.entry(id.to_owned());
        let agent = agent.or_insert_with(|| Agent::subagent(id, Sidecar::default()));
        agent.announce(emitter, outer, session.id, out);
        agent.row(emitter, kind, &row, is_inherited, session, out);
        Ok(())
    }
}
