//! Token arithmetic, and usage that is never a silent zero.

use harnesslens_adapter_api::Usage;
use harnesslens_adapter_api::event::Body;
use harnesslens_adapter_api::wire::Problem;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::toy::Home;

fn lanes(usage: Usage) -> [Option<u64>; 6] {
    let Usage { input, output, cache_read, cache_creation, reasoning, cache_creation_1h, .. } =
        usage;
    [input, output, cache_read, cache_creation, reasoning, cache_creation_1h]
}

fn usage() -> impl Strategy<Value = Usage> {
    let lane = prop::option::of(prop_oneof![0..1000_u64, Just(u64::MAX)]);
    prop::array::uniform6(lane).prop_map(|[input, output, read, written, reasoning, hour]| {
        let prompt = Usage::new().input(input).cache_read(read).cache_creation(written);
        prompt.cache_creation_1h(hour).output(output).reasoning(reasoning)
    })
}

/// The sum of what is recorded, worked out where it cannot overflow.
fn sum(lanes: &[Option<u64>]) -> Option<u64> {
    let sum = lanes.iter().flatten().map(|&lane| u128::from(lane)).reduce(|a, b| a + b);
    sum.map(|sum| sum.try_into().unwrap_or(u64::MAX))
}

/// What a reply with this usage object reads as, and its warnings.
fn read(usage: &Value) -> (Usage, Vec<String>) {
    let reading = Home::of(json!({"type": "reply", "id": "1", "usage": usage}).to_string()).read();
    let Body::ModelResponse(response) = &reading.events()[0].event.body else { panic!("no call") };
    let warning = |problem: Problem<'_>| {
        let successor = problem.successor.map(|key| format!(" to {key}")).unwrap_or_default();
        format!("{:?} {}{successor}", problem.code, problem.subject.unwrap())
    };
    (response.usage, reading.problems().into_iter().map(warning).collect())
}

#[test]
fn each_change_of_a_usage_key_has_its_warning() {
    for (usage, expected) in [
        (json!({"input": 1, "output": 2, "total": 3}), &[][..]),
        (json!({"input": 1, "output": 2, "cached": null, "tier": "fast"}), &[]),
        (json!({"input": 1, "output": 2, "cached": 3, "new": 4}), &[]),
        (json!({"input": 1, "output": 2, "hits": 3}), &["RenamedField usage.cached to hits"]),
        (
            json!({"input": 1, "outputs": 2, "cached": 3, "z": 4}),
            &["RenamedField usage.output to outputs"],
        ),
        (json!({"input": 1}), &["MissingField usage.output"]),
        (json!({"input": 1, "output": null}), &["MissingField usage.output"]),
        (json!({"input": "1", "output": 2}), &["RetypedField usage.input"]),
        (json!({"input": 1, "output": 2, "cached": {}}), &["RetypedField usage.cached"]),
        (json!([1, 2]), &["RetypedField usage"]),
    ] {
        assert_eq!(read(&usage).1, expected, "{usage}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn arithmetic_goes_lane_by_lane_and_invents_no_zero(one in usage(), other in usage()) {
        for lane in 0..6 {
            let (a, b) = (lanes(one)[lane], lanes(other)[lane]);
            prop_assert_eq!(lanes(one.plus(other))[lane], sum(&[a, b]));
            prop_assert_eq!(lanes(one.max(other))[lane], a.into_iter().chain(b).max());
            prop_assert_eq!(lanes(one.minus(other))[lane], a.map(|a| a - a.min(b.unwrap_or(0))));
        }
    }

    #[test]
    fn totals_count_no_part_of_a_lane_twice(usage in usage()) {
        prop_assert_eq!(usage.total(), sum(&lanes(usage)[..4]));
        let prompt = [usage.input, usage.cache_read, usage.cache_creation];
        prop_assert_eq!(usage.prompt(), sum(&prompt));
    }

    #[test]
    fn a_prompt_that_includes_the_cache_keeps_its_size(usage in usage(), prompt in 0..3000_u64) {
        let cached = sum(&[usage.cache_read, usage.cache_creation]).unwrap_or(0);
        prop_assert_eq!(usage.input_with_cache(Some(prompt)).prompt(), Some(prompt.max(cached)));
        prop_assert_eq!(usage.input_with_cache(None).input, None);
    }

    #[test]
    fn a_renamed_or_retyped_lane_is_unobserved_and_named(
        lane in 0..3_usize,
        renamed in prop::option::of("[A-Z_]{1,9}"),
        retyped in prop::sample::select(vec![json!("7"), json!(-7), json!(7.5), json!([7])]),
    ) {
        let key = ["input", "output", "cached"][lane];
        let mut object = json!({"input": 7, "output": 7, "cached": 7});
        object.as_object_mut().unwrap().remove(key);
        match renamed {
            Some(name) => object[name] = json!(7),
            None => object[key] = retyped,
        }
        let (usage, warnings) = read(&object);
        prop_assert_eq!((lanes(usage)[lane], usage.total()), (None, Some(14)));
        prop_assert_eq!(warnings.len(), 1);
        prop_assert!(warnings[0].contains(key));
    }
}
