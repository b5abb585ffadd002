//! Odd, damaged and oversized input costs no more than itself, and is named.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::figures::{column, list, number};
use super::transcript::Transcript;
use crate::program::{harnesslens, native, scratch, write};

/// Four lines: two prompts and two calls.
fn clean() -> Transcript {
    Transcript::new("s").turn().turn()
}

/// The result for a home whose one file holds `bytes`, which must exit with `strict` under
/// `--strict` and with 0 without it.
#[track_caller]
fn stats_of(bytes: impl AsRef<[u8]>, strict: i32) -> Value {
    let home = scratch();
    write(&clean().path(&home), bytes);
    let ran = harnesslens("stats --json").home(&home).exits(0);
    assert_eq!(harnesslens("stats --json --strict").home(&home).exits(strict).stdout, ran.stdout);
    assert!(!ran.stdout.contains("SECRET_") && !ran.stderr.contains("SECRET_"), "{ran:?}");
    assert_eq!(ran.stderr.is_empty(), strict == 0, "{}", ran.stderr);
    ran.json()
}

fn codes(stats: &Value) -> Vec<&str> {
    column(list(&stats["diagnostics"]), "code")
}

#[test]
fn every_spelling_of_a_file_reads_as_the_clean_one() {
    let text = clean().text();
    let expected = stats_of(&text, 0);
    let marked = format!("\u{feff}{text}");
    let invalid = text.replace("SECRET_PROMPT", "~").into_bytes();
    for bytes in [
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\n\n  \n").into(),
        text.replace("\":", "\" : ").into(),
        text.trim_end().into(),
        text.replace("SECRET_PROMPT", "\\ud83d \u{2028}").into(),
        invalid.into_iter().map(|byte| if byte == b'~' { 0xff } else { byte }).collect(),
    ] {
        assert_eq!(stats_of(bytes, 0), expected);
    }
}

#[test]
fn a_damaged_line_is_one_error_with_its_file_and_line() {
    // The last two run into the record that follows, which is still used.
    for damage in ["SECRET_PROMPT\n", "\0\0\0\0", r#"{"type":"user","message":"SECRET_"#] {
        let text = clean().text().replacen('\n', &format!("\n{damage}"), 1);
        let stats = stats_of(text, 1);
        assert_eq!([&stats["totals"]["model_calls"], &stats["accounting"]["errors"]], [2, 1]);
        assert_eq!(codes(&stats), ["damaged-record"]);
        let diagnostic = &stats["diagnostics"][0];
        assert_eq!(diagnostic["line"], 2);
        assert!(diagnostic["path"].as_str().unwrap().ends_with(&native("/s.jsonl")));
    }
}

#[test]
fn twenty_diagnostics_of_a_kind_are_listed_and_the_rest_counted() {
    let stats = stats_of(clean().text() + &"garbage\n".repeat(500), 1);
    let counts: Vec<_> = list(&stats["diagnostics"]).iter().map(|d| number(&d["count"])).collect();
    assert_eq!(counts, [vec![1; 20], vec![480]].concat());
    assert_eq!(stats["accounting"]["errors"], 500);
}

#[test]
fn an_unknown_type_is_one_warning_that_points_to_drift() {
    let novel =
        |n| format!("{}\n", json!({"type": "hologram", "usage": n, "text": "SECRET_PROMPT"}));
    let stats = stats_of(novel(1) + &clean().text() + &novel(2), 1);
    assert_eq!(codes(&stats), ["unknown-type"]);
    assert_eq!([&stats["totals"]["model_calls"], &stats["accounting"]["unknown_events"]], [2, 2]);

    let home = scratch();
    write(&clean().path(&home), novel(1));
    let ran = harnesslens("stats").home(&home).exits(0);
    assert!(ran.stderr.contains("hologram") && ran.stderr.contains("drift"), "{}", ran.stderr);
}

