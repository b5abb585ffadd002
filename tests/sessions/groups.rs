//! `stats --by`

use std::path::Path;

use serde_json::{Value, json};

use super::figures::{Figures, column, list, number};
use super::transcript::Transcript;
use crate::program::{Run, fixture, harnesslens, scratch, write};

const DIMENSIONS: &str =
    "hour day week month harness model workspace repository branch session agent tool";

#[track_caller]
fn assert_groups_add_up(home: &Path, by: &str) {
    let stats = harnesslens("stats --json --by").arg(by).home(home).json();
    let (groups, totals) = (list(&stats["groups"]), &stats["totals"]);
    assert_eq!(groups.iter().map(Figures::of).sum::<Figures>(), Figures::of(totals), "{by}");
    for key in ["sessions", "subagents", "tool_time_ms", "tool_result_bytes"] {
        let sum: u64 = groups.iter().map(|group| number(&group[key])).sum();
        assert_eq!(sum, number(&totals[key]), "{by}: {key}");
    }
}

/// The label and the number of model calls of each group.
fn calls_by(dimension: &str, run: Run) -> Value {
    let stats = run.args(["--json", "--by", dimension]).json();
    let groups = list(&stats["groups"]).iter();
    groups.map(|group| json!([group[dimension], group["model_calls"]])).collect()
}

#[test]
fn groups_add_up_for_every_dimension_and_pair() {
    let dimensions: Vec<_> = DIMENSIONS.split(' ').collect();
    for (at, first) in dimensions.iter().enumerate() {
        for scenario in ["demo", "copilot/resumed", "augment/workspaces"] {
            assert_groups_add_up(&fixture(scenario), first);
        }
        for second in &dimensions[at + 1..] {
            assert_groups_add_up(&fixture("demo"), &format!("{first},{second}"));
        }
    }
}

#[test]
fn a_tool_has_no_tokens_and_the_rest_has_a_row_of_its_own() {
    let stats = harnesslens("stats --json --by tool").home(fixture("claude-code/basic")).json();
    let (rest, tools) = list(&stats["groups"]).split_last().unwrap();
    assert_eq!(column(tools, "tool").len(), 4);
    assert!(tools.iter().all(|tool| tool["usage"]["output"].is_null()));
    assert_eq!(json!([rest["tool"], rest["usage"]["output"]]), json!([null, 200]));
}

/// One session with a call on each side of midnight in UTC, and a third after midnight in New York.
fn new_year() -> Transcript {
    let times = ["2026-12-31T23:59:59.999Z", "2027-01-01T00:00:00Z", "2027-01-01T05:00:00Z"];
    times.into_iter().fold(Transcript::new("late"), |session, time| session.at(time).turn())
}

#[test]
fn each_call_falls_on_its_own_day_in_the_zone() {
    let home = new_year().home();
    for (zone, days) in [
        ("UTC", json!([["2026-12-31", 1], ["2027-01-01", 2]])),
        ("America/New_York", json!([["2026-12-31", 2], ["2027-01-01", 1]])),
        ("Asia/Kolkata", json!([["2027-01-01", 3]])),
    ] {
        let stats = || harnesslens("stats").home(&home);
        assert_eq!(calls_by("day", stats().args(["--timezone", zone])), days, "{zone}");
        assert_eq!(calls_by("day", stats().env("TZ", zone)), days, "{zone}");
    }
    let stats = |flags| harnesslens(flags).home(&home);
    for west in ["-08:00", "UTC-08", "UTC-8", "gmt-8:00"] {
        let days = calls_by("day", stats("stats --timezone").arg(west));
        assert_eq!(days, json!([["2026-12-31", 3]]), "{west}");
    }
    assert_eq!(calls_by("day", stats("stats --timezone UTC+05:30")), json!([["2027-01-01", 3]]));
    assert_eq!(calls_by("week", stats("stats")), json!([["2026-W53", 3]]));
    assert_eq!(calls_by("month", stats("stats")), json!([["2026-12", 1], ["2027-01", 2]]));
}

#[test]
fn an_hour_is_that_of_the_zone() {
    let home = new_year().home();
    let hours = calls_by("hour", harnesslens("stats --timezone Asia/Kolkata").home(&home));
    assert_eq!(hours, json!([["2027-01-01T05:00", 2], ["2027-01-01T10:00", 1]]));
}

#[test]
fn a_window_cuts_a_session_between_its_calls() {
    let home = new_year().home();
    for (flags, calls) in [
        ("--until 2026-12-31", 1),
        ("--since 2027-01-01", 2),
        ("--since 2027-01-01 --timezone America/New_York", 1),
        ("--since 2027-01-01T00:00 --until 2027-01-01T04:59", 1),
        ("--since 2027-01-02", 0),
    ] {
        let stats = harnesslens(&format!("stats --json {flags}")).home(&home).json();
        assert_eq!(number(&stats["totals"]["model_calls"]), calls, "{flags}");
        assert_eq!(stats["totals"]["sessions"], calls.min(1), "{flags}");
    }
}

