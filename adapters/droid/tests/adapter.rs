//! What the adapter makes of the fixtures, and of sessions that are written here.

use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::{self, Reading};
use harnesslens_adapter_api::event::{Body, Origin, Status};
use harnesslens_adapter_api::wire::Code;
use harnesslens_adapter_api::{Adapter, Lack, Timestamp, Wants, walk};
use harnesslens_droid::Droid;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");

type File = (PathBuf, String);

fn home(scenario: &str) -> PathBuf {
    Path::new(FIXTURES).join("droid").join(scenario).join("home/.factory")
}

fn fixture(scenario: &str) -> Reading {
    Reading::of::<Droid>(home(scenario), Wants::everything())
}

fn read(files: impl IntoIterator<Item = File>) -> Reading {
    Reading::of_files::<Droid>(files, Wants::everything())
}

/// Its messages get ids and times from their positions.
fn transcript(id: &str, mut start: Value, messages: &[Value]) -> File {
    start["type"] = "session_start".into();
    start["id"] = id.into();
    let mut text = format!("{start}\n");
    for (index, message) in messages.iter().enumerate() {
        let time = format!("2026-09-14T09:00:{index:02}.000Z");
        let id = index.to_string();
        let line = json!({"type": "message", "id": id, "timestamp": time, "message": message});
        text += &format!("{line}\n");
    }
    (format!("sessions/shop/{id}.jsonl").into(), text)
}

fn settings(id: &str, output: u64, subagents: Value) -> File {
    let tokens = json!({
        "inputTokens": 0, "outputTokens": output, "cacheReadTokens": 0, "cacheCreationTokens": 0,
    });
    let text = json!({"tokenUsage": tokens, "childInclusiveTokenUsageBySessionId": subagents});
    (format!("sessions/shop/{id}.settings.json").into(), text.to_string())
}

fn session(messages: &[Value], output: u64) -> [File; 2] {
    [transcript("one", json!({}), messages), settings("one", output, json!({}))]
}

fn reply(model: &str) -> Value {
    json!({"role": "assistant", "content": [], "modelId": model})
}

/// What `pick` takes from the bodies of the events that a host counts.
fn counted<'r, T>(reading: &'r Reading, pick: fn(Body<'r>) -> Option<T>) -> Vec<T> {
    reading.counted().into_iter().filter_map(|seen| pick(seen.event.body)).collect()
}

/// The model and output of each total.
fn totals(reading: &Reading) -> Vec<(Option<String>, u64)> {
    counted(reading, |body| match body {
        Body::UsageReport(report) => Some((report.model.map(String::from), report.usage.output?)),
        _ => None,
    })
}

fn endings(reading: &Reading) -> Vec<(Status, Option<i64>)> {
    counted(reading, |body| match body {
        Body::ToolResult(result) => Some((result.status, result.exit_code)),
        _ => None,
    })
}

fn count(reading: &Reading, tag: &str) -> usize {
    reading.counted().iter().filter(|seen| seen.event.body.tag() == tag).count()
}

fn lacks(reading: &Reading) -> Vec<Option<Lack>> {
    reading.problems().iter().map(|problem| problem.lack).collect()
}

#[test]
fn every_fixture_conforms() {
    for scenario in walk(&Path::new(FIXTURES).join("droid"), 1).entries {
        conformance::check::<Droid>(home(scenario.name()));
        conformance::check_damaged::<Droid>(home(scenario.name()));
    }
}

#[test]
fn only_transcripts_are_identified() {
    for file in walk(Path::new(FIXTURES), 12).entries.iter().filter(|it| !it.is_folder) {
        let is_ours = file.path.starts_with(Path::new(FIXTURES).join("droid"))
            && file.name().ends_with(".jsonl");
        assert_eq!(!Droid::identify(&file.path).is_empty(), is_ours, "{:?}", file.path);
    }
}

#[test]
fn a_named_transcript_brings_its_subagents_at_any_depth() {
    let sources = Droid::identify(&home("subagents").join("sessions/-home-dev-shop/lead.jsonl"));
    let sessions: Vec<_> = sources.iter().map(|source| source.session_id.as_deref()).collect();
    assert_eq!(sessions, [Some("lead"); 3]);
}

#[test]
fn subagents_name_their_callers_and_have_their_own_totals() {
    let reading = fixture("subagents");
    let links = counted(&reading, |body| match body {
        Body::SessionMeta(meta) => Some((meta.parent_call_id?, meta.parent_agent_id)),
        _ => None,
    });
    assert_eq!(links, [("outer".into(), None), ("inner".into(), Some("scout".into()))]);
    assert_eq!(totals(&reading).iter().map(|it| it.1).collect::<Vec<_>>(), [200, 200, 100]);
}

#[test]
fn failures_have_their_exit_code() {
    let plain = (Status::Failed, None);
    assert_eq!(endings(&fixture("failures")), [(Status::Failed, Some(3)), plain, plain, plain]);
}

#[test]
fn a_file_that_quotes_an_exit_code_is_no_failure() {
    assert_eq!(endings(&fixture("basic")), [(Status::Ok, None); 3]);
}

#[test]
fn what_a_script_runs_is_no_call() {
    let reading = fixture("basic");
    assert_eq!((count(&reading, "model_response"), count(&reading, "tool_call")), (3, 3));
}

