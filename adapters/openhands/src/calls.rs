//! The model calls of a state file, which wait here for the events of their replies.

use std::collections::{HashMap, VecDeque};

use harnesslens_adapter_api::event::{ModelResponse, Purpose};
use harnesslens_adapter_api::{Amount, At, Sink, Timestamp, Usage, UsageKeys};

use crate::record::{Cost, Metrics, Tokens};

const USAGE_KEYS: UsageKeys = UsageKeys::new(
    "stats.usage_to_metrics.*.token_usages",
    &["prompt_tokens", "completion_tokens", "cache_read_tokens", "cache_write_tokens"],
)
.unused(&["reasoning_tokens", "context_window", "per_turn_token"]);

pub struct Call {
    pub at: At,
    pub id: String,
    pub response: ModelResponse<'static>,
    /// When its cost was recorded.
    pub time: Option<Timestamp>,
    /// Its entry in the state, such as `agent`.
    pub used_for: String,
    /// Whether its cost, if it has one, is reported apart from it.
    pub has_loose_cost: bool,
}

impl Call {
    /// A call of which only the id is known.
    pub fn new(at: At, id: &str) -> Self {
        let response = ModelResponse::new(Usage::new()).response_id(Some(id.to_owned()));
        Self {
            at,
            id: id.to_owned(),
            response,
            time: None,
            used_for: String::new(),
            has_loose_cost: false,
        }
    }

    fn set_model(&mut self, name: Option<&str>) {
        let Some(name) = name.filter(|name| !name.is_empty()) else { return };
        let (provider, model) = match name.split_once('/') {
            Some((provider, model)) => (Some(provider), model),
            None => (None, name),
        };
        self.response.provider = provider.map(|provider| provider.to_owned().into());
        self.response.model = Some(model.to_owned().into());
    }

    fn set_tokens(&mut self, tokens: &Tokens<'_>) {
        self.set_model(tokens.model.as_deref());
        // Anthropic reports no count of reasoning, so the harness's is an estimate.
        let is_estimate = tokens.model.as_deref().is_some_and(|model| model.contains("claude"));
        let reasoning = tokens.reasoning_tokens.filter(|_| !is_estimate);
        self.response.usage = usage(tokens).reasoning(reasoning);
        self.response.context_window = tokens.context_window.filter(|&size| size > 0);
        self.response.stated_total = tokens.per_turn_token.filter(|&total| total > 0);
    }

    fn set_cost(&mut self, cost: Cost) {
        self.response.recorded_usd = Amount::positive(cost.cost);
        self.time = cost.time();
    }
}

pub fn usage(tokens: &Tokens<'_>) -> Usage {
    Usage::new()
        .output(tokens.completion_tokens)
        .cache_read(tokens.cache_read_tokens)
        .cache_creation(tokens.cache_write_tokens)
        .input_with_cache(tokens.prompt_tokens)
}

/// The calls of one entry, in order. Costs have no id, so they are given to the calls only if
/// there is one for each.
pub fn list(at: At, used_for: &str, metrics: &Metrics<'_>, out: &mut Sink<'_>) -> Vec<Call> {
    let mut calls = Vec::new();
    let mut without_tokens: HashMap<&str, VecDeque<usize>> = HashMap::new();
    for latency in &metrics.response_latencies {
        let mut call = Call::new(at, &latency.response_id);
        call.set_model(latency.model.as_deref());
        call.response.duration_ms = latency.latency.map(|secs| (secs * 1000.0).round() as u64);
        without_tokens.entry(&latency.response_id).or_default().push_back(calls.len());
        calls.push(call);
    }
    for tokens in &metrics.token_usages {
        let usage = usage(tokens);
        let lanes = [usage.input, usage.output, usage.cache_read, usage.cache_creation];
        out.check_usage_if_incomplete(at, tokens.raw, &USAGE_KEYS, &lanes);
        let timed = without_tokens.get_mut(&*tokens.response_id).and_then(VecDeque::pop_front);
        let index = timed.unwrap_or(calls.len());
        if timed.is_none() {
            calls.push(Call::new(at, &tokens.response_id));
        }
        calls[index].set_tokens(tokens);
    }
    let has_every_cost = metrics.costs.len() == calls.len();
    for (index, call) in calls.iter_mut().enumerate() {
        call.used_for = used_for.to_owned();
        call.response.purpose = used_for.ends_with("condenser").then_some(Purpose::Compaction);
        if has_every_cost {
            call.set_cost(metrics.costs[index]);
        }
    }
    calls
}

/// Calls that have not been counted yet. Some servers give several calls the same id.
#[derive(Default)]
pub struct Waiting {
    calls: Vec<Option<Call>>,
    by_id: HashMap<String, VecDeque<usize>>,
}

impl Waiting {
    pub fn extend(&mut self, calls: Vec<Call>) {
        for call in calls {
            self.by_id.entry(call.id.clone()).or_default().push_back(self.calls.len());
            self.calls.push(Some(call));
        }
    }

    pub fn take(&mut self, id: &str) -> Option<Call> {
        self.calls[self.by_id.get_mut(id)?.pop_front()?].take()
    }

    /// When the call with this id was made, if there is just one.
    pub fn time_of(&self, id: &str) -> Option<Timestamp> {
        let indexes = self.by_id.get(id).filter(|indexes| indexes.len() == 1)?;
        self.calls[indexes[0]].as_ref()?.time
    }

    pub fn has_times(&self) -> bool {
        self.calls.iter().flatten().any(|call| call.time.is_some())
    }

    pub fn rest(self) -> impl Iterator<Item = Call> {
        self.calls.into_iter().flatten()
    }
}
