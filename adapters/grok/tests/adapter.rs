//! What the adapter makes of the fixtures, and of sessions that are written here.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::{self, Reading};
use harnesslens_adapter_api::event::{Body, Status, ToolKind};
use harnesslens_adapter_api::wire::Code;
use harnesslens_adapter_api::{Adapter, Amount, Lack, Wants, walk};
use harnesslens_grok::Grok;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");

fn home(scenario: &str) -> PathBuf {
    Path::new(FIXTURES).join("grok").join(scenario).join("home/.grok")
}

fn read(scenario: &str) -> Reading {
    Reading::of::<Grok>(home(scenario), Wants::everything())
}

/// Reads a fixture without the files whose paths hold `gone`.
fn read_without(scenario: &str, gone: &str) -> Reading {
    let home = home(scenario);
    let files = walk(&home, 6).entries.into_iter().filter_map(|entry| {
        let name = entry.path.strip_prefix(&home).unwrap().to_str().unwrap().to_owned();
        Some((name, fs::read_to_string(&entry.path).ok()?)).filter(|(name, _)| !name.contains(gone))
    });
    Reading::of_files::<Grok>(files, Wants::everything())
}

/// The session `main` and its subagents, on one clock.
#[derive(Default)]
struct Sessions {
    ticks: u64,
    updates: BTreeMap<String, String>,
}

impl Sessions {
    fn add(&mut self, id: &str, turn: usize, kind: &str, mut update: Value) {
        self.ticks += 1;
        let time = 1_789_034_400_000 + self.ticks;
        update["sessionUpdate"] = kind.into();
        let meta = json!({"eventId": format!("{id}-1"), "agentTimestampMs": time,
            "promptId": turn.to_string(), "streamStartMs": time});
        let line = json!({"params": {"sessionId": id, "update": update, "_meta": meta}});
        *self.updates.entry(id.to_owned()).or_default() += &format!("{line}\n");
    }

    fn reply(&mut self, id: &str, turn: usize) {
        self.add(id, turn, "agent_message_chunk", json!({}));
    }

    fn spawn(&mut self, turn: usize, child: &str) {
        let update = json!({"child_session_id": child, "parent_prompt_id": turn.to_string()});
        self.add("main", turn, "subagent_spawned", update);
    }

    fn complete(&mut self, id: &str, turn: usize, usage: Value) {
        self.add(
            id,
            turn,
            "turn_completed",
            json!({"prompt_id": turn.to_string(), "usage": usage}),
        );
    }

    fn read(&self) -> Reading {
        let mut files = Vec::new();
        for (id, updates) in &self.updates {
            let kind = if id == "main" { "headless" } else { "subagent" };
            let summary =
                json!({"info": {"id": id, "cwd": "/home/dev/shop"}, "session_kind": kind});
            files.push((format!("sessions/shop/{id}/summary.json"), summary.to_string()));
            files.push((format!("sessions/shop/{id}/updates.jsonl"), updates.clone()));
            if id != "main" {
                files.push((format!("sessions/shop/main/subagents/{id}/meta.json"), "{}".into()));
            }
        }
        Reading::of_files::<Grok>(files, Wants::everything())
    }
}

fn usage(own_calls: u64, all_calls: u64, output: u64) -> Value {
    json!({"inputTokens": 0, "outputTokens": output, "cachedReadTokens": 0, "totalTokens": output,
        "modelCalls": all_calls, "numTurns": own_calls})
}

fn pick<'r, T>(reading: &'r Reading, pick: impl FnMut(Body<'r>) -> Option<T>) -> Vec<T> {
    reading.counted().into_iter().map(|seen| seen.event.body).filter_map(pick).collect()
}

fn count(reading: &Reading, tag: &str) -> usize {
    pick(reading, |body| (body.tag() == tag).then_some(())).len()
}

