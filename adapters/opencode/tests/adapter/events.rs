//! What single rows become.

use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::event::{ModelResponse, Purpose, Status, ToolCall, ToolKind};
use harnesslens_adapter_api::{Lack, Usage};

use crate::sample::{bodies, build, gaps, home, links, problems, read, scenarios};

fn responses(reading: &Reading) -> Vec<ModelResponse<'_>> {
    bodies!(reading, ModelResponse).collect()
}

#[test]
fn sound_fixtures_give_no_problem() {
    for scenario in
        scenarios().filter(|it| !["damaged", "interrupted", "v2-running"].contains(&&**it))
    {
        assert_eq!(problems(&read(&home(&scenario))), [], "{scenario}");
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
fn a_command_without_an_exit_code_has_failed_only_if_its_output_ends_by_saying_so() {
    for (output, status) in [
        ("done", Status::Unobserved),
        ("User aborted the command\ndone", Status::Unobserved),
        ("\n<bash_metadata>\nUser aborted the command\n</bash_metadata>", Status::Failed),
        ("\n(Command timed out after 100 ms)", Status::Failed),
    ] {
        let killed = format!(
            "UPDATE part SET data = json_set(data, '$.state.metadata.exit', NULL, '$.state.output', '{output}')
             WHERE data LIKE '%call_test%'"
        );
        let reading = read(build("basic", &killed).path());
        assert_eq!(bodies!(reading, ToolResult).next_back().unwrap().status, status, "{output}");
    }
}

#[test]
fn a_step_that_has_begun_after_the_last_one_finished_is_a_gap() {
    let step =
        r#"INSERT INTO part VALUES ('prt_z', 'msg_basic_4', 'ses_basic', '{"type":"step-start"}')"#;
    assert_eq!(gaps(&read(build("basic", step).path())), [Lack::Call]);
    let retried = step.replace("prt_z", "prt_a");
    assert_eq!(gaps(&read(build("basic", &retried).path())), []);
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
    let expected = [
        "ses_right by call_right of ses_main",
        "ses_left by call_left of ses_main",
        "ses_deep by call_deep of ses_right",
    ];
    assert_eq!(links(&read(&home("subagents"))), expected);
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
    assert_eq!(gaps(&reading), [Lack::Usage]);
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
