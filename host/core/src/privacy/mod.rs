//! The only way by which content reaches any output.
//!
//! The sink in an adapter already withholds what was not asked for. The host does not rely on
//! that: it takes all text out of every event, and hands on only an [`Excerpt`], which nothing
//! outside this module can make.

mod private_name;
mod redact;

use std::borrow::Cow;

use harnesslens_adapter_api::event::{Body, Event};
use harnesslens_adapter_api::{Text, Wants, json};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

pub use self::private_name::PrivateName;

/// Text is redacted before it is cut, so this much more is read than can be shown.
const REDACTION_MARGIN_BYTES: usize = 64 << 10;

/// The content that the user has asked for. The default is none.
#[derive(Debug, Clone, Copy, Default)]
pub struct Privacy {
    wants: Wants,
    max_chars: Option<usize>,
    keep_secrets: bool,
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
}

/// The content of one event.
#[derive(Debug, Default)]
pub struct Content {
    pub text: Option<Excerpt>,
    pub command: Option<Excerpt>,
    pub details: Option<Excerpt<Value>>,
}

impl Privacy {
    /// `max_chars` of 0 leaves text whole.
    pub fn new(mut wants: Wants, max_chars: usize, keep_secrets: bool) -> Self {
        let max_chars = if max_chars == 0 { None } else { Some(max_chars) };
        wants.text_limit =
            max_chars.map(|chars| chars.saturating_mul(4).saturating_add(REDACTION_MARGIN_BYTES));
        Self { wants, max_chars, keep_secrets }
    }

    /// The same, for a reading that needs only the events that figures are made from.
    pub fn figures_only(mut self) -> Self {
        self.wants.figures_only = true;
        self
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
        self.wants.withhold(event);
        if let Body::SessionMeta(meta) = &mut event.body
            && let Some(recorded) = &mut meta.repository
        {
            *recorded = repository(recorded).into_owned().into();
        }
        let size = event.size.unwrap_or(0);
        Content {
            text: event.text.take().map(|text| {
                let excerpt = self.excerpt(&text.decode());
                Excerpt { cut: excerpt.cut || text.size() < size, ..excerpt }
            }),
            command: (event.body.command_mut().and_then(Option::take))
                .map(|command| self.excerpt(&command.decode())),
            details: event.details.take().map(|details| self.details(&details)),
        }
    }

    fn excerpt(&self, text: &str) -> Excerpt {
        let read = &text[..text.floor_char_boundary(self.wants.text_limit.unwrap_or(usize::MAX))];
        let safe = if self.keep_secrets { Cow::Borrowed(read) } else { redact::text(read) };
        let end = self.max_chars.and_then(|chars| safe.char_indices().nth(chars));
        let end = end.map_or(safe.len(), |(end, _)| end);
        Excerpt { value: safe[..end].to_owned(), cut: end < safe.len() || read.len() < text.len() }
    }

    /// A record stays valid JSON: each string in it is redacted and cut by itself.
    fn details(&self, record: &Text<'_>) -> Excerpt<Value> {
        match json::parse(&record.decode()) {
            Ok(mut value) => Excerpt { cut: self.redact_and_cut(&mut value), value },
            Err(error) => Excerpt { value: format!("not shown: {error}").into(), cut: true },
        }
    }

    /// Redacts and cuts each string in `value`. Returns whether any was cut.
    fn redact_and_cut(&self, value: &mut Value) -> bool {
        match value {
            Value::String(text) => {
                let excerpt = self.excerpt(text);
                *text = excerpt.value;
                excerpt.cut
            }
            Value::Array(items) => {
                let mut cut = false;
                for item in items {
                    cut |= self.redact_and_cut(item);
                }
                cut
            }
            Value::Object(members) => {
                let mut cut = false;
                for (key, member) in members {
                    if !self.keep_secrets && member.is_string() && redact::is_secret_name(key) {
                        *member = redact::MARK.into();
                    }
                    cut |= self.redact_and_cut(member);
                }
                cut
            }
            _ => false,
        }
    }
}

/// A type or key from a transcript, if it looks like one. Anything else could be content.
pub fn name(recorded: &str) -> &str {
    let is_name = recorded.len() <= 100
        && recorded
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_-./:$*[]=@#".contains(&byte));
    if is_name && !recorded.is_empty() { recorded } else { "(unprintable)" }
}

/// A name from a harness's configuration: one short line, without any token that it holds.
pub fn label(configured: &str) -> String {
    one_line(&redact::text(configured))
}

/// An adapter's account of a failure, cut down to one short line.
pub fn one_line(reason: &str) -> String {
    reason.lines().next().unwrap_or_default().chars().take(240).collect()
}

/// A repository's path or URL, without the credentials and query that a URL may carry.
pub fn repository(recorded: &str) -> Cow<'_, str> {
    let Some((scheme, rest)) = recorded.split_once("://") else { return recorded.into() };
    let place = without_credentials(rest);
    format!("{scheme}://{}", place.split(['?', '#']).next().unwrap_or_default()).into()
}

/// What follows `://` in a URL, from its host on.
///
/// An `@` after the first `/` is in the path, as in `host/shop@v2`. But a password may hold a raw
/// `/`, so where `name:` is not followed by a port, all up to the last `@` is dropped.
fn without_credentials(rest: &str) -> &str {
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let host_and_port = authority.rsplit('@').next().unwrap_or_default();
    let is_host = match host_and_port.rsplit_once(':') {
        Some((_, port)) => port.parse::<u16>().is_ok() || port.ends_with(']'),
        None => true,
    };
    if is_host {
        return &rest[authority.len() - host_and_port.len()..];
    }
    rest.rsplit('@').next().unwrap_or_default()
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

    #[test]
    fn a_remote_loses_its_credentials() {
        assert_eq!(
            repository("https://me:p@ss@git.example/a.git?t=1"),
            "https://git.example/a.git"
        );
        assert_eq!(repository("https://me:p/ss@git.example/a.git"), "https://git.example/a.git");
        assert_eq!(repository("ssh://git@git.example:22/a@v2"), "ssh://git.example:22/a@v2");
        for plain in ["git@git.example:a.git", "https://git.example/shop@v2.git", "ssh://[::1]/a@b"]
        {
            assert_eq!(repository(plain), plain);
        }
    }
}
