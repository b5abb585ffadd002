//! Checks that the text in a record reaches its events, or is known not to be for the model.

use std::collections::BTreeMap;

use super::answer::{Decoded, PlaceKey, place_key};
use super::strings::{self, LocatedString};
use super::{Check, Report, Seen};
use crate::Manifest;
use crate::event::Body;
use crate::manifest::StringPattern;

/// Ids, names and most paths are shorter than this.
const LONG_BYTES: usize = 100;

/// The events of one record, in each form of text.
#[derive(Default)]
struct RecordEvents<'r, 'a> {
    bare: Vec<&'r Seen<'a>>,
    delivered: Vec<&'r Seen<'a>>,
}

pub(super) fn check<'a>(
    manifest: &Manifest,
    bare: &Decoded<'a>,
    delivered: &Decoded<'a>,
    report: &mut Report,
) {
    let mut records = BTreeMap::<PlaceKey<'_>, RecordEvents<'_, '_>>::new();
    for seen in &bare.events {
        records.entry(place_key(&seen.place)).or_default().bare.push(seen);
    }
    for seen in &delivered.events {
        records.entry(place_key(&seen.place)).or_default().delivered.push(seen);
    }
    // Every record may repeat the working directory, which only a `SessionMeta` event holds.
    let metas = bare.events.iter().filter(|seen| matches!(seen.event.body, Body::SessionMeta(_)));
    let session: Vec<_> = metas.flat_map(strings::names).map(|name| name.text).collect();

    for record in records.values() {
        let mut details: Vec<_> = record.bare.iter().flat_map(|seen| &seen.event.details).collect();
        details.dedup();
        for json in details {
            let in_record = strings::in_json(&json.decode()).unwrap_or_default();
            record.check_surfaced(manifest, &in_record, &session, report);
            record.check_delivered(manifest, &in_record, report);
        }
    }
}

impl RecordEvents<'_, '_> {
    fn check_surfaced(
        &self,
        manifest: &Manifest,
        in_record: &[LocatedString],
        session: &[String],
        report: &mut Report,
    ) {
        let long = in_record.iter().filter(|string| string.text.len() >= LONG_BYTES);
        let required: Vec<_> =
            long.filter(|string| !self.is_listed_as_unseen(manifest, string)).collect();
        // An unknown record is already reported by a warning.
        let is_unknown = self.bare.iter().any(|seen| matches!(seen.event.body, Body::Unknown(_)));
        let Some(last) = self.bare.last().filter(|_| !required.is_empty() && !is_unknown) else {
            return;
        };
        let mut shown = Vec::new();
        for seen in self.bare.iter().chain(&self.delivered) {
            shown.extend(strings::content(&seen.event));
            shown.extend(strings::names(seen).into_iter().map(|name| name.text));
        }
        for string in required {
            if !session.contains(&string.text) && !is_within(&string.text, &shown) {
                // What a reply gives depends on its blocks, so only a subtype names a kind of record.
                let is_system = matches!(last.event.body, Body::System(_)) && self.bare.len() == 1;
                let events = if is_system { strings::label(&last.event) } else { "*".into() };
                let path = string.pattern();
                let message = format!(
                    "a long string is in no event's text. If it is not for the model, add \
                     .unseen({events:?}, {path:?}, \"why\") to the manifest"
                );
                report.at_event(Check::Surfacing, last, &message);
            }
        }
    }

    fn is_listed_as_unseen(&self, manifest: &Manifest, string: &LocatedString) -> bool {
        let mut patterns = manifest.unseen.iter().map(|unseen| &unseen.strings);
        patterns.any(|pattern| string.is_at(&pattern.path) && self.gives(pattern))
    }

    fn gives(&self, listed: &StringPattern) -> bool {
        self.bare.iter().any(|seen| strings::is_chosen(&seen.event, &listed.events))
    }

    fn check_delivered(
        &self,
        manifest: &Manifest,
        in_record: &[LocatedString],
        report: &mut Report,
    ) {
        let mut unmatched = None;
        for listed in &manifest.delivered {
            let parts = in_record.iter().filter(|string| string.is_at(&listed.path));
            let parts: Vec<_> = parts.map(|string| string.text.trim()).collect();
            if parts.is_empty() {
                continue;
            }
            for seen in &self.delivered {
                if !strings::is_chosen(&seen.event, &listed.events) {
                    continue;
                }
                let text = seen.event.text.as_ref().map(|text| text.decode()).unwrap_or_default();
                if is_made_of(&text, &parts) {
                    return;
                }
                unmatched.get_or_insert((seen, &listed.path));
            }
        }
        if let Some((seen, path)) = unmatched {
            let label = strings::label(&seen.event);
            let message = format!("the delivered text of {label} is not what {path:?} records");
            report.at_event(Check::Delivery, seen, &message);
        }
    }
}

/// A string that is itself JSON is shown if it has long strings, and all of those are.
fn is_within(text: &str, shown: &[String]) -> bool {
    shown.iter().any(|shown| shown.contains(text.trim()))
        || strings::in_json(text).is_some_and(|inner| {
            let mut long = inner.iter().filter(|string| string.text.len() >= LONG_BYTES).peekable();
            long.peek().is_some() && long.all(|string| is_within(&string.text, shown))
        })
}

fn is_made_of(text: &str, parts: &[&str]) -> bool {
    let rest = parts.iter().try_fold(text, |rest, part| rest.trim_start().strip_prefix(part));
    rest.is_some_and(|rest| rest.trim().is_empty())
}
