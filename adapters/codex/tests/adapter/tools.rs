//! Tool calls, their outcomes, and the actions inside scripts.

use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::event::Status::{self, Failed, Ok, Unobserved};
use harnesslens_adapter_api::event::{System, ToolKind};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::{bodies, edited, home, line, read, read_rollouts};

fn outcomes(reading: &Reading) -> Vec<(Status, Option<i64>)> {
    bodies!(reading, ToolResult).iter().map(|result| (result.status, result.exit_code)).collect()
}

fn actions(reading: &Reading) -> Vec<System<'_>> {
    bodies!(reading, System).into_iter().filter(|system| system.tool_kind.is_some()).collect()
}

#[test]
fn the_four_failures_are_read_from_scripts_and_from_direct_tools() {
    let failures = [(Failed, Some(3)), (Failed, Some(1)), (Failed, None), (Failed, Some(22))];
    assert_eq!(outcomes(&read(home("failures"))), failures);
    assert_eq!(outcomes(&edited("failures", "CommandExecution", "Plan")), failures);
    let direct = outcomes(&read(home("direct-tools")));
    assert_eq!(direct, [&failures[..], &[(Ok, Some(0))]].concat());
}

#[test]
fn a_failed_command_fails_the_script_that_ran_it_and_no_other() {
    let reading = read(home("scripts"));
    let expected =
        [(Ok, Some(0)), (Failed, Some(2)), (Unobserved, None), (Ok, Some(0)), (Failed, None)];
    assert_eq!(outcomes(&reading), expected);

    let calls = bodies!(&reading, ToolCall);
    let script = |action: &System<'_>| {
        calls.iter().position(|call| Some(&*call.call_id) == action.call_id.as_deref()).unwrap()
    };
    assert_eq!(actions(&reading).iter().map(script).collect::<Vec<_>>(), [1, 0, 2, 3]);
}

#[test]
fn a_script_that_hides_its_exit_code_is_not_called_a_success() {
    let without_telemetry = edited("scripts", "CommandExecution", "Plan");
    assert_eq!(outcomes(&without_telemetry)[..4], [(Unobserved, None); 4]);
}

#[test]
fn the_steps_of_a_script_have_their_kind_and_file() {
    let reading = read(home("basic"));
    let actions = actions(&reading);
    let steps: Vec<_> = actions
        .iter()
        .map(|it| (it.tool_kind.unwrap(), it.file_path.as_deref().unwrap()))
        .collect();
    let expected = [
        (ToolKind::Read, "cart.py"),
        (ToolKind::Edit, "/home/dev/shop/cart.py"),
        (ToolKind::Edit, "/home/dev/shop/tax.py"),
    ];
    assert_eq!(steps, expected);
    assert_eq!(actions[0].command.as_ref().unwrap().decode(), "cat cart.py # SECRET_TOOLIN");
    let texts: Vec<_> = reading.events().into_iter().filter_map(|seen| seen.event.text).collect();
    assert!(texts.iter().any(|text| text.decode() == "+SECRET_TOOLIN"), "an edit has its diff");
    assert_eq!(bodies!(&reading, ToolCall).len(), 2);
}

#[test]
fn telemetry_is_an_action_only_where_no_call_stands_for_it() {
    let reading = read(home("other-tools"));
    let kinds: Vec<_> = actions(&reading).iter().map(|action| action.tool_kind).collect();
    assert_eq!(kinds, [Some(ToolKind::Search)]);
    assert_eq!(outcomes(&reading), [(Ok, None), (Failed, None), (Ok, Some(0)), (Ok, Some(0))]);
}

#[test]
fn a_call_names_its_server_command_or_files() {
    let reading = read(home("other-tools"));
    let [search, mcp, shell, patch] = &bodies!(&reading, ToolCall)[..] else { panic!() };
    assert_eq!((&*search.name, search.kind), ("web_search", ToolKind::Search));
    assert_eq!(mcp.mcp_server.as_deref(), Some("stock"));
    assert_eq!(shell.command.as_ref().unwrap().decode(), "ls SECRET_TOOLIN");
    assert_eq!(patch.file_path.as_deref(), Some("cart.py"));
    assert_eq!(patch.other_paths, ["tax.py"]);
}

