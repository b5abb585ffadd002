//! Lines to events.

use std::collections::BTreeMap;
use std::path::Path;

use harnesslens_adapter_api::event::{
    AssistantMessage, Compaction, ModelResponse, Origin, SessionMeta, System, Thinking, UserMessage,
};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Emitter, Key, Lack, Record, Sink, Str, Text, skip_reason};
use serde::de::IgnoredAny;

use crate::calls::ModelCalls;
use crate::compaction::Compactions;
use crate::open_calls::{OpenCalls, ResultMatch};
use crate::record::{CompactionInfo, FunctionResponse, Line};
use crate::subagents::{self, Rounds, Subagents};
use crate::tool;
use crate::usage::Tokens;

/// The subtypes of `system` lines that hold only the harness's own state.
const BOOKKEEPING: [&str; 19] = [
    "agent_bootstrap",
    "agent_launch_prompt",
    "agent_session_ready",
    "attribution_snapshot",
    "branch_checkpoint",
    "custom_title",
    "file_history_snapshot",
    "goal_state",
    "goal_turn_end",
    "managed_session_commit_v1",
    "managed_session_event_v1",
    "managed_session_header_v1",
    "parent_session",
    "session_artifact_event",
    "session_artifact_snapshot",
    "session_source",
    "session_sources_snapshot",
    "turn_result",
    "user_text_elements",
];
/// The subtypes of `system` lines that record something that happened.
const ACTIVITY: [&str; 11] = [
    "agent_retry",
    "at_command",
    "background_task_completed",
    "cron",
    "goal_runtime",
    "notification",
    "omni_recall",
    "realtime_message",
    "rewind",
    "session_model",
    "slash_command",
];
/// Parts that have nothing to read.
const OPAQUE_PARTS: [&str; 6] = [
    "inlineData",
    "fileData",
    "executableCode",
    "codeExecutionResult",
    "thought",
    "thoughtSignature",
];

pub fn read(path: &Path, session: &str, out: &mut Sink<'_>) {
    let mut reader = Reader {
        path,
        session,
        agent: None,
        announced: None,
        announcements: 0,
        calls: ModelCalls::default(),
        subagents: Subagents::new(path, session),
        open: OpenCalls::default(),
        compactions: Compactions::default(),
    };
    out.enter(session, None);
    out.lines(path, "transcript", |record, out| reader.line(record, out));
    reader.open.end_round(out);
    reader.calls.finish(out);
}

struct Reader<'s> {
    path: &'s Path,
    session: &'s str,
    /// Set in a subagent's own file.
    agent: Option<(String, Rounds)>,
    /// The folder, release and branch that were last reported.
    announced: Option<[Option<String>; 3]>,
    announcements: u64,
    calls: ModelCalls,
    subagents: Subagents<'s>,
    open: OpenCalls,
    compactions: Compactions,
}

