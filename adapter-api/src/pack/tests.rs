//! The bytes are held to those of `rmp-serde`, which libraries built with 1.0 write.

use std::fmt::Debug;

use proptest::option::of;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::Serialize;

use super::{Packed, Unpacker};
use crate::event::{
    CostReport, Event, ModelResponse, Purpose, Status, ToolCall, ToolKind, ToolResult,
};
use crate::wire::{
    Discover, Fate, Message, Place, Read, Repair, RepairAction, Request, Step, StepKind, Tally,
};
use crate::{
    Amount, Key, NativePath, PlanLimit, PlanLimits, Source, StatedSum, Timestamp, Usage, Wants,
};

#[track_caller]
fn assert_agrees<T: Packed<'static> + Serialize + PartialEq + Debug>(value: &T) {
    let mut packed = Vec::new();
    value.pack(&mut packed);
    assert!(packed == rmp_serde::to_vec_named(value).unwrap(), "{value:?}");
    let packed = packed.leak();
    assert_eq!(unpacked(packed).as_ref(), Some(value));
    assert_eq!(Unpacker::new(&packed[..packed.len() - 1]).skip(), None);

    let mut followed = Unpacker::new([packed, &[0xc0][..]].concat().leak());
    assert!(followed.skip().is_some() && followed.nil(), "{value:?}");
}

fn unpacked<'a, T: Packed<'a>>(bytes: &'a [u8]) -> Option<T> {
    let mut value = T::blank();
    value.unpack(&mut Unpacker::new(bytes)).map(|()| value)
}

#[test]
fn numbers_and_lengths_agree_on_both_sides_of_every_width() {
    let edges = |bits| (0..bits).flat_map(|bit| [-1, 0, 1].map(|step| (1_i128 << bit) + step));
    for edge in edges(65).flat_map(|edge| [edge, -edge]) {
        u64::try_from(edge).iter().for_each(assert_agrees);
        i64::try_from(edge).iter().for_each(assert_agrees);
    }
    for length in edges(17).map(|edge| edge as usize) {
        assert_agrees(&"a".repeat(length));
        assert_agrees(&NativePath::from("a".repeat(length)));
        assert_agrees(&vec![true; length]);
    }
}

#[test]
fn a_time_that_a_record_would_give_in_seconds_crosses_as_it_is() {
    assert_agrees(&Timestamp::parse("1970-01-20T00:00:00.000Z").unwrap());
}

#[test]
fn a_value_of_the_wrong_type_or_range_is_malformed() {
    assert_eq!(unpacked::<u16>(&[0xce, 0, 1, 0, 0]), None);
    assert_eq!(unpacked::<u64>(&[0xff]), None);
    assert_eq!(unpacked::<String>(&[0xa1, 0xff]), None);
    assert_eq!(unpacked::<Key>(&[0xc4, 1, 0]), None);
    assert_eq!(unpacked::<Place<'_>>(b"\x81\xa4line\x01"), None, "it has no file");
    assert_eq!(unpacked::<Usage>(b"\x81\xd9\x05input\x01"), None, "its key is not shortest");
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn messages_and_requests_agree(
        [one, other] in prop::array::uniform2(of(".{0,40}")),
        [count, size] in prop::array::uniform2(of(any::<u64>())),
        exit_code in of(any::<i64>()),
        millis in of(-1_i64 << 40..1 << 44),
        flag: bool,
    ) {
        let (key, time) = (Key::new("k"), millis.and_then(Timestamp::from_millis));
        let usage = Usage::new().input(count).cache_creation_1h(size);
        let amount = count.map(Amount);
        let response = ModelResponse::new(usage).model(one.clone()).recorded_usd(amount);
        let call = ToolCall::new("c", "n", ToolKind::SwitchMode).command(one.clone());
        for event in [
            Event::new(key, response.purpose(flag.then_some(Purpose::Other))),
            Event::new(key, CostReport::new(amount.unwrap_or_default(), "total")),
            Event::new(key, call.other_paths(other.clone())),
            Event::new(key, ToolResult::new("c", Status::Failed).exit_code(exit_code)),
        ] {
            let event = Event { size, ..event.time(time).text(other.clone()).replayed(flag) };
            let place = Place::new(3_u32).line(count).pointer(one.clone());
            assert_agrees(&Message::Event((place, event)));
        }
        let tally = Tally::new(0_u32, Fate::Read, 3_u64, 2_u64, 0_u64);
        assert_agrees(&Message::Tally(tally.skipped(count.map(|count| ("echo".into(), count)))));
        if let Some(time) = time {
            let limit = PlanLimit::new("week").used_percent(amount).unlimited(Some(flag));
            let limits = PlanLimits::new(key, time).id(one.clone()).limits([limit]);
            assert_agrees(&Message::PlanLimits(limits));
        }
        let sum = StatedSum::new(key, "sum", usage).until(time).may_lack_calls(Some(flag));
        assert_agrees(&Message::StatedSum((Place::new(0_u32), sum)));
        assert_agrees(&Message::Title(one.clone().unwrap_or_default().into()));
        assert_agrees(&Message::Repaired(count.unwrap_or(0)));
        assert_agrees(&Request::Discover(Discover::new("home", flag, 2_usize)));
        assert_agrees(&Request::Baseline(()));

        let source = Source::new("a").part(one).started(time).bytes(size).lineage([key]);
        let text_limit = count.map(|count| count as usize);
        let wants = Wants { text_limit, native: flag, retractions: flag, ..Wants::everything() };
        let wants = Wants { billing: flag, plan_limits: flag, audit: flag, messages: flag, titles: flag, ..wants };
        let step = Step::new(StepKind::Type).key(other.clone());
        let repair = Repair::new(RepairAction::Rename, "new").old(other.clone()).steps([step]);
        assert_agrees(&Request::Read(Read::new(source.inputs(other), wants).repairs([repair])));
    }
}
