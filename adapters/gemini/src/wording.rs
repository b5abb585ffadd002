//! What a `user` message seems to be. No flag says who wrote it, so its first words must.

use harnesslens_adapter_api::Text;

const SUMMARY: &str = "<state_snapshot>";
/// How the harness's own messages begin.
const HARNESS_OPENINGS: [&str; 7] = [
    "System: Please continue.",
    "System: Potential loop detected.",
    "Here is the user's editor context as a JSON object.",
    "Here is a summary of changes in the user's editor context, in JSON format.",
    "I ran the following shell command:\n```",
    "- **Workspace Directories:**",
    "User has manually exited Plan Mode.",
];
/// Opens a note that asks the model to make up for an empty reply.
const BRACKETED_NUDGE: &str = "[System: ";
const CONTINUE: &str = "Please continue.";
/// Enough for the longest opening.
const HEAD_BYTES: usize = 96;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wording {
    Prompt,
    Command,
    Summary,
    /// Context or a nudge that the harness sent.
    Harness,
    /// The bare request to go on, which both the harness and people send.
    Continue,
}

impl Wording {
    /// The message is the harness's only if all its parts are.
    pub fn from_parts(parts: &[Text<'_>]) -> Self {
        if parts.is_empty() {
            return Self::Prompt;
        }
        let mut wordings = parts.iter().map(Self::from_part);
        wordings.find(|&wording| wording != Self::Harness).unwrap_or(Self::Harness)
    }

    fn from_part(text: &Text<'_>) -> Self {
        let head = text.head(HEAD_BYTES);
        let head = head.trim_start();
        let first_word = head.split_whitespace().next().unwrap_or_default();
        if head.starts_with(SUMMARY) {
            Self::Summary
        } else if HARNESS_OPENINGS.iter().any(|opening| head.starts_with(opening))
            || (head.starts_with(BRACKETED_NUDGE) && ends_with_its_bracket(text))
        {
            Self::Harness
        } else if head.trim_end() == CONTINUE {
            Self::Continue
        } else if first_word.strip_prefix('/').is_some_and(|name| !name.contains('/')) {
            Self::Command
        } else {
            Self::Prompt
        }
    }
}

/// A person who opens with `[System: Ubuntu]`, or quotes a nudge, goes on after the bracket.
fn ends_with_its_bracket(text: &Text<'_>) -> bool {
    text.decode().split_once(']').is_none_or(|(_, rest)| rest.trim().is_empty())
}
