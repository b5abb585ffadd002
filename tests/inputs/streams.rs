//! What harnesses print when they run headless.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use super::{by_group, check_truth, diagnostics, figures};
use crate::program::{copy_of, fixture, harnesslens, project, scratch, write};

fn stream(name: &str) -> PathBuf {
    project("fixtures/streams").join(name)
}

#[test]
fn streams_give_their_totals_and_copies_of_them_add_nothing() {
    for harness in ["claude-code", "codex"] {
        let (folder, copy) = (stream(harness), copy_of(&stream(harness)));
        check_truth(&format!("streams/{harness}"), &[&folder]);
        check_truth(&format!("streams/{harness}"), &[&folder, copy.path()]);
        assert!(!harnesslens("events").arg(&folder).exits(0).stdout.contains("SECRET_"));
        harnesslens("drift scan").arg(&folder).exits(0);
    }
}

#[test]
fn a_runs_output_goes_to_the_model_that_wrote_it() {
    let stats =
        harnesslens("stats --json --by model").arg(stream("claude-code/stdout.jsonl")).json();
    assert_eq!(by_group(&stats, "model"), json!(["claude-sonnet-4-5", "claude-haiku-4-5", null]));
    let outputs = [0, 1].map(|group| stats["groups"][group]["usage"]["output"].clone());
    assert_eq!(outputs, [150, 50]);
    assert_eq!(stats["totals"]["cost"]["recorded_usd"], 0.5);
}

#[test]
fn a_run_that_was_killed_is_partial_wherever_it_ends() {
    let folder = scratch();
    let file = folder.path().join("stdout.txt");
    let text = fs::read_to_string(stream("claude-code/stdout.jsonl")).unwrap();
    for (end, _) in text.match_indices('\n').skip(1).take(9) {
        write(&file, &text[..=end]);
        let totals = &figures("", &[&file], folder.path())[0];
        assert_eq!((&totals["partial"], &totals["usage"]["output"]), (&json!(true), &json!(null)));
    }
}

#[test]
fn the_result_alone_gives_the_tokens_and_no_number_of_calls() {
    let folder = scratch();
    let file = folder.path().join("result.json");
    let text = fs::read_to_string(stream("claude-code/stdout.jsonl")).unwrap();
    write(&file, text.lines().nth(10).unwrap());
    let totals = &figures("", &[&file], folder.path())[0];
    assert_eq!((&totals["usage"]["output"], &totals["model_calls"]), (&json!(150), &json!(null)));
}

#[test]
fn the_transcript_of_a_run_takes_the_place_of_its_stream_in_any_order() {
    for (harness, id_in_stream) in [
        ("claude-code", "00000000-0000-4000-8000-0000000000aa"),
        ("codex", "00000000-0000-7000-8000-0000000000bb"),
    ] {
        let (home, folder) = (fixture(&format!("{harness}/basic")), scratch());
        let wanted = figures("", &[], &home);
        let listed = harnesslens("sessions --json").home(&home).json();
        let id = listed["sessions"][0]["session_id"].as_str().unwrap();
        let file = folder.path().join("stdout.jsonl");
        let text = fs::read_to_string(stream(harness).join("stdout.jsonl")).unwrap();
        write(&file, text.replace(id_in_stream, id));

        let both = harnesslens("stats --json").args([&file, &home]).json();
        assert_eq!(both["totals"], wanted[0], "{harness}");
        assert_eq!(diagnostics(&both, "secondary").len(), 1, "{harness}");
        for [first, second] in [[&file, &home], [&home, &file]] {
            let history = scratch();
            harnesslens("export --output").args([history.path(), first]).exits(0);
            let read = figures("--history", &[history.path(), second], folder.path());
            assert_eq!(read, wanted, "{harness}: {first:?} is stored");
            harnesslens("export --output").args([history.path(), second]).exits(0);
            let stored = figures("", &[history.path()], folder.path());
            assert_eq!(stored, wanted, "{harness}: {first:?} was stored first");
        }
    }
}
