//! What single rows become.

use harnesslens_adapter_api::Usage;
use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::event::{Body, ModelResponse, Purpose, Status, ToolCall, ToolKind};
use harnesslens_adapter_api::wire::Code;

use crate::sample::{build, home, problems, read};

macro_rules! bodies {
    ($reading:expr, $kind:ident) => {
        $reading.events().into_iter().filter_map(|seen| match seen.event.body {
            Body::$kind(body) => Some(body),
            _ => None,
        })
    };
}

fn responses(reading: &Reading) -> Vec<ModelResponse<'_>> {
    bodies!(reading, ModelResponse).collect()
}

#[test]
fn sound_fixtures_give_no_problem() {
    for scenario in ["basic", "failures", "compaction", "subagents", "fork", "json-files"] {
        assert_eq!(problems(&read(&home(scenario))), [], "{scenario}");
    }
}

#[test]
fn calls_name_their_files_skill_and_command() {
    let reading = read(&home("basic"));
    let call = |id, name, kind, message| ToolCall::new(id, name, kind).response_id(Some(message));
    let cart = Some("/home/dev/shop/cart.py");
    let expected = [
        call("call_read", "read", ToolKind::Read, "msg_basic_2").file_path(cart),
        call("call_skill", "skill", ToolKind::Other, "msg_basic_2").skill(Some("tax-rules")),
        call("call_patch", "apply_patch", ToolKind::Edit, "msg_basic_3")
            .file_path(cart)
            .other_paths(["/home/dev/shop/tax.py"]),
        call("call_test", "bash", ToolKind::Execute, "msg_basic_3")
            .command(Some("make test SECRET_TOOLIN")),
    ];
    assert_eq!(bodies!(reading, ToolCall).collect::<Vec<_>>(), expected);
}

#[test]
fn all_four_failures_fail_with_their_codes() {
    let reading = read(&home("failures"));
    let results = bodies!(reading, ToolResult).map(|r| (r.status, r.exit_code, r.status_code));
    let expected = [(Some(3), None), (None, None), (None, None), (None, Some(404))];
    assert_eq!(
        results.collect::<Vec<_>>(),
        expected.map(|(exit, http)| (Status::Failed, exit, http))
    );
}

#[test]
fn a_command_without_an_exit_code_is_unobserved() {
    let home = build("basic", r#"UPDATE part SET data = replace(data, '"exit":0', '"exit":null')"#);
    assert_eq!(
        bodies!(read(home.path()), ToolResult).next_back().unwrap().status,
        Status::Unobserved
    );
}

#[test]
fn a_reused_call_id_is_numbered() {
    let home = build("basic", "UPDATE part SET data = replace(data, 'call_test', 'call_read')");
    let reading = read(home.path());
    let ids: Vec<_> = bodies!(reading, ToolResult).map(|result| result.call_id).collect();
    assert_eq!(ids, ["call_read", "call_skill", "call_patch", "call_read#2"]);
}

#[test]
fn reasoning_is_added_to_output_unless_the_total_shows_that_it_is_in_it() {
    assert_eq!(responses(&read(&home("basic")))[0].usage.output, Some(20 + 10));
    let included = build("basic", "UPDATE message SET data = replace(data, ':1180,', ':1170,')");
    assert_eq!(responses(&read(included.path()))[0].usage.output, Some(20));
}

#[test]
fn the_summary_call_is_outside_the_conversation() {
    let reading = read(&home("compaction"));
    let purposes: Vec<_> = responses(&reading).iter().map(|response| response.purpose).collect();
    assert_eq!(purposes, [None, Some(Purpose::Compaction), None]);
}

#[test]
fn a_summary_without_a_marker_is_a_compaction_too() {
    let home = build("compaction", "DELETE FROM part WHERE message_id = 'msg_compaction_3'");
    assert_eq!(bodies!(read(home.path()), Compaction).count(), 1);
}

#[test]
fn subagents_at_any_depth_name_their_parent_and_call() {
    let reading = read(&home("subagents"));
    let links = reading.events().into_iter().filter_map(|seen| {
        let (Body::SessionMeta(meta), scope) = (seen.event.body, seen.scope?) else { return None };
        let parent = meta.parent_agent_id.unwrap_or(scope.session_id);
        Some(format!("{} by {} of {parent}", scope.agent_id?, meta.parent_call_id?))
    });
    let expected = [
        "ses_right by call_right of ses_main",
        "ses_left by call_left of ses_main",
        "ses_deep by call_deep of ses_right",
    ];
    assert_eq!(links.collect::<Vec<_>>(), expected);
}

#[test]
fn a_running_call_has_no_usage_and_no_result_and_a_users_command_is_no_call() {
    let reading = read(&home("interrupted"));
    assert_eq!(responses(&reading)[1].usage, Usage::new());
    assert_eq!(bodies!(reading, ToolResult).count(), 0);
    assert_eq!(
        bodies!(reading, System).filter(|s| s.tool_kind == Some(ToolKind::Execute)).count(),
        1
    );
    assert!(matches!(problems(&reading)[..], [(Code::NotRecorded, _)]));
}

#[test]
fn an_event_points_at_its_row_and_carries_it() {
    let reading = read(&home("basic"));
    let prompt =
        reading.events().into_iter().find(|seen| seen.event.body.is_human_prompt()).unwrap();
    assert_eq!(prompt.place.pointer.as_deref(), Some("/part/prt_basic_1_01"));
    let row = r#"{"type":"text","text":"SECRET_PROMPT raise the tax"}"#;
    assert_eq!(prompt.event.details.unwrap().decode(), row);
}

#[test]
fn the_oldest_layout_takes_its_workspace_from_a_reply() {
    let reading = read(&home("json-files"));
    let meta = bodies!(reading, SessionMeta).next().unwrap();
    assert_eq!(meta.harness_version.as_deref(), Some("0.5.0"));
    assert_eq!(meta.workspaces, ["/home/dev/shop"]);
}
