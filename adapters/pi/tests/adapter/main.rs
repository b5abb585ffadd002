//! The Pi adapter, on its fixtures and on files made from them.

mod cost;
mod subagent_files;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::{self, Reading};
use harnesslens_adapter_api::event::{Body, Purpose, Status, ToolKind};
use harnesslens_adapter_api::wire::Code;
use harnesslens_adapter_api::{Adapter, Lack, Usage, Wants};
use harnesslens_pi::Pi;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

macro_rules! bodies {
    ($reading:expr, $kind:ident) => {
        $reading.events().into_iter().filter_map(|seen| match seen.event.body {
            Body::$kind(body) => Some(body),
            _ => None,
        })
    };
}
use bodies;

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/pi")
}

fn wants() -> Wants {
    let mut wants = Wants::everything();
    wants.retractions = true;
    wants
}

fn read_home(home: &Path) -> Reading {
    Reading::of::<Pi>(home, wants())
}

fn read(scenario: &str) -> Reading {
    read_home(&fixtures().join(scenario).join("home/.pi/agent"))
}

/// The text of the `index`th oldest file of `scenario`.
fn transcript(scenario: &str, index: usize) -> String {
    fs::read_to_string(&*read(scenario).sources().nth(index).unwrap().path).unwrap()
}

fn read_files(files: &[String]) -> Reading {
    let numbered = files.iter().enumerate();
    let files = numbered.map(|(number, text)| (format!("sessions/{number}.jsonl"), text));
    Reading::of_files::<Pi>(files, wants())
}

fn problems(reading: &Reading) -> Vec<(Code, String)> {
    let problems = reading.problems().into_iter();
    problems.map(|problem| (problem.code, problem.subject.unwrap_or_default().into())).collect()
}

fn calls(reading: &Reading) -> usize {
    reading.counted().iter().filter(|seen| seen.event.body.tag() == "model_response").count()
}

fn usage(reading: &Reading) -> Usage {
    reading.counted().iter().fold(Usage::new(), |sum, seen| match &seen.event.body {
        Body::ModelResponse(response) => sum.plus(response.usage),
        Body::UsageReport(report) => sum.plus(report.usage),
        _ => sum,
    })
}

#[test]
fn every_fixture_conforms_and_adds_up_to_its_truth() {
    for scenario in fs::read_dir(fixtures()).unwrap().map(|entry| entry.unwrap().path()) {
        let home = scenario.join("home/.pi/agent");
        conformance::check::<Pi>(&home);
        conformance::check_damaged::<Pi>(&home);

        let truth = fs::read(scenario.join("truth.json")).unwrap();
        let (truth, reading) = (serde_json::from_slice::<Value>(&truth).unwrap(), read_home(&home));
        let lanes = usage(&reading).reasoning(None::<u64>).cache_creation_1h(None::<u64>);
        let prompts =
            reading.counted().iter().filter(|seen| seen.event.body.is_human_prompt()).count();
        let expected = json!([truth["usage"], truth["model_calls"], truth["human_prompts"]]);
        assert_eq!(json!([lanes, calls(&reading), prompts]), expected, "{scenario:?}");
        // The host tells that a session's own file is gone.
        let is_whole = truth["partial"] == false || scenario.ends_with("subagents-without-parent");
        assert_eq!(reading.problems().is_empty(), is_whole, "{scenario:?}");
    }
}

#[test]
fn a_reply_has_the_model_that_answered_its_duration_and_all_its_counts() {
    let reading = read("basic");
    let replies: Vec<_> = bodies!(reading, ModelResponse).collect();
    let facts: Vec<_> = replies.iter().map(|r| (r.model.as_deref(), r.duration_ms)).collect();
    assert_eq!(facts[..2], [(Some("coder-1-0901"), Some(900)), (Some("coder-1"), Some(1000))]);
    assert_eq!(
        (replies[0].usage.reasoning, replies[0].usage.cache_creation_1h),
        (Some(10), Some(20))
    );
}

#[test]
fn calls_name_their_file_skill_command_and_server() {
    let reading = read("basic");
    let [read, skill, edit, bash, mcp] = &bodies!(reading, ToolCall).collect::<Vec<_>>()[..] else {
        panic!("the fixture has five calls");
    };
    assert_eq!((read.kind, read.file_path.as_deref()), (ToolKind::Read, Some("cart.py")));
    assert_eq!([read.skill.as_deref(), skill.skill.as_deref()], [None, Some("tax-rules")]);
    assert_eq!((edit.kind, edit.response_id.as_deref()), (ToolKind::Edit, Some("resp_2")));
    assert_eq!(bash.command.as_ref().unwrap().decode(), "make test SECRET_TOOLIN");
    assert_eq!(mcp.mcp_server.as_deref(), Some("stock"));
}

