//! What the start of a file says about it.

use std::path::Path;

use harnesslens_adapter_api::{Peek, Timestamp, json};

use crate::record::IMPORT_NOTE;

/// A document's header fields come first, unless another program has sorted its keys.
const DOCUMENT_HEADS: [usize; 2] = [2 << 10, 512 << 20];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Layout {
    #[default]
    Log,
    Document,
}

#[derive(Default)]
pub struct Header {
    pub layout: Layout,
    /// A subagent has an id of its own here.
    pub id: Option<String>,
    pub started: Option<Timestamp>,
    pub project_hash: Option<String>,
    pub is_subagent: bool,
    pub is_import: bool,
}

impl Header {
    pub fn read(path: &Path) -> Self {
        Self::peek(path, &mut Peek::open(path))
    }

    /// `peek` must be at the start of `path`.
    pub fn peek(path: &Path, peek: &mut Peek<'_>) -> Self {
        let is_indented = peek.head(64).lines().next().is_some_and(|line| line.trim() == "{");
        if is_indented {
            return Self::from_document(peek);
        }
        let mut first_time = None;
        let found = peek.sniff(|line| {
            first_time = first_time.or_else(|| time(line, "timestamp"));
            let mut header = Self::parse(line)?;
            if json::has(line, &["messages"]) {
                header.layout = Layout::Document;
            }
            Some(header)
        });
        let Some(mut header) = found else {
            let is_json = path.extension().is_some_and(|extension| extension == "json");
            let layout = if is_json { Layout::Document } else { Layout::Log };
            return Self { layout, started: first_time, ..Self::default() };
        };
        header.started = header.started.or(first_time);
        let next_id =
            peek.find_line(1, |line| Some(json::find_str(line, &["id"]).map(String::from)));
        if let Some(id) = next_id {
            header.layout = Layout::Log;
            header.is_import |= id.is_some_and(|id| id.starts_with(IMPORT_NOTE));
        }
        header
    }

    fn from_document(peek: &mut Peek<'_>) -> Self {
        let header = DOCUMENT_HEADS.iter().find_map(|&bytes| Self::parse(&peek.head(bytes)));
        Self { layout: Layout::Document, ..header.unwrap_or_default() }
    }

    /// Where the header is lost, a resume or a compaction still repeats the id.
    fn parse(json: &str) -> Option<Self> {
        let id = json::find_str(json, &["sessionId"])
            .or_else(|| json::find_str(json, &["$set", "sessionId"]))?;
        Some(Self {
            layout: Layout::Log,
            id: Some(id.into()),
            started: time(json, "startTime"),
            project_hash: json::find_str(json, &["projectHash"]).map(String::from),
            is_subagent: json::find_str(json, &["kind"]).is_some_and(|kind| kind == "subagent"),
            is_import: json::has(json, &["messageCount"]),
        })
    }

    /// The recorded id, or else the name of the file.
    pub fn id_or_name(&self, path: &Path) -> String {
        self.id.clone().unwrap_or_else(|| stem(path))
    }
}

/// The name of a file, up to its first dot.
pub fn stem(path: &Path) -> String {
    path.file_prefix().unwrap_or_default().to_string_lossy().into_owned()
}

fn time(json: &str, key: &str) -> Option<Timestamp> {
    json::find(json, &[key])?.parse().ok()
}
