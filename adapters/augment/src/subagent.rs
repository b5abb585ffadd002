//! The subagents that a file records, and the calls that started them.
//!
//! Only `subAgents` makes a subagent, and only its `tool_call_request_id` gives it a parent.

use std::collections::{HashMap, VecDeque};

use harnesslens_adapter_api::event::SessionMeta;
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{At, Sink, Str};

use crate::record::SubAgent;

pub(crate) struct Subagent<'a> {
    /// The id of its first request: the file gives it none of its own, and a fork keeps this one.
    pub id: String,
    /// Its place in `subAgents`.
    pub index: usize,
    pub at: At,
    pub history: Vec<Raw<'a>>,
    /// What is known of where it came from.
    pub origin: SessionMeta<'static>,
    name: Option<Str<'a>>,
}

/// A call that starts a subagent.
pub(crate) struct Launch {
    pub call_id: String,
    pub agent_type: String,
    pub name: Option<String>,
}

/// The subagents that are still to be read.
#[derive(Default)]
pub(crate) struct Roster<'a> {
    /// By the request that started them, until that request is read.
    waiting: HashMap<Str<'a>, Vec<Subagent<'a>>>,
    ready: VecDeque<Subagent<'a>>,
}

impl<'a> Roster<'a> {
    pub fn parse(records: &[Raw<'a>], session_id: &str, file: At, out: &mut Sink<'_>) -> Self {
        let mut roster = Self::default();
        for (index, &record) in records.iter().enumerate() {
            let at = out.part(file, format!("/subAgents/{index}"));
            match out.parse(at, "subAgents", record) {
                Ok(SubAgent { name, tool_call_request_id, chat_history: history }) => {
                    let id = first_request(&history);
                    let id = id.unwrap_or_else(|| format!("{session_id}-{index}"));
                    let origin = SessionMeta::new();
                    let started = roster.waiting.entry(tool_call_request_id.unwrap_or_default());
                    started.or_default().push(Subagent { id, index, at, history, origin, name });
                }
                Err(error) => out.reject(at, &error),
            }
        }
        roster
    }

    /// Gives the subagents of a request their parent. Returns each one's id, with the id of its
    /// call where the names leave no doubt.
    pub fn adopt(
        &mut self,
        request_id: &str,
        parent: Option<&str>,
        launches: &[Launch],
    ) -> Vec<(String, Option<String>)> {
        let mut adopted = Vec::new();
        for mut subagent in self.waiting.remove(request_id).unwrap_or_default() {
            let fits = |launch: &&Launch| {
                launches.len() == 1 || launch.name.as_deref() == subagent.name.as_deref()
            };
            let mut fitting = launches.iter().filter(fits);
            let launch = fitting.next().filter(|_| fitting.next().is_none());
            let call_id = launch.map(|launch| launch.call_id.clone());
            subagent.origin = SessionMeta::new()
                .parent_agent_id(parent.map(str::to_owned))
                .parent_call_id(call_id.clone())
                .agent_type(launch.map(|launch| launch.agent_type.clone()));
            adopted.push((subagent.id.clone(), call_id));
            self.ready.push_back(subagent);
        }
        adopted
    }

    /// The next to read: a parent before its children, and last those whose request is not here.
    pub fn take(&mut self) -> Option<Subagent<'a>> {
        if self.ready.is_empty() {
            let mut orphans: Vec<_> = self.waiting.drain().flat_map(|(_, group)| group).collect();
            orphans.sort_by_key(|orphan| orphan.index);
            self.ready = orphans.into();
        }
        self.ready.pop_front()
    }
}

fn first_request(history: &[Raw<'_>]) -> Option<String> {
    let id = json::find_str(history.first()?.as_str(), &["exchange", "request_id"])?;
    (!id.is_empty()).then(|| id.into())
}
