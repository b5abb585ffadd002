//! `adapters check`.

use serde_json::json;

use super::{assert_says, at, faulty, faulty_home, file_name};
use crate::program::{Run, first_party_library, fixture, harnesses, harnesslens, library, scratch};

fn check_example(arguments: &str) -> Run {
    harnesslens("adapters check").arg(library("harnesslens-example")).args(arguments.split(' '))
}

#[test]
fn a_sound_library_off_the_search_path_passes_on_its_transcripts() {
    let result = check_example("--json --example-home").arg(fixture("example/basic")).json();
    assert_eq!(result["passed"], true);
    assert_eq!([&result["homes"][0]["sources"], &result["homes"][0]["records"]], [1, 10]);
    let table = check_example("--example-home").arg(fixture("example/basic")).exits(0).stdout;
    assert_says(&table, "conformance passed (sources: 1, records: 10");
}

#[test]
fn without_a_home_no_transcript_is_looked_for() {
    let home = faulty_home("as.sound", 1);
    faulty(home.path(), "list.abort");
    let mut run = at(&home, "adapters check").arg(file_name("list.abort"));
    run.command.current_dir(&home);
    assert_says(&run.exits(0).stdout, "Only loading, the manifest and the baseline were checked.");
}

#[test]
fn a_library_that_is_refused_fails() {
    let home = scratch();
    let run = at(&home, "adapters check --json").arg(faulty(home.path(), "manifest.capability"));
    let result = run.exits(1).json();
    assert_eq!(result["refused"], "it declares no capability");
    assert_eq!(result["passed"], false);
}

#[test]
fn a_crash_on_a_source_is_a_finding() {
    let home = faulty_home("as.sound", 1);
    let run = at(&home, "adapters check --json").arg(faulty(home.path(), "read.abort"));
    let result = run.arg(format!("--faulty-home={}", home.path().display())).exits(1).json();
    let finding = &result["homes"][0]["findings"][0];
    assert_eq!(finding["check"], "reading");
    assert_says(&finding.to_string(), "it crashed");
}

#[test]
fn a_home_without_transcripts_fails() {
    let result = check_example("--json --example-home .").exits(1).json();
    assert_eq!(result["homes"][0]["sources"], json!(0));
}

#[test]
fn the_home_of_another_adapter_is_wrong_usage() {
    assert_says(&check_example("--pi-home .").exits(2).stderr, "Give --example-home");
}

#[test]
fn a_baseline_that_is_malformed_or_has_a_rule_for_no_field_fails() {
    let with_figure = |field: &str| {
        let rules = json!({"figures": {"tokens": [field]}});
        let baseline = json!({"rules": rules, "vocabulary": {"step": {"output": "number"}}});
        json!({"baseline": 1, "harnesses": {"scripted": baseline}}).to_string()
    };
    let check = |baseline: &str| {
        let run = harnesslens("adapters check --json").arg(library("harnesslens-test-scripted"));
        run.env("SCRIPTED_BASELINE", baseline)
    };
    assert_eq!(check(&with_figure("step.output")).json()["passed"], true);
    for (baseline, fault) in [(&*with_figure("step.outptu"), "`step.outptu`"), ("{", "malformed")] {
        assert_says(&check(baseline).exits(1).json()["baseline_fault"].to_string(), fault);
    }
}

#[test]
fn the_first_party_baselines_are_valid() {
    for id in harnesses() {
        let result = harnesslens("adapters check --json").arg(first_party_library(id)).run().json();
        assert_eq!(result["baseline_fault"], json!(null), "{id}");
    }
}