fn outputs(reading: &Reading) -> Vec<u64> {
    pick(reading, |body| if let Body::UsageReport(it) = body { it.usage.output } else { None })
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
        conformance::check::<Grok>(home(scenario));
        conformance::check_damaged::<Grok>(home(scenario));
        let truth = fs::read(home(scenario).join("../../truth.json")).unwrap();
        let truth: Value = serde_json::from_slice(&truth).unwrap();
        let reading = read(scenario);
        assert_eq!(truth["model_calls"], count(&reading, "model_response"), "{scenario}");
        assert_eq!(truth["usage"]["output"], outputs(&reading).iter().sum::<u64>(), "{scenario}");
        assert_eq!(truth["human_prompts"], prompts(&reading), "{scenario}");
        assert_eq!(truth["partial"], !codes(&reading).is_empty(), "{scenario}");
    }
}

#[test]
fn only_updates_are_identified() {
    for file in walk(Path::new(FIXTURES), 12).entries.iter().filter(|entry| !entry.is_folder) {
        let is_own = file.name() == "updates.jsonl";
        assert_eq!(Grok::identify(&file.path).len(), usize::from(is_own), "{:?}", file.path);
    }
}

#[test]
fn each_agent_has_its_own_tokens_at_any_depth() {
    // The innermost subagent, its parent, the one that outlives the turn, and the main agent's two.
    assert_eq!(outputs(&read("subagents")), [60, 60, 30, 90, 30]);
}

#[test]
fn a_recorded_cost_leaves_out_the_subagent() {
    let reading = read("fork");
    let costs = pick(&reading, |it| if let Body::UsageReport(it) = it { Some(it) } else { None });
    let costs: Vec<_> = costs.iter().map(|report| report.recorded_usd).collect();
    assert_eq!(costs, [0.001, 0.002, 0.002].map(Amount::new));
}

#[test]
fn a_fork_keeps_the_subagent_of_a_deleted_parent() {
    let reading = read_without("fork", "6a000008");
    assert_eq!(reading.sources().count(), 1);
    assert_eq!((outputs(&reading), codes(&reading)), (vec![30, 60, 60], vec![]));
}

#[test]
fn the_tokens_of_a_deleted_subagent_stay_in_its_parents_turn() {
    let reading = read_without("fork", "6a000009");
    assert_eq!(outputs(&reading), [90, 60]);
    assert!(codes(&reading).contains(&Code::NotRecorded));
}

#[test]
fn a_session_that_lacks_one_of_its_files_is_reported() {
    assert_eq!(codes(&read_without("basic", "summary.json")), [Code::NotRecorded]);
    assert_eq!(codes(&read_without("basic", "updates.jsonl")), [Code::UnreadableFile]);
}

#[test]
fn the_turns_that_a_resumed_subagent_copies_are_not_subtracted_again() {
    let mut sessions = Sessions::default();
    for (turn, child, own) in [(0, "first", 10), (1, "second", 20)] {
        sessions.reply("main", turn);
        sessions.spawn(turn, child);
        let copy = sessions.updates.get("first").cloned().unwrap_or_default();
        sessions.updates.insert(child.to_owned(), copy);
        sessions.reply(child, turn);
        sessions.complete(child, turn, usage(1, 1, own));
        sessions.complete("main", turn, usage(1, 2, 100 + own));
    }
    assert_eq!(outputs(&sessions.read()), [10, 100, 20, 100]);
}

#[test]
fn tools_have_their_kinds_and_failures_their_codes() {
    let reading = read("basic");
    let calls = pick(&reading, |it| if let Body::ToolCall(it) = it { Some(it) } else { None });
    let kinds: Vec<_> = calls.iter().map(|call| call.kind).collect();
    assert_eq!(kinds, [ToolKind::Read, ToolKind::Edit, ToolKind::Execute, ToolKind::Other]);
    assert_eq!(calls[1].file_path.as_deref(), Some("/home/dev/shop/cart.py"));
    assert_eq!(calls[3].mcp_server.as_deref(), Some("tracker"));
    let results = pick(&read("failures"), |body| match body {
        Body::ToolResult(it) if it.status == Status::Failed => Some((it.exit_code, it.status_code)),
        _ => None,
    });
    assert_eq!(results, [(Some(3), None), (None, None), (None, None), (None, Some(404))]);
}

