//! Messages to events, for the main agent and for subagents alike.

use harnesslens_adapter_api::event::{Origin, System, UsageReport, UserMessage};
use harnesslens_adapter_api::{Sink, Text, Timestamp, Usage, json};

use super::content::{notice, text};
use super::emitter::MessageEmitter;
use super::reply::Replies;
use super::subagent::Delegation;
use crate::family::Family;
use crate::record::Message;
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
    replies: Replies,
}

impl<'s> Agent<'s> {
    pub fn main(session_id: &'s str) -> Self {
        Self {
            session_id,
            file_id: session_id,
            id: None,
            depth: 0,
            last_reply: None,
            replies: Replies::new(tool::call, &usage::MESSAGE_KEYS),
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
            "assistant" => {
                let usage = self.replies.read(emitter, message, out);
                if usage.is_some() {
                    self.last_reply = emitter.base.time;
                }
                return Ok(usage.unwrap_or_default());
            }
            "toolResult" => return self.result(emitter, message, family, out),
            "user" => self.prompt(emitter, text(emitter.base, content, out), out),
            _ => notice(emitter, message, out),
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

    fn result(
        &self,
        emitter: MessageEmitter<'_>,
        message: &Message<'_>,
        family: &mut Family<'_>,
        out: &mut Sink<'_>,
    ) -> Result<Usage, json::Error> {
        let id = message.tool_call_id.as_ref();
        let call_id =
            self.replies.call_id(id.ok_or_else(|| json::Error::missing("message.toolCallId"))?);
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

/// The skill that `/skill:name` has expanded into the start of a prompt.
fn invoked_skill(prompt: &Text<'_>) -> Option<String> {
    const OPENING: &str = "<skill name=\"";
    let head = prompt.starts_with(OPENING).then(|| prompt.head(128))?;
    let (name, _) = head.strip_prefix(OPENING)?.split_once("\" location=\"")?;
    (!name.contains(char::is_whitespace)).then(|| name.into())
}
