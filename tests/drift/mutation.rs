//! Renames, removes and retypes each field in turn. What changes a total must fail the scan.
//!
//! Harnesses do not affect each other, so each run of the program judges one mutant of each.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde_json::Value;

use super::mutant::{Home, Mutation};
use crate::program::{Scenario, harnesslens, project, scenarios, scratch};

const TOTALS: [&str; 8] = [
    "sessions",
    "subagents",
    "human_prompts",
    "model_calls",
    "tool_calls",
    "failed_tool_calls",
    "compactions",
    "usage",
];

/// One change to one fixture, or none, which gives what the others are compared with.
struct Trial<'h> {
    harness: &'h str,
    home: &'h Home,
    change: Option<(Mutation, String)>,
}

#[derive(Default)]
struct Score {
    mutants: usize,
    changed: usize,
    reported: usize,
    /// As `harness Mutation field`.
    missed: BTreeSet<String>,
}

fn totals(stats: &Value, harness: &str) -> Option<[Value; 8]> {
    let group = stats["groups"].as_array().unwrap().iter().find(|it| it["harness"] == harness)?;
    Some(TOTALS.map(|key| group.get(key).unwrap().clone()))
}

/// The findings that fail a scan. A damaged fixture has some before it is mutated.
fn failing(scan: &Value, harness: &str) -> BTreeSet<String> {
    (scan["findings"].as_array().unwrap().iter())
        .filter(|it| it["harness"] == harness && it["severity"] != "notice")
        .map(|it| format!("{} {}", it["message"], it["count"]))
        .collect()
}

fn scan(home: &Path, harnesses: &[&str]) -> Value {
    let ran = harnesslens("drift scan --json --harness").arg(harnesses.join(",")).home(home).run();
    let scan = ran.json();
    let fails = harnesses.iter().any(|harness| !failing(&scan, harness).is_empty());
    assert_eq!(ran.code, Some(fails.into()), "{}", ran.stderr);
    scan
}

/// Mutates the fields that `chosen` picks, given the harness and the field.
fn score(scenarios: &[Scenario], mut chosen: impl FnMut(&str, &str) -> bool) -> Score {
    let homes: Vec<_> = scenarios.iter().map(|scenario| Home::read(&scenario.home)).collect();
    let mut lanes = BTreeMap::<_, Vec<_>>::new();
    for (scenario, home) in scenarios.iter().zip(&homes) {
        let harness = scenario.name.split('/').next().unwrap();
        let fields = home.fields().into_iter().filter(|field| chosen(harness, field));
        let changes = fields.flat_map(|field| Mutation::ALL.map(|it| Some((it, field.clone()))));
        let trials =
            [None].into_iter().chain(changes).map(|change| Trial { harness, home, change });
        lanes.entry(harness).or_default().extend(trials);
    }

    let (mut score, mut originals) = (Score::default(), BTreeMap::new());
    for round in 0..lanes.values().map(Vec::len).max().unwrap() {
        let trials: Vec<_> = lanes.values().filter_map(|lane| lane.get(round)).collect();
        let home = scratch();
        for Trial { home: files, change, .. } in &trials {
            files.write(home.path(), change.as_ref().map(|(it, field)| (*it, &**field)));
        }
        let stats = harnesslens("stats --json --by harness").home(&home).json();
        score.mutants += trials.iter().filter(|trial| trial.change.is_some()).count();
        let (harnesses, telling): (Vec<_>, Vec<_>) = (trials.iter())
            .filter(|it| {
                let original = originals.get(it.harness).map(|(totals, _)| totals);
                it.change.is_none() || original != Some(&totals(&stats, it.harness))
            })
            .map(|trial| (trial.harness, &trial.change))
            .unzip();
        if telling.is_empty() {
            continue;
        }
        let scan = scan(home.path(), &harnesses);
        for (harness, change) in harnesses.into_iter().zip(telling) {
            let found = failing(&scan, harness);
            let Some((mutation, field)) = change else {
                originals.insert(harness, (totals(&stats, harness), found));
                continue;
            };
            score.changed += 1;
            if found.is_subset(&originals[harness].1) {
                score.missed.insert(format!("{harness} {mutation:?} {field}"));
            } else {
                score.reported += 1;
            }
        }
    }
    score
}

/// The changes that no scan of shapes can see. The file says why.
fn undetectable() -> BTreeSet<String> {
    let text = fs::read_to_string(project("fixtures/drift/undetectable.txt")).unwrap();
    text.lines().filter(|it| !it.is_empty() && !it.starts_with('#')).map(str::to_owned).collect()
}

fn check(score: &Score) {
    let Score { mutants, changed, reported, missed } = score;
    println!("{mutants} mutants, {changed} changed a total, {reported} of those were reported");
    assert!(*reported > 0);
    let unexplained: Vec<_> = missed.difference(&undetectable()).cloned().collect();
    assert!(unexplained.is_empty(), "not reported:\n{}", unexplained.join("\n"));
}

#[test]
fn a_mutation_of_usage_or_of_an_outcome_that_changes_a_total_fails_the_scan() {
    let mut scenarios = scenarios();
    scenarios.retain(|scenario| scenario.name.ends_with("/basic"));
    let telling =
        ["output", "output_tokens", "outputtokens", "usage", "status", "error", "success"];
    check(&score(&scenarios, |_, field| {
        telling.iter().any(|end| field.to_lowercase().ends_with(end))
    }));
}

/// Each distinct field of a harness is mutated in the first fixture that has it.
#[test]
#[ignore = "takes minutes"]
fn a_mutation_of_any_field_that_changes_a_total_fails_the_scan() {
    let mut seen = BTreeSet::new();
    let mut scenarios = scenarios();
    scenarios.sort_by_key(|scenario| !scenario.name.ends_with("/basic"));
    check(&score(&scenarios, |harness, field| seen.insert(format!("{harness} {field}"))));
}
