//! The Codex adapter, tested through the plugin interface.

mod copies;
mod discovery;
mod exports;
mod migration;
mod prompts;
mod tools;
mod usage;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::{self, Reading};
use harnesslens_adapter_api::event::Body;
use harnesslens_adapter_api::{Usage, Wants};
use harnesslens_codex::Codex;
use serde_json::{Value, json};

fn fixtures() -> PathBuf {
    std::path::absolute(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/codex")).unwrap()
}

/// The bodies of one kind among the events that count.
macro_rules! bodies {
    ($reading:expr, $kind:ident) => {
        $reading
            .counted()
            .into_iter()
            .filter_map(|seen| match seen.event.body {
                harnesslens_adapter_api::event::Body::$kind(body) => Some(body),
                _ => None,
            })
            .collect::<Vec<_>>()
    };
}
use bodies;

fn home(scenario: &str) -> PathBuf {
    fixtures().join(scenario).join("home/.codex")
}

fn read(home: impl AsRef<Path>) -> Reading {
    Reading::of::<Codex>(home, Wants::everything())
}

/// A scenario's rollouts, oldest first.
fn rollouts(scenario: &str) -> Vec<PathBuf> {
    read(home(scenario)).sources().map(|source| source.path.to_path_buf()).collect()
}

fn text(file: &Path) -> String {
    fs::read_to_string(file).unwrap()
}

/// Reads a home that holds these rollouts.
fn read_rollouts(rollouts: impl IntoIterator<Item = String>) -> Reading {
    let numbered = rollouts.into_iter().enumerate();
    let files = numbered.map(|(number, rollout)| (format!("sessions/{number:02}.jsonl"), rollout));
    Reading::of_files::<Codex>(files, Wants::everything())
}

/// The first rollout of a scenario, after an edit.
fn edited(scenario: &str, old: &str, new: &str) -> Reading {
    let rollout = text(&rollouts(scenario)[0]);
    assert!(rollout.contains(old), "{scenario} has no {old}");
    read_rollouts([rollout.replace(old, new)])
}

fn line(tag: &str, payload: Value) -> String {
    format!("{}\n", json!({"timestamp": "2026-09-01T09:00:00Z", "type": tag, "payload": payload}))
}

fn human_prompts(reading: &Reading) -> usize {
    reading.counted().iter().filter(|seen| seen.event.body.is_human_prompt()).count()
}

/// How many calls are reported as lacking, each counted once.
fn gaps(reading: &Reading) -> usize {
    reading.problems().iter().filter_map(|problem| problem.call).collect::<HashSet<_>>().len()
}

fn total_usage(reading: &Reading) -> Usage {
    bodies!(reading, ModelResponse).iter().fold(Usage::new(), |sum, call| sum.plus(call.usage))
}

fn scenarios() -> Vec<String> {
    let folders = fs::read_dir(fixtures()).unwrap();
    folders.map(|folder| folder.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn every_fixture_conforms() {
    for scenario in scenarios() {
        conformance::check::<Codex>(home(&scenario));
    }
}

#[test]
fn every_fixture_survives_damage() {
    for scenario in scenarios() {
        conformance::check_damaged::<Codex>(home(&scenario));
    }
}

#[test]
fn the_system_prompt_is_an_event_on_the_line_of_the_session_meta() {
    let reading = read(home("basic"));
    let [meta, instructions, ..] = &reading.events()[..] else { panic!("too few events") };
    assert!(matches!(meta.event.body, Body::SessionMeta(_)));
    assert!(matches!(
        &instructions.event.body,
        Body::System(system) if system.subtype == "session_meta/base_instructions"
    ));
    assert_eq!(instructions.place, meta.place);
    let text = instructions.event.text.as_ref().unwrap().decode();
    assert_eq!(text, "SECRET_PROMPT Be a careful programmer.");
}

#[test]
fn a_prompt_is_one_message_however_the_release_marks_it() {
    let marked = read(home("basic"));
    let unmarked = edited("basic", "user.text", "unknown");
    let without_telemetry = edited("basic", r#""UserMessage""#, r#""Plan""#);
    for reading in [marked, unmarked, without_telemetry] {
        assert_eq!(human_prompts(&reading), 1);
        assert_eq!(bodies!(&reading, UserMessage).len(), 2, "the prompt and the environment");
    }
}

#[test]
fn a_new_type_is_named_by_all_its_tags() {
    let reading = edited("basic", r#""FileChange""#, r#""Hologram""#);
    let unknown = bodies!(&reading, Unknown);
    assert_eq!(unknown.len(), 1);
    assert_eq!(unknown[0].native_type, "event_msg/item_completed/Hologram");
}

#[test]
fn a_turn_in_another_folder_adds_a_workspace() {
    let reading = edited("basic", r#""/home/dev/shop","model""#, r#""/home/dev/till","model""#);
    let metas = bodies!(&reading, SessionMeta);
    let workspaces: Vec<_> = metas.into_iter().flat_map(|meta| meta.workspaces).collect();
    assert_eq!(workspaces, ["/home/dev/shop", "/home/dev/till"]);
}
