//! Each check passes a sound adapter, and fails one that breaks its rule.

use std::fs;

use harnesslens_adapter_api::abi::ModuleRef;
use harnesslens_adapter_api::conformance::{self, Check, Report};
use harnesslens_adapter_api::wire::{self, Endpoint, Message, Request};
use harnesslens_adapter_api::{Adapter, Manifest};
use serde_json::json;

use crate::toy::{FLAW, Flaw, Home, Toy, prompt, utf16, zstd};

fn long(what: &str) -> String {
    format!("SECRET {what}, which \"goes\" on{}\nand ends", " and on".repeat(15))
}

fn transcript() -> String {
    let records = [
        json!({"type": "prompt", "id": "p1", "text": long("first prompt")}),
        json!({"type": "note", "id": "n1", "text": "SECRET", "sent": "<note>SECRET</note>"}),
        json!({"type": "reply", "id": "r1", "blocks": [{"signature": long("seal")}]}),
        json!({"type": "call", "id": "c1", "input": {"query": long("query")}}),
        json!({"type": "ping", "id": "x1"}),
        json!({"type": "prompt", "id": "p2", "text": "SECRET second prompt"}),
    ];
    records.map(|record| format!("{record}\n")).concat()
}

fn examine(adapter: &mut dyn Endpoint, manifest: &Manifest, home: &Home) -> Report {
    let report = conformance::examine(adapter, manifest, home.path(), &|_, _| None);
    assert!(!format!("{report} {report:?}").contains("SECRET"), "a finding quotes content");
    report
}

fn examine_toy(home: &Home) -> Report {
    examine(&mut ModuleRef::of::<Toy>(), &Toy::manifest(), home)
}

fn failed(report: &Report) -> Vec<Check> {
    let mut checks: Vec<_> = report.findings.iter().map(|finding| finding.check).collect();
    checks.dedup();
    checks
}

#[test]
fn a_sound_adapter_passes_in_every_encoding() {
    let text = format!("\u{feff}\n{} \r\n", transcript());
    let utf16 = utf16(&transcript(), u16::to_le_bytes);
    for bytes in [zstd(&text), zstd(&utf16), text.into_bytes(), utf16] {
        let home = Home::of(bytes);
        let report = conformance::check::<Toy>(home.path());
        assert_eq!((report.sources, report.records, report.events), (1, 6, 5));
        assert_eq!(report.uncounted, [""; 0]);
        conformance::check_damaged::<Toy>(home.path());
    }
}

#[test]
fn damaged_and_repeated_lines_are_no_fault_of_the_adapter() {
    let home = Home::of(format!("{0}torn{1}\n{0}", transcript(), prompt("glued")));
    assert_eq!(conformance::check::<Toy>(home.path()).records, 13);
}

#[test]
fn each_flaw_fails_its_own_check_and_no_other() {
    let home = Home::of(transcript());
    for (flaw, check) in [
        (Flaw::NoCapability, Check::Manifest),
        (Flaw::FailsToRead, Check::Reading),
        (Flaw::ForgetsToSkip, Check::Accounting),
        (Flaw::ReadsNoFile, Check::Accounting),
        (Flaw::DropsText, Check::Surfacing),
        (Flaw::ListsNoSignature, Check::Surfacing),
        (Flaw::IgnoresDeliveredForm, Check::Delivery),
        (Flaw::NamesCallsByTheirInput, Check::Privacy),
        (Flaw::KeysByPath, Check::Repeatability),
        (Flaw::KeysByType, Check::Keys),
        (Flaw::EntersNoSession, Check::Scope),
        (Flaw::ListsAnotherSession, Check::Scope),
        (Flaw::ClaimsNothing, Check::Identify),
        (Flaw::SkipsPromptsForFigures, Check::Figures),
    ] {
        FLAW.set(Some(flaw));
        let report = examine_toy(&home);
        assert_eq!(failed(&report), [check], "{flaw:?}: {report}");
    }
}

#[test]
fn state_that_outlives_a_read_shows_on_the_second() {
    FLAW.set(Some(Flaw::KeysByCounter));
    let report = examine_toy(&Home::of(transcript())).to_string();
    assert!(report.contains("repeatability: a second read gives other events"), "{report}");
}

#[test]
fn a_home_without_a_source_fails() {
    assert_eq!(failed(&examine_toy(&Home::empty())), [Check::Reading]);
}

#[test]
#[should_panic(expected = r#"add .unseen("*", "blocks.*.signature", "why") to"#)]
fn the_panic_says_what_to_list() {
    FLAW.set(Some(Flaw::ListsNoSignature));
    conformance::check::<Toy>(Home::of(transcript()).path());
}

