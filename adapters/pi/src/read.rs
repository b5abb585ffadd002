//! Entries to events.

use std::path::Path;

use harnesslens_adapter_api::event::{
    Body, Compaction, Event, ModelResponse, Purpose, SessionMeta, System, UsageReport,
};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{At, Key, Record, Sink, Source, Text, Timestamp};

use crate::key::Keys;
use crate::message::{self, Agent};
use crate::record::{ContextEntry, Envelope, Header, MessageEntry, SummaryEntry, UsageEntry};
use crate::{discover, usage};

/// What the events of one entry, or of one message nested in it, have in common.
#[derive(Clone, Copy)]
pub struct Spot<'a> {
    pub at: At,
    pub key: Key,
    pub time: Option<Timestamp>,
    pub replayed: bool,
    /// Set where the whole line would be too much.
    pub details: Option<Raw<'a>>,
}

impl<'a> Spot<'a> {
    /// The spot of the `index`th thing inside this one.
    pub fn nth(self, index: usize) -> Self {
        Self { key: self.key.nth(index as u64), ..self }
    }

    pub fn emit(self, body: impl Into<Body<'a>>, text: Option<Text<'a>>, out: &mut Sink<'_>) {
        let event = Event::new(self.key, body).time(self.time).replayed(self.replayed).text(text);
        out.emit(self.at, self.details.into_iter().fold(event, Event::details));
    }

    pub fn unknown(self, native_type: &str, out: &mut Sink<'_>) {
        out.unknown(self.at, self.key, self.time, native_type);
    }
}

/// The reading of one session file.
pub struct Reader<'s> {
    path: &'s Path,
    main: Agent<'s>,
    keys: Keys,
    headers: u64,
    /// Entries before this time are copies whose originals may have other keys.
    replayed_before: Option<Timestamp>,
}

impl<'s> Reader<'s> {
    pub fn new(source: &'s Source) -> Self {
        let session_id = source.session_id.as_deref().unwrap_or_default();
        let (main, keys) = (Agent::main(session_id), Keys::new(session_id));
        Self { path: &source.path, main, keys, headers: 0, replayed_before: None }
    }

    pub fn record(&mut self, record: Record<'_>, out: &mut Sink<'_>) -> Result<(), json::Error> {
        self.main.enter(out);
        let kind = record.find_str(&["type"]).ok_or_else(|| json::Error::missing("type"))?;
        match &*kind {
            "session" => self.header(record.at, &record.skim(out)?, out),
            "message" => {
                let MessageEntry { id, timestamp, message } = record.skim(out)?;
                let spot = self.spot(record.at, Envelope { id, timestamp }, message.timestamp);
                self.main.message(spot, &message, out)?;
            }
            "label" | "session_info" => out.skip(record.at, "label"),
            "custom" => out.skip(record.at, "extension-state"),
            kind => {
                let spot = self.spot(record.at, record.skim(out)?, None);
                other(kind, spot, record, out)?;
            }
        }
        Ok(())
    }

    /// `sent` is a message's own time, which a fork in format 1 keeps while it renews the entry's.
    fn spot(&mut self, at: At, entry: Envelope<'_>, sent: Option<Timestamp>) -> Spot<'static> {
        let (time, first_time) = (entry.timestamp.or(sent), sent.or(entry.timestamp));
        let kept_time = if entry.id.is_some() { time } else { first_time };
        let key = self.keys.entry(entry.id.as_deref(), kept_time, at.line());
        let replayed = first_time.is_some() && first_time < self.replayed_before;
        Spot { at, key, time, replayed, details: None }
    }

    fn header(&mut self, at: At, header: &Header<'_>, out: &mut Sink<'_>) {
        // Upgrading a file from format 1 gives its entries random ids, so a fork of that age and
        // its original need not agree on any key. The copies count only if the original is gone.
        let original = header.branched_from.as_deref().map(discover::file_name);
        let original = original.map(|name| self.path.with_file_name(name));
        if original.is_some_and(|original| original != self.path && original.is_file()) {
            self.replayed_before = header.timestamp;
        }
        let meta = SessionMeta::new()
            .workspaces(header.cwd.as_ref())
            .parent_session_id(header.parent().and_then(discover::session_id_in));
        let key = Key::new(self.main.session_id).and("header").nth(self.headers);
        self.headers += 1;
        out.emit(at, Event::new(key, meta).time(header.timestamp));
    }
}

fn other<'a>(
    kind: &'a str,
    spot: Spot<'a>,
    record: Record<'a>,
    out: &mut Sink<'_>,
) -> Result<(), json::Error> {
    match kind {
        "model_change" | "thinking_level_change" => spot.emit(System::new(kind), None, out),
        "custom_message" | "context_edit" => {
            let entry: ContextEntry<'_> = record.skim(out)?;
            let text = message::text(spot, entry.content.as_ref(), out);
            spot.emit(System::new(kind), text.or(entry.replacement.map(Raw::to_text)), out);
        }
        "compaction" => {
            let entry: SummaryEntry<'_> = record.skim(out)?;
            summary_call(spot, &entry, Purpose::Compaction, out);
            spot.emit(Compaction::new().tokens_before(entry.tokens_before), None, out);
            spot.emit(System::new("compaction_summary"), entry.summary, out);
        }
        "branch_summary" => {
            let entry: SummaryEntry<'_> = record.skim(out)?;
            summary_call(spot, &entry, Purpose::Other, out);
            spot.emit(System::new(kind), entry.summary, out);
        }
        "usage" => {
            let entry: UsageEntry<'_> = record.skim(out)?;
            let tokens = entry.usage.ok_or_else(|| json::Error::missing("usage"))?;
            let usage = usage::lanes(spot.at, &tokens, &usage::OF_ENTRY, out);
            let basis = entry.kind.unwrap_or("usage_entry".into());
            spot.emit(UsageReport::new(usage, basis).model(entry.model), None, out);
        }
        _ => spot.unknown(kind, out),
    }
    Ok(())
}

/// The call that wrote a summary. Releases before 0.81.0 record nothing of it.
fn summary_call(spot: Spot<'_>, entry: &SummaryEntry<'_>, purpose: Purpose, out: &mut Sink<'_>) {
    match &entry.usage {
        Some(tokens) => {
            let usage = usage::lanes(spot.at, tokens, &usage::OF_ENTRY, out);
            spot.emit(ModelResponse::new(usage).purpose(Some(purpose)), None, out);
        }
        None if entry.from_hook == Some(true) => {}
        None => out.not_recorded(spot.at, "the call that wrote a summary"),
    }
}
