//! What the adapter makes of the fixtures, event by event.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::{self, Reading, Seen};
use harnesslens_adapter_api::event::{Body, ModelResponse, Origin, Purpose, Status, ToolResult};
use harnesslens_adapter_api::wire::Code;
use harnesslens_adapter_api::{Adapter, Lack, Usage, Wants, walk};
use harnesslens_qwen::Qwen;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/qwen");

fn home(scenario: &str) -> PathBuf {
    Path::new(FIXTURES).join(scenario).join("home/.qwen")
}

fn read(scenario: &str) -> Reading {
    Reading::of::<Qwen>(home(scenario), Wants::everything())
}

/// Reads a home that holds these files alone.
fn read_files(files: impl IntoIterator<Item = (PathBuf, String)>) -> Reading {
    Reading::of_files::<Qwen>(files, Wants::everything())
}

fn read_session(lines: Vec<Value>) -> Reading {
    let line = |(index, mut line): (usize, Value)| {
        line["uuid"] = format!("line-{index}").into();
        line["sessionId"] = "made-up".into();
        line.to_string() + "\n"
    };
    let text = lines.into_iter().enumerate().map(line).collect();
    read_files([("projects/shop/chats/made-up.jsonl".into(), text)])
}

fn api_response(mut event: Value) -> Value {
    event["event.name"] = "qwen-code.api_response".into();
    json!({"type": "system", "subtype": "ui_telemetry", "systemPayload": {"uiEvent": event}})
}

/// What `pick` takes from the events that a host counts.
fn pick_counted<'r, T>(reading: &'r Reading, pick: impl FnMut(Seen<'r>) -> Option<T>) -> Vec<T> {
    reading.counted().into_iter().filter_map(pick).collect()
}

fn responses(reading: &Reading) -> Vec<ModelResponse<'_>> {
    pick_counted(reading, |seen| match seen.event.body {
        Body::ModelResponse(response) => Some(response),
        _ => None,
    })
}

fn results(reading: &Reading) -> Vec<ToolResult<'_>> {
    pick_counted(reading, |seen| match seen.event.body {
        Body::ToolResult(result) => Some(result),
        _ => None,
    })
}

/// How many model calls and tool calls subagents made.
fn subagent_calls(reading: &Reading) -> (usize, usize) {
    let tags =
        pick_counted(reading, |it| it.scope?.agent_id.map(|_| it.event.body.tag().to_owned()));
    let count = |kind| tags.iter().filter(|&tag| tag == kind).count();
    (count("model_response"), count("tool_call"))
}

fn lacks(reading: &Reading) -> Vec<Lack> {
    reading.problems().iter().filter_map(|problem| problem.lack).collect()
}

fn codes(reading: &Reading) -> Vec<Code> {
    reading.problems().iter().map(|problem| problem.code).collect()
}

/// Each result as its call and status.
fn outcomes(reading: &Reading) -> Vec<String> {
    results(reading).iter().map(|it| format!("{} {:?}", it.call_id, it.status)).collect()
}

fn tool_event(mut event: Value) -> Value {
    event["event.name"] = "qwen-code.tool_call".into();
    json!({"type": "system", "subtype": "ui_telemetry", "systemPayload": {"uiEvent": event}})
}

/// A reply that calls `glob` once for each id, with the id as its argument.
fn globs(ids: impl IntoIterator<Item = String>) -> Value {
    let call = |id| json!({"functionCall": {"id": id, "name": "glob", "args": {"pattern": id}}});
    let parts: Vec<_> = ids.into_iter().map(call).collect();
    let usage = json!({"promptTokenCount": 1, "candidatesTokenCount": 1});
    json!({"type": "assistant", "message": {"parts": parts}, "usageMetadata": usage})
}

fn tool_result(id: &str, status: &str) -> Value {
    json!({"type": "tool_result", "toolCallResult": {"callId": id, "status": status}})
}

