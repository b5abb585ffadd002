//! Workspaces, which no transcript records for a top-level conversation.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Peek, Str, json};
use serde::Deserialize;

use crate::{folder, store, summaries};

const MAX_CACHE_BYTES: usize = 64 << 20;

type ReadFile = fn(&mut Index, Peek<'_>) -> Result<(), json::Error>;

/// The JSON files beside `brain` that name workspaces, the most exact first.
const FILES: [(&str, ReadFile); 3] = [
    ("history.jsonl", Index::read_history),
    ("cache/conversation_metadata.json", Index::read_metadata),
    ("cache/last_conversations.json", Index::read_last_conversations),
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Prompt<'a> {
    #[serde(borrow)]
    conversation_id: Str<'a>,
    workspace: Option<Str<'a>>,
}

#[derive(Deserialize)]
struct Metadata {
    conversations: Option<BTreeMap<String, Described>>,
}

#[derive(Deserialize)]
struct Described {
    summary: Option<Summary>,
}

#[derive(Deserialize)]
struct Summary {
    #[serde(rename = "WorkspaceURIs")]
    workspaces: Option<Vec<String>>,
}

pub(crate) fn index_files(brain: &Path) -> impl Iterator<Item = PathBuf> {
    let names = FILES.iter().map(|&(name, _)| name).chain([summaries::FILE]);
    names.map(|name| brain.with_file_name(name))
}

/// What the shared files of a home say about its conversations.
#[derive(Default)]
pub(crate) struct Index {
    workspaces: HashMap<String, Vec<String>>,
    typed_into: HashSet<String>,
    /// The files that are there and told nothing, each with the cause.
    pub unreadable: Vec<(PathBuf, &'static str)>,
}

impl Index {
    pub fn read(brain: &Path) -> Self {
        let mut index = Self::default();
        for (name, read) in FILES {
            let file = brain.with_file_name(name);
            if folder::is_absent(&file) || store::is_empty(&file) {
                continue;
            }
            let peek = Peek::open(&file);
            if peek.source().bytes == Some(0) {
                index.unreadable.push((file.clone(), "this index of workspaces cannot be opened"));
            } else if read(&mut index, peek).is_err() {
                index.unreadable.push((file.clone(), "it is not a valid index of workspaces"));
            }
        }
        index.read_summaries(brain.with_file_name(summaries::FILE));
        index
    }

    /// The workspaces of a conversation, the first that it used first.
    pub fn workspaces(&self, id: &str) -> Vec<String> {
        self.workspaces.get(id).cloned().unwrap_or_default()
    }

    /// Whether a person is known to have typed into the conversation.
    pub fn is_typed_into(&self, id: &str) -> bool {
        self.typed_into.contains(id)
    }

    /// The log of prompts. Many of its lines name no conversation.
    fn read_history(&mut self, mut file: Peek<'_>) -> Result<(), json::Error> {
        file.find_line(usize::MAX, |line| {
            let prompt: Prompt<'_> = json::parse(line).ok()?;
            self.typed_into.insert(prompt.conversation_id.to_string());
            self.add(&prompt.conversation_id, &prompt.workspace?);
            None::<()>
        });
        Ok(())
    }

    /// The folders that each conversation began in.
    fn read_metadata(&mut self, mut file: Peek<'_>) -> Result<(), json::Error> {
        let metadata: Metadata = json::parse(&file.head(MAX_CACHE_BYTES))?;
        for (id, described) in metadata.conversations.unwrap_or_default() {
            let workspaces = described.summary.and_then(|summary| summary.workspaces);
            for workspace in workspaces.unwrap_or_default() {
                self.add(&id, &workspace);
            }
        }
        Ok(())
    }

    /// The latest conversation of each folder.
    fn read_last_conversations(&mut self, mut file: Peek<'_>) -> Result<(), json::Error> {
        let latest: BTreeMap<String, String> = json::parse(&file.head(MAX_CACHE_BYTES))?;
        for (workspace, id) in latest {
            self.add(&id, &workspace);
        }
        Ok(())
    }

    fn read_summaries(&mut self, file: PathBuf) {
        match summaries::workspaces(&file) {
            Ok(conversations) => {
                for (id, workspaces) in conversations {
                    for workspace in workspaces {
                        self.add(&id, &workspace);
                    }
                }
            }
            Err(cause) => self.unreadable.push((file, cause)),
        }
    }

    fn add(&mut self, id: &str, workspace: &str) {
        let known = self.workspaces.entry(id.to_owned()).or_default();
        let path = path(workspace);
        if !path.is_empty() && !known.contains(&path) {
            known.push(path);
        }
    }
}

/// The path that a `file://` URL stands for, on the system that wrote it. A path is left alone.
pub(crate) fn path(recorded: &str) -> String {
    let Some(url) = recorded.strip_prefix("file://") else { return recorded.to_owned() };
    let url = percent_decoded(
        url.strip_prefix("localhost").filter(|rest| rest.starts_with('/')).unwrap_or(url),
    );
    let rooted = url.strip_prefix('/');
    match rooted.unwrap_or(&url) {
        drive if matches!(drive.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', ..]) => {
            drive.replace('/', r"\")
        }
        share if rooted.is_none() && !share.is_empty() => {
            format!(r"\\{}", share.replace('/', r"\"))
        }
        _ => url.clone(),
    }
}

fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let escape = piece.split_at_checked(2).filter(|(hex, _)| !hex.starts_with('+'));
        let escape = escape.and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest)));
        let (byte, rest) = escape.unwrap_or((b'%', piece));
        bytes.push(byte);
        bytes.extend(rest.as_bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
