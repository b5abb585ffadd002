//! The folders around a transcript: `<home>/tmp/<project>/chats`.

use std::collections::BTreeMap;
use std::path::Path;

use harnesslens_adapter_api::{Sink, Str, json};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::header::Header;

const MAX_ROOT_BYTES: usize = 32 << 10;
const MAX_REGISTRY_BYTES: usize = 16 << 20;

/// `projects.json`, which maps each project's root to the name of its folder.
#[derive(Deserialize)]
struct Registry<'a> {
    #[serde(borrow, default)]
    projects: BTreeMap<Str<'a>, Str<'a>>,
}

/// The `chats` folder that holds a main transcript, or the folder of a subagent's.
pub fn chats(transcript: &Path) -> Option<&Path> {
    transcript.ancestors().skip(1).take(2).find(|folder| folder.ends_with("chats"))
}

pub fn home(transcript: &Path) -> Option<&Path> {
    chats(transcript)?.ancestors().nth(3)
}

/// Where a session ran, which no main transcript records as a path.
#[derive(Default)]
pub struct Project {
    pub root: Option<String>,
    /// The SHA-256 of the root, where the root itself is not known.
    pub hash: Option<String>,
}

impl Project {
    pub fn find(transcript: &Path, header: &Header, out: &mut Sink<'_>) -> Self {
        let folder = chats(transcript).and_then(Path::parent);
        if let Some(root) = folder.and_then(|folder| marked_root(folder, out)) {
            return Self { root: Some(root), hash: None };
        }
        let name = folder.and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let hashes = [Some(&*name), header.project_hash.as_deref()];
        let hash = hashes.into_iter().flatten().find(|hash| is_sha256(hash));
        match home(transcript).and_then(|home| registered_root(home, &name, hash, out)) {
            Some(root) => Self { root: Some(root), hash: None },
            None => Self { root: None, hash: hash.map(str::to_ascii_lowercase) },
        }
    }
}

fn marked_root(folder: &Path, out: &mut Sink<'_>) -> Option<String> {
    let marker = folder.join(".project_root");
    let root = out.consult(&marker)?.head(MAX_ROOT_BYTES).into_owned();
    (!root.is_empty()).then_some(root)
}

/// The registry gives a folder's name for each root. An older folder is named by the root's hash.
fn registered_root(
    home: &Path,
    folder: &str,
    hash: Option<&str>,
    out: &mut Sink<'_>,
) -> Option<String> {
    let path = home.join("projects.json");
    let mut peek = out.consult(&path)?;
    let json = peek.head(MAX_REGISTRY_BYTES);
    let Ok(Registry { projects }) = json::parse(&json) else {
        out.unreadable(&path, "it is not a list of projects");
        return None;
    };
    if let Some((root, _)) = projects.iter().find(|(_, name)| **name == folder) {
        return Some(root.to_string());
    }
    let hash = hash?;
    projects.into_keys().find(|root| sha256(root).eq_ignore_ascii_case(hash)).map(String::from)
}

fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn sha256(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}
