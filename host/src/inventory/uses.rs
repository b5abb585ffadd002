//! Counts the uses of skills, MCP servers and subagents in sessions.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use harnesslens_adapter_api::Key;
use harnesslens_adapter_api::assets::Kind;
use harnesslens_adapter_api::event::{Body, Status};
use harnesslens_core::index::{AgentIndex, SessionIndex};
use harnesslens_core::scan::{Call, Names, Observer, Row, SessionTable};

/// What one session did with one name.
pub struct Use {
    pub session: SessionIndex,
    pub kind: Kind,
    pub name: Arc<str>,
    pub uses: u64,
    pub failed: u64,
}

type Subject = (SessionIndex, Kind, Arc<str>);

#[derive(Default)]
struct Counts {
    named: u64,
    failed: u64,
    /// Subagents that ran under the name, whether or not a call gave it.
    ran: u64,
}

#[derive(Default)]
pub struct Uses {
    counts: BTreeMap<Subject, Counts>,
    /// The calls that await their results.
    open: HashMap<Key, Subject>,
    active: HashSet<AgentIndex>,
    names: Names,
}

impl Uses {
    /// The uses in the selected sessions.
    pub fn finish(mut self, table: &SessionTable) -> Vec<Use> {
        for agent in self.active.iter().map(|&index| &table[index]) {
            if let Some(name) = &agent.agent_type {
                let subject = (agent.session, Kind::Subagent, Arc::clone(name));
                self.counts.entry(subject).or_default().ran += 1;
            }
        }
        let selected =
            self.counts.into_iter().filter(|((session, ..), _)| table[*session].selected);
        // A subagent usually shows twice: as the call that starts it, and as itself.
        let one = |((session, kind, name), Counts { named, failed, ran })| Use {
            session,
            kind,
            name,
            uses: u64::max(named, ran),
            failed,
        };
        selected.map(one).collect()
    }

    fn count(&mut self, row: &Row<'_>, kind: Kind, name: &str) {
        let subject = (row.agent.session, kind, self.names.get(name));
        self.open.extend(row.call.map(|call| (call.id, subject.clone())));
        self.counts.entry(subject).or_default().named += 1;
    }
}

impl Observer for Uses {
    type Error = Infallible;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Infallible> {
        if row.replayed {
            return Ok(());
        }
        let named = match &row.event.body {
            Body::ToolCall(call) => [
                (Kind::Skill, &call.skill),
                (Kind::McpServer, &call.mcp_server),
                (Kind::Subagent, &call.subagent_type),
            ]
            .into_iter()
            .find_map(|(kind, name)| Some((kind, name.as_deref()?))),
            Body::System(system) => system.skill.as_deref().map(|name| (Kind::Skill, name)),
            Body::ToolResult(result) => {
                let subject = row.call.and_then(|call| self.open.remove(&call.id));
                if let Some(subject) = subject.filter(|_| result.status == Status::Failed) {
                    self.counts.entry(subject).or_default().failed += 1;
                }
                None
            }
            Body::SessionMeta(_) | Body::ModelResponse(_) => {
                self.active.insert(row.agent_index);
                None
            }
            _ => None,
        };
        if let Some((kind, name)) = named.filter(|(_, name)| !name.is_empty()) {
            self.count(row, kind, name);
        }
        Ok(())
    }

    fn unanswered(&mut self, call: &Call) {
        self.open.remove(&call.id);
    }
}
