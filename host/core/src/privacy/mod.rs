//! The only way by which content reaches any output.
//!
//! The sink in an adapter already withholds what was not asked for. The host does not rely on
//! that: it takes all text out of every event, and hands on only an [`Excerpt`], which nothing
//! outside this module can make. It also checks that the names, paths and ids which remain are
//! what they claim to be.

mod details;
mod metadata;
mod needle;
mod private_name;
mod remote;
mod shape;

use std::borrow::Cow;

use harnesslens_adapter_api::event::{Body, Event, ToolKind};
use harnesslens_adapter_api::{Text, Wants};
use harnesslens_secrets::redact;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;

pub use self::metadata::MetadataCheck;
pub use self::needle::Needle;
pub use self::private_name::PrivateName;
pub use self::shape::{MARKER, id, name};

/// Text is redacted before it is cut, so this much more is read than can be shown.
const REDACTION_MARGIN_BYTES: usize = 64 << 10;
const TITLE_CHARS: usize = 200;
const WHOLE_EDIT_CHARS: usize = 200_000;

/// The content that the user has asked for. The default is none.
#[derive(Debug, Clone, Copy, Default)]
pub struct Privacy {
    wants: Wants,
    max_chars: Option<usize>,
    keep_secrets: bool,
    whole_edits: bool,
}

/// Content that the user asked for, redacted and bounded.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Excerpt<T = String> {
    value: T,
    /// Whether `--max-text` has cut it short.
    #[serde(rename = "truncated")]
    cut: bool,
}

impl<T> Excerpt<T> {
    pub fn value(&self) -> &T {
        &self.value
    }

    pub fn is_cut(&self) -> bool {
        self.cut
    }

    fn cut_if(self, is_cut: bool) -> Self {
        Self { cut: self.cut || is_cut, ..self }
    }
}

/// The content of one event.
#[derive(Debug, Default)]
pub struct Content {
    pub text: Option<Excerpt>,
    pub command: Option<Excerpt>,
    pub details: Option<Excerpt<Box<RawValue>>>,
}

/// Which parts of an event's content were cut short before they were stored.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cuts {
    pub text: bool,
    pub command: bool,
    pub details: bool,
}

impl Privacy {
    /// `max_chars` of 0 leaves text whole.
    pub fn new(mut wants: Wants, max_chars: usize, keep_secrets: bool) -> Self {
        let max_chars = if max_chars == 0 { None } else { Some(max_chars) };
        wants.text_limit =
            max_chars.map(|chars| chars.saturating_mul(4).saturating_add(REDACTION_MARGIN_BYTES));
        Self { wants, max_chars, keep_secrets, whole_edits: false }
    }

    /// The same, for a reading that needs only the events that figures are made from.
    pub fn figures_only(mut self) -> Self {
        self.wants.figures_only = true;
        self
    }

    /// The same, with each session's title.
    pub fn with_titles(mut self) -> Self {
        self.wants.titles = true;
        self
    }

    /// The same, for a reader that makes diffs of edits, and so needs their input whole. It must cut
    /// what it shows of them itself.
    pub fn with_whole_edits(self) -> Self {
        Self { wants: self.for_edits().wants, whole_edits: true, ..self }
    }

    fn for_edits(&self) -> Self {
        let max_chars = self.max_chars.map_or(0, |chars| chars.max(WHOLE_EDIT_CHARS));
        Self::new(self.wants, max_chars, self.keep_secrets)
    }

    /// What adapters are asked to send.
    pub fn wants(&self) -> Wants {
        self.wants
    }

    /// The length at which text is cut.
    pub fn max_chars(&self) -> Option<usize> {
        self.max_chars
    }

    pub fn redacts(&self) -> bool {
        !self.keep_secrets
    }

    /// Takes all content out of `event`, and returns the part that may be shown.
    pub fn take_content(&self, event: &mut Event<'_>) -> Content {
        // Figures need no text. A title is taken from it beforehand.
        let wants = if self.wants.figures_only { Wants::default() } else { self.wants };
        wants.withhold(event);
        let size = event.size.unwrap_or(0);
        let is_edit = matches!(&event.body, Body::ToolCall(call) if call.kind == ToolKind::Edit);
        let for_text = if is_edit && self.whole_edits { &self.for_edits() } else { self };
        Content {
            text: event.text.take().map(|text| {
                let excerpt = for_text.excerpt(&text.decode());
                Excerpt { cut: excerpt.cut || text.size() < size, ..excerpt }
            }),
            command: (event.body.command_mut().and_then(Option::take))
                .map(|command| self.excerpt(&command.decode())),
            details: event.details.take().map(|details| self.details(&details.decode())),
        }
    }

