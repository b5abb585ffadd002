//! Turns the messages of one agent into events.

use std::collections::HashMap;
use std::mem;

use harnesslens_adapter_api::event::{
    AssistantMessage, ModelResponse, Origin, Status, System, Thinking, UserMessage,
};
use harnesslens_adapter_api::json::{Raw, TextOr};
use harnesslens_adapter_api::{
    Amount, At, Emitter, Key, Lack, Sink, Text, Timestamp, Usage, UsageKeys, skip_reason,
};

use crate::compaction::{self, Compacted};
use crate::record::{Block, Message, Notes};
use crate::spawns::{Spawn, Spawns};
use crate::tool;

const METRICS: UsageKeys = UsageKeys::new("messages[].metrics", &["inputTokens", "outputTokens"])
    .optional(&["cacheReadTokens", "cacheWriteTokens"])
    .unused(&["cost"]);

/// How the turns begin that Cline writes in the user's name, with no `metadata` to say so.
const HARNESS_TURNS: [&str; 4] = [
    "[SYSTEM]",
    "[TASK RESUMPTION]",
    "System-delivered teammate",
    "The user approved switching to act mode.",
];

/// Cline takes reasoning tokens out of the output where a provider states them. These state none.
const PROVIDERS_WITH_WHOLE_OUTPUT: [&str; 2] = ["anthropic", "bedrock"];

pub struct Conversation<'c> {
    agent: Option<&'c str>,
    is_scheduled: bool,
    /// When the session was imported from another harness, whose own files hold what came before.
    imported: Option<Timestamp>,
    spawns: &'c mut Spawns,
    has_prompt: bool,
    /// The key and tool of each call that has no result yet.
    open_calls: HashMap<String, (Key, String)>,
    /// The sum of the messages so far.
    pub usage: Usage,
}

impl<'c> Conversation<'c> {
    pub fn new(
        agent: Option<&'c str>,
        is_scheduled: bool,
        imported: Option<Timestamp>,
        spawns: &'c mut Spawns,
    ) -> Self {
        let (open_calls, usage) = Default::default();
        Self { agent, is_scheduled, imported, spawns, has_prompt: false, open_calls, usage }
    }

    pub fn read(&mut self, at: At, raw: Raw<'_>, out: &mut Sink<'_>) {
        let mut message: Message<'_> = match out.parse(at, "messages[]", raw) {
            Ok(message) => message,
            Err(error) => return out.reject(at, &error),
        };
        let mut key = Key::new(&message.id);
        if let ("assistant", Some(time)) = (&*message.role, message.ts) {
            // The id of a reply has only eight random characters.
            key = key.nth(time.millis().unsigned_abs());
        }
        let is_imported = self.imported.is_some() && message.ts <= self.imported;
        let bare = Emitter::new(at, key, message.ts).replayed(is_imported);
        let emitter = bare.details(Some(raw.as_str()));
        let notes = message.metadata.take().unwrap_or_default();
        let (text, blocks) = match &message.content {
            TextOr::Text(text) => (Some(text.clone()), &[][..]),
            TextOr::Other(blocks) => {
                (Text::join(blocks.iter().filter_map(|block| block.text.clone())), &blocks[..])
            }
        };