#[test]
fn all_four_failures_fail_and_the_exit_code_comes_from_the_text() {
    let reading = read("failures");
    let results: Vec<_> = bodies!(reading, ToolResult).map(|r| (r.status, r.exit_code)).collect();
    assert_eq!(results, [Some(3), None, None, None].map(|code| (Status::Failed, code)));
}

#[test]
fn a_reused_call_id_is_numbered() {
    let reading = read_files(&[transcript("basic", 0).replace("call_edit", "call_read")]);
    let ids: Vec<_> = bodies!(reading, ToolResult).map(|result| result.call_id).collect();
    assert_eq!(ids[..3], ["call_read", "call_skill", "call_read#2"]);
}

#[test]
fn summary_calls_are_outside_the_conversation() {
    for (scenario, purpose) in [("compaction", Purpose::Compaction), ("branches", Purpose::Other)] {
        let purposes: Vec<_> =
            bodies!(read(scenario), ModelResponse).flat_map(|r| r.purpose).collect();
        assert_eq!(purposes, [purpose]);
    }
}

#[test]
fn usage_that_is_lacking_is_unobserved_and_makes_the_totals_partial() {
    let reading = read("unrecorded");
    assert_eq!(bodies!(reading, ModelResponse).next_back().unwrap().usage, Usage::new());
    let lacks: HashSet<_> = reading.problems().iter().map(|problem| problem.lack).collect();
    assert_eq!(lacks, HashSet::from([Some(Lack::Usage), Some(Lack::Call)]));
}