#[test]
fn advice_from_one_sample_covers_the_next() {
    let sample = |kind, id: &str| {
        let blocks = json!({id: [{"seal": long("seal")}]});
        Home::of(json!({"type": kind, "id": "r1", "input": {}, "blocks": blocks}).to_string())
    };
    let advice = examine_toy(&sample("reply", "block_0417")).to_string();
    assert!(advice.contains(r#".unseen("*", "blocks.*.*.seal", "why")"#), "{advice}");
    let manifest = Toy::manifest().unseen("*", "blocks.*.*.seal", "why");
    let next = examine(&mut ModuleRef::of::<Toy>(), &manifest, &sample("call", "block_9001"));
    assert_eq!(failed(&next), []);
}

#[test]
fn a_finding_is_given_once_with_its_first_place_and_no_key_that_could_be_content() {
    let line =
        json!({"type": "prompt", "id": "p1", "answers": {"SECRET question?": long("answer")}});
    let report = examine_toy(&Home::of(format!("\n{line}\n{line}\n")));
    let [finding] = &report.findings[..] else { panic!("{report}") };
    assert_eq!((finding.line, finding.count), (Some(2), 2));
    assert!(finding.message.contains(r#""answers.*""#), "{finding}");
}

#[test]
fn a_listing_covers_only_the_records_and_paths_that_it_names() {
    let line = json!({"type": "note", "id": "n1", "hook": {"runs": [{"log": long("log")}]}});
    let home = Home::of(line.to_string());
    for (events, path, covered) in [
        ("system:note", "hook.runs.*.log", true),
        ("system", "hook", true),
        ("system:no*", "*.runs", true),
        ("*", "**.log", true),
        ("system:no", "hook", false),
        ("tool_call", "hook", false),
        ("*", "hook.runs.log", false),
        ("*", "**.log.more", false),
    ] {
        let manifest = Toy::manifest().unseen(events, path, "only the user sees it");
        let loaded = serde_json::from_str(&serde_json::to_string(&manifest).unwrap()).unwrap();
        let report = examine(&mut ModuleRef::of::<Toy>(), &loaded, &home);
        assert_eq!(report.passed(), covered, "{events} {path}");
    }
}

#[test]
fn a_document_is_counted_by_the_caller_or_reported_as_uncounted() {
    let home = Home::empty();
    home.write("log.json", prompt("one"));
    let counted = |count| {
        conformance::examine(&mut ModuleRef::of::<Toy>(), &Toy::manifest(), home.path(), &|_, _| {
            count
        })
    };
    assert!(counted(None).passed());
    assert!(counted(None).to_string().contains("no independent count of records (files: 1"));
    assert!(counted(Some(1)).passed() && counted(Some(1)).uncounted.is_empty());
    assert_eq!(failed(&counted(Some(2))), [Check::Accounting]);
}

/// A library that does without the sink, and so can send what the sink never would.
struct Tampered(fn(&mut Message<'_>));

impl Endpoint for Tampered {
    fn call(
        &mut self,
        request: &Request<'_>,
        batch: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Result<(), String> {
        Endpoint::call(&mut ModuleRef::of::<Toy>(), request, &mut |sound| {
            let mut bytes = Vec::new();
            wire::messages(sound, |mut message| {
                self.0(&mut message);
                rmp_serde::encode::write_named(&mut bytes, &message).unwrap();
            })
            .unwrap();
            rmp_serde::encode::write(&mut bytes, &()).unwrap();
            batch(&bytes)
        })
    }
}

fn tampered(tamper: fn(&mut Message<'_>)) -> Vec<String> {
    let report = examine(&mut Tampered(tamper), &Toy::manifest(), &Home::of(transcript()));
    report.findings.iter().map(|found| format!("{}: {}", found.check, found.message)).collect()
}

#[test]
fn a_line_that_is_left_out_of_a_balanced_tally_is_found() {
    let found = tampered(|message| {
        if let Message::Tally(tally) = message {
            (tally.records, tally.skipped) = (5, Vec::new());
        }
    });
    assert_eq!(found, ["accounting: the file has 6 records, and 5 were accounted for"]);
}

#[test]
fn a_tally_must_add_up() {
    let found = tampered(|message| {
        if let Message::Tally(tally) = message {
            tally.errors = 1;
        }
    });
    assert_eq!(found, ["accounting: emitted, skipped and errors make 7 of 6 records"]);
}

#[test]
fn a_skipped_record_cannot_pass_as_emitted() {
    let found = tampered(|message| {
        if let Message::Tally(tally) = message {
            (tally.emitted, tally.skipped) = (6, Vec::new());
        }
    });
    assert_eq!(found, ["accounting: 6 records count as emitted, and events come from 5"]);
}

#[test]
fn text_that_was_not_asked_for_is_found() {
    let found = tampered(|message| {
        if let Message::Event((_, event)) = message
            && event.body.is_human_prompt()
        {
            event.text.get_or_insert("SECRET".into());
        }
    });
    assert_eq!(found, ["privacy: user_message has content that was not asked for"]);
}

#[test]
#[should_panic(expected = "read failed: it panicked")]
fn a_panic_on_damage_is_found() {
    FLAW.set(Some(Flaw::PanicsOnDamage));
    let home = Home::of(transcript());
    assert!(examine_toy(&home).passed());
    conformance::check_damaged::<Toy>(home.path());
}

#[test]
#[should_panic(expected = "records gave no event and no skip")]
fn a_record_that_damage_makes_unaccounted_is_found() {
    FLAW.set(Some(Flaw::ForgetsUnknownTypes));
    let home = Home::of("{\"type\":\"prompt\",\"id\":\"1\"}\n{\"type\":\"note\",\"id\":\"2\"}\n");
    assert!(examine_toy(&home).passed());
    conformance::check_damaged::<Toy>(home.path());
}

#[test]
fn the_home_itself_is_never_damaged() {
    let home = Home::of(transcript());
    conformance::check_damaged::<Toy>(home.path());
    assert_eq!(fs::read_to_string(home.path().join("log.jsonl")).unwrap(), transcript());
}