/// Reads a home with `settings`, in which `HERE` stands for a project's folder. One session is in
/// the home, and one in that project's folder `data`.
fn read_with_settings(settings: &str) -> Reading {
    let project = tempfile::tempdir().unwrap();
    let line = |id| json!({"uuid": id, "sessionId": id, "type": "user", "cwd": project.path()});
    let chats = project.path().join("data/projects/shop/chats");
    fs::create_dir_all(&chats).unwrap();
    fs::write(chats.join("moved.jsonl"), line("moved").to_string()).unwrap();
    let here = json!(project.path()).to_string();
    read_files([
        ("settings.json".into(), settings.replace("HERE", here.trim_matches('"'))),
        ("projects/shop/chats/left.jsonl".into(), line("left").to_string()),
    ])
}

#[test]
fn every_fixture_conforms() {
    for scenario in fs::read_dir(FIXTURES).unwrap() {
        let home = scenario.unwrap().path().join("home/.qwen");
        conformance::check::<Qwen>(&home);
        conformance::check_damaged::<Qwen>(&home);
    }
}

#[test]
fn a_call_joins_its_event_to_its_reply() {
    let reading = read("basic");
    let usage = Usage::new().input(Some(400_u64)).cache_read(Some(600_u64));
    let first = ModelResponse::new(usage.output(Some(100_u64)).reasoning(Some(20_u64)))
        .response_id(Some("response-basic-2"))
        .model(Some("qwen3-coder"))
        .context_window(Some(200_000_u64))
        .duration_ms(Some(500_u64))
        .stated_total(Some(1100_u64));
    assert_eq!(responses(&reading).first(), Some(&first));
    assert_eq!(responses(&reading).len(), 3);
}

#[test]
fn calls_without_a_reply_have_a_purpose() {
    let purposes: Vec<_> = responses(&read("compaction")).iter().map(|it| it.purpose).collect();
    assert_eq!(purposes, [None, Some(Purpose::Other), Some(Purpose::Compaction), None]);
}

#[test]
fn thoughts_join_the_output_only_where_the_total_counts_them_apart() {
    let call = |total| {
        api_response(json!({
            "input_token_count": 100, "output_token_count": 30,
            "thoughts_token_count": 20, "total_token_count": total,
        }))
    };
    let reading = read_session(vec![call(130), call(150)]);
    let outputs: Vec<_> = responses(&reading).iter().map(|it| it.usage.output).collect();
    assert_eq!(outputs, [Some(30), Some(50)]);
}

#[test]
fn absent_usage_is_never_silent() {
    let renamed = json!({
        "prompt_token_count": 100, "output_token_count": 30,
        "cached_content_token_count": 0, "thoughts_token_count": 0,
    });
    let reading = read_session(vec![
        json!({"type": "assistant", "message": {"parts": [{"text": "Done."}]}}),
        json!({"type": "system", "subtype": "chat_compression"}),
        api_response(renamed),
        api_response(json!({"input_token_count": 0, "output_token_count": 0})),
    ]);
    assert_eq!(
        codes(&reading),
        [Code::MissingField, Code::NotRecorded, Code::RenamedField, Code::NotRecorded]
    );
    assert_eq!(lacks(&reading), [Lack::Call, Lack::Usage]);
    assert!(responses(&reading).iter().all(|it| it.usage.input.is_none()));
}

#[test]
fn only_what_a_person_sent_is_human() {
    let origins = pick_counted(&read("origins"), |seen| match seen.event.body {
        Body::UserMessage(message) => Some(message.origin),
        _ => None,
    });
    assert_eq!(origins, [Origin::Human, Origin::Human, Origin::Harness, Origin::Harness]);
}

#[test]
fn calls_name_their_file_command_skill_and_server() {
    let names = pick_counted(&read("basic"), |seen| {
        let Body::ToolCall(call) = seen.event.body else { return None };
        let command = call.command.map(|command| command.decode().into_owned());
        command.or(call.file_path.or(call.skill).or(call.mcp_server).map(String::from))
    });
    assert_eq!(names, ["/home/dev/shop/cart.py", "make SECRET_TOOLIN", "pricing", "depot"]);
}

#[test]
fn failures_keep_their_codes() {
    let reading = read("failures");
    let results = results(&reading);
    assert!(results.iter().all(|result| result.status == Status::Failed));
    let codes: Vec<_> = results.iter().map(|it| (it.exit_code, it.status_code)).collect();
    assert_eq!(codes, [(Some(3), None), (None, None), (None, None), (None, Some(404))]);
}

