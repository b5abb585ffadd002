//! What the adapter makes of the homes in `fixtures/antigravity`, and of generated conversations.

use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::{self, Reading};
use harnesslens_adapter_api::event::{Body, Origin, Purpose, Status, ToolKind};
use harnesslens_adapter_api::wire::Code;
use harnesslens_adapter_api::{Adapter, Lack, Timestamp, Usage, Wants};
use harnesslens_antigravity::Antigravity;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

const FULL: &str = ".system_generated/logs/transcript_full.jsonl";

fn fixtures() -> PathBuf {
    std::path::absolute(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/antigravity")).unwrap()
}

/// Whichever of the three homes the scenario has.
fn home(scenario: impl AsRef<Path>) -> PathBuf {
    let user = fixtures().join(scenario).join("home");
    let homes = Antigravity::manifest().homes.into_iter();
    homes.map(|home| user.join(home.default)).find(|home| home.exists()).unwrap()
}

fn transcript(scenario: &str, id: &str) -> PathBuf {
    home(scenario).join("brain").join(id).join(FULL)
}

fn read(scenario: &str) -> Reading {
    Reading::of::<Antigravity>(home(scenario), Wants::everything())
}

fn read_conversations(conversations: &[(&str, String)]) -> Reading {
    read_files(conversations.iter().map(|(id, text)| (format!("brain/{id}/{FULL}"), text.clone())))
}

fn read_files(files: impl IntoIterator<Item = (String, String)>) -> Reading {
    Reading::of_files::<Antigravity>(files, Wants::everything())
}

fn read_basic_with(old: &str, new: &str) -> Reading {
    let text = fs::read_to_string(transcript("basic", "basic")).unwrap();
    read_conversations(&[("basic", text.replacen(old, new, 1))])
}

/// The bodies of one kind, in order.
macro_rules! all {
    ($kind:ident in $reading:expr) => {
        $reading.events().into_iter().filter_map(|seen| match seen.event.body {
            Body::$kind(body) => Some(body),
            _ => None,
        })
    };
}

fn codes(reading: &Reading) -> Vec<Code> {
    reading.problems().iter().map(|problem| problem.code).collect()
}

/// Each result as its call, status and exit code.
fn outcomes(reading: &Reading) -> Vec<String> {
    let results = all!(ToolResult in reading);
    results.map(|r| format!("{} {:?} {:?}", r.call_id, r.status, r.exit_code)).collect()
}

/// Each conversation as its session, agent, parent agent, call and type.
fn origins(reading: &Reading) -> Vec<String> {
    let origin = |seen: conformance::Seen<'_>| {
        let (Body::SessionMeta(meta), Some(scope)) = (seen.event.body, seen.scope) else {
            return None;
        };
        let names = [scope.agent_id, meta.parent_agent_id, meta.parent_call_id, meta.agent_type];
        let names = names.map(|name| name.map_or("-".into(), String::from));
        Some(format!("{} {}", scope.session_id, names.join(" ")))
    };
    reading.events().into_iter().filter_map(origin).collect()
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
    for scenario in fs::read_dir(fixtures()).unwrap() {
        let home = home(scenario.unwrap().file_name());
        conformance::check::<Antigravity>(&home);
        conformance::check_damaged::<Antigravity>(&home);
    }
}

#[test]
fn the_manifest_claims_no_validated_release() {
    assert_eq!(Antigravity::manifest().last_validated, None);
}

#[test]
fn steps_that_are_on_disk_several_times_are_read_once() {
    let reading = read("basic");
    let usage = Usage::new().input(Some(100_u64)).output(Some(10_u64)).cache_read(Some(1000_u64));
    assert_eq!(all!(ModelResponse in reading).map(|r| r.usage).collect::<Vec<_>>(), [usage; 3]);
    assert_eq!(reading.tallies().iter().map(|tally| tally.records).sum::<u64>(), 8);
    assert_eq!(codes(&reading), []);
}

#[test]
fn a_prompt_is_the_request_alone_and_a_hook_is_not_human() {
    let reading = read("basic");
    let origins: Vec<_> = all!(UserMessage in reading).map(|message| message.origin).collect();
    assert_eq!(origins, [Origin::Human, Origin::Harness]);
    let prompt = reading.events().into_iter().find(|seen| seen.event.body.is_human_prompt());
    let text = prompt.unwrap().event.text.unwrap();
    assert!(text.starts_with("SECRET_PROMPT") && text.decode().ends_with("adds up."));
}

