//! What the adapter makes of the fixtures, and of sessions that are made up here.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::{self, Reading, Seen};
use harnesslens_adapter_api::event::{Body, ModelResponse, Origin, Purpose, Status, ToolKind};
use harnesslens_adapter_api::wire::{Code, Problem};
use harnesslens_adapter_api::{Adapter, Amount, Key, Lack, Timestamp, Usage, Wants, walk};
use harnesslens_openhands::OpenHands;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/openhands");

/// The files of a home, by their paths in it.
type Files = BTreeMap<String, String>;

fn home(scenario: &str) -> PathBuf {
    Path::new(FIXTURES).join(scenario).join("home/.openhands")
}

fn read(scenario: &str) -> Reading {
    Reading::of::<OpenHands>(home(scenario), Wants::everything())
}

fn read_files(files: Files) -> Reading {
    let mut wants = Wants::everything();
    wants.retractions = true;
    Reading::of_files::<OpenHands>(files, wants)
}

/// Reads a fixture, less the files that have `part` in their paths.
fn read_without(scenario: &str, part: &str) -> Reading {
    let mut files = Files::new();
    for entry in walk(&home(scenario), 8).entries.into_iter().filter(|entry| !entry.is_folder) {
        let name = entry.path.strip_prefix(home(scenario)).unwrap().to_str().unwrap();
        if !name.contains(part) {
            files.insert(name.to_owned(), fs::read_to_string(&entry.path).unwrap());
        }
    }
    read_files(files)
}

fn folder(path: &str, metrics: Value, events: Vec<Value>) -> Files {
    let state =
        json!({"workspace": {"working_dir": "/shop"}, "stats": {"usage_to_metrics": metrics}});
    let mut files = Files::new();
    files.insert(format!("conversations/{path}/base_state.json"), state.to_string());
    for (index, mut event) in events.into_iter().enumerate() {
        let id = Key::new(path).nth(index as u64).to_string();
        let name = format!("conversations/{path}/events/event-{index:05}-{id}.json");
        event["id"] = id.into();
        if event["timestamp"].is_null() {
            event["timestamp"] = "2026-09-14T09:00:00.000000".into();
        }
        files.insert(name, event.to_string());
    }
    files
}

/// An entry of the state, from the id and the output of each call.
fn metrics(calls: &[(&str, u64)]) -> Value {
    let mut latencies = Vec::new();
    let mut usages = Vec::new();
    for (id, output) in calls {
        latencies.push(json!({"response_id": id, "latency": 1.5}));
        usages.push(json!({
            "response_id": id, "prompt_tokens": 1000, "completion_tokens": output,
            "cache_read_tokens": 0, "cache_write_tokens": 0,
        }));
    }
    json!({"response_latencies": latencies, "token_usages": usages})
}

fn reply(id: &str) -> Value {
    let message = json!({"content": [{"text": "done"}]});
    json!({"kind": "MessageEvent", "source": "agent", "llm_message": message, "llm_response_id": id})
}

fn at(local_time: &str, mut event: Value) -> Value {
    event["timestamp"] = local_time.into();
    event
}

fn cost(time: &str) -> Value {
    json!({"cost": 0.25, "timestamp": Timestamp::parse(time).unwrap().millis() / 1000})
}

/// What `pick` takes from the events that a host counts.
fn pick<'r, T>(reading: &'r Reading, pick: impl FnMut(Seen<'r>) -> Option<T>) -> Vec<T> {
    reading.counted().into_iter().filter_map(pick).collect()
}

/// All but the note on the time zone, which every session without a cost has.
fn problems(reading: &Reading) -> Vec<Problem<'_>> {
    reading.problems().into_iter().filter(|problem| problem.code != Code::Assumption).collect()
}

fn responses(reading: &Reading) -> Vec<ModelResponse<'_>> {
    pick(reading, |seen| match seen.event.body {
        Body::ModelResponse(response) => Some(response),
        _ => None,
    })
}

fn outputs(reading: &Reading) -> Vec<Option<u64>> {
    responses(reading).iter().map(|response| response.usage.output).collect()
}

fn call_keys(reading: &Reading) -> Vec<Key> {
    let mut keys =
        pick(reading, |it| (it.event.body.tag() == "model_response").then_some(it.event.key));
    keys.sort();
    keys
}

fn outcomes(reading: &Reading) -> Vec<(Status, Option<i64>)> {
    pick(reading, |seen| match seen.event.body {
        Body::ToolResult(result) => Some((result.status, result.exit_code)),
        _ => None,
    })
}

fn causes(reading: &Reading) -> Vec<String> {
    problems(reading).into_iter().filter_map(|problem| problem.cause.map(String::from)).collect()
}

