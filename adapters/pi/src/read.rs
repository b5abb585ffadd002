//! Entries to events.
//!
//! The format is recursive, and so is this reader: a message can hold subagents, which hold
//! messages or name files of more entries.

mod child;
pub mod content;
mod emitter;
mod message;
pub mod reply;
mod subagent;

use std::path::Path;

use harnesslens_adapter_api::event::{
    Compaction, ModelResponse, Purpose, SessionMeta, System, UsageReport,
};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{
    At, Emitter, Key, Lack, Record, Sink, Source, Timestamp, Usage, skip_reason,
};

use self::emitter::MessageEmitter;
use self::message::Agent;
use crate::family::Family;
use crate::key::Keys;
use crate::look::Look;
use crate::record::{ContextEntry, Envelope, Header, MessageEntry, SummaryEntry, UsageEntry};
use crate::{discover, layout, mend, usage};

pub fn read(source: &Source, out: &mut Sink<'_>) {
    let id = source.session_id.as_deref().unwrap_or_default();
    let part = source.part.as_deref();
    let path = match part {
        Some(discover::ORPHANS) => layout::file_of(&source.path),
        _ => source.path.to_path_buf(),
    };
    let mut family = Family::new(id, path, out);
    match part {
        None => {
            family.started = source.started;
            Reader::new(&source.path, Agent::main(id), None).read(&mut family, out);
        }
        Some(discover::SUBAGENT) => {
            family.is_one_subagent = true;
            let child = family.add(Look::at(&source.path), true);
            child::read(&mut family, child, SessionMeta::new(), 1, None, out);
        }
        Some(_) => {}
    }
    child::read_rest(&mut family, out);
}

/// The reading of one file: a session's, or a subagent's.
pub struct Reader<'a> {
    path: &'a Path,
    agent: Agent<'a>,
    /// What started it, if it is a subagent's.
    origin: Option<SessionMeta<'a>>,
    keys: Keys,
    headers: u64,
    /// Entries before this time are copies whose originals may have other keys.
    replayed_before: Option<Timestamp>,
    /// A subagent's entries before this time are copies of its parent's.
    inherited_before: Option<Timestamp>,
    /// The session's main agent, once this file is seen to copy entries that its own file lacks.
    ancestor: Option<Agent<'a>>,
}

/// Whose an entry is.
enum Owner {
    Own,
    Ancestor,
    /// It has been read in another file.
    Copy,
}

impl<'a> Reader<'a> {
    pub fn new(path: &'a Path, agent: Agent<'a>, origin: Option<SessionMeta<'a>>) -> Self {
        Self {
            path,
            keys: Keys::new(agent.file_id),
            agent,
            origin,
            headers: 0,
            replayed_before: None,
            inherited_before: None,
            ancestor: None,
        }
    }

    /// Emits the file's events, and returns the usage of its own messages.
    pub fn read(mut self, family: &mut Family<'_>, out: &mut Sink<'_>) -> Usage {
        let mut sum = Usage::new();
        out.lines(self.path, "session", |record, out| {
            sum = sum.plus(self.record(record, family, out)?);
            Ok(())
        });
        sum
    }

    fn record(
        &mut self,
        record: Record<'_>,
        family: &mut Family<'_>,
        out: &mut Sink<'_>,
    ) -> Result<Usage, json::Error> {
        self.agent.enter(out);
        let kind = record.find_str(&["type"]).ok_or_else(|| json::Error::missing("type"))?;
        match &*kind {
            "session" => self.header(record.at, &record.skim(out)?, out),
            "message" => {
                let MessageEntry { id, timestamp, message } = record.skim(out)?;
                let mut emitter =
                    self.emitter(record.at, Envelope { id, timestamp }, message.timestamp);
                // The sink forgets this line while the file of a subagent is read.
                if out.wants().details && message.details.is_some() && !family.is_empty() {
                    emitter = emitter.details(Some(record.raw().as_str()));
                }
                let message_emitter = MessageEmitter::from(emitter);
                match self.owner(emitter, family, out) {
                    Owner::Own => {
                        return self.agent.message(message_emitter, &message, family, out);
                    }
                    Owner::Ancestor => {
                        self.ancestor(emitter, out).message(
                            message_emitter,
                            &message,
                            family,
                            out,
                        )?;
                    }
                    Owner::Copy => {}
                }
            }
            "label" => out.skip(record.at, skip_reason::LABEL),
            "session_info" => {
                out.title(record.find_str(&["name"]).as_deref());
                out.skip(record.at, skip_reason::LABEL);
            }
            "custom" => out.skip(record.at, "extension-state"),
            kind => {
                let emitter = self.emitter(record.at, record.skim(out)?, None);
                match self.owner(emitter, family, out) {
                    Owner::Own => return other_entry(kind, emitter, record.raw(), out),
                    Owner::Ancestor => {
                        self.ancestor(emitter, out);
                        other_entry(kind, emitter, record.raw(), out)?;
                    }
                    Owner::Copy => {}
                }
            }
        }
        Ok(Usage::new())
    }

