//! Subagents, whose activity is in their own file, in their parent's telemetry, and in a sum.
//!
//! Either record can be the only one left: older releases write no file, a fork copies only the
//! telemetry, and a parent can be deleted. No id joins them, so both are keyed by what they share:
//! the agent, the token counts of a call, and a tool call's position after it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::event::{ModelResponse, SessionMeta, UsageReport};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Emitter, Key, Sink, Str};
use serde::Deserialize;

use crate::record::{Line, Telemetry};
use crate::usage::Tokens;
use crate::{discover, tool};

const MAX_SIDECAR_BYTES: usize = 1 << 20;

/// The model calls of one subagent, and the keys that follow from them.
pub struct Rounds {
    agent: Key,
    /// How many calls have had the same counts.
    repeats: HashMap<Key, u64>,
    round: Key,
    tool_calls: u64,
}

impl Rounds {
    pub fn new(agent_id: &str) -> Self {
        let agent = Key::new(agent_id);
        Self { agent, repeats: HashMap::new(), round: agent, tool_calls: 0 }
    }

    /// Begins a round, and emits its model call.
    pub fn model_call(
        &mut self,
        emitter: Emitter<'_>,
        tokens: Tokens,
        response: ModelResponse<'_>,
        out: &mut Sink<'_>,
    ) {
        let counts = tokens.narrow(self.agent);
        let repeats = self.repeats.entry(counts).or_default();
        self.round = counts.nth(*repeats);
        self.tool_calls = 0;
        *repeats += 1;
        tokens.emit(emitter.key(self.round), response.response_id(self.response_id()), out);
    }

    /// The provider's id is in the telemetry alone, so the key stands in for it.
    pub fn response_id(&self) -> Option<Str<'static>> {
        (self.round != self.agent).then(|| self.round.to_string().into())
    }

    pub fn next_tool_call(&mut self) -> Key {
        self.tool_calls += 1;
        self.round.nth(self.tool_calls)
    }
}

/// The `.meta.json` beside a subagent's file.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Sidecar<'a> {
    #[serde(borrow)]
    agent_type: Option<Str<'a>>,
    tool_use_id: Option<Str<'a>>,
    parent_agent_id: Option<Str<'a>>,
}

/// What the sidecar of `transcript` says, if there is one.
pub fn sidecar(transcript: &Path, out: &mut Sink<'_>) -> SessionMeta<'static> {
    let path = transcript.with_extension("meta.json");
    let Some(mut peek) = out.consult(&path) else { return SessionMeta::new() };
    let json = peek.head(MAX_SIDECAR_BYTES);
    let Ok(sidecar) = json::parse::<Sidecar<'_>>(&json) else {
        out.unreadable(&path, "it does not describe a subagent");
        return SessionMeta::new();
    };
    SessionMeta::new()
        .agent_type(sidecar.agent_type.map(Str::into_owned))
        .parent_call_id(sidecar.tool_use_id.map(Str::into_owned))
        .parent_agent_id(sidecar.parent_agent_id.map(Str::into_owned))
}

struct Subagent {
    rounds: Rounds,
    has_file: bool,
    prompt_tokens: u64,
}

/// The subagents of a session, as its main file shows them.
pub struct Subagents<'s> {
    session: &'s str,
    folder: Option<PathBuf>,
    agents: BTreeMap<String, Subagent>,
    /// Those for which the result of the call that started them has not been seen.
    running: BTreeSet<String>,
}

impl<'s> Subagents<'s> {
    pub fn new(transcript: &Path, session: &'s str) -> Self {
        let folder = discover::subagent_folder(transcript, session);
        Self { session, folder, agents: BTreeMap::new(), running: BTreeSet::new() }
    }

    /// Enters the subagent `id`, and announces it if it is new. The event has the line's key, so
    /// that a fork's copy of a subagent does not count as another subagent.
    pub fn enter(
        &mut self,
        emitter: Emitter<'static>,
        line: &Line<'_>,
        id: &str,
        name: Option<&str>,
        out: &mut Sink<'_>,
    ) {
        out.enter(self.session, Some(id));
        if self.agents.contains_key(id) {
            return;
        }
        let meta = SessionMeta::new().workspaces(&line.cwd).agent_type(name);
        emitter.emit(meta, None, out);
        let has_file = self.has_file(id, out);
        let agent = Subagent { rounds: Rounds::new(id), has_file, prompt_tokens: 0 };
        self.agents.insert(id.to_owned(), agent);
        self.running.insert(id.to_owned());
    }

