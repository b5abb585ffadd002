//! `drift repair`, and the file of rules.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::mutant::Home;
use super::scan::scan;
use super::{edited, findings, settings, totals};
use crate::program::{files_in, fixture, harnesslens, scratch, write};
use crate::script;

const OUTPUT_RULE: &str = r#"[[rename]]
harness = "pi"
shape = "session(message).message(assistant).usage"
old = "output"
new = "completion"
"#;

fn renamed_output() -> TempDir {
    edited("pi/basic", &[("\"output\":", "\"completion\":")])
}

fn repair(home: impl AsRef<Path>, flags: &str, code: i32) -> Value {
    harnesslens(&format!("drift repair --json {flags}")).home(home).exits(code).json()
}

fn write_rules(home: impl AsRef<Path>, rules: &str) {
    write(&settings(home, "repairs.toml"), format!("version = 1\n{rules}"));
}

fn contents(home: &Path) -> Vec<Vec<u8>> {
    files_in(home).iter().map(|file| fs::read(file).unwrap()).collect()
}

/// `pi/basic`, with `change` made to the message of each reply.
fn with_replies(change: impl Fn(&mut Value)) -> TempDir {
    let home = scratch();
    Home::read(&fixture("pi/basic")).rewrite(home.path(), |mut record| {
        if record["message"]["role"] == "assistant" {
            change(&mut record["message"]);
        }
        vec![record]
    });
    home
}

fn take(object: &mut Value, key: &str) -> Value {
    object.as_object_mut().unwrap().shift_remove(key).unwrap()
}

#[test]
fn a_dry_run_shows_the_rule_and_both_totals_and_writes_nothing() {
    let home = renamed_output();
    let files = contents(home.path());
    let result = repair(&home, "--dry-run", 0);
    assert_eq!(result["written"], false);
    assert_eq!(result["before"], totals(&home));
    assert_eq!(result["before"]["partial"], true);
    assert_eq!(result["after"], totals(fixture("pi/basic")));
    let table = harnesslens("drift repair --dry-run").home(&home).exits(0).stdout;
    assert!(
        table.contains("new = \"completion\"") && table.contains("Before (partial)"),
        "{table}"
    );
    assert_eq!(contents(home.path()), files);
}

#[test]
fn a_repair_is_stored_once_changes_no_transcript_and_is_named_in_results() {
    let home = renamed_output();
    let transcripts = contents(&home.path().join(".pi"));
    write_rules(&home, "# Mine.\n");
    repair(&home, "", 0);
    assert_eq!(repair(&home, "", 0)["rules"], json!([]));
    let stored = fs::read_to_string(settings(&home, "repairs.toml")).unwrap();
    assert_eq!(stored, format!("version = 1\n# Mine.\n\n{OUTPUT_RULE}"));
    assert_eq!(contents(&home.path().join(".pi")), transcripts);

    assert_eq!(findings(&scan(&home, "", 0)), [""; 0]);
    let stats = harnesslens("stats --json").home(&home).json();
    assert_eq!(stats["accounting"]["repaired_records"], stats["totals"]["model_calls"]);
    for command in ["stats", "sessions", "events", "show basic"] {
        let stderr = harnesslens(command).home(&home).exits(0).stderr;
        assert!(stderr.contains("repair rules were applied"), "{command}: {stderr}");
    }
}

#[test]
fn a_rule_leaves_alone_the_old_key_another_shape_and_another_harness() {
    let exact = totals(fixture("pi/basic"));
    let both_keys = with_replies(|reply| reply["usage"]["completion"] = json!(7));
    write_rules(&both_keys, OUTPUT_RULE);
    assert_eq!(totals(&both_keys), exact);

    for (from, to) in [("(assistant)", "(toolResult)"), ("\"pi\"", "\"hologram\"")] {
        let home = renamed_output();
        write_rules(&home, &OUTPUT_RULE.replace(from, to));
        assert_eq!(totals(&home)["usage"]["output"], Value::Null, "{to}");
    }
}

#[test]
fn a_field_that_has_moved_down_or_up_is_repaired() {
    let down = with_replies(|reply| {
        let output = take(&mut reply["usage"], "output");
        reply["usage"]["counts"] = json!({"output": output});
    });
    let up = with_replies(|reply| reply["output"] = take(&mut reply["usage"], "output"));
    let whole = with_replies(|reply| reply["meta"] = json!({"usage": take(reply, "usage")}));
    for (home, way) in [(down, "counts/output"), (up, "../output"), (whole, "meta/usage")] {
        assert_eq!(repair(&home, "", 0)["rules"][0]["new"], way);
        assert_eq!(totals(&home), totals(fixture("pi/basic")), "{way}");
    }
}

#[test]
fn a_rename_within_a_renamed_object_is_found_too() {
    let home = edited("pi/basic", &[("\"usage\":", "\"spent\":"), ("\"output\":", "\"out\":")]);
    assert_eq!(repair(&home, "", 0)["rules"].as_array().unwrap().len(), 2);
    assert_eq!(totals(&home), totals(fixture("pi/basic")));
}

