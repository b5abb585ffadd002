//! Who wrote a `user` message, which often only the next message reveals.
//!
//! A compaction has no record of its own. The harness writes the summary as a `user` message, a
//! fixed acknowledgement, and then the tail of the conversation again under new ids. It ends by
//! removing the old ids, but an imported copy lacks that line. What always marks a copied reply is
//! that it names no model and has no tokens. So one message is held back until the next is seen.

use harnesslens_adapter_api::event::{Compaction, Origin, System, UserMessage};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Emitter, Lack, Sink, Text, Timestamp, skip_reason};

use crate::details::HeldEmitter;
use crate::record::{Content, Message};
use crate::wording::Wording;

const ACKNOWLEDGEMENT: &str = "Got it. Thanks for the additional context!";
const INJECTED: [&str; 2] = ["session_context", "hook_context"];
/// The most time between two messages of a rewritten history. The note that closes an interrupted
/// turn looks the same, but is written later, with the next prompt.
const REWRITE_MS: u64 = 100;
/// The harness asks the model to go on after one short call, which decides who speaks next.
const NUDGE_MS: u64 = 120_000;
/// Wraps what a person typed while tools were running.
const STEERING: &str = "User steering update:\n";
const COPY: &str = "rewritten-history";

struct HeldMessage {
    emitter: HeldEmitter,
    text: Option<Text<'static>>,
    wording: Wording,
}

impl HeldMessage {
    fn emit(self, origin: Origin, out: &mut Sink<'_>) {
        self.emitter.get().emit(UserMessage::new(origin), self.text, out);
    }
}

pub struct Turns {
    /// Who writes this file's prompts.
    author: Origin,
    held: Option<HeldMessage>,
    /// Whether the harness is writing earlier messages again.
    rewriting: bool,
    last_reply: Option<Timestamp>,
    /// Whether a notice, as of an error or a cancelled request, has come since the last reply.
    has_stopped: bool,
}

impl Turns {
    pub fn new(is_subagent: bool) -> Self {
        let author = if is_subagent { Origin::Agent } else { Origin::Human };
        Self { author, held: None, rewriting: false, last_reply: None, has_stopped: false }
    }

    /// A `user` message that is no tool result.
    pub fn user(
        &mut self,
        emitter: Emitter<'_>,
        content: &Content<'_>,
        raw: Raw<'_>,
        out: &mut Sink<'_>,
    ) {
        self.interrupted(out);
        emitter.skip(if self.rewriting { COPY } else { skip_reason::EMPTY }, out);
        let mut written = Vec::new();
        for (index, text) in (0..).zip(content.texts()) {
            match injected_tag(&text) {
                Some(_) if self.rewriting => {}
                Some(tag) => inject(emitter.nth(index), tag, text, out),
                None => written.push(text),
            }
        }
        let has_attachment = content.parts().any(|part| part.text.is_none());
        if !written.is_empty() || has_attachment {
            let wording = match Wording::from_parts(&written) {
                Wording::Continue if !self.may_nudge(emitter.time) => Wording::Prompt,
                wording => wording,
            };
            let text = Text::join(written).map(|text| out.keep(&text));
            let emitter = HeldEmitter::new(emitter, raw, out);
            self.held = Some(HeldMessage { emitter, text, wording });
        }
    }

    /// A `user` message of tool results, which may bring a prompt that was queued meanwhile.
    pub fn steering(
        &mut self,
        emitter: Emitter<'_>,
        content: &Content<'_>,
        raw: Raw<'_>,
        out: &mut Sink<'_>,
    ) {
        if let Some(hint) = content.texts().find(|text| text.starts_with(STEERING)) {
            self.interrupted(out);
            let text = Some(out.keep(&hint));
            let emitter = HeldEmitter::new(emitter, raw, out);
            self.held = Some(HeldMessage { emitter, text, wording: Wording::Prompt });
        }
    }

    /// The harness asks the model to go on only right after a reply.
    fn may_nudge(&self, time: Option<Timestamp>) -> bool {
        let wait = time.zip(self.last_reply).and_then(|(time, reply)| time.since(reply));
        !self.has_stopped && wait.is_none_or(|wait| wait <= NUDGE_MS)
    }

