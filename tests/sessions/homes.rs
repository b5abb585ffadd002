//! Where transcripts are looked for, and that they are left as they were.

use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::walk;
use serde_json::{Value, json};

use super::figures::{Figures, column, list};
use super::transcript::Transcript;
use crate::program::{
    MANIFESTS, Run, Scenario, copy_files, copy_of, files_in, fixture, harnesses, harnesslens,
    sampled_scenarios, scratch, second_fixture,
};
use crate::script;

fn totals(run: Run) -> Value {
    run.arg("--json").json()["totals"].take()
}

#[test]
fn each_variable_moves_its_home_and_the_root_is_shown() {
    let mut variables = Vec::new();
    for manifest in MANIFESTS.iter() {
        let Some(home) = manifest.homes.first() else { continue };
        for (variable, below) in &home.moved_by {
            check_variable(&manifest.id, &home.default, variable, below);
            variables.push(variable.as_str());
        }
    }
    assert!(variables.contains(&"XDG_DATA_HOME") && variables.contains(&"GOOSE_PATH_ROOT"));
}

/// With `variable`, the home is `below` its value, and no longer at `default`.
fn check_variable(harness: &str, default: &str, variable: &str, below: &str) {
    let (home, other) = (fixture(&format!("{harness}/basic")), second_fixture(harness));
    let elsewhere = scratch();
    copy_files(&home.join(default), &elsewhere.path().join(below));
    let moved = |command| harnesslens(command).home(&other).env(variable, elsewhere.path());
    let expected = totals(harnesslens("stats").home(&home));
    assert_eq!(totals(moved("stats")), expected, "{variable}");
    assert_eq!(totals(harnesslens("stats").home(&home).env(variable, "")), expected);

    let sources = moved("sources --json --harness").arg(harness).json();
    let roots = column(list(&sources["roots"]), "path");
    assert!(Path::new(roots[0]).starts_with(&elsewhere), "{variable}: {roots:?}");

    let flag = totals(moved("stats").arg(format!("--{harness}-home")).arg(&other));
    assert_eq!(flag, totals(harnesslens("stats").home(&other)), "the flag wins");
}

#[test]
fn homes_are_found_by_pattern_in_the_layout_of_every_system() {
    let home = scratch();
    for (output, folder) in [
        (1, ".scripted"),
        (10, ".config/Scripted/one/logs"),
        (100, ".config/Scripted Beta/two/logs"),
        (1000, "Library/Application Support/Scripted/three/logs"),
        (10_000, "AppData/Roaming/Scripted/four/logs"),
        (100_000, "moved/Scripted/five/logs"),
        (1_000_000, ".config/Other/six/logs"),
    ] {
        let file = home.path().join(folder).join(format!("sessions/{output}.jsonl"));
        script::write_steps(&file, &json!([{"call": folder, "output": output}]));
    }
    let output = |run: Run| totals(run)["usage"]["output"].take();
    let stats = || script::run("stats", &home);
    assert_eq!(output(stats()), 11_111);
    assert_eq!(output(stats().env("APPDATA", "~/moved")), 101_111);
    assert_eq!(output(stats().env("SCRIPTED_HOME", "~/moved/Scripted/five/logs")), 111_110);
    let empty = scratch();
    let named = script::run("stats", &empty).arg("--scripted-home").arg(home.path());
    assert_eq!(output(named), 11_111);

    let sources = script::run("sources --json", &empty).json();
    assert_eq!(list(&sources["roots"]).len(), 2, "those of other systems are not listed");
}

#[test]
fn content_in_a_files_name_is_shown_only_as_a_path_to_open() {
    let home = script::home(json!({"a-about-SECRET_PROMPT": [{"call": "1"}, "damaged"]}));
    for command in ["events", "stats", "sessions --json", "sources --json", "show a --json"] {
        let ran = script::run(command, &home).exits(0);
        assert!(ran.stderr.contains("a-about-*.jsonl:2"), "{command}: {ran:?}");
        assert!(!format!("{ran:?}").contains("SECRET_"), "{command}: {ran:?}");
    }
    let path = script::run("sessions --format paths", &home).exits(0).stdout;
    assert!(Path::new(path.trim_end()).is_file(), "{path}");
}

#[test]
#[cfg(unix)]
fn a_home_its_copy_and_a_link_to_it_count_once() {
    for harness in harnesses() {
        let home = fixture(&format!("{harness}/basic"));
        let (copy, links) = (copy_of(&home), scratch());
        let link = links.path().join("home");
        std::os::unix::fs::symlink(&home, &link).unwrap();
        let flag = format!("--{harness}-home");
        let folders = [&home, copy.path(), &link, &home];
        let run = folders.iter().fold(harnesslens("stats"), |run, home| run.arg(&flag).arg(home));
        assert_eq!(totals(run), totals(harnesslens("stats").home(&home)), "{harness}");
    }
}

