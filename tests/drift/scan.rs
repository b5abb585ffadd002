//! `drift scan`

use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{edited, findings};
use crate::program::{
    Adapters, fixture, harnesslens, library, scenarios, scratch, with_slashes, write,
};

pub(super) const LOG: &str = ".claude/projects/shop/one.jsonl";

/// A home with one Claude Code prompt for each release, with these further keys.
pub(super) fn prompts(records: &[(&str, Value)]) -> TempDir {
    let lines = records.iter().enumerate().map(|(index, (release, more))| {
        let mut record = json!({
            "type": "user", "uuid": format!("u{index}"), "parentUuid": null, "sessionId": "one",
            "version": release, "isSidechain": false, "cwd": "/home/dev/shop", "gitBranch": "main",
            "timestamp": "2026-09-14T09:00:00Z", "message": {"role": "user", "content": "hello"},
        });
        record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        format!("{record}\n")
    });
    let home = scratch();
    write(&home.path().join(LOG), lines.collect::<String>());
    home
}

pub(super) fn scan(home: impl AsRef<Path>, flags: &str, code: i32) -> Value {
    harnesslens(&format!("drift scan --json {flags}")).home(&home).exits(code).json()
}

#[test]
fn sound_fixtures_have_no_finding() {
    let is_sound = |name: &str| !name.ends_with("/damaged") && !name.ends_with("/malformed");
    for scenario in scenarios().iter().filter(|scenario| is_sound(&scenario.name)) {
        let scan = scan(&scenario.home, "--fail-on notice", 0);
        assert_eq!(scan["harnesses"][0]["baseline"], "adapter", "{}", scenario.name);
    }
}

#[test]
fn drop_ins_bring_their_own_baselines() {
    let run = harnesslens("drift scan --json --fail-on notice");
    let example = run.drop_in(&[library("harnesslens-example")]).home(fixture("example/basic"));
    let scan = example.json();
    assert_eq!(scan["harnesses"][0]["baseline"], "adapter");
    assert_eq!(scan["harnesses"][0]["records"], 10);

    let demo = |adapters| harnesslens("drift scan --demo --json").adapters(adapters).json();
    assert_eq!(demo(Adapters::DropIns), demo(Adapters::Bundled));
}

#[test]
fn a_renamed_key_is_one_finding_with_both_names_and_its_figures() {
    let home = edited("codex/basic", &[("\"response_id\"", "\"reply\"")]);
    let path = "rollout(token_usage_record).payload.response_id";
    let wanted = format!("breaking: `{path}` seems renamed to `reply`; affects model calls");
    assert_eq!(findings(&scan(&home, "--fail-on breaking", 1)), [wanted]);
}

#[test]
fn a_new_key_is_judged_by_the_release_of_its_own_record() {
    let home = prompts(&[
        ("2.1.300", json!({"colour": 1})),
        ("2.1.1000", json!({"flavour": 1})),
        ("2.1.400", json!({"flavour": 1})),
    ]);
    let found = scan(&home, "", 1);
    let wanted = [
        "additive: new key `transcript(user).flavour`",
        "notice: new key `transcript(user).colour`",
    ];
    assert_eq!(findings(&found), wanted);
    let first = &found["findings"][0];
    assert_eq!([&first["first_release"], &first["last_release"]], ["2.1.400", "2.1.1000"]);
    assert_eq!([&first["count"], &first["line"]], [2, 3]);
    scan(&home, "--fail-on breaking", 0);
}

#[test]
fn a_new_type_of_line_breaks_only_with_a_message_or_usage() {
    let home = prompts(&[
        ("2.2.0", json!({})),
        ("2.2.0", json!({"type": "mood", "message": null, "note": "\"usage\": 1"})),
        ("2.2.0", json!({"type": "reply"})),
        ("2.2.0", json!({"type": "bill", "message": null, "calls": [{"usage": {}}]})),
    ]);
    let wanted = [
        "breaking: unknown type `transcript(bill)`",
        "breaking: unknown type `transcript(reply)`",
        "additive: new value `mood` of `transcript.type`",
    ];
    assert_eq!(findings(&scan(&home, "", 1)), wanted);

    let older = prompts(&[("2.1.0", json!({}))]);
    let stored = older.path().join("stored.json");
    harnesslens("drift baseline --output").arg(&stored).home(&older).exits(0);
    let mut without_rule: Value = serde_json::from_slice(&std::fs::read(&stored).unwrap()).unwrap();
    let rules = without_rule["harnesses"]["claude-code"]["rules"].as_object_mut().unwrap();
    assert!(rules.remove("state_without").is_some());
    write(&stored, without_rule.to_string());
    let found = harnesslens("drift scan --json --baseline").arg(&stored).home(&home).exits(1);
    assert_eq!(findings(&found.json()), wanted);
}

