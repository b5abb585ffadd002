//! What the adapter makes of the fixtures, event by event.

use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::{self, Reading, Seen};
use harnesslens_adapter_api::event::{Body, Status};
use harnesslens_adapter_api::wire::Code;
use harnesslens_adapter_api::{Adapter, Lack, Usage, Wants};
use harnesslens_gemini::Gemini;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/gemini");

fn home(scenario: &str) -> PathBuf {
    Path::new(FIXTURES).join(scenario).join("home/.gemini")
}

fn read(scenario: &str) -> Reading {
    Reading::of::<Gemini>(home(scenario), Wants::everything())
}

fn read_log(lines: &[Value]) -> Reading {
    let header = json!({"sessionId": "made-up", "projectHash": "5409"});
    let log: String = [&header].into_iter().chain(lines).map(|line| format!("{line}\n")).collect();
    read_files(&[("tmp/shop/chats/session-made-up.jsonl".into(), log)])
}

fn read_files(files: &[(String, String)]) -> Reading {
    Reading::of_files::<Gemini>(files.iter().cloned(), with_retractions())
}

fn user(id: &str, text: &str) -> Value {
    json!({"id": id, "type": "user", "content": [{"text": text}]})
}

fn reply(id: &str, tokens: Value) -> Value {
    json!({"id": id, "type": "gemini", "content": "Done.", "model": "pro", "tokens": tokens})
}

fn scripted(id: &str, text: &str) -> Value {
    json!({"id": id, "type": "gemini", "content": [{"text": text}]})
}

fn prompts(reading: &Reading) -> usize {
    reading.counted().iter().filter(|seen| seen.event.body.is_human_prompt()).count()
}

fn usages(reading: &Reading) -> Vec<Usage> {
    let usage = |seen: Seen<'_>| match seen.event.body {
        Body::ModelResponse(response) => Some(response.usage),
        _ => None,
    };
    reading.counted().into_iter().filter_map(usage).collect()
}

fn endings(reading: &Reading) -> Vec<(Status, Option<i64>, Option<u16>)> {
    let ending = |seen: Seen<'_>| match seen.event.body {
        Body::ToolResult(result) => Some((result.status, result.exit_code, result.status_code)),
        _ => None,
    };
    reading.counted().into_iter().filter_map(ending).collect()
}

fn codes(reading: &Reading) -> Vec<Code> {
    reading.problems().iter().map(|problem| problem.code).collect()
}

fn lacks(reading: &Reading) -> Vec<Lack> {
    reading.problems().iter().filter_map(|problem| problem.lack).collect()
}

fn with_retractions() -> Wants {
    let mut wants = Wants::everything();
    wants.retractions = true;
    wants
}

#[test]
fn every_fixture_conforms() {
    let count_document = |_: &_, file: &Path| {
        let document: Value = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
        Some(1 + document["messages"].as_array()?.len() as u64)
    };
    for scenario in fs::read_dir(FIXTURES).unwrap() {
        let home = scenario.unwrap().path().join("home/.gemini");
        conformance::check_counting::<Gemini>(&home, count_document);
        conformance::check_damaged::<Gemini>(&home);
    }
}

#[test]
fn cached_tokens_leave_the_input_and_thoughts_join_the_output() {
    let call = Usage::new().input(Some(400_u64)).cache_read(Some(600_u64));
    assert_eq!(usages(&read("basic")), [call.output(Some(100_u64)).reasoning(Some(20_u64)); 3]);
}

#[test]
fn tool_prompt_tokens_are_input_only_where_the_total_counts_them_apart() {
    let tokens = |total| json!({"input": 100, "output": 10, "tool": 5, "total": total});
    let reading = read_log(&[reply("apart", tokens(115)), reply("within", tokens(110))]);
    let inputs: Vec<_> = usages(&reading).iter().map(|usage| usage.input).collect();
    assert_eq!(inputs, [Some(105), Some(100)]);
}

