//! The home that is built in gives the totals in its `truth.json`, and has something to show.

use std::fs;

use serde_json::Value;

use crate::program::{Adapters, files_in, fixture, harnesslens, project, scratch};

fn truth() -> Value {
    serde_json::from_slice(&fs::read(project("fixtures/demo/truth.json")).unwrap()).unwrap()
}

#[track_caller]
fn assert_counts(got: &Value, truth: &Value) {
    for (name, count) in truth.as_object().unwrap().iter().filter(|(_, count)| count.is_u64()) {
        assert_eq!(&got[name], count, "{name}");
    }
    for (lane, tokens) in truth["usage"].as_object().unwrap() {
        assert_eq!(got["usage"][lane].as_u64().unwrap_or(0), *tokens, "{lane}");
    }
}

#[test]
fn the_totals_are_exact_and_come_without_a_warning() {
    let truth = truth();
    for adapters in [Adapters::Bundled, Adapters::DropIns] {
        let ran = harnesslens("stats --demo --strict --json --by harness").adapters(adapters);
        let ran = ran.exits(0);
        let stats = ran.json();
        assert_eq!(ran.stderr, "");
        assert_eq!(stats["totals"]["partial"], false);
        assert_counts(&stats["totals"], &truth);
        for group in stats["groups"].as_array().unwrap() {
            assert_counts(group, &truth["harnesses"][group["harness"].as_str().unwrap()]);
        }
    }
}

#[test]
fn the_demo_reads_no_home_of_the_users_and_leaves_no_file_behind() {
    let (home, temporary) = (fixture("codex/basic"), scratch());
    let run = harnesslens("stats --demo --json").home(&home).env("TMPDIR", temporary.path());
    assert_counts(&run.env("CODEX_HOME", home.join(".codex")).json()["totals"], &truth());
    assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
}

#[test]
fn skills_servers_and_subagents_are_used_in_the_shop() {
    let events = harnesslens("events --demo --workspace /home/dev/shop").rows();
    for (key, names) in [
        ("skill", ["db-migrate", "release-notes"]),
        ("mcp_server", ["browser", "tracker"]),
        ("subagent_type", ["Explore", "code-reviewer"]),
    ] {
        let mut used: Vec<_> = events.iter().filter_map(|event| event[key].as_str()).collect();
        used.sort_unstable();
        used.dedup();
        assert_eq!(used, names);
    }
}

#[test]
fn the_largest_jump_of_the_newest_session_follows_a_long_log() {
    let shown = harnesslens("show 0bc06811 --demo").exits(0).stdout;
    let jump = shown.lines().skip_while(|line| *line != "Largest context jumps").nth(2).unwrap();
    assert!(jump.contains("  Bash (29.5 kB), "), "{jump}");
}

#[test]
fn a_context_that_shrinks_is_no_compaction() {
    let events = harnesslens("events --demo --harness augment").rows();
    let shrinks = events.iter().filter(|event| event["context_delta"].as_i64().unwrap_or(0) < 0);
    assert_eq!(shrinks.count(), 1);
    assert!(events.iter().all(|event| event["kind"] != "compaction"));
}

#[test]
fn the_demo_stays_small_enough_to_embed() {
    let files = files_in(&fixture("demo"));
    let sizes: Vec<_> = files.iter().map(|file| file.metadata().unwrap().len()).collect();
    assert!(sizes.iter().all(|&size| size < 150_000) && sizes.iter().sum::<u64>() < 600_000);
}
