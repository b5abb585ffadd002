//! The sessions and agents that a pass has met.

use std::cmp::Reverse;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use harnesslens_adapter_api::Timestamp;
use harnesslens_adapter_api::event::{Body, Origin, SessionMeta};
use harnesslens_adapter_api::wire::Scope;
use typed_index_collections::TiVec;

use crate::index::{AgentIndex, HarnessIndex, SessionIndex};
use crate::privacy::Excerpt;
use crate::select::{Components, Selection, Workspace};

/// A top-level session, with its subagents.
#[derive(Debug, Default)]
pub struct Session {
    pub harness: HarnessIndex,
    pub id: Arc<str>,
    /// In the order in which they were recorded.
    pub workspaces: Vec<Arc<str>>,
    /// The hash of its workspace's path, where only that is recorded.
    workspace_sha256: Option<Arc<str>>,
    pub repository: Option<Arc<str>>,
    /// Its repository's remote, where `repository` is a folder.
    pub remote: Option<Arc<str>>,
    /// Only if titles were asked for.
    pub title: Option<Box<Title>>,
    /// The main agent's latest.
    pub branch: Option<Arc<str>>,
    /// The main agent's latest.
    pub harness_version: Option<Arc<str>>,
    pub parent_session_id: Option<Arc<str>>,
    /// The id by which its harness resumes it, if that is another.
    pub resume_id: Option<Arc<str>>,
    /// When its first source was begun, or else the time of its first event.
    pub started: Option<Timestamp>,
    /// The time of its last activity that is no copy, in the time window or not.
    pub last_active: Option<Timestamp>,
    /// Whether its main agent was prompted or replied, in a copy or not, or any agent did work
    /// that is counted.
    pub has_conversation: bool,
    /// Whether its main agent has any event. If not, that transcript is gone.
    pub has_main_agent: bool,
    /// Those in the time window that are no copies.
    pub model_calls: u64,
    /// Whether it has an event of its own in the time window.
    pub in_window: bool,
    /// Whether it has one that the time window leaves out.
    pub cut_by_window: bool,
    /// Its totals of tokens that an edge of the time window divides.
    pub(super) totals_across_window: u64,
    /// Those in the time window that the observer's periods divide.
    pub(super) totals_across_periods: u64,
    /// Whether one of its workspaces is in the selected folder.
    pub in_workspace: bool,
    /// Whether its figures are known to lack a part.
    pub partial: bool,
    /// Whether a stored event that is counted says so.
    pub(super) stored_as_partial: bool,
    /// Whether it belongs in the result. Final once the pass has ended.
    pub selected: bool,
}

impl Session {
    pub(super) fn is_in(&self, workspace: &Workspace) -> bool {
        let hash = self.workspace_sha256.as_deref();
        self.in_workspace || hash.is_some_and(|hash| workspace.has_hash(hash))
    }
}

#[derive(Debug)]
pub struct Title {
    pub text: Excerpt,
    pub(super) origin: TitleOrigin,
}

/// A later one is preferred.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TitleOrigin {
    CopiedPrompt,
    Prompt,
    Recorded,
}

/// A session's main agent, or one of its subagents.
#[derive(Debug, Default)]
pub struct Agent {
    pub session: SessionIndex,
    /// `None` for the main agent.
    pub id: Option<Arc<str>>,
    pub agent_type: Option<Arc<str>>,
    pub parent_agent_id: Option<Arc<str>>,
    pub parent_call_id: Option<Arc<str>>,
    /// As of its latest event.
    pub branch: Option<Arc<str>>,
}

/// Shares the names that recur, such as tools, branches and workspaces.
#[derive(Debug, Default)]
pub struct Names(HashSet<Arc<str>>);

impl Names {
    pub fn get(&mut self, name: &str) -> Arc<str> {
        self.0.get(name).cloned().unwrap_or_else(|| {
            let name: Arc<str> = name.into();
            self.0.insert(Arc::clone(&name));
            name
        })
    }

