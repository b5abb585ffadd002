//! The subagents that a file records, and the calls that started them.
//!
//! A subagent is an element of `subAgents`. Its `tool_call_request_id` is the only link to its parent.

use std::collections::{HashMap, HashSet, VecDeque};

use harnesslens_adapter_api::event::SessionMeta;
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{At, Sink, Str};

use crate::record::SubagentRecord;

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
pub(crate) struct SubagentQueue<'a> {
    /// By the request that started them, until that request is read.
    waiting: HashMap<Str<'a>, Vec<Subagent<'a>>>,
    ready: VecDeque<Subagent<'a>>,
    /// The keys of `waiting` that were left once no subagent was ready.
    unread_requests: VecDeque<Str<'a>>,
}

impl<'a> SubagentQueue<'a> {
    pub fn parse(records: &[Raw<'a>], session_id: &str, file: At, out: &mut Sink<'_>) -> Self {
        let mut queue = Self::default();
        for (index, &record) in records.iter().enumerate() {
            let at = out.part(file, format!("/subAgents/{index}"));
            match out.parse(at, "subAgents", record) {
                Ok(SubagentRecord { name, tool_call_request_id, chat_history: history }) => {
                    let id = history.first().copied().and_then(request_id).map(String::from);
                    let id = id.unwrap_or_else(|| format!("{session_id}-{index}"));
                    let origin = SessionMeta::new();
                    let started = queue.waiting.entry(tool_call_request_id.unwrap_or_default());
                    started.or_default().push(Subagent { id, index, at, history, origin, name });
                }
                Err(error) => out.reject(at, &error),
            }
        }
        queue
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
            let mut fitting = launches.iter().filter(|launch| {
                launches.len() == 1 || launch.name.as_deref() == subagent.name.as_deref()
            });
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
        while self.ready.is_empty() && !self.waiting.is_empty() {
            if self.unread_requests.is_empty() {
                self.unread_requests = self.order_of_orphans();
            }
            let request = self.unread_requests.pop_front()?;
            self.ready.extend(self.waiting.remove(&request).unwrap_or_default());
        }
        self.ready.pop_front()
    }

    /// The requests that subagents still wait for. Those that another waiting subagent made come
    /// last, since reading that one finds them unless the two form a cycle.
    fn order_of_orphans(&self) -> VecDeque<Str<'a>> {
        let entries = self.waiting.values().flatten().flat_map(|subagent| &subagent.history);
        let made: HashSet<_> = entries.filter_map(|&entry| request_id(entry)).collect();
        let mut groups: Vec<_> = self.waiting.iter().collect();
        groups.sort_by_key(|(request, group)| {
            (made.contains(*request), group.first().map(|subagent| subagent.index))
        });
        groups.into_iter().map(|(request, _)| request.clone()).collect()
    }
}

fn request_id(entry: Raw<'_>) -> Option<Str<'_>> {
    entry.get_str(&["exchange", "request_id"]).filter(|id| !id.is_empty())
}