#[test]
fn absent_usage_is_never_silent() {
    let renamed = json!({"prompt": 100, "output": 10, "cached": 0, "thoughts": 0, "tool": 0});
    let moved = json!({"id": "moved", "type": "gemini", "content": "Done.", "model": "pro"});
    let reading = read_log(&[reply("renamed", renamed), moved, reply("uncounted", Value::Null)]);
    assert_eq!(codes(&reading), [Code::RenamedField, Code::MissingField, Code::NotRecorded]);
}

#[test]
fn calls_name_their_file_command_skill_and_server() {
    let reading = read("basic");
    let named = |seen: Seen<'_>| match seen.event.body {
        Body::ToolCall(call) => {
            let name = call.file_path.or(call.skill).or(call.mcp_server).map(String::from);
            name.or(call.command.map(|command| command.decode().into_owned()))
        }
        _ => None,
    };
    let names: Vec<_> = reading.events().into_iter().filter_map(named).collect();
    let cart = "/home/dev/shop/cart.py";
    assert_eq!(names, [cart, "make SECRET_TOOLIN", cart, "pricing", "depot"]);
}

#[test]
fn failures_that_are_recorded_as_successes_are_read_from_the_output() {
    let failed = (Status::Failed, None, None);
    let (exit, fetch) = ((Status::Failed, Some(3), None), (Status::Failed, None, Some(404)));
    assert_eq!(
        endings(&read("failures")),
        [exit, failed, failed, fetch, (Status::Ok, Some(0), None)]
    );
}

#[test]
fn only_the_end_of_the_output_holds_the_exit_code() {
    let long = "\\é\"".repeat(999);
    for (output, status, code) in [
        ("Output: a\nExit Code: 7\nb\nProcess Group PGID: 1".to_owned(), Status::Ok, Some(0)),
        (format!("Output: {long}\nExit Code: 7\nProcess Group PGID: 1"), Status::Failed, Some(7)),
        ("Output: a\nSignal: 9\nProcess Group PGID: 1".to_owned(), Status::Failed, None),
        ("It runs in the background.".to_owned(), Status::Ok, None),
    ] {
        let result = json!([{"functionResponse": {"response": {"output": output}}}]);
        let call = json!({"id": "run", "name": "run_shell_command", "result": result});
        let reading = read_log(&[json!({"id": "reply", "type": "gemini", "toolCalls": [call]})]);
        assert_eq!(endings(&reading), [(status, code, None)]);
    }
}

#[test]
fn injected_context_has_its_wrapper_only_as_delivered() {
    let hook = |delivered| {
        let mut wants = Wants::everything();
        wants.delivered = delivered;
        let reading = Reading::of::<Gemini>(home("basic"), wants);
        let last = reading.events().into_iter().rfind(|seen| seen.event.body.tag() == "system");
        last.unwrap().event.text.unwrap().decode().into_owned()
    };
    assert_eq!(hook(false), "SECRET_PROMPT mind the tests");
    assert_eq!(hook(true), "<hook_context>SECRET_PROMPT mind the tests</hook_context>");
}

#[test]
fn a_prompt_that_looks_like_the_harness_counts_once_the_model_answers_it() {
    let tokens = json!({"input": 1, "output": 1});
    let log = [
        user("path", "/tmp is full"),
        reply("first", tokens.clone()),
        user("pasted", "<state_snapshot> is what?"),
        reply("second", tokens),
        user("command", "/compress"),
    ];
    assert_eq!(prompts(&read_log(&log)), 2);
}

#[test]
fn an_import_shares_its_copies_and_names_its_source() {
    let reading = read("import");
    assert_eq!((prompts(&reading), usages(&reading).len()), (4, 5));
    let (mut parents, mut contexts) = (Vec::new(), Vec::new());
    for seen in reading.counted() {
        match seen.event.body {
            Body::SessionMeta(meta) => parents.extend(meta.parent_session_id),
            Body::System(system) if system.subtype == "session_context" => {
                contexts.push(seen.scope.unwrap().session_id);
            }
            _ => {}
        }
    }
    assert_eq!(parents, ["source"]);
    assert_eq!(contexts, ["source", "unrelated"]);
    let copies: Vec<_> = reading.sources().map(|it| it.copied_from_home.is_some()).collect();
    assert_eq!(copies, [false, true, false]);
}

