//! Goes through a session's agents, from the main one down.

use std::collections::HashSet;
use std::path::Path;

use harnesslens_adapter_api::event::SessionMeta;
use harnesslens_adapter_api::{Emitter, Key, Sink};

use crate::folder::Folder;
use crate::read;
use crate::session::Session;
use crate::subagents::Identity;

pub fn read(state: &Path, out: &mut Sink<'_>) {
    let folder = Folder { state: state.to_owned() };
    let top = folder.session();
    let agent_id = (top.state != folder.state).then(|| folder.id());
    let mut session = Session::new(top.id(), top.family());
    read_agent(&mut session, Identity::new(folder, agent_id), out);
}

fn read_agent(session: &mut Session, identity: Identity, out: &mut Sink<'_>) {
    if !session.agents_read.insert(identity.folder.id()) || out.is_closed() {
        return;
    }
    out.enter(&session.id, identity.agent_id.as_deref());
    let (subagents, repeated) = read::read(session, &identity, out);

    session.repeated.push(repeated);
    for subagent in subagents {
        read_agent(session, subagent, out);
    }
    let mut lost_agents = HashSet::new();
    for call in session.repeated.pop().unwrap_or_default().rest() {
        out.enter(&session.id, Some(&call.used_for));
        if lost_agents.insert(call.used_for.clone()) {
            let meta = SessionMeta::new().parent_agent_id(identity.agent_id.as_deref());
            let key = Key::new(&session.id).and(&call.used_for);
            Emitter::new(call.at, key, call.time).emit(meta, None, out);
            out.not_recorded(call.at, "the messages and tool calls of a subagent");
        }
        session.take_repeated(&call.id);
        session.count(call, true, out);
    }
}