#[test]
fn a_result_is_timed_by_its_header() {
    let reading = read("basic");
    let result = reading.events().into_iter().find(|seen| seen.event.body.tag() == "tool_result");
    assert_eq!(result.unwrap().event.time, Timestamp::parse("2026-09-02T09:00:08Z"));
    assert_eq!(all!(ToolResult in reading).next().unwrap().duration_ms, Some(2000));
}

#[test]
fn exits_errors_and_rejections_fail_but_quoted_exits_and_quota_errors_do_not() {
    let expected = [
        "step-1.0 Failed Some(3)",
        "step-1.1 Failed None",
        "step-1.2 Failed None",
        "step-1.3 Failed None",
        "step-6.0 Ok Some(0)",
        "step-6.1 Ok None",
    ];
    assert_eq!(outcomes(&read("failures")), expected);
}

#[test]
fn older_ways_to_record_an_exit_are_read_across_a_stray_checkpoint() {
    let expected = ["step-4.0 Failed Some(2)", "step-4.1 Ok Some(0)", "step-4.2 Failed Some(4)"];
    assert_eq!(outcomes(&read("older-build")), expected);
}

#[test]
fn an_older_build_has_no_usage_and_takes_its_model_from_the_settings() {
    let reading = read("older-build");
    assert!(all!(ModelResponse in reading).all(|response| response.usage == Usage::new()));
    let models: Vec<_> = all!(ModelResponse in reading).filter_map(|r| r.model).collect();
    assert_eq!(models, ["Model A 1.5 (High)", "Model B 2.0 (Low)"]);
    assert_eq!(lacks(&reading), vec![Lack::Usage; all!(ModelResponse in reading).count()]);
}

#[test]
fn an_edit_by_the_user_is_an_action_and_no_result() {
    let kinds: Vec<_> = all!(System in read("older-build")).filter_map(|s| s.tool_kind).collect();
    assert_eq!(kinds, [ToolKind::Edit]);
}

