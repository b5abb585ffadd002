//! Hooks, and the status line, which is run as a hook is.

use std::path::Path;

use super::node::Value;
use super::{Config, Node, script};
use crate::assets::{Asset, Fault, Flaw, Kind};

/// An event's name is copied for each of its hooks, so a longer one is cut.
const MAX_EVENT_BYTES: usize = 1 << 10;
/// A longer matcher is not shown, and a longer name resembles no event.
const MAX_NAME_BYTES: usize = 80;

impl Config<'_, '_> {
    /// One asset for each handler in the `hooks` table of `parent`, grouped by matcher or not.
    /// A script with a relative path is looked for in `folder`, if that is known.
    pub fn hooks(&mut self, parent: &Node, folder: Option<&Path>) -> Vec<Asset> {
        let all_off = parent.get("disableAllHooks").and_then(Node::flag) == Some(true);
        let Some(events) = self.table(parent, "hooks") else { return Vec::new() };
        self.hooks_in(events, folder).into_iter().map(|hook| hook.off_if(all_off)).collect()
    }

    /// The `statusLine` of the settings `file`, if it has one.
    pub fn status_line(&mut self, file: &Node, folder: Option<&Path>) -> Option<Asset> {
        let handler = self.table(file, "statusLine")?;
        Some(self.handler(handler, Kind::StatusLine, "statusLine", folder))
    }

    pub(super) fn hooks_in(&mut self, events: &Node, folder: Option<&Path>) -> Vec<Asset> {
        let mut hooks = Vec::new();
        // An event without handlers counts too, as it may give a flaw.
        let entries =
            events.entries().map(|(_, it)| it.items().iter().flat_map(handlers).count().max(1));
        if !self.admit_entries(entries.sum(), events) {
            return hooks;
        }
        for (event, groups) in events.entries() {
            let event = &event[..event.floor_char_boundary(MAX_EVENT_BYTES)];
            // Harnesses keep their own state in this table too, but never in the shape of a hook.
            if groups.get("command").or(groups.get("hooks")).is_some() {
                self.inventory.flaw(groups.flaw(Fault::WrongType, Some(event)));
            }
            for group in groups.items() {
                let matcher = group.get("matcher").and_then(Node::text);
                let matcher = matcher.filter(|it| (1..=MAX_NAME_BYTES).contains(&it.len()));
                for handler in handlers(group) {
                    if handler.is_table() {
                        let hook = self.handler(handler, Kind::Hook, event, folder);
                        hooks.push(hook.matcher(matcher));
                    } else {
                        self.inventory.flaw(handler.flaw(Fault::WrongType, Some(event)));
                    }
                }
            }
        }
        hooks
    }

    fn handler(&self, handler: &Node, kind: Kind, name: &str, folder: Option<&Path>) -> Asset {
        let flaw = self.checking.then(|| script::check_handler(handler, folder, &self.variables));
        handler.asset(kind, name).flaws(flaw.flatten())
    }

    /// Gives a flaw to the first of `hooks` on each event that is not among the `known`.
    pub fn check_events(&self, hooks: &mut [Asset], known: &[&str]) {
        if !self.checking {
            return;
        }
        for of_event in hooks.chunk_by_mut(|a, b| (&a.name, &a.path) == (&b.name, &b.path)) {
            let hook = &mut of_event[0];
            if !known.contains(&hook.name.as_str()) {
                let flaw = Flaw::new(Fault::UnknownEvent, hook.path.clone()).line(hook.line);
                let expected = resembling(&hook.name, known);
                hook.flaws.push(flaw.subject(Some(&hook.name)).expected(expected));
            }
        }
    }
}

fn handlers(group: &Node) -> &[Node] {
    match group.get("hooks").map(|inner| &inner.value) {
        Some(Value::List(handlers)) => handlers,
        _ => std::slice::from_ref(group),
    }
}

/// The event that `name` is a slip for. Real events differ by as few as three letters.
fn resembling<'k>(name: &str, known: &[&'k str]) -> Option<&'k str> {
    if name.len() > MAX_NAME_BYTES {
        return None;
    }
    let letters = |name: &str| name.replace(['_', '-', ' '], "").to_lowercase();
    let distance = |event: &str| strsim::osa_distance(&letters(name), &letters(event));
    let nearest = known.iter().min_by_key(|it| (distance(it), strsim::osa_distance(name, it)))?;
    let allowed = if nearest.len() < 8 { 1 } else { 2 };
    (distance(nearest) <= allowed).then_some(nearest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_resembles_its_event_and_a_new_event_resembles_none() {
        let known = ["PreToolUse", "PreCompact", "Stop", "stop", "SubagentStart"];
        for (name, expected) in [
            ("PreTooluse", Some("PreToolUse")),
            ("pre_tool_use", Some("PreToolUse")),
            ("PerTolUse", Some("PreToolUse")),
            ("Sotp", Some("Stop")),
            ("sotp", Some("stop")),
            ("Setup", None),
            ("PostCompact", None),
            ("SubagentStop", None),
        ] {
            assert_eq!(resembling(name, &known), expected, "{name}");
        }
    }
}
