//! Messages to events, for the main agent and for subagents alike.

use std::collections::HashMap;

use harnesslens_adapter_api::event::{
    AssistantMessage, ModelResponse, Origin, System, Thinking, UsageReport, UserMessage,
};
use harnesslens_adapter_api::json::{self, Raw, TextOr};
use harnesslens_adapter_api::{Emitter, Key, Lack, Sink, Str, Text, Timestamp, Usage};

use super::emitter::MessageEmitter;
use super::subagent::Delegation;
use crate::family::Family;
use crate::record::{Block, Content, Message};
use crate::{mend, tool, usage};

/// One conversation in a session.
pub struct Agent<'s> {
    pub session_id: &'s str,
    /// The id in the header of the file that holds its messages.
    pub file_id: &'s str,
    /// `None` is the main agent.
    pub id: Option<String>,
    pub depth: usize,
    /// When its latest reply ended.
    pub last_reply: Option<Timestamp>,
    /// How often each call id has been used. Some providers count from 0 in every reply.
    call_ids: HashMap<Key, u32>,
}

impl<'s> Agent<'s> {
    pub fn main(session_id: &'s str) -> Self {
        Self {
            session_id,
            file_id: session_id,
            id: None,
            depth: 0,
            last_reply: None,
            call_ids: HashMap::new(),
        }
    }

    pub fn subagent(session_id: &'s str, file_id: &'s str, id: String, depth: usize) -> Self {
        Self { file_id, id: Some(id), depth, ..Self::main(session_id) }
    }

    pub fn enter(&self, out: &mut Sink<'_>) {
        out.enter(self.session_id, self.id.as_deref());
    }

    /// Emits the events of `message`, and returns the usage that they hold.
    pub fn message(
        &mut self,
        emitter: MessageEmitter<'_>,
        message: &Message<'_>,
        family: &mut Family<'_>,
        out: &mut Sink<'_>,
    ) -> Result<Usage, json::Error> {
        let content = message.content.as_ref();
        match &*message.role {
            "assistant" => return Ok(self.reply(emitter, message, out)),
            "toolResult" => return self.result(emitter, message, family, out),
            "user" => self.prompt(emitter, text(emitter.base, content, out), out),
            "system" => {
                let sections = message.sections.iter().flat_map(|all| all.values().flatten());
                let own = text(emitter.base, content, out).filter(|text| !text.is_empty());
                let text = Text::join(own.into_iter().chain(sections.map(Text::from)));
                emitter.emit(System::new("system_prompt"), text, out);
            }
            "bashExecution" => {
                emitter.emit(tool::user_command(message), message.output.clone(), out)
            }
            "custom" | "hookMessage" => {
                emitter.emit(System::new("custom_message"), text(emitter.base, content, out), out);
            }
            "branchSummary" => {
                emitter.emit(System::new("branch_summary"), message.summary.clone(), out)
            }
            "compactionSummary" => {
                emitter.emit(System::new("compaction_summary"), message.summary.clone(), out);
            }
            role => emitter.base.unknown(&format!("message/{role}"), out),
        }
        Ok(Usage::new())
    }

    fn prompt(&self, emitter: MessageEmitter<'_>, text: Option<Text<'_>>, out: &mut Sink<'_>) {
        let skill = text.as_ref().and_then(invoked_skill);
        let origin = if self.id.is_some() { Origin::Agent } else { Origin::Human };
        emitter.emit(UserMessage::new(origin), text, out);
        if skill.is_some() {
            emitter.emit(System::new("skill").skill(skill), None, out);
        }
    }

    fn reply(
        &mut self,
        emitter: MessageEmitter<'_>,
        message: &Message<'_>,
        out: &mut Sink<'_>,
    ) -> Usage {
        let Some(usage) = reply_usage(emitter, message, out) else {
            emitter.emit(System::new("failed_request"), None, out);
            return Usage::new();
        };
        let response_id =
            message.response_id.clone().unwrap_or_else(|| emitter.base.key.to_string().into());
        // A nested message has no entry, whose time would mark the end of the request.
        let elapsed =
            emitter.base.time.zip(message.timestamp).and_then(|(end, start)| end.since(start));
        let response = ModelResponse::new(usage)
            .response_id(Some(&response_id))
            .model(message.response_model.as_ref().or(message.model.as_ref()))
            .provider(message.provider.as_ref())
            .recorded_usd(message.usage.as_ref().and_then(|tokens| tokens.usd()))
            .stated_total(
                message.usage.as_ref().and_then(|tokens| tokens.stated_total(emitter.base)),
            )
            .stop_reason(message.stop_reason.as_ref())
            .duration_ms(message.duration_ms.or(elapsed.filter(|&elapsed| elapsed > 0)));
        emitter.emit(response, None, out);
        self.last_reply = emitter.base.time;
        if usage.total().is_none() && message.usage.is_some() {
            emitter.gap(Lack::Usage, "the usage of a call that ended without reporting any", out);
        } else if message.stop_reason.as_deref() == Some("aborted") && usage.total().is_some() {
            // It keeps the count from the start of the stream.
            emitter.gap(Lack::Output, "the final output count of a call that was aborted", out);
        }
        match &message.content {
            Some(TextOr::Other(blocks)) => {
                for (index, block) in blocks.iter().enumerate() {
                    self.block(emitter.nth(index), block, &response_id, out);
                }
            }
            Some(TextOr::Text(text)) => {
                let answer = AssistantMessage::new().response_id(Some(&response_id));
                emitter.emit(answer, Some(text.into()), out);
            }
            None => out.missing(emitter.base.at, "message.content"),
        }
        usage
    }