    /// Replaces `known` with `name`, unless that is absent or empty.
    fn update(&mut self, known: &mut Option<Arc<str>>, name: Option<&str>) {
        if let Some(name) = name.filter(|name| !name.is_empty()) {
            *known = Some(self.get(name));
        }
    }
}

#[derive(Debug, Default)]
pub struct SessionTable {
    sessions: TiVec<SessionIndex, Session>,
    agents: TiVec<AgentIndex, Agent>,
    session_indexes: HashMap<(HarnessIndex, Arc<str>), SessionIndex>,
    agent_indexes: HashMap<(SessionIndex, Option<Arc<str>>), AgentIndex>,
    /// What the sessions' `workspaces` hold.
    known_workspaces: HashSet<(SessionIndex, Arc<str>)>,
    pub(super) names: Names,
}

impl SessionTable {
    pub fn sessions(&self) -> impl Iterator<Item = (SessionIndex, &Session)> {
        self.sessions.iter_enumerated()
    }

    pub(super) fn sessions_mut(&mut self) -> impl Iterator<Item = &mut Session> {
        self.sessions.iter_mut()
    }

    pub(super) fn session_count(&self) -> usize {
        self.sessions.len()
    }

    pub fn session_of(&self, agent: AgentIndex) -> &Session {
        &self[self[agent].session]
    }

    /// The ids of the selected sessions in which a subagent's id starts with `start`.
    pub fn sessions_with_subagent(&self, start: &str) -> Vec<String> {
        let mut ids = Vec::new();
        for agent in &self.agents {
            let session = &self[agent.session];
            if session.selected && agent.id.as_ref().is_some_and(|id| id.starts_with(start)) {
                ids.push(session.id.to_string());
            }
        }
        ids
    }

    /// Leaves out every session but the `kept`.
    pub fn keep_only(&mut self, kept: impl IntoIterator<Item = SessionIndex>) {
        for session in &mut self.sessions {
            session.selected = false;
        }
        for index in kept {
            self[index].selected = true;
        }
    }

    /// When a session in `workspace`, or else any, was last active.
    pub(super) fn last_activity(&self, workspace: Option<&Workspace>) -> Option<Timestamp> {
        let held = self.sessions.iter().filter(|it| workspace.is_none_or(|own| it.is_in(own)));
        held.filter_map(|session| session.last_active).max()
    }

    pub fn any_selected(&self) -> bool {
        self.sessions.iter().any(|session| session.selected)
    }

    /// The selected sessions that hold a conversation. They are the ones that are counted and listed.
    pub fn newest_first(&self) -> Vec<SessionIndex> {
        let mut listed: Vec<_> = self.sessions.keys().collect();
        listed.retain(|&index| self[index].selected && self[index].has_conversation);
        listed.sort_by_key(|&index| {
            let session = &self[index];
            (Reverse(session.started), session.harness, &session.id)
        });
        listed
    }

    /// Finds or adds the agent of `scope`. A new session is `selected` at first if `is_wanted`.
    pub(super) fn enter(
        &mut self,
        harness: HarnessIndex,
        scope: &Scope<'_>,
        is_wanted: impl FnOnce() -> bool,
    ) -> AgentIndex {
        let id = Arc::<str>::from(&*scope.session_id);
        let session =
            *self.session_indexes.entry((harness, Arc::clone(&id))).or_insert_with(|| {
                self.sessions.push_and_get_key(Session {
                    harness,
                    id,
                    selected: is_wanted(),
                    ..Session::default()
                })
            });
        let id = scope.agent_id.as_deref().map(Arc::from);
        *self.agent_indexes.entry((session, id.clone())).or_insert_with(|| {
            self.agents.push_and_get_key(Agent { session, id, ..Agent::default() })
        })
    }