#[test]
fn a_prompt_of_several_blocks_is_one_and_a_command_is_none() {
    let mut sessions = Sessions::default();
    let first = json!({"promptIndex": 0});
    for meta in [first.clone(), first, json!({"interjection": true}), json!({"hostTurn": true})] {
        let update = json!({"content": {"type": "text", "text": "SECRET_PROMPT"}, "_meta": meta});
        sessions.add("main", 0, "user_message_chunk", update);
    }
    sessions.add("main", 0, "tool_call", json!({"toolCallId": "c", "_meta": {"bash_mode": true}}));
    sessions.add("main", 0, "tool_call_update", json!({"toolCallId": "c", "status": "failed"}));
    let reading = sessions.read();
    assert_eq!(prompts(&reading), 2);
    assert_eq!(
        ["model_response", "tool_call", "tool_result"].map(|it| count(&reading, it)),
        [0; 3]
    );
}

#[test]
fn a_turn_that_never_ends_has_gaps_and_an_empty_reply_is_a_call() {
    let mut sessions = Sessions::default();
    sessions.reply("main", 0);
    sessions.reply("main", 1);
    sessions.complete("main", 1, usage(2, 2, 30));
    let reading = sessions.read();
    assert_eq!(count(&reading, "model_response"), 3);
    let lacks: Vec<_> = reading.problems().iter().map(|problem| problem.lack).collect();
    assert_eq!(lacks, [Some(Lack::Usage)]);
}

#[test]
fn a_renamed_count_a_wrong_total_and_an_unknown_update_are_reported() {
    let mut sessions = Sessions::default();
    sessions.complete("main", 0, json!({"inputTokens": 0, "output": 30, "cachedReadTokens": 0}));
    assert!(codes(&sessions.read()).contains(&Code::RenamedField));

    let mut sessions = Sessions::default();
    let mut wrong = usage(1, 1, 30);
    wrong["totalTokens"] = 40.into();
    sessions.complete("main", 0, wrong);
    sessions.add("main", 0, "novel", json!({}));
    assert_eq!(codes(&sessions.read()), [Code::NotRecorded, Code::UnknownType]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn tokens_count_once_whether_or_not_a_subagent_ends_within_its_turn(
        turns in prop::collection::vec(
            (1..1000_u64, prop::collection::vec((1..1000_u64, any::<bool>()), 0..4)),
            1..5,
        ),
    ) {
        let mut sessions = Sessions::default();
        let mut expected = Vec::new();
        for (turn, (own, subagents)) in turns.into_iter().enumerate() {
            let (mut calls, mut sum, mut late) = (1, own, Vec::new());
            sessions.reply("main", turn);
            for (index, (output, is_late)) in subagents.into_iter().enumerate() {
                let id = format!("sub{turn}x{index}");
                sessions.spawn(turn, &id);
                sessions.reply(&id, 0);
                expected.push(output);
                if is_late {
                    late.push((id, output));
                } else {
                    sessions.complete(&id, 0, usage(1, 1, output));
                    calls += 1;
                    sum += output;
                }
            }
            sessions.complete("main", turn, usage(1, calls, sum));
            expected.push(own);
            for (id, output) in late {
                sessions.complete(&id, 0, usage(1, 1, output));
            }
        }
        let reading = sessions.read();
        prop_assert_eq!(count(&reading, "model_response"), expected.len());
        prop_assert_eq!(outputs(&reading), expected);
        prop_assert_eq!(codes(&reading), []);
    }
}
