//! The folders around a transcript: `<home>/tmp/<project>/chats`.

use std::path::Path;

use harnesslens_adapter_api::Sink;

use crate::header::Header;
use crate::registry;

const MAX_ROOT_BYTES: usize = 32 << 10;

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
        match home(transcript).and_then(|home| registry::root(home, &name, hash, out)) {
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

fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
