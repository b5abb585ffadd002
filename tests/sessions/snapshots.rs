//! What each command prints, through bundled and loaded adapters alike.

use insta::assert_snapshot;

use super::transcript::Transcript;
use crate::program::{
    Adapters, Run, Scenario, fixture, harnesslens, scenarios, scratch, with_slashes,
};

/// Runs in a scenario's home, so that no path in the output depends on where the project is.
fn run_in(scenario: &str, arguments: &str) -> Run {
    let mut run = harnesslens(arguments).home(".");
    run.command.current_dir(fixture(scenario));
    run
}

#[track_caller]
fn printed(scenario: &str, arguments: &str) -> String {
    let ran = run_in(scenario, arguments).exits(0);
    assert_eq!(ran, run_in(scenario, arguments).adapters(Adapters::DropIns).run(), "{arguments}");
    with_slashes(&ran.stdout) + &with_slashes(&ran.stderr)
}

#[track_caller]
fn assert_fits(table: &str) {
    assert!(table.lines().all(|line| line.chars().count() <= 80), "too wide:\n{table}");
}

const SHOW: &str = "show 00000000-0000-4000-8000-000000000013";
const DETECT: &str = "detect .augment/sessions/basic.json";

#[test]
fn tables() {
    for (name, scenario, arguments) in [
        ("stats", "claude-code/subagents", "stats"),
        ("stats_partial", "copilot/killed", "stats"),
        ("stats_by_harness", "demo", "stats --by harness"),
        ("stats_by_tool", "claude-code/failures", "stats --by tool"),
        ("sessions", "demo", "sessions"),
        ("show", "claude-code/subagents", SHOW),
        ("sources", "codex/archived", "sources --harness codex"),
        ("detect", "augment/basic", DETECT),
    ] {
        let table = printed(scenario, arguments);
        assert_fits(&table);
        assert_snapshot!(name, table);
    }
}

#[test]
fn json() {
    for (name, arguments) in [
        ("stats_json", "stats --json --by model"),
        ("sessions_json", "sessions --json"),
        ("show_json", "show shrink --json"),
        ("sources_json", "sources --json --harness augment"),
        ("detect_json", "detect --json .augment/sessions/shrink.json"),
        ("events_json", "events"),
    ] {
        assert_snapshot!(name, printed("augment/shrink", arguments));
    }
}

#[test]
fn csv() {
    assert_snapshot!("stats_csv", printed("augment/basic", "stats --by model --format csv"));
    assert_snapshot!("sessions_csv", printed("augment/copies", "sessions --format csv"));
}

#[test]
fn the_tables_of_every_fixture_fit_80_columns() {
    for Scenario { home, .. } in scenarios() {
        assert_fits(&harnesslens("stats").home(&home).exits(0).stdout);
    }
    for by in ["session", "workspace,branch", "day,session,agent", "month,model,tool"] {
        assert_fits(&harnesslens("stats --demo --by").arg(by).exits(0).stdout);
    }
    assert_fits(&harnesslens("show 0bc06811 --demo --include-content").exits(0).stdout);
}

#[test]
fn ids_that_begin_alike_are_shown_long_enough_to_tell_apart() {
    let home = scratch();
    for id in ["01a0ae8c-e05a-7b75-b7ef-2f6c2765f2e4", "01a0ae8c-e05b-7646-bb2b-115d13fafd83"] {
        Transcript::new(id).turn().save(&home);
    }
    let table = harnesslens("sessions").home(&home).exits(0).stdout;
    assert!(table.contains("\n01a0ae8c-e05a ") && table.contains("\n01a0ae8c-e05b "), "{table}");
    assert_fits(&table);
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    for command in ["stats --json --by day,model", "sessions", "events --include-replayed"] {
        let on = |threads| harnesslens(command).args(["--demo", "--threads", threads]);
        let alone = on("1").exits(0);
        assert_eq!(alone, on("2").run(), "{command}");
        assert_eq!(alone, on("16").run(), "{command}");
        assert_eq!(alone, on("5").adapters(Adapters::DropIns).run(), "{command}");
    }
}

#[test]
fn other_spellings_of_a_command_print_the_same() {
    let printed = |arguments| run_in("claude-code/basic", arguments).exits(0);
    let usual = printed("stats --format json --harness claude-code");
    for spelling in [
        "session-analysis stats --json --harness claude",
        "--json --strict stats --platform claude-code",
        "--format json session-analysis stats --claude-home .claude",
    ] {
        assert_eq!(printed(spelling), usual, "{spelling}");
    }
}
