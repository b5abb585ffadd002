//! Credits, and who served a call.

use harnesslens_adapter_api::Amount;
use harnesslens_adapter_api::conformance::Reading;

use crate::{each, read, read_transcript, row, transcript};

/// What the calls were charged, and then what only a shutdown holds.
fn dollars(reading: &Reading) -> [Vec<f64>; 2] {
    let calls = each!(reading, ModelResponse(it), _ => it.recorded_usd);
    let rest = each!(reading, CostReport(it), _ => it.recorded_usd.to_f64());
    [calls.into_iter().flatten().map(Amount::to_f64).collect(), rest]
}

#[test]
fn a_credit_is_a_cent_and_a_shutdown_adds_only_what_no_call_has() {
    let charged = r#""copilotUsage":{"totalNanoAiu":25000000000},"duration""#;
    let calls = transcript("basic").replace(r#""duration""#, charged);
    let ending_with = |total: &str| {
        let shutdown = format!(r#""totalNanoAiu":{total},"requests""#);
        dollars(&read_transcript(&calls.replace(r#""requests""#, &shutdown)))
    };
    assert_eq!(ending_with("100000000000"), [vec![0.25; 4], vec![]]);
    assert_eq!(ending_with("150000000000"), [vec![0.25; 4], vec![0.5]]);
    assert_eq!(dollars(&read("basic")), [[0.0; 0]; 2]);
}

#[test]
fn a_shutdown_that_includes_an_earlier_run_adds_only_its_own_credits() {
    let file = crate::home("resumed").join("session-state/cumulative/events.jsonl");
    let mut text = std::fs::read_to_string(file).unwrap();
    for (calls, credits) in [(1, "1e11"), (2, "3e11")] {
        let requests = format!(r#""requests":{{"count":{calls}}}"#);
        text = text.replace(&requests, &format!(r#""totalNanoAiu":{credits},{requests}"#));
    }
    assert_eq!(dollars(&read_transcript(&text)), [vec![], vec![1.0, 2.0]]);
}

#[test]
fn copilot_serves_every_call_that_is_not_made_with_the_users_key() {
    let own_key = r#""isByok":true,"modelProvider":"anthropic","duration""#;
    let reading = read_transcript(&transcript("basic").replacen(r#""duration""#, own_key, 1));
    let providers = each!(reading, ModelResponse(it), _ => row([it.provider.as_deref()]));
    assert_eq!(providers[..2], ["anthropic", "github-copilot"]);
}
