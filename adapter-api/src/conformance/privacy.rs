//! Checks that a read which asks for no content holds none.

use std::cell::LazyCell;

use super::answer::Decoded;
use super::strings::{self, Located};
use super::{Check, Report};
use crate::{Source, Wants};

/// How much of a name and a text must be the same for one to have come from the other.
const OPENING_BYTES: usize = 24;
/// Ids and names of tools turn up in texts all the time. They are not this many words long.
const PROSE_WORDS: usize = 4;
const PATH_FIELDS: [&str; 4] = ["*.file_path", "*.other_paths", "*.workspaces", "*.repository"];

pub(super) fn check(source: &Source, plain: &Decoded<'_>, full: &Decoded<'_>, report: &mut Report) {
    let texts: LazyCell<Vec<_>, _> = LazyCell::new(|| {
        full.events.iter().flat_map(|seen| strings::content(&seen.event)).collect()
    });
    let is_content = |name: &Located| {
        !is_path(name)
            && opening(&name.text).is_some_and(|start| {
                texts.iter().any(|text| {
                    text.contains(start)
                        || opening(text).is_some_and(|text| name.text.contains(text))
                })
            })
    };

    for seen in &plain.events {
        let mut withheld = seen.event.clone();
        Wants::default().withhold(&mut withheld);
        if withheld != seen.event {
            let fault =
                format!("{} has content that was not asked for", strings::label(&seen.event));
            report.at_event(Check::Privacy, seen, &fault);
        }
        for name in strings::names(seen).into_iter().filter(is_content) {
            let fault = format!("{} holds content, and is shown by default", name.pattern());
            report.at_event(Check::Privacy, seen, &fault);
        }
    }
    for problem in &plain.problems {
        if strings::in_fields(&(&problem.subject, &problem.successor)).iter().any(is_content) {
            let place = problem.place.as_ref();
            let file = place.and_then(|place| plain.file(place.file));
            report.add(Check::Privacy, file, place, "the subject of a warning holds content");
        }
    }
    if !plain.natives.is_empty() {
        report.at_file(Check::Privacy, &source.path, "native records were sent unasked");
    }
}

fn is_path(name: &Located) -> bool {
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