#[test]
fn every_fixture_conforms_and_only_its_state_files_are_identified() {
    for scenario in ["basic", "compaction", "failures", "fork", "stopped", "subagents"] {
        conformance::check_counting::<OpenHands>(home(scenario), |_, _| Some(1));
        conformance::check_damaged::<OpenHands>(home(scenario));
        for entry in walk(&home(scenario), 8).entries {
            let sources = OpenHands::identify(&entry.path).len();
            assert_eq!(sources, usize::from(entry.name() == "base_state.json"), "{entry:?}");
        }
    }
}

#[test]
fn the_actions_of_one_reply_are_one_call_whose_prompt_includes_both_cache_lanes() {
    let reading = read("basic");
    let responses = responses(&reading);
    assert_eq!(responses.len(), 3);
    let usage = Usage::new().input(Some(300_u64)).output(Some(100_u64)).cache_read(Some(600_u64));
    assert_eq!(responses[0].usage, usage.cache_creation(Some(100_u64)));
    assert_eq!(responses[0].provider.as_deref(), Some("anthropic"));
    assert_eq!(responses[0].model.as_deref(), Some("claude-sonnet-4-5"));
    assert_eq!(responses[0].recorded_usd, Amount::new(0.01));
    assert_eq!(responses[0].stated_total, Some(1100));
}

#[test]
fn the_file_editor_reads_or_edits_by_its_command() {
    let reading = read("basic");
    let calls = pick(&reading, |seen| match seen.event.body {
        Body::ToolCall(call) => Some((call.kind, call.file_path)),
        _ => None,
    });
    let cart = Some("/home/dev/shop/cart.py".into());
    assert_eq!(
        calls,
        [(ToolKind::Read, cart.clone()), (ToolKind::Execute, None), (ToolKind::Edit, cart)]
    );
}

#[test]
fn errors_exits_and_refusals_fail_and_a_running_command_has_no_status() {
    let failed = (Status::Failed, None);
    assert_eq!(outcomes(&read("failures")), [(Status::Failed, Some(2)), failed, failed, failed]);
    assert_eq!(outcomes(&read("stopped")), [failed, failed, (Status::Unobserved, None)]);
}

#[test]
fn what_the_harness_writes_in_the_name_of_the_user_is_no_prompt() {
    let origins = pick(&read("stopped"), |seen| match seen.event.body {
        Body::UserMessage(message) => Some(message.origin),
        _ => None,
    });
    assert_eq!(origins, [Origin::Human, Origin::Harness, Origin::Harness]);
}

#[test]
fn the_call_that_writes_a_summary_is_outside_the_conversation() {
    let purposes: Vec<_> = responses(&read("compaction")).iter().map(|it| it.purpose).collect();
    assert_eq!(purposes, [None, Some(Purpose::Compaction), None]);
}

#[test]
fn each_time_takes_its_zone_from_the_nearest_cost() {
    let started = read("basic").sources().next().unwrap().started;
    assert_eq!(started, Timestamp::parse("2026-09-14T09:00:05.250Z"));

    let mut agent = metrics(&[("a", 1), ("b", 1)]);
    agent["costs"] = json!([cost("2026-09-14T09:00:00Z"), cost("2026-09-20T09:00:00Z")]);
    let pause = json!({"kind": "PauseEvent"});
    let events = vec![
        at("2026-09-14T14:45:01", reply("a")),
        at("2026-09-20T01:59:00", pause),
        at("2026-09-20T02:00:01", reply("b")),
    ];
    let reading = read_files(folder("one", json!({"agent": agent}), events));
    let mut times = pick(&reading, |seen| Some(seen.event.time?.to_string()));
    times.dedup();
    assert_eq!(
        times,
        ["2026-09-14T09:00:01.000Z", "2026-09-20T08:59:00.000Z", "2026-09-20T09:00:01.000Z"]
    );
}

#[test]
fn times_that_are_taken_to_be_utc_give_one_note() {
    let notes = |agent: Value| {
        let events = vec![reply("a"), json!({"kind": "PauseEvent"})];
        let reading = read_files(folder("one", json!({"agent": agent}), events));
        reading.problems().iter().filter(|problem| problem.code == Code::Assumption).count()
    };
    let mut agent = metrics(&[("a", 1)]);
    assert_eq!(notes(agent.clone()), 1);
    agent["costs"] = json!([cost("2026-09-14T07:00:00Z")]);
    assert_eq!(notes(agent), 0);
}

