//! What the adapter makes of trajectories.

use std::fs;
use std::path::Path;

use harnesslens_adapter_api::conformance::{self, Reading};
use harnesslens_adapter_api::event::Body;
use harnesslens_adapter_api::{Usage, Wants};
use harnesslens_atif::Atif;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

fn trajectory(steps: Vec<Value>) -> Value {
    json!({"schema_version": "ATIF-v1.7", "session_id": "run", "agent": {"name": "any"}, "steps": steps})
}

fn step(prompt: u64, cached: u64, written: u64) -> Value {
    let extra = json!({"cache_write_tokens": written});
    let metrics = json!({"prompt_tokens": prompt, "cached_tokens": cached, "completion_tokens": 1, "extra": extra});
    json!({"source": "agent", "message": "", "metrics": metrics})
}

fn usage_of(files: &[(&str, Value)]) -> Usage {
    let files = files.iter().map(|(name, json)| (Path::new(name), json.to_string()));
    let reading = Reading::of_files::<Atif>(files, Wants::default());
    let mut sum = Usage::new();
    for seen in reading.counted() {
        match &seen.event.body {
            Body::ModelResponse(call) => sum = sum.plus(call.usage),
            Body::UsageReport(report) => sum = sum.plus(report.usage),
            _ => {}
        }
    }
    sum
}

#[test]
fn every_fixture_conforms() {
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/atif");
    for scenario in fs::read_dir(fixtures).unwrap() {
        let runs = scenario.unwrap().path().join("runs");
        conformance::check::<Atif>(&runs);
        conformance::check_damaged::<Atif>(&runs);
    }
}

#[test]
fn files_that_go_on_in_each_other_are_read_once() {
    let [mut first, mut second] = [10, 20].map(|prompt| trajectory(vec![step(prompt, 0, 0)]));
    first["continued_trajectory_ref"] = json!("b.json");
    second["continued_trajectory_ref"] = json!("a.json");
    assert_eq!(usage_of(&[("a.json", first), ("b.json", second)]).input, Some(30));
}

#[test]
fn a_reference_never_leaves_the_folder() {
    let mut inner = trajectory(vec![step(10, 0, 0)]);
    inner["continued_trajectory_ref"] = json!("../outer.txt");
    let outer = trajectory(vec![step(20, 0, 0)]);
    assert_eq!(usage_of(&[("run/a.json", inner), ("outer.txt", outer)]).input, Some(10));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 64, failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_total_adds_only_what_the_steps_lack(
        calls in prop::collection::vec((1..900_u64, 0..900_u64, 0..900_u64, any::<bool>()), 1..6),
    ) {
        let sum = |lane: fn(&(u64, u64, u64, bool)) -> u64| calls.iter().map(lane).sum::<u64>();
        let (input, cached, written) = (sum(|it| it.0), sum(|it| it.1), sum(|it| it.2));
        let shown = calls.iter().filter(|(.., is_shown)| *is_shown);
        let mut run = trajectory(shown.map(|&(i, c, w, _)| step(i + c + w, c, w)).collect());
        run["final_metrics"] = json!({
            "total_prompt_tokens": input + cached + written,
            "total_cached_tokens": cached,
            "total_completion_tokens": calls.len(),
            "extra": {"total_cache_write_tokens": written},
        });
        let usage = usage_of(&[("a.json", run)]);
        let lanes = [usage.input, usage.cache_read, usage.cache_creation, usage.output];
        prop_assert_eq!(lanes, [input, cached, written, calls.len() as u64].map(Some));
    }
}
