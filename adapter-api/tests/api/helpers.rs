//! The calls that most adapters need: `Emitter`, `Listing::consult`, `Peek::sniff` and the like.

use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::event::{Kind, ModelResponse, System};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::wire::{Code, Discover, Endpoint, Message, Request};
use harnesslens_adapter_api::{
    Adapter, Capability, Emitter, Error, Key, Lack, Listing, Manifest, Peek, Record, Sink, Source,
    Timestamp, Usage, UsageKeys, Wants, abi, skip_reason,
};

use crate::toy::Home;

/// An adapter whose records each name the calls to make.
struct Scripted;

impl Adapter for Scripted {
    fn manifest() -> Manifest {
        Manifest::new("scripted", "Scripted", "1.0.0").capability(Capability::SessionAnalysis)
    }

    /// Lists the file that `index` names.
    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        let index = listing.home().join("index");
        if let Some(mut peek) = listing.consult(&index, "the index cannot be opened") {
            listing.add(Source::new(listing.home().join(&*peek.head(100))));
        }
        Ok(())
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        out.enter("chat", None);
        out.lines(&source.path, "log", read_line);
        Ok(())
    }
}

const USAGE_KEYS: UsageKeys = UsageKeys::new("", &["output"]);

fn time(millis: i64) -> Option<Timestamp> {
    Timestamp::from_millis(millis)
}

fn read_line(record: Record<'_>, out: &mut Sink<'_>) -> Result<(), json::Error> {
    let action = record.find_str(&["do"]).ok_or_else(|| json::Error::missing("do"))?;
    let emitter = Emitter::new(record.at, Key::new("k"), time(1));
    match &*action {
        "call" | "copy" => {
            let emitter = emitter.replayed(action == "copy");
            emitter.emit(ModelResponse::new(Usage::new()), None, out);
            emitter.gap(Lack::Usage, "the usage", out);
        }
        "parts" => {
            emitter.own_time(None).emit(System::new("plain"), Some("said".into()), out);
            emitter.nth(2).own_time(time(5)).emit(System::new("nth"), None, out);
            emitter.and("b").details(Some("{}")).emit(System::new("and"), None, out);
        }
        "echo" => {
            emitter.retract(Kind::System, out);
            emitter.skip(skip_reason::ECHO, out);
        }
        "complete" | "incomplete" => {
            let lane = if action == "complete" { Some(1) } else { None };
            out.check_usage_if_incomplete(record.at, record.raw(), &USAGE_KEYS, &[Some(1), lane]);
        }
        other => emitter.unknown(other, out),
    }
    Ok(())
}

fn read(actions: &[&str]) -> Reading {
    let log: String = actions.iter().map(|action| format!("{{\"do\":\"{action}\"}}\n")).collect();
    let mut wants = Wants::everything();
    wants.retractions = true;
    Reading::of_files::<Scripted>([("index", "a/log"), ("a/log", &log)], wants)
}

#[test]
fn an_emitter_gives_events_its_key_time_and_details() {
    let reading = read(&["parts"]);
    let events: Vec<_> = reading.events().into_iter().map(|seen| seen.event).collect();
    let key = Key::new("k");
    let stamps: Vec<_> = events.iter().map(|event| (event.key, event.time)).collect();
    assert_eq!(stamps, [(key, time(1)), (key.nth(2), time(5)), (key.and("b"), time(1))]);
    assert_eq!(events[0].text.as_ref().unwrap().decode(), "said");
    assert_eq!(events[0].details.as_ref().unwrap().decode(), r#"{"do":"parts"}"#);
    assert_eq!(events[2].details.as_ref().unwrap().decode(), "{}");
}

#[test]
fn a_marked_copy_reports_no_gap() {
    let reading = read(&["copy", "call"]);
    let [gap] = &reading.problems()[..] else { panic!("{:?}", reading.problems()) };
    assert_eq!((gap.call, gap.lack, gap.time), (Some(Key::new("k")), Some(Lack::Usage), time(1)));
    assert_eq!(gap.place.as_ref().unwrap().line, Some(2));
}

#[test]
fn an_emitter_skips_retracts_and_reports_unknown_records() {
    let reading = read(&["echo", "novel"]);
    let retraction = &reading.retractions()[0];
    assert_eq!((&*retraction.kind, retraction.key), ("system", Key::new("k")));
    assert_eq!(reading.tallies()[0].skipped, [("echo".into(), 1)]);
    assert_eq!(reading.events()[0].event.body.tag(), "unknown");
    assert_eq!(reading.problems()[0].subject.as_deref(), Some("novel"));
}

#[test]
fn the_first_unmarked_event_of_each_kind_and_key_is_counted() {
    let reading = read(&["copy", "call", "call", "novel"]);
    let lines: Vec<_> = reading.counted().iter().map(|seen| seen.place.line).collect();
    assert_eq!(lines, [Some(2), Some(4)]);
}

#[test]
fn usage_is_checked_only_if_a_lane_is_absent() {
    assert_eq!(read(&["complete"]).problems(), []);
    assert_eq!(read(&["incomplete"]).problems()[0].code, Code::MissingField);
}

/// How many sources `Scripted` lists in `home`, and the causes of its problems.
fn discover(home: &Home) -> (usize, Vec<String>) {
    let request = Request::Discover(Discover::new(home.path(), true, 1_usize));
    let mut sources = 0;
    let mut causes = Vec::new();
    let answered = abi::ModuleRef::of::<Scripted>().each(&request, &mut |message| match message {
        Message::Source(_) => sources += 1,
        Message::Problem(problem) => causes.extend(problem.cause.map(String::from)),
        _ => {}
    });
    answered.unwrap();
    (sources, causes)
}

#[test]
fn a_consulted_file_is_reported_only_if_it_is_there_and_cannot_be_opened() {
    let home = Home::empty();
    assert_eq!(discover(&home), (0, vec![]));
    home.write("index", "");
    assert_eq!(discover(&home), (0, vec![]));
    home.write("index", "log");
    assert_eq!(discover(&home), (1, vec![]));

    let home = Home::empty();
    home.write("index/inside", "log");
    assert_eq!(discover(&home), (0, vec!["the index cannot be opened".to_owned()]));
}

#[test]
fn sniffing_looks_at_200_lines_that_are_not_blank() {
    let home = Home::empty();
    for (damaged, expected) in [(199, Some(7)), (200, None)] {
        let path = home.write("log", "x\n\n".repeat(damaged) + "7\n");
        assert_eq!(Peek::open(&path).sniff(|line| line.parse().ok()), expected);
    }
}

#[test]
fn a_raw_value_is_searched_and_parsed() {
    let raw: Raw<'_> = json::parse(r#"{"a": {"n": 3, "s": "x\ny", "z": null}}"#).unwrap();
    assert_eq!(raw.get(&["a", "n"]).unwrap().parse(), Ok(3));
    assert_eq!(raw.get(&["a", "m"]), None);
    assert_eq!(raw.get_str(&["a", "s"]).as_deref(), Some("x\ny"));
    assert_eq!(raw.get_str(&["a", "n"]), None);
    assert!(json::has(raw.as_str(), &["a", "z"]));
    assert!(!json::has(raw.as_str(), &["z"]));
}
