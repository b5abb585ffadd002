//! `--home`

use std::fs;
use std::path::Path;

use serde_json::json;

use super::{by_group, diagnostics, figures};
use crate::program::{copy_of, fixture, harnesslens, scratch};

#[test]
fn a_home_takes_the_place_of_the_users_own_and_of_its_variables() {
    let (own, other) = (fixture("claude-code/basic"), fixture("codex/basic"));
    let moved = fixture("codex/failures").join(".codex");
    let stats = harnesslens("stats --json --home").arg(&other).home(own).env("CODEX_HOME", moved);
    assert_eq!(stats.json()["totals"], figures("", &[], &other)[0]);
}

#[test]
fn homes_are_groups_and_a_session_in_two_counts_once() {
    let codex = fixture("codex/basic");
    let copy = copy_of(&codex);
    let named = |name: &str, home: &Path| format!("--home={name}={}", home.display());
    let homes = [named("a", &codex), named("a", copy.path()), named("b", &fixture("pi/basic"))];
    let stats = harnesslens("stats --json --by home,harness").args(homes).json();
    assert_eq!(by_group(&stats, "home"), json!(["a", "b"]));
    assert_eq!(by_group(&stats, "harness"), json!(["codex", "pi"]));
    assert_eq!(stats["groups"][0]["usage"], figures("", &[], &codex)[0]["usage"]);
}

#[test]
fn a_home_without_a_name_is_called_by_its_path_even_if_that_holds_an_equals_sign() {
    let parent = scratch();
    let home = parent.path().join("user=1");
    fs::rename(copy_of(&fixture("pi/basic")).keep(), &home).unwrap();
    let stats = harnesslens("stats --json --by home --home").arg(&home).json();
    assert_eq!(by_group(&stats, "home"), json!([home]));
}

#[test]
fn a_home_that_is_absent_fails_and_one_without_sessions_warns() {
    let empty = scratch();
    let failed = harnesslens("stats --home").arg(empty.path().join("absent")).exits(3);
    assert!(failed.stderr.contains("absent"), "{failed:?}");
    let stats = harnesslens("stats --json --home").arg(empty.path()).json();
    assert_eq!(diagnostics(&stats, "empty-home").len(), 1);
    harnesslens("stats --demo --home").arg(empty.path()).exits(2);
}

#[test]
fn a_note_names_the_harnesses_that_were_read_from_their_defaults() {
    let run = |arguments| {
        harnesslens(arguments).arg(fixture("codex/basic")).home(fixture("pi/basic")).json()
    };
    let mixed = run("stats --json --codex-home");
    let message = diagnostics(&mixed, "own-homes")[0]["message"].as_str().unwrap();
    assert!(message.contains("default homes: pi;"), "{message}");
    assert_eq!(run("stats --json --harness codex --codex-home")["diagnostics"], json!([]));
}
