//! Text that the harness sends in the place of a prompt, wholly inside `<supervisor>` tags.

use harnesslens_adapter_api::Text;

pub(crate) const OPEN: &str = "<supervisor>";
const CLOSE: &str = "</supervisor>";
/// Leaves room for white space before the tag.
const HEAD_BYTES: usize = 64;
/// The older template of a summary begins so, and has no `<summary>` tag.
const OLDER_SUMMARY: &str = "Conversation history between Agent(you) and the user";

/// What a text of a request is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TextKind {
    Prompt,
    /// A history summary.
    Summary,
    /// Other words of the harness, such as rules.
    Notice,
}

impl TextKind {
    pub fn from_text(text: &Text<'_>) -> Self {
        if !text.head(HEAD_BYTES).trim_start().starts_with(OPEN) {
            return Self::Prompt;
        }
        let text = text.decode();
        match text.trim().strip_prefix(OPEN).and_then(|rest| rest.strip_suffix(CLOSE)) {
            None => Self::Prompt,
            Some(inner) if inner.contains("<summary") => Self::Summary,
            Some(inner) if inner.trim_start().starts_with(OLDER_SUMMARY) => Self::Summary,
            Some(_) => Self::Notice,
        }
    }
}

/// The request id of the call that wrote `summary`, if its tag names one.
pub(crate) fn summarizing_call(summary: &Text<'_>) -> Option<String> {
    let text = summary.decode();
    let (_, rest) = text.split_once("<summary request_id=\"")?;
    rest.split_once('"').map(|(id, _)| id.to_owned())
}
