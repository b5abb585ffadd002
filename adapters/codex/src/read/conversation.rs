//! Messages, and who wrote them.
//!
//! The role `user` carries both prompts and injected context. A prompt is told apart by a mark on
//! the message in newer releases, and in all releases by the telemetry that follows it.

use harnesslens_adapter_api::event::{Origin, System, Thinking, UserMessage};
use harnesslens_adapter_api::{Key, Sink, Text, skip_reason};

use super::{HeldEvent, Reader};
use crate::key_chain::saying;
use crate::record::{Content, Kind, Mail, Mark, Message, Prompt, Reasoning};
use crate::stamp::Stamp;
use crate::usage::Item;

/// How the context that opens a session begins. No prompt telemetry follows it.
const CONTEXT: [&str; 3] = ["<environment_context>", "<user_instructions>", "# AGENTS.md"];
/// Covers the random start of an encrypted thought, and the name at the start of a skill.
const HEAD_BYTES: usize = 128;

impl Reader<'_> {
    pub(super) fn message(&mut self, stamp: Stamp, message: &Message<'_>, out: &mut Sink<'_>) {
        let text = message.content.text();
        let key = self.keys.step(message.id.as_deref(), || saying(&message.role, text.as_ref()));
        let mark = message.mark().filter(|_| message.role == "user");
        self.sender.note_message(mark);
        self.prompt_is_told = mark == Some(Mark::Prompt);
        match &*message.role {
            "user" if self.prompt_is_told => self.emit_prompt(stamp, key, text, out),
            "user" => self.unmarked(stamp, key, text, out),
            "assistant" => {
                self.tracker.item(stamp, key, Item::Text, out);
                self.answer.add(stamp, key, text, out);
            }
            "developer" => stamp.emit(key, System::new("message/developer"), text, out),
            "system" => stamp.emit(key, System::new("message/system"), text, out),
            role => {
                stamp.emitter(key).unknown(&format!("response_item/message/{role}"), out);
            }
        }
    }

    fn unmarked(&mut self, stamp: Stamp, key: Key, text: Option<Text<'_>>, out: &mut Sink<'_>) {
        let head = text.as_ref().map(|text| text.head(HEAD_BYTES)).unwrap_or_default();
        let injected = UserMessage::new(Origin::Harness);
        if let Some(skill) = skill_name(&head) {
            stamp.emit(key, System::new("skill").skill(Some(skill)), text.clone(), out);
        } else if text.as_ref().is_some_and(is_context) {
            stamp.emit(key, injected, text.clone(), out);
        } else {
            let text = text.as_ref().map(|text| out.keep(text));
            self.held = Some(HeldEvent {
                stamp,
                key,
                body: injected.into(),
                text,
                yields_to: |next| matches!(next, Kind::Prompt(_)),
                is_parted: false,
            });
        }
    }

    pub(super) fn prompt(&mut self, stamp: Stamp, prompt: &Prompt<'_>, out: &mut Sink<'_>) {
        let is_injected = prompt.kind.as_deref().is_some_and(|kind| kind != "plain");
        if std::mem::take(&mut self.prompt_is_told) || is_injected {
            return out.skip(stamp.at, skip_reason::ECHO);
        }
        let text = prompt.content.as_ref().and_then(Content::text);
        let key = self.keys.step(None, || saying("prompt", text.as_ref()));
        self.emit_prompt(stamp, key, text, out);
    }

    pub(super) fn emit_prompt(
        &mut self,
        stamp: Stamp,
        key: Key,
        text: Option<Text<'_>>,
        out: &mut Sink<'_>,
    ) {
        self.tracker.settle(out);
        let sender = self.sender.take_origin(text.as_ref());
        let origin = if self.session.is_subagent() { Origin::Agent } else { sender };
        stamp.emit(key, UserMessage::new(origin), text, out);
    }

    pub(super) fn mail(&mut self, mut stamp: Stamp, mail: &Mail<'_>, out: &mut Sink<'_>) {
        self.session.deliver(&mut stamp, mail.recipient.as_deref());
        let text = mail.content.as_ref().and_then(Content::text);
        let key = self.keys.step(mail.id.as_deref(), || saying("agent", text.as_ref()));
        stamp.emit(key, UserMessage::new(Origin::Agent), text, out);
    }

    pub(super) fn reasoning(&mut self, stamp: Stamp, thought: &Reasoning<'_>, out: &mut Sink<'_>) {
        let parts = [&thought.summary, &thought.content].into_iter().flatten();
        let text = Text::join(parts.flat_map(Content::parts).cloned());
        let key = self.keys.step(thought.id.as_deref(), || {
            let sealed = thought.encrypted_content.as_ref().map(|sealed| sealed.head(HEAD_BYTES));
            saying("reasoning", text.as_ref()).and(&sealed.unwrap_or_default())
        });
        self.tracker.item(stamp, key, Item::Text, out);
        stamp.emit(key, Thinking::new(), text, out);
    }
}

pub(super) fn is_context(text: &Text<'_>) -> bool {
    CONTEXT.iter().any(|start| text.starts_with(start))
}

fn skill_name(text: &str) -> Option<&str> {
    let named = text.strip_prefix("<skill>")?.trim_start().strip_prefix("<name>")?;
    Some(named.split_once("</name>")?.0)
}
