//! The cost that Pi records.

use harnesslens_adapter_api::Amount;
use harnesslens_adapter_api::event::Body;

use crate::{bodies, read_files, transcript};

fn first_call(cost: &str) -> (Option<String>, Option<f64>) {
    let usage = format!(r#""provider":"acme","usage":{{"cost":{cost},"#);
    let reading = read_files(&[transcript("basic", 0).replace(r#""usage":{"#, &usage)]);
    let call = bodies!(reading, ModelResponse).next().unwrap();
    (call.provider.map(String::from), call.recorded_usd.map(Amount::to_f64))
}

#[test]
fn a_reply_has_its_provider_and_its_total_cost() {
    assert_eq!(first_call(r#"{"input":0.125,"total":0.5}"#), (Some("acme".into()), Some(0.5)));
    assert_eq!(first_call("0.25").1, Some(0.25));
}

#[test]
fn a_cost_of_nothing_or_of_another_type_is_not_recorded() {
    for cost in [r#"{"total":0}"#, r#"{"total":"1"}"#, "null", "[]"] {
        assert_eq!(first_call(cost).1, None, "{cost}");
    }
}
