//! The folders around a transcript: `<home>/tmp/<project>/chats`.

use std::collections::BTreeMap;
use std::path::Path;

use harnesslens_adapter_api::{Peek, Sink, Str, json};
use serde::Deserialize;

const MAX_ROOT_BYTES: usize = 32 << 10;
const MAX_REGISTRY_BYTES: usize = 16 << 20;

/// `projects.json`, which maps each project's root to the name of its folder.
#[derive(Deserialize)]
struct Registry<'a> {
    #[serde(borrow)]
    projects: BTreeMap<Str<'a>, Str<'a>>,
}

/// The `chats` folder that holds a main transcript, or the folder of a subagent's.
pub fn chats(transcript: &Path) -> Option<&Path> {
    transcript.ancestors().skip(1).take(2).find(|folder| folder.ends_with("chats"))
}

pub fn home(transcript: &Path) -> Option<&Path> {
    chats(transcript)?.ancestors().nth(3)
}

/// The project's root, which no main transcript records.
pub fn root(transcript: &Path, out: &mut Sink<'_>) -> Option<String> {
    let folder = chats(transcript)?.parent()?;
    let marker = folder.join(".project_root");
    let root = Peek::open(&marker).head(MAX_ROOT_BYTES).into_owned();
    if !root.is_empty() {
        out.consulted(&marker);
        return Some(root);
    }
    let name = folder.file_name()?.to_str()?;
    let registry = home(transcript)?.join("projects.json");
    let mut peek = Peek::open(&registry);
    let json = peek.head(MAX_REGISTRY_BYTES);
    let Registry { projects } = json::parse(&json).ok()?;
    let (root, _) = projects.into_iter().find(|(_, slug)| *slug == name)?;
    out.consulted(&registry);
    Some(root.into())
}
