//! What the adapter makes of the fixtures, and of transcripts that are made up here.

use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::{self, Reading, Seen};
use harnesslens_adapter_api::event::{Body, Origin, Status, ToolCall, ToolKind};
use harnesslens_adapter_api::wire::Code;
use harnesslens_adapter_api::{Adapter, Timestamp, Wants, walk};
use harnesslens_cursor::Cursor;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");

fn home(scenario: &str) -> PathBuf {
    Path::new(FIXTURES).join("cursor").join(scenario).join("home/.cursor")
}

fn read(scenario: &str) -> Reading {
    Reading::of::<Cursor>(home(scenario), Wants::everything())
}

/// Reads files whose paths are relative to the transcripts of `project`.
fn read_files(project: &str, files: &[(&str, String)]) -> Reading {
    let folder = format!("projects/{project}/agent-transcripts");
    let files = files.iter().map(|(name, text)| (format!("{folder}/{name}"), text));
    Reading::of_files::<Cursor>(files, Wants::everything())
}

fn read_lines(lines: &[String]) -> Reading {
    read_files("shop", &[("one/one.jsonl", lines.concat())])
}

fn user(text: &str) -> String {
    format!("{}\n", json!({"role": "user", "message": {"content": text}}))
}

fn assistant(block: Value) -> String {
    format!("{}\n", json!({"role": "assistant", "message": {"content": [block]}}))
}

fn tool_use(name: &str, input: Value) -> String {
    assistant(json!({"type": "tool_use", "name": name, "input": input}))
}

/// What `pick` takes from the events that a host counts.
fn pick<'r, T>(reading: &'r Reading, pick: impl FnMut(Seen<'r>) -> Option<T>) -> Vec<T> {
    reading.counted().into_iter().filter_map(pick).collect()
}

fn calls(reading: &Reading) -> Vec<ToolCall<'_>> {
    pick(reading, |seen| match seen.event.body {
        Body::ToolCall(call) => Some(call),
        _ => None,
    })
}

fn origins(reading: &Reading) -> Vec<Origin> {
    pick(reading, |seen| match seen.event.body {
        Body::UserMessage(message) => Some(message.origin),
        _ => None,
    })
}

fn workspace(reading: &Reading) -> Option<String> {
    reading.counted().into_iter().find_map(|seen| match seen.event.body {
        Body::SessionMeta(meta) => meta.workspaces.first().map(ToString::to_string),
        _ => None,
    })
}

#[test]
fn every_fixture_conforms() {
    for scenario in ["basic", "plain", "subagents"] {
        conformance::check::<Cursor>(home(scenario));
        conformance::check_damaged::<Cursor>(home(scenario));
    }
}

#[test]
fn of_all_fixtures_only_its_own_transcripts_are_identified() {
    for entry in walk(Path::new(FIXTURES), 16).entries.iter().filter(|entry| !entry.is_folder) {
        let is_ours = entry.path.iter().any(|part| part == "agent-transcripts");
        assert_eq!(Cursor::identify(&entry.path).len(), usize::from(is_ours), "{entry:?}");
    }
}

#[test]
fn only_prompts_have_a_time_and_no_model_call_or_result_is_made_up() {
    let reading = read("basic");
    for Seen { event, .. } in reading.events() {
        match event.body.tag() {
            "user_message" => assert!(event.time.is_some()),
            "assistant_message" | "tool_call" | "system" => assert_eq!(event.time, None),
            kind => assert_eq!(kind, "session_meta"),
        }
    }
    let codes: Vec<_> = reading.problems().iter().map(|problem| problem.code).collect();
    assert_eq!(codes, [Code::NotRecorded; 3]);
}

#[test]
fn the_time_of_a_prompt_is_read_with_its_zone_or_not_at_all() {
    for (tag, expected) in [
        ("Friday, Sep 4, 2026, 12:05 AM (UTC)", "2026-09-04T00:05:00Z"),
        ("Friday, Sep 4, 2026, 12:05 PM (UTC+5:30)", "2026-09-04T06:35:00Z"),
        ("Friday, September 4, 2026, 11:05\u{202f}PM (UTC-10)", "2026-09-05T09:05:00Z"),
        ("Friday, Sep 4, 2026, 11:05 PM", ""),
        ("Freitag, 4. Sept. 2026, 23:05 (UTC+2)", ""),
    ] {
        let message = format!("<timestamp>{tag}</timestamp>\n<user_query>go</user_query>");
        let reading = read_lines(&[user(&message)]);
        assert_eq!(reading.events()[1].event.time, Timestamp::parse(expected), "{tag}");
    }
}

#[test]
fn a_prompt_is_the_words_in_the_tags_unless_cursor_wrote_them() {
    assert_eq!(origins(&read("basic")), [Origin::Human, Origin::Harness, Origin::Human]);
    let reading = read_lines(&[
        user("<rules>be brief</rules>\n<user_query>\nwhat is </user_query>?\n</user_query>"),
        user("<attached_files>cart.py</attached_files>"),
        user("no tags"),
    ]);
    assert_eq!(origins(&reading), [Origin::Human, Origin::Harness, Origin::Human]);
    assert_eq!(reading.events()[1].event.text.as_ref().unwrap().decode(), "what is </user_query>?");
}

