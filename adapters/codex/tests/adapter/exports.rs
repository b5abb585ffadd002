//! What is taken back from the exports of an earlier release.

use std::collections::BTreeMap;
use std::path::Path;

use harnesslens_adapter_api::Wants;
use harnesslens_adapter_api::conformance::Reading;
use harnesslens_codex::Codex;
use serde_json::json;

use crate::{home, line, scenarios};

fn with_retractions() -> Wants {
    let mut wants = Wants::everything();
    wants.retractions = true;
    wants
}

fn read(home: impl AsRef<Path>) -> Reading {
    Reading::of::<Codex>(home, with_retractions())
}

/// How many rows of each kind are retracted.
fn retracted(reading: &Reading) -> Vec<(String, usize)> {
    let mut kinds = BTreeMap::new();
    for retraction in reading.retractions() {
        *kinds.entry(retraction.kind.to_string()).or_default() += 1;
    }
    kinds.into_iter().collect()
}

#[test]
fn rows_that_were_misread_are_retracted() {
    let expected: [(&str, &[(&str, usize)]); 6] = [
        ("bare", &[("unknown", 19)]),
        ("early-counts", &[("model_response", 2)]),
        ("extensions", &[("system", 1), ("unknown", 8)]),
        ("imported", &[("assistant_message", 3 * 2), ("user_message", 3 * 4)]),
        ("basic", &[]),
        ("migrated", &[]),
    ];
    for (scenario, kinds) in expected {
        let kinds: Vec<_> = kinds.iter().map(|(kind, rows)| ((*kind).to_owned(), *rows)).collect();
        assert_eq!(retracted(&read(home(scenario))), kinds, "{scenario}");
    }
}

#[test]
fn only_a_changed_time_or_path_retracts_an_event_that_counts() {
    for scenario in scenarios() {
        let reading = read(home(&scenario));
        let retractions = reading.retractions();
        let mut replaced = reading.counted();
        replaced.retain(|seen| {
            retractions
                .iter()
                .any(|it| it.key == seen.event.key && it.kind == seen.event.body.tag())
        });
        let expected = match &*scenario {
            "early-counts" => 2,
            "extensions" => 1,
            _ => 0,
        };
        assert_eq!(replaced.len(), expected, "{scenario}");
    }
}

#[test]
fn a_subagent_on_a_cycle_names_the_session_that_it_was_in() {
    let subagent = |id, parent| line("session_meta", json!({"id": id, "parent_thread_id": parent}));
    let files =
        [("sessions/a.jsonl", subagent("a", "b")), ("sessions/b.jsonl", subagent("b", "a"))];
    let reading = Reading::of_files::<Codex>(files, with_retractions());
    let [former] = &reading.former_scopes()[..] else { panic!("one has changed its session") };
    assert_eq!((&*former.session_id, former.agent_id.as_deref()), ("b", Some("a")));
}
