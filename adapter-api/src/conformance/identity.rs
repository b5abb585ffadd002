//! Checks that events can be counted: each has a session and a key of its own, and every read
//! gives the same ones.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_128;

use super::answer::Decoded;
use super::{Check, Report, Seen, strings};
use crate::pack::Packed;
use crate::{Source, Wants};

pub(super) fn check_scopes(source: &Source, read: &Decoded<'_>, report: &mut Report) {
    for seen in &read.events {
        let message = match (&seen.scope, &source.session_id) {
            (None, _) => "an event comes before any session is entered",
            (Some(scope), _) if scope.session_id.is_empty() => "a session's id is empty",
            (Some(scope), Some(listed)) if *scope.session_id != **listed => {
                "an event's session is not the session_id of its source"
            }
            _ => continue,
        };
        report.at_event(Check::Scope, seen, message);
    }
}

/// A file may repeat an event, so a shared key is wrong only where the events differ.
pub(super) fn check_keys(read: &Decoded<'_>, report: &mut Report) {
    let mut firsts = HashMap::new();
    for seen in read.events.iter().filter(|seen| !seen.event.replayed) {
        let event = &seen.event;
        let first = *firsts.entry((event.body.tag(), event.key)).or_insert(event);
        if (&first.body, first.time, &first.text) != (&event.body, event.time, &event.text) {
            let label = strings::label(event);
            let message = format!("{label} has the key of a different event, and will not count");
            report.at_event(Check::Keys, seen, &message);
        }
    }
}

/// Checks that a read under `wants` is the `full` read, less what was not asked for.
pub(super) fn check_figures(
    wants: Wants,
    read: &Decoded<'_>,
    full: &Decoded<'_>,
    report: &mut Report,
) {
    let expected = wanted_events(wants, full);
    let sent = wanted_events(wants, read);
    let same = expected.iter().zip(&sent).take_while(|(expected, sent)| expected == sent).count();
    if let Some(seen) = expected.get(same).or(sent.get(same)) {
        let asked = if wants.figures_only { "figures only" } else { "no content" };
        let label = strings::label(&seen.event);
        let message = format!("a read for {asked} and a full read first differ at {label}");
        report.at_event(Check::Figures, seen, &message);
    }
}

fn wanted_events<'a>(wants: Wants, read: &Decoded<'a>) -> Vec<Seen<'a>> {
    let mut events = read.events.clone();
    events.retain(|seen| wants.includes_event(&seen.event.body));
    for Seen { event, .. } in &mut events {
        wants.withhold(event);
        wants.drop_unused_facts(&mut event.body);
        event.size = event.size.filter(|_| wants.includes_size(&event.body));
    }
    events
}

/// A digest of the events, in which the paths of their files have no part.
pub(super) fn fingerprint(read: &Decoded<'_>) -> u128 {
    let mut bytes = Vec::new();
    for Seen { event, scope, place, .. } in &read.events {
        event.pack(&mut bytes);
        scope.pack(&mut bytes);
        place.line.pack(&mut bytes);
        place.pointer.pack(&mut bytes);
    }
    xxh3_128(&bytes)
}
