//! The cost that OpenCode records.

use harnesslens_adapter_api::Amount;
use harnesslens_adapter_api::event::Body;

use crate::sample::{bodies, build, read};

/// The dollars of the calls that count, and then of the reports.
fn dollars(scenario: &str, changes: &str) -> [Vec<f64>; 2] {
    let mut calls = Vec::new();
    let mut reports = Vec::new();
    for seen in read(build(scenario, changes).path()).counted() {
        match seen.event.body {
            Body::ModelResponse(call) => calls.extend(call.recorded_usd.map(Amount::to_f64)),
            Body::UsageReport(report) => reports.extend(report.recorded_usd.map(Amount::to_f64)),
            _ => {}
        }
    }
    [calls, reports]
}

fn charge(table: &str) -> String {
    format!("UPDATE {table} SET data = json_set(data, '$.cost', 0.25);")
}

#[test]
fn a_reply_has_its_cost_once_though_its_step_and_a_fork_repeat_it() {
    let changes = charge("message") + &charge("part");
    assert_eq!(dollars("basic", &changes), [vec![0.25; 3], vec![]]);
    assert_eq!(dollars("fork", &changes), [vec![0.25; 4], vec![]]);
    assert_eq!(dollars("v2-messages", ""), [[0.0; 0]; 2], "a cost of 0 is none");
}

#[test]
fn the_remainder_of_a_session_has_the_cost_that_no_message_has() {
    let changes = charge("session_message") + "ALTER TABLE session_v2 ADD cost real DEFAULT 1.375";
    assert_eq!(dollars("v2-messages", &changes), [vec![0.25; 5], vec![0.125]]);
}

#[test]
fn a_call_names_its_provider() {
    let named = "UPDATE message SET data = json_set(data, '$.providerID', 'acme')";
    for (scenario, changes) in [("basic", named), ("v2-messages", "")] {
        let reading = read(build(scenario, changes).path());
        let call = bodies!(reading, ModelResponse).next().unwrap();
        assert_eq!(call.provider.as_deref(), Some("acme"), "{scenario}");
    }
}
