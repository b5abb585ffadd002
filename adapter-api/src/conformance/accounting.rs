//! Compares an adapter's tallies with its events, and with an independent count of records.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::answer::{Decoded, PlaceKey, place_key};
use super::{Check, Report};
use crate::Source;
use crate::wire::{Fate, Tally, UNACCOUNTED};

/// A caller's count of the records that a source has in a file.
pub(super) type RecordCounter<'c> = &'c dyn Fn(&Source, &Path) -> Option<u64>;

/// `read` must hold native records, whose places show which files are made of lines.
pub(super) fn check(
    source: &Source,
    read: &Decoded<'_>,
    count: RecordCounter<'_>,
    report: &mut Report,
) {
    for seen in &read.events {
        let has_tally = read.tallies.iter().any(|tally| tally.file == seen.place.file);
        if seen.file.is_none() || !has_tally {
            report.at_event(
                Check::Accounting,
                seen,
                "an event comes from a file that has no tally",
            );
        }
    }
    let has_tally = read.tallies.iter().any(|tally| read.file(tally.file) == Some(&*source.path));
    if source.path.is_file() && !has_tally {
        report.at_file(Check::Accounting, &source.path, "the source's file has no tally");
    }
    for tally in &read.tallies {
        let path = read.file(tally.file).unwrap_or(&source.path);
        for message in check_sum(tally).into_iter().chain(check_emitted(tally, read)) {
            report.at_file(Check::Accounting, path, &message);
        }
        if tally.fate != Fate::Read {
            continue;
        }
        let mut counted = count(source, path);
        if counted.is_none() && is_lines(tally, read) {
            counted = count_lines(path);
        }
        match counted {
            Some(counted) if counted == tally.records => {}
            Some(counted) => {
                let message = format!(
                    "the file has {counted} records, and {} were accounted for",
                    tally.records
                );
                report.at_file(Check::Accounting, path, &message);
            }
            None => report.not_counted(path),
        }
    }
}

fn check_sum(tally: &Tally<'_>) -> Vec<String> {
    let mut messages = Vec::new();
    let parts = tally.skipped.iter().map(|&(_, count)| count).chain([tally.emitted, tally.errors]);
    let sum = parts.fold(0, u64::saturating_add);
    if sum != tally.records {
        messages
            .push(format!("emitted, skipped and errors make {sum} of {} records", tally.records));
    }
    if let Some((_, count)) = tally.skipped.iter().find(|(reason, _)| *reason == UNACCOUNTED) {
        messages.push(format!("{count} of {} records gave no event and no skip", tally.records));
    }
    messages
}

/// A record that gave an event is emitted, unless it is an error. Every error has a problem.
fn check_emitted(tally: &Tally<'_>, read: &Decoded<'_>) -> Option<String> {
    let places = read.events.iter().map(|seen| place_key(&seen.place));
    let with_events: HashSet<PlaceKey<'_>> =
        places.filter(|&(file, ..)| file == tally.file).collect();
    let with_problems: HashSet<_> =
        read.problems.iter().flat_map(|problem| &problem.place).map(place_key).collect();
    let most = with_events.len() as u64;
    let least = most - tally.errors.min(with_events.intersection(&with_problems).count() as u64);
    if (least..=most).contains(&tally.emitted) {
        return None;
    }
    Some(format!("{} records count as emitted, and events come from {most}", tally.emitted))
}

fn is_lines(tally: &Tally<'_>, read: &Decoded<'_>) -> bool {
    let events = read.events.iter().map(|seen| &seen.place);
    let problems = read.problems.iter().flat_map(|problem| &problem.place);
    let places = events.chain(problems).chain(&read.natives);
    let mut places = places.filter(|place| place.file == tally.file).peekable();
    (tally.records == 0 || places.peek().is_some()) && places.all(|place| place.pointer.is_none())
}

/// Shares no code with the reader that it checks.
fn count_lines(path: &Path) -> Option<u64> {
    let mut file = BufReader::new(path.is_file().then(|| File::open(path))?.ok()?);
    let compressed = file.fill_buf().ok()?.starts_with(&[0x28, 0xb5, 0x2f, 0xfd]);
    let bytes: Box<dyn Read> =
        if compressed { Box::new(zstd::Decoder::with_buffer(file).ok()?) } else { Box::new(file) };
    let text = BufReader::new(DecodeReaderBytesBuilder::new().build(bytes));
    text.split(b'\n').try_fold(0, |count, line| {
        let line = line.ok()?;
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        Some(count + u64::from(!line.trim_ascii().is_empty()))
    })
}
