//! Sessions that come from elsewhere than the user's own homes.

mod atif;
mod events;
mod folders;
mod history;
mod homes;
mod streams;

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::program::{harnesslens, project};

/// The totals and groups of `stats` in `home`. `paths` follow the `arguments`.
fn figures(arguments: &str, paths: &[&Path], home: &Path) -> Value {
    let stats = harnesslens(&format!("stats --json {arguments}")).args(paths).home(home).json();
    Value::Array(vec![stats["totals"].clone(), stats["groups"].clone()])
}

/// The diagnostics with this code.
fn diagnostics<'a>(result: &'a Value, code: &str) -> Vec<&'a Value> {
    result["diagnostics"].as_array().unwrap().iter().filter(|it| it["code"] == code).collect()
}

/// The value of `key` in each group.
fn by_group(stats: &Value, key: &str) -> Value {
    stats["groups"].as_array().unwrap().iter().map(|group| group[key].clone()).collect()
}

/// Holds `stats` of the `paths` to the `truth.json` in the `fixture` folder.
#[track_caller]
fn check_truth(fixture: &str, paths: &[&Path]) {
    let truth = fs::read(project("fixtures").join(fixture).join("truth.json")).unwrap();
    let truth: Value = serde_json::from_slice(&truth).unwrap();
    let totals = &harnesslens("stats --json").args(paths).json()["totals"];
    for (key, wanted) in truth.as_object().unwrap() {
        match key.as_str() {
            "notes" => {}
            "usage" => {
                for (lane, tokens) in wanted.as_object().unwrap() {
                    assert_eq!(
                        totals[key][lane].as_u64().unwrap_or(0),
                        *tokens,
                        "{fixture}: {lane}"
                    );
                }
            }
            _ => assert_eq!(totals[key], *wanted, "{fixture}: {key}"),
        }
    }
}
