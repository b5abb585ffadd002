//! Finds a text in content, and shows only a few words around it.
//!
//! What is searched is the redacted text, so no search tells anything about a secret.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use harnesslens_adapter_api::event::{Body, Event};
use harnesslens_adapter_api::{Str, json};
use harnesslens_secrets::{MARK, redact};
use regex::{Captures, Regex, RegexBuilder};

use super::{Content, Excerpt};

/// In characters.
const BEFORE: usize = 30;
const LONGEST_MATCH: usize = 120;
const AFTER: usize = 60;

static JSON_STRING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*""#).expect("it is a valid expression"));
/// Such as `\S` and `\p{Greek}`, whose capitals are no text.
static ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\\[pP]\{[^}]*\}|\\.").expect("it is a valid expression"));

/// What a search looks for. It ignores case unless it has a capital.
pub struct Needle(Regex);

impl Needle {
    pub fn text(text: &str) -> Result<Self, regex::Error> {
        Self::new(&regex::escape(text), text)
    }

    pub fn regex(pattern: &str) -> Result<Self, regex::Error> {
        Self::new(pattern, &ESCAPE.replace_all(pattern, ""))
    }

    fn new(pattern: &str, letters: &str) -> Result<Self, regex::Error> {
        let mut builder = RegexBuilder::new(pattern);
        builder.case_insensitive(!letters.contains(char::is_uppercase)).multi_line(true).crlf(true);
        builder.build().map(Self)
    }

    /// Takes all content out of `event`, and returns an excerpt of each part that matches.
    pub(super) fn take_matches(&self, event: &mut Event<'_>) -> Content {
        let is_of_tool = matches!(event.body, Body::ToolCall(_) | Body::ToolResult(_));
        let command = event.body.command_mut().and_then(Option::take);
        event.details = None;
        Content {
            text: event.text.take().and_then(|text| self.find(&text.decode(), is_of_tool)),
            command: command.and_then(|command| self.find(&command.decode(), false)),
            details: None,
        }
    }

    /// The words around the first match. If `may_be_json`, an object's strings are decoded.
    pub fn find(&self, text: &str, may_be_json: bool) -> Option<Excerpt> {
        // Redaction takes far longer than matching, and most texts do not match.
        if !self.0.is_match(&decoded(text, may_be_json)) {
            return None;
        }
        let safe = redact(text);
        let safe = match decoded(&safe, may_be_json) {
            Cow::Owned(decoded) => redact(&decoded).into_owned(),
            Cow::Borrowed(same) => same.to_owned(),
        };
        // A match that runs over a mark would tell what the secret under it has matched.
        let marks: Vec<_> = safe.match_indices(MARK).map(|(start, _)| start).collect();
        let found = self.0.find_iter(&safe).find(|found| {
            let next = marks.partition_point(|start| start + MARK.len() <= found.start());
            !found.is_empty() && marks.get(next).is_none_or(|&start| start >= found.end())
        })?;
        Some(around(&safe, found.range()))
    }
}

fn decoded(text: &str, may_be_json: bool) -> Cow<'_, str> {
    if !(may_be_json && text.starts_with(['{', '[']) && text.contains('\\')) {
        return text.into();
    }
    JSON_STRING.replace_all(text, |string: &Captures<'_>| {
        match json::parse::<Str<'_>>(&string[0]) {
            Ok(inner) => format!("\"{inner}\""),
            Err(_) => string[0].to_owned(),
        }
    })
}

/// On one line, with `…` where text is left out.
fn around(text: &str, found: Range<usize>) -> Excerpt {
    let before = text[..found.start].char_indices().rev().take(BEFORE).last();
    let start = before.map_or(0, |(start, _)| start);
    let shown = text[found.clone()].chars().take(LONGEST_MATCH).count() + AFTER;
    let end = text[found.start..].char_indices().nth(shown);
    let end = end.map_or(text.len(), |(length, _)| found.start + length);
    let words: Vec<_> = text[start..end].split_whitespace().collect();
    let lead = if start > 0 { "…" } else { "" };
    let tail = if end < text.len() { "…" } else { "" };
    Excerpt {
        value: format!("{lead}{}{tail}", words.join(" ")),
        cut: start > 0 || end < text.len(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn find(needle: Result<Needle, regex::Error>, text: &str) -> Option<String> {
        needle.unwrap().find(text, true).map(|excerpt| excerpt.value)
    }

    #[test]
    fn case_is_ignored_unless_the_text_has_a_capital() {
        assert!(find(Needle::text("übung"), "eine ÜBUNG").is_some());
        assert!(find(Needle::text("Übung"), "eine übung").is_none());
        assert!(find(Needle::regex(r"ü\Sung"), "eine ÜBUNG").is_some());
        assert!(find(Needle::text("a.c"), "abc").is_none());
    }

    #[test]
    fn the_strings_of_a_tools_json_are_decoded() {
        let input = r#"{"code":"say \"caf\u00e9\"\n"}"#;
        assert_eq!(
            find(Needle::text(r#"say "café""#), input).unwrap(),
            r#"{"code":"say "café" "}"#
        );
    }

    #[test]
    fn no_search_tells_anything_about_a_secret() {
        let text = "set password=hunter2x9 now";
        assert_eq!(find(Needle::text("now"), text).unwrap(), "set password=[REDACTED] now");
        for pattern in ["hunter", "=h", r"=(h|\[)", "=.", "=.*now", "REDACTED"] {
            assert_eq!(find(Needle::regex(pattern), text), None, "{pattern}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn an_excerpt_is_short_and_holds_the_match(before in "[é🙂x \n]{0,200}", after in "[é🙂x \n]{0,200}") {
            let excerpt = find(Needle::text("word"), &format!("{before}word{after}")).unwrap();
            prop_assert!(excerpt.contains("word") && !excerpt.contains('\n'));
            prop_assert!(excerpt.chars().count() <= BEFORE + "…word…".chars().count() + AFTER);
        }
    }
}