    /// A `gemini` message that the harness wrote.
    pub fn scripted_reply(
        &mut self,
        emitter: Emitter<'_>,
        content: &Content<'_>,
        out: &mut Sink<'_>,
    ) {
        let text = Text::join(content.texts());
        if self.rewriting {
            self.held = None;
        } else if text.as_ref().is_some_and(|text| text.starts_with(ACKNOWLEDGEMENT)) {
            match self.held.take() {
                Some(summary) => self.compact(summary, out),
                // The summary is lost, so the compaction is recorded at its acknowledgement.
                None => self.begin_rewrite(emitter, out),
            }
        } else if content.is_list() && self.follows_at_once(emitter) {
            self.held = None;
            self.rewriting = true;
        } else {
            self.interrupted(out);
            if !self.rewriting {
                emitter.emit(System::new("scripted_reply"), text, out);
            }
        }
        emitter.skip(COPY, out);
    }

    /// The model has replied, so the message before it was really sent.
    pub fn answered(&mut self, reply: &Message<'_>, out: &mut Sink<'_>) {
        self.rewriting = false;
        self.last_reply = reply.timestamp;
        // The message that holds cancelled calls has no tokens, and follows their notice.
        self.has_stopped &= reply.tokens.is_none();
        if let Some(held) = self.held.take() {
            let origin = match held.wording {
                Wording::Harness | Wording::Continue => Origin::Harness,
                Wording::Prompt | Wording::Command | Wording::Summary => self.author,
            };
            held.emit(origin, out);
        }
    }

    /// A message from the harness to the user.
    pub fn notice(&mut self, out: &mut Sink<'_>) {
        self.interrupted(out);
        self.has_stopped = true;
    }

    /// Something other than a reply follows the held message.
    fn interrupted(&mut self, out: &mut Sink<'_>) {
        let Some(held) = self.held.take() else { return };
        if self.rewriting {
            return;
        }
        match held.wording {
            Wording::Prompt => held.emit(self.author, out),
            Wording::Command | Wording::Harness | Wording::Continue => {
                held.emit(Origin::Harness, out)
            }
            Wording::Summary => self.compact(held, out),
        }
    }

    /// The harness has removed what it wrote again.
    pub fn end_rewrite(&mut self, out: &mut Sink<'_>) {
        self.interrupted(out);
        self.rewriting = false;
    }

    /// The chat starts afresh. A copied tail ends with a reply, so a held message is no copy.
    pub fn restart(&mut self, out: &mut Sink<'_>) {
        self.rewriting = false;
        self.end_rewrite(out);
    }

    pub fn finish(mut self, out: &mut Sink<'_>) {
        self.interrupted(out);
    }

    fn compact(&mut self, summary: HeldMessage, out: &mut Sink<'_>) {
        self.begin_rewrite(summary.emitter.get(), out);
        summary.emit(Origin::Harness, out);
    }

    /// Emits a compaction, after which the harness writes the tail of the conversation again.
    fn begin_rewrite(&mut self, emitter: Emitter<'_>, out: &mut Sink<'_>) {
        emitter.emit(Compaction::new(), None, out);
        emitter.gap(Lack::Call, "the usage of a compaction call", out);
        self.rewriting = true;
    }

    /// Whether a prompt and its reply were written together, as when old tool output is masked.
    fn follows_at_once(&self, reply: Emitter<'_>) -> bool {
        let prompt = self.held.as_ref().filter(|held| held.wording != Wording::Summary);
        let gap = prompt.and_then(|held| reply.time?.since(held.emitter.get().time?));
        gap.is_some_and(|gap| gap <= REWRITE_MS)
    }
}

fn injected_tag(text: &Text<'_>) -> Option<&'static str> {
    let head = text.head(32);
    let (tag, _) = head.trim_start().strip_prefix('<')?.split_once('>')?;
    INJECTED.into_iter().find(|&known| known == tag)
}

fn inject(emitter: Emitter<'_>, tag: &'static str, text: Text<'_>, out: &mut Sink<'_>) {
    if out.wants().delivered || out.wants().figures_only {
        return emitter.emit(System::new(tag), Some(text), out);
    }
    let delivered = text.decode();
    let inner = delivered.split_once('>').map_or(&*delivered, |(_, inner)| inner).trim();
    let bare = inner.strip_suffix(&format!("</{tag}>")).unwrap_or(inner).trim_end();
    emitter.emit(System::new(tag), Some(bare.into()), out);
}
