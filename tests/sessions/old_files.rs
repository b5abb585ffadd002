//! `--since` leaves old files unread, and gives the figures of a full read.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use jiff::Timestamp;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::Value;
use tempfile::TempDir;

use super::figures::{list, number};
use super::transcript::Transcript;
use crate::program::{copy_of, files_in, fixture, harnesslens, sampled_scenarios, write};

const OLD: &str = "2026-09-14T09:00:00Z";
const NEW: &str = "2026-10-01T09:00:00Z";

pub fn set_changed(file: &Path, time: &str) {
    let time: Timestamp = time.parse().unwrap();
    let time = UNIX_EPOCH + time.as_duration().unsigned_abs();
    File::options().write(true).open(file).unwrap().set_modified(time).unwrap();
}

/// The sources that were left out, and the calls in the window.
fn left_out_and_calls(home: impl AsRef<Path>, flags: &str) -> [u64; 2] {
    let stats = harnesslens(&format!("stats --json {flags}")).home(home).json();
    [number(&stats["accounting"]["sources_before_window"]), number(&stats["totals"]["model_calls"])]
}

#[test]
fn only_a_file_that_is_safely_old_is_left_out() {
    let session = Transcript::new("s").turn();
    let home = session.home();
    for (changed, flags, left_out) in [
        (OLD, "--since 2026-10-01", 1),
        (OLD, "--since 2026-10-01 --read-all", 0),
        (OLD, "--until 2026-09-01", 0),
        // A clock or a zone may be off by this much.
        (OLD, "--since 2026-09-15T10:00", 0),
        (NEW, "--since 2026-10-01", 0),
        // A file that is older than its records has lost its time.
        ("1980-01-01T00:00:00Z", "--since 2026-10-01", 0),
    ] {
        set_changed(&session.path(&home), changed);
        assert_eq!(left_out_and_calls(&home, flags), [left_out, 0], "{changed} {flags}");
    }
}

#[test]
fn a_new_side_file_brings_its_old_session() {
    let session = Transcript::new("s").turn();
    let home = session.home();
    let subagent = session.path(&home).with_file_name("s/subagents/agent-a1.jsonl");
    let rows = Transcript::new("x").at(NEW).turn().text();
    write(&subagent, rows.replace(r#""sessionId":"x""#, r#""sessionId":"s","agentId":"a1""#));
    set_changed(&session.path(&home), OLD);
    set_changed(&subagent, NEW);
    assert_eq!(left_out_and_calls(&home, "--since 2026-10-01"), [0, 1]);
}

#[test]
fn a_new_write_ahead_log_brings_its_old_database() {
    let home = copy_of(&fixture("opencode/basic"));
    let database = home.path().join(".local/share/opencode/opencode.db");
    set_changed(&database, OLD);
    assert_eq!(left_out_and_calls(&home, "--since 2026-10-01"), [1, 0]);
    let log = database.with_extension("db-wal");
    write(&log, "");
    set_changed(&log, NEW);
    assert_eq!(left_out_and_calls(&home, "--since 2026-10-01"), [0, 0]);
}

#[test]
fn an_old_original_is_read_so_that_its_new_copy_is_not_counted() {
    let home = spread_over_months(&fixture("codex/forks-copied"), &[0, 3]);
    let calls = |flags| left_out_and_calls(&home, flags)[1];
    let in_window = calls("--since 2026-03-01");
    assert_eq!(in_window, calls("--since 2026-03-01 --read-all"));

    fs::remove_file(&transcripts(home.path())[0]).unwrap();
    assert!(calls("--since 2026-03-01") > in_window, "the copies count without their original");
}

/// The files of the sessions in `home`, oldest session first.
fn transcripts(home: &Path) -> Vec<PathBuf> {
    let listing = harnesslens("sessions --json").home(home).json();
    let paths = list(&listing["sessions"]).iter().rev().flat_map(|it| list(&it["paths"]));
    paths.map(|path| path.as_str().unwrap().into()).collect()
}

/// A copy of a fixture in which each transcript is from `steps` months after the one before. Each
/// file was last changed at its last event, and one without events at the first of all.
fn spread_over_months(original: &Path, steps: &[u8]) -> TempDir {
    let home = copy_of(original);
    let mut month = 1;
    for (file, step) in transcripts(home.path()).iter().zip(steps.iter().cycle()) {
        month = (month + step).min(12);
        if let Ok(text) = fs::read_to_string(file) {
            write(file, text.replace("\"2026-09-", &format!("\"2026-{month:02}-")));
        }
    }
    let events = harnesslens("events --include-replayed").home(&home).rows();
    let mut times: Vec<(&str, &str)> = Vec::new();
    for event in &events {
        times.extend(event["timestamp"].as_str().zip(event["source"]["path"].as_str()));
    }
    times.sort_unstable();
    let last: HashMap<_, _> = times.iter().map(|&(time, path)| (Path::new(path), time)).collect();
    // A name that holds content is shown masked, so its file cannot be told from one without events.
    let has_masked_name = last.keys().any(|path| !path.exists());
    let fallback = if has_masked_name { times.last() } else { times.first() };
    let fallback = fallback.map_or(OLD, |&(time, _)| time);
    for file in files_in(home.path()) {
        set_changed(&file, last.get(file.as_path()).unwrap_or(&fallback));
    }
    home
}

/// A result without the account of what was read.
fn figures(mut result: Value) -> Value {
    result["accounting"].take();
    result["diagnostics"].take();
    result
}

fn homes_with_several_files() -> Vec<PathBuf> {
    let homes =
        sampled_scenarios().into_iter().map(|scenario| scenario.home).chain([fixture("demo")]);
    homes.filter(|home| files_in(home).len() > 1).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_window_has_the_figures_of_a_full_read(
        original in select(homes_with_several_files()),
        steps in prop::collection::vec(0..3_u8, 1..5),
        month in 2..8,
        command in select(&["stats --by day,session,agent", "sessions", "stats --limit 1"][..]),
    ) {
        let home = spread_over_months(&original, &steps);
        let run = || harnesslens(&format!("{command} --json --since 2026-0{month}-01")).home(&home);
        prop_assert_eq!(figures(run().json()), figures(run().arg("--read-all").json()));
    }
}
