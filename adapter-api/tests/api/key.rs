//! Keys are in users' exports, so they never change.

use harnesslens_adapter_api::Key;
use proptest::prelude::*;

/// These digests come from the reference implementation of XXH3-128.
#[test]
fn known_keys_keep_their_values() {
    let message = Key::new("msg_01");
    assert_eq!(Key::new("").to_string(), "99aa06d3014798d86001c324468d497f");
    assert_eq!(message.to_string(), "7bf7035c5480a1ece0a84fcbb5701493");
    assert_eq!(message.and("é").to_string(), "23d73d0592db96577eeafe628c9a83d5");
    assert_eq!(message.with(Key::new("é")).to_string(), "23d73d0592db96577eeafe628c9a83d5");
    assert_eq!(message.nth(7).to_string(), "d6e08573d3844585e3ba313c377123ad");
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn keys_are_equal_only_if_their_parts_are(
        one in prop::collection::vec("[ab]{0,2}", 0..3),
        other in prop::collection::vec("[ab]{0,2}", 0..3),
    ) {
        let key = |parts: &[String]| parts.iter().fold(Key::new(""), |key, part| key.and(part));
        prop_assert_eq!(key(&one) == key(&other), one == other);
    }
}
