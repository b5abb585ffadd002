//! What the text of a message shows about its author. Many rows have no other sign.

use harnesslens_adapter_api::Text;

use crate::record::{self, Content};

/// How the echo of a command begins. A person typed it, but it is no prompt.
const COMMANDS: &[&str] = &["<command-name>", "<command-message>", "<bash-input>"];
/// How the harness's own messages begin.
const NOTICES: &[&str] = &[
    "<local-command-",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "<bash-notification>",
    "<agent-notification>",
    "<user-prompt-submit-hook>",
    "[Request interrupted by user",
];
pub(crate) const REMINDER: &str = "<system-reminder>";
/// The elements that may stand before a person's words, each with its end.
const CONTEXT: &[(&str, &str, Wording)] = &[
    (REMINDER, "</system-reminder>", Wording::Reminder),
    ("<ide_opened_file>", "</ide_opened_file>", Wording::EditorContext),
    ("<ide_selection>", "</ide_selection>", Wording::EditorContext),
    ("<ide_diagnostics>", "</ide_diagnostics>", Wording::EditorContext),
];
/// The elements around a message from another agent.
const PEER_TAGS: &[&str] = &["teammate-message", "agent-message", "cross-session-message"];
/// Words that mark the line above such an element as a banner by the harness.
const BANNER_WORDS: &[&str] = &["message", "messages", "teammate", "teammates", "agent", "session"];
/// Words that mark that line as written by a person who pasted the message.
const PERSONAL_WORDS: &[&str] =
    &["i", "me", "my", "we", "this", "these", "please", "explain", "what", "why", "how"];
/// Enough for a banner and the start of the tag after it.
const HEAD_BYTES: usize = 256;

/// A message with several texts has the greatest of their wordings, so the order matters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Wording {
    Reminder,
    EditorContext,
    Notice,
    ScheduledTask,
    PeerMessage,
    /// Anything that a person may have written.
    Free,
}

impl Wording {
    pub(crate) fn from_content(content: Option<&Content<'_>>) -> Self {
        let Some(content) = content else { return Self::Free };
        let wording = record::texts(content).map(Self::from_text).max().unwrap_or(Self::Free);
        let mut kinds = record::blocks(content).iter().filter_map(|block| block.kind.as_deref());
        let has_file = kinds.any(|kind| matches!(kind, "image" | "document"));
        if has_file && wording == Self::EditorContext { Self::Free } else { wording }
    }

    fn from_text(text: &Text<'_>) -> Self {
        let head = text.head(HEAD_BYTES);
        if !CONTEXT.iter().any(|(start, ..)| head.starts_with(start)) {
            return Self::from_start(&head);
        }
        let whole = text.decode();
        let mut rest = &*whole;
        let mut wording = Self::Reminder;
        while let Some(&(start, end, kind)) = CONTEXT.iter().find(|it| rest.starts_with(it.0)) {
            let Some((_, after)) = rest.split_once(end) else {
                return if start == REMINDER { wording } else { Self::Free };
            };
            wording = wording.max(kind);
            rest = after.trim_start();
        }
        if rest.is_empty() { wording } else { Self::from_start(rest) }
    }

    fn from_start(text: &str) -> Self {
        if NOTICES.iter().any(|notice| text.starts_with(notice)) {
            Self::Notice
        } else if opens_with(text, "scheduled-task") {
            Self::ScheduledTask
        } else if is_peer_message(text) {
            Self::PeerMessage
        } else {
            Self::Free
        }
    }
}

/// Whether `text` opens with another agent's message, which may have a banner above it.
fn is_peer_message(text: &str) -> bool {
    if opens_with_peer_tag(text) {
        return true;
    }
    let Some((first_line, rest)) = text.split_once('\n') else { return false };
    opens_with_peer_tag(rest) && is_banner(first_line)
}

fn opens_with_peer_tag(text: &str) -> bool {
    PEER_TAGS.iter().any(|tag| opens_with(text, tag))
}

/// As in "Another Claude session sent a message:". The wording varies.
fn is_banner(line: &str) -> bool {
    let is_personal = line.contains('?') || has_any_word(line, PERSONAL_WORDS);
    line.contains(" sent a message") || (has_any_word(line, BANNER_WORDS) && !is_personal)
}

fn has_any_word(line: &str, wanted: &[&str]) -> bool {
    let mut words = line.split(|letter: char| !letter.is_alphanumeric());
    words.any(|word| wanted.iter().any(|wanted| word.eq_ignore_ascii_case(wanted)))
}

/// Whether `text` opens with `tag` as the harness writes it: with an attribute, or alone on a line.
fn opens_with(text: &str, tag: &str) -> bool {
    let Some(rest) = text.trim_start().strip_prefix('<').and_then(|it| it.strip_prefix(tag)) else {
        return false;
    };
    let first_word = rest.strip_prefix(' ').and_then(|rest| rest.split_whitespace().next());
    rest.starts_with(">\n") || first_word.is_some_and(|word| word.contains('='))
}

pub(crate) fn echoes_command(content: &Content<'_>) -> bool {
    record::texts(content).any(|text| {
        let head = text.head(32);
        COMMANDS.iter().any(|command| head.starts_with(command))
    })
}

/// Whether `content` has the sentence with which the harness hands a plan to a new session.
pub(crate) fn hands_off_plan(content: &Content<'_>) -> bool {
    record::texts(content).any(|text| text.starts_with("Implement the following plan:\n"))
}

/// The skill that a person started as `/name`. Its echo leads with `<command-message>`, where that
/// of a built-in command leads with `<command-name>`.
pub(crate) fn invoked_skill(content: &Content<'_>) -> Option<String> {
    let echo = record::texts(content).find(|text| text.starts_with("<command-message>"))?.head(512);
    let (_, rest) = echo.split_once("<command-name>")?;
    let (name, _) = rest.split_once("</command-name>")?;
    if name.contains(char::is_whitespace) {
        return None;
    }
    Some(name.trim_start_matches('/').to_owned())
}