    /// Takes note of what an event says about its session and agent.
    pub(super) fn note(&mut self, index: AgentIndex, body: &Body<'_>, replayed: bool) {
        let session = self[index].session;
        let is_main = self[index].id.is_none();
        self[session].has_main_agent |= is_main;
        let counts = is_main || !replayed;
        self[session].has_conversation |= match body {
            Body::SessionMeta(meta) => return self.describe(index, meta),
            Body::UserMessage(message) if is_main => message.origin != Origin::Harness,
            Body::ModelResponse(_) | Body::ToolCall(_) => counts,
            Body::UsageReport(report) => !replayed && report.usage.total() > Some(0),
            _ => counts && body.is_human_prompt(),
        };
    }

    fn describe(&mut self, index: AgentIndex, meta: &SessionMeta<'_>) {
        let agent = &mut self.agents[index];
        let session = &mut self.sessions[agent.session];
        let names = &mut self.names;
        for workspace in meta.workspaces.iter().filter(|workspace| !workspace.is_empty()) {
            let workspace = names.get(workspace);
            if self.known_workspaces.insert((agent.session, Arc::clone(&workspace))) {
                session.workspaces.push(workspace);
            }
        }
        if let (None, Some(repository)) = (&session.repository, &meta.repository) {
            session.repository = Some(names.get(repository));
        }
        if session.remote.is_none() {
            names.update(&mut session.remote, meta.remote.as_deref());
        }
        names.update(&mut session.workspace_sha256, meta.workspace_sha256.as_deref());
        names.update(&mut agent.agent_type, meta.agent_type.as_deref());
        names.update(&mut agent.parent_agent_id, meta.parent_agent_id.as_deref());
        names.update(&mut agent.parent_call_id, meta.parent_call_id.as_deref());
        names.update(&mut agent.branch, meta.branch.as_deref());
        if agent.id.is_none() {
            names.update(&mut session.branch, meta.branch.as_deref());
            names.update(&mut session.harness_version, meta.harness_version.as_deref());
            names.update(&mut session.parent_session_id, meta.parent_session_id.as_deref());
            names.update(&mut session.resume_id, meta.resume_id.as_deref());
        }
    }

    /// Gives the sessions of one folder the same spelling of it, the first, so that they are
    /// grouped together. Windows programs write `C:` and `c:` by turns.
    pub(super) fn unify_spellings(&mut self) {
        let mut first_spellings: HashMap<Components, Arc<str>> = HashMap::default();
        let mut unified: HashMap<Arc<str>, Arc<str>> = HashMap::default();
        for session in &mut self.sessions {
            for path in session.workspaces.iter_mut().take(1).chain(&mut session.repository) {
                let first = unified.entry(Arc::clone(path)).or_insert_with_key(|path| {
                    Arc::clone(
                        first_spellings.entry(Components::parse(path)).or_insert(Arc::clone(path)),
                    )
                });
                *path = Arc::clone(first);
            }
        }
    }

    /// Settles which sessions are selected, and returns those left out for having no workspace.
    pub(super) fn select(&mut self, selection: &Selection) -> HashSet<SessionIndex> {
        let mut without_workspace = HashSet::default();
        for (index, session) in self.sessions.iter_mut_enumerated() {
            let in_window = session.in_window || !selection.window.is_bounded();
            session.selected &= in_window;
            if let Some(workspace) = &selection.workspace {
                let is_held = session.is_in(workspace);
                if session.workspaces.is_empty() && in_window && !is_held {
                    without_workspace.insert(index);
                }
                session.selected &= is_held;
            }
        }
        if let Some(limit) = selection.limit {
            self.keep_only(self.newest_first().into_iter().take(limit));
        }
        without_workspace
    }
}

impl Index<SessionIndex> for SessionTable {
    type Output = Session;

    fn index(&self, index: SessionIndex) -> &Session {
        &self.sessions[index]
    }
}

impl IndexMut<SessionIndex> for SessionTable {
    fn index_mut(&mut self, index: SessionIndex) -> &mut Session {
        &mut self.sessions[index]
    }
}

impl Index<AgentIndex> for SessionTable {
    type Output = Agent;

    fn index(&self, index: AgentIndex) -> &Agent {
        &self.agents[index]
    }
}
