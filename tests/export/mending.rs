//! A new export corrects the rows that an adapter shows to be wrong, and no others.

use serde_json::{Value, json};

use super::folder::{Folder, stats};
use crate::program::scenarios;
use crate::script;

/// Exports scripted `sessions`, and returns the rows added, updated and retracted, and the output
/// tokens that the folder then holds.
#[track_caller]
fn export(folder: &Folder, selection: &str, sessions: Value) -> ([u64; 3], u64) {
    let home = script::home(sessions);
    let run = script::run(&format!("export --json {selection}"), &home);
    let result = run.arg("--output").arg(folder.path()).json();
    let changes =
        ["added", "updated", "retracted"].map(|key| result["totals"][key].as_u64().unwrap());
    (changes, folder.totals()["output"])
}

#[test]
fn a_retracted_row_goes_or_falls_and_a_missing_one_stays() {
    let folder = Folder::new();
    let misread = json!({"a": [
        {"call": "copy", "output": 1, "day": "2026-08-31"},
        {"call": "high", "output": 90},
        {"call": "cut off", "output": 500},
    ]});
    assert_eq!(export(&folder, "", misread), ([3, 0, 0], 591));
    assert_eq!(
        export(&folder, "", json!({"a": [{"call": "high", "output": 20}]})),
        ([0, 0, 0], 591)
    );

    let corrected = json!({"a": [
        {"retract_call": "copy"},
        {"call": "high", "output": 20, "retract_call": "high"},
    ]});
    assert_eq!(export(&folder, "", corrected.clone()), ([0, 1, 1], 520));
    let before = folder.contents();
    assert_eq!(export(&folder, "", corrected), ([0, 0, 0], 520));
    assert_eq!(folder.contents(), before);
}

#[test]
fn nothing_is_retracted_outside_the_selection_or_by_a_copy() {
    let folder = Folder::new();
    export(
        &folder,
        "",
        json!({"a": [{"call": "merged", "output": 10}, {"call": "high", "output": 90}]}),
    );
    let steps = json!([
        {"retract_call": "merged", "call": "split", "output": 4},
        {"retract_call": "high", "call": "high", "output": 20},
    ]);
    let fork = json!([steps[1], {"call": "own", "output": 0}]);
    let sessions = json!({"a": steps, "b": fork});
    assert_eq!(export(&folder, "--since 2026-10-01", sessions.clone()), ([0, 0, 0], 100));
    assert_eq!(export(&folder, "--session-id b", sessions.clone()), ([1, 0, 0], 100));
    assert_eq!(export(&folder, "", sessions), ([1, 1, 1], 24));
}

#[test]
fn a_total_that_calls_have_replaced_does_not_return_when_their_record_is_gone() {
    let total = json!({"a": [{"report": "total", "output": 100}]});
    let some_calls = json!({"a": [
        {"call": "1", "output": 60},
        {"report": "total", "output": 40, "retract_report": "total"},
    ]});
    let all_calls = json!({"a": [
        {"call": "1", "output": 60},
        {"call": "2", "output": 40, "retract_report": "total"},
    ]});
    let readings = [total, some_calls, all_calls];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let folder = Folder::new();
        for reading in order.into_iter().chain([0]) {
            assert_eq!(export(&folder, "", readings[reading].clone()).1, 100, "{order:?}");
        }
    }
}

#[test]
fn rows_follow_their_agent_to_its_new_ids() {
    let folder = Folder::new();
    export(&folder, "", json!({"child": [{"call": "1", "output": 1}, {"call": "2", "output": 2}]}));
    let step = json!({"agent": "helper", "former_session": "child", "call": "1", "output": 1});
    assert_eq!(export(&folder, "", json!({"parent": [step]})), ([0, 2, 0], 3));
    for row in folder.rows() {
        assert_eq!([&row["session_id"], &row["agent_id"]], ["parent", "helper"]);
    }
}

/// A scenario's `export` is what release 4abd3b1 made of its home, which it misread.
#[test]
fn the_exports_of_a_release_that_misread_are_mended() {
    let mut retracted = 0;
    for scenario in scenarios() {
        let released = scenario.home.with_file_name("export");
        if !released.exists() {
            continue;
        }
        let name = &scenario.name;
        let folder = Folder::copy_of(&released);
        let misread = folder.rows();
        let result = folder.export(&scenario.home).json();
        retracted += result["totals"]["retracted"].as_u64().unwrap();
        assert_ne!(folder.rows(), misread, "{name} has nothing to mend");
        assert_eq!(folder.totals(), stats(&scenario.home), "{name}");

        let mended = folder.contents();
        folder.add(&scenario.home);
        assert_eq!(folder.contents(), mended, "{name}");
    }
    assert!(retracted > 0);
}