#[test]
fn an_older_release_hides_a_nonzero_exit_only_in_a_subagent() {
    let reading = read("fileless-subagent");
    let results = results(&reading);
    let statuses: Vec<_> = results.iter().map(|result| result.status).collect();
    assert_eq!(statuses, [Status::Ok, Status::Unobserved, Status::Ok, Status::Failed, Status::Ok]);
    let children: Vec<_> = results.into_iter().flat_map(|it| it.child_agent_id).collect();
    assert_eq!(children, ["scout-x7", "scout-summed"]);
}

#[test]
fn a_sum_counts_only_for_a_subagent_that_left_nothing_else() {
    let reported = |scenario| {
        pick_counted(&read(scenario), |seen| match seen.event.body {
            Body::UsageReport(report) => report.usage.total(),
            _ => None,
        })
    };
    assert_eq!(reported("fileless-subagent"), [1100]);
    assert!(reported("subagent").is_empty());
}

#[test]
fn a_subagent_counts_once_whichever_of_its_records_are_left() {
    let home = home("fork");
    let mut files = walk(&home, 5).entries;
    files.retain(|file| file.name().ends_with(".jsonl"));
    assert_eq!(files.len(), 4);
    for kept in 1..1 << files.len() {
        let kept = files.iter().enumerate().filter(|(index, _)| kept >> index & 1 == 1);
        let reading = read_files(kept.map(|(_, file)| {
            let path = file.path.strip_prefix(&home).unwrap();
            (path.to_owned(), fs::read_to_string(&file.path).unwrap())
        }));
        assert_eq!(subagent_calls(&reading), (2, 2));
    }
}

#[test]
fn a_fork_of_a_fork_is_credited_with_its_own_calls_alone() {
    let reading = read("fork");
    let mut calls = BTreeMap::<String, u32>::new();
    let owner = |it: Seen<'_>| {
        let is_call = it.event.body.tag() == "model_response";
        it.scope.filter(|_| is_call).map(|scope| scope.session_id.into())
    };
    for session in pick_counted(&reading, owner) {
        *calls.entry(session).or_default() += 1;
    }
    assert_eq!(calls, [("parent".into(), 4), ("fork".into(), 1), ("again".into(), 1)].into());
}

#[test]
fn a_named_file_brings_its_subagents() {
    let sources =
        Qwen::identify(&home("subagent").join("projects/-home-dev-shop/chats/parent.jsonl"));
    let sessions: Vec<_> = sources.into_iter().flat_map(|source| source.session_id).collect();
    assert_eq!(sessions, ["parent"; 2]);
}

#[test]
fn the_same_envelope_around_content_is_another_harness() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (message, sources) in [(json!({"content": "Hi."}), 0), (json!({"parts": []}), 1)] {
        let line = json!({"uuid": "a", "sessionId": "b", "type": "user", "message": message});
        fs::write(&file, line.to_string()).unwrap();
        assert_eq!(Qwen::identify(file.path()).len(), sources);
    }
}

#[test]
fn new_kinds_of_line_and_part_are_unknown() {
    let reading = read_session(vec![
        json!({"type": "coach"}),
        json!({"type": "system", "subtype": "weather"}),
        json!({"type": "user", "message": {"parts": [{"inlineData": {}}, {"hologram": {}}]}}),
    ]);
    let names: Vec<_> = reading.problems().into_iter().flat_map(|it| it.subject).collect();
    assert_eq!(names, ["coach", "weather", "hologram"]);
}

