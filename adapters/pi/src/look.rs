//! What the first lines of a file say.

use std::path::Path;

use harnesslens_adapter_api::{Key, Peek, Source, json};

use crate::record::{Envelope, Header};
use crate::{key, layout};

pub struct Look {
    /// The file as a session of its own.
    pub source: Source,
    pub has_header: bool,
    pub has_entries: bool,
    /// The session that it was forked from, or that started it.
    pub parent_id: Option<String>,
    /// The name of that session's file.
    pub parent_file: Option<String>,
}

impl Look {
    pub fn at(path: &Path) -> Self {
        let mut peek = Peek::open(path);
        let mut look = Self {
            source: peek.source(),
            has_header: false,
            has_entries: false,
            parent_id: None,
            parent_file: None,
        };
        let first_entry = peek.sniff(|line| look.line(line));
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let named = layout::session_id_in(&name).unwrap_or(name.trim_end_matches(".jsonl"));
        let own = Key::new(look.source.session_id.get_or_insert_with(|| named.into()));
        // The first entry still links a fork to its grandparent once the parent is deleted.
        look.source.lineage.extend([own].into_iter().chain(first_entry));
        look.has_entries = first_entry.is_some();
        look
    }

    /// Whether the content is Pi's.
    pub fn is_recognised(&self) -> bool {
        self.has_header || self.has_entries
    }

    /// Takes note of a header, or returns the key of an entry.
    fn line(&mut self, line: &str) -> Option<Key> {
        let kind = json::find_str(line, &["type"])?;
        if kind == "session" && !self.has_header {
            self.header(&json::parse(line).ok()?);
            return None;
        }
        if !self.has_header && !is_entry(&kind, line) {
            return None;
        }
        let entry: Envelope<'_> = json::parse(line).ok()?;
        self.source.started = self.source.started.or(entry.timestamp);
        Some(key::from_id_and_time(entry.id.as_deref(), entry.timestamp))
    }

    fn header(&mut self, header: &Header<'_>) {
        let Some(id) = header.id.as_deref().filter(|id| !id.is_empty()) else { return };
        if header.timestamp.is_none() && header.cwd.is_none() {
            return;
        }
        self.has_header = true;
        let source = &mut self.source;
        source.session_id = Some(id.into());
        source.started = header.timestamp;
        if let Some(parent) = header.parent() {
            self.parent_id = layout::session_id_in(parent).map(str::to_owned);
            self.parent_file = Some(layout::file_name(parent).to_owned());
            source.lineage.extend(self.parent_id.as_deref().map(Key::new));
            let folder = source.path.parent();
            let sessions = source.path.ancestors().find(|above| above.ends_with("sessions"));
            source.copied_from_home = sessions.and_then(Path::parent).or(folder).map(Into::into);
        }
    }
}

/// Whether `line` is an entry that no other harness writes, for a file whose header is lost.
fn is_entry(kind: &str, line: &str) -> bool {
    match kind {
        "message" => json::has(line, &["message", "role"]) && json::has(line, &["timestamp"]),
        "model_change" | "thinking_level_change" => json::has(line, &["timestamp"]),
        _ => false,
    }
}

/// Whether a file of these records is OpenClaw's, by its place or by what only OpenClaw writes. Both
/// adapters ask this, so that just one claims the file.
pub fn is_openclaws(file: &Path) -> bool {
    let folders: Vec<_> = file.ancestors().skip(1).take(3).collect();
    let is_in_its_place = matches!(
        folders[..],
        [sessions, _, agents] if sessions.ends_with("sessions") && agents.ends_with("agents")
    );
    (is_in_its_place && !layout::has_session_name(file))
        || Peek::open(file).sniff(|line| has_openclaws_mark(line).then_some(())).is_some()
}

fn has_openclaws_mark(line: &str) -> bool {
    let custom_type = json::find_str(line, &["customType"]);
    custom_type.is_some_and(|name| name == "model-snapshot" || name.starts_with("openclaw"))
        || json::has(line, &["message", "__openclaw"])
}
