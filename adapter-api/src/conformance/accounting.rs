//! Holds an adapter's tallies to its events, and to a count that it had no part in.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::answer::{Decoded, Spot, spot};
use super::{Check, Report};
use crate::Source;
use crate::wire::{Fate, Tally, UNACCOUNTED};

/// A caller's count of the records that a source has in a file.
pub(super) type Count<'c> = &'c dyn Fn(&Source, &Path) -> Option<u64>;

/// `read` must hold native records, whose places show which files are made of lines.
pub(super) fn check(source: &Source, read: &Decoded<'_>, count: Count<'_>, report: &mut Report) {
    let tallied = |file| read.tallies.iter().any(|tally| tally.file == file);
    for seen in read.events.iter().filter(|seen| seen.file.is_none() || !tallied(seen.place.file)) {
        report.at_event(Check::Accounting, seen, "an event comes from a file that has no tally");
    }
    let is_source = |tally: &Tally<'_>| read.file(tally.file) == Some(&*source.path);
    if source.path.is_file() && !read.tallies.iter().any(is_source) {
        report.at_file(Check::Accounting, &source.path, "the source's file has no tally");
    }
    for tally in &read.tallies {
        let path = read.file(tally.file).unwrap_or(&source.path);
        for fault in sum_faults(tally).into_iter().chain(emitted_fault(tally, read)) {
            report.at_file(Check::Accounting, path, &fault);
        }
        if tally.fate != Fate::Read {
            continue;
        }
        let lines = || is_lines(tally, read).then(|| count_lines(path)).flatten();
        match count(source, path).or_else(lines) {
            Some(counted) if counted == tally.records => {}
            Some(counted) => {
                let fault = format!(
                    "the file has {counted} records, and {} were accounted for",
                    tally.records
                );
                report.at_file(Check::Accounting, path, &fault);
            }
            None => report.not_counted(path),
        }
    }
}

fn sum_faults(tally: &Tally<'_>) -> Vec<String> {
    let mut faults = Vec::new();
    let parts = tally.skipped.iter().map(|&(_, count)| count).chain([tally.emitted, tally.errors]);
    let sum = parts.fold(0, u64::saturating_add);
    if sum != tally.records {
        faults.push(format!("emitted, skipped and errors make {sum} of {} records", tally.records));
    }
    if let Some((_, count)) = tally.skipped.iter().find(|(reason, _)| *reason == UNACCOUNTED) {
        faults.push(format!("{count} of {} records gave no event and no skip", tally.records));
    }
    faults
}

/// A record that gave an event is emitted, unless it is an error. Every error has a problem.
fn emitted_fault(tally: &Tally<'_>, read: &Decoded<'_>) -> Option<String> {
    let places = read.events.iter().map(|seen| spot(&seen.place));
    let gave: HashSet<Spot<'_>> = places.filter(|&(file, ..)| file == tally.file).collect();
    let troubled: HashSet<_> =
        read.problems.iter().flat_map(|problem| &problem.place).map(spot).collect();
    let most = gave.len() as u64;
    let least = most - tally.errors.min(gave.intersection(&troubled).count() as u64);
    let fault =
        || format!("{} records count as emitted, and events come from {most}", tally.emitted);
    (!(least..=most).contains(&tally.emitted)).then(fault)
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
