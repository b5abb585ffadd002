//! The token counts of old releases, which can include each other.

use harnesslens_adapter_api::Key;
use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::event::Body;
use serde_json::{Value, json};

use crate::sample::{bodies, build, home, read, retractions};

fn tokens(input: u64, output: u64, write: u64) -> Value {
    json!({"input": input, "output": output, "reasoning": 10, "cache": {"read": 1000, "write": write}})
}

/// The input and output of a call with these stored counts.
fn lanes(release: &str, provider: &str, tokens: &Value) -> (u64, u64) {
    let changes = format!(
        "UPDATE session SET version = '{release}';
         UPDATE message SET data = json_set(data, '$.providerID', '{provider}', '$.tokens', json('{tokens}'))"
    );
    let reading = read(build("old-releases", &changes).path());
    let usage = bodies!(reading, ModelResponse).next().unwrap().usage;
    (usage.input.unwrap(), usage.output.unwrap())
}

#[test]
fn the_release_and_the_provider_say_what_a_count_includes() {
    for (release, provider, expected) in [
        ("0.5.29", "openai", (100, 30)),
        ("1.0.9", "github-copilot", (100, 30)),
        ("1.0.61", "google", (100, 40)),
        ("1.0.61", "anthropic", (1100, 30)),
        ("1.0.61", "amazon-bedrock", (1100, 30)),
        ("1.0.61", "google-vertex-anthropic", (1100, 30)),
        ("1.0.62", "openai", (1100, 30)),
        ("1.0.185", "google-vertex", (1100, 40)),
        ("1.3.15", "openai", (1100, 30)),
        ("1.3.16", "openai", (1100, 40)),
        ("1.17.3-beta.1", "openai", (1100, 40)),
        ("0.0.0-dev-1", "openai", (1100, 30)),
    ] {
        assert_eq!(
            lanes(release, provider, &tokens(1100, 30, 0)),
            expected,
            "{release} {provider}"
        );
    }
}

#[test]
fn counts_that_rule_out_an_overlap_have_none() {
    assert_eq!(lanes("1.0.61", "openai", &tokens(900, 5, 0)), (900, 15));
    assert_eq!(lanes("1.0.61", "proxy", &tokens(1100, 30, 50)), (1100, 30));
    let mut resumed = tokens(1100, 30, 0);
    resumed["total"] = 2140.into();
    assert_eq!(lanes("1.0.61", "openai", &resumed), (1100, 40));
}

fn call_keys(reading: &Reading) -> Vec<Key> {
    let events = reading.events().into_iter().map(|seen| seen.event);
    events.filter(|it| matches!(it.body, Body::ModelResponse(_))).map(|it| it.key).collect()
}

#[test]
fn a_call_with_no_content_has_one_key_under_any_release() {
    let keys = |release| {
        let changes = format!("DELETE FROM part; UPDATE session SET version = '{release}'");
        call_keys(&read(build("old-releases", &changes).path()))
    };
    assert_eq!(keys("1.0.61"), keys("1.19.5"));
}

#[test]
fn only_calls_whose_counts_fall_are_retracted() {
    let home = home("old-releases");
    let keys = call_keys(&read(&home));
    assert_eq!(retractions(&home, "model_response"), [keys[0], keys[2], keys[3], keys[5]]);
}
