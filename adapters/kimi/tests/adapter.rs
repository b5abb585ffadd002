//! What the adapter makes of the fixtures, and of wires that are written here.

use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::{self, Reading};
use harnesslens_adapter_api::event::{Body, ModelResponse, Purpose, Status};
use harnesslens_adapter_api::wire::Code;
use harnesslens_adapter_api::{Adapter, Key, Lack, Wants, walk};
use harnesslens_kimi::Kimi;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");
const START: u64 = 1_789_034_400_000;

fn home(scenario: &str) -> PathBuf {
    Path::new(FIXTURES).join("kimi").join(scenario).join("home/.kimi-code")
}

fn read(scenario: &str) -> Reading {
    Reading::of::<Kimi>(home(scenario), Wants::everything())
}

/// Reads sessions that have a main agent and nothing else.
fn read_wires(wires: &[&[Value]]) -> Reading {
    let files = wires.iter().enumerate().map(|(index, lines)| {
        let header = json!({"type": "metadata", "protocol_version": "1.5", "created_at": START});
        let text: String = [header].iter().chain(*lines).map(|line| format!("{line}\n")).collect();
        (format!("sessions/wd_shop/session_{index}/agents/main/wire.jsonl"), text)
    });
    Reading::of_files::<Kimi>(files, Wants::everything())
}

fn tokens(output: u64) -> Value {
    json!({"inputOther": 0, "output": output, "inputCacheRead": 0, "inputCacheCreation": 0})
}

fn event(event: Value) -> Value {
    json!({"type": "context.append_loop_event", "event": event, "time": START})
}

fn begin(step: &str) -> Value {
    event(json!({"type": "step.begin", "uuid": step}))
}

fn end(step: &str, output: u64) -> Value {
    event(json!({"type": "step.end", "uuid": step, "usage": tokens(output)}))
}

fn usage(scope: &str, output: u64) -> Value {
    json!({"type": "usage.record", "model": "k2", "usage": tokens(output), "usageScope": scope,
        "time": START})
}

fn pick<'r, T>(reading: &'r Reading, pick: impl FnMut(Body<'r>) -> Option<T>) -> Vec<T> {
    reading.counted().into_iter().map(|seen| seen.event.body).filter_map(pick).collect()
}

fn calls(reading: &Reading) -> Vec<ModelResponse<'_>> {
    pick(reading, |body| if let Body::ModelResponse(call) = body { Some(call) } else { None })
}

fn outputs(reading: &Reading) -> Vec<Option<u64>> {
    calls(reading).iter().map(|call| call.usage.output).collect()
}

fn prompts(reading: &Reading) -> usize {
    pick(reading, |body| body.is_human_prompt().then_some(())).len()
}

fn codes(reading: &Reading) -> Vec<Code> {
    reading.problems().iter().map(|problem| problem.code).collect()
}

#[test]
fn every_fixture_conforms_and_has_its_known_totals() {
    for scenario in ["basic", "compaction", "failures", "fork", "subagents"] {
        conformance::check::<Kimi>(home(scenario));
        conformance::check_damaged::<Kimi>(home(scenario));
        let truth = fs::read(home(scenario).join("../../truth.json")).unwrap();
        let truth: Value = serde_json::from_slice(&truth).unwrap();
        let reading = read(scenario);
        assert_eq!(truth["model_calls"], calls(&reading).len(), "{scenario}");
        assert_eq!(truth["usage"]["output"], outputs(&reading).iter().flatten().sum::<u64>());
        assert_eq!(truth["human_prompts"], prompts(&reading), "{scenario}");
        assert_eq!(codes(&reading), [], "{scenario}");
    }
}

#[test]
fn only_wires_are_identified() {
    for file in walk(Path::new(FIXTURES), 12).entries.iter().filter(|entry| !entry.is_folder) {
        let is_wire = file.name() == "wire.jsonl";
        assert_eq!(Kimi::identify(&file.path).len(), usize::from(is_wire), "{:?}", file.path);
    }
}

#[test]
fn a_call_has_the_model_behind_its_alias_and_the_total_of_its_step() {
    let reading = read("compaction");
    let calls = calls(&reading);
    let facts: Vec<_> = calls.iter().map(|it| (it.purpose, it.stated_total)).collect();
    assert_eq!(facts, [(None, Some(1180)), (Some(Purpose::Compaction), None), (None, Some(1180))]);
    assert!(calls.iter().all(|call| call.model.as_deref() == Some("kimi-k2.5")));
}

#[test]
fn failures_have_their_codes() {
    let results = pick(&read("failures"), |body| match body {
        Body::ToolResult(it) if it.status == Status::Failed => Some((it.exit_code, it.status_code)),
        _ => None,
    });
    assert_eq!(results, [(Some(3), None), (None, None), (None, None), (None, Some(404))]);
}