#[test]
fn a_rename_is_also_undone_where_the_baseline_does_not_look() {
    let home = edited("pi/subagents", &[("\"usage\":", "\"spent\":")]);
    repair(&home, "", 0);
    assert_eq!(totals(&home), totals(fixture("pi/subagents")));
}

#[test]
fn an_ambiguous_rename_is_offered_and_not_guessed() {
    let home = edited("pi/basic", &[("\"input\":", "\"a\":"), ("\"output\":", "\"b\":")]);
    let result = repair(&home, "", 1);
    assert_eq!(result["rules"], json!([]));
    let offered = result["offered"].as_array().unwrap().iter();
    let pairs: Vec<_> = offered.map(|it| json!([it["old"], it["new"]])).collect();
    assert_eq!(
        json!(pairs),
        json!([["input", "a"], ["input", "b"], ["output", "a"], ["output", "b"]])
    );
    assert!(!settings(&home, "repairs.toml").exists());
}

#[test]
fn a_new_count_is_not_taken_for_an_optional_one() {
    let home = with_replies(|reply| {
        reply["usage"]["reasoning"] = json!(0);
        reply["usage"]["audio"] = json!(5);
    });
    assert_eq!(harnesslens("drift repair --json").home(&home).run().json()["rules"], json!([]));
}

#[test]
fn a_rule_that_the_audit_contradicts_is_not_kept() {
    let home = with_replies(|reply| {
        let usage = &mut reply["usage"];
        let input = take(usage, "input").as_u64().unwrap();
        usage["prompt"] = json!(input + usage["cacheRead"].as_u64().unwrap());
    });
    let result = repair(&home, "", 1);
    assert_eq!([&result["rules"], &result["offered"][0]["new"]], [&json!([]), &json!("prompt")]);
    assert!(result["offered"][0]["reason"].as_str().unwrap().contains("own figures"));
    assert_eq!(result["after"], result["before"]);
}

#[test]
fn a_new_type_can_be_read_as_a_known_one() {
    let home = edited("pi/basic", &[("\"role\":\"assistant\"", "\"role\":\"model\"")]);
    let rule = "[[type]]\nharness = 'pi'\nshape = 'session(message).message'\nnew = 'model'\n";
    write_rules(&home, &format!("{rule}old = 'assistant'"));
    assert_eq!(totals(&home), totals(fixture("pi/basic")));
    scan(&home, "", 0);

    write_rules(&home, &format!("{rule}holds_nothing = true"));
    assert_eq!(totals(&home)["partial"], true, "a rule cannot hide tokens");
}

#[test]
fn a_new_type_that_holds_nothing_is_skipped() {
    let home = edited("pi/basic", &[("\"type\":\"thinking\"", "\"type\":\"musing\"")]);
    scan(&home, "", 1);
    let shape = "session(message).message(assistant).content[]";
    write_rules(
        &home,
        &format!(
            "[[type]]\nharness = 'pi'\nshape = '{shape}'\nnew = 'musing'\nholds_nothing = true"
        ),
    );
    scan(&home, "", 0);
    assert_eq!(totals(&home), totals(fixture("pi/basic")));
}

#[test]
fn a_rule_for_what_the_adapter_knows_is_reported_as_needless() {
    let home = edited("pi/basic", &[]);
    write_rules(&home, &OUTPUT_RULE.replace("completion", "reasoning"));
    let wanted = "pi now knows `reasoning` in `session(message).message(assistant).usage`";
    assert_eq!(repair(&home, "", 0)["needless"], json!([wanted]));
}

#[test]
fn a_library_that_is_too_old_for_rules_says_so() {
    let home = script::home(json!({"s": [{"call": "a", "completion": 7}]}));
    let rule =
        "[[rename]]\nharness = 'scripted'\nshape = 'step'\nold = 'output'\nnew = 'completion'";
    write_rules(&home, rule);
    assert_eq!(script::run("stats --json", &home).json()["totals"]["usage"]["output"], 7);
    let old = script::run("stats --json", &home).env("SCRIPTED_API_VERSION", "1.1.0").json();
    assert_eq!(old["diagnostics"][0]["code"], "repairs-not-applied");
}

#[test]
fn a_malformed_file_is_refused_with_its_line_and_left_as_it_is() {
    let rules = |from, to| format!("version = 1\n{}", OUTPUT_RULE.replace(from, to));
    for (text, wanted) in [
        (rules("old =", "former ="), "line 5: unknown field `former`"),
        (rules("session(", "sitting("), "line 2: the harness has no records called `sitting`"),
        (
            rules("(assistant)", "(assistant"),
            "line 2: `session(message).message(assistant.usage` is no shape",
        ),
        (rules("\"completion", "\"../../../completion"), "line 2: `../../../completion` leads out"),
        ("version = 2".into(), "it has version 2, and this harnesslens reads 1"),
        (OUTPUT_RULE.into(), "missing field `version`"),
    ] {
        let home = renamed_output();
        let file = settings(&home, "repairs.toml");
        write(&file, &text);
        for command in ["stats", "drift repair"] {
            let stderr = harnesslens(command).home(&home).exits(3).stderr;
            assert!(stderr.contains("repairs.toml") && stderr.contains(wanted), "{stderr}");
        }
        assert_eq!(fs::read_to_string(file).unwrap(), text);
    }
}
