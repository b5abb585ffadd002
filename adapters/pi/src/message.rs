//! Messages to events, for the main agent and for subagents alike.

use std::collections::HashMap;

use harnesslens_adapter_api::event::{
    AssistantMessage, ModelResponse, Origin, System, Thinking, UsageReport, UserMessage,
};
use harnesslens_adapter_api::json::{self, Raw, TextOr};
use harnesslens_adapter_api::{Key, Sink, Str, Text, Usage};

use crate::read::Spot;
use crate::record::{Block, Content, Message};
use crate::{subagent, tool, usage};

/// One conversation in a session.
pub struct Agent<'s> {
    pub session_id: &'s str,
    /// `None` is the main agent.
    pub id: Option<String>,
    pub depth: usize,
    /// How often each call id has been used. Some providers count from 0 in every reply.
    call_ids: HashMap<Key, u32>,
}

impl<'s> Agent<'s> {
    pub fn main(session_id: &'s str) -> Self {
        Self { session_id, id: None, depth: 0, call_ids: HashMap::new() }
    }

    pub fn child(&self, id: String) -> Self {
        Self { id: Some(id), depth: self.depth + 1, ..Self::main(self.session_id) }
    }

    pub fn enter(&self, out: &mut Sink<'_>) {
        out.enter(self.session_id, self.id.as_deref());
    }

    /// Emits the events of `message`, and returns the usage that they hold.
    pub fn message(
        &mut self,
        spot: Spot<'_>,
        message: &Message<'_>,
        out: &mut Sink<'_>,
    ) -> Result<Usage, json::Error> {
        let content = message.content.as_ref();
        match &*message.role {
            "assistant" => return Ok(self.reply(spot, message, out)),
            "toolResult" => return self.result(spot, message, out),
            "user" => self.prompt(spot, text(spot, content, out), out),
            "system" => {
                let sections = message.sections.iter().flat_map(|all| all.values().flatten());
                let own = text(spot, content, out).filter(|text| !text.is_empty());
                let text = Text::join(own.into_iter().chain(sections.map(Text::from)));
                spot.emit(System::new("system_prompt"), text, out);
            }
            "bashExecution" => spot.emit(tool::user_command(message), message.output.clone(), out),
            "custom" | "hookMessage" => {
                spot.emit(System::new("custom_message"), text(spot, content, out), out);
            }
            "branchSummary" => {
                spot.emit(System::new("branch_summary"), message.summary.clone(), out)
            }
            "compactionSummary" => {
                spot.emit(System::new("compaction_summary"), message.summary.clone(), out);
            }
            role => spot.unknown(&format!("message/{role}"), out),
        }
        Ok(Usage::new())
    }

    fn prompt(&self, spot: Spot<'_>, text: Option<Text<'_>>, out: &mut Sink<'_>) {
        let skill = text.as_ref().and_then(invoked_skill);
        let origin = if self.id.is_some() { Origin::Agent } else { Origin::Human };
        spot.emit(UserMessage::new(origin), text, out);
        if skill.is_some() {
            spot.emit(System::new("skill").skill(skill), None, out);
        }
    }

    fn reply(&mut self, spot: Spot<'_>, message: &Message<'_>, out: &mut Sink<'_>) -> Usage {
        let Some(usage) = reply_usage(spot, message, out) else {
            spot.emit(System::new("failed_request"), None, out);
            return Usage::new();
        };
        let response_id =
            message.response_id.clone().unwrap_or_else(|| spot.key.to_string().into());
        // A nested message has no entry, whose time would mark the end of the request.
        let elapsed = spot.time.zip(message.timestamp).and_then(|(end, start)| end.since(start));
        let response = ModelResponse::new(usage)
            .response_id(Some(&response_id))
            .model(message.response_model.as_ref().or(message.model.as_ref()))
            .stop_reason(message.stop_reason.as_ref())
            .duration_ms(message.duration_ms.or(elapsed.filter(|&elapsed| elapsed > 0)));
        spot.emit(response, None, out);
        match &message.content {
            Some(TextOr::Other(blocks)) => {
                for (index, block) in blocks.iter().enumerate() {
                    self.block(spot.nth(index), block, &response_id, out);
                }
            }
            Some(TextOr::Text(text)) => {
                let answer = AssistantMessage::new().response_id(Some(&response_id));
                spot.emit(answer, Some(text.into()), out);
            }
            None => out.missing(spot.at, "message.content"),
        }
        usage
    }