    fn block(
        &mut self,
        emitter: MessageEmitter<'_>,
        block: &Block<'_>,
        response_id: &str,
        out: &mut Sink<'_>,
    ) {
        let response_id = Some(response_id);
        match (&*block.kind, &block.id, &block.name) {
            ("text", ..) => {
                emitter.emit(
                    AssistantMessage::new().response_id(response_id),
                    block.text.clone(),
                    out,
                );
            }
            ("thinking", ..) => {
                emitter.emit(Thinking::new().response_id(response_id), block.thinking.clone(), out);
            }
            ("toolCall", Some(id), Some(name)) => {
                *self.call_ids.entry(Key::new(id)).or_default() += 1;
                let call = tool::call(self.call_id(id), name, block.arguments);
                emitter.emit(call.response_id(response_id), block.arguments.map(Raw::to_text), out);
            }
            ("toolCall", None, _) => out.missing(emitter.base.at, "message.content.id"),
            ("toolCall", _, None) => out.missing(emitter.base.at, "message.content.name"),
            ("image", ..) => {}
            (kind, ..) => emitter.base.unknown(&format!("content/{kind}"), out),
        }
    }

    /// The latest call with the recorded `id`, numbered if it is not the first.
    fn call_id<'a>(&self, id: &'a str) -> Str<'a> {
        match self.call_ids.get(&Key::new(id)) {
            Some(uses @ 2..) => format!("{id}#{uses}").into(),
            _ => id.into(),
        }
    }

    fn result(
        &self,
        emitter: MessageEmitter<'_>,
        message: &Message<'_>,
        family: &mut Family<'_>,
        out: &mut Sink<'_>,
    ) -> Result<Usage, json::Error> {
        let id = message.tool_call_id.as_ref();
        let call_id = self.call_id(id.ok_or_else(|| json::Error::missing("message.toolCallId"))?);
        for (index, call) in message.nested_calls.iter().flat_map(|all| &all.calls).enumerate() {
            emitter.nth(index).emit(tool::nested_call(call, &call_id), None, out);
        }
        let delegation = Delegation { emitter, parent: self, call_id: &call_id };
        let subagents = message.details.map(|details| delegation.read(details, family, out));
        let subagents = subagents.unwrap_or_default();
        let output = text(emitter.base, message.content.as_ref(), out);
        let result = tool::result(&call_id, message, output.as_ref(), subagents.have_all_failed);
        emitter.emit(result.child_agent_id(subagents.first_agent_id.as_deref()), output, out);

        let Some(tokens) = &message.usage else {
            if subagents.lacks_usage {
                emitter.not_recorded("the usage of a subagent", out);
            }
            return Ok(subagents.counted);
        };
        // A tool that reports its model work may also show that work as subagents.
        let own = usage::lanes(emitter.base.at, tokens, &usage::MESSAGE_KEYS, out);
        if let Some(beyond_results) = usage::remainder(own, subagents.counted) {
            let rest = beyond_results.minus(subagents.completed);
            if rest != beyond_results {
                mend::lowered_report(emitter.base, out);
            }
            let usd = tokens.usd_beyond(own.minus(rest));
            emitter.emit(UsageReport::new(rest, "tool_result").recorded_usd(usd), None, out);
        }
        Ok(own.max(subagents.counted))
    }
}

/// The usage of a reply, or `None` if Pi made the message itself for a request that got no answer.
fn reply_usage(
    emitter: MessageEmitter<'_>,
    message: &Message<'_>,
    out: &mut Sink<'_>,
) -> Option<Usage> {
    let Some(tokens) = &message.usage else {
        out.missing(emitter.base.at, "message.usage");
        return Some(Usage::new());
    };
    let usage = usage::lanes(emitter.base.at, tokens, &usage::MESSAGE_KEYS, out);
    // A reply starts with zeros, and keeps them if the provider's figures never arrive.
    if usage.total() != Some(0) {
        return Some(usage);
    }

    let silent = matches!(&message.content, Some(TextOr::Other(all)) if all.iter().all(is_blank));
    if silent && matches!(message.stop_reason.as_deref(), Some("error" | "aborted")) {
        return None;
    }
    Some(Usage::new())
}

fn is_blank(block: &Block<'_>) -> bool {
    block.text.as_ref().is_some_and(Text::is_empty)
}

/// The text of content that holds text and images. Any other block is reported.
pub fn text<'a>(
    emitter: Emitter<'_>,
    content: Option<&'a Content<'_>>,
    out: &mut Sink<'_>,
) -> Option<Text<'a>> {
    let blocks = match content? {
        TextOr::Text(text) => return Some(text.into()),
        TextOr::Other(blocks) => blocks,
    };
    for (index, block) in (0..).zip(blocks) {
        if !matches!(&*block.kind, "text" | "image") {
            emitter.nth(index).unknown(&format!("content/{}", block.kind), out);
        }
    }
    Text::join(blocks.iter().filter_map(|block| block.text.as_ref().map(Text::from)))
}

/// The skill that `/skill:name` has expanded into the start of a prompt.
fn invoked_skill(prompt: &Text<'_>) -> Option<String> {
    const OPENING: &str = "<skill name=\"";
    let head = prompt.starts_with(OPENING).then(|| prompt.head(128))?;
    let (name, _) = head.strip_prefix(OPENING)?.split_once("\" location=\"")?;
    (!name.contains(char::is_whitespace)).then(|| name.into())
}