    /// Does the same for a stored event. Redaction has changed the size of its text, so only `cuts`
    /// can tell whether that is whole.
    pub fn take_stored_content(&self, event: &mut Event<'_>, cuts: Cuts) -> Content {
        let size = event.size.take();
        let Content { text, command, details } = self.take_content(event);
        event.size = size;
        Content {
            text: text.map(|text| text.cut_if(cuts.text)),
            command: command.map(|command| command.cut_if(cuts.command)),
            details: details.map(|details| details.cut_if(cuts.details)),
        }
    }

    /// Takes all content out of `event`, and returns the words around what `needle` finds.
    pub fn take_matches(&self, needle: &Needle, event: &mut Event<'_>) -> Content {
        self.wants.withhold(event);
        needle.take_matches(event)
    }

    /// The start of `text` on one line, if titles were asked for and it has any words.
    pub fn title(&self, text: &Text<'_>) -> Option<Excerpt> {
        let max_chars = self.max_chars.map_or(TITLE_CHARS, |chars| chars.min(TITLE_CHARS));
        let title =
            Self::new(self.wants, max_chars, self.keep_secrets).excerpt(text.decode().trim());
        let value = title.value.split_whitespace().collect::<Vec<_>>().join(" ");
        if self.wants.titles && !value.is_empty() { Some(Excerpt { value, ..title }) } else { None }
    }

    fn excerpt(&self, text: &str) -> Excerpt {
        let read = &text[..text.floor_char_boundary(self.wants.text_limit.unwrap_or(usize::MAX))];
        let safe = if self.keep_secrets { Cow::Borrowed(read) } else { redact(read) };
        let shown = self.cut(&safe);
        Excerpt {
            value: shown.to_owned(),
            cut: shown.len() < safe.len() || read.len() < text.len(),
        }
    }

    fn cut<'t>(&self, text: &'t str) -> &'t str {
        match self.max_chars.and_then(|chars| text.char_indices().nth(chars)) {
            Some((end, _)) => &text[..end],
            None => text,
        }
    }
}

/// A name from a harness's configuration, or an adapter's account of a failure: one short line,
/// without any secret that it holds.
pub fn one_line(text: &str) -> String {
    let line = text.lines().next().unwrap_or_default();
    let read = &line[..line.floor_char_boundary(REDACTION_MARGIN_BYTES)];
    redact(read).chars().take(240).collect()
}

#[cfg(test)]
mod tests {
    use harnesslens_adapter_api::Key;
    use harnesslens_adapter_api::event::{Origin, UserMessage};

    use super::*;

    fn prompt(privacy: Privacy, text: &str) -> Option<(String, bool)> {
        let mut event = Event::new(Key::new("k"), UserMessage::new(Origin::Human)).text(Some(text));
        let taken = privacy.take_content(&mut event).text;
        assert_eq!(event.text, None);
        taken.map(|excerpt| (excerpt.value, excerpt.cut))
    }

    #[test]
    fn text_that_was_not_asked_for_is_dropped() {
        assert_eq!(prompt(Privacy::default(), "hello"), None);
    }

    #[test]
    fn text_is_cut_by_characters_and_marked() {
        let privacy = Privacy::new(Wants::everything(), 3, false);
        assert_eq!(prompt(privacy, "é🙂ab"), Some(("é🙂a".into(), true)));
        assert_eq!(prompt(privacy, "é🙂a"), Some(("é🙂a".into(), false)));
    }

    #[test]
    fn a_secret_across_the_cut_is_redacted_first() {
        let text = format!("use ghp_{}", "a1".repeat(18));
        let shown = prompt(Privacy::new(Wants::everything(), 14, false), &text);
        assert_eq!(shown, Some(("use [REDACTED]".into(), false)));
    }
}
