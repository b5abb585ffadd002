//! The id of a subagent, without the words that the harness puts into it.
//!
//! An id is `a`, an optional label, and 16 hexadecimal digits. A fork's label is the start of its
//! request, which is content. Keys are made from the whole id, and only the rest is ever shown.

use std::borrow::Cow;

/// Finds the label in the name of a subagent's file.
pub(crate) const LABEL_IN_PATH: &str = r"agent-a([^/\\]+)-[0-9a-f]{16}\b";

/// The labels that name a job of the harness.
const JOBS: &[&str] = &["compact", "prompt_suggestion", "side_question"];

pub(crate) fn shown(id: &str) -> Cow<'_, str> {
    if let Some(rest) = id.strip_prefix('a')
        && let Some((label, digits)) = rest.rsplit_once('-')
        && digits.len() == 16
        && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
        && !JOBS.contains(&label)
    {
        return format!("a{digits}").into();
    }
    id.into()
}

/// `path` without the label, if it names a subagent's output or transcript. The model reads those.
pub(crate) fn path_without_label(path: &str) -> Option<String> {
    let stem = path.strip_suffix(".output").or_else(|| path.strip_suffix(".jsonl"))?;
    let name = stem.rsplit(['/', '\\']).next()?;
    let id = name.strip_prefix("agent-").unwrap_or(name);
    let shown = shown(id);
    (shown != id).then(|| path.replace(id, &shown))
}

/// Whether the subagent is the call that writes a compaction's summary.
pub(crate) fn writes_summary(id: &str) -> bool {
    id.strip_prefix("acompact-").is_some_and(|digits| !digits.contains('-'))
}
