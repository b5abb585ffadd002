//! Walks a session file: its summarizing calls, its history, and then its subagents' histories.

use std::collections::HashSet;

use harnesslens_adapter_api::event::SessionMeta;
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{At, Emitter, Key, Record, Sink, Source};

use crate::agent::{Agent, SideRecords};
use crate::exchange::Turn;
use crate::record::{Entry, Session};
use crate::subagent::SubagentQueue;
use crate::{discover, usage};

pub(crate) fn session(
    source: &Source,
    record: Record<'_>,
    out: &mut Sink<'_>,
) -> Result<(), json::Error> {
    let session: Session<'_> = record.parse(out)?;
    let file = record.at;
    let id = session.session_id.filter(|id| !id.is_empty());
    let id = id.unwrap_or_else(|| discover::named_id(&source.path).0.into());
    let subagents = SubagentQueue::parse(&session.sub_agents.unwrap_or_default(), &id, file, out);
    let mut side = SideRecords { summarizations: HashSet::new(), subagents };

    out.enter(&id, None);
    out.title(session.custom_title.or(session.title));
    let mut main = Agent::new(None, Key::new(&id));
    announce(&mut main, file, SessionMeta::new(), &session.chat_history, out);
    for (index, raw) in session.summarizations.into_iter().flatten().enumerate() {
        let at = out.part(file, format!("/summarizations/{index}"));
        match usage::summarization(raw, main.key.nth(index as u64), at, out) {
            Ok(request_id) => side.summarizations.extend(request_id),
            Err(error) => out.reject(at, &error),
        }
    }
    read_history(&mut main, file, "", &session.chat_history, &mut side, out);

    while let Some(subagent) = side.subagents.take() {
        out.enter(&id, Some(&subagent.id));
        // A fork copies its subagents too, so their keys leave the session out.
        let key = Key::new(&subagent.id);
        let mut agent = Agent::new(Some(subagent.id), key);
        let pointer = format!("/subAgents/{}", subagent.index);
        announce(&mut agent, subagent.at, subagent.origin, &subagent.history, out);
        read_history(&mut agent, subagent.at, &pointer, &subagent.history, &mut side, out);
    }
    Ok(())
}

/// Emits the first `session_meta`, with the folders and the time of the first entry.
fn announce<'a>(
    agent: &mut Agent<'a>,
    at: At,
    meta: SessionMeta<'a>,
    history: &[Raw<'a>],
    out: &mut Sink<'_>,
) {
    let first = history.iter().find_map(|raw| raw.parse::<Entry<'_>>().ok());
    let meta = match first.iter().flat_map(Entry::ide_states).next() {
        Some(state) => agent.move_to(meta, state),
        None => meta,
    };
    let time = first.and_then(|first| first.time());
    Emitter::new(at, agent.key, time).emit(meta, None, out);
}

/// Reads the history of the record `owner`, which stands at `pointer`.
fn read_history<'a>(
    agent: &mut Agent<'a>,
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
                let turn = Turn::new(&entry, at, || agent.key.nth(index as u64));
                announce_moves(agent, &entry, turn.emitter, out);
                turn.read(agent, side, out);
            }
            Err(error) => out.reject(at, &error),
        }
    }
}

fn announce_moves<'a>(
    agent: &mut Agent<'a>,
    entry: &Entry<'a>,
    emitter: Emitter<'_>,
    out: &mut Sink<'_>,
) {
    for (state, number) in entry.ide_states().zip(0..) {
        if state.paths().next().is_some() && !state.paths().eq(&agent.folders) {
            let key = agent.key.with(emitter.key).nth(number);
            emitter.key(key).emit(agent.move_to(SessionMeta::new(), state), None, out);
        }
    }
}
