//! However sessions are selected, a copy stays a copy and a session keeps its figures.

use std::path::Path;

use serde_json::Value;

use super::figures::{Figures, column, list};
use super::transcript::Transcript;
use crate::program::{Run, Scenario, fixture, harnesslens, sampled_scenarios, write};

/// Every session of these is there whole, and at least one holds a copy of another.
const FORKED: [&str; 19] = [
    "augment/copies",
    "claude-code/fork",
    "cline/fork",
    "codex/forks",
    "codex/forks-copied",
    "codex/forks-without-ids",
    "copilot/fork",
    "droid/fork",
    "gemini/import",
    "goose/fork",
    "grok/fork",
    "hermes/fork",
    "kilo/fork",
    "kimi/fork",
    "openclaw/fork",
    "opencode/fork",
    "openhands/fork",
    "pi/fork",
    "qwen/fork",
];

fn sessions(home: &Path) -> Vec<Value> {
    list(&harnesslens("sessions --json").home(home).json()["sessions"]).to_vec()
}

fn totals(run: Run) -> Figures {
    Figures::of(&run.json()["totals"])
}

fn sum_of_events(events: &[Value]) -> Figures {
    events.iter().map(Figures::of_event).sum()
}

#[test]
fn a_session_that_is_selected_by_id_has_the_figures_of_the_full_listing() {
    for scenario in FORKED {
        let home = fixture(scenario);
        for session in sessions(&home) {
            let id = session["session_id"].as_str().unwrap();
            let run = |command| harnesslens(command).arg(id).home(&home);
            assert_eq!(run("show --json").json()["session"], session, "{scenario}");
            let figures = Figures::of(&session);
            assert_eq!(totals(run("stats --json --session-id")), figures, "{scenario}: {id}");
            assert_eq!(sum_of_events(&run("events --session-id").rows()), figures, "{id}");
        }
    }
}

#[test]
fn a_limit_gives_the_start_of_the_full_listing() {
    for scenario in FORKED.into_iter().chain(["demo"]) {
        let home = fixture(scenario);
        let all = sessions(&home);
        for limit in 1..all.len().min(4) {
            let run = |command| harnesslens(command).arg(format!("--limit={limit}")).home(&home);
            assert_eq!(list(&run("sessions --json").json()["sessions"]), &all[..limit]);
            let newest = all[..limit].iter().map(Figures::of).sum();
            assert_eq!(sum_of_events(&run("events").rows()), newest, "{scenario}");
        }
    }
}

#[test]
fn a_window_that_leaves_out_the_parent_has_only_the_originals_within_it() {
    for scenario in FORKED {
        let home = fixture(scenario);
        let newest = sessions(&home).remove(0);
        let since = newest["started"].as_str().unwrap();
        let time = |text: &str| text.parse::<jiff::Timestamp>().unwrap();
        let mut events = harnesslens("events").home(&home).rows();
        events.retain(|event| event["timestamp"].as_str().map(time) >= Some(time(since)));
        let stats = harnesslens("stats --json --since").arg(since).home(&home);
        assert_eq!(totals(stats), sum_of_events(&events), "{scenario}");
    }
}

#[test]
fn the_files_of_a_fork_named_alone_have_the_forks_own_figures() {
    // One database holds all the sessions of these.
    let in_one_file = ["goose/fork", "hermes/fork", "kilo/fork", "openclaw/fork", "opencode/fork"];
    for scenario in FORKED.into_iter().filter(|name| !in_one_file.contains(name)) {
        for session in sessions(&fixture(scenario)) {
            let paths = list(&session["paths"]).iter().map(|path| path.as_str().unwrap());
            let named = totals(harnesslens("stats --json").args(paths));
            assert_eq!(named, Figures::of(&session), "{scenario}: {}", session["session_id"]);
        }
    }
}

#[test]
fn a_fork_in_another_workspace_is_not_credited_with_its_parents_calls() {
    let parent = Transcript::new("parent").turn();
    let home = parent.home();
    let mut fork = Transcript::new("fork").at("2026-09-15T09:00:00Z");
    fork.cwd = "/home/dev/other".into();
    let fork = fork.turn();
    let copy = parent.text().replace(r#""sessionId":"parent""#, r#""sessionId":"fork""#);
    write(&fork.path(&home), copy + &fork.text());

    let run = |command| harnesslens(command).args(["--workspace", "/home/dev/other"]).home(&home);
    let totals = &run("stats --json").json()["totals"];
    assert_eq!([&totals["sessions"], &totals["model_calls"]], [1, 1]);
    let mut events = run("events --include-replayed").rows();
    events.retain(|event| event["kind"] == "model_response");
    assert_eq!(column(&events, "session_id"), ["fork", "fork"]);
    assert_eq!([&events[0]["replayed"], &events[1]["replayed"]], [true, false]);
}

#[test]
fn the_paths_of_all_sessions_give_back_the_sum_of_those_sessions() {
    for Scenario { name, home, .. } in sampled_scenarios() {
        let sessions = sessions(&home);
        let paths = harnesslens("sessions --format paths").home(&home).exits(0).stdout;
        let named = totals(harnesslens("stats --json").args(paths.lines()));
        assert_eq!(named, sessions.iter().map(Figures::of).sum(), "{name}");
    }
}