#[test]
fn an_aborted_call_lacks_its_final_output_count() {
    let aborted =
        transcript("basic", 0).replace(r#""stopReason":"stop""#, r#""stopReason":"aborted""#);
    let reading = read_files(&[aborted]);
    let lacks: Vec<_> = reading.problems().iter().map(|problem| problem.lack).collect();
    assert_eq!(lacks, [Some(Lack::Output)]);
}

#[test]
fn what_users_and_tools_do_by_themselves_is_no_tool_call() {
    let reading = read("extensions");
    let actions: Vec<_> =
        bodies!(reading, System).filter_map(|s| s.tool_kind.zip(s.status)).collect();
    assert_eq!(actions, [(ToolKind::Execute, Status::Failed), (ToolKind::Read, Status::Failed)]);
    assert_eq!(bodies!(reading, System).flat_map(|s| s.skill).collect::<Vec<_>>(), ["tax-rules"]);
    let bases: Vec<_> = bodies!(reading, UsageReport).map(|report| report.basis).collect();
    assert_eq!(bases, ["tool_result", "cache_warm"]);
}

#[test]
fn subagents_at_any_depth_name_their_parent_and_call() {
    let reading = read("subagents");
    let metas = reading.events().into_iter().filter_map(|seen| match seen.event.body {
        Body::SessionMeta(meta) => Some((seen.scope?.agent_id?, meta)),
        _ => None,
    });
    let [(left, first), (right, _), (deep, third)] = &metas.collect::<Vec<_>>()[..] else {
        panic!("three subagents ran");
    };
    assert_eq!(HashSet::from([left, right, deep]).len(), 3);
    assert_eq!(
        (first.parent_agent_id.as_ref(), first.agent_type.as_deref()),
        (None, Some("scout"))
    );
    assert_eq!(third.parent_agent_id.as_ref(), Some(right));
    assert_eq!(third.parent_call_id.as_deref(), Some("call_deep"));
    let children: Vec<_> = bodies!(reading, ToolResult).flat_map(|r| r.child_agent_id).collect();
    assert_eq!(children, [deep.clone(), left.clone()]);
}

#[test]
fn a_subagent_without_messages_counts_by_its_sum_or_is_partial() {
    let summed = transcript("fork", 0).replace(r#""messages":"#, r#""dropped":"#);
    let reading = read_files(std::slice::from_ref(&summed));
    assert_eq!((calls(&reading), usage(&reading).input), (2, Some(300)));

    let reading = read_files(&[summed.replace(
        r#"}],"usage":{"input":100,"output":30,"cacheRead":1000,"cacheWrite":0,"turns":1}"#,
        "}]",
    )]);
    assert_eq!(problems(&reading), [(Code::NotRecorded, String::new())]);
}

#[test]
fn a_fork_names_its_parent_and_shares_a_lineage_with_it() {
    let reading = read("fork");
    let [original, fork] = reading.sources().collect::<Vec<_>>()[..] else { panic!("two files") };
    assert!(fork.lineage.iter().any(|key| original.lineage.contains(key)));
    assert!(fork.copied_from_home.as_ref().unwrap().ends_with(".pi/agent"));
    let parents: Vec<_> = bodies!(reading, SessionMeta).flat_map(|m| m.parent_session_id).collect();
    assert_eq!(parents, ["original"]);
}

#[test]
fn the_copies_in_an_upgraded_fork_count_once_the_original_is_gone() {
    assert_eq!(calls(&read_files(&[transcript("older-formats", 1)])), 2);
}

#[test]
fn a_second_copy_of_a_file_without_ids_adds_nothing() {
    let reading = read_files(&[transcript("older-formats", 0), transcript("older-formats", 0)]);
    let results =
        reading.counted().iter().filter(|seen| seen.event.body.tag() == "tool_result").count();
    assert_eq!((calls(&reading), results), (1, 2));
}

#[test]
fn drift_is_named() {
    for (old, new, code, subject) in [
        (r#""input":100"#, r#""prompt":100"#, Code::RenamedField, "message.usage.input"),
        (r#""input":100"#, r#""input":"100""#, Code::RetypedField, "message.usage.input"),
        (
            r#""usage":{"input":100"#,
            r#""tokens":{"input":100"#,
            Code::MissingField,
            "message.usage",
        ),
        (r#""model_change""#, r#""route""#, Code::UnknownType, "route"),
        (r#""role":"user""#, r#""role":"human""#, Code::UnknownType, "message/human"),
        (r#""type":"thinking""#, r#""type":"plan""#, Code::UnknownType, "content/plan"),
    ] {
        let reading = read_files(&[transcript("basic", 0).replace(old, new)]);
        assert_eq!(problems(&reading), [(code, subject.into())]);
    }
}

#[test]
fn a_file_is_identified_by_its_header_or_else_by_its_entries() {
    let folder = tempfile::tempdir().unwrap();
    let identify = |name: &str, text: &str| {
        fs::write(folder.path().join(name), text).unwrap();
        Pi::identify(&folder.path().join(name)).pop().and_then(|source| source.session_id)
    };
    let whole = transcript("basic", 0);
    let behind_drift = format!("garbage\n{{\"type\":\"preface\"}}\n{whole}");
    assert_eq!(identify("stdin.jsonl", &behind_drift).as_deref(), Some("basic"));
    assert_eq!(
        identify("2026-09-10T09-00-00-000Z_named.jsonl", &whole[9..]).as_deref(),
        Some("named")
    );
    assert_eq!(identify("other.jsonl", r#"{"type":"message","role":"user","timestamp":1}"#), None);
}

#[test]
fn a_chosen_session_folder_is_found_by_its_setting_or_when_it_is_named() {
    let user = tempfile::tempdir().unwrap();
    let (home, chosen) = (user.path().join(".pi/agent"), user.path().join("chats"));
    [&home, &chosen].iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
    fs::write(home.join("settings.json"), r#"{"sessionDir": "~/chats"}"#).unwrap();
    fs::write(chosen.join("basic.jsonl"), transcript("basic", 0)).unwrap();
    fs::write(chosen.join("other.jsonl"), r#"{"type":"note"}"#).unwrap();
    for reading in [read_home(&home), read_home(&chosen)] {
        assert_eq!((reading.sources().count(), calls(&reading)), (1, 3));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Ids repeat from file to file, and times repeat within a file, but never both together.
    #[test]
    fn every_call_counts_once_whatever_is_forked_and_deleted(
        plans in prop::collection::vec(
            (any::<prop::sample::Index>(), 0..4_usize, prop::collection::vec(1..3_u64, 0..4), any::<bool>()),
            1..6,
        ),
    ) {
        let (mut sessions, mut files) = (vec![Vec::<(String, u64)>::new()], Vec::new());
        let mut surviving = BTreeMap::new();
        for (time, (source, copied, inputs, kept)) in plans.into_iter().enumerate() {
            let mut entries: Vec<_> = source.get(&sessions).iter().take(copied).cloned().collect();
            for input in inputs {
                let usage = json!({"input": input, "output": 1, "cacheRead": 0, "cacheWrite": 0});
                let message = json!({"role": "assistant", "content": [], "usage": usage});
                let id = format!("{:08x}", entries.len());
                let entry = json!({"type": "message", "id": id, "timestamp": time, "message": message});
                entries.push((format!("{entry}\n"), input));
            }
            if kept {
                let header = json!({"type": "session", "id": format!("s{time}"), "timestamp": time});
                files.push(entries.iter().fold(format!("{header}\n"), |file, (line, _)| file + line));
                surviving.extend(entries.iter().cloned());
            }
            sessions.push(entries);
        }
        let reading = read_files(&files);
        prop_assert_eq!(calls(&reading), surviving.len());
        prop_assert_eq!(usage(&reading).input.unwrap_or(0), surviving.values().sum::<u64>());
    }
}
