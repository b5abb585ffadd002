//! Compactions. Cline keeps only a session's latest, and not the usage of the call that wrote it.

use std::path::Path;

use harnesslens_adapter_api::event::Compaction;
use harnesslens_adapter_api::{At, Emitter, Key, Lack, Sink, Timestamp, skip_reason};

use crate::record::{CompactionFile, Notes};

/// A compaction that is ready to be emitted.
pub struct Compacted {
    /// How many messages came before it.
    pub position: usize,
    emitter: Emitter<'static>,
    body: Compaction<'static>,
    is_summary: bool,
}

impl Compacted {
    /// `key` and `time` serve where `notes` has no time of a summary.
    pub fn new(at: At, key: Key, time: Option<Timestamp>, notes: &Notes<'_>) -> Self {
        // A summary is the same one in a fork, and in a file of either kind.
        let key = notes.generated_at.map_or(key, |time| {
            Key::new(&time.to_string()).nth(notes.tokens_before.unwrap_or_default())
        });
        Self {
            position: 0,
            emitter: Emitter::new(at, key, time).own_time(notes.generated_at),
            body: Compaction::new()
                .trigger(notes.reason.as_deref().map(str::to_owned))
                .tokens_before(notes.tokens_before),
            is_summary: notes.kind.as_deref() == Some("compaction_summary"),
        }
    }

    pub fn emit(self, out: &mut Sink<'_>) {
        self.emitter.emit(self.body, None, out);
        if self.is_summary {
            self.emitter.gap(Lack::Call, "the call that wrote a compaction's summary", out);
        }
    }
}

/// A `compaction` drops messages without calling a model.
pub fn is_marked(notes: &Notes<'_>) -> bool {
    matches!(notes.kind.as_deref(), Some("compaction_summary" | "compaction"))
}

/// Reads `<id>.compaction.json`. Its other messages repeat the conversation, and are left out.
pub fn read(path: &Path, out: &mut Sink<'_>) -> Option<Compacted> {
    if !out.exists(path) {
        return None;
    }
    let mut latest = None;
    out.document(path, "compaction", |record, out| {
        let file: CompactionFile<'_> = record.parse(out)?;
        let notes = file.messages.into_iter().filter_map(|it| it.metadata).find(is_marked);
        let key = Key::new(file.source_prefix_hash.as_deref().unwrap_or(record.raw().as_str()));
        let compacted = Compacted::new(record.at, key, file.updated_at, &notes.unwrap_or_default());
        let position = file.source_message_count.unwrap_or(usize::MAX);
        latest = Some(Compacted { position, ..compacted });
        out.skip(record.at, skip_reason::BOOKKEEPING);
        Ok(())
    });
    latest
}
