//! Who wrote a prompt. Schedules and other agents write in the user's role too.

use harnesslens_adapter_api::Text;
use harnesslens_adapter_api::event::Origin;
use harnesslens_adapter_api::json::Raw;

/// How the prompts begin that OpenClaw writes, and has not always marked as its own.
const HARNESS_PROMPTS: &[&str] = &[
    "[OpenClaw ",
    "[cron:",
    "Read HEARTBEAT.md",
    "Pre-compaction memory flush",
    "A new session was started via /new or /reset",
];

/// The origin that a prompt's `entry` states, or that its `text` shows.
pub fn marked(entry: Raw<'_>, text: Option<&Text<'_>>) -> Option<Origin> {
    match entry.get_str(&["message", "provenance", "kind"]).as_deref() {
        Some("external_user") => Some(Origin::Human),
        Some("inter_session") => Some(Origin::Agent),
        Some(_) => Some(Origin::Harness),
        None if begins_with(text, HARNESS_PROMPTS) => Some(Origin::Harness),
        None => None,
    }
}

/// Whether it is a subagent's task. In a file, nothing else shows that a transcript is a subagent's.
pub fn is_task(text: Option<&Text<'_>>) -> bool {
    begins_with(text, &["[Subagent Context]"])
}

fn begins_with(text: Option<&Text<'_>>, starts: &[&str]) -> bool {
    let head = text.map(|text| text.head(128)).unwrap_or_default();
    starts.iter().any(|start| without_date(&head).starts_with(start))
}

/// Takes off the date, such as `[Thu 2026-09-10 09:00 UTC] `, that some releases put before a prompt.
fn without_date(prompt: &str) -> &str {
    match prompt.split_once("] ") {
        Some((date, rest)) if date.starts_with('[') && date.get(4..7) == Some(" 20") => rest,
        _ => prompt,
    }
}
