//! What the adapter makes of the fixtures, and of sessions that are written here.

use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::{self, Reading};
use harnesslens_adapter_api::event::{Body, Origin, Status, ToolKind};
use harnesslens_adapter_api::wire::Code;
use harnesslens_adapter_api::{Adapter, Lack, Usage, Wants, walk};
use harnesslens_cline::Cline;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");
const START: u64 = 1_789_376_400_000;

type Files = Vec<(PathBuf, String)>;

/// What an expression makes of each counted event whose body matches a pattern.
macro_rules! pick {
    ($reading:expr, $body:pat => $value:expr) => {
        Vec::from_iter($reading.counted().into_iter().filter_map(|seen| match seen.event.body {
            $body => Some($value),
            _ => None,
        }))
    };
}

fn fixture(scenario: &str) -> Reading {
    Reading::of::<Cline>(format!("{FIXTURES}/cline/{scenario}/home/.cline"), Wants::everything())
}

fn read(files: Files) -> Reading {
    Reading::of_files::<Cline>(files, Wants::everything())
}

/// The files of a session. Its messages get ids and times from their positions.
fn session(id: &str, metadata: Value, mut messages: Vec<Value>) -> Files {
    for (index, message) in (0..).zip(&mut messages) {
        message["id"] = format!("msg_{index}").into();
        message["ts"] = (START + index).into();
    }
    let facts = json!({"cwd": "/home/dev/shop", "metadata": metadata});
    let conversation = json!({"agent": "lead", "sessionId": id, "messages": messages});
    vec![
        (format!("data/sessions/{id}/{id}.json").into(), facts.to_string()),
        (format!("data/sessions/{id}/{id}.messages.json").into(), conversation.to_string()),
    ]
}

fn read_messages(messages: Vec<Value>) -> Reading {
    read(session("one", json!({}), messages))
}

fn turn(text: &str) -> Value {
    json!({"role": "user", "content": [{"type": "text", "text": text}]})
}

fn reply(output: u64, content: Value) -> Value {
    let metrics = json!({
        "inputTokens": 1000, "outputTokens": output, "cacheReadTokens": 600, "cacheWriteTokens": 300,
    });
    json!({"role": "assistant", "content": content, "metrics": metrics})
}

fn call(name: &str, input: Value) -> Value {
    reply(10, json!([{"type": "tool_use", "id": "call_0", "name": name, "input": input}]))
}

fn result(content: Value) -> Value {
    let block = json!({"type": "tool_result", "tool_use_id": "call_0", "content": content});
    json!({"role": "user", "content": [block]})
}

fn total(reading: &Reading) -> Usage {
    pick!(reading, Body::ModelResponse(it) => it.usage).into_iter().fold(Usage::new(), Usage::plus)
}

fn problems(reading: &Reading) -> Vec<(Code, Option<Lack>)> {
    reading.problems().iter().map(|problem| (problem.code, problem.lack)).collect()
}

#[test]
fn every_fixture_conforms() {
    for scenario in walk(&Path::new(FIXTURES).join("cline"), 1).entries {
        conformance::check::<Cline>(scenario.path.join("home/.cline"));
        conformance::check_damaged::<Cline>(scenario.path.join("home/.cline"));
    }
}

#[test]
fn only_files_of_messages_are_identified() {
    for file in walk(Path::new(FIXTURES), 12).entries.iter().filter(|it| !it.is_folder) {
        let is_ours = file.path.starts_with(Path::new(FIXTURES).join("cline"))
            && file.name().ends_with(".messages.json");
        assert_eq!(Cline::identify(&file.path).len(), usize::from(is_ours), "{:?}", file.path);
    }
}

#[test]
fn failures_are_found_inside_results() {
    let reading = fixture("failures");
    let endings = pick!(reading, Body::ToolResult(it) => (it.status, it.exit_code, it.status_code));
    let failed = |exit_code, status_code| (Status::Failed, exit_code, status_code);
    let plain = failed(None, None);
    assert_eq!(endings, [failed(Some(3), None), plain, plain, failed(None, Some(404))]);
}

