//! Prompts, injected text and tools.

use harnesslens_adapter_api::conformance::{Reading, Seen};
use harnesslens_adapter_api::event::{Origin, Status, ToolKind};
use harnesslens_adapter_api::{Adapter, Wants};
use harnesslens_claude_code::ClaudeCode;
use serde_json::{Value, json};

use crate::{events, home, read, read_rows};

fn text(seen: &Seen<'_>) -> String {
    seen.event.text.as_ref().map(|text| text.decode().into_owned()).unwrap_or_default()
}

#[test]
fn only_what_a_person_sent_is_a_prompt() {
    let reading = read("prompts");
    let mut events = reading.events();
    events.retain(|seen| seen.event.body.is_human_prompt());
    let prompts: Vec<_> = events.iter().map(text).collect();
    assert_eq!(
        prompts,
        [
            "SECRET_PROMPT Add tax to the cart.",
            "New message: SECRET_PROMPT Also the README.",
            "<system-reminder>A file is open.</system-reminder>\nSECRET_PROMPT Explain it.",
            "<task-notification> SECRET_PROMPT What is this tag?",
            "",
        ]
    );
    assert_eq!(events[1].event.body.tag(), "system");
}

#[test]
fn a_subagents_task_comes_from_an_agent() {
    let reading = read("subagents");
    let origins: Vec<_> = events!(reading, UserMessage).map(|(_, turn)| turn.origin).collect();
    assert_eq!(origins, [Origin::Human, Origin::Agent, Origin::Agent, Origin::Agent]);
}

#[test]
fn a_notification_is_worded_by_its_position() {
    let reading = read("prompts");
    let queued = events!(reading, System).filter(|(_, event)| event.subtype == "queued_command");
    let texts: Vec<_> = queued.take(2).map(|(seen, _)| text(&seen)).collect();
    assert_eq!(
        texts,
        ["With a prompt: SECRET_TOOLOUT finished", "Mid-turn: SECRET_TOOLOUT finished"]
    );
}

fn reminder(delivered: bool) -> String {
    let mut wants = Wants::everything();
    wants.delivered = delivered;
    let reading = Reading::of::<ClaudeCode>(home("basic"), wants);
    text(&events!(reading, System).next().unwrap().0)
}

#[test]
fn a_reminder_has_its_tags_only_as_delivered() {
    assert_eq!(reminder(false), "It is 14 September.");
    assert_eq!(reminder(true), "<system-reminder>\nIt is 14 September.\n</system-reminder>");
}

fn attachment_text(subtype: &str) -> String {
    let reading = read("prompts");
    let (seen, _) = events!(reading, System).find(|(_, event)| event.subtype == subtype).unwrap();
    text(&seen)
}

#[test]
fn an_attachment_without_a_rendering_has_its_own_text() {
    assert_eq!(attachment_text("skill_listing"), "- review: Reviews a change.");
    assert_eq!(attachment_text("file"), "SECRET_TOOLOUT TAX = 7");
}

#[test]
fn a_skill_that_was_typed_as_a_command_is_named() {
    let reading = read("prompts");
    let skills: Vec<_> = events!(reading, System).filter_map(|(_, event)| event.skill).collect();
    assert_eq!(skills, ["review"]);
}

#[test]
fn a_call_names_its_file_command_skill_or_server() {
    let reading = read("basic");
    let calls: Vec<_> = events!(reading, ToolCall).map(|(_, call)| call).collect();
    let [read, bash, skill, mcp] = &calls[..] else { panic!("{calls:?}") };
    assert_eq!((read.kind, bash.kind), (ToolKind::Read, ToolKind::Execute));
    assert_eq!(read.file_path.as_deref(), Some("/home/dev/shop/cart.py"));
    assert_eq!(bash.command.as_ref().unwrap().decode(), "pytest # SECRET_TOOLIN");
    assert_eq!(skill.skill.as_deref(), Some("review"));
    assert_eq!(mcp.mcp_server.as_deref(), Some("tracker"));
}

#[test]
fn the_four_failures_read_alike_in_every_release() {
    for scenario in ["failures", "failures-2.0"] {
        let reading = read(scenario);
        let results: Vec<_> = events!(reading, ToolResult)
            .map(|(_, result)| (result.status, result.exit_code, result.status_code))
            .collect();
        let codes = [(Some(3), None), (None, None), (None, None), (None, Some(404))];
        assert_eq!(results, codes.map(|(exit, http)| (Status::Failed, exit, http)), "{scenario}");
    }
}

#[test]
fn another_tools_code_is_no_http_status() {
    let reading = read("basic");
    let (seen, mcp) = events!(reading, ToolResult).next_back().unwrap();
    assert_eq!((mcp.status, mcp.status_code), (Status::Ok, None));
    assert_eq!(text(&seen), "SECRET_TOOLOUT one\ntwo");
}

fn gateway_call(row: &str) -> Value {
    let content = [json!({"type": "tool_use", "id": "call_0", "name": "Bash"})];
    json!({"type": "assistant", "uuid": row, "message": {"id": row, "content": content}})
}

#[test]
fn a_gateways_reused_call_id_is_two_calls() {
    let reading = read_rows(&[gateway_call("first"), gateway_call("second")]);
    let keys: Vec<_> = events!(reading, ToolCall).map(|(seen, _)| seen.event.key).collect();
    assert_ne!(keys[0], keys[1]);
}

#[test]
fn new_types_of_row_and_block_are_kept_as_unknown() {
    let block = json!({"type": "user", "message": {"content": [{"type": "hologram"}]}});
    let reading = read_rows(&[json!({"type": "prompt-v2", "message": {}}), block]);
    let types: Vec<_> = events!(reading, Unknown).map(|(_, event)| event.native_type).collect();
    assert_eq!(types, ["prompt-v2", "hologram"]);
}

#[test]
fn a_new_type_of_line_is_state_unless_it_holds_a_message_or_usage() {
    let state = json!({"type": "mood", "timestamp": 1, "uuid": [], "note": "\"message\": 1"});
    let reading = read_rows(&[state]);
    assert_eq!((events!(reading, Unknown).count(), reading.problems()), (0, vec![]));

    let baseline: Value = ClaudeCode::baseline().unwrap().parse().unwrap();
    let keys = &baseline["harnesses"]["claude-code"]["rules"]["state_without"]["transcript"];
    for key in keys.as_array().unwrap() {
        let reading = read_rows(&[json!({"type": "mood", "calls": [{key.as_str().unwrap(): 1}]})]);
        assert_eq!(events!(reading, Unknown).count(), 1, "{key}");
    }
}

#[test]
fn half_a_surrogate_pair_costs_one_character() {
    let reading = read("damaged");
    assert_eq!(
        text(&events!(reading, ToolResult).next().unwrap().0),
        "SECRET_TOOLOUT cut \u{fffd}"
    );
}
