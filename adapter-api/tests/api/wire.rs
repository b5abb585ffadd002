//! What a later version of the interface sends still decodes.

use std::collections::BTreeMap;

use harnesslens_adapter_api::abi::ModuleRef;
use harnesslens_adapter_api::event::{Body, Event, Origin, Purpose, Status, ToolKind};
use harnesslens_adapter_api::wire::{self, Code, Fate, Malformed, Message, Place, Tally};
use harnesslens_adapter_api::{Capability, Key, Manifest, Usage, Wants};
use proptest::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::toy::Toy;

const NIL: u8 = 0xc0;

fn pack(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).unwrap()
}

/// An event's message, with a field that this version lacks in the place and in the event.
fn event(body: Value) -> Vec<u8> {
    #[derive(Serialize)]
    struct Later {
        mood: Value,
        key: Key,
        body: Value,
        text: &'static str,
    }
    let later = Later { mood: json!({"a": [1.5, null]}), key: Key::new("k"), body, text: "SECRET" };
    pack(&BTreeMap::from([("event", (json!({"column": 3, "file": 0, "line": 7}), later))]))
}

fn decode(batch: &[u8]) -> Result<Vec<Message<'_>>, Malformed> {
    let mut messages = Vec::new();
    wire::messages(batch, |message| messages.push(message)).map(|()| messages)
}

fn only_event(batch: &[u8]) -> (Place<'_>, Event<'_>) {
    match &decode(batch).unwrap()[..] {
        [Message::Event(event)] => event.clone(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn unknown_fields_are_passed_over_at_every_level() {
    let body = json!({"model_response": {"cost": 0.5, "usage": {"audio": 9, "output": 20}}});
    let batch = [event(body), vec![NIL]].concat();
    let (place, event) = only_event(&batch);
    let Body::ModelResponse(response) = event.body else { panic!("another kind") };
    assert_eq!((place.line, event.key), (Some(7), Key::new("k")));
    assert_eq!(response.usage, Usage::new().output(Some(20_u64)));
}

#[test]
fn an_unknown_kind_keeps_its_name_and_never_its_text() {
    let batch = [event(json!({"dream": {"about": ["sheep"]}})), vec![NIL]].concat();
    let (_, mut event) = only_event(&batch);
    assert!(event.text.is_some());
    Wants::everything().withhold(&mut event);
    assert_eq!((event.body, event.text), (Body::Unrecognised("dream".into()), None));
}

#[test]
fn an_unknown_message_does_not_hide_the_next() {
    let tally =
        json!({"tally": {"file": 0, "fate": "read", "records": 3, "emitted": 2, "errors": 1}});
    let batch = [pack(&json!({"weather": {"rain": [1, 2]}})), pack(&tally), vec![NIL]].concat();
    let tally = Tally::new(0_u32, Fate::Read, 3_u64, 2_u64, 1_u64);
    assert_eq!(
        decode(&batch).unwrap(),
        [Message::Unrecognised("weather".into()), Message::Tally(tally)]
    );
}

#[test]
fn an_unknown_value_reads_as_the_one_that_claims_least() {
    fn later<T: DeserializeOwned>() -> T {
        rmp_serde::from_slice(&pack(&"from_the_future")).unwrap()
    }
    assert_eq!(later::<Origin>(), Origin::Harness);
    assert_eq!(later::<Purpose>(), Purpose::Other);
    assert_eq!(later::<ToolKind>(), ToolKind::Other);
    assert_eq!(later::<Status>(), Status::Unobserved);
    assert_eq!(later::<Code>(), Code::Other);
    assert_eq!(later::<Fate>(), Fate::Skipped);
}

#[test]
fn a_later_manifest_keeps_its_unknown_capability() {
    let later = r#"{"id": "toy", "mascot": {}, "capabilities": ["checkup", "poetry"]}"#;
    let manifest: Manifest = serde_json::from_str(later).unwrap();
    assert_eq!(manifest.capabilities, [Capability::Checkup, Capability::Other("poetry".into())]);
}

#[test]
fn an_unknown_request_is_refused_and_a_malformed_one_too() {
    let ask = |request: &[u8]| ModuleRef::of::<Toy>().call_encoded(request, &mut |_| true);
    assert!(ask(&pack(&json!({"recite": {"lines": 4}}))).unwrap_err().contains("not implement"));
    assert_eq!(ask(&pack(&7)), Err("a malformed request".into()));
}

#[test]
fn a_cut_batch_is_malformed() {
    let whole = event(json!({"user_message": {"origin": "human"}}));
    for cut in 0..=whole.len() {
        assert_eq!(decode(&whole[..cut]), Err(Malformed), "cut to {cut} bytes");
    }
}

#[test]
fn an_unknown_message_may_nest_deeper_than_a_stack_could() {
    let (map_of_one, array_of_one) = (0x81, 0x91);
    let deep =
        [vec![map_of_one], pack(&"deep"), vec![array_of_one; 100_000], vec![NIL; 2]].concat();
    assert_eq!(decode(&deep), Ok(vec![Message::Unrecognised("deep".into())]));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_corrupt_batch_is_refused_or_is_messages_that_encode(at: prop::sample::Index, byte: u8) {
        let call = json!({"call_id": "c", "name": "n", "kind": "edit", "other_paths": ["a"]});
        let mut batch = [event(json!({"tool_call": call})), vec![NIL]].concat();
        *at.get_mut(&mut batch) = byte;
        for message in decode(&batch).unwrap_or_default() {
            let again = [pack(&message), vec![NIL]].concat();
            prop_assert_eq!(decode(&again).unwrap(), [message]);
        }
    }
}