#[test]
fn a_newer_release_with_the_same_shape_is_a_notice() {
    let home = prompts(&[("2.2.0", json!({}))]);
    let wanted = "notice: 2.2.0 is newer than the validated 2.1.358, and has the same shape";
    assert_eq!(findings(&scan(&home, "", 0)), [wanted]);
    scan(&home, "--fail-on notice", 1);
}

#[test]
fn a_format_without_releases_is_judged_by_shape_or_by_the_given_release() {
    let home = edited("augment/basic", &[("\"chatHistory\"", "\"mood\": 1, \"chatHistory\"")]);
    let found = scan(&home, "", 1);
    assert_eq!(findings(&found), ["additive: new key `session.mood`"]);
    assert!(found["findings"][0]["line"].is_u64());
    let given = scan(&home, "--harness-version 0.36.0", 0);
    assert_eq!(findings(&given), ["notice: new key `session.mood`"]);
}

#[test]
fn unselected_sessions_are_not_scanned() {
    let home = prompts(&[("2.2.0", json!({"flavour": 1}))]);
    scan(&home, "--workspace /home/dev/shop", 1);
    for flags in ["--workspace /else", "--since 2026-10-01", "--session-id two", "--harness pi"] {
        assert_eq!(scan(&home, flags, 0)["findings"], json!([]), "{flags}");
    }
}

#[test]
fn damage_is_a_notice_unless_the_run_is_strict() {
    let home = prompts(&[("2.1.358", json!({}))]);
    let log = home.path().join(LOG);
    write(&log, std::fs::read_to_string(&log).unwrap() + "{\"torn\n");
    assert_eq!(scan(&home, "", 0)["findings"][0]["kind"], "damaged-record");
    scan(&home, "--strict", 1);
}

#[test]
fn user_data_is_never_printed() {
    let blocks = json!([{"type": "/home/dev/SECRET"}, {"type": "a SECRET", "SECRET": 1}]);
    let more = json!({
        "novelty": {"SECRET": {"type": "SECRET"}}, "/home/dev/SECRET": 1, "mcp__SECRET__get": 1,
        "SECRET-4.5": 1, "toolUseResult": {"SECRET": 1}, "promptSource": "my SECRET",
        "message": {"role": "user", "content": blocks},
    });
    let home = prompts(&[("2.2.0", more)]);
    for format in ["table", "json", "markdown"] {
        let ran = harnesslens("drift scan --format").arg(format).home(&home).exits(1);
        let printed = ran.stdout + &ran.stderr;
        assert!(printed.contains("novelty") && !printed.contains("SECRET"), "{printed}");
    }
}

#[test]
fn reports_put_breaking_findings_first_and_markdown_names_no_file() {
    let home = prompts(&[
        ("2.1.358", json!({"colour": 1})),
        ("2.2.0", json!({"flavour": 1, "scent": 1})),
        ("2.2.0", json!({"is_meta": true})),
    ]);
    let print =
        |flags: &str| harnesslens(&format!("drift scan {flags}")).home(&home).exits(1).stdout;
    let table = print("").replace(home.path().to_str().unwrap(), "~");
    let wanted = "\
claude-code: figures may be wrong
  3 records of 2.1.358 to 2.2.0. No call could be audited.

breaking: claude-code, first seen in 2.2.0 (validated: 2.1.358)
  1x transcript(user).isMeta seems renamed to is_meta; affects prompts  [1]:3

additive: claude-code, first seen in 2.2.0 (validated: 2.1.358)
  1x new keys in transcript(user): flavour, scent  [1]:2

[1] ~/.claude/projects/shop/one.jsonl
1 breaking, 2 additive, 1 notice. --verbose lists them all.
`harnesslens drift repair` makes rules that read renamed fields.
";
    assert_eq!(with_slashes(&table), wanted);
    assert!(print("--verbose").contains("1x new key transcript(user).colour"));
    let markdown = print("--format markdown --verbose");
    assert!(markdown.contains("| 1 | new key `transcript(user).colour` |"), "{markdown}");
    assert!(!markdown.contains(['/', '\\']), "{markdown}");
}

#[test]
fn a_key_that_an_older_release_lacks_is_no_finding() {
    let without_parent = |release| {
        let home = prompts(&[(release, json!({}))]);
        let log = home.path().join(LOG);
        write(&log, std::fs::read_to_string(&log).unwrap().replace(r#""parentUuid":null,"#, ""));
        findings(&scan(&home, "", 0))
    };
    assert_eq!(without_parent("2.0.0"), [""; 0]);
    assert_eq!(without_parent("2.2.0"), ["notice: `transcript(user).parentUuid` is not written"]);
}