impl Reader<'_> {
    fn line(&mut self, record: Record<'_>, out: &mut Sink<'_>) -> Result<(), json::Error> {
        let at = record.at;
        let kind = record.find_str(&["type"]);
        if !matches!(kind.as_deref(), Some("user" | "assistant" | "tool_result" | "system")) {
            record.parse::<IgnoredAny>(out)?;
            let id = record.find_str(&["uuid"]).map(|uuid| Key::new(&uuid));
            let key = id.unwrap_or_else(|| Key::new(self.session).and(record.raw().as_str()));
            out.unknown(at, key, None, kind.as_deref().unwrap_or("untyped"));
            return Ok(());
        }
        let line: Line<'_> = record.skim(out)?;
        // A fork keeps the line's `uuid`, so its copy gets the same keys.
        let emitter = Emitter::new(at, Key::new(&line.uuid), line.timestamp);
        self.announce(emitter, &line, out);
        if line.subtype.as_deref() == Some("custom_title") {
            out.title(record.find_str(&["systemPayload", "customTitle"]).as_deref());
        }
        match &*line.kind {
            "user" => self.user(emitter, &line, out),
            "assistant" => self.assistant(emitter, &line, out),
            "tool_result" => self.results(emitter, &line, out),
            _ => self.system(emitter, &line, out)?,
        }
        unknown_parts(emitter, &line, out);
        Ok(())
    }

    /// Reports where the line was written, if that has changed.
    fn announce(&mut self, emitter: Emitter<'static>, line: &Line<'_>, out: &mut Sink<'_>) {
        let now = [&line.cwd, &line.version, &line.git_branch].map(Option::as_deref);
        if self.announced.as_ref().is_some_and(|last| last.each_ref().map(Option::as_deref) == now)
        {
            return;
        }
        let mut meta = SessionMeta::new();
        if self.announced.is_none()
            && let Some(id) = &line.agent_id
        {
            self.agent = Some((id.to_string(), Rounds::new(id)));
            self.enter(out);
            meta = subagents::sidecar(self.path, out);
            meta.agent_type = meta.agent_type.or(line.agent_name.clone());
        }
        self.announced = Some(now.map(|fact| fact.map(str::to_owned)));
        let meta = meta
            .workspaces(&line.cwd)
            .harness_version(line.version.as_ref().filter(|&version| *version != "unknown"))
            .branch(line.git_branch.as_ref())
            .parent_session_id(line.forked_from.as_ref().and_then(|it| it.session_id.as_ref()));
        let key =
            Key::new(self.session).and(self.agent_id().unwrap_or_default()).nth(self.announcements);
        emitter.key(key).emit(meta, None, out);
        self.announcements += 1;
    }

    fn agent_id(&self) -> Option<&str> {
        self.agent.as_ref().map(|(id, _)| id.as_str())
    }

    fn enter(&self, out: &mut Sink<'_>) {
        out.enter(self.session, self.agent_id());
    }

    fn user(&mut self, emitter: Emitter<'static>, line: &Line<'_>, out: &mut Sink<'_>) {
        let subtype = line.subtype.as_deref();
        let is_typed = matches!(subtype, None | Some("mid_turn_user_message" | "realtime_message"))
            && matches!(line.provenance.as_deref(), None | Some("real_user"))
            && !self.is_nudge(line);
        let origin = match (is_typed, &self.agent) {
            (true, None) => Origin::Human,
            (true, Some(_)) => Origin::Agent,
            (false, _) => Origin::Harness,
        };
        if subtype.is_none() {
            self.calls.flush_side_calls(out);
        }
        emitter.emit(UserMessage::new(origin), line.text(), out);
    }

    /// Older releases record their own request to go on as a prompt, right after the call that
    /// decides who speaks next.
    fn is_nudge(&self, line: &Line<'_>) -> bool {
        line.provenance.is_none()
            && self.calls.has_just_ended(line)
            && line.text().is_some_and(|text| text.decode() == "Please continue.")
    }

    fn assistant(&mut self, emitter: Emitter<'static>, line: &Line<'_>, out: &mut Sink<'_>) {
        emitter.skip(skip_reason::EMPTY, out);
        self.open.end_round(out);
        let response_id = match &mut self.agent {
            Some((_, rounds)) => subagent_reply(emitter, line, rounds, out),
            None if line.subtype.as_deref() == Some("realtime_message") => {
                emitter.gap(Lack::Call, "the usage of a spoken reply", out);
                None
            }
            None => self.calls.reply(emitter, line, out),
        };
        let response_id = response_id.as_ref();
        if let Some(text) = line.thinking() {
            emitter.emit(Thinking::new().response_id(response_id), Some(text), out);
        }
        if let Some(text) = line.text() {
            emitter.emit(AssistantMessage::new().response_id(response_id), Some(text), out);
        }
        for (index, call) in (0..).zip(line.parts().filter_map(|it| it.function_call.as_ref())) {
            let key = match &mut self.agent {
                Some((_, rounds)) => rounds.next_tool_call(),
                None => emitter.key.nth(index),
            };
            let id = call.id.clone().unwrap_or_else(|| key.to_string().into());
            self.open.call(&id, key, call);
            let body = tool::call(&id, &call.name, call.args).response_id(response_id);
            emitter.key(key).emit(body, call.args.map(Raw::to_text), out);
        }
    }

    fn results(&mut self, emitter: Emitter<'static>, line: &Line<'_>, out: &mut Sink<'_>) {
        let mut responses = line.parts().filter_map(|it| it.function_response.as_ref());
        self.result(emitter, line, 0, responses.next(), out);
        for (index, response) in (1..).zip(responses) {
            self.result(emitter, line, index, Some(response), out);
        }
    }

    fn result(
        &mut self,
        emitter: Emitter<'static>,
        line: &Line<'_>,
        index: u64,
        response: Option<&FunctionResponse<'_>>,
        out: &mut Sink<'_>,
    ) {
        let record = line.tool_call_result.as_ref().filter(|_| index == 0);
        let id = response.and_then(|it| it.id.as_ref());
        let id = id.or(record.and_then(|it| it.call_id.as_ref())).unwrap_or(&line.uuid);
        let status = record.and_then(|it| it.status);
        let (key, reported_duration) = match self.open.result(id, tool::recorded(status)) {
            ResultMatch::Call(key, duration) => (key, duration),
            ResultMatch::NoCall => (emitter.key.nth(index), None),
            ResultMatch::Repeated => return emitter.skip("repeated-result", out),
        };
        let duration = record.and_then(|it| it.duration_ms).or(reported_duration);

        let name = response.and_then(|it| it.name.as_deref());
        let child = record
            .and_then(|it| it.result_display)
            .filter(|_| self.agent.is_none() && name.is_some_and(tool::starts_subagent))
            .and_then(|display| self.subagents.returned(emitter, line, id, display, out));
        let (result, text) = tool::result(id, status, response);
        let result = result.duration_ms(duration).child_agent_id(child);
        let text = Text::join(text.into_iter().chain(line.text().filter(|_| index == 0)));
        emitter.key(key).emit(result, text, out);
    }

    fn system(
        &mut self,
        emitter: Emitter<'static>,
        line: &Line<'_>,
        out: &mut Sink<'_>,
    ) -> Result<(), json::Error> {
        match line.subtype.as_deref().unwrap_or("system") {
            "ui_telemetry" => self.telemetry(emitter, line, out),
            "chat_compression" => self.compaction(emitter, line, out)?,
            subtype @ "mid_turn_user_message" => {
                let origin = if self.agent.is_some() { Origin::Agent } else { Origin::Human };
                emitter.emit(System::new(subtype).origin(Some(origin)), line.text(), out);
            }
            subtype if BOOKKEEPING.contains(&subtype) => {
                emitter.skip(skip_reason::BOOKKEEPING, out)
            }
            subtype if ACTIVITY.contains(&subtype) => {
                emitter.emit(System::new(subtype), line.text(), out);
            }
            subtype => emitter.unknown(subtype, out),
        }
        Ok(())
    }

    fn compaction(
        &mut self,
        emitter: Emitter<'static>,
        line: &Line<'_>,
        out: &mut Sink<'_>,
    ) -> Result<(), json::Error> {
        let payload = line.system_payload.as_ref();
        let info: CompactionInfo<'_> = match payload.and_then(|it| it.info) {
            Some(info) => out.parse(emitter.at, "systemPayload.info", info)?,
            None => CompactionInfo::default(),
        };
        if self.compactions.is_fast(&info, payload.and_then(|it| it.compressed_history)) {
            self.calls.fast_compaction(out);
        } else {
            self.calls.compaction(emitter, out);
        }
        let compaction = Compaction::new()
            .trigger(info.trigger_reason)
            .tokens_before(info.original_token_count)
            .tokens_after(info.new_token_count);
        emitter.emit(compaction, None, out);
        Ok(())
    }

    fn telemetry(&mut self, emitter: Emitter<'static>, line: &Line<'_>, out: &mut Sink<'_>) {
        let Some(event) = line.system_payload.as_ref().and_then(|it| it.ui_event.as_ref()) else {
            emitter.skip(skip_reason::EMPTY, out);
            return out.missing(emitter.at, "systemPayload.uiEvent");
        };
        let agent = event.agent();
        if let Some(id) = agent {
            self.subagents.enter(emitter, line, id, event.subagent_name.as_deref(), out);
        }
        match (event.name.trim_start_matches("qwen-code."), agent) {
            ("api_response", None) => {
                self.calls.event(
                    emitter,
                    line,
                    event,
                    Tokens::from_event(event, emitter.at, out),
                    out,
                );
            }
            ("api_response", Some(_)) => {
                self.subagents.model_call(
                    emitter,
                    event,
                    Tokens::from_event(event, emitter.at, out),
                    out,
                );
            }
            ("tool_call", None) => self.open.event(emitter, event, out),
            ("tool_call", Some(_)) => self.subagents.tool_call(emitter, line, event, out),
            (name @ ("api_error" | "api_cancel" | "user_feedback"), _) => {
                emitter.emit(System::new(name), None, out);
            }
            _ => emitter.unknown(&event.name, out),
        }
        self.enter(out);
    }
}

/// A subagent's reply is split over several lines, of which the first has the usage.
fn subagent_reply(
    emitter: Emitter<'static>,
    line: &Line<'_>,
    rounds: &mut Rounds,
    out: &mut Sink<'_>,
) -> Option<Str<'static>> {
    if let Some(usage) = &line.usage_metadata {
        let tokens = Tokens::from_reply(usage, emitter.at, out);
        let response = ModelResponse::new(tokens.lanes()).model(line.model.as_ref());
        rounds.model_call(emitter, tokens, response, out);
    } else if line.agent_round.is_some() {
        out.missing(emitter.at, "usageMetadata");
    }
    rounds.response_id()
}

fn unknown_parts(emitter: Emitter<'static>, line: &Line<'_>, out: &mut Sink<'_>) {
    for (index, part) in (0..).zip(line.parts()) {
        if part.text.is_some() || part.function_call.is_some() || part.function_response.is_some() {
            continue;
        }
        let members: BTreeMap<Str<'_>, IgnoredAny> = part.raw.parse().unwrap_or_default();
        if let Some(name) = members.keys().next()
            && !OPAQUE_PARTS.iter().any(|&known| members.contains_key(known))
        {
            emitter.nth(index).unknown(name, out);
        }
    }
}
