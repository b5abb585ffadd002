//! Tool calls, their outcomes, and the actions inside scripts.

use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::event::Status::{self, Failed, Ok, Unobserved};
use harnesslens_adapter_api::event::{System, ToolKind};

use crate::{bodies, edited, home, read};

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
    for scenario in ["subagents", "subagents-unnumbered"] {
        let reading = read(home(scenario));
        let results = bodies!(&reading, ToolResult);
        let children: Vec<_> = results.into_iter().filter_map(|it| it.child_agent_id).collect();
        let mut agents: Vec<_> =
            reading.events().into_iter().filter_map(|seen| seen.scope?.agent_id).collect();
        agents.dedup();
        assert_eq!((children.len(), children), (2, agents), "{scenario}");
    }
}
