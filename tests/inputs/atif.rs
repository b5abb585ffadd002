//! Trajectories, written and read.

use std::fs;

use serde_json::{Value, json};

use super::{check_truth, diagnostics, figures};
use crate::program::{
    Scenario, copy_of, files_in, fixture, harnesslens, project, sampled_scenarios, scratch,
};

const KEPT: [&str; 12] = [
    "sessions",
    "subagents",
    "human_prompts",
    "model_calls",
    "tool_calls",
    "failed_tool_calls",
    "unanswered_tool_calls",
    "orphaned_tool_results",
    "compactions",
    "usage",
    "cost",
    "partial",
];

fn shown(scenario: &str, flags: &str) -> Value {
    harnesslens(&format!("show last --format atif {flags}")).home(fixture(scenario)).json()
}

#[test]
fn trajectories_give_their_totals_as_a_folder_and_as_files() {
    for name in ["atif/basic", "atif/continued", "atif/totals"] {
        let runs = project("fixtures").join(name).join("runs");
        let files = files_in(&runs);
        check_truth(name, &[&runs]);
        check_truth(name, &[&runs, copy_of(&runs).path()]);
        check_truth(name, &files.iter().map(AsRef::as_ref).collect::<Vec<_>>());
        harnesslens("drift scan").arg(&runs).exits(0);
        assert!(!harnesslens("events").arg(&runs).exits(0).stdout.contains("SECRET_"));
    }
}

#[test]
fn a_missing_part_makes_the_totals_partial_and_the_total_still_holds_its_tokens() {
    let runs = copy_of(&project("fixtures/atif/continued/runs"));
    fs::remove_file(runs.path().join("trajectory.summary.json")).unwrap();
    let totals = &harnesslens("stats --json").arg(runs.path()).json()["totals"];
    assert_eq!((&totals["partial"], &totals["usage"]["output"]), (&json!(true), &json!(150)));
}

#[test]
fn what_is_written_and_read_back_has_the_same_figures_and_no_content() {
    for Scenario { name, home, .. } in sampled_scenarios() {
        let folder = scratch();
        harnesslens("export --atif").arg(folder.path()).home(&home).exits(0);
        let [wanted, got] = [&home, folder.path()].map(|it| figures("", &[it], &home));
        for key in KEPT {
            assert_eq!(got[0][key], wanted[0][key], "{name}: {key}");
        }
        for file in files_in(folder.path()) {
            assert!(!fs::read_to_string(file).unwrap().contains("SECRET_"), "{name}");
        }
    }
}

#[test]
fn a_trajectory_beside_its_transcript_is_not_counted_again() {
    let (home, folder) = (fixture("codex/basic"), scratch());
    harnesslens("export --atif").arg(folder.path()).home(&home).exits(0);
    let both = harnesslens("stats --json").args([folder.path(), &home]).json();
    assert_eq!(both["totals"], figures("", &[], &home)[0]);
    assert_eq!(diagnostics(&both, "secondary")[0]["harness"], "atif");
}

#[test]
fn a_subagent_is_embedded_and_its_result_refers_to_it() {
    let trajectory = shown("claude-code/subagents", "");
    let mut referred = Vec::new();
    for step in trajectory["steps"].as_array().unwrap() {
        for result in step["observation"]["results"].as_array().into_iter().flatten() {
            let references = result["subagent_trajectory_ref"].as_array().into_iter().flatten();
            referred.extend(references.map(|reference| &reference["trajectory_id"]));
        }
    }
    let embedded = trajectory["subagent_trajectories"].as_array().unwrap();
    assert!(!referred.is_empty());
    assert!(referred.iter().all(|&id| embedded.iter().any(|it| it["trajectory_id"] == *id)));
}

#[test]
fn each_content_flag_adds_its_own_text() {
    let markers = ["SECRET_PROMPT", "SECRET_ANSWER", "SECRET_TOOLIN", "SECRET_TOOLOUT"];
    for (flag, wanted) in [
        ("--include-user-text", [true, false, false, false]),
        ("--include-messages", [true, true, false, false]),
        ("--include-command-text", [false, false, true, false]),
        ("--include-content", [true; 4]),
    ] {
        let text = shown("claude-code/basic", flag).to_string();
        assert_eq!(markers.map(|marker| text.contains(marker)), wanted, "{flag}");
    }
}

#[test]
fn a_step_of_an_unknown_source_that_holds_tokens_makes_the_totals_partial() {
    let mut trajectory = shown("claude-code/basic", "");
    trajectory["steps"][1]["source"] = json!("model");
    trajectory["final_metrics"] = Value::Null;
    let folder = scratch();
    fs::write(folder.path().join("run.json"), trajectory.to_string()).unwrap();
    let stats = harnesslens("stats --json").arg(folder.path()).json();
    assert_eq!(stats["totals"]["partial"], true);
}
