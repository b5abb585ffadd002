//! Workspaces, which only `history.jsonl` records for a top-level conversation.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Peek, Str, json};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Prompt<'a> {
    #[serde(borrow)]
    conversation_id: Str<'a>,
    workspace: Option<Str<'a>>,
}

/// The log of prompts that all the conversations in `brain` share.
pub(crate) fn history_file(brain: &Path) -> PathBuf {
    brain.with_file_name("history.jsonl")
}

/// The conversations that a person has typed into, each with its workspaces in order of use.
pub(crate) fn history(brain: &Path) -> HashMap<String, Vec<String>> {
    let mut history = HashMap::<_, Vec<_>>::new();
    Peek::open(&history_file(brain)).find_line(usize::MAX, |line| {
        let prompt: Prompt<'_> = json::parse(line).ok()?;
        let known = history.entry(prompt.conversation_id.into()).or_default();
        let path = path(&prompt.workspace?);
        if !path.is_empty() && !known.contains(&path) {
            known.push(path);
        }
        None::<()>
    });
    history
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
