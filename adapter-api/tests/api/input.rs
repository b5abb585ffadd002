//! Files as they really are: re-encoded, damaged, odd or still growing.

use std::fs::{self, File};
use std::io::Write;

use harnesslens_adapter_api::abi::ModuleRef;
use harnesslens_adapter_api::event::{Body, Unknown};
use harnesslens_adapter_api::wire::{Code, Endpoint, Fate, Message, Read, Request};
use harnesslens_adapter_api::{Peek, Source, Wants, conformance};
use proptest::prelude::*;

use crate::toy::{Home, Toy, counts, problems, prompt, texts, utf16, zstd};

const CLEAN: &str = concat!(
    r#"{"type":"prompt","id":"p1","text":"a/é😀"}"#,
    "\n",
    r#"{"type":"call","id":"c/1","input":{"path":"a/é😀 \"b\"\n"}}"#,
    "\n",
);

/// Every way of writing `text` to a file that must read as `text` does.
fn encodings(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let (head, tail) = text.as_bytes().split_at(20);
    vec![
        ("a BOM", format!("\u{feff}{text}").into()),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("blank lines", format!("\n{}", text.replace('\n', "\n \t\r\n\n")).into()),
        ("spaces", text.replace("\":", "\" :\t").replace('{', " { ").into()),
        (
            "reordered keys",
            text.replace(r#""type":"prompt","id":"p1""#, r#""id":"p1","type":"prompt""#).into(),
        ),
        ("no final newline", text.trim_end().into()),
        ("escaped slashes", text.replace('/', r"\/").into()),
        (
            "escapes",
            text.replace('é', r"\u00e9")
                .replace('😀', r"\ud83d\ude00")
                .replace("type", r"\u0074ype")
                .into(),
        ),
        ("UTF-16LE", utf16(text, u16::to_le_bytes)),
        ("UTF-16BE", utf16(text, u16::to_be_bytes)),
        ("zstd", zstd(text)),
        ("two zstd frames", [zstd(head), zstd(tail)].concat()),
        ("UTF-16 in zstd", zstd(utf16(text, u16::to_le_bytes))),
    ]
}

#[test]
fn every_encoding_reads_as_the_clean_file() {
    for (name, text) in [("log.jsonl", CLEAN), ("log.json", CLEAN.lines().next().unwrap())] {
        let read = |bytes: &[u8]| {
            let home = Home::empty();
            home.write(name, bytes);
            let reading = home.read();
            assert_eq!(problems(&reading), []);
            let events = reading.events().into_iter().map(|seen| seen.event);
            let facts = events.map(|event| format!("{:?}", (event.key, event.body, event.size)));
            (facts.collect::<Vec<_>>(), texts(&reading), counts(&reading))
        };
        let clean = read(text.as_bytes());
        assert_eq!(clean.1[0], "a/é😀");
        for (encoding, bytes) in encodings(text) {
            assert_eq!(read(&bytes), clean, "{name} with {encoding}");
        }
    }
}

#[test]
fn a_peek_decodes_every_encoding() {
    let home = Home::empty();
    for (encoding, bytes) in encodings(CLEAN) {
        let path = home.write("log.jsonl", bytes);
        let id =
            |line: &str| Some(harnesslens_adapter_api::json::find_str(line, &["id"])?.to_string());
        let mut peek = Peek::open(&path);
        let ids = [(); 3].map(|()| peek.find_line(1, id));
        assert_eq!(ids, [Some("p1".into()), Some("c/1".into()), None], "{encoding}");
    }
}

#[test]
fn blank_lines_are_no_records_but_keep_their_numbers() {
    let reading = Home::of(format!("\n\r\n{}\n\n", prompt("one"))).read();
    assert_eq!(reading.events()[0].place.line, Some(3));
    assert_eq!(counts(&reading), [(1, 1, 0)]);
}

#[test]
fn broken_unicode_is_replaced_and_is_no_error() {
    let lines: [&[u8]; 4] = [
        br#"{"type":"prompt","id":"1","text":"a\ud83d b\udc00"}"#,
        b"{\"type\":\"prompt\",\"id\":\"2\",\"text\":\"a\xff b\xe2\x82\"}",
        br#"{"type":"call","id":"3","input":["\ud83d"]}"#,
        "{\"type\":\"prompt\",\"id\":\"4\",\"text\":\"a\u{2028}b\u{85}\"}".as_bytes(),
    ];
    let reading = Home::of(lines.join(&b'\n')).read();
    let replaced = "a\u{fffd} b\u{fffd}";
    assert_eq!(texts(&reading), [replaced, replaced, "[\"\u{fffd}\"]", "a\u{2028}b\u{85}"]);
    assert_eq!((problems(&reading), counts(&reading)), (vec![], vec![(4, 4, 0)]));
}

#[test]
fn a_damaged_line_is_one_error_and_its_whole_records_are_used() {
    let (whole, torn) = (prompt("whole"), r#"{"type":"prompt","id":"torn","text":"cut he"#);
    for (line, saved) in [
        ("garbage".to_owned(), 0),
        ("[1]".to_owned(), 0),
        ("\0".repeat(300_000), 0),
        (torn.to_owned(), 0),
        (r#"{"type":"ping","id":"x","inner":{"type":"new","id":"y"}"#.to_owned(), 0),
        (format!("{torn}{whole}"), 1),
        (format!("{whole}{torn}"), 1),
        (format!("\0\0\0{whole}"), 1),
        (format!("{whole}{whole}"), 2),
        (format!("{torn}\0\0{whole}\0{whole}\r"), 2),
    ] {
        let home = Home::of(format!("{}\n{line}\n{}\n", prompt("before"), prompt("after")));
        let reading = home.read();
        let expected = [vec!["before"], vec!["whole"; saved], vec!["after"]].concat();
        assert_eq!(texts(&reading), expected, "{line:.80?}");
        assert_eq!(reading.events().len(), expected.len());
        assert_eq!(problems(&reading), [(Code::DamagedRecord, Some(2))]);
        assert_eq!(counts(&reading), [(3, 2, 1)]);
    }
}

#[test]
fn a_cut_archive_keeps_the_lines_before_the_cut() {
    let last = zstd(prompt("lost"));
    let reading = Home::of([&zstd(prompt("kept") + "\n"), &last[..last.len() / 2]].concat()).read();
    assert_eq!(texts(&reading), ["kept"]);
    assert_eq!(problems(&reading), [(Code::UnreadableFile, Some(2))]);
    assert_eq!(counts(&reading), [(2, 1, 1)]);
}

#[test]
fn a_damaged_document_fails_and_names_its_line() {
    let home = Home::empty();
    home.write("log.json", "{\n\"type\": \"prompt\",\nSECRET\n}");
    let reading = home.read();
    let cause = reading.problems()[0].cause.as_deref().map(str::to_owned);
    assert_eq!(cause.as_deref(), Some("invalid JSON at byte 21, on line 3"));
    assert_eq!((reading.tallies()[0].fate, counts(&reading)), (Fate::Failed, vec![(1, 0, 1)]));
}

#[test]
fn an_unknown_type_is_an_event_and_a_warning() {
    let reading = Home::of(r#"{"type":"hologram","id":"1"}"#).read();
    assert_eq!(reading.events()[0].event.body, Body::from(Unknown::new("hologram")));
    assert_eq!(problems(&reading), [(Code::UnknownType, Some(1))]);
    assert_eq!(reading.problems()[0].subject.as_deref(), Some("hologram"));
    assert_eq!(counts(&reading), [(1, 1, 0)]);
}

/// Reads one source, which need not have been listed.
fn read_file(source: Source, mut each: impl FnMut(Message<'_>)) {
    let request = Request::Read(Read::new(source, Wants::default()));
    ModuleRef::of::<Toy>().each(&request, &mut each).unwrap();
}

#[cfg(unix)]
#[test]
fn a_file_with_nothing_to_read_is_skipped_for_a_reason() {
    use std::os::unix::fs::symlink;

    let home = Home::empty();
    let path = |name: &str| home.path().join(name);
    home.write("empty.jsonl", "");
    fs::create_dir(path("folder.jsonl")).unwrap();
    assert!(
        std::process::Command::new("mkfifo").arg(path("fifo.jsonl")).status().unwrap().success()
    );
    symlink("absent", path("dangling.jsonl")).unwrap();
    symlink("loop.jsonl", path("loop.jsonl")).unwrap();
    for (name, reason) in [
        ("empty.jsonl", "empty"),
        ("folder.jsonl", "not-a-regular-file"),
        ("fifo.jsonl", "not-a-regular-file"),
        ("dangling.jsonl", "broken-link"),
        ("loop.jsonl", "broken-link"),
        ("vanished.jsonl", "vanished"),
    ] {
        let mut fates = Vec::new();
        read_file(Source::new(path(name)), |message| match message {
            Message::Tally(tally) => fates.push((tally.fate, tally.reason.map(String::from))),
            Message::Problem(problem) => panic!("{problem:?}"),
            _ => {}
        });
        assert_eq!(fates, [(Fate::Skipped, Some(reason.into()))], "{name}");
        assert_eq!(Peek::open(&path(name)).head(10), "");
    }
    assert_eq!(conformance::check::<Toy>(home.path()).sources, 5);
}

#[test]
fn a_file_that_grows_and_vanishes_is_read_as_it_was() {
    const LINES: u64 = 10_000;
    let home = Home::empty();
    let line = prompt("again") + "\n";
    let path = home.write("log.jsonl", line.repeat(LINES as usize));
    let mut file = File::options().append(true).open(&path).unwrap();
    let mut records = 0;
    read_file(Source::new(&path), |message| match message {
        Message::Event((place, _)) if place.line == Some(1) => {
            file.write_all(line.as_bytes()).unwrap();
            fs::remove_file(&path).unwrap();
        }
        Message::Tally(tally) => records = tally.records,
        _ => {}
    });
    drop(file);
    assert_eq!((records, path.exists()), (LINES, false));
}

#[test]
fn a_transcript_cut_at_any_byte_keeps_every_whole_line() {
    let home = Home::empty();
    let first = CLEAN.find('\n').unwrap();
    for cut in 1..=CLEAN.len() {
        home.write("log.jsonl", &CLEAN.as_bytes()[..cut]);
        let expected = match cut {
            _ if cut < first => (1, 0, 1),
            _ if cut <= first + 1 => (1, 1, 0),
            _ if cut < CLEAN.len() - 1 => (2, 1, 1),
            _ => (2, 2, 0),
        };
        assert_eq!(counts(&home.read()), [expected], "cut to {cut} bytes");
    }
}

#[test]
fn a_last_line_that_is_being_written_is_no_damage_wherever_it_is_cut() {
    let home = Home::empty();
    let path = home.write("log.jsonl", "");
    let last =
        r#"{"type":"call","id":"2","input":{"a":[true,false,null,-1.5e+3],"b":"\u00e9é\n"}}"#;
    for cut in 1..last.len() {
        fs::write(&path, [CLEAN.as_bytes(), &last.as_bytes()[..cut]].concat()).unwrap();
        let reading = home.read();
        assert_eq!(reading.tallies()[0].skipped, [("being-written".into(), 1)], "cut to {cut}");
        assert_eq!(problems(&reading), [], "cut to {cut}");
    }
    for (text, errors) in [("{\"type\n", 1), ("{]", 1), ("garbage\n{\"type", 2)] {
        fs::write(&path, text).unwrap();
        assert_eq!(home.read().tallies()[0].errors, errors, "{text}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_record_is_saved_wherever_its_neighbour_was_torn(
        text in r#"[a{}\[\]"\\:,é]{0,12}"#,
        cut: prop::sample::Index,
        nuls in 0..3_usize,
        torn_first: bool,
    ) {
        let whole = serde_json::json!({"type": "prompt", "id": "1", "text": text}).to_string();
        let torn = &whole.as_bytes()[..1 + cut.index(whole.len() - 1)];
        let mut pieces = [whole.as_bytes(), &vec![0; nuls], torn];
        if torn_first {
            pieces.reverse();
        }
        let reading = Home::of(pieces.concat()).read();
        prop_assert_eq!(texts(&reading), [text]);
        prop_assert_eq!(counts(&reading), [(1, 0, 1)]);
    }

    #[test]
    fn any_bytes_are_accounted_for(
        pieces in prop::collection::vec(prop::sample::select(vec![
            &b"{"[..], b"}", b"\"", b"\\", b"\n", b"\r", b"\0", b"\xff", b"\xfe",
            b"\xef\xbb\xbf", b" ", b"\x28\xb5\x2f\xfd",
            br#"{"type":"ping","id":"1"}"#, br#"{"type":"prompt","id":"2"}"#,
        ]), 0..12),
    ) {
        conformance::check::<Toy>(Home::of(pieces.concat()).path());
    }
}

#[test]
fn a_repeated_key_is_named_and_costs_the_optional_field_or_record_around_it() {
    for (members, key, events) in
        [(r#""id":"2""#, "id", 0), (r#""usage":{"input":1,"input":2}"#, "usage.input", 1)]
    {
        let reading = Home::of(format!(r#"{{"type":"reply","id":"1",{members}}}"#)).read();
        assert_eq!(problems(&reading), [(Code::DamagedRecord, Some(1))]);
        let cause = format!("the key `{key}` is repeated");
        assert_eq!(reading.problems()[0].cause.as_deref(), Some(&*cause));
        assert_eq!(reading.events().len(), events);
    }
}