    fn has_file(&self, id: &str, out: &mut Sink<'_>) -> bool {
        let name = id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        self.folder.as_ref().is_some_and(|it| out.exists(&it.join(format!("agent-{name}.jsonl"))))
    }

    /// The telemetry alone names the model, so it is emitted even where there is a file.
    pub fn model_call(
        &mut self,
        emitter: Emitter<'static>,
        event: &Telemetry<'_>,
        tokens: Tokens,
        out: &mut Sink<'_>,
    ) {
        let Some(agent) = event.agent().and_then(|id| self.agents.get_mut(id)) else { return };
        agent.prompt_tokens = agent.prompt_tokens.saturating_add(tokens.input.unwrap_or(0));
        let response = ModelResponse::new(tokens.lanes())
            .model(event.model.as_ref())
            .duration_ms(event.duration_ms);
        agent.rounds.model_call(emitter, tokens, response, out);
    }

    /// The file alone has the output, so the telemetry is used only where there is none.
    pub fn tool_call(
        &mut self,
        emitter: Emitter<'static>,
        line: &Line<'_>,
        event: &Telemetry<'_>,
        out: &mut Sink<'_>,
    ) {
        let agent = event.agent().and_then(|id| self.agents.get_mut(id));
        let Some(agent) = agent.filter(|agent| !agent.has_file) else {
            return emitter.skip("in-subagent-file", out);
        };
        let Some(name) = &event.function_name else {
            emitter.skip("nameless-call", out);
            return out.missing(emitter.at, "systemPayload.uiEvent.function_name");
        };
        let emitter = emitter.key(agent.rounds.next_tool_call());
        let id = event.call_id.as_ref().unwrap_or(&line.uuid);
        let call =
            tool::call(id, name, event.function_args).response_id(agent.rounds.response_id());
        let input = event.function_args.map(Raw::to_text);
        emitter.emit(call, input, out);
        let result = tool::result_of_event(id, name, event);
        emitter.emit(result, event.error.map(Raw::to_text), out);
    }

    /// The subagent that the call `call_id` ran, going by the `display` of its result.
    pub fn returned(
        &mut self,
        emitter: Emitter<'static>,
        line: &Line<'_>,
        call_id: &str,
        display: Raw<'_>,
        out: &mut Sink<'_>,
    ) -> Option<String> {
        let name = display.get_str(&["subagentName"])?;
        let sum = display.get(&["executionSummary"]);
        let sum = sum.and_then(|sum| sum.parse::<Tokens>().ok());
        let named = format!("{name}-{call_id}");
        let id = if self.agents.contains_key(&named) || self.has_file(&named, out) {
            named
        } else {
            let sum = sum.filter(|sum| sum.input.is_some_and(|input| input > 0))?;
            self.by_sum(sum).or_else(|| self.report_sum(emitter, line, named, sum, out))?
        };
        if self.agents.contains_key(&id) {
            self.running.remove(&id);
            out.enter(self.session, Some(&id));
            emitter.emit(SessionMeta::new().parent_call_id(Some(call_id)), None, out);
        }
        out.enter(self.session, None);
        Some(id)
    }

    /// Older releases give a subagent a random id, which its result does not name.
    fn by_sum(&self, sum: Tokens) -> Option<String> {
        self.running.iter().find(|&id| Some(self.agents[id].prompt_tokens) == sum.input).cloned()
    }

    /// The sum counts only if nothing else can be a record of the same calls.
    fn report_sum(
        &self,
        emitter: Emitter<'static>,
        line: &Line<'_>,
        id: String,
        sum: Tokens,
        out: &mut Sink<'_>,
    ) -> Option<String> {
        let has_files = self.folder.as_deref().is_some_and(|folder| out.exists(folder));
        if has_files || !self.running.is_empty() {
            return None;
        }
        out.enter(self.session, Some(&id));
        emitter.emit(SessionMeta::new().workspaces(&line.cwd), None, out);
        let report = UsageReport::new(sum.lanes(), "execution_summary");
        emitter.emit(report, None, out);
        out.not_recorded(emitter.at, "the single calls of a subagent");
        Some(id)
    }
}
