//! Rules are held to the same change, made to a parsed value.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use super::{Repair, RepairAction, Step, StepKind, apply};

fn rename_anywhere() -> Repair {
    Repair::new(RepairAction::Rename, "new").old(Some("old")).steps([Step::new(StepKind::AnyDepth)])
}

fn rename(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(rename),
        Value::Object(members) => {
            members.values_mut().for_each(rename);
            if !members.contains_key("old")
                && let Some(value) = members.remove("new")
            {
                members.insert("old".into(), value);
            }
        }
        _ => {}
    }
}

fn values() -> impl Strategy<Value = Value> {
    let text = prop_oneof![".{0,8}", Just(r#"{"new":1}"#.to_owned())];
    let leaf = prop_oneof![any::<i64>().prop_map(Value::from), text.prop_map(Value::from)];
    leaf.prop_recursive(4, 40, 4, |inner| {
        let members = prop::collection::vec(("old|new|news|.{0,3}", inner.clone()), 0..4);
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(Value::from),
            members.prop_map(Value::from_iter),
        ]
    })
}

#[test]
fn what_a_rule_does_not_touch_stays_as_it_was_written() {
    let json = r#"{"text":"\ud83d","big":1e999,"new":12345678901234567890123}"#;
    let repaired = apply(&[rename_anywhere()], "log", json).unwrap();
    assert_eq!(repaired.record.unwrap(), json.replace("new", "old"));
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_rename_changes_keys_and_nothing_else(value in values(), is_indented: bool) {
        let json = if is_indented { format!("{value:#}") } else { value.to_string() };
        let mut wanted = value.clone();
        rename(&mut wanted);
        let repaired = apply(&[rename_anywhere()], "log", &json).and_then(|it| it.record);
        prop_assert_eq!(repaired.is_some(), wanted != value);
        prop_assert_eq!(repaired.unwrap_or(json).parse::<Value>().unwrap(), wanted);
    }

    #[test]
    fn a_record_that_is_cut_short_is_left_to_the_reader(value in values(), kept in 0..60_usize) {
        let json: String = format!("{{\"new\":{value}").chars().take(kept).collect();
        prop_assert!(apply(&[rename_anywhere()], "log", &json).is_none());
    }
}