#[test]
fn a_session_in_both_layouts_counts_once() {
    let reading = read("document");
    assert_eq!((prompts(&reading), usages(&reading).len(), endings(&reading).len()), (3, 4, 2));
    assert_eq!(codes(&reading), []);
}

#[test]
fn a_named_file_brings_its_subagents_at_any_depth() {
    let chats = home("subagent").join("tmp/shop/chats");
    let sessions = |file| -> Vec<_> {
        Gemini::identify(&chats.join(file)).into_iter().flat_map(|it| it.session_id).collect()
    };
    assert_eq!(sessions("session-2026-09-14T09-00-parent.jsonl"), ["parent"; 3]);
    assert_eq!(sessions("child/grandchild.jsonl"), ["parent"]);
}

#[test]
fn a_subagent_without_its_file_makes_the_totals_partial() {
    let call = json!({"id": "go", "name": "invoke_agent", "status": "success", "agentId": "gone"});
    let reading = read_log(&[json!({"id": "reply", "type": "gemini", "toolCalls": [call]})]);
    assert_eq!(codes(&reading), [Code::NotRecorded]);
    assert_eq!(codes(&read("subagent")), []);
}

#[test]
fn new_kinds_of_line_message_and_part_are_unknown() {
    let part = json!({"id": "b", "type": "user", "content": [{"hologram": {}}]});
    let reading = read_log(&[json!({"$merge": {}}), json!({"id": "a", "type": "coach"}), part]);
    let names: Vec<_> = reading.problems().into_iter().flat_map(|it| it.subject).collect();
    assert_eq!(names, ["$merge", "coach", "hologram"]);
}

#[test]
fn a_person_who_quotes_the_harness_is_still_a_person() {
    for text in [
        "[System: Ubuntu] the build fails",
        "Please continue with the tests.",
        "I ran the following shell command: make",
        "Why does it say \"User has manually exited Plan Mode.\"?",
    ] {
        assert_eq!(prompts(&read_log(&[user("ask", text)])), 1, "{text}");
    }
    let parts = [json!({"text": "User has manually exited Plan Mode."}), json!({"text": "Go."})];
    assert_eq!(prompts(&read_log(&[json!({"id": "ask", "type": "user", "content": parts})])), 1);
}

#[test]
fn a_request_to_go_on_is_a_persons_once_the_model_has_long_stopped() {
    for (time, human) in [("2026-09-14T09:00:03Z", 0), ("2026-09-14T09:10:00Z", 1)] {
        let mut log =
            [reply("reply", json!({"input": 1, "output": 1})), user("on", "Please continue.")];
        log[0]["timestamp"] = "2026-09-14T09:00:00Z".into();
        log[1]["timestamp"] = time.into();
        assert_eq!(prompts(&read_log(&log)), human);
    }
}

#[test]
fn a_cancelled_call_fails_and_leaves_no_gap_in_either_layout() {
    let reading = read("cancelled");
    assert_eq!(endings(&reading), [(Status::Failed, None, None); 2]);
    assert_eq!(codes(&reading), []);
    assert_eq!(prompts(&reading), 4);
}

#[test]
fn each_call_without_counts_is_one_gap() {
    let mut calling = reply("calling", Value::Null);
    calling["content"] = "".into();
    calling["toolCalls"] = json!([{"id": "look", "name": "glob"}]);
    let zeros = reply("zeros", json!({"input": 0, "output": 0}));
    let reading = read_log(&[calling, zeros, user("summary", "So far."), scripted("ok", THANKS)]);
    assert_eq!(lacks(&reading), [Lack::Call, Lack::Usage, Lack::Call]);
    assert_eq!(usages(&reading), [Usage::new()]);
    assert_eq!(reading.retractions().len(), 1);
}

#[test]
fn a_hashed_folder_gives_its_listed_path_or_else_its_hash() {
    let reading = read("hashed");
    let mut places = Vec::new();
    for seen in reading.events() {
        if let Body::SessionMeta(meta) = seen.event.body {
            places.extend(meta.workspaces.into_iter().chain(meta.workspace_sha256));
        }
    }
    places.sort();
    let [path, _blog, shop] = &places[..] else { panic!("three sessions") };
    assert_eq!(*path, "/home/dev/shop/api");
    assert!(shop.starts_with("e828acfc"));
}

