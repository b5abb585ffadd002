//! Checks that a read which asks for no content holds none.

use super::answer::Decoded;
use super::strings::{self, LocatedString};
use super::{Check, Report};
use crate::{Source, Wants};

/// How much of a name and a text must be the same for one to have come from the other.
const OPENING_BYTES: usize = 24;
/// Ids and names of tools often occur in texts too, and have fewer words than this.
const PROSE_WORDS: usize = 4;
const PATH_FIELDS: [&str; 4] = ["*.file_path", "*.other_paths", "*.workspaces", "*.repository"];

pub(super) fn check(source: &Source, plain: &Decoded<'_>, full: &Decoded<'_>, report: &mut Report) {
    let texts: Vec<_> = full.events.iter().flat_map(|seen| strings::content(&seen.event)).collect();
    for seen in &plain.events {
        let mut withheld = seen.event.clone();
        Wants::default().withhold(&mut withheld);
        if withheld != seen.event {
            let message =
                format!("{} has content that was not asked for", strings::label(&seen.event));
            report.at_event(Check::Privacy, seen, &message);
        }
        for name in strings::names(seen).into_iter().filter(|name| is_content(name, &texts)) {
            let message = format!("{} holds content, and is shown by default", name.pattern());
            report.at_event(Check::Privacy, seen, &message);
        }
    }
    for problem in &plain.problems {
        let names = strings::in_fields(&(&problem.subject, &problem.successor));
        if names.iter().any(|name| is_content(name, &texts)) {
            let place = problem.place.as_ref();
            let file = place.and_then(|place| plain.file(place.file));
            report.add(Check::Privacy, file, place, "the subject of a warning holds content");
        }
    }
    if !plain.natives.is_empty() {
        report.at_file(Check::Privacy, &source.path, "native records were sent unasked");
    }
}

/// Whether `name` is prose, and it or one of the `texts` contains the start of the other.
fn is_content(name: &LocatedString, texts: &[String]) -> bool {
    let Some(start) = opening(&name.text).filter(|_| !is_path(name)) else { return false };
    texts.iter().any(|text| {
        text.contains(start) || opening(text).is_some_and(|text| name.text.contains(text))
    })
}

fn is_path(name: &LocatedString) -> bool {
    PATH_FIELDS.iter().any(|field| name.is_at(field))
        && name.text.contains(['/', '\\', '.'])
        && !name.text.contains('\n')
}

/// The start of `text`, if it reads as prose.
fn opening(text: &str) -> Option<&str> {
    let is_prose =
        text.len() >= OPENING_BYTES && text.split_whitespace().nth(PROSE_WORDS - 1).is_some();
    is_prose.then(|| &text[..text.ceil_char_boundary(OPENING_BYTES)])
}