#[test]
fn the_setting_adds_its_folder_to_the_home() {
    for (settings, sessions) in [
        (r#"{"advanced": /* moved */ {"runtimeOutputDir": "HERE/data"}} // to a disk"#, 2),
        (r#"{"advanced": {"runtimeOutputDir": "./data"}}"#, 2),
        (r#"{"advanced": {"runtimeOutputDir": "HERE/unused"}}"#, 1),
        (r#"{"advanced": {"runtimeOutputDir": ""}}"#, 1),
        (r#"{"other": {"runtimeOutputDir": "HERE/data"}}"#, 1),
        (r#"{} // "advanced": {"runtimeOutputDir": "HERE/data"}"#, 1),
    ] {
        assert_eq!(read_with_settings(settings).sources().count(), sessions, "{settings}");
    }
}

#[test]
fn a_refused_call_fails_by_its_event_and_any_other_has_its_result() {
    let expected = ["make Ok", "lint Failed", "rm Failed", "push Failed"];
    assert_eq!(outcomes(&read("refused")), expected);
}

#[test]
fn a_result_before_its_call_is_the_only_one() {
    let reading = read_session(vec![
        tool_result("early", "error"),
        globs(["early".into()]),
        tool_event(json!({"function_name": "glob", "status": "error"})),
    ]);
    assert_eq!(outcomes(&reading), ["early Failed"]);
}

#[test]
fn of_two_equal_calls_the_refused_one_is_that_without_a_result() {
    let refusal = tool_event(json!({"function_name": "glob", "status": "error"}));
    let result = tool_result("first", "success");
    let call = |id| json!({"functionCall": {"id": id, "name": "glob", "args": {}}});
    let reply = json!({"type": "assistant", "message": {"parts": [call("first"), call("second")]}});
    for [one, other] in [[&refusal, &result], [&result, &refusal]] {
        let reading = read_session(vec![reply.clone(), one.clone(), other.clone()]);
        assert_eq!(outcomes(&reading), ["first Ok", "second Failed"]);
    }
}

#[test]
fn a_fast_compression_lacks_no_call_but_a_new_summary_does() {
    assert_eq!(codes(&read("fast-compression")), []);
    let info = json!({"triggerReason": "manual", "newTokenCountIsEstimated": true});
    let history = json!([{"parts": [{"text": "<state_snapshot>So far."}]}]);
    let payload = json!({"info": info, "compressedHistory": history});
    let line = json!({"type": "system", "subtype": "chat_compression", "systemPayload": payload});
    assert_eq!(lacks(&read_session(vec![line.clone(), line])), [Lack::Call]);
}

#[test]
fn an_early_document_gives_the_hash_of_its_workspace() {
    let hashes = pick_counted(&read("document"), |seen| match seen.event.body {
        Body::SessionMeta(meta) => meta.workspace_sha256.map(String::from),
        _ => None,
    });
    assert_eq!(hashes, ["5409".repeat(16)]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(24),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Each call succeeds, is refused or is still running, and no event has an id.
    #[test]
    fn a_refusal_is_that_of_its_own_call(
        calls in prop::collection::vec(0..3_u8, 1..8)
            .prop_map(|fates| fates.into_iter().enumerate().collect::<Vec<_>>())
            .prop_shuffle(),
    ) {
        let mut lines = vec![globs((0..calls.len()).map(|id| id.to_string()))];
        let mut expected = Vec::new();
        for (id, fate) in calls {
            let id = id.to_string();
            let event = |status| tool_event(json!({
                "function_name": "glob", "function_args": {"pattern": id}, "status": status,
            }));
            if fate == 0 {
                lines.extend([event("success"), tool_result(&id, "success")]);
                expected.push(format!("{id} Ok"));
            } else if fate == 1 {
                lines.push(event("error"));
                expected.push(format!("{id} Failed"));
            }
        }
        let mut outcomes = outcomes(&read_session(lines));
        outcomes.sort();
        expected.sort();
        prop_assert_eq!(outcomes, expected);
    }

    /// Few distinct counts, so that different calls often have the same.
    #[test]
    fn every_call_counts_once_whoever_made_it(
        calls in prop::collection::vec((1..4_u64, 0..4_u8), 1..100),
    ) {
        let mut lines = Vec::new();
        for &(tokens, maker) in &calls {
            let prompt_id = if maker == 0 { "made-up#scout#0" } else { "made-up########0" };
            lines.push(api_response(json!({
                "input_token_count": tokens, "output_token_count": 1, "prompt_id": prompt_id,
            })));
            let usage = json!({"promptTokenCount": tokens, "candidatesTokenCount": 1});
            lines.extend(match maker {
                1 => Some(json!({"type": "assistant", "usageMetadata": usage})),
                2 => Some(json!({"type": "system", "subtype": "chat_compression"})),
                _ => None,
            });
        }
        let reading = read_session(lines);
        let responses = responses(&reading);
        let input: u64 = responses.iter().flat_map(|it| it.usage.input).sum();
        prop_assert_eq!(responses.len(), calls.len());
        prop_assert_eq!(input, calls.iter().map(|call| call.0).sum::<u64>());
    }
}