#[test]
fn calls_have_their_kind_files_and_server() {
    let reading = read("basic");
    let calls = calls(&reading);
    let kinds: Vec<_> = calls.iter().map(|call| call.kind).collect();
    assert_eq!(kinds, [ToolKind::Read, ToolKind::Execute, ToolKind::Edit, ToolKind::Other]);
    assert_eq!(calls[2].file_path.as_deref(), Some("/home/dev/shop/cart.py"));
    assert_eq!(calls[2].other_paths, ["/home/dev/shop/tax.py"]);
    assert_eq!(calls[3].mcp_server.as_deref(), Some("tickets"));
}

#[test]
fn the_workspace_is_recorded_or_is_the_folder_that_the_project_is_named_after() {
    assert_eq!(workspace(&read("subagents")).as_deref(), Some("/home/dev/shop"));
    for (project, file, expected) in [
        ("home-dev-my-shop", "/home/dev/my.shop/src/cart.py", Some("/home/dev/my.shop")),
        ("c-Users-dev-shop", r"C:\Users\dev\shop\cart.py", Some(r"C:\Users\dev\shop")),
        ("home-dev-shop", "/home/dev/shop-old/cart.py", None),
        ("home-dev-shop", "home/dev/shop/cart.py", None),
        ("empty-window", "/home/dev/shop/cart.py", None),
    ] {
        let reading =
            read_files(project, &[("one.jsonl", tool_use("Read", json!({"path": file})))]);
        assert_eq!(workspace(&reading).as_deref(), expected, "{file}");
    }
}

#[test]
fn a_subagent_is_joined_to_the_call_with_its_prompt() {
    let reading = read("subagents");
    let links = pick(&reading, |seen| match seen.event.body {
        Body::SessionMeta(meta) => Some((meta.parent_call_id?, meta.agent_type?)),
        _ => None,
    });
    let calls = calls(&reading);
    let id = |index: usize| calls[index].call_id.clone();
    assert_eq!(links, [(id(1), "shell".into()), (id(0), "explore".into())]);
}

#[test]
fn a_subagent_whose_parent_is_gone_stays_in_its_session() {
    let reading = read_files("shop", &[("one/subagents/two.jsonl", user("count the stock"))]);
    let scope = reading.events()[1].scope.clone().unwrap();
    assert_eq!((&*scope.session_id, scope.agent_id.as_deref()), ("one", Some("two")));
    assert_eq!(origins(&reading), [Origin::Agent]);
}

#[test]
fn in_the_plain_form_content_does_not_pass_for_a_marker_or_a_path() {
    let reading = read("plain");
    let calls = calls(&reading);
    let paths: Vec<_> = calls.iter().map(|call| call.file_path.as_deref()).collect();
    assert_eq!(paths, [Some("/home/dev/shop/cart.py"), None, None]);
    assert_eq!(calls[1].command.as_ref().unwrap().decode(), "make SECRET_TOOLIN\nmake check");
    let results = pick(&reading, |seen| match seen.event.body {
        Body::ToolResult(result) => Some((result.call_id, result.status)),
        _ => None,
    });
    assert_eq!(results, [1, 0, 2].map(|call| (calls[call].call_id.clone(), Status::Unobserved)));
}

#[test]
fn new_types_of_line_role_and_block_are_unknown() {
    let reading = read_lines(&[
        "{\"type\":\"checkpoint\"}\n".into(),
        user("hello").replace("user", "tool"),
        assistant(json!({"type": "tool_result"})),
    ]);
    let types: Vec<_> = reading.problems().into_iter().filter_map(|it| it.subject).collect();
    assert_eq!(types, ["checkpoint", "tool", "tool_result"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Prompts and calls repeat word for word, and the plain form may have stopped earlier.
    #[test]
    fn a_conversation_that_is_in_both_forms_counts_once(
        turns in prop::collection::vec((0..2_u8, prop::collection::vec("Read|Shell", 0..4)), 1..6),
        plain_turns in 1..6_usize,
    ) {
        let mut lines = String::new();
        let mut plain = String::new();
        for (index, (prompt, tools)) in turns.iter().enumerate() {
            let message = format!("<user_query>\nstep\n{prompt}\n</user_query>");
            lines += &user(&message);
            lines.extend(tools.iter().map(|tool| tool_use(tool, json!({}))));
            if index < plain_turns {
                plain += &format!("user:\n{message}\n\n");
                plain.extend(tools.iter().map(|tool| format!("assistant:\n[Tool call] {tool}\n\n")));
            }
        }
        let files = [("one/one.jsonl", lines), ("one.txt", plain.replace('\n', "\r\n"))];
        let reading = read_files("shop", &files);
        prop_assert_eq!(origins(&reading).len(), turns.len());
        prop_assert_eq!(calls(&reading).len(), turns.iter().map(|turn| turn.1.len()).sum::<usize>());
    }
}