#[test]
fn a_workspace_is_the_recorded_folder_and_not_the_name_that_it_is_filed_under() {
    let home = scratch();
    for (id, cwd) in [("a", "/home/dev-shop"), ("b", "/home/dev/shop"), ("c", "/home/dev/shop")] {
        let mut session = Transcript::new(id);
        session.cwd = cwd.into();
        session.turn().save(&home);
    }
    let groups = calls_by("workspace", harnesslens("stats").home(&home));
    assert_eq!(groups, json!([["/home/dev/shop", 2], ["/home/dev-shop", 1]]));
}

#[test]
fn two_folders_of_one_repository_are_one_group() {
    let (home, file) = (scratch(), ".copilot/session-state/basic/events.jsonl");
    let text = std::fs::read_to_string(fixture("copilot/basic").join(file)).unwrap();
    let below = text.replace(r#""cwd":"/home/dev/shop""#, r#""cwd":"/home/dev/shop/api""#);
    write(&home.path().join(file), text);
    write(&home.path().join(file.replace("basic", "below")), below.replace("basic", "below"));
    let by = |dimension| calls_by(dimension, harnesslens("stats").home(&home));
    assert_eq!(by("workspace"), json!([["/home/dev/shop", 4], ["/home/dev/shop/api", 4]]));
    assert_eq!(by("repository"), json!([["/home/dev/shop", 8]]));
}

#[test]
fn a_call_belongs_to_the_branch_that_it_was_made_on() {
    let mut session = Transcript::new("s").turn();
    session.branch = "topic".into();
    let home = session.turn().turn().home();
    let groups = calls_by("branch", harnesslens("stats").home(&home));
    assert_eq!(groups, json!([["topic", 2], ["main", 1]]));
}

#[test]
fn no_cell_of_a_csv_opens_as_a_formula() {
    for (branch, cell) in [
        ("=1+1", "'=1+1"),
        ("+1", "'+1"),
        ("-1", "'-1"),
        ("@A1", "'@A1"),
        ("\t=1", "(unprintable)"),
        ("a;=1", "a;'=1"),
        ("a,=1", r#""a,=1""#),
    ] {
        let mut session = Transcript::new("s");
        session.branch = branch.into();
        let home = session.turn().home();
        let csv = |command| harnesslens(command).arg("--format=csv").home(&home).exits(0).stdout;
        assert!(csv("stats --by branch").contains(&format!("\n{cell},")), "{branch}");
        assert!(csv("sessions").contains(&format!(",{cell},")), "{branch}");
    }
}

#[test]
fn calls_without_a_result_and_results_without_a_call_are_counted_apart() {
    let session = Transcript::new("s").prompt("go").call("answered", "Bash", json!({}));
    let session = session.at("2026-09-14T09:00:03Z").result("answered", "four");
    let home = session.result("stray", "").call("open", "Bash", json!({})).home();
    let totals = &harnesslens("stats --json").home(&home).json()["totals"];
    for (key, figure) in [
        ("tool_calls", 2),
        ("failed_tool_calls", 0),
        ("unanswered_tool_calls", 1),
        ("orphaned_tool_results", 1),
        ("tool_time_ms", 3000),
        ("wall_time_ms", 3000),
    ] {
        assert_eq!(totals[key], figure, "{key}");
    }
}

#[test]
fn spellings_of_one_windows_folder_are_one_group() {
    let home = scratch();
    for (number, folder) in
        [r"C:\dev\shop", r"c:\dev\Shop\", "/dev/shop", "/dev/Shop"].into_iter().enumerate()
    {
        let mut session = Transcript::new(&number.to_string());
        session.cwd = folder.into();
        session.turn().save(&home);
    }
    let stats = harnesslens("stats --json --by workspace").home(&home).json();
    let calls: Vec<_> = list(&stats["groups"]).iter().map(|group| &group["model_calls"]).collect();
    assert_eq!(calls, [2, 1, 1]);
}

#[test]
fn names_past_the_limit_share_a_group_and_change_no_total() {
    let calls = (0..100_002).map(|n| format!(r#"{{"type":"tool_use","id":"{n}","name":"T{n}"}}"#));
    let calls = calls.collect::<Vec<_>>().join(",");
    let message = format!(r#"{{"id":"m","role":"assistant","content":[{calls}]}}"#);
    let record =
        format!(r#"{{"type":"assistant","uuid":"u","sessionId":"s","message":{message}}}"#);
    let home = scratch();
    write(&home.path().join(".claude/projects/shop/s.jsonl"), record);
    let ran = harnesslens("stats --by tool --format csv").home(&home).exits(0);
    assert!(ran.stderr.contains("past the limit of 100000"), "{}", ran.stderr);
    let mut rows = ran.stdout.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let calls = rows.next().unwrap().iter().position(|&name| name == "tool_calls").unwrap();
    let counts: Vec<_> = rows.map(|row| (row[0], row[calls].parse().unwrap_or(0))).collect();
    assert!(counts.contains(&("(other)", 2)));
    assert_eq!(counts.iter().map(|(_, count)| count).sum::<u64>(), 100_002);
}