#[test]
fn a_damaged_list_of_projects_is_reported() {
    let log = ("tmp/shop/chats/session.jsonl".into(), user("ask", "Go.").to_string());
    let reading = read_files(&[log, ("projects.json".into(), "{\"projects\": {".into())]);
    assert_eq!((prompts(&reading), codes(&reading)), (1, vec![Code::UnreadableFile]));
}

#[test]
fn the_variable_moves_the_sandboxs_home_too() {
    for home in Gemini::manifest().homes {
        assert_eq!(home.moved_by, [("GEMINI_CLI_HOME".to_owned(), home.default)]);
    }
}

#[test]
fn a_cycle_of_subagents_is_one_session_and_exports_learn_of_it() {
    let reading = Reading::of::<Gemini>(home("cycle"), with_retractions());
    let mut sessions: Vec<_> = reading.sources().flat_map(|it| it.session_id.as_deref()).collect();
    sessions.sort_unstable();
    assert_eq!(sessions, ["first", "first", "first", "whole"]);
    let former: Vec<_> = reading.former_scopes().into_iter().map(|it| it.session_id).collect();
    assert_eq!(former, ["second"]);
}

const THANKS: &str = "Got it. Thanks for the additional context!";

/// A turn's tokens, how often its reply is written, and how many turns a compaction before it keeps.
fn turn() -> impl Strategy<Value = (u64, usize, Option<usize>)> {
    (1..999_u64, 1..4_usize, prop::option::of(0..3_usize))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(72),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Numbers from the count of subagents up are parents that have no file.
    #[test]
    fn a_subagent_is_in_the_session_of_its_parent(parents in prop::collection::vec(0..9_usize, 1..8)) {
        let file = |(id, parent)| {
            let header = json!({"sessionId": format!("{id}"), "kind": "subagent"});
            (format!("tmp/shop/chats/{parent}/{id}.jsonl"), header.to_string())
        };
        let reading = read_files(&parents.iter().enumerate().map(file).collect::<Vec<_>>());
        let session_of = |id: usize| {
            let source = reading.sources().find(|it| it.path.ends_with(format!("{id}.jsonl")));
            source.map_or(id.to_string(), |source| source.session_id.clone().unwrap())
        };
        for (id, &parent) in parents.iter().enumerate() {
            prop_assert_eq!(session_of(id), session_of(parent));
        }
    }

    /// An imported log lacks the lines around each compaction.
    #[test]
    fn rewrites_and_compactions_change_no_count(
        turns in prop::collection::vec(turn(), 1..8),
        imported: bool,
    ) {
        let mut log = Vec::new();
        for (turn, &(tokens, versions, kept)) in turns.iter().enumerate() {
            if let Some(kept) = kept {
                log.extend((!imported).then(|| json!({"$set": {"sessionId": "made-up"}})));
                log.push(user(&format!("summary-{turn}"), "So far, so good."));
                log.push(scripted(&format!("thanks-{turn}"), THANKS));
                for copy in 0..kept {
                    log.push(user(&format!("ask-{turn}-{copy}"), "Go on."));
                    log.push(scripted(&format!("reply-{turn}-{copy}"), "Done."));
                }
                log.extend((!imported).then(|| json!({"$patch": {"removeIds": ["ask-0"]}})));
            }
            log.push(user(&format!("ask-{turn}"), "Go on."));
            let version = reply(&format!("reply-{turn}"), json!({"input": tokens, "output": 1}));
            log.extend(vec![version; versions]);
        }
        let reading = read_log(&log);
        let inputs: Vec<_> = usages(&reading).iter().flat_map(|usage| usage.input).collect();
        let events = reading.events();
        let compactions = events.iter().filter(|it| it.event.body.tag() == "compaction").count();
        prop_assert_eq!(inputs, turns.iter().map(|turn| turn.0).collect::<Vec<_>>());
        prop_assert_eq!(prompts(&reading), turns.len());
        prop_assert_eq!(compactions, turns.iter().flat_map(|turn| turn.2).count());
    }
}
