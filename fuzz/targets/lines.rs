//! The line reader. The input is a file, which is read as it is, compressed, and as UTF-16.
#![no_main]

use std::collections::BTreeSet;

use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::event::{Event, Unknown};
use harnesslens_adapter_api::wire::Fate;
use harnesslens_adapter_api::{Adapter, Error, Key, Listing, Manifest, Sink, Source, Wants, json};
use serde::de::IgnoredAny;

const FILE: &str = "log.jsonl";
const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

/// Gives one event for each well-formed record, with the record as its text.
struct Echo;

impl Adapter for Echo {
    fn manifest() -> Manifest {
        Manifest::new("echo", "Echo", "1.0.0")
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        listing.add(Source::new(listing.home().join(FILE)));
        Ok(())
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        out.enter("session", None);
        out.lines(&source.path, "log", |record, out| {
            record.parse::<IgnoredAny>(out)?;
            let json = record.raw().as_str();
            let event = Event::new(Key::new(json), Unknown::new("record"));
            out.emit(record.at, event.text(Some(json)));
            Ok(())
        });
        Ok(())
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let plain = read(bytes);
    let is_encoded =
        bytes.starts_with(ZSTD_MAGIC) || matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    if is_encoded || bytes.is_empty() {
        return;
    }
    check_against_split(bytes, &plain);
    check_same(&plain, &read(&zstd::bulk::compress(bytes, 1).unwrap()));

    // A byte order mark of the text's own would be a second one.
    let text = String::from_utf8_lossy(bytes);
    if !text.starts_with('\u{feff}') {
        let units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
        check_same(&plain, &read(&units.flat_map(u16::to_le_bytes).collect::<Vec<_>>()));
    }
});

/// Reads `bytes` as a file, and checks that its account adds up.
fn read(bytes: &[u8]) -> Reading {
    let reading = Reading::of_files::<Echo>([(FILE, bytes)], Wants::everything());
    let tallies = reading.tallies();
    let [tally] = &tallies[..] else { panic!("one file has one tally: {tallies:?}") };

    let mut skipped = 0;
    for (reason, count) in &tally.skipped {
        assert_eq!((&**reason, *count), ("being-written", 1));
        skipped += count;
    }
    assert_eq!(tally.records, tally.emitted + tally.errors + skipped);

    let problems = reading.problems();
    let damaged: BTreeSet<u64> = problems.iter().filter_map(|it| it.place.as_ref()?.line).collect();
    let used: BTreeSet<u64> = reading.events().iter().filter_map(|it| it.place.line).collect();
    assert_eq!(tally.errors, damaged.len() as u64);
    assert_eq!(tally.emitted, used.difference(&damaged).count() as u64);
    assert!(tally.fate != Fate::Failed || !problems.is_empty());
    reading
}

/// Every line that is not blank is counted, and every sound one arrives whole under its number.
fn check_against_split(bytes: &[u8], reading: &Reading) {
    let found = records(reading);
    let mut counted = 0;
    for (number, line) in (1..).zip(String::from_utf8_lossy(bytes).split('\n')) {
        let line = line.strip_prefix('\u{feff}').unwrap_or(line).trim_ascii();
        counted += u64::from(!line.is_empty());
        let is_object = line.starts_with('{') && json::parse::<IgnoredAny>(line).is_ok();
        if is_object && !line.contains('\0') {
            assert!(found.contains(&(number, line.to_owned())), "line {number} is lost");
        }
    }
    assert_eq!(reading.tallies()[0].records, counted);
}

fn check_same(plain: &Reading, encoded: &Reading) {
    assert_eq!(records(plain), records(encoded));
    assert_eq!(plain.problems(), encoded.problems());
    assert_eq!(plain.tallies(), encoded.tallies());
}

/// The line and the text of each record that the adapter could parse.
fn records(reading: &Reading) -> Vec<(u64, String)> {
    let mut records = Vec::new();
    for seen in reading.events() {
        records.push((seen.place.line.unwrap(), seen.event.text.unwrap().decode().into_owned()));
    }
    records
}