#[test]
fn a_renamed_or_retyped_usage_key_is_reported() {
    assert_eq!(codes(&read_basic_with("cache_read_tokens", "cached")), [Code::RenamedField]);
    let retyped = read_basic_with(r#""output_tokens":10"#, r#""output_tokens":"10""#);
    assert_eq!(codes(&retyped), [Code::RetypedField]);
}

#[test]
fn a_result_of_an_unknown_type_warns_and_still_answers_its_call() {
    let reading = read_basic_with("GENERIC", "NEW_TOOL");
    assert_eq!(codes(&reading), [Code::UnknownType]);
    assert_eq!(outcomes(&reading)[0], "step-1.0 Ok None");
}

#[test]
fn checkpoint_zero_is_a_call_but_no_compaction() {
    let reading = read("compaction");
    assert_eq!(all!(Compaction in reading).count(), 2);
    let purposes: Vec<_> = all!(ModelResponse in reading).filter_map(|r| r.purpose).collect();
    assert_eq!(purposes, [Purpose::Other, Purpose::Compaction, Purpose::Compaction]);
}

#[test]
fn pairing_survives_holes_rewinds_rewrites_and_late_lines() {
    let reading = read("rewind");
    let calls: Vec<_> = all!(ToolCall in reading).map(|call| call.call_id).collect();
    assert_eq!(calls, ["step-1.0", "step-1.1", "step-6.0", "step-6r1.0", "step-8.0"]);
    assert_eq!(outcomes(&reading), ["step-1.1 Ok None", "step-6r1.0 Ok None", "step-8.0 Ok None"]);
}

#[test]
fn a_background_command_has_one_result_which_is_its_end() {
    let expected = ["step-1.1 Ok Some(0)", "step-1.0 Failed Some(1)", "step-1.2 Unobserved None"];
    assert_eq!(outcomes(&read("background")), expected);
}

#[test]
fn the_short_transcript_supplies_what_the_full_one_lacks() {
    let reading = read("short-transcript");
    assert_eq!(outcomes(&reading), ["step-1.0 Failed Some(1)", "step-1.0 Ok None"]);
    let calls: Vec<_> = all!(ToolCall in reading).collect();
    assert_eq!(calls[0].command.as_ref().unwrap().decode(), "pytest # SECRET_TOOLIN");
    assert_eq!(calls[1].file_path.as_deref(), Some("/home/dev/shop/cart.py"));
    assert_eq!(all!(ModelResponse in reading).count(), 4);
}

#[test]
fn subagents_attach_to_their_root_by_mail_result_or_note() {
    let reading = read("subagents");
    let expected = [
        "root - - - -",
        "root by-mail - step-1.0 research",
        "root grandchild by-mail step-1.0 deep",
        "root by-result - step-1.0 review",
        "root by-note by-result - -",
        "unrelated - - - -",
    ];
    assert_eq!(origins(&reading), expected);
    assert_eq!(all!(UserMessage in reading).filter(|m| m.origin == Origin::Agent).count(), 4);
}

#[test]
fn a_deleted_child_is_missed_and_a_deleted_parent_still_names_the_session() {
    let reading = read("missing-relatives");
    assert_eq!(codes(&reading), [Code::NotRecorded]);
    assert_eq!(origins(&reading)[1], "00000000-0000-4000-8000-000000000001 orphan - - -");
}

#[test]
fn conversations_that_name_each_other_are_each_read_once() {
    let from = |sender: &str| {
        let content = format!("[Message] sender={sender} content=Go.");
        json!({"step_index": 0, "source": "SYSTEM", "type": "SYSTEM_MESSAGE", "content": content})
    };
    let reading = read_conversations(&[("a", from("b").to_string()), ("b", from("a").to_string())]);
    assert_eq!(origins(&reading), ["a - - - -", "a b - - -"]);
}

#[test]
fn workspaces_come_from_the_history_as_paths() {
    let reading = read("workspaces");
    let paths: Vec<_> = all!(SessionMeta in reading).flat_map(|meta| meta.workspaces).collect();
    let windows = [r"c:\Users\dev\shop", r"\\files\dev\shop"];
    assert_eq!(paths, ["/home/dev/shop/café 100%", windows[0], windows[1], "/home/dev/shop-other"]);
}

#[test]
fn a_named_transcript_brings_its_family_and_knows_its_root() {
    let named = Antigravity::identify(&transcript("subagents", "root"));
    assert_eq!(named.first(), read("subagents").sources().next());
    let deep = Antigravity::identify(&transcript("subagents", "grandchild"));
    assert_eq!(deep[0].session_id.as_deref(), Some("root"));
}

#[test]
fn a_loose_transcript_is_identified_past_damage_or_drift_and_a_history_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("stdin.jsonl");
    fs::copy(transcript("damaged", "damaged"), &file).unwrap();
    assert_eq!(Antigravity::identify(&file).len(), 1);
    fs::write(&file, r#"{"step_index": "0", "type": "USER_INPUT"}"#).unwrap();
    assert_eq!(Antigravity::identify(&file).len(), 1);
    assert_eq!(Antigravity::identify(&home("basic").join("history.jsonl")), []);
}

#[test]
fn cancelled_calls_fail_and_their_once_unknown_rows_are_retracted() {
    let reading = Reading::of::<Antigravity>(home("cancelled"), with_retractions());
    let statuses: Vec<_> = all!(ToolResult in reading).map(|result| result.status).collect();
    assert_eq!(statuses[0], Status::Ok);
    assert_eq!(statuses[1..], [Status::Failed; 4]);
    assert_eq!(codes(&reading), []);
    let retracted: Vec<_> = reading.retractions().into_iter().map(|row| row.kind).collect();
    assert_eq!(retracted, ["unknown"; 3]);
}

#[test]
fn workspaces_come_from_the_caches_too() {
    let reading = read("index");
    let paths: Vec<_> = all!(SessionMeta in reading).flat_map(|it| it.workspaces).collect();
    assert_eq!(paths, ["/home/dev/shop/api", "/home/dev/blog", "/home/dev/shop"]);
}

#[test]
fn workspaces_come_from_the_database_of_summaries_if_it_has_them() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("brain/root").join(FULL);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::copy(transcript("subagents", "root"), file).unwrap();
    let path = folder.path().join("conversation_summaries.db");
    let write = |sql| rusqlite::Connection::open(&path).unwrap().execute_batch(sql).unwrap();
    let found = || {
        let reading = Reading::of::<Antigravity>(folder.path(), Wants::everything());
        let paths = all!(SessionMeta in reading).flat_map(|it| it.workspaces).map(String::from);
        paths.collect::<Vec<_>>()
    };

    write("CREATE TABLE conversation_summaries (conversation_id, title)");
    assert!(found().is_empty());

    write(
        r#"ALTER TABLE conversation_summaries ADD workspace_uris;
        INSERT INTO conversation_summaries VALUES ('loose', 'SECRET_TITLE', ''), ('new', '', NULL),
            ('root', 'SECRET_TITLE', '["file:///srv/caf%C3%A9", "file:///srv/api"]')"#,
    );
    assert_eq!(found(), ["/srv/café", "/srv/api"]);
}

