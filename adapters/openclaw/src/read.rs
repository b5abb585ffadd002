//! Records to events, whether they are rows or lines.

use std::collections::{HashMap, HashSet};

use harnesslens_adapter_api::event::{
    Compaction, Origin, SessionMeta, Status, System, UserMessage,
};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{
    At, Emitter, Key, Lack, Sink, Source, Text, Timestamp, UsageKeys, skip_reason,
};
use harnesslens_pi::format::{self, Envelope, Header, Message, MessageEntry, Replies};
use serde::Deserialize;

use crate::{key, look, origin, tool};

/// The table of records, and their name in the baseline.
pub const EVENTS: &str = "transcript_events";

const USAGE_KEYS: UsageKeys =
    UsageKeys::new("message.usage", &["input", "output", "cacheRead", "cacheWrite"]).unused(&[
        "totalTokens",
        "total",
        "reasoningTokens",
        "cacheWrite1h",
    ]);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CompactionEntry<'a> {
    #[serde(borrow)]
    summary: Option<Text<'a>>,
    tokens_before: Option<u64>,
    tokens_after: Option<u64>,
}

/// Reads a transcript that is a JSON Lines file.
pub fn lines(source: &Source, out: &mut Sink<'_>) {
    let id = source.session_id.as_deref().unwrap_or_default();
    let mut family = Family::new(id, []);
    let mut transcript = Transcript::enter(&mut family, id, SessionMeta::new(), false, out);
    out.lines(&source.path, EVENTS, |record, out| {
        transcript.record(record.at, record.parse(out)?, out)
    });
}

/// A top-level transcript and its subagents, which are read after their parents.
pub struct Family<'s> {
    root: &'s str,
    /// The id of each subagent, by the name of its conversation.
    subagents: HashMap<String, String>,
    /// The call that started each subagent, by the subagent's id.
    launches: HashMap<String, String>,
    /// The keys of the entries that have been read.
    seen: HashSet<Key>,
}

impl<'s> Family<'s> {
    pub fn new(root: &'s str, subagents: impl IntoIterator<Item = (String, String)>) -> Self {
        let subagents = subagents.into_iter().collect();
        Self { root, subagents, launches: HashMap::new(), seen: HashSet::new() }
    }
}

/// The reading of one transcript.
pub struct Transcript<'t, 's> {
    family: &'t mut Family<'s>,
    id: &'t str,
    /// What is known of it apart from its records.
    meta: SessionMeta<'t>,
    /// Whether an agent started it, and so writes its prompts.
    is_spawned: bool,
    /// The time in its header. Older entries are copies.
    started: Option<Timestamp>,
    records: u64,
    replies: Replies,
    /// The key of the latest tool call with each id.
    calls: HashMap<String, Key>,
}

impl<'t, 's> Transcript<'t, 's> {
    pub fn enter(
        family: &'t mut Family<'s>,
        id: &'t str,
        meta: SessionMeta<'t>,
        is_spawned: bool,
        out: &mut Sink<'_>,
    ) -> Self {
        out.enter(family.root, Some(id).filter(|&id| id != family.root));
        Self {
            meta: meta.parent_call_id(family.launches.remove(id)),
            family,
            id,
            is_spawned,
            started: None,
            records: 0,
            replies: Replies::new(tool::call, &USAGE_KEYS),
            calls: HashMap::new(),
        }
    }

    pub fn record(&mut self, at: At, raw: Raw<'_>, out: &mut Sink<'_>) -> Result<(), json::Error> {
        self.records += 1;
        let kind = raw.get_str(&["type"]).ok_or_else(|| json::Error::missing("type"))?;
        match &*kind {
            "session" => self.header(at, raw, &out.parse(at, "", raw)?, out),
            "message" => self.message(at, raw, out.parse(at, "", raw)?, out)?,
            "custom" => out.skip(at, "extension-state"),
            "leaf" => out.skip(at, skip_reason::BOOKKEEPING),
            "label" => out.skip(at, skip_reason::LABEL),
            "session_info" => {
                out.title(
                    raw.get_str(&["name"]).as_deref().filter(|_| self.id == self.family.root),
                );
                out.skip(at, skip_reason::LABEL);
            }
            kind => {
                let Envelope { id, timestamp } = out.parse(at, "", raw)?;
                let key = key::entry(self.id, id.as_deref(), timestamp, self.records);
                self.entry(kind, emitter(at, raw, key, timestamp), raw, out)?;
            }
        }
        Ok(())
    }

    fn header(&mut self, at: At, raw: Raw<'_>, header: &Header<'_>, out: &mut Sink<'_>) {
        self.started = header.timestamp;
        let mut meta = self.meta.clone().workspaces(header.cwd.as_ref());
        if self.id == self.family.root && meta.parent_session_id.is_none() {
            meta = meta.parent_session_id(look::parent_id(header));
        }
        let key = Key::new(self.id).and("header").nth(self.records);
        emitter(at, raw, key, header.timestamp).emit(meta, None, out);
        if self.is_spawned {
            self.report_if_unlinked(at, out);
        }
    }

    fn report_if_unlinked(&self, at: At, out: &mut Sink<'_>) {
        if self.id == self.family.root {
            out.not_recorded(at, "the parent of a subagent, which counts as a session instead");
        }
    }

    /// Whether no entry with this key has been read. If one has, the record is skipped.
    fn is_new(&mut self, emitter: Emitter<'_>, out: &mut Sink<'_>) -> bool {
        let is_new = self.family.seen.insert(emitter.key);
        if !is_new {
            emitter.skip("copy", out);
        }
        is_new
    }

