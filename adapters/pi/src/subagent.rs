//! Subagents as Pi's example extension runs them: with no file of their own, and their messages
//! at `details.results[].messages` in the result of the tool.

use harnesslens_adapter_api::event::{SessionMeta, UsageReport};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Sink, Str, Usage};
use serde::Deserialize;

use crate::message::Agent;
use crate::read::Spot;
use crate::record::{Message, Tokens};
use crate::usage;

/// Each level is parsed anew and by recursion, so a file must not choose how many there are.
const MAX_DEPTH: usize = 16;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Outcome<'a> {
    #[serde(borrow)]
    agent: Option<Str<'a>>,
    task: Option<Raw<'a>>,
    exit_code: Option<i64>,
    messages: Option<Vec<Raw<'a>>>,
    /// The sum of the messages' usage.
    usage: Option<Tokens>,
}

impl Outcome<'_> {
    fn messages(&self) -> &[Raw<'_>] {
        self.messages.as_deref().unwrap_or_default()
    }

    /// `details` is each tool's own, and a search of a chat can have results with messages too.
    fn is_subagent(&self) -> bool {
        let is_reply = |message: &Raw<'_>| {
            let has = |key| json::find(message.as_str(), &[key]).is_some();
            has("role") && (has("stopReason") || has("usage"))
        };
        (self.agent.is_some() && self.task.is_some()) || self.messages().iter().any(is_reply)
    }
}

/// One subagent, from its task to its end.
pub struct Run<'a> {
    spot: Spot<'a>,
    outcome: Outcome<'a>,
}

/// The subagents in the `details` of the tool result at `spot`.
pub fn runs<'a>(spot: Spot<'a>, details: Option<Raw<'a>>) -> Vec<Run<'a>> {
    let results = details.and_then(|details| json::find(details.as_str(), &["results"]));
    let results: Vec<Raw<'a>> =
        results.and_then(|results| json::parse(results.as_str()).ok()).unwrap_or_default();
    let runs = results.into_iter().enumerate().filter_map(|(index, result)| {
        let outcome = json::parse(result.as_str()).ok().filter(Outcome::is_subagent)?;
        Some(Run { spot: Spot { key: spot.key.and("subagent"), ..spot }.nth(index), outcome })
    });
    runs.collect()
}

impl Run<'_> {
    /// An id that a fork's copy shares. Nothing in the record names a subagent.
    pub fn agent_id(&self) -> String {
        self.spot.key.to_string().chars().take(16).collect()
    }

    pub fn failed(&self) -> bool {
        self.outcome.exit_code > Some(0)
    }

    /// Whether it never ran, as when its type is unknown or an earlier step of its chain failed.
    pub fn is_idle(&self) -> bool {
        self.outcome.messages().is_empty() && self.total().total() == Some(0)
    }

    pub fn is_unrecorded(&self) -> bool {
        self.outcome.messages().is_empty() && self.total().total().is_none()
    }

    fn total(&self) -> Usage {
        self.outcome.usage.as_ref().map(Usage::from).unwrap_or_default()
    }

    /// Emits its events, and returns the usage that they hold.
    pub fn read(&self, parent: &Agent<'_>, call_id: &str, out: &mut Sink<'_>) -> Usage {
        if self.is_idle() {
            return Usage::new();
        }
        if parent.depth == MAX_DEPTH {
            out.not_recorded(self.spot.at, "subagents that are nested over 16 deep");
            return Usage::new();
        }
        let mut agent = parent.child(self.agent_id());
        agent.enter(out);
        let meta = SessionMeta::new()
            .parent_agent_id(parent.id.as_ref())
            .parent_call_id(Some(call_id))
            .agent_type(self.outcome.agent.as_ref());
        let first = self.outcome.messages().first();
        let started = first.and_then(|first| json::find(first.as_str(), &["timestamp"]));
        let time = started.and_then(|time| json::parse(time.as_str()).ok()).or(self.spot.time);
        Spot { time, ..self.spot }.emit(meta, None, out);

        let mut counted = Usage::new();
        for (index, &raw) in self.outcome.messages().iter().enumerate() {
            match message(&mut agent, self.spot.nth(index), raw, out) {
                Ok(usage) => counted = counted.plus(usage),
                Err(error) => out.reject(self.spot.at, &error),
            }
        }
        let Some(rest) = usage::remainder(self.total(), counted) else { return counted };
        self.spot.emit(UsageReport::new(rest, "subagent_remainder"), None, out);
        counted.plus(rest)
    }
}

fn message(
    agent: &mut Agent<'_>,
    spot: Spot<'_>,
    raw: Raw<'_>,
    out: &mut Sink<'_>,
) -> Result<Usage, json::Error> {
    let message: Message<'_> = out.parse(spot.at, "message.details.results.messages", raw)?;
    let spot = Spot { time: message.timestamp.or(spot.time), details: Some(raw), ..spot };
    agent.message(spot, &message, out)
}