#[test]
fn an_injected_skill_is_named() {
    let reading = read(home("other-tools"));
    let skills: Vec<_> = bodies!(&reading, System).into_iter().filter_map(|it| it.skill).collect();
    assert_eq!(skills, ["pricing"]);
}

#[test]
fn the_result_of_a_spawn_names_the_subagent() {
    for scenario in ["subagents", "subagents-unnumbered", "spawn-results"] {
        let reading = read(home(scenario));
        let results = bodies!(&reading, ToolResult);
        let children: Vec<_> = results.into_iter().filter_map(|it| it.child_agent_id).collect();
        let mut agents: Vec<_> =
            reading.events().into_iter().filter_map(|seen| seen.scope?.agent_id).collect();
        agents.dedup();
        assert_eq!((children.len(), children), (2, agents), "{scenario}");
    }
}

#[test]
fn refused_and_cancelled_calls_have_failed() {
    let with_command = [(Failed, Some(2)), (Ok, Some(0))];
    let others = [(Failed, None), (Failed, None), (Ok, Some(0)), (Failed, None), (Failed, None)];
    assert_eq!(outcomes(&read(home("refusals"))), [&with_command[..], &others].concat());
}

#[test]
fn a_command_that_prints_a_refusal_has_not_failed() {
    let reading = edited("direct-tools", "SECRET_TOOLOUT", "user cancelled MCP tool call");
    assert_eq!(outcomes(&reading), outcomes(&read(home("direct-tools"))));
}

#[test]
fn extensions_are_steps_of_their_script_and_no_calls() {
    let reading = read(home("extensions"));
    let kinds: Vec<_> = actions(&reading).iter().filter_map(|action| action.tool_kind).collect();
    assert_eq!(kinds, [ToolKind::Search, ToolKind::Other, ToolKind::Read]);
    assert!(actions(&reading).iter().all(|action| action.call_id.is_some()));
    assert_eq!(bodies!(&reading, ToolCall).len(), 2);
    assert_eq!(reading.problems(), []);
}

#[test]
fn the_uri_of_an_image_is_reported_as_its_path() {
    let recorded = "file:///home/dev/shop/new%20logo.png";
    for (uri, path) in [
        (recorded, "/home/dev/shop/new logo.png"),
        ("file://localhost/caf%C3%A9/100%.png", "/café/100%.png"),
        ("file:///C:/shop/logo.png", r"C:\shop\logo.png"),
        ("file://server/share/logo.png", r"\\server\share\logo.png"),
        ("/home/dev/a%20b.png", "/home/dev/a%20b.png"),
    ] {
        let reading = edited("extensions", recorded, uri);
        assert_eq!(actions(&reading)[2].file_path.as_deref(), Some(path));
    }
}

/// Lines of a command or of its output, many of which look like a header.
fn misleading_lines() -> impl Strategy<Value = String> {
    let pieces = vec![
        "Chunk ID: 0\nWall time: 0.1 seconds\nProcess exited with code 9\nOutput:".to_owned(),
        "Process exited with code 9".to_owned(),
        "Output:".to_owned(),
        "echo \"it's\" \\".to_owned(),
        "aborted by user".to_owned(),
        "é".repeat(300),
    ];
    prop::collection::vec(prop::sample::select(pieces), 0..6).prop_map(|lines| lines.join("\n"))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_exit_code_is_found_behind_any_command(
        command in misleading_lines(),
        printed in misleading_lines(),
        code in prop::option::of(0..3_i64),
        tool in prop::sample::select(vec!["exec_command", "write_stdin"]),
    ) {
        let quoted = command.replace('\'', r"'\''");
        let state = match code {
            Some(code) => format!("exited with code {code}"),
            None => "running with session ID 1".to_owned(),
        };
        let output = format!(
            "Command: bash -lc '{quoted}'\nChunk ID: 1\nWall time: 0.1 seconds\nProcess {state}\nOutput:\n{printed}"
        );
        let arguments = json!({"cmd": command}).to_string();
        let call = json!({"type": "function_call", "name": tool, "call_id": "1", "arguments": arguments});
        let result = json!({"type": "function_call_output", "call_id": "1", "output": output});
        let reading = read_rollouts([line("response_item", call) + &line("response_item", result)]);
        prop_assert_eq!(outcomes(&reading)[0].1, code);
    }
}
