//! Exit codes, and the errors that go with them.

use super::transcript::Transcript;
use crate::docs::offered_harnesses;
use crate::program::{Adapters, adapter_ids, copy_of, fixture, harnesses, harnesslens, write};

const COMMANDS: [&str; 7] = [
    "stats --demo",
    "stats --demo --json",
    "stats --demo --format csv",
    "sessions --demo",
    "show 0bc06811 --demo",
    "events --demo",
    "sources --demo",
];

#[test]
fn wrong_usage_exits_2_and_names_the_cause() {
    for (arguments, cause) in [
        ("statz", "statz"),
        ("stats --by colour", "colour"),
        ("stats --since soon", "--since"),
        ("stats --since 2026-09-02 --until 2026-09-01", "later than"),
        ("stats --timezone Mars/Olympus", "Mars/Olympus"),
        ("stats --limit 0", "--limit"),
        ("stats --threads 0", "--threads"),
        ("stats --harness-version new", "--harness-version"),
        ("stats --format paths", "table, json, csv"),
        ("stats --json --format csv", "disagree"),
        ("stats --demo file", "--demo"),
        ("stats --demo --codex-home .", "--codex-home"),
        ("stats --include-content", "--include-content"),
        ("stats - -", "only once"),
        ("events --format table", "no table format"),
        ("show", "SESSION"),
        ("detect", "FILE"),
        ("checkup --harness augment", "augment does not support checkup"),
    ] {
        let ran = harnesslens(arguments).exits(2);
        assert!(ran.stdout.is_empty() && ran.stderr.contains(cause), "{arguments}: {ran:?}");
    }
}

#[test]
fn an_unknown_harness_lists_the_known_ones_and_reads_none() {
    let ran = harnesslens("stats --harness claud").home(fixture("claude-code/basic")).exits(2);
    assert_eq!(ran.stdout, "");
    assert!(harnesses().iter().all(|id| ran.stderr.contains(id)), "{}", ran.stderr);
}

#[test]
fn help_lists_the_harnesses_that_a_command_accepts() {
    assert!(harnesslens("").exits(0).stdout.contains("Usage: harnesslens"));
    for adapters in [Adapters::Bundled, Adapters::DropIns] {
        let help = |command| harnesslens(command).adapters(adapters).arg("--help").exits(0).stdout;
        let stats = help("stats");
        assert_eq!(offered_harnesses(&stats), adapter_ids());
        assert!(stats.contains("--<id>-home"), "{stats}");
        assert!(!help("checkup").contains("augment"));
    }
}

#[test]
fn a_named_file_that_fails_exits_3_and_the_others_are_read() {
    let session = Transcript::new("s").turn();
    let home = session.home();
    write(&home.path().join("notes.txt"), "SECRET_PROMPT\n");
    write(&home.path().join("papers/notes.txt"), "SECRET_PROMPT\n");
    for bad in ["absent.jsonl", "notes.txt", "papers"] {
        let path = home.path().join(bad);
        let alone = harnesslens("stats --json").arg(&path).exits(3);
        assert!(alone.stdout.is_empty() && alone.stderr.contains(bad), "{alone:?}");
        assert!(!alone.stderr.contains("SECRET_"));
        harnesslens("detect").arg(&path).exits(3);

        let both = harnesslens("stats --json").arg(&path).arg(session.path(&home)).exits(3).json();
        assert_eq!(both["totals"]["model_calls"], 1);
        assert_eq!(both["totals"]["partial"], true);
    }
    harnesslens("stats --harness codex").arg(session.path(&home)).exits(3);
    assert!(harnesslens("stats --codex-home absent").exits(3).stderr.contains("absent"));
}

#[test]
fn strict_turns_damage_into_a_finding_on_every_command() {
    let session = Transcript::new("s").turn();
    let home = session.home();
    write(&session.path(&home), session.text() + "garbage\n");
    for command in ["stats", "sessions", "show s", "events", "sources", "events --limit 1"] {
        let lenient = harnesslens(command).home(&home).exits(0);
        let strict = harnesslens(command).arg("--strict").home(&home).exits(1);
        assert_eq!(lenient.stderr.matches("s.jsonl:3: damaged").count(), 1, "{command}");
        assert_eq!(strict.stdout, lenient.stdout);
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    for command in COMMANDS.into_iter().chain(["", "--help"]) {
        let mut run = harnesslens(command);
        run.command.stdout(std::io::pipe().unwrap().1);
        assert_eq!(run.exits(0).stderr, "", "{command}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_exits_3_and_says_so() {
    for command in COMMANDS {
        let mut run = harnesslens(command);
        run.command.stdout(std::fs::File::options().write(true).open("/dev/full").unwrap());
        assert!(run.exits(3).stderr.contains("cannot write the output"), "{command}");
    }
}

#[test]
fn fail_if_empty_exits_1_only_if_no_session_is_selected() {
    let commands = [
        "stats",
        "sessions",
        "events",
        "search SECRET",
        "show last",
        "show aaaa",
        "limits",
        "sources",
        "inspector",
        "export --output history",
        "drift scan",
        "drift repair",
        "drift accept",
    ];
    let home = copy_of(&fixture("codex/basic"));
    for command in commands {
        let run = |flags| harnesslens(&format!("{command} --fail-if-empty {flags}"));
        run("").home(&home).exits(0);
        run("--since 2030-01-01").home(&home).exits(1);
        run("").exits(1);
    }
    harnesslens("checkup").exits(0);
    harnesslens("checkup --fail-if-empty").exits(1);
}

#[test]
fn a_session_id_that_no_session_has_is_a_warning() {
    let stats = harnesslens("stats --json --demo --session-id 0bc06811 --session-id ffff").json();
    assert_eq!(stats["totals"]["sessions"], 1);
    assert_eq!(stats["diagnostics"].as_array().unwrap().len(), 1);
    assert_eq!(stats["diagnostics"][0]["code"], "unknown-session");
    assert!(stats["diagnostics"][0]["message"].as_str().unwrap().contains("`ffff`"));
}
