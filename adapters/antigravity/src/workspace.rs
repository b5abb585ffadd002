//! Workspaces, which no transcript records for a top-level conversation.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Listing, Peek, Str, json, path_in_url};
use serde::Deserialize;

use crate::summaries;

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
}

impl Index {
    /// Files that cannot be read are reported to `listing`, if there is one.
    pub fn read(brain: &Path, mut listing: Option<&mut Listing<'_>>) -> Self {
        let mut index = Self::default();
        for (name, read) in FILES {
            let file = brain.with_file_name(name);
            let peek = match &mut listing {
                Some(listing) => {
                    listing.consult(&file, "this index of workspaces cannot be opened")
                }
                None => Some(Peek::open(&file)),
            };
            let Some(peek) = peek else { continue };
            if read(&mut index, peek).is_err()
                && let Some(listing) = &mut listing
            {
                listing.unreadable(&file, "it is not a valid index of workspaces");
            }
        }
        let file = brain.with_file_name(summaries::FILE);
        if let Err(cause) = index.read_summaries(&file)
            && let Some(listing) = listing
        {
            listing.unreadable(&file, cause);
        }
        index
    }

    /// The workspaces of a conversation, in the order in which it used them.
    pub fn workspaces(&self, id: &str) -> Vec<String> {
        let mut seen = HashSet::new();
        let recorded = self.workspaces.get(id).into_iter().flatten();
        recorded.filter(|&path| seen.insert(path)).cloned().collect()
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

    fn read_summaries(&mut self, file: &Path) -> Result<(), &'static str> {
        for (id, workspaces) in summaries::workspaces(file)? {
            for workspace in workspaces {
                self.add(&id, &workspace);
            }
        }
        Ok(())
    }

    fn add(&mut self, id: &str, workspace: &str) {
        let known = self.workspaces.entry(id.to_owned()).or_default();
        let path = path_in_url(workspace).into_owned();
        if !path.is_empty() && known.last() != Some(&path) {
            known.push(path);
        }
    }
}
