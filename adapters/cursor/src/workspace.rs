//! The workspace of a project.
//!
//! A project's folder is named after the workspace's path, with dashes in place of all that is no
//! letter or digit. That cannot be undone, but a path that is recorded can be checked against it.

use std::path::Path;

use harnesslens_adapter_api::{Sink, json};

/// The path that Cursor's command line records when the user trusts the workspace.
pub fn recorded(project: &Path, out: &mut Sink<'_>) -> Option<String> {
    let marker = project.join(".workspace-trusted");
    let mut peek = out.consult(&marker)?;
    json::find_str(&peek.head(64 << 10), &["workspacePath"]).map(String::from)
}

/// The folder above `file` that `project` is named after.
pub fn above<'f>(file: &'f str, project: &Path) -> Option<&'f str> {
    let is_absolute = file.starts_with('/') || file.get(1..2) == Some(":");
    let mut expected = words(project.file_name()?.to_str()?).peekable();
    if !is_absolute || expected.peek().is_none() {
        return None;
    }
    let mut end = 0;
    for part in file.split_inclusive(['/', '\\']) {
        for word in words(part) {
            expected.next().filter(|next| next.eq_ignore_ascii_case(word))?;
        }
        end += part.len();
        if expected.peek().is_none() {
            return file[..end].strip_suffix(['/', '\\']);
        }
    }
    None
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}
