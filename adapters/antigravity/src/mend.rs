//! Corrects the rows that the first release of the adapter left in stored exports.

use std::collections::HashMap;

use harnesslens_adapter_api::event::Kind;
use harnesslens_adapter_api::{Emitter, Sink};

use crate::family::Family;
use crate::record::Step;

/// The types of result that the first release exported as `unknown`.
const ONCE_UNKNOWN: [&str; 9] = [
    "BROWSER_SUBAGENT",
    "CODE_SEARCH",
    "COMMAND_STATUS",
    "FIND",
    "LIST_RESOURCES",
    "MCP_TOOL",
    "READ_RESOURCE",
    "READ_TERMINAL",
    "VIEW_CODE_ITEM",
];

pub(crate) fn step(step: &Step<'_>, emitter: Emitter<'_>, out: &mut Sink<'_>) {
    if out.wants().retractions && ONCE_UNKNOWN.contains(&&*step.native_type) {
        emitter.retract(Kind::Unknown, out);
    }
}

/// The members that the first release put in another session, with that session. Below a cycle of
/// parents, each conversation went to the least id among itself and its ancestors.
pub(crate) fn former_sessions(family: &Family) -> HashMap<&str, &str> {
    let mut former = HashMap::<&str, &str>::new();
    let Some(head) = family.members.first().filter(|_| family.is_cycle) else { return former };
    for member in &family.members {
        let above = member.parent.as_deref().and_then(|parent| former.get(parent).copied());
        let session = above.unwrap_or(&head.id).min(&member.id);
        if session != head.id {
            former.insert(&member.id, session);
        }
    }
    former
}
