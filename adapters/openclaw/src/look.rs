//! What the first records of a transcript say.

use harnesslens_adapter_api::{Key, Source, Timestamp, json};
use harnesslens_pi::format::{Envelope, Header};

#[derive(Default)]
pub struct Look {
    pub session_id: Option<String>,
    started: Option<Timestamp>,
    parent: Option<Key>,
    /// A fork opens with the same entry, whether or not its header names a parent.
    first_entry: Option<Key>,
}

impl Look {
    /// Takes note of a record, and returns `Some` once it has seen enough.
    pub fn note(&mut self, record: &str) -> Option<()> {
        if json::find_str(record, &["type"])? == "session" {
            let header: Header<'_> = json::parse(record).ok()?;
            self.session_id = header.id.as_deref().filter(|id| !id.is_empty()).map(str::to_owned);
            self.started = header.timestamp;
            self.parent = parent_id(&header).map(Key::new);
            return None;
        }
        if !json::has(record, &["parentId"]) && self.session_id.is_none() {
            return None;
        }
        let entry: Envelope<'_> = json::parse(record).ok()?;
        self.started = self.started.or(entry.timestamp);
        self.first_entry = Some(Key::new(entry.id.as_deref()?));
        Some(())
    }

    pub fn has_records(&self) -> bool {
        self.session_id.is_some() || self.first_entry.is_some()
    }

    /// Adds what the host needs to order and select `source`, which is the session `id`.
    pub fn describe(&self, source: Source, id: &str) -> Source {
        source.session_id(Some(id)).started(self.started).lineage(self.lineage(id))
    }

    pub fn lineage(&self, id: &str) -> impl Iterator<Item = Key> + use<> {
        [Some(Key::new(id)), self.parent, self.first_entry].into_iter().flatten()
    }
}

/// The session that a transcript was forked from, if its header names that one's file.
pub fn parent_id<'a>(header: &'a Header<'_>) -> Option<&'a str> {
    header.parent()?.rsplit(['/', '\\']).next()?.strip_suffix(".jsonl")
}