    /// `sent` is a message's own time, which a fork in format 1 keeps while it renews the entry's.
    fn emitter(
        &mut self,
        at: At,
        entry: Envelope<'_>,
        sent: Option<Timestamp>,
    ) -> Emitter<'static> {
        let time = entry.timestamp.or(sent);
        let first_time = sent.or(entry.timestamp);
        let kept_time = if entry.id.is_some() { time } else { first_time };
        let key = self.keys.entry(entry.id.as_deref(), kept_time, at.line());
        let replayed = first_time.is_some() && first_time < self.replayed_before;
        Emitter::new(at, key, time).replayed(replayed)
    }

    fn owner(&self, emitter: Emitter<'_>, family: &mut Family<'_>, out: &mut Sink<'_>) -> Owner {
        let is_new = family.entries.insert(emitter.key);
        let is_inherited = emitter.time.is_some() && emitter.time < self.inherited_before;
        if self.origin.is_none() || (is_new && !is_inherited) {
            Owner::Own
        } else if is_new && !family.is_one_subagent {
            Owner::Ancestor
        } else {
            emitter.skip("inherited", out);
            Owner::Copy
        }
    }

    /// Enters the main agent, for an entry of its that only a subagent's copy preserves.
    fn ancestor(&mut self, emitter: Emitter<'_>, out: &mut Sink<'_>) -> &mut Agent<'a> {
        let is_first = self.ancestor.is_none();
        let ancestor = self.ancestor.get_or_insert_with(|| Agent::main(self.agent.session_id));
        ancestor.file_id = self.agent.file_id;
        ancestor.enter(out);
        if is_first && !emitter.replayed {
            out.not_recorded(
                emitter.at,
                "the rest of a session that only a subagent's copy preserves",
            );
        }
        ancestor
    }

    fn header(&mut self, at: At, header: &Header<'_>, out: &mut Sink<'_>) {
        // Upgrading a file from format 1 gives its entries random ids, so a fork of that age and
        // its original need not agree on any key. The copies count only if the original is gone.
        let original = header.branched_from.as_deref().map(layout::file_name);
        let original = original.map(|name| self.path.with_file_name(name));
        if original.is_some_and(|original| original != self.path && original.is_file()) {
            self.replayed_before = header.timestamp;
        }
        let key = Key::new(self.agent.file_id).and("header").nth(self.headers);
        let emitter = Emitter::new(at, key, header.timestamp);
        self.headers += 1;
        let meta = match &self.origin {
            Some(origin) => {
                self.inherited_before = header.parent().and(header.timestamp);
                mend::changed_meta(emitter, out);
                origin.clone()
            }
            None => SessionMeta::new()
                .parent_session_id(header.parent().and_then(layout::session_id_in)),
        };
        emitter.emit(meta.workspaces(header.cwd.as_ref()), None, out);
    }
}

/// Emits the events of an entry of the type `kind`, and returns the usage that they hold. It is
/// for what is no header, message, label or state of an extension. A new type is reported.
pub fn other_entry<'a>(
    kind: &'a str,
    emitter: Emitter<'a>,
    entry: Raw<'a>,
    out: &mut Sink<'_>,
) -> Result<Usage, json::Error> {
    let mut usage = Usage::new();
    match kind {
        "model_change" | "thinking_level_change" => emitter.emit(System::new(kind), None, out),
        "custom_message" | "context_edit" => {
            let entry: ContextEntry<'_> = out.parse(emitter.at, "", entry)?;
            let text = content::text(emitter, entry.content.as_ref(), out);
            emitter.emit(System::new(kind), text.or(entry.replacement.map(Raw::to_text)), out);
        }
        "compaction" => {
            let entry: SummaryEntry<'_> = out.parse(emitter.at, "", entry)?;
            usage = summary_call(emitter, &entry, Purpose::Compaction, out);
            emitter.emit(Compaction::new().tokens_before(entry.tokens_before), None, out);
            emitter.emit(System::new("compaction_summary"), entry.summary, out);
        }
        "branch_summary" => {
            let entry: SummaryEntry<'_> = out.parse(emitter.at, "", entry)?;
            usage = summary_call(emitter, &entry, Purpose::Other, out);
            emitter.emit(System::new(kind), entry.summary, out);
        }
        "usage" => {
            let entry: UsageEntry<'_> = out.parse(emitter.at, "", entry)?;
            let tokens = entry.usage.ok_or_else(|| json::Error::missing("usage"))?;
            usage = usage::lanes(emitter.at, &tokens, &usage::ENTRY_KEYS, out);
            let basis = entry.kind.unwrap_or("usage_entry".into());
            let report = UsageReport::new(usage, basis).model(entry.model).provider(entry.provider);
            emitter.emit(report.recorded_usd(tokens.usd()), None, out);
        }
        _ => emitter.unknown(kind, out),
    }
    Ok(usage)
}

/// The call that wrote a summary. Releases before 0.81.0 record nothing of it.
fn summary_call(
    emitter: Emitter<'_>,
    entry: &SummaryEntry<'_>,
    purpose: Purpose,
    out: &mut Sink<'_>,
) -> Usage {
    let Some(tokens) = &entry.usage else {
        if entry.from_hook != Some(true) {
            emitter.gap(Lack::Call, "the call that wrote a summary", out);
        }
        return Usage::new();
    };
    let usage = usage::lanes(emitter.at, tokens, &usage::ENTRY_KEYS, out);
    let call = ModelResponse::new(usage).purpose(Some(purpose)).recorded_usd(tokens.usd());
    emitter.emit(call.stated_total(tokens.stated_total(emitter)), None, out);
    usage
}