        match &*message.role {
            "user" if compaction::is_marked(&notes) => {
                Compacted::new(at, key, message.ts, &notes).emit(out);
                out.not_recorded(at, "the messages that a compaction replaced");
            }
            "user" => {
                emitter.skip(skip_reason::EMPTY, out);
                if text.is_some() || blocks.iter().any(|it| matches!(&*it.kind, "image" | "file")) {
                    self.read_turn(bare, raw, &notes, text, out);
                }
            }
            "assistant" if notes.display_only == Some(true) => {
                let subtype = notes.display_role.as_deref().unwrap_or("notice");
                emitter.emit(System::new(subtype), text, out);
            }
            "assistant" => self.read_reply(emitter, &message, blocks, text, out),
            role => {
                emitter.unknown(role, out);
                return out.check_unread(at, raw.as_str());
            }
        }
        for (index, block) in (0..).zip(blocks) {
            self.read_tool_block(emitter.nth(index), bare, &message.id, block, out);
        }
        for ran in notes.model_tool_activities.iter().flatten() {
            let emitter = emitter.and(&ran.tool_call_id);
            let call = tool::call(&ran.tool_call_id, &ran.tool_name, ran.input);
            emitter.emit(call.response_id(Some(&message.id)), ran.input.map(Raw::to_text), out);
            if ran.output.is_some() || ran.is_error.is_some() {
                let result = tool::result(&ran.tool_call_id, &ran.tool_name, ran.is_error, None);
                emitter.emit(result, ran.output.map(Raw::to_text), out);
            }
        }
    }

    fn read_turn(
        &mut self,
        bare: Emitter<'static>,
        raw: Raw<'_>,
        notes: &Notes<'_>,
        text: Option<Text<'_>>,
        out: &mut Sink<'_>,
    ) {
        let decoded = text.as_ref().map(Text::decode).unwrap_or_default();
        let prompt = without_tags(&decoded);
        let is_notice = match notes.user_run_span {
            Some(prompts) => prompts == 0,
            None => {
                notes.kind.is_some()
                    || notes.display_role.as_deref() == Some("system")
                    || HARNESS_TURNS.iter().any(|start| prompt.starts_with(start))
            }
        };
        let is_first = !is_notice && !mem::replace(&mut self.has_prompt, true);
        let origin = match self.agent {
            _ if is_notice => Origin::Harness,
            Some(_) => Origin::Agent,
            None if is_first && self.is_scheduled => Origin::Harness,
            None => Origin::Human,
        };
        bare.details(Some(raw.as_str())).emit(UserMessage::new(origin), Some(prompt.into()), out);
        if is_first && let Some(agent) = self.agent {
            self.spawns.add_agent(prompt, agent, bare);
        }
    }

    fn read_reply(
        &mut self,
        emitter: Emitter<'_>,
        message: &Message<'_>,
        blocks: &[Block<'_>],
        text: Option<Text<'_>>,
        out: &mut Sink<'_>,
    ) {
        let id = Some(&message.id);
        let provider = message.model_info.as_ref().and_then(|info| info.provider.as_deref());
        let mut response = ModelResponse::new(Usage::new())
            .response_id(id)
            .model(message.model_info.as_ref().and_then(|info| info.id.as_ref()))
            .provider(provider);
        if let Some(metrics) = &message.metrics {
            let usage = metrics.lanes();
            let lanes = [usage.input, usage.output, usage.cache_read, usage.cache_creation];
            out.check_usage_if_incomplete(emitter.at, metrics.raw, &METRICS, &lanes);
            self.usage = self.usage.plus(usage);
            response.usage = usage;
            response.recorded_usd = metrics.cost.and_then(Amount::positive);
            // An input below the cache lanes that it includes must fail the audit.
            if !emitter.replayed && usage.prompt() > metrics.input_tokens {
                let stated = Usage::new().input(metrics.input_tokens).output(usage.output);
                response.stated_total = stated.total();
            }
        }
        let has_tokens = response.usage.total() > Some(0);
        emitter.emit(response, None, out);

        let has_reasoned = blocks.iter().any(|it| it.kind.ends_with("thinking"));
        if !has_tokens {
            emitter.gap(Lack::Usage, "the usage of a reply", out);
        } else if has_reasoned && !PROVIDERS_WITH_WHOLE_OUTPUT.contains(&provider.unwrap_or("")) {
            emitter.gap(Lack::Output, "reasoning tokens, where the provider counts them", out);
        }
        let thinking = Text::join(blocks.iter().filter_map(|block| block.thinking.clone()));
        if thinking.is_some() {
            emitter.emit(Thinking::new().response_id(id), thinking, out);
        }
        if text.is_some() {
            emitter.emit(AssistantMessage::new().response_id(id), text, out);
        }
    }

    fn read_tool_block(
        &mut self,
        emitter: Emitter<'_>,
        reply: Emitter<'static>,
        reply_id: &str,
        block: &Block<'_>,
        out: &mut Sink<'_>,
    ) {
        match &*block.kind {
            "tool_use" => {
                let (Some(id), Some(name)) = (&block.id, &block.name) else {
                    return out.missing(emitter.at, "messages[].content[].{id,name}");
                };
                let call = tool::call(id, name, block.input).response_id(Some(reply_id));
                emitter.emit(call, block.input.map(Raw::to_text), out);
                self.open_calls.insert(id.to_string(), (emitter.key, name.to_string()));
                if *name == tool::SPAWN
                    && let Some(task) = block.input.and_then(|input| input.get_str(&["task"]))
                {
                    let caller = self.agent.map(str::to_owned);
                    self.spawns.add_call(&task, Spawn { reply, call_id: id.to_string(), caller });
                }
            }
            "tool_result" => {
                let Some(id) = &block.tool_use_id else {
                    return out.missing(emitter.at, "messages[].content[].tool_use_id");
                };
                // Cline splits and merges messages of results, so only the call's key is stable.
                let (key, name) = self.open_calls.remove(&**id).unwrap_or_else(|| {
                    (emitter.key, block.name.as_deref().unwrap_or_default().to_owned())
                });
                let result = tool::result(id, &name, block.is_error, block.content);
                if name == tool::SPAWN && result.status == Status::Ok {
                    self.spawns.add_success(id);
                }
                emitter.key(key).emit(result, block.content.map(Raw::to_text), out);
            }
            "text" | "thinking" | "redacted_thinking" | "image" | "file" | "media" => {}
            kind => emitter.unknown(kind, out),
        }
    }
}

/// What the user typed, which Cline puts inside `<user_input mode="...">`.
fn without_tags(text: &str) -> &str {
    let inner = text.strip_prefix("<user_input").and_then(|it| it.strip_suffix("</user_input>"));
    inner.and_then(|it| it.split_once('>')).map_or(text, |(_, prompt)| prompt)
}
