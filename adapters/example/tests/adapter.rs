//! The checks that every adapter should pass, and the figures that only this one can pin.

use harnesslens_adapter_api::conformance::{self, Reading};
use harnesslens_adapter_api::event::Body;
use harnesslens_adapter_api::{Usage, Wants};
use harnesslens_example::Example;

/// In your own adapter, point this at a small home that you have written for the tests.
const HOME: &str = "../../fixtures/example/basic/home/.example";

#[test]
fn conforms() {
    conformance::check::<Example>(HOME);
}

#[test]
fn survives_damage() {
    conformance::check_damaged::<Example>(HOME);
}

#[test]
fn cached_tokens_are_taken_out_of_the_input() {
    let mut total = Usage::new();
    for seen in Reading::of::<Example>(HOME, Wants::default()).counted() {
        if let Body::ModelResponse(response) = seen.event.body {
            total = total.plus(response.usage);
        }
    }
    // The prompts are 1000, 1500 and 2000 tokens, of which 0, 1000 and 1500 were cached.
    assert_eq!((total.input, total.cache_read), (Some(2000), Some(2500)));
}
