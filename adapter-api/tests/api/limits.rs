//! What is too large is refused by name, and the rest is read.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};

use harnesslens_adapter_api::abi::ModuleRef;
use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::wire::{Code, Endpoint, Message, Read, Request};
use harnesslens_adapter_api::{Source, Wants};
use serde_json::{Value, json};

use crate::toy::{Home, Toy, counts, problems, prompt, texts, zstd};

const MIB: usize = 1 << 20;

#[track_caller]
fn assert_refused(reading: &Reading, line: Option<u64>, cause: &str) {
    assert_eq!(problems(reading), [(Code::LimitExceeded, line)]);
    assert_eq!(reading.problems()[0].cause.as_deref(), Some(cause));
}

#[test]
fn a_record_over_256_mib_costs_only_its_line() {
    let home = Home::empty();
    let path = home.write("log.jsonl", prompt("before") + "\n");
    let mut sparse = File::options().write(true).open(path).unwrap();
    sparse.seek(SeekFrom::End(256 * MIB as i64 + 1)).unwrap();
    write!(sparse, "\n{}", prompt("after")).unwrap();
    let reading = home.read();
    assert_refused(&reading, Some(2), "the record is over the limit of 256 MiB");
    assert_eq!(texts(&reading), ["before", "after"]);
    assert_eq!(counts(&reading), [(3, 2, 1)]);
}

#[test]
fn a_record_of_20_mib_is_read() {
    let text = zstd(vec![b'a'; MIB]).repeat(20);
    let home =
        Home::of([zstd(r#"{"type":"prompt","id":"1","text":""#), text, zstd("\"}")].concat());
    let reading = Reading::of::<Toy>(home.path(), Wants::default());
    assert_eq!(reading.events()[0].event.size, Some(20 * MIB as u64));
}

#[test]
fn a_long_string_is_not_copied_whole_into_details_or_for_the_drift_scan() {
    let (key, text) = ("k".repeat(20), "é\n".repeat(MIB));
    let record = |text: &str| json!({"type": "prompt", "id": "1", &key: [text, 1], "text": text});
    let home = Home::of(record(&text).to_string());
    let mut wants = Wants::everything();
    (wants.native, wants.text_limit) = (true, Some(8));
    let read = Request::Read(Read::new(Source::new(home.path().join("log.jsonl")), wants));
    let mut records: Vec<Value> = Vec::new();
    let mut note = |message: Message<'_>| match message {
        Message::Native(native) => records.push(native.json.parse().unwrap()),
        Message::Event((_, event)) => {
            records.push(event.details.unwrap().decode().parse().unwrap())
        }
        _ => {}
    };
    ModuleRef::of::<Toy>().each(&read, &mut note).unwrap();
    assert!(records == [record(&text[..MIB + 4]), record(&text[..8 + 4])]);
}

#[test]
fn a_document_over_512_mib_costs_only_its_file() {
    let sparse = Home::of(prompt("other"));
    File::create(sparse.path().join("big.json")).unwrap().set_len(512 * MIB as u64 + 1).unwrap();
    let compressed = Home::of(prompt("other"));
    compressed.write("big.json", zstd(vec![b' '; MIB]).repeat(513));
    for reading in [sparse.read(), compressed.read()] {
        assert_refused(&reading, None, "the document is over the limit of 512 MiB");
        assert_eq!(texts(&reading), ["other"]);
    }
}

#[test]
fn nesting_over_512_is_refused_only_where_it_is_decoded() {
    let nested = |field: &str, depth: usize| {
        let (open, close) = ("[".repeat(depth - 1), "]".repeat(depth - 1));
        format!(r#"{{"type":"prompt","id":"1","text":"{field} {depth}","{field}":{open}{close}}}"#)
    };
    let lines = [nested("tree", 512), nested("tree", 513), nested("unused", 100_000)];
    let reading = Home::of(lines.join("\n")).read();
    assert_refused(&reading, Some(2), "nested deeper than the limit of 512 levels");
    assert_eq!(texts(&reading), ["tree 512", "unused 100000"]);
}

/// A host takes silence for a hang, and cannot stop a read that never writes.
#[test]
fn a_long_file_reports_progress_even_if_no_line_is_sound() {
    let line = [vec![0; MIB], vec![b'\n']].concat();
    let home = Home::of(zstd(line).repeat(9));
    let source = Source::new(home.path().join("log.jsonl"));
    let mut reports = 0;
    let count =
        &mut |message: Message<'_>| reports += u8::from(matches!(message, Message::Progress(_)));
    ModuleRef::of::<Toy>()
        .each(&Request::Read(Read::new(source, Wants::default())), count)
        .unwrap();
    assert_eq!(reports, 1);
}

#[test]
fn reading_stops_when_the_host_does_not_want_more() {
    let home = Home::of((prompt("again") + "\n").repeat(10_000));
    let source = Source::new(home.path().join("log.jsonl"));
    let request = Request::Read(Read::new(source, Wants::default()));
    let mut batches = 0;
    let refuse = &mut |_: &[u8]| {
        batches += 1;
        false
    };
    Endpoint::call(&mut ModuleRef::of::<Toy>(), &request, refuse).unwrap();
    assert_eq!(batches, 1);
}
