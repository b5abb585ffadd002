//! The JSON reader against serde_json. The input is any text.
#![no_main]

use harnesslens_adapter_api::json::{self, Raw, Spanned, TextOr};
use harnesslens_adapter_api::{Str, Text};
use serde::de::IgnoredAny;
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    check_grammar(&text);
    check_string(&text);
    check_string(&format!("\"{text}\""));
    // These have no counterpart in serde_json, and only must not panic.
    let _ = json::find_str(&text, &["message", "id"]);
    let _ = json::parse::<Vec<Option<Spanned<'_, TextOr<'_, Vec<Option<u64>>>>>>>(&text);

    if let Ok(expected) = serde_json::from_str::<Value>(&text) {
        let value = json::parse::<Value>(&text).expect("serde_json reads this");
        assert!(is_same(&value, &expected), "{value} is not {expected}");
        check_members(&text, &expected);
    }
});

/// The reader accepts anything inside a string, and outside of strings only what JSON allows.
fn check_grammar(text: &str) {
    let is_valid = serde_json::from_str::<IgnoredAny>(&with_empty_strings(text)).is_ok();
    assert_eq!(json::parse::<IgnoredAny>(text).is_ok(), is_valid);
    assert_eq!(json::skim::<Raw<'_>>(text).is_ok(), is_valid);
    if json::parse::<Value>(text).is_ok() {
        assert!(is_valid);
    }
}

fn with_empty_strings(text: &str) -> String {
    let mut emptied = String::new();
    let mut in_string = false;
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => {
                in_string = !in_string;
                emptied.push('"');
            }
            '\\' if in_string => _ = characters.next(),
            _ if in_string => {}
            _ => emptied.push(character),
        }
    }
    emptied
}

/// A string has the same text and size whether it is decoded at once, later, or only in part.
fn check_string(json: &str) {
    let Ok(decoded) = json::parse::<Str<'_>>(json) else { return };
    if let Ok(expected) = serde_json::from_str::<String>(json) {
        assert_eq!(*decoded, expected);
    }
    let lazy = json::parse::<Text<'_>>(json).expect("this is a string");
    assert_eq!(lazy.decode(), *decoded);
    assert_eq!(lazy.size(), decoded.len() as u64);
    let half = decoded.len() / 2;
    assert_eq!(lazy.head(half), decoded[..decoded.floor_char_boundary(half)]);
}

fn check_members(text: &str, value: &Value) {
    let Value::Object(members) = value else { return };
    // Of a repeated key `find` gives the first value and serde_json the last, so values are
    // compared in a copy that has each key once.
    let copy = value.to_string();
    for (key, member) in members {
        assert!(json::has(text, &[key]));
        let found = json::find(&copy, &[key]).expect("the copy has this key");
        assert_eq!(found.as_str(), member.to_string());
    }
}

/// Equality, but that the reader takes `12.0` for the integer 12.
fn is_same(ours: &Value, theirs: &Value) -> bool {
    match (ours, theirs) {
        (Value::Number(ours), Value::Number(theirs)) if theirs.is_f64() => {
            ours.as_f64() == theirs.as_f64()
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| is_same(a, b))
        }
        (Value::Object(ours), Value::Object(theirs)) => {
            ours.len() == theirs.len()
                && ours.iter().all(|(key, a)| theirs.get(key).is_some_and(|b| is_same(a, b)))
        }
        _ => ours == theirs,
    }
}
