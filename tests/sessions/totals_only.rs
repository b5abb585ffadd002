//! The cost of sessions whose calls have no tokens of their own.

use serde_json::{Value, json};

use crate::program::{fixture, harnesslens, scratch, write};

const PRICED: Option<&str> = Some("claude-sonnet-4-5");

/// For calls without tokens and one total of 1,000 output tokens, with these models: the cost, the
/// unpriced calls and the unpriced models.
fn cost(calls: &[Option<&str>], total: Option<&str>) -> Value {
    let row = |kind, model, usage| json!({"harness": "mine", "session_id": "s", "kind": kind, "model": model, "usage": usage});
    let mut lines = row("usage_report", total, json!({"output": 1000})).to_string();
    for &model in calls {
        lines += &format!("\n{}", row("model_response", model, json!({})));
    }
    let folder = scratch();
    let file = folder.path().join("rows");
    write(&file, lines);
    let cost = &harnesslens("stats --json -").stdin(file).json()["totals"]["cost"];
    json!([cost["usd"], cost["unpriced_calls"], cost["unpriced_models"]])
}

#[test]
fn an_unpriced_total_counts_though_its_calls_have_priced_models() {
    assert_eq!(cost(&[PRICED, PRICED], None), json!([null, 1, ["(not recorded)"]]));
}

#[test]
fn an_unpriced_total_is_no_further_call_beside_its_unpriced_calls() {
    let own = Some("my-model");
    assert_eq!(cost(&[own, own], own), json!([null, 2, ["my-model"]]));
    assert_eq!(cost(&[None, None], None), json!([null, 2, ["(not recorded)"]]));
}

#[test]
fn a_call_that_names_no_model_is_priced_with_its_total() {
    assert_eq!(cost(&[PRICED, None], PRICED), json!([0.015, 0, []]));
}

#[test]
fn a_call_in_a_total_is_not_shown_as_unrecorded() {
    let shown = harnesslens("show last").home(fixture("grok/basic")).exits(0).stdout;
    assert!(shown.contains("no token counts of its own"), "{shown}");
}
