//! Reading and comparing instants.

use harnesslens_adapter_api::{Timestamp, json};

#[test]
fn both_readers_take_text_with_an_offset_or_milliseconds() {
    for (written, expected) in [
        (r#""1970-01-02T00:00:00.250Z""#, Some(86_400_250)),
        (r#""1970-01-01T01:00:00.0019+01:00""#, Some(1)),
        (r#""1970-01-01T00:00:01\u005a""#, Some(1000)),
        (r#""1970-02-30T00:00:00.000Z""#, None),
        (r#""1970-01-01T00:00:00""#, None),
        ("1800000000000", Some(1_800_000_000_000)),
        ("1800000000", None),
    ] {
        assert_eq!(json::parse(written).ok().map(Timestamp::millis), expected, "{written}");
        assert_eq!(json::skim(written).ok().map(Timestamp::millis), expected, "{written}");
    }
}

#[test]
fn the_time_since_an_instant_is_none_only_if_that_is_later() {
    let now = Timestamp::from_millis(5).unwrap();
    for (millis, expected) in [(2, Some(3)), (5, Some(0)), (6, None)] {
        assert_eq!(now.since(Timestamp::from_millis(millis).unwrap()), expected);
    }
}
