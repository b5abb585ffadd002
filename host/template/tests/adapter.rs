//! The checks that every adapter should pass, and the totals of the sample.

use harnesslens_adapter_api::conformance::{self, Reading};
use harnesslens_adapter_api::event::Body;
use harnesslens_adapter_api::{Usage, Wants};
use harnesslens_my_agent::MyAdapter;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sample");

#[test]
fn conforms() {
    conformance::check::<MyAdapter>(SAMPLE);
    conformance::check_damaged::<MyAdapter>(SAMPLE);
}

/// Work these out from the sample, and not from the adapter's output.
#[test]
fn the_sample_has_its_tokens() {
    let reading = Reading::of::<MyAdapter>(SAMPLE, Wants::default());
    let calls = reading.counted().into_iter().filter_map(|seen| match seen.event.body {
        Body::ModelResponse(call) => Some(call.usage),
        _ => None,
    });
    let sum = calls.fold(Usage::new(), Usage::plus);
    assert_eq!([sum.input, sum.cache_read, sum.output], [1200, 1000, 80].map(Some));
}
