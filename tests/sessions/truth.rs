//! Every fixture gives the totals that its `truth.json` works out.

use super::figures::{Figures, LANES, column, list, number};
use crate::program::{
    Adapters, Scenario, files_in, fixture, fully_recording_harnesses, harnesslens, scenarios,
};

const COUNTS: [&str; 10] = [
    "sessions",
    "subagents",
    "human_prompts",
    "model_calls",
    "tool_calls",
    "failed_tool_calls",
    "compactions",
    "unanswered_tool_calls",
    "orphaned_tool_results",
    "partial",
];

fn check(scenario: &Scenario, adapters: Adapters) {
    let Scenario { name, home, truth, .. } = scenario;
    let workspace = truth["workspace"].as_str().into_iter().flat_map(|path| ["--workspace", path]);
    let stats = harnesslens("stats --json").args(workspace).home(home).adapters(adapters).json();

    let totals = &stats["totals"];
    for count in COUNTS.into_iter().filter(|&count| !truth[count].is_null()) {
        assert_eq!(totals[count], truth[count], "{name}: {count}");
    }
    for lane in LANES {
        let (got, wanted) = (&totals["usage"][lane], &truth["usage"][lane]);
        assert!(
            got == wanted || (got.is_null() && wanted == 0),
            "{name}: {lane} is {got}, not {wanted}"
        );
    }
    let [records, emitted, skipped, errors] =
        ["records", "emitted", "skipped", "errors"].map(|key| number(&stats["accounting"][key]));
    assert_eq!(records, emitted + skipped + errors, "{name}");
    assert_eq!(errors, number(&truth["damaged_lines"]), "{name}");
}

#[test]
fn bundled_adapters_give_every_fixture_its_totals() {
    scenarios().iter().for_each(|scenario| check(scenario, Adapters::Bundled));
}

#[test]
fn drop_ins_give_every_fixture_its_totals() {
    scenarios().iter().for_each(|scenario| check(scenario, Adapters::DropIns));
}

#[test]
fn the_events_that_are_no_copies_add_up_to_the_totals() {
    for Scenario { name, home, .. } in scenarios() {
        let stats = harnesslens("stats --json").home(&home).json();
        let events = harnesslens("events --include-replayed").home(&home).rows();
        let originals = events.iter().filter(|event| event["replayed"] == false);
        let sum: Figures = originals.clone().map(Figures::of_event).sum();
        assert_eq!(sum, Figures::of(&stats["totals"]), "{name}");

        let mut ids: Vec<_> = originals.map(|event| event["id"].as_str().unwrap()).collect();
        ids.sort_unstable();
        assert!(ids.is_sorted_by(|a, b| a < b), "{name}: two originals share an id");
    }
}

#[test]
fn no_file_of_a_fixture_is_claimed_by_another_harness() {
    for Scenario { name, home, .. } in scenarios() {
        let detected = harnesslens("detect --json").args(files_in(&home)).run().json();
        let mut claims = column(list(&detected["files"]), "harness");
        claims.dedup();
        assert_eq!(claims, [name.split('/').next().unwrap()], "{name}");
    }
}

#[test]
fn the_four_failing_calls_are_reported_for_every_harness() {
    for harness in fully_recording_harnesses() {
        let mut events = harnesslens("events").home(fixture(&format!("{harness}/failures"))).rows();
        events.retain(|event| event["kind"] == "tool_result" && event["status"] == "failed");
        // Augment records a 404 as it does any other page.
        assert_eq!(events.len(), if harness == "augment" { 3 } else { 4 }, "{harness}");
        assert_eq!(column(&events, "tool_name").len(), events.len(), "{harness}");
        assert!(events.iter().any(|event| number(&event["exit_code"]) > 0), "{harness}");
    }
}

#[test]
fn what_is_not_recorded_is_null_in_json_empty_in_csv_and_a_dash_in_a_table() {
    let stats = |format| harnesslens(format).home(fixture("antigravity/older-build")).exits(0);
    let totals = &stats("stats --json").json()["totals"];
    assert!(LANES.iter().all(|lane| totals["usage"][lane].is_null()), "{totals}");
    assert_eq!(totals["partial"], true);

    let csv = stats("stats --format csv");
    assert!(csv.stdout.contains(",,,,,") && csv.stderr.contains("partial"), "{csv:?}");
    let table = stats("stats").stdout;
    assert!(table.lines().next().unwrap().ends_with(" -"), "{table}");
}