#[test]
fn the_branch_is_read_without_its_upstream() {
    let reading = fixture("basic");
    let branches = counted(&reading, |body| match body {
        Body::SessionMeta(meta) => meta.branch,
        _ => None,
    });
    assert_eq!(branches, ["main"]);
}

#[test]
fn context_inside_a_turn_is_no_prompt() {
    let context = json!({"type": "text", "text": "<system-reminder>Today.</system-reminder>"});
    let typed = json!({"type": "text", "text": "Fix the cart."});
    let turns = [json!([context, typed]), json!([context])];
    let reading = read(session(&turns.map(|it| json!({"role": "user", "content": it})), 0));
    let origins = counted(&reading, |body| match body {
        Body::UserMessage(message) => Some(message.origin),
        _ => None,
    });
    assert_eq!(origins, [Origin::Human]);
}

#[test]
fn a_total_has_a_model_only_if_every_reply_has_that_one() {
    assert_eq!(totals(&read(session(&[reply("a"), reply("a")], 50))), [(Some("a".into()), 50)]);
    let mixed = read(session(&[reply("a"), reply("b")], 50));
    assert_eq!((totals(&mixed), lacks(&mixed)), (vec![(None, 50)], vec![]));
}

#[test]
fn a_total_keeps_its_key_and_time_as_it_grows() {
    let identity = |replies: &[Value], output| {
        let reading = read(session(replies, output));
        let report = reading.events().pop().unwrap().event;
        assert_eq!(report.body.tag(), "usage_report");
        (report.key, report.time)
    };
    assert_eq!(identity(&[reply("a")], 10), identity(&[reply("a"), reply("a")], 20));
}

#[test]
fn a_total_spans_its_own_replies_and_summaries() {
    let start = json!({"parent": "gone", "forkedAtMessageId": "0"});
    let mut fork = transcript("fork", start, &[reply("a"), reply("a"), reply("a")]);
    fork.1 += r#"{"type":"compaction_state","id":"3","timestamp":"2026-09-15T10:00:00Z"}"#;
    let reading = read([fork, settings("fork", 10, json!({}))]);
    let spans = counted(&reading, |body| match body {
        Body::UsageReport(report) => Some([report.span_start, report.span_end]),
        _ => None,
    });
    assert_eq!(spans, [["2026-09-14T09:00:01Z", "2026-09-15T10:00:00Z"].map(Timestamp::parse)]);
}

#[test]
fn a_patch_names_all_its_files() {
    let patch = "*** Begin Patch\n*** Update File: a.py\n+x\n*** Add File: b.py\n*** End Patch";
    let call =
        json!({"type": "tool_use", "id": "1", "name": "ApplyPatch", "input": {"input": patch}});
    let reading = read(session(&[json!({"role": "assistant", "content": [call]})], 10));
    let files = counted(&reading, |body| match body {
        Body::ToolCall(call) => Some((call.file_path?, call.other_paths)),
        _ => None,
    });
    assert_eq!(files, [("a.py".into(), vec!["b.py".into()])]);
}

#[test]
fn a_fork_dates_from_its_first_line_of_its_own() {
    let started = fixture("fork").sources().last().unwrap().started;
    assert_eq!(started, Timestamp::parse("2026-09-14T09:01:40Z"));
}

#[test]
fn copied_replies_are_not_in_a_forks_total() {
    let start = json!({"parent": "gone", "forkedAtMessageId": "0"});
    let fork = transcript("fork", start, &[reply("a"), reply("b")]);
    let reading = read([fork, settings("fork", 10, json!({}))]);
    assert_eq!(totals(&reading), [(Some("b".into()), 10)]);
    assert_eq!(lacks(&reading), [Some(Lack::Usage)]);
}

#[test]
fn each_missing_file_is_reported() {
    let [transcript, total] = session(&[reply("a")], 10);
    assert_eq!(lacks(&read([transcript.clone()])), [Some(Lack::Usage)]);

    let total_alone = read([total]);
    assert_eq!((totals(&total_alone), lacks(&total_alone)), (vec![(None, 10)], vec![None]));

    let with_subagent = settings("one", 10, json!({"gone": {"outputTokens": 5}}));
    assert_eq!(lacks(&read([transcript, with_subagent])), [Some(Lack::Call)]);
}

#[test]
fn a_renamed_count_warns() {
    let mut files = session(&[reply("a")], 10);
    files[1].1 = files[1].1.replace("cacheReadTokens", "cachedTokens");
    let codes: Vec<_> = read(files).problems().iter().map(|problem| problem.code).collect();
    assert_eq!(codes, [Code::RenamedField]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_chain_of_forks_counts_each_reply_and_total_once(
        own_replies in prop::collection::vec(1..5_usize, 1..5),
    ) {
        let mut files = Vec::new();
        let mut replies = 0;
        for (number, own) in own_replies.into_iter().enumerate() {
            let start = match number {
                0 => json!({}),
                _ => json!({
                    "parent": format!("s{}", number - 1),
                    "forkedAtMessageId": (replies - 1).to_string(),
                }),
            };
            replies += own;
            files.push(transcript(&format!("s{number}"), start, &vec![reply("a"); replies]));
            files.push(settings(&format!("s{number}"), 10 * own as u64, json!({})));
        }
        let reading = read(files);
        prop_assert_eq!(count(&reading, "model_response"), replies);
        prop_assert_eq!(totals(&reading).iter().map(|it| it.1).sum::<u64>(), 10 * replies as u64);
    }
}
