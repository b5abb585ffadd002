//! What is too large is refused by name, and the rest is read.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};

use harnesslens_adapter_api::abi::ModuleRef;
use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::wire::{Code, Endpoint, Message, Read, Request};
use harnesslens_adapter_api::{Peek, Source, Str, Wants, json};
use serde_json::{Value, json};

use crate::toy::{Home, Toy, counts, problems, prompt, texts, zstd};

const MIB: usize = 1 << 20;

#[track_caller]
fn assert_refused(reading: &Reading, line: Option<u64>, cause: &str) {
    assert_eq!(problems(reading), [(Code::LimitExceeded, line)]);
    assert_eq!(reading.problems()[0].cause.as_deref(), Some(cause));
}

/// `bytes` of zstd that hold nothing, and so raise what a file may expand to.
fn padding(bytes: usize) -> Vec<u8> {
    [zstd(""), b"\x50\x2a\x4d\x18".into(), (bytes as u32).to_le_bytes().into(), vec![0; bytes]]
        .concat()
}

/// The cause of the one limit that was met.
#[track_caller]
fn refusal(reading: &Reading) -> String {
    let mut refusals = reading.problems();
    refusals.retain(|problem| problem.code == Code::LimitExceeded);
    assert_eq!(refusals.len(), 1);
    refusals[0].cause.as_deref().unwrap().to_owned()
}

/// A compressed file with `middle` between two prompts.
fn compressed_around(middle: &[u8]) -> Home {
    let after = zstd(format!("\n{}", prompt("after")));
    Home::of([&zstd(prompt("before") + "\n"), middle, &after].concat())
}

#[test]
fn zstd_is_read_until_its_bytes_are_out_of_proportion() {
    let spaces = zstd(vec![b' '; MIB]).repeat(40);
    let reading = compressed_around(&spaces).read();
    assert!(refusal(&reading).contains("limit for zstd of 32 MiB and 2000 bytes"));
    assert_eq!(texts(&reading), ["before"]);
    assert_eq!(counts(&reading), [(2, 1, 1)]);

    let reading = compressed_around(&[padding(5000), spaces].concat()).read();
    assert_eq!(texts(&reading), ["before", "after"]);
}

#[test]
fn zstd_is_read_until_its_lines_and_objects_are_out_of_proportion() {
    for unit in ["\n", "x\n", "{}"] {
        let home = compressed_around(&zstd(unit.repeat(50_000)));
        let reading = home.read();
        assert!(refusal(&reading).contains("10000 lines and objects, and 50 more"), "{unit}");
        assert_eq!(texts(&reading), ["before"]);
        let is_last = |line: &str| line.contains("after").then_some(());
        assert_eq!(Peek::open(&home.path().join("log.jsonl")).find_line(usize::MAX, is_last), None);

        let few = zstd(unit.repeat(9_000));
        let padded = [padding(1000), zstd(unit.repeat(50_000))].concat();
        for middle in [few, padded] {
            assert_eq!(texts(&compressed_around(&middle).read()), ["before", "after"]);
        }
    }
}

#[test]
fn json_that_a_string_quotes_is_no_object_to_the_zstd_limit() {
    let record = json!({"type": "prompt", "id": "1", "text": r#"{"a":1}"#.repeat(50_000)});
    assert_eq!(counts(&Home::of(zstd(record.to_string())).read()), [(1, 1, 0)]);
}

#[test]
fn a_zstd_window_over_128_mib_is_refused() {
    let with_window = |log: u8| {
        let text = prompt("kept");
        let raw_block = ((text.len() as u32) << 3 | 1).to_le_bytes();
        let header = [0x28, 0xb5, 0x2f, 0xfd, 0, (log - 10) << 3];
        Home::of([&header, &raw_block[..3], text.as_bytes()].concat()).read()
    };
    assert_eq!(texts(&with_window(27)), ["kept"]);
    assert_refused(&with_window(28), None, "its zstd window is over the limit of 128 MiB");
}

#[test]
fn a_million_items_are_the_most_that_are_decoded() {
    let list = |items: usize| format!("[{}0]", "0,".repeat(items - 1));
    let lengths = |json: &str| {
        let parsed = json::parse::<Vec<Vec<u64>>>(json);
        assert!(json::skim(json) == parsed);
        parsed.map(|lists| lists.iter().map(Vec::len).collect::<Vec<_>>())
    };
    assert_eq!(lengths(&format!("[{}]", list(999_999))), Ok(vec![999_999]));
    assert!(lengths(&format!("[{0},{0}]", list(500_000))).is_err());
    let map = format!(r#"{{{}"":0}}"#, r#""":0,"#.repeat(1_000_000));
    assert!(json::skim::<BTreeMap<Str<'_>, u64>>(&map).is_err());

    let line = |field: &str| {
        format!(r#"{{"type":"prompt","id":"1","text":"{field}","{field}":{}}}"#, list(1_000_001))
    };
    let reading = Home::of([line("tree"), line("unused")].join("\n")).read();
    assert_refused(&reading, Some(1), "its lists are over the limit of 1000000 items");
    assert_eq!(texts(&reading), ["unused"]);
}

#[test]
fn a_damaged_line_is_searched_for_up_to_100000_records() {
    let read =
        |others: usize| Home::of(format!("x{}{}", "{}".repeat(others), prompt("kept"))).read();
    assert_eq!(texts(&read(99_999)), ["kept"]);
    assert_eq!(refusal(&read(100_000)), "the line is over the limit of 100000 records");
}

#[test]
fn a_large_document_reaches_the_drift_scan_in_small_pieces() {
    let items = |name: &str| -> Vec<_> {
        (0..50)
            .map(|n| json!({"name": format!("{name}{n}"), "text": "a".repeat(100_000)}))
            .collect()
    };
    let document = json!({"list": items("a"), "agents": [1, {"list": items("b")}, 2], "last": 3});
    let text = serde_json::to_string_pretty(&document).unwrap();
    let home = Home::empty();
    let mut wants = Wants::default();
    wants.native = true;
    let read = Request::Read(Read::new(Source::new(home.write("big.json", &text)), wants));
    let mut wholes = 0;
    let mut names = Vec::new();
    let mut note = |message: Message<'_>| {
        let Message::Native(native) = message else { return };
        assert!(native.json.len() < 2 * MIB);
        assert_eq!(native.json.parse::<Value>().unwrap()["last"], 3);
        wholes += usize::from(native.piece.is_none());
        let (new, first) = match &native.piece {
            Some(piece) => (&native.json[piece.start..piece.end], piece.line as usize),
            None => (&*native.json, 1),
        };
        names.extend(marked_lines(new, first));
    };
    ModuleRef::of::<Toy>().each(&read, &mut note).unwrap();
    names.sort();
    assert_eq!((wholes, names), (1, marked_lines(&text, 1)));
}

/// The numbered lines of `text` that hold the key `name` or `last`.
fn marked_lines(text: &str, first: usize) -> Vec<(usize, String)> {
    let lines = (first..).zip(text.lines());
    let marked = lines.filter(|(_, line)| line.contains("\"name\"") || line.contains("\"last\""));
    marked.map(|(number, line)| (number, line.to_owned())).collect()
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
    compressed.write("big.json", [padding(MIB), zstd(vec![b' '; MIB]).repeat(513)].concat());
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
