//! Skimming gives what parsing gives, and does so itself for compact JSON.

use std::collections::BTreeMap;

use harnesslens_adapter_api::json::{self, Raw, Skim, Spanned, TextOr};
use harnesslens_adapter_api::{Str, Text, Timestamp};
use proptest::option::of;
use proptest::prelude::*;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::json::{STRING, spellings, value};

#[derive(Debug, PartialEq, Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
struct Row<'a, P> {
    #[serde(borrow)]
    row_id: Str<'a>,
    #[serde(rename = "type", alias = "kind")]
    tag: Option<Str<'a>>,
    time: Option<Timestamp>,
    r#final: Option<bool>,
    count: Option<u64>,
    code: Option<u16>,
    exit: Option<i64>,
    owned: Option<String>,
    raw: Option<Raw<'a>>,
    ignored: Option<IgnoredAny>,
    by_name: Option<BTreeMap<Str<'a>, u64>>,
    payload: Option<Spanned<'a, P>>,
    status: Option<Status>,
    #[serde(default)]
    wait: Millis,
}

#[derive(Debug, PartialEq, Deserialize, Skim)]
#[serde(rename_all = "snake_case")]
enum Status {
    Done,
    TimedOut,
    #[serde(other)]
    Other,
}

#[derive(Debug, Default, PartialEq, Deserialize, Skim)]
struct Millis(f64);

#[derive(Debug, PartialEq, Deserialize, Skim)]
#[serde(transparent)]
struct Content<'a>(#[serde(borrow)] TextOr<'a, Vec<Block<'a>>>);

#[derive(Debug, PartialEq, Deserialize, Skim)]
struct Block<'a> {
    #[serde(borrow)]
    text: Option<Text<'a>>,
    inner: Option<Box<Block<'a>>>,
}

type Record<'a> = Row<'a, Content<'a>>;

/// A record whose fields all have their types, in any order, beside one that is not declared.
fn record() -> impl Strategy<Value = Value> {
    let text = || prop_oneof![STRING, "[a-cé]{0,60}"].prop_map(Value::from);
    let block = (text(), text()).prop_map(|(a, b)| json!({"text": a, "inner": {"text": b}}));
    let content = prop_oneof![text(), prop::collection::vec(block, 0..3).prop_map(Value::from)];
    let time =
        prop_oneof![Just(json!("2026-03-01T09:30:00.250Z")), Just(json!(1_772_357_400_250_u64))];
    let scalars = (text(), of(text()), of(time), of(any::<bool>()), of(0..10_u64.pow(19)));
    let others = (of(any::<u16>()), of(0..i64::MAX), value(), value(), of(content));
    let members = (scalars, others).prop_map(|((id, tag, time, last, count), others)| {
        let (code, exit, raw, other, payload) = others;
        let record = json!({
            "rowId": id, "kind": tag, "time": time, "final": last, "count": count, "code": code,
            "exit": exit, "owned": id, "raw": raw, "ignored": other, "byName": {"a": 1, "é": 20},
            "payload": payload, "status": if last == Some(true) { "timed_out" } else { "new" },
            "wait": 2.5, "rowIds_and_more_than_two_blocks_of_key": other,
        });
        Vec::from_iter(record.as_object().unwrap().clone())
    });
    members.prop_shuffle().prop_map(Value::from_iter)
}

/// `json` as the shortcut alone reads it.
fn skimmed(json: &str) -> Option<Record<'_>> {
    let mut record = Record::blank();
    (record.skim(json, 0, 8)? == json.len()).then_some(record)
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn compact_json_is_skimmed_and_any_spelling_reads_the_same(record in record()) {
        let compact = record.to_string();
        prop_assert_eq!(skimmed(&compact), Some(json::parse(&compact).unwrap()));
        for json in spellings(&record) {
            prop_assert_eq!(json::skim::<Record<'_>>(&json), json::parse(&json));
        }
    }

    #[test]
    fn a_damaged_record_gives_the_same_value_or_error(
        record in record(),
        places in prop::collection::vec((any::<prop::sample::Index>(), 0..3_usize), 8),
    ) {
        const INSERTED: [&str; 18] = [
            "", " ", "\"", "\\", ",", ":", "{", "}", "[", "]", "0", "9", "-", ".5", "e1", "null",
            r#""type":"a","#, r#""\u0063ount":1,"#,
        ];
        let sound = record.to_string();
        for (place, removed) in places {
            let start = sound.floor_char_boundary(place.index(sound.len()));
            let (head, tail) = (&sound[..start], &sound[sound.ceil_char_boundary(start + removed)..]);
            prop_assert_eq!(skimmed(head), None);
            for json in INSERTED.map(|inserted| format!("{head}{inserted}{tail}")) {
                prop_assert_eq!(json::skim::<Record<'_>>(&json), json::parse(&json), "{}", json);
            }
        }
    }
}

#[test]
fn what_only_the_parser_can_judge_is_left_to_it() {
    let deep = format!("{}{{}}{}", r#"{"inner":"#.repeat(600), "}".repeat(600));
    let without_a_default = r#"{"rowId":"a"}"#;
    assert_eq!(json::skim::<Record<'_>>(without_a_default).unwrap().wait, Millis(0.0));
    assert!(skimmed(r#"{"wait":1,"rowId":"a"}"#).is_some());
    for members in [
        r#""count":1"#,
        r#""rowId":"a","rowId":"b""#,
        r#""rowId":"a","type":null,"kind":"b""#,
        r#""rowId":"a","\u0063ount":1"#,
        r#""rowId":"a","count":"1""#,
        r#""rowId":"a","count":01"#,
        r#""rowId":"a","count":12.0"#,
        r#""rowId":"a","count":18446744073709551616"#,
        r#""rowId":"a","code":65536"#,
        r#""rowId":"a","exit":-1"#,
        r#""rowId":"a","time":"2026-02-30T09:30:00.250Z""#,
        r#""rowId":"a","payload": "b""#,
        r#""rowId":"a","#,
        &format!(r#""rowId":"a","payload":[{deep}]"#),
    ] {
        let json = format!(r#"{{"wait":1,{members}}}"#);
        assert_eq!(skimmed(&json), None, "{json}");
        assert_eq!(json::skim::<Record<'_>>(&json), json::parse(&json), "{json}");
    }
}