#[test]
fn what_lies_below_a_cycle_joins_its_session_and_exports_learn_of_it() {
    let reading = Reading::of::<Antigravity>(home("cycle"), with_retractions());
    let family = ["first - - - -", "first second - - -", "first below second - -"];
    assert_eq!(origins(&reading)[..3], family);
    let former: Vec<_> = reading.former_scopes().into_iter().map(|it| it.session_id).collect();
    assert_eq!(former, ["below"]);
    let named = Antigravity::identify(&transcript("cycle", "second"));
    assert_eq!(named[0].session_id.as_deref(), Some("first"));
}

#[test]
fn a_transcript_without_its_start_says_so() {
    let step = |index| json!({"step_index": index, "type": "EPHEMERAL_MESSAGE"});
    let late = read_conversations(&[("late", step(7).to_string())]);
    assert_eq!(codes(&late), [Code::NotRecorded]);
    let disordered = read_conversations(&[("whole", format!("{}\n{}", step(7), step(0)))]);
    assert_eq!(codes(&disordered), []);
}

#[test]
fn a_note_links_a_subagent_whose_call_has_no_result() {
    let calls = json!([{"name": "invoke_subagent"}]);
    let call = json!({"step_index": 1, "type": "PLANNER_RESPONSE", "tool_calls": calls});
    let task = json!({"step_index": 0, "source": "USER_EXPLICIT", "type": "USER_INPUT"});
    let note = json!({"spawnStepIndex": 2, "subagentDescriptor": {"typeName": "review"}});
    let reading = read_files([
        (format!("brain/root/{FULL}"), call.to_string()),
        ("brain/root/.system_generated/subagents/child.json".into(), note.to_string()),
        (format!("brain/child/{FULL}"), task.to_string()),
    ]);
    assert_eq!(origins(&reading), ["root - - - -", "root child - step-1.0 review"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Each turn is a prompt, perhaps after a rewind, and a reply whose calls may go unanswered.
    /// A command and its result carry the same number, as its exit code.
    #[test]
    fn every_result_joins_its_own_call_whatever_is_missing_or_rewound(
        turns in prop::collection::vec((0..6_u64, prop::collection::vec(any::<bool>(), 0..4)), 1..8),
    ) {
        let (mut lines, mut index, mut answered) = (Vec::new(), 0_u64, 0);
        for (time, (rewind, calls)) in turns.iter().enumerate() {
            index = index.saturating_sub(*rewind);
            let number = |position: usize| time * 10 + position;
            let call = |at| json!({"name": "run_command", "args": {"CommandLine": number(at).to_string()}});
            let mut steps = vec![
                Some(json!({"source": "USER_EXPLICIT", "type": "USER_INPUT"})),
                Some(json!({"type": "PLANNER_RESPONSE", "tool_calls": Vec::from_iter((0..calls.len()).map(call))})),
            ];
            for (at, is_answered) in calls.iter().enumerate() {
                steps.push(is_answered.then(|| json!({"type": "GENERIC", "exit_code": number(at)})));
                answered += usize::from(*is_answered);
            }
            for step in steps {
                if let Some(mut step) = step {
                    (step["step_index"], step["created_at"]) = (json!(index), json!(time));
                    lines.push(step.to_string());
                }
                index += 1;
            }
        }
        let reading = read_conversations(&[("generated", lines.join("\n"))]);
        prop_assert_eq!(all!(ToolResult in reading).count(), answered);
        for result in all!(ToolResult in reading) {
            let call = all!(ToolCall in reading).find(|call| call.call_id == result.call_id);
            let number = call.unwrap().command.unwrap().decode().parse().ok();
            prop_assert_eq!(number, result.exit_code);
        }
    }
}
