//! What the name of a rollout's file says.

use std::path::Path;

use harnesslens_adapter_api::Timestamp;

const UUID_LENGTH: usize = 36;
const DAY_LENGTH: usize = "2026-01-31".len();

/// The parts of `rollout-<local time>-<thread>.jsonl`.
pub(crate) struct Name {
    pub thread: String,
    /// A thread that is reverted goes on in a further file, whose name ends `_<rollout>`.
    pub rollout: Option<String>,
    /// The local date on which the file was begun, as in `2026-01-31`.
    pub day: String,
}

impl Name {
    pub fn parse(file: &Path) -> Option<Self> {
        let name = file.file_name()?.to_string_lossy();
        let stem =
            name.trim_end_matches(".zst").strip_prefix("rollout-")?.strip_suffix(".jsonl")?;
        let (before, last) = split_id(stem)?;
        let (thread, rollout) = match before.strip_suffix('_').and_then(split_id) {
            Some((_, thread)) => (thread, Some(last.to_owned())),
            None => (last, None),
        };
        let day = stem.get(..DAY_LENGTH)?.to_owned();
        Some(Self { thread: thread.to_owned(), rollout, day })
    }

    /// The start of [`Self::day`], taken as a date in UTC.
    pub fn midnight(&self) -> Option<Timestamp> {
        Timestamp::parse(&format!("{}T00:00:00Z", self.day))
    }
}

pub(crate) fn is_uuid(text: &str) -> bool {
    text.len() == UUID_LENGTH && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

fn split_id(text: &str) -> Option<(&str, &str)> {
    text.split_at_checked(text.len().checked_sub(UUID_LENGTH)?)
}