#[test]
fn an_older_copy_of_a_home_changes_no_count_and_adds_no_gap() {
    for Scenario { name, home, .. } in sampled_scenarios() {
        let flag = format!("--{}-home", name.split_once('/').unwrap().0);
        let stats = || harnesslens("stats --json").arg(&flag).arg(&home);
        let counts = |run: Run| {
            let mut result = run.json();
            // A copy that ends between a prompt and its twin has an event, and a time, of its own.
            result["totals"]["wall_time_ms"].take();
            [result["totals"].take(), result["not_recorded"].take()]
        };
        let alone = counts(stats());
        for quarters in 2..=4 {
            let older = copy_of(&home);
            let is_lines = |file: &PathBuf| file.extension().is_some_and(|it| it == "jsonl");
            for file in files_in(older.path()).into_iter().filter(is_lines) {
                let text = fs::read(&file).unwrap();
                let lines: Vec<_> = text.split_inclusive(|&byte| byte == b'\n').collect();
                let kept = (lines.len() * quarters).div_ceil(4);
                fs::write(&file, lines[..kept].concat()).unwrap();
            }
            let both = counts(stats().arg(&flag).arg(older.path()));
            assert_eq!(both, alone, "{quarters}/4 of {name}");
        }
    }
}

#[test]
fn copies_from_two_machines_give_their_union_in_either_order() {
    let (laptop, desktop) =
        (Transcript::new("both").turn().home(), Transcript::new("both").turn().turn().home());
    Transcript::new("laptop-only").turn().save(&laptop);
    for [first, second] in [[&laptop, &desktop], [&desktop, &laptop]] {
        let run = harnesslens("stats --claude-home").arg(first.path());
        let totals = totals(run.arg("--claude-home").arg(second.path()));
        assert_eq!([&totals["sessions"], &totals["model_calls"]], [2, 3]);
    }
}

#[test]
fn standard_input_reads_as_the_file_does() {
    for harness in harnesses() {
        let home = second_fixture(harness);
        let paths = harnesslens("sessions --format paths").home(&home).exits(0).stdout;
        let is_transcript = |file: &&str| harnesslens("detect").arg(file).run().code == Some(0);
        let file = paths.lines().find(is_transcript).unwrap();
        let piped = totals(harnesslens("stats -").stdin(file));
        let named = totals(harnesslens("stats").arg(file));
        // These keep a part of their figures in other files, which a pipe does not bring.
        if ["droid", "openhands"].contains(&harness) {
            assert_eq!(piped["model_calls"], named["model_calls"], "{harness}");
            assert_eq!([&piped["partial"], &named["partial"]], [true, false], "{harness}");
        } else {
            assert_eq!(Figures::of(&piped), Figures::of(&named), "{harness}");
        }
        let events = harnesslens("events -").stdin(file).rows();
        assert!(events.iter().all(|event| event["source"]["path"] == "-"), "{harness}");
    }
}

#[test]
fn no_command_changes_a_home() {
    let state = |home: &Path| -> Vec<_> {
        let paths = walk(home, 32).entries.into_iter().map(|entry| entry.path);
        let modified = |path: &Path| path.metadata().unwrap().modified().unwrap();
        let paths = paths.chain([home.to_owned()]);
        paths.map(|path| (modified(&path), fs::read(&path).ok(), path)).collect()
    };
    for harness in harnesses() {
        let home = copy_of(&fixture(&format!("{harness}/basic")));
        let before = state(home.path());
        for command in ["stats", "sessions", "events --include-details", "sources"] {
            harnesslens(command).home(&home).exits(0);
        }
        assert!(state(home.path()) == before, "{harness}");
    }
}

#[test]
fn a_store_of_usage_that_cannot_be_read_is_reported() {
    let home = copy_of(&fixture("copilot/store"));
    fs::write(home.path().join(".copilot/session-store.db"), "no database".repeat(100)).unwrap();
    let transcript = home.path().join(".copilot/session-state/store/events.jsonl");
    for run in [harnesslens("stats --json"), harnesslens("stats --json").arg(transcript)] {
        let stats = run.home(&home).run().json();
        assert_eq!(column(list(&stats["diagnostics"]), "code"), ["unreadable-file"]);
        assert_eq!(stats["totals"]["partial"], true);
    }
}

#[test]
fn cowork_is_found_where_windows_redirects_a_packaged_app() {
    let home = scratch();
    let task = "Packages/Claude_0a1b/LocalCache/Roaming/Claude/local-agent-mode-sessions/a/b/task";
    Transcript::new("usual").turn().save(home.path().join("AppData/Local").join(task));
    Transcript::new("moved").turn().save(home.path().join("moved").join(task));
    let sessions = || harnesslens("sessions --json").home(&home);
    assert_eq!(column(list(&sessions().json()["sessions"]), "session_id"), ["usual"]);
    let moved = sessions().env("LOCALAPPDATA", home.path().join("moved")).json();
    assert_eq!(column(list(&moved["sessions"]), "session_id"), ["moved"]);
}