#[test]
fn a_renamed_or_retyped_lane_is_never_a_silent_zero() {
    for (changed, code) in
        [(r#""outputTokens":5"#, "renamed-field"), (r#""output_tokens":"5""#, "retyped-field")]
    {
        let stats = stats_of(clean().text().replace(r#""output_tokens":5"#, changed), 1);
        let totals = &stats["totals"];
        assert_eq!(codes(&stats), [code]);
        assert_eq!(json!([totals["partial"], totals["usage"]["output"]]), json!([true, null]));
        assert_eq!(totals["usage"]["input"], 20);
    }
}

#[test]
fn counts_too_large_to_add_do_not_end_the_run() {
    let huge = format!(r#""input_tokens":{}"#, u64::MAX);
    let home = scratch();
    write(&clean().path(&home), clean().text().replace(r#""input_tokens":10"#, &huge));
    for command in ["stats", "stats --by day", "sessions", "show s", "events"] {
        assert_ne!(harnesslens(command).home(&home).exits(0).stdout, "");
    }
}

#[test]
#[cfg(unix)]
fn files_that_cannot_be_read_are_accounted_for_and_never_waited_for() {
    use std::os::unix::fs::symlink;
    use std::process::Command;

    let (home, elsewhere) = (clean().home(), Transcript::new("linked").turn().home());
    let file = clean().path(&home);
    let beside = |name: &str| file.with_file_name(name);
    write(&beside("empty.jsonl"), "");
    assert!(Command::new("mkfifo").arg(beside("fifo.jsonl")).status().unwrap().success());
    symlink("absent", beside("dangling.jsonl")).unwrap();
    symlink("looping.jsonl", beside("looping.jsonl")).unwrap();
    symlink(&file, beside("twin.jsonl")).unwrap();
    symlink("..", beside("up")).unwrap();
    let project = elsewhere.path().join(".claude/projects/-home-dev-shop");
    symlink(project, home.path().join(".claude/projects/linked")).unwrap();

    let totals = &harnesslens("stats --json").home(&home).json()["totals"];
    assert_eq!([&totals["sessions"], &totals["model_calls"]], [2, 3]);
    let sources = harnesslens("sources --json --harness claude").home(&home).json();
    let files = list(&sources["roots"][0]["files"]);
    for name in ["empty.jsonl", "fifo.jsonl", "dangling.jsonl", "looping.jsonl"] {
        let file = files.iter().find(|file| file["path"].as_str().unwrap().ends_with(name));
        assert!(file.is_some_and(|file| file["status"] != "read"), "{name}: {sources:#}");
    }
    harnesslens("stats").arg(beside("fifo.jsonl")).exits(3);
}

#[test]
fn a_line_of_20_mb_is_read() {
    let session = clean().call("c", "Read", json!({})).result("c", &"x".repeat(20_000_000));
    let home = session.turn().home();
    let totals = &harnesslens("stats --json --strict").home(&home).json()["totals"];
    assert_eq!([&totals["model_calls"], &totals["tool_result_bytes"]], [4, 20_000_000]);
}

#[test]
fn a_document_over_the_limit_is_refused_by_name_and_the_rest_is_read() {
    let home = clean().home();
    let huge = home.path().join(".augment/sessions/huge.json");
    write(&huge, r#"{"sessionId":"huge","chatHistory":["#);
    File::options().write(true).open(&huge).unwrap().set_len(513 << 20).unwrap();
    let ran = harnesslens("stats --json").home(&home).exits(0);
    assert!(ran.stderr.contains("huge.json") && ran.stderr.contains("512 MiB"), "{}", ran.stderr);
    let totals = &ran.json()["totals"];
    assert_eq!(json!([totals["model_calls"], totals["partial"]]), json!([2, true]));
}

#[test]
fn a_record_that_nests_too_deep_to_show_is_still_counted() {
    let deep = format!(r#"{{"deep":{}{},"#, "[".repeat(600), "]".repeat(600));
    let home = scratch();
    write(&clean().path(&home), clean().text().replacen('{', &deep, 1));
    assert_eq!(harnesslens("stats --json").home(&home).json()["totals"]["human_prompts"], 2);
    let ran = harnesslens("events --include-details").home(&home).exits(0);
    assert!((ran.stdout + &ran.stderr).contains("512"));
}

#[test]
fn a_file_that_grows_and_vanishes_while_it_is_read_is_read_as_it_was() {
    let session = (0..1500).fold(Transcript::new("live"), |session, _| session.turn());
    let home = session.home();
    let mut run = harnesslens("events --strict").home(&home);
    let mut child = run.command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);

    // The first line shows that the file is open, and the rest cannot fit in the pipe.
    lines.next().unwrap();
    let mut file = File::options().append(true).open(session.path(&home)).unwrap();
    write!(file, "{}{{\"torn", Transcript::new("more").turn().text()).unwrap();
    fs::remove_file(session.path(&home)).unwrap();
    assert_eq!(lines.filter(|line| line.contains(r#""kind":"model_response""#)).count(), 1500);
    assert!(child.wait().unwrap().success());
}

#[test]
fn damage_deep_in_a_long_file_costs_only_its_lines() {
    let long = "x".repeat(30_000);
    let turns = (0..600).fold(Transcript::new("large"), |all, _| all.prompt(&long).answer("yes"));
    let mut lines: Vec<_> = turns.text().lines().map(str::to_owned).collect();
    lines[100].truncate(50);
    lines[301] = lines[301].replace(r#""output_tokens":5"#, r#""output_tokens":"5""#);
    lines[500].insert_str(0, "\0\0");
    lines[700] = lines[700].replace(&long, &long.repeat(100));
    lines.insert(900, r#"{"type":"mode"}"#.into());
    let home = scratch();
    write(&turns.path(&home), lines.join("\n"));

    let stats = harnesslens("stats --json").home(&home).json();
    assert_eq!(stats["totals"]["human_prompts"], 599);
    assert_eq!(stats["totals"]["usage"]["output"], 599 * 5);
    assert_eq!([&stats["accounting"]["records"], &stats["accounting"]["errors"]], [1201, 2]);
}