    fn block(&mut self, spot: Spot<'_>, block: &Block<'_>, response_id: &str, out: &mut Sink<'_>) {
        let response_id = Some(response_id);
        match (&*block.kind, &block.id, &block.name) {
            ("text", ..) => {
                spot.emit(
                    AssistantMessage::new().response_id(response_id),
                    block.text.clone(),
                    out,
                );
            }
            ("thinking", ..) => {
                spot.emit(Thinking::new().response_id(response_id), block.thinking.clone(), out);
            }
            ("toolCall", Some(id), Some(name)) => {
                *self.call_ids.entry(Key::new(id)).or_default() += 1;
                let call = tool::call(self.call_id(id), name, block.arguments);
                spot.emit(call.response_id(response_id), block.arguments.map(Raw::to_text), out);
            }
            ("toolCall", None, _) => out.missing(spot.at, "message.content.id"),
            ("toolCall", _, None) => out.missing(spot.at, "message.content.name"),
            ("image", ..) => {}
            (kind, ..) => spot.unknown(&format!("content/{kind}"), out),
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
        spot: Spot<'_>,
        message: &Message<'_>,
        out: &mut Sink<'_>,
    ) -> Result<Usage, json::Error> {
        let id = message.tool_call_id.as_ref();
        let call_id = self.call_id(id.ok_or_else(|| json::Error::missing("message.toolCallId"))?);
        for (index, call) in message.nested_calls.iter().flat_map(|all| &all.calls).enumerate() {
            spot.nth(index).emit(tool::nested_call(call, &call_id), None, out);
        }
        let runs = subagent::runs(spot, message.details);
        let mut counted = Usage::new();
        for run in &runs {
            counted = counted.plus(run.read(self, &call_id, out));
            self.enter(out);
        }
        let output = text(spot, message.content.as_ref(), out);
        spot.emit(tool::result(&call_id, message, output.as_ref(), &runs), output, out);

        // A tool that reports its model work may also show that work as subagents' messages.
        let own =
            message.usage.as_ref().map(|own| usage::lanes(spot.at, own, &usage::OF_MESSAGE, out));
        let rest = own.and_then(|own| usage::remainder(own, counted));
        if let Some(rest) = rest {
            spot.emit(UsageReport::new(rest, "tool_result"), None, out);
        } else if own.is_none() && runs.iter().any(subagent::Run::is_unrecorded) {
            out.not_recorded(spot.at, "the usage of a subagent");
        }
        Ok(counted.plus(rest.unwrap_or_default()))
    }
}

/// The usage of a reply, or `None` if Pi made the message itself for a request that got no answer.
fn reply_usage(spot: Spot<'_>, message: &Message<'_>, out: &mut Sink<'_>) -> Option<Usage> {
    let Some(tokens) = &message.usage else {
        out.missing(spot.at, "message.usage");
        return Some(Usage::new());
    };
    let usage = usage::lanes(spot.at, tokens, &usage::OF_MESSAGE, out);
    // A reply starts with zeros, and keeps them if the provider's figures never arrive.
    if usage.total() != Some(0) {
        return Some(usage);
    }
    let is_blank = |block: &Block<'_>| block.text.as_ref().is_some_and(Text::is_empty);
    let silent = matches!(&message.content, Some(TextOr::Other(all)) if all.iter().all(is_blank));
    if silent && matches!(message.stop_reason.as_deref(), Some("error" | "aborted")) {
        return None;
    }
    out.not_recorded(spot.at, "the usage of a call that ended without reporting any");
    Some(Usage::new())
}

/// The text of content that holds text and images. Any other block is reported.
pub fn text<'a>(
    spot: Spot<'_>,
    content: Option<&'a Content<'_>>,
    out: &mut Sink<'_>,
) -> Option<Text<'a>> {
    let blocks = match content? {
        TextOr::Text(text) => return Some(text.into()),
        TextOr::Other(blocks) => blocks,
    };
    for (index, block) in blocks.iter().enumerate() {
        if !matches!(&*block.kind, "text" | "image") {
            spot.nth(index).unknown(&format!("content/{}", block.kind), out);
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
