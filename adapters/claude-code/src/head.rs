//! What the first lines of a transcript tell: whose it is, when it began, and whether it is a fork.

use std::path::Path;

use harnesslens_adapter_api::json::{self, Raw, Skim};
use harnesslens_adapter_api::{Key, Peek, Source, Str, Timestamp};
use serde::Deserialize;

use crate::agent_id;
use crate::record::Fork;
use crate::row_kind::RowKind;

#[derive(Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
struct HeadRow<'a> {
    #[serde(borrow, rename = "type")]
    kind: Option<Str<'a>>,
    uuid: Option<Str<'a>>,
    parent_uuid: Option<Str<'a>>,
    logical_parent_uuid: Option<Str<'a>>,
    leaf_uuid: Option<Str<'a>>,
    timestamp: Option<Timestamp>,
    session_id: Option<Str<'a>>,
    request_session_id: Option<Str<'a>>,
    forked_from: Option<Fork<'a>>,
    version: Option<Str<'a>>,
    is_sidechain: Option<bool>,
    subtype: Option<Str<'a>>,
    message: Option<Raw<'a>>,
    attachment: Option<Raw<'a>>,
    snapshot: Option<Raw<'a>>,
}

impl HeadRow<'_> {
    fn is_boundary(&self) -> bool {
        self.subtype.as_deref() == Some("compact_boundary")
    }

    fn message_has(&self, key: &str) -> bool {
        self.message.is_some_and(|message| json::has(message.as_str(), &[key]))
    }

    /// Qwen Code writes the same envelope, but around `message.parts`.
    fn is_claude_code(&self, kind: RowKind) -> bool {
        let enveloped = self.session_id.is_some() || self.uuid.is_some();
        match kind {
            RowKind::User | RowKind::Assistant => {
                enveloped && (self.message_has("content") || self.message_has("usage"))
            }
            RowKind::Attachment => enveloped && self.attachment.is_some(),
            RowKind::System => enveloped && self.is_boundary(),
            RowKind::Bookkeeping(_)
            | RowKind::Progress
            | RowKind::QueueOperation
            | RowKind::CostState => {
                self.session_id.is_some() || self.leaf_uuid.is_some() || self.snapshot.is_some()
            }
            RowKind::State | RowKind::Unknown => false,
        }
    }
}

/// Where in its history a file's conversation begins.
enum Opening {
    /// At the start, with this row, which every fork of the whole history repeats.
    Root(Key),
    /// After rows that the file does not hold.
    Midway,
}

#[derive(Default)]
pub(crate) struct Head {
    /// Whether any line is one that only Claude Code writes.
    pub recognised: bool,
    /// Whether the file is a subagent's.
    pub sidechain: bool,
    /// Whether it is by a release that keeps subagents' files beside the sessions'.
    pub flat_layout: bool,
    /// The session id in the file's name, which a fork's copied rows may contradict.
    named: Option<String>,
    /// The latest session id in a row.
    recorded: Option<String>,
    started: Option<Timestamp>,
    opening: Option<Opening>,
    copied: bool,
}

impl Head {
    /// Looks into `file`. If it is a fork, its parent would be in `home`.
    pub(crate) fn read(file: &Path, home: &Path) -> (Self, Source) {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let mut head = Self { named: is_uuid(&stem).then(|| stem.to_string()), ..Self::default() };
        let mut peek = Peek::open(file);
        let settled = peek.sniff(|line| {
            let row = json::skim(line).ok()?;
            if head.add_row(&row) { Some(()) } else { None }
        });
        // A subagent's file that ends before its first reply may name the wrong session. Marking it
        // as a copy lets a complete file with the same rows be read first.
        let is_copy = if head.sidechain { settled.is_none() } else { head.copied };

        let session = head.named.take().or(head.recorded.take());
        let session = session.unwrap_or_else(|| session_id_from_stem(&stem));
        let lineage = match head.opening {
            Some(Opening::Root(root)) => vec![Key::new(&session), root],
            Some(Opening::Midway) => Vec::new(),
            None if head.recognised || peek.source().bytes == Some(0) => vec![Key::new(&session)],
            None => Vec::new(),
        };
        let parents_home = if is_copy { Some(home) } else { None };
        let source = peek
            .source()
            .session_id(Some(session))
            .started(head.started)
            .copied_from_home(parents_home)
            .lineage(lineage);
        (head, source)
    }

    /// Reads one more row, and says whether enough is known to stop.
    fn add_row(&mut self, row: &HeadRow<'_>) -> bool {
        let kind = RowKind::from_type(row.kind.as_deref());
        let dated_earlier = self.started.is_some();
        self.started = self.started.or(row.timestamp);
        self.recognised = self.recognised || row.is_claude_code(kind);
        // Keep the latest id up to the first reply: 2.0.77 opens a fork with a row of its parent's,
        // and a subagent of a resumed session with an id that is thrown away.
        if let Some(id) = &row.session_id {
            self.recorded = Some(id.to_string());
        }
        if !kind.is_conversation() {
            // A fork does not copy requests, so no copied row can follow this one.
            return self.opening.is_some() && row.kind.as_deref() == Some("api-request-shape");
        }

        let own = self.named.as_deref().or(row.session_id.as_deref());
        let mut ids = [&row.session_id, &row.request_session_id].into_iter().flatten();
        self.copied |= row.forked_from.is_some() || ids.any(|id| Some(&**id) != own);
        let opens = self.opening.is_none();
        if opens {
            self.open(row);
        }
        // If a dated row precedes the conversation, the two times show whether it is a copy. That
        // saves reading the attachments that precede the first reply.
        let settled = self.named.is_some() && (self.copied || (opens && dated_earlier));
        self.recognised && (settled || kind == RowKind::Assistant)
    }

    fn open(&mut self, row: &HeadRow<'_>) {
        let midway =
            row.parent_uuid.is_some() || row.logical_parent_uuid.is_some() || row.is_boundary();
        self.opening = match &row.uuid {
            Some(uuid) if !midway => Some(Opening::Root(Key::new(uuid))),
            _ => Some(Opening::Midway),
        };
        self.copied |= midway || row.timestamp.is_some_and(|time| Some(time) < self.started);
        self.sidechain = row.is_sidechain == Some(true);
        self.flat_layout = row.version.as_ref().is_some_and(|version| version.starts_with("2.0."));
    }
}

/// The id for a session whose rows record none, from the name of its file.
fn session_id_from_stem(stem: &str) -> String {
    match stem.strip_prefix("agent-") {
        Some(agent) => format!("agent-{}", agent_id::shown(agent)),
        None => stem.to_owned(),
    }
}

fn is_uuid(name: &str) -> bool {
    name.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && name.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}
