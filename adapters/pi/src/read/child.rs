//! Reads the subagents that have files of their own.
//!
//! Each is read where a tool's result first names it, so that the sum in that result can be
//! compared with the file. Those that nothing names are read last. A fork of the session names the
//! same files, and reads them again as copies.

use std::collections::HashMap;
use std::path::PathBuf;

use harnesslens_adapter_api::event::SessionMeta;
use harnesslens_adapter_api::{Sink, Timestamp, Usage};

use super::Reader;
use super::message::Agent;
use crate::family::{Child, Family};
use crate::{layout, mend};

/// Reads `child`, unless that has been done, and returns the usage of its events.
///
/// `origin` says what started it, and `time` is that of the record which names it.
pub fn read(
    family: &mut Family<'_>,
    child: Child,
    origin: SessionMeta<'_>,
    depth: usize,
    time: Option<Timestamp>,
    out: &mut Sink<'_>,
) -> Usage {
    if let Some(usage) = family.file(child).usage {
        return usage;
    }
    // Marked as read first, because a file may name itself.
    family.set_usage(child, Usage::new());
    let file = family.file(child);
    let path = file.path.clone();
    let id = file.session_id.clone();
    let agent = Agent::subagent(family.session_id, &id, file.agent_id.clone(), depth);
    agent.enter(out);
    if (file.is_in_own_folder || !family.is_copied(time)) && id != family.session_id {
        mend::former_session(&id, out);
    }
    let usage = Reader::new(&path, agent, Some(origin)).read(family, out);
    family.set_usage(child, usage);
    usage
}

/// Reads the files that no result has named.
pub fn read_rest(family: &mut Family<'_>, out: &mut Sink<'_>) {
    let mut by_folder: HashMap<PathBuf, String> = HashMap::new();
    for child in family.children() {
        let file = family.file(child);
        by_folder.insert(layout::folder_of(&file.path), file.agent_id.clone());
    }
    for child in family.children() {
        let mut folders = family.file(child).path.ancestors().skip(1);
        let parent = folders.find_map(|folder| by_folder.get(folder));
        let origin = SessionMeta::new().parent_agent_id(parent.map(String::as_str));
        read(family, child, origin, 1, None, out);
    }
}