#[test]
fn costs_are_reported_apart_if_some_call_has_none() {
    let mut agent = metrics(&[("a", 1), ("b", 1)]);
    agent["costs"] = json!([cost("2026-09-14T09:00:00Z")]);
    let reading = read_files(folder("one", json!({"agent": agent}), vec![reply("a"), reply("b")]));
    let costs = pick(&reading, |seen| match seen.event.body {
        Body::CostReport(report) => Some(report.recorded_usd.to_f64()),
        Body::ModelResponse(response) => response.recorded_usd.map(|_| f64::NAN),
        _ => None,
    });
    assert_eq!(costs, [0.25]);
    assert_eq!(reading.retractions().len(), 2);
}

#[test]
fn subagents_with_the_same_task_id_are_joined_to_their_own_calls() {
    let reading = read("subagents");
    let links = pick(&reading, |seen| match seen.event.body {
        Body::SessionMeta(meta) => {
            Some(format!("{} {}", &seen.scope?.agent_id?[..8], meta.parent_call_id?))
        }
        _ => None,
    });
    assert_eq!(links, ["5b000002 call-9a4e0000-2", "5b000001 call-9a4e0000-5"]);
    assert_eq!(outputs(&reading), [Some(100); 5]);
    assert_eq!(problems(&reading), []);
}

#[test]
fn a_subagent_whose_folder_is_gone_is_counted_from_its_parent_or_else_reported() {
    let repeated = read_without("subagents", "5b000001");
    assert_eq!(call_keys(&repeated), call_keys(&read("subagents")));
    assert_eq!(outputs(&repeated), [Some(100); 5]);

    let overwritten = read_without("subagents", "5b000002");
    assert_eq!(outputs(&overwritten), [Some(100); 4]);
    assert_eq!(causes(&overwritten), ["the folder of a subagent"]);
}

#[test]
fn a_fork_counts_what_it_copied_only_once_its_parent_is_gone_and_then_without_usage() {
    assert_eq!(outputs(&read("fork")), [Some(100); 3]);
    let alone = read_without("fork", "f0000002000");
    assert_eq!(outputs(&alone), [None, None, Some(100)]);
    assert_eq!(call_keys(&alone), call_keys(&read("fork")));
}

#[test]
fn replies_that_are_not_in_the_state_yet_are_gaps_under_their_final_keys() {
    let early = read_without("basic", "base_state");
    assert_eq!(outputs(&early), [None; 3]);
    assert_eq!(problems(&early).iter().filter(|it| it.lack == Some(Lack::Usage)).count(), 3);
    assert_eq!(call_keys(&early), call_keys(&read("basic")));
}

#[test]
fn missing_events_are_reported_and_lose_no_tokens() {
    for part in ["event-00005", "event-"] {
        let reading = read_without("basic", part);
        assert_eq!(outputs(&reading), [Some(100); 3]);
        assert_eq!(causes(&reading), ["some events of a session"]);
    }
}

#[test]
fn a_renamed_count_and_a_new_kind_of_event_warn() {
    let agent = metrics(&[("a", 1)]).to_string().replace("completion_tokens", "output_tokens");
    let agent: Value = agent.parse().unwrap();
    let events = vec![reply("a"), json!({"kind": "NewEvent"})];
    let reading = read_files(folder("one", json!({"agent": agent}), events));
    let codes: Vec<_> = problems(&reading).iter().map(|problem| problem.code).collect();
    assert_eq!(codes, [Code::RenamedField, Code::UnknownType]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// A call is made at one of three depths, may have left no event, and may share its id with
    /// others of its agent. The innermost subagent's folder may be gone.
    #[test]
    fn every_call_counts_once(
        calls in prop::collection::vec((0..3_usize, 0..3_u8, 1..1000_u64, any::<bool>()), 0..12),
        has_innermost in any::<bool>(),
    ) {
        let ids: Vec<_> = calls.iter().map(|(depth, id, ..)| format!("{depth}-{id}")).collect();
        let mut files = Files::new();
        let paths = ["a", "a/subagents/b", "a/subagents/b/subagents/c"];
        for (depth, path) in paths.iter().enumerate().take(2 + usize::from(has_innermost)) {
            let mut own = Vec::new();
            let mut below = Vec::new();
            let mut events = vec![json!({"kind": "SystemPromptEvent"})];
            for (&(call_depth, _, output, has_event), id) in calls.iter().zip(&ids) {
                if call_depth == depth {
                    own.push((id.as_str(), output));
                    events.extend(has_event.then(|| reply(id)));
                } else if call_depth > depth {
                    below.push((id.as_str(), output));
                }
            }
            let state = json!({"agent": metrics(&own), "task:task_00000001": metrics(&below)});
            files.extend(folder(path, state, events));
        }
        let mut expected: Vec<_> = calls.iter().map(|call| Some(call.2)).collect();
        let mut counted = outputs(&read_files(files));
        expected.sort();
        counted.sort();
        prop_assert_eq!(counted, expected);
    }
}
