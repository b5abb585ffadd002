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
            .workspaces(known(&self.cwd))
            .branch(known(&self.branch))
            .harness_version(known(&self.version))
            .parent_session_id(known(&self.parent_session))
    }
}

/// Takes in a recorded fact, and says whether it is new.
fn update(fact: &mut String, recorded: Option<&str>) -> bool {
    let news = recorded.filter(|recorded| !recorded.is_empty() && recorded != fact);
    news.map(|news| news.clone_into(fact)).is_some()
}

fn known(fact: &str) -> Option<&str> {
    (!fact.is_empty()).then_some(fact)
}
