//! Walks a session file: its summarizing calls, its history, and then its subagents' histories.

use std::collections::{HashMap, HashSet};

use harnesslens_adapter_api::event::{Event, SessionMeta, ToolKind};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{At, Key, Record, Sink, Source, Str};

use crate::exchange::Turn;
use crate::record::{Entry, IdeState, Session};
use crate::subagent::Roster;
use crate::{discover, usage};

/// What the file records beside its main history.
pub(crate) struct SideRecords<'a> {
    /// The request ids of the summarizing calls whose usage is known.
    pub summarizations: HashSet<Str<'a>>,
    pub subagents: Roster<'a>,
}

/// What is remembered from one entry of an agent's history to the next.
pub(crate) struct Agent<'a> {
    /// `None` is the main agent.
    pub id: Option<String>,
    pub calls: HashMap<Str<'a>, Call>,
    key: Key,
    /// The folders that were last reported.
    folders: Vec<Str<'a>>,
}

/// A tool call, whose result comes with a later request.
pub(crate) struct Call {
    pub key: Key,
    pub kind: ToolKind,
    pub child_agent_id: Option<String>,
    pub is_answered: bool,
}

impl Call {
    pub fn new(key: Key, kind: ToolKind) -> Self {
        Self { key, kind, child_agent_id: None, is_answered: false }
    }
}

pub(crate) fn session(
    source: &Source,
    record: Record<'_>,
    out: &mut Sink<'_>,
) -> Result<(), json::Error> {
    let session: Session<'_> = record.parse(out)?;
    let file = record.at;
    let id = session.session_id.filter(|id| !id.is_empty());
    let id = id.unwrap_or_else(|| discover::named_id(&source.path).0.into());
    let subagents = Roster::parse(&session.sub_agents.unwrap_or_default(), &id, file, out);
    let mut side = SideRecords { summarizations: HashSet::new(), subagents };

    out.enter(&id, None);
    let mut main = Agent::new(None, Key::new(&id));
    main.introduce(file, SessionMeta::new(), &session.chat_history, out);
    for (index, raw) in session.summarizations.into_iter().flatten().enumerate() {
        let at = out.part(file, format!("/summarizations/{index}"));
        match usage::summarization(raw, main.key.nth(index as u64), at, out) {
            Ok(request_id) => side.summarizations.extend(request_id),
            Err(error) => out.reject(at, &error),
        }
    }
    main.read(file, "", &session.chat_history, &mut side, out);

    while let Some(subagent) = side.subagents.take() {
        out.enter(&id, Some(&subagent.id));
        // A fork copies its subagents too, so their keys leave the session out.
        let key = Key::new(&subagent.id);
        let mut agent = Agent::new(Some(subagent.id), key);
        let pointer = format!("/subAgents/{}", subagent.index);
        agent.introduce(subagent.at, subagent.origin, &subagent.history, out);
        agent.read(subagent.at, &pointer, &subagent.history, &mut side, out);
    }
    Ok(())
}

impl<'a> Agent<'a> {
    fn new(id: Option<String>, key: Key) -> Self {
        Self { id, key, calls: HashMap::new(), folders: Vec::new() }
    }

    /// Emits the first `session_meta`, with the folders and the time of the first entry.
    fn introduce(
        &mut self,
        at: At,
        meta: SessionMeta<'a>,
        history: &[Raw<'a>],
        out: &mut Sink<'_>,
    ) {
        let first = history.iter().find_map(|raw| json::parse::<Entry<'_>>(raw.as_str()).ok());
        let meta = match first.iter().flat_map(Entry::ide_states).next() {
            Some(state) => self.locate(meta, state),
            None => meta,
        };
        out.emit(at, Event::new(self.key, meta).time(first.and_then(|first| first.time())));
    }

    fn locate(&mut self, meta: SessionMeta<'a>, state: &IdeState<'a>) -> SessionMeta<'a> {
        self.folders = state.paths().cloned().collect();
        let mut seen = HashSet::new();
        let distinct = self.folders.iter().filter(|&path| seen.insert(path)).cloned();
        meta.workspaces(distinct).repository(state.repository().cloned())
    }

    /// Reads the history of the record `owner`, which stands at `pointer`.
    fn read(
        &mut self,
        owner: At,
        pointer: &str,
        history: &[Raw<'a>],
        side: &mut SideRecords<'a>,
        out: &mut Sink<'_>,
    ) {
        for (index, &raw) in history.iter().enumerate() {
            let at = out.part(owner, format!("{pointer}/chatHistory/{index}"));
            match out.parse(at, "", raw) {
                Ok(entry) => {
                    let turn = Turn::new(&entry, at, || self.key.nth(index as u64));
                    self.follow_folders(&entry, &turn, out);
                    turn.read(self, side, out);
                }
                Err(error) => out.reject(at, &error),
            }
        }
    }

    fn follow_folders(&mut self, entry: &Entry<'a>, turn: &Turn<'_, 'a>, out: &mut Sink<'_>) {
        for (state, number) in entry.ide_states().zip(0..) {
            if state.paths().next().is_some() && !state.paths().eq(&self.folders) {
                let key = self.key.with(turn.key).nth(number);
                turn.emit(Event::new(key, self.locate(SessionMeta::new(), state)), out);
            }
        }
    }
}
