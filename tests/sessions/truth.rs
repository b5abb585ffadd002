//! Every fixture gives the totals that its `truth.json` works out.

use serde_json::Value;

use crate::program::{Adapters, Scenario, harnesslens, scenarios};

const COUNTS: [&str; 8] = [
    "sessions",
    "subagents",
    "human_prompts",
    "model_calls",
    "tool_calls",
    "failed_tool_calls",
    "compactions",
    "partial",
];
const LANES: [&str; 4] = ["input", "output", "cache_read", "cache_creation"];

fn check(scenario: &Scenario, adapters: Adapters) {
    let Scenario { name, home, truth, .. } = scenario;
    let workspace = truth["workspace"].as_str().into_iter().flat_map(|path| ["--workspace", path]);
    let stats = harnesslens("stats --json").args(workspace).home(home).adapters(adapters).json();

    let totals = &stats["totals"];
    for count in COUNTS.into_iter().filter(|&count| !truth[count].is_null()) {
        assert_eq!(totals[count], truth[count], "{name}: {count}");
    }
    for lane in LANES {
        let (got, wanted) = (&totals["usage"][lane], &truth["usage"][lane]);
        assert!(
            got == wanted || (got.is_null() && wanted == 0),
            "{name}: {lane} is {got}, not {wanted}"
        );
    }
    let figure = |value: &Value| value.as_u64().unwrap_or(0);
    let [records, emitted, skipped, errors] =
        ["records", "emitted", "skipped", "errors"].map(|key| figure(&stats["accounting"][key]));
    assert_eq!(records, emitted + skipped + errors, "{name}");
    assert_eq!(errors, figure(&truth["damaged_lines"]), "{name}");
}

#[test]
fn bundled_adapters_give_every_fixture_its_totals() {
    scenarios().iter().for_each(|scenario| check(scenario, Adapters::Bundled));
}

#[test]
fn drop_ins_give_every_fixture_its_totals() {
    scenarios().iter().for_each(|scenario| check(scenario, Adapters::DropIns));
}
