//! The parser, held to `serde_json` wherever the two are meant to agree.

use harnesslens_adapter_api::json::{self, Raw, Spanned, TextOr};
use harnesslens_adapter_api::{Str, Text};
use proptest::prelude::*;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

/// Long enough to cross the scanner's blocks, and dense in what needs escaping.
pub const STRING: &str = "[a-c \"\\\\/u{}\n\t\u{1}\u{8}\u{c}\ré€😀]{0,90}";

pub fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<i32>().prop_map(|whole| Value::from(f64::from(whole) + 0.25)),
        STRING.prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 16, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec(("[a\"\\\\é]{0,20}", inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

/// `value` as writers of several languages would write it.
pub fn spellings(value: &Value) -> [String; 3] {
    let escape = |c: char| match c {
        '/' => r"\/".to_owned(),
        _ if c.is_ascii() => c.to_string(),
        _ => c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")).collect(),
    };
    [value.to_string(), format!(" {value:#}\r\n"), value.to_string().chars().map(escape).collect()]
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_spelling_gives_the_value(value in value()) {
        for json in spellings(&value) {
            prop_assert_eq!(&json::parse::<Value>(&json).unwrap(), &value);
            let spanned: Spanned<'_, IgnoredAny> = json::parse(&json).unwrap();
            prop_assert_eq!(spanned.raw.as_str(), json.trim());
        }
    }

    #[test]
    fn every_spelling_gives_one_text_size_and_head(value in value(), bytes in 0..100_usize) {
        let expected = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        for json in spellings(&value) {
            let text = json::parse::<Raw<'_>>(&json).unwrap().to_text();
            prop_assert_eq!(text.decode(), &*expected);
            prop_assert_eq!(text.size(), expected.len() as u64);
            prop_assert_eq!(text.head(bytes), &expected[..expected.floor_char_boundary(bytes)]);
        }
    }

    #[test]
    fn joined_texts_read_as_their_lines(
        lines in prop::collection::vec(STRING, 1..4),
        bytes in 0..200_usize,
    ) {
        let (json, expected) = (Value::from(lines.clone()).to_string(), lines.join("\n"));
        let text = Text::join(json::parse::<Vec<Text<'_>>>(&json).unwrap()).unwrap();
        prop_assert_eq!(text.size(), expected.len() as u64);
        prop_assert_eq!(text.head(bytes), &expected[..expected.floor_char_boundary(bytes)]);
    }

    #[test]
    fn any_escape_has_the_size_that_it_decodes_to(
        escaped in r"(\\ud83d|\\ude00|\\u00e|\\u|\\é|\\x|\\\\|9|é){0,8}",
    ) {
        let json = format!("\"{escaped}\"");
        let text: Text<'_> = json::parse(&json).unwrap();
        prop_assert_eq!(text.size(), text.decode().len() as u64);
        prop_assert_eq!(text.decode(), &*json::parse::<Str<'_>>(&json).unwrap());
    }

    #[test]
    fn long_code_has_the_size_that_it_decodes_to(
        code in "([a-cnté\"\n\t]{0,100}[\\\\\r\u{1}]?){0,5}",
    ) {
        let json = Value::from(code.as_str()).to_string();
        prop_assert_eq!(json::parse::<Text<'_>>(&json).unwrap().size(), code.len() as u64);
    }

    #[test]
    fn find_reaches_a_member_in_a_head(before in value(), wanted in STRING) {
        let value = serde_json::json!({"a": before, "é": {"b": wanted}});
        for json in spellings(&value) {
            let head = json.trim_end_matches(['}', ' ', '\r', '\n']);
            prop_assert_eq!(json::find_str(head, &["é", "b"]), Some(Str::from(&wanted)));
            prop_assert_eq!(json::find(head, &["b"]), None);
        }
    }

    #[test]
    fn a_cut_structure_is_refused(value in value(), cut: prop::sample::Index) {
        let json = format!("[{value}]");
        let head = &json[..json.floor_char_boundary(cut.index(json.len()))];
        let error = json::parse::<Value>(head).unwrap_err();
        prop_assert_eq!(error.to_string(), "the JSON is cut short");
        prop_assert!(json::parse::<IgnoredAny>(head).is_err());
    }

    #[test]
    fn deep_nesting_is_skipped_only_if_its_brackets_match(
        objects in prop::collection::vec(any::<bool>(), 1..700),
        wrong: prop::sample::Index,
    ) {
        let nest = |wrong: Option<usize>| {
            let open = objects.iter().map(|&object| if object { r#"{"a":"# } else { "[" });
            let close = objects.iter().enumerate().rev();
            let close = close.map(|(at, &object)| object != (wrong == Some(at)));
            let close = close.map(|brace| if brace { "}" } else { "]" });
            open.chain(["1"]).chain(close).collect::<String>()
        };
        prop_assert!(json::parse::<IgnoredAny>(&nest(None)).is_ok());
        let decoded = json::parse::<Value>(&nest(None));
        prop_assert_eq!(decoded.is_ok(), objects.len() <= json::MAX_DEPTH);
        prop_assert!(json::parse::<IgnoredAny>(&nest(Some(wrong.index(objects.len())))).is_err());
    }
}

/// The inside of a string is left out: there this parser forgives on purpose.
#[test]
fn every_short_run_of_tokens_is_judged_as_serde_json_judges_it() {
    const TOKENS: [&str; 13] =
        ["{", "}", "[", "]", ",", ":", r#""a""#, r#""a":1"#, "0", "-", ".1", "e1", "null"];
    let mut runs = vec![String::new()];
    for _ in 0..4 {
        runs = runs.iter().flat_map(|run| TOKENS.map(|token| format!("{run}{token}"))).collect();
        for json in runs.iter().flat_map(|run| [run.clone(), format!("[{run}]")]) {
            let valid = serde_json::from_str::<IgnoredAny>(&json).is_ok();
            assert_eq!(json::parse::<Value>(&json).is_ok(), valid, "decoding {json}");
            assert_eq!(json::parse::<IgnoredAny>(&json).is_ok(), valid, "skipping {json}");
        }
    }
}

#[test]
fn a_count_may_be_spelled_as_a_whole_float_and_in_no_other_way() {
    let count = |json| json::parse::<Option<u64>>(json).unwrap();
    assert_eq!(["12", "12.0", "1.2e1"].map(count), [Some(12); 3]);
    assert_eq!(
        ["12.5", "-1", "1e30", "18446744073709551616", "\"12\"", "[12]"].map(count),
        [None; 6]
    );
}

#[derive(Debug, Deserialize)]
struct Message<'a> {
    id: u64,
    #[serde(borrow)]
    content: Option<TextOr<'a, Vec<u64>>>,
}

#[test]
fn a_retyped_optional_field_costs_only_itself() {
    let json = r#"[{"content":"a","id":1},{"content":[7],"id":2},{"content":{"a":[]},"id":3}]"#;
    let messages: Vec<Message<'_>> = json::parse(json).unwrap();
    assert!(matches!(&messages[0].content, Some(TextOr::Text(text)) if text.decode() == "a"));
    assert_eq!(messages[1].content, Some(TextOr::Other(vec![7])));
    assert_eq!((messages[2].id, &messages[2].content), (3, &None));
}

#[test]
fn an_error_names_declared_fields_and_quotes_nothing() {
    type ByName<'a> = std::collections::BTreeMap<String, Message<'a>>;
    let error = |json| json::parse::<ByName<'_>>(json).unwrap_err().to_string();
    assert_eq!(error(r#"{"SECRET":{"id":"SECRET"}}"#), "`*.id` is not of the expected type");
    assert_eq!(error(r#"{"SECRET":{}}"#), "`*.id` is missing");
    assert_eq!(error(r#"{"SECRET" SECRET}"#), "invalid JSON at byte 11");
}
