//! The sessions and agents that a pass has met.

use std::cmp::Reverse;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use harnesslens_adapter_api::event::{Body, Origin, SessionMeta};
use harnesslens_adapter_api::{Str, Timestamp};

use crate::privacy;
use crate::select::{Components, Selection};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SessionIndex(u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AgentIndex(u32);

/// A top-level session, with its subagents.
#[derive(Debug, Default)]
pub struct Session {
    /// An index into the granted harnesses.
    pub harness: usize,
    pub id: Rc<str>,
    /// In the order in which they were recorded.
    pub workspaces: Vec<Rc<str>>,
    /// The hash of its workspace's path, where only that is recorded.
    workspace_sha256: Option<Rc<str>>,
    pub repository: Option<Rc<str>>,
    /// The main agent's latest.
    pub branch: Option<Rc<str>>,
    /// The main agent's latest.
    pub harness_version: Option<Rc<str>>,
    pub parent_session_id: Option<Rc<str>>,
    /// When its first source was begun, or else the time of its first event.
    pub started: Option<Timestamp>,
    /// Whether its main agent was prompted or replied, in a copy or not, or any agent did work
    /// that is counted.
    pub has_conversation: bool,
    /// Whether its main agent has any event. If not, that transcript is gone.
    pub has_main_agent: bool,
    /// Those in the time window that are no copies.
    pub model_calls: u64,
    /// Whether it has an event of its own in the time window.
    pub in_window: bool,
    /// Whether its figures are known to lack a part.
    pub partial: bool,
    /// Whether it belongs in the result. Final once the pass has ended.
    pub selected: bool,
}

/// A session's main agent, or one of its subagents.
#[derive(Debug, Default)]
pub struct Agent {
    pub session: SessionIndex,
    /// `None` for the main agent.
    pub id: Option<Rc<str>>,
    pub agent_type: Option<Rc<str>>,
    pub parent_agent_id: Option<Rc<str>>,
    pub parent_call_id: Option<Rc<str>>,
    /// As of its latest event.
    pub branch: Option<Rc<str>>,
}

/// Shares the names that recur, such as tools, branches and workspaces.
#[derive(Debug, Default)]
pub struct Names(HashSet<Rc<str>>);

impl Names {
    pub fn get(&mut self, name: &str) -> Rc<str> {
        self.0.get(name).cloned().unwrap_or_else(|| {
            let name: Rc<str> = name.into();
            self.0.insert(Rc::clone(&name));
            name
        })
    }
}

#[derive(Debug, Default)]
pub struct Roster {
    sessions: Vec<Session>,
    agents: Vec<Agent>,
    session_indexes: HashMap<(usize, Rc<str>), SessionIndex>,
    agent_indexes: HashMap<(SessionIndex, Option<Rc<str>>), AgentIndex>,
    pub(super) names: Names,
}

impl Roster {
    pub fn sessions(&self) -> impl Iterator<Item = (SessionIndex, &Session)> {
        (0..).map(SessionIndex).zip(&self.sessions)
    }

    pub fn session_of(&self, agent: AgentIndex) -> &Session {
        &self[self[agent].session]
    }

    pub fn any_selected(&self) -> bool {
        self.sessions.iter().any(|session| session.selected)
    }

    /// The selected sessions that hold a conversation: those that `sessions` counts and lists.
    pub fn newest_first(&self) -> Vec<SessionIndex> {
        let listed =
            self.sessions().filter(|(_, session)| session.selected && session.has_conversation);
        let mut listed: Vec<_> = listed.collect();
        listed.sort_by_key(|(_, session)| (Reverse(session.started), session.harness, &session.id));
        listed.into_iter().map(|(index, _)| index).collect()
    }

    /// Finds or adds an agent. A new session starts out `selected` if `wanted` says so.
    pub(super) fn enter(
        &mut self,
        harness: usize,
        session_id: &str,
        agent_id: Option<&str>,
        wanted: impl FnOnce() -> bool,
    ) -> AgentIndex {
        let id: Rc<str> = session_id.into();
        let session = *self.session_indexes.entry((harness, Rc::clone(&id))).or_insert_with(|| {
            self.sessions.push(Session { harness, id, selected: wanted(), ..Session::default() });
            SessionIndex(self.sessions.len() as u32 - 1)
        });
        let id: Option<Rc<str>> = agent_id.map(Into::into);
        *self.agent_indexes.entry((session, id.clone())).or_insert_with(|| {
            self.agents.push(Agent { session, id, ..Agent::default() });
            AgentIndex(self.agents.len() as u32 - 1)
        })
    }

    /// Takes note of what an event says about its session and agent.
    pub(super) fn note(&mut self, index: AgentIndex, body: &Body<'_>, replayed: bool) {
        let (session, is_main) = (self[index].session, self[index].id.is_none());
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
        let agent = &mut self.agents[index.0 as usize];
        let session = &mut self.sessions[agent.session.0 as usize];
        let names = &mut self.names;
        for workspace in meta.workspaces.iter().filter(|workspace| !workspace.is_empty()) {
            if !session.workspaces.iter().any(|known| **known == **workspace) {
                session.workspaces.push(names.get(workspace));
            }
        }
        if let (None, Some(repository)) = (&session.repository, &meta.repository) {
            session.repository = Some(names.get(&privacy::repository(repository)));
        }
        let mut update = |known: &mut Option<Rc<str>>, told: &Option<Str<'_>>| {
            if let Some(told) = told.as_deref().filter(|told| !told.is_empty()) {
                *known = Some(names.get(told));
            }
        };
        update(&mut session.workspace_sha256, &meta.workspace_sha256);
        update(&mut agent.agent_type, &meta.agent_type);
        update(&mut agent.parent_agent_id, &meta.parent_agent_id);
        update(&mut agent.parent_call_id, &meta.parent_call_id);
        update(&mut agent.branch, &meta.branch);
        if agent.id.is_none() {
            update(&mut session.branch, &meta.branch);
            update(&mut session.harness_version, &meta.harness_version);
            update(&mut session.parent_session_id, &meta.parent_session_id);
        }
    }

    /// Gives the sessions of one folder the same spelling of it, the first, so that they are
    /// grouped together. Windows programs write `C:` and `c:` by turns.
    pub(super) fn unify_spellings(&mut self) {
        let mut first_spellings: HashMap<Components, Rc<str>> = HashMap::default();
        let mut unified: HashMap<Rc<str>, Rc<str>> = HashMap::default();
        for session in &mut self.sessions {
            for path in session.workspaces.iter_mut().take(1).chain(&mut session.repository) {
                let first = unified.entry(Rc::clone(path)).or_insert_with_key(|path| {
                    Rc::clone(
                        first_spellings.entry(Components::of(path)).or_insert(Rc::clone(path)),
                    )
                });
                *path = Rc::clone(first);
            }
        }
    }

    /// Settles which sessions are selected, and returns those left out for having no workspace.
    pub(super) fn select(&mut self, selection: &Selection) -> HashSet<SessionIndex> {
        let mut without_workspace = HashSet::default();
        for (index, session) in (0..).map(SessionIndex).zip(&mut self.sessions) {
            let in_window = session.in_window || !selection.window.is_bounded();
            session.selected &= in_window;
            if let Some(workspace) = &selection.workspace {
                let hash = session.workspace_sha256.as_deref();
                let is_held = session.workspaces.iter().any(|path| workspace.holds(path))
                    || hash.is_some_and(|hash| workspace.has_hash(hash));
                if session.workspaces.is_empty() && in_window && !is_held {
                    without_workspace.insert(index);
                }
                session.selected &= is_held;
            }
        }
        if let Some(limit) = selection.limit {
            let newest = self.newest_first();
            self.sessions.iter_mut().for_each(|session| session.selected = false);
            newest.into_iter().take(limit).for_each(|index| self[index].selected = true);
        }
        without_workspace
    }
}

impl Index<SessionIndex> for Roster {
    type Output = Session;

    fn index(&self, index: SessionIndex) -> &Session {
        &self.sessions[index.0 as usize]
    }
}

impl IndexMut<SessionIndex> for Roster {
    fn index_mut(&mut self, index: SessionIndex) -> &mut Session {
        &mut self.sessions[index.0 as usize]
    }
}

impl Index<AgentIndex> for Roster {
    type Output = Agent;

    fn index(&self, index: AgentIndex) -> &Agent {
        &self.agents[index.0 as usize]
    }
}
