//! What the rows of an agent say about where and with what it ran.

use harnesslens_adapter_api::event::SessionMeta;

use crate::record::Row;
use crate::release::Release;

/// What the last `session_meta` said.
#[derive(Default)]
pub(crate) struct Facts {
    cwd: String,
    branch: String,
    version: String,
    parent_session: String,
    /// Parsed from `version`.
    pub release: Option<Release>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Change {
    None,
    Branch,
    Other,
}

impl Facts {
    pub(crate) fn update(&mut self, row: &Row<'_>, parent_session: Option<&str>) -> Change {
        let new_branch = update(&mut self.branch, row.git_branch.as_deref());
        let new_version = update(&mut self.version, row.version.as_deref());
        let new_cwd = update(&mut self.cwd, row.cwd.as_deref());
        let new_parent = update(&mut self.parent_session, parent_session);
        if new_version {
            self.release = Release::parse(&self.version);
        }
        if new_branch {
            Change::Branch
        } else if new_version || new_cwd || new_parent {
            Change::Other
        } else {
            Change::None
        }
    }

    pub(crate) fn meta(&self) -> SessionMeta<'_> {
        SessionMeta::new()
            .workspaces(non_empty(&self.cwd))
            .branch(non_empty(&self.branch))
            .harness_version(non_empty(&self.version))
            .parent_session_id(non_empty(&self.parent_session))
    }
}

/// Stores a recorded value, and says whether it differs from the last.
fn update(fact: &mut String, recorded: Option<&str>) -> bool {
    let Some(recorded) = recorded else { return false };
    let is_new = !recorded.is_empty() && recorded != fact;
    if is_new {
        recorded.clone_into(fact);
    }
    is_new
}

fn non_empty(fact: &str) -> Option<&str> {
    if fact.is_empty() { None } else { Some(fact) }
}
