//! Prompts, reasoning, tools, subagents and skills.

use harnesslens_adapter_api::Wants;
use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::event::{Origin, Status, ToolKind};
use harnesslens_adapter_api::wire::Code;
use harnesslens_copilot::Copilot;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{codes, each, home, read, read_transcript, row, text, transcript};

#[test]
fn only_what_a_person_sent_is_a_human_prompt() {
    let origins = |scenario| each!(read(scenario), UserMessage(it), _ => it.origin);
    assert_eq!(origins("activity"), [Origin::Human, Origin::Harness, Origin::Harness]);
    assert_eq!(origins("subagents"), [Origin::Human, Origin::Agent, Origin::Agent, Origin::Agent]);
}

#[test]
fn reasoning_of_every_shape_is_read_once() {
    let reading = read("reasoning");
    let expected = ["messages", "responses", "block alone", "completions", "own record"]
        .map(|shape| format!("SECRET_THINKING The sum is off by one. ({shape})"));
    assert_eq!(each!(reading, Thinking(_), seen => text(seen.event.text)), expected);
    assert_eq!(codes(&reading), []);
}

#[test]
fn a_new_shape_of_reasoning_is_reported() {
    let changed = transcript("reasoning").replace(r#""type":"thinking""#, r#""type":"musing""#);
    let reading = read_transcript(&changed);
    let unknown = each!(reading, Unknown(it), _ => it.native_type);
    assert_eq!(unknown, ["reasoningBlocks/musing"]);
    assert_eq!(codes(&reading), [Code::UnknownType]);
}

#[test]
fn the_four_failing_calls_fail() {
    let results =
        each!(read("failures"), ToolResult(it), _ => (it.status, it.exit_code, it.status_code));
    let expected = [(Some(3), None), (None, None), (None, None), (None, Some(404))];
    assert_eq!(results, expected.map(|(exit, http)| (Status::Failed, exit, http)));
}

#[test]
fn an_exit_code_is_read_from_the_end_of_a_long_escaped_output() {
    let line = r"SECRET_TOOLOUT\n<shellId: 0 completed with exit code 3>";
    let old = transcript("failures").replace(r#","shellExecution":{"exitCode":3}"#, "");
    for padding in ["", ".", "..", "..."] {
        let quotes = r#"\\\""#.repeat(200);
        let output = format!(r"{quotes}{padding}\n\u003cexited with exit code 7\u003e");
        let reading = read_transcript(&old.replace(line, &output));
        assert_eq!(each!(reading, ToolResult(it), _ => it.exit_code)[0], Some(7));
    }
}

#[test]
fn a_file_that_ends_like_a_failed_command_is_no_failure() {
    let changed = transcript("basic").replace("SECRET_TOOLOUT done", "<exited with exit code 1>");
    assert_eq!(each!(read_transcript(&changed), ToolResult(it), _ => it.status), [Status::Ok; 3]);
}

#[test]
fn the_three_records_of_a_call_may_come_in_any_order() {
    let whole = transcript("default-model").replace("done", r"\n<exited with exit code 2>");
    let lines: Vec<_> = whole.lines().collect();
    for order in [[3, 4, 5], [3, 5, 4], [4, 3, 5], [4, 5, 3], [5, 3, 4], [5, 4, 3]] {
        let reading = read_transcript(&order.map(|line| lines[line]).join("\n"));
        assert_eq!(each!(reading, ToolCall(it), _ => it.call_id), ["test"], "{order:?}");
        assert_eq!(each!(reading, ToolResult(it), _ => it.status), [Status::Failed], "{order:?}");
    }
}

#[test]
fn calls_name_their_server_and_files() {
    let calls = each!(read("activity"), ToolCall(it), _ => row([
        Some(&it.name),
        it.mcp_server.as_deref(),
        it.file_path.as_deref(),
        it.other_paths.first().map(|path| &**path),
    ]));
    assert_eq!(
        calls,
        ["tracker-list tracker - -", "apply_patch - cart.py tax.py", "wiki-search wiki - -"]
    );
}

#[test]
fn a_command_that_the_user_ran_is_an_action_and_no_call() {
    let reading = read("activity");
    let mut actions = each!(reading, System(it), _ => it);
    actions.retain(|action| action.call_id.is_some());
    let actions: Vec<_> = actions.iter().map(|it| (it.tool_kind, it.status)).collect();
    assert_eq!(actions, [(Some(ToolKind::Execute), None), (None, Some(Status::Failed))]);
}

#[test]
fn subagents_are_linked_to_what_started_them() {
    let reading = read("subagents");
    let agents = each!(reading, SessionMeta(it), seen => row([
        seen.scope.unwrap().agent_id.as_deref(),
        it.agent_type.as_deref(),
        it.parent_agent_id.as_deref(),
        it.parent_call_id.as_deref(),
    ]));
    let expected = [
        "- - - -",
        "outer general-purpose - spawn-outer",
        "behind explore - spawn-behind",
        "inner explore outer spawn-inner",
    ];
    assert_eq!(agents, expected);
    let types = each!(reading, ToolCall(it), _ => row([it.subagent_type.as_deref()]));
    assert_eq!(types, ["general-purpose", "explore", "explore", "-"]);
    let children = each!(reading, ToolResult(it), _ => row([it.child_agent_id.as_deref()]));
    assert_eq!(children, ["behind", "inner", "outer", "-"]);
}

#[test]
fn each_model_call_belongs_to_the_agent_that_made_it() {
    let callers = |scenario| each!(read(scenario), ModelResponse(_), seen => row([seen.scope.unwrap().agent_id.as_deref()]));
    assert_eq!(callers("subagents"), ["-", "outer", "inner", "behind", "outer", "-"]);
    assert_eq!(callers("early"), ["-", "spawn", "-", "-"]);
}

const BODY: &str = "# Pricing\n\nSECRET_SKILL Round to whole cents (€).\n";

fn skill_texts(reading: &Reading, subtype: &str) -> Vec<String> {
    let events = each!(reading, System(it), seen => (it.subtype, text(seen.event.text)));
    events.into_iter().filter(|(name, _)| name.starts_with(subtype)).map(|(_, text)| text).collect()
}

#[test]
fn every_activation_has_the_directory_the_files_and_the_body() {
    let folder = "/home/dev/shop/.github/skills/pricing";
    let bare = format!("Base directory: {folder}\n\nFiles:\n  - {folder}/rates.md\n\n{BODY}");
    let reading = read("skills");
    assert_eq!(skill_texts(&reading, "skill.invoked"), [bare.as_str(); 3]);
    assert_eq!(skill_texts(&reading, "skill.context_delivered"), [""; 3]);
}

#[test]
fn an_activation_without_a_delivery_record_has_its_body() {
    assert_eq!(skill_texts(&read("early"), "skill.invoked"), [BODY]);
}

#[test]
fn a_delivery_record_holds_the_hash_of_the_activation_before_it() {
    let mut wants = Wants::everything();
    wants.delivered = true;
    let reading = Reading::of::<Copilot>(home("skills"), wants);
    let events = each!(reading, System(it), seen => (it.subtype, seen.event));
    let pairs: Vec<_> =
        events.windows(2).filter(|it| it[1].0 == "skill.context_delivered_ref").collect();
    assert_eq!(pairs.len(), 2);
    for pair in pairs {
        let record: Value = serde_json::from_str(&text(pair[1].1.details.clone())).unwrap();
        let field = |key: &str| record["data"][key].as_str().unwrap();
        let delivered = text(pair[0].1.text.clone());
        let body = delivered.strip_prefix(field("prefix")).unwrap().strip_suffix(field("suffix"));
        assert_eq!(format!("sha256:{:x}", Sha256::digest(body.unwrap())), field("contentId"));
    }
}

#[test]
fn each_use_of_a_skill_is_named_on_one_event() {
    let reading = read("skills");
    let activated = each!(reading, System(it), _ => it.skill);
    assert_eq!(activated.into_iter().flatten().collect::<Vec<_>>(), ["pricing"; 3]);
    let called = each!(reading, ToolCall(it), _ => row([it.skill.as_deref()]));
    assert_eq!(called, ["-", "-", "-", "shipping"]);
}
