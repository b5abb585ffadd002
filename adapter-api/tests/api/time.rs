//! The usual form of a time has a reader of its own, which is held to `jiff`.

use harnesslens_adapter_api::Timestamp;
use proptest::prelude::*;

fn by_jiff(text: &str) -> Option<i64> {
    text.parse::<jiff::Timestamp>().ok().map(|time| time.as_millisecond())
}

#[test]
fn every_date_around_a_leap_rule_is_read_as_jiff_reads_it() {
    for year in [0, 1, 1900, 1969, 1970, 2000, 2024, 2026, 2100, 8999, 9000] {
        for (month, day) in (0..=13).flat_map(|month| (0..=32).map(move |day| (month, day))) {
            let text = format!("{year:04}-{month:02}-{day:02}T23:59:58.999Z");
            assert_eq!(Timestamp::parse(&text).map(Timestamp::millis), by_jiff(&text), "{text}");
        }
    }
}

#[test]
fn the_time_since_an_instant_is_none_only_if_that_is_later() {
    let now = Timestamp::from_millis(5).unwrap();
    for (millis, expected) in [(2, Some(3)), (5, Some(0)), (6, None)] {
        assert_eq!(now.since(Timestamp::from_millis(millis).unwrap()), expected);
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_time_with_any_character_changed_is_read_as_jiff_reads_it(
        millis in 0..5_000_000_000_000_i64,
        at in 0..24_usize,
    ) {
        let sound = Timestamp::from_millis(millis).unwrap().to_string();
        prop_assert_eq!(Timestamp::parse(&sound).map(Timestamp::millis), Some(millis));
        for character in ' '..='~' {
            let text = format!("{}{character}{}", &sound[..at], &sound[at + 1..]);
            prop_assert_eq!(Timestamp::parse(&text).map(Timestamp::millis), by_jiff(&text));
        }
    }
}