#[test]
fn an_mcp_tool_fails_by_its_flag_and_not_by_its_data() {
    let reading = read_messages(vec![
        call("tracker__find", json!({})),
        result(json!(r#"{"success":false}"#)),
        call("tracker__find", json!({})),
        result(json!(r#"{"isError":true}"#)),
    ]);
    assert_eq!(pick!(reading, Body::ToolResult(it) => it.status), [Status::Ok, Status::Failed]);
    let servers = pick!(reading, Body::ToolCall(it) => it.mcp_server.unwrap());
    assert_eq!(servers, ["tracker", "tracker"]);
}

#[test]
fn a_path_is_found_in_each_form_of_input() {
    let patch = "*** Begin Patch\n*** Update File: a.py\n+x\n*** Add File: b.py\n*** End Patch";
    let reading = read_messages(vec![
        call("read_files", json!({"files": [{"path": "a.py"}]})),
        call("read_files", json!({"file_paths": ["a.py"]})),
        call("read_files", json!({"path": "a.py"})),
        call("apply_patch", json!({"input": patch})),
    ]);
    let calls = pick!(reading, Body::ToolCall(it) => it);
    assert!(calls.iter().all(|call| call.file_path.as_deref() == Some("a.py")));
    assert_eq!(calls[3].kind, ToolKind::Edit);
    assert_eq!(calls[3].other_paths, ["b.py"]);
}

#[test]
fn turns_that_cline_writes_are_no_prompts() {
    let mut reminder = turn("Finish the task.");
    reminder["metadata"] = json!({"userRunSpan": 0});
    let reading = read_messages(vec![
        turn(r#"<user_input mode="act">Fix the cart.</user_input>"#),
        turn(r#"<user_input mode="act">[TASK RESUMPTION] Go on.</user_input>"#),
        reminder,
    ]);
    let origins = pick!(reading, Body::UserMessage(it) => it.origin);
    assert_eq!(origins, [Origin::Human, Origin::Harness, Origin::Harness]);
}

#[test]
fn subagents_are_joined_to_their_calls() {
    let reading = fixture("subagents");
    let mut links =
        pick!(reading, Body::SessionMeta(it) => (it.parent_call_id, it.parent_agent_id));
    links.retain(|(call, _)| call.is_some());
    links.sort();
    let inner = (Some("inner".into()), Some("agent_scout".into()));
    assert_eq!(links, [inner, (Some("outer".into()), None)]);
    assert_eq!(problems(&reading), []);
}

#[test]
fn a_subagent_without_its_file_is_a_gap() {
    let spawn = call("spawn_agent", json!({"task": "Count."}));
    let reading = read_messages(vec![spawn, result(json!("Twelve."))]);
    assert_eq!(problems(&reading), [(Code::NotRecorded, Some(Lack::Call))]);
}

#[test]
fn a_compaction_stands_where_it_happened_and_adds_no_tokens() {
    let reading = fixture("compaction");
    let mut tags: Vec<_> =
        reading.events().iter().map(|it| it.event.body.tag().to_owned()).collect();
    tags.retain(|tag| tag == "model_response" || tag == "compaction");
    assert_eq!(tags, ["model_response", "model_response", "compaction", "model_response"]);
    assert_eq!(total(&reading).total(), Some(3300));
    assert_eq!(problems(&reading), [(Code::NotRecorded, Some(Lack::Call))]);
}

#[test]
fn counts_that_may_be_missing_are_gaps() {
    let thought = reply(10, json!([{"type": "thinking", "thinking": "Hm."}]));
    let mut by_anthropic = thought.clone();
    by_anthropic["modelInfo"] = json!({"provider": "anthropic"});
    let unmetered = json!({"role": "assistant", "content": []});
    let gaps = problems(&read_messages(vec![thought, by_anthropic, unmetered]));
    assert_eq!(gaps, [Lack::Output, Lack::Usage].map(|lack| (Code::NotRecorded, Some(lack))));
}

#[test]
fn a_renamed_count_warns() {
    let mut files = session("one", json!({}), vec![reply(10, json!([]))]);
    files[1].1 = files[1].1.replace("cacheReadTokens", "cachedTokens");
    assert_eq!(problems(&read(files)), [(Code::RenamedField, None)]);
}

#[test]
fn what_was_imported_from_another_harness_is_left_to_it() {
    let metadata = json!({"importedFrom": {"importedAt": START}});
    let reading = read(session("one", metadata, vec![reply(10, json!([])), reply(20, json!([]))]));
    assert_eq!(total(&reading).output, Some(20));
}

#[test]
fn a_missing_session_file_is_reported() {
    let mut files = session("one", json!({}), vec![reply(10, json!([]))]);
    files.remove(0);
    assert_eq!(problems(&read(files)), [(Code::NotRecorded, None)]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_call_counts_once_however_many_forks_hold_it(
        outputs in prop::collection::vec(1..1000_u64, 1..8),
        cuts in prop::collection::vec(any::<prop::sample::Index>(), 0..3),
    ) {
        let replies: Vec<_> = outputs.iter().map(|&output| reply(output, json!([]))).collect();
        let mut files = session("whole", json!({}), replies.clone());
        for (number, cut) in cuts.iter().enumerate() {
            let copied = replies[..=cut.index(replies.len())].to_vec();
            files.extend(session(&format!("fork-{number}"), json!({}), copied));
        }
        let usage = total(&read(files));
        prop_assert_eq!(usage.output, Some(outputs.iter().sum()));
        prop_assert_eq!(usage.input, Some(100 * outputs.len() as u64));
    }
}
