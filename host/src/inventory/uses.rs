//! Counts the uses of skills, MCP servers and subagents in sessions.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use harnesslens_adapter_api::Key;
use harnesslens_adapter_api::assets::Kind;
use harnesslens_adapter_api::event::{Body, Status, ToolCall};
use harnesslens_core::index::{AgentIndex, SessionIndex};
use harnesslens_core::scan::{Call, Names, Observer, Row, SessionTable};

/// What one session did with one name.
pub struct SessionUse {
    pub session: SessionIndex,
    pub kind: Kind,
    pub name: Arc<str>,
    pub uses: u64,
    pub failed: u64,
}

/// A sum of uses.
#[derive(Clone, Default)]
pub struct UseCounts {
    pub uses: u64,
    pub failed: u64,
    pub sessions: HashSet<SessionIndex>,
}

impl UseCounts {
    pub fn add(&mut self, used: &SessionUse) {
        self.uses += used.uses;
        self.failed += used.failed;
        self.sessions.insert(used.session);
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct UseKey {
    session: SessionIndex,
    kind: Kind,
    name: Arc<str>,
}

#[derive(Default)]
struct Occurrences {
    /// The events that give the name.
    named: u64,
    failed: u64,
    /// Subagents that ran under the name, whether or not a call gave it.
    ran: u64,
}

#[derive(Default)]
pub struct UseObserver {
    occurrences: BTreeMap<UseKey, Occurrences>,
    /// The calls that await their results.
    open_calls: HashMap<Key, UseKey>,
    active_agents: HashSet<AgentIndex>,
    names: Names,
}

impl UseObserver {
    /// The uses in the selected sessions.
    pub fn finish(mut self, table: &SessionTable) -> Vec<SessionUse> {
        for &index in &self.active_agents {
            let agent = &table[index];
            if let Some(name) = &agent.agent_type {
                let key =
                    UseKey { session: agent.session, kind: Kind::Subagent, name: Arc::clone(name) };
                self.occurrences.entry(key).or_default().ran += 1;
            }
        }
        let mut session_uses = Vec::new();
        for (UseKey { session, kind, name }, occurrences) in self.occurrences {
            if table[session].selected {
                // A subagent usually shows twice: as the call that starts it, and as itself.
                let uses = occurrences.named.max(occurrences.ran);
                session_uses.push(SessionUse {
                    session,
                    kind,
                    name,
                    uses,
                    failed: occurrences.failed,
                });
            }
        }
        session_uses
    }

    fn key(&mut self, row: &Row<'_>, kind: Kind, name: &str) -> UseKey {
        UseKey { session: row.agent.session, kind, name: self.names.get(name) }
    }

    fn count(&mut self, row: &Row<'_>, kind: Kind, name: &str) {
        if name.is_empty() {
            return;
        }
        let key = self.key(row, kind, name);
        if let Some(call) = row.call {
            self.open_calls.insert(call.id, key.clone());
        }
        self.occurrences.entry(key).or_default().named += 1;
    }
}

impl Observer for UseObserver {
    type Error = Infallible;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Infallible> {
        if row.replayed {
            return Ok(());
        }
        match &row.event.body {
            Body::ToolCall(call) => {
                if let Some((kind, name)) = called_asset(call) {
                    self.count(row, kind, name);
                }
            }
            Body::System(system) => {
                if let Some(name) = &system.skill {
                    self.count(row, Kind::Skill, name);
                }
                // A step of a script has its own outcome, and that of the script is another.
                if let Some(name) = &system.mcp_server {
                    let key = self.key(row, Kind::McpServer, name);
                    let occurrences = self.occurrences.entry(key).or_default();
                    occurrences.named += 1;
                    occurrences.failed += u64::from(system.status == Some(Status::Failed));
                }
            }
            Body::ToolResult(result) => {
                if let Some(call) = row.call
                    && let Some(key) = self.open_calls.remove(&call.id)
                    && result.status == Status::Failed
                {
                    self.occurrences.entry(key).or_default().failed += 1;
                }
            }
            Body::SessionMeta(_) | Body::ModelResponse(_) => {
                self.active_agents.insert(row.agent_index);
            }
            _ => {}
        }
        Ok(())
    }

    fn unanswered(&mut self, call: &Call) {
        self.open_calls.remove(&call.id);
    }
}

fn called_asset<'a>(call: &'a ToolCall<'_>) -> Option<(Kind, &'a str)> {
    if let Some(name) = &call.skill {
        Some((Kind::Skill, name))
    } else if let Some(name) = &call.mcp_server {
        Some((Kind::McpServer, name))
    } else if let Some(name) = &call.subagent_type {
        Some((Kind::Subagent, name))
    } else {
        None
    }
}
