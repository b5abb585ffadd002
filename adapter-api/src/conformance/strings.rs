//! The strings in a record or an event, each with the path that leads to it.

use serde::Serialize;
use serde_json::Value;

use super::Seen;
use crate::event::{Body, Event};
use crate::json;

/// A string, and the keys that lead to it. An array's index is `*`.
pub(super) struct LocatedString {
    path: Vec<String>,
    pub(super) text: String,
}

impl LocatedString {
    /// Whether the string is at or below the dotted `pattern`.
    pub(super) fn is_at(&self, pattern: &str) -> bool {
        reaches(&pattern.split('.').collect::<Vec<_>>(), &self.path)
    }

    /// The path as a pattern. A key that does not look like a field's name could be content, and
    /// one with several digits is an id, which the next record will not have.
    pub(super) fn pattern(&self) -> String {
        let is_id = |key: &str| key.matches(|it: char| it.is_ascii_digit()).count() > 2;
        let keys = self.path.iter().map(|key| if is_id(key) { "*" } else { plain(key, "_-$") });
        keys.collect::<Vec<_>>().join(".")
    }
}

fn reaches(pattern: &[&str], path: &[String]) -> bool {
    match (pattern, path) {
        ([], _) => true,
        (["**", rest @ ..], _) => (0..=path.len()).any(|skipped| reaches(rest, &path[skipped..])),
        ([step, rest @ ..], [key, below @ ..]) => {
            (*step == "*" || step == key) && reaches(rest, below)
        }
        (_, []) => false,
    }
}

/// `name` if it is short and made of letters, digits and `marks`, and otherwise `*`.
fn plain<'n>(name: &'n str, marks: &str) -> &'n str {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
    if is_plain && name.len() <= 48 { name } else { "*" }
}

/// The strings of `text`, if it is JSON.
pub(super) fn in_json(text: &str) -> Option<Vec<LocatedString>> {
    json::parse(text).ok().map(in_value)
}

/// The strings in the fields of `value`.
pub(super) fn in_fields(value: &impl Serialize) -> Vec<LocatedString> {
    serde_json::to_value(value).map(in_value).unwrap_or_default()
}

fn in_value(value: Value) -> Vec<LocatedString> {
    let mut found = Vec::new();
    collect(value, &mut Vec::new(), &mut found);
    found
}

fn collect(value: Value, path: &mut Vec<String>, found: &mut Vec<LocatedString>) {
    let members: Vec<(String, Value)> = match value {
        Value::String(text) => return found.push(LocatedString { path: path.clone(), text }),
        Value::Array(items) => items.into_iter().map(|item| ("*".into(), item)).collect(),
        Value::Object(members) => members.into_iter().collect(),
        _ => return,
    };
    for (key, member) in members {
        path.push(key);
        collect(member, path, found);
        path.pop();
    }
}

/// An event's text and command. A tool's input is JSON, so the strings inside it are added.
pub(super) fn content(event: &Event<'_>) -> Vec<String> {
    let command = event.body.clone().command_mut().and_then(Option::take);
    let mut texts: Vec<String> =
        event.text.iter().chain(&command).map(|text| text.decode().into()).collect();
    let inner: Vec<_> = texts.iter().filter_map(|text| in_json(text)).flatten().collect();
    texts.extend(inner.into_iter().map(|string| string.text));
    texts
}

/// The names, ids and paths of an event, which users see by default.
pub(super) fn names(seen: &Seen<'_>) -> Vec<LocatedString> {
    let mut names = in_fields(&seen.event.body);
    names.retain(|name| !name.is_at("*.command"));
    names.extend(in_fields(&seen.scope));
    names.extend(in_fields(&seen.place));
    names
}

/// Whether an event is one of those that a manifest's `pattern` chooses.
pub(super) fn is_chosen(event: &Event<'_>, pattern: &str) -> bool {
    let label = match &event.body {
        Body::System(system) => format!("system:{}", system.subtype),
        body => body.tag().to_owned(),
    };
    match pattern.strip_suffix('*') {
        Some(start) => label.starts_with(start),
        None => pattern == label || pattern == event.body.tag(),
    }
}

/// A pattern that chooses `event`, fit to be printed.
pub(super) fn label(event: &Event<'_>) -> String {
    match &event.body {
        Body::System(system) => format!("system:{}", plain(&system.subtype, "_-$./:")),
        body => plain(body.tag(), "_").to_owned(),
    }
}
