//! Entries to events.

use std::path::Path;

use harnesslens_adapter_api::event::{
    Compaction, ModelResponse, Purpose, SessionMeta, System, UsageReport,
};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{At, Key, Lack, Record, Sink, Source, Timestamp, Usage};

use crate::family::Family;
use crate::key::Keys;
use crate::look::Look;
use crate::message::{self, Agent};
use crate::record::{ContextEntry, Envelope, Header, MessageEntry, SummaryEntry, UsageEntry};
use crate::spot::Spot;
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
            family.read(child, SessionMeta::new(), 1, None, out);
        }
        Some(_) => {}
    }
    family.read_rest(out);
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
    /// The session's main agent, once a copy has to stand in for its own file.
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
                let mut spot = self.spot(record.at, Envelope { id, timestamp }, message.timestamp);
                // The sink forgets this line while the file of a subagent is read.
                if out.wants().details && message.details.is_some() && !family.is_empty() {
                    spot.details = Some(record.raw());
                }
                match self.owner(spot, family, out) {
                    Owner::Own => return self.agent.message(spot, &message, family, out),
                    Owner::Ancestor => {
                        _ = self.ancestor(spot, out).message(spot, &message, family, out)?
                    }
                    Owner::Copy => {}
                }
            }
            "label" | "session_info" => out.skip(record.at, "label"),
            "custom" => out.skip(record.at, "extension-state"),
            kind => {
                let spot = self.spot(record.at, record.skim(out)?, None);
                match self.owner(spot, family, out) {
                    Owner::Own => return other(kind, spot, record, out),
                    Owner::Ancestor => {
                        self.ancestor(spot, out);
                        other(kind, spot, record, out)?;
                    }
                    Owner::Copy => {}
                }
            }
        }
        Ok(Usage::new())
    }

    /// `sent` is a message's own time, which a fork in format 1 keeps while it renews the entry's.
    fn spot(&mut self, at: At, entry: Envelope<'_>, sent: Option<Timestamp>) -> Spot<'static> {
        let (time, first_time) = (entry.timestamp.or(sent), sent.or(entry.timestamp));
        let kept_time = if entry.id.is_some() { time } else { first_time };
        let key = self.keys.entry(entry.id.as_deref(), kept_time, at.line());
        let replayed = first_time.is_some() && first_time < self.replayed_before;
        Spot { replayed, ..Spot::new(at, key, time) }
    }

    fn owner(&self, spot: Spot<'_>, family: &mut Family<'_>, out: &mut Sink<'_>) -> Owner {
        let is_new = family.entries.insert(spot.key);
        let is_inherited = spot.time.is_some() && spot.time < self.inherited_before;
        if self.origin.is_none() || (is_new && !is_inherited) {
            Owner::Own
        } else if is_new && !family.is_one_subagent {
            Owner::Ancestor
        } else {
            out.skip(spot.at, "inherited");
            Owner::Copy
        }
    }

    /// Enters the main agent, for an entry of its that only a subagent's copy preserves.
    fn ancestor(&mut self, spot: Spot<'_>, out: &mut Sink<'_>) -> &mut Agent<'a> {
        let is_first = self.ancestor.is_none();
        let ancestor = self.ancestor.get_or_insert_with(|| Agent::main(self.agent.session_id));
        ancestor.file_id = self.agent.file_id;
        ancestor.enter(out);
        if is_first {
            spot.not_recorded("the rest of a session that only a subagent's copy preserves", out);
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
        let spot = Spot::new(at, key, header.timestamp);
        self.headers += 1;
        let meta = match &self.origin {
            Some(origin) => {
                self.inherited_before = header.parent().and(header.timestamp);
                mend::changed_meta(spot, out);
                origin.clone()
            }
            None => SessionMeta::new()
                .parent_session_id(header.parent().and_then(layout::session_id_in)),
        };
        spot.emit(meta.workspaces(header.cwd.as_ref()), None, out);
    }
}

/// Emits the events of an entry that is no message, and returns the usage that they hold.
fn other<'a>(
    kind: &'a str,
    spot: Spot<'a>,
    record: Record<'a>,
    out: &mut Sink<'_>,
) -> Result<Usage, json::Error> {
    let mut usage = Usage::new();
    match kind {
        "model_change" | "thinking_level_change" => spot.emit(System::new(kind), None, out),
        "custom_message" | "context_edit" => {
            let entry: ContextEntry<'_> = record.skim(out)?;
            let text = message::text(spot, entry.content.as_ref(), out);
            spot.emit(System::new(kind), text.or(entry.replacement.map(Raw::to_text)), out);
        }
        "compaction" => {
            let entry: SummaryEntry<'_> = record.skim(out)?;
            usage = summary_call(spot, &entry, Purpose::Compaction, out);
            spot.emit(Compaction::new().tokens_before(entry.tokens_before), None, out);
            spot.emit(System::new("compaction_summary"), entry.summary, out);
        }
        "branch_summary" => {
            let entry: SummaryEntry<'_> = record.skim(out)?;
            usage = summary_call(spot, &entry, Purpose::Other, out);
            spot.emit(System::new(kind), entry.summary, out);
        }
        "usage" => {
            let entry: UsageEntry<'_> = record.skim(out)?;
            let tokens = entry.usage.ok_or_else(|| json::Error::missing("usage"))?;
            usage = usage::lanes(spot.at, &tokens, &usage::OF_ENTRY, out);
            let basis = entry.kind.unwrap_or("usage_entry".into());
            spot.emit(UsageReport::new(usage, basis).model(entry.model), None, out);
        }
        _ => spot.unknown(kind, out),
    }
    Ok(usage)
}

/// The call that wrote a summary. Releases before 0.81.0 record nothing of it.
fn summary_call(
    spot: Spot<'_>,
    entry: &SummaryEntry<'_>,
    purpose: Purpose,
    out: &mut Sink<'_>,
) -> Usage {
    let Some(tokens) = &entry.usage else {
        if entry.from_hook != Some(true) {
            spot.gap(Lack::Call, "the call that wrote a summary", out);
        }
        return Usage::new();
    };
    let usage = usage::lanes(spot.at, tokens, &usage::OF_ENTRY, out);
    spot.emit(ModelResponse::new(usage).purpose(Some(purpose)), None, out);
    usage
}