#[test]
fn a_subagent_names_the_agent_and_the_call_that_started_it() {
    let reading = read("subagents");
    let parents = pick(&reading, |body| match body {
        Body::SessionMeta(it) => Some((it.parent_agent_id.map(String::from), it.parent_call_id?)),
        _ => None,
    });
    let children = pick(&reading, |body| match body {
        Body::ToolResult(it) => Some((String::from(it.child_agent_id?), it.call_id)),
        _ => None,
    });
    let [(first, outer), (second, inner)] = &children[..] else { panic!("{children:?}") };
    assert_eq!([first, second], ["agent-0", "agent-1"]);
    assert_eq!(parents, [(None, outer.clone()), (Some(first.clone()), inner.clone())]);
}

#[test]
fn a_subagent_without_its_file_is_reported() {
    let spawned = json!({"type": "subagent.spawned", "subagentId": "agent-0", "time": START});
    assert_eq!(codes(&read_wires(&[&[spawned]])), [Code::NotRecorded]);
}

#[test]
fn zeros_and_a_reply_that_was_cut_short_are_gaps() {
    let text = event(json!({"type": "content.part", "uuid": "p", "part": {"type": "text"}}));
    let lines = [begin("a"), usage("turn", 0), end("a", 0), begin("b"), text, begin("unanswered")];
    let reading = read_wires(&[&lines]);
    assert_eq!(outputs(&reading), [None, None]);
    let lacks: Vec<_> = reading.problems().iter().map(|problem| problem.lack).collect();
    assert_eq!(lacks, [Some(Lack::Usage); 2]);
}

#[test]
fn a_renamed_count_warns() {
    let mut record = usage("turn", 30);
    record["usage"] =
        json!({"inputOther": 1, "out": 30, "inputCacheRead": 0, "inputCacheCreation": 0});
    assert_eq!(codes(&read_wires(&[&[record]])), [Code::RenamedField]);
}

#[test]
fn imported_replies_count_without_usage_and_inherited_ones_do_not() {
    let prompt = json!({"type": "turn.prompt", "origin": {"kind": "user"}, "time": START});
    let call = json!({"id": "c", "function": {"name": "Read", "arguments": r#"{"path":"a"}"#}});
    let reply = json!({"role": "assistant", "content": [], "toolCalls": [call]});
    let imported = json!({"type": "context.append_message", "message": reply});
    let inherited = json!({"type": "context.append_message", "message": reply, "time": START});
    let reading = read_wires(&[&[prompt.clone(), imported.clone(), prompt, imported, inherited]]);
    assert_eq!((prompts(&reading), outputs(&reading)), (2, vec![None, None]));
    let paths = pick(&reading, |it| if let Body::ToolCall(it) = it { it.file_path } else { None });
    assert_eq!(paths, ["a", "a"]);
}

#[test]
fn files_of_the_older_program_and_unknown_records_are_reported() {
    let files = [("sessions/0123/abcd/wire.jsonl", "{}\n")];
    let older = Reading::of_files::<Kimi>(files, Wants::everything());
    assert_eq!(codes(&older), [Code::UnreadableFile]);
    assert_eq!(codes(&read_wires(&[&[json!({"type": "novel"})]])), [Code::UnknownType]);
}

fn keys(reading: &Reading) -> Vec<Key> {
    let is_call = |body: &Body<'_>| matches!(body, Body::ModelResponse(_));
    reading.counted().iter().filter(|it| is_call(&it.event.body)).map(|it| it.event.key).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn each_call_counts_once_and_keeps_its_key_as_the_wire_grows(
        steps in prop::collection::vec((0..5, 1..1000_u64), 1..10),
        cut: prop::sample::Index,
    ) {
        let mut lines = Vec::new();
        let mut expected = Vec::new();
        for (index, (form, output)) in steps.into_iter().enumerate() {
            let id = &index.to_string();
            let (own, stated) = (usage("turn", output), end(id, output));
            lines.extend(match form {
                0 => vec![begin(id), own, stated],
                1 => vec![begin(id), stated, own],
                2 => vec![begin(id), stated],
                3 => vec![usage("session", output)],
                _ => {
                    expected.push(Some(7));
                    vec![begin(id), usage("turn", 7), own, stated]
                }
            });
            expected.push(Some(output));
        }
        let start = &lines[..cut.index(lines.len())];
        let whole = read_wires(&[&lines, start]);
        let mut counted = outputs(&whole);
        counted.sort();
        expected.sort();
        prop_assert_eq!(counted, expected);
        let final_keys = keys(&read_wires(&[&lines]));
        prop_assert!(keys(&read_wires(&[start])).iter().all(|key| final_keys.contains(key)));
    }
}