    fn is_inherited(&self, emitter: Emitter<'_>) -> bool {
        emitter.time.is_some() && emitter.time < self.started
    }

    /// An entry that is no message.
    fn entry<'a>(
        &mut self,
        kind: &'a str,
        emitter: Emitter<'a>,
        raw: Raw<'a>,
        out: &mut Sink<'_>,
    ) -> Result<(), json::Error> {
        if kind == "compaction" {
            let entry: CompactionEntry<'_> = out.parse(emitter.at, "", raw)?;
            let emitter =
                emitter.key(key::compaction(raw, entry.summary.as_ref(), entry.tokens_before));
            if self.is_new(emitter, out) {
                let compaction = Compaction::new()
                    .tokens_before(entry.tokens_before)
                    .tokens_after(entry.tokens_after);
                emitter.emit(compaction, None, out);
                emitter.emit(System::new("compaction_summary"), entry.summary, out);
                emitter.gap(Lack::Call, "the call that wrote a summary", out);
                out.check_unread(emitter.at, raw.as_str());
            }
        } else if !self.is_new(emitter, out) {
            return Ok(());
        } else if kind == "reset" {
            emitter.emit(System::new(kind), None, out);
        } else {
            format::other_entry(kind, emitter, raw, out)?;
        }
        Ok(())
    }

    fn message(
        &mut self,
        at: At,
        raw: Raw<'_>,
        entry: MessageEntry<'_>,
        out: &mut Sink<'_>,
    ) -> Result<(), json::Error> {
        let MessageEntry { id, timestamp, mut message } = entry;
        // A call has one result, even if OpenClaw has put an error in the place of one that was late.
        let call = message.tool_call_id.as_deref().and_then(|id| self.calls.get(id));
        let key = call.copied().or_else(|| key::message(&message, raw));
        let key =
            key.unwrap_or_else(|| key::entry(self.id, id.as_deref(), timestamp, self.records));
        let emitter = emitter(at, raw, key, timestamp.or(message.timestamp));
        for (index, call_id) in key::call_ids(&message) {
            self.calls.insert(call_id.into(), key.nth(index));
        }
        if !self.is_new(emitter, out) {
            return Ok(());
        }
        match &*message.role {
            "user" => self.prompt(emitter, raw, &message, out),
            "assistant" => self.reply(emitter, raw, &mut message, out),
            "toolResult" => self.result(emitter, &message, out)?,
            _ => format::notice(emitter, &message, out),
        }
        Ok(())
    }

    fn prompt(
        &mut self,
        emitter: Emitter<'_>,
        raw: Raw<'_>,
        message: &Message<'_>,
        out: &mut Sink<'_>,
    ) {
        let text = format::text(emitter, message.content.as_ref(), out);
        if !self.is_spawned && origin::is_task(text.as_ref()) {
            self.is_spawned = true;
            self.report_if_unlinked(emitter.at, out);
        }
        let is_from_parent = self.is_spawned && !self.is_inherited(emitter);
        let usual = if is_from_parent { Origin::Agent } else { Origin::Human };
        let origin = origin::marked(raw, text.as_ref()).unwrap_or(usual);
        emitter.emit(UserMessage::new(origin), text.as_ref().map(Text::from), out);
    }

    fn reply(
        &mut self,
        emitter: Emitter<'_>,
        raw: Raw<'_>,
        message: &mut Message<'_>,
        out: &mut Sink<'_>,
    ) {
        // OpenClaw records what it has sent to a chat as a reply of its own, which no model wrote.
        if matches!(message.provider.as_deref(), Some("openclaw" | "clawdbot"))
            || raw.get(&["message", "openclawDeliveryMirror"]).is_some()
        {
            let text = format::text(emitter, message.content.as_ref(), out);
            return emitter.emit(System::new("delivery"), text, out);
        }
        if let Some(tokens) = &mut message.usage {
            let reasoning =
                tokens.raw.get(&["reasoningTokens"]).and_then(|count| count.parse().ok());
            tokens.value.reasoning = reasoning.or(tokens.reasoning);
            // Another agent's program ran the turn, and its total need not be the sum of these counts.
            if raw.get_str(&["message", "api"]).as_deref() == Some("cli") {
                tokens.value.total_tokens = None;
            }
        }
        self.replies.read(emitter, message, out);
    }

    fn result(
        &mut self,
        emitter: Emitter<'_>,
        message: &Message<'_>,
        out: &mut Sink<'_>,
    ) -> Result<(), json::Error> {
        let id = message.tool_call_id.as_ref();
        let call_id =
            self.replies.call_id(id.ok_or_else(|| json::Error::missing("message.toolCallId"))?);
        let output = format::text(emitter, message.content.as_ref(), out);
        let result = tool::result(&call_id, message, output.as_ref());
        let spawn = message.details.filter(|_| message.tool_name.as_deref() == Some(tool::SPAWN));
        let spawn =
            spawn.filter(|_| result.status != Status::Failed && !self.is_inherited(emitter));
        let mut child = None;
        if let Some(conversation) = spawn.and_then(|details| details.get_str(&["childSessionKey"]))
        {
            child = self.family.subagents.get(&*conversation).cloned();
            match &child {
                Some(child) => _ = self.family.launches.insert(child.clone(), call_id.to_string()),
                None => out.not_recorded(emitter.at, "a subagent's transcript beside its parent's"),
            }
        }
        emitter.emit(result.child_agent_id(child), output, out);
        Ok(())
    }
}

fn emitter<'a>(at: At, raw: Raw<'a>, key: Key, time: Option<Timestamp>) -> Emitter<'a> {
    Emitter::new(at, key, time).details(Some(raw.as_str()))
}
