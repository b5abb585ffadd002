//! The cases of `secret.txt` and `plain.txt`, as written and as transcripts hold them.

use harnesslens_secrets::{MARK, find, holds_secret, redact};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn cases(file: &str) -> Vec<String> {
    let filler = "aB3dE5fG7h".repeat(4);
    let lines = file.lines().filter(|line| !line.is_empty() && !line.starts_with("# "));
    let spelled = lines.map(|line| line.replace('⏎', "\n").replace('⇥', "\t").replace('␛', "\x1b"));
    spelled.map(|case| case.replace('§', &filler)).collect()
}

fn all_cases() -> Vec<String> {
    [cases(include_str!("secret.txt")), cases(include_str!("plain.txt"))].concat()
}

fn unmarked(marked: &str) -> String {
    marked.replace(['«', '»'], "")
}

fn redacted_by_its_marks(marked: &str) -> String {
    let pieces = marked.split(['«', '»']).enumerate();
    pieces.map(|(number, piece)| if number % 2 == 0 { piece } else { MARK }).collect()
}

/// Checks every case of both files, after `wrap` has put it into other text.
#[track_caller]
fn check(wrap: impl Fn(&str) -> String) {
    let mut wrong = Vec::new();
    for case in all_cases() {
        let marked = wrap(&case);
        let text = unmarked(&marked);
        let redacted = redact(&text);
        if redacted != redacted_by_its_marks(&marked) {
            wrong.push(format!("wanted {marked}\n   got {redacted}"));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn exactly_the_marked_text_is_redacted() {
    check(str::to_owned);
}

#[test]
fn a_case_or_a_word_of_one_holds_a_secret_if_one_is_found_in_it() {
    for case in all_cases().iter().map(|case| unmarked(case)) {
        for text in case.split_whitespace().chain([&*case]) {
            assert_eq!(holds_secret(text), !find(text).is_empty(), "{text}");
        }
    }
}

#[test]
fn a_case_reads_the_same_as_a_tools_input() {
    check(|case| json!({"command": case, "description": "Run it"}).to_string());
}

#[test]
fn a_case_reads_the_same_in_json_within_json() {
    check(|case| json!({"arguments": json!({"text": case, "n": 1}).to_string()}).to_string());
}

#[test]
fn a_case_reads_the_same_in_a_numbered_listing_or_a_diff() {
    for gutter in ["    12\t", "    12→", "+"] {
        check(|case| format!("{gutter}{}", case.replace('\n', &format!("\n{gutter}"))));
    }
}

#[test]
fn a_case_reads_the_same_with_windows_line_ends() {
    check(|case| format!("first\r\n{}", case.replace('\n', "\r\n")));
}

#[test]
fn a_key_of_amazons_is_known_by_its_form() {
    assert_eq!(redact(&format!("id AKIA{} ok", "A1".repeat(8))), "id [REDACTED] ok");
    assert_eq!(redact("ASIA_PACIFIC_REGION_NAME"), "ASIA_PACIFIC_REGION_NAME");
}

#[test]
fn a_private_key_that_is_cut_short_goes_to_the_end() {
    assert_eq!(redact("a\n-----BEGIN PGP PRIVATE KEY BLOCK-----\ncut off"), "a\n[REDACTED]");
}

/// Pieces of cases, joined anyhow.
fn jumble() -> impl Strategy<Value = String> {
    let piece = (select(all_cases()), 0..40_usize, 0..80_usize).prop_map(|(case, skip, take)| {
        unmarked(&case).chars().skip(skip).take(take).collect::<String>()
    });
    prop::collection::vec(prop_oneof![4 => piece, 1 => "[é→\\\\\"'\n:=@<]{0,3}"], 0..12)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn secrets_are_whole_characters_in_order(text in jumble()) {
        let mut end = 0;
        for secret in find(&text) {
            prop_assert!(secret.start >= end && text.get(secret.clone()).is_some_and(|it| !it.is_empty()));
            end = secret.end;
        }
    }

    #[test]
    fn a_password_of_any_characters_goes_whole(password in "[!-~]{0,12}") {
        let password = format!("Zq7x{password}Zq7x9");
        for text in [
            format!("DB_PASSWORD={password}"),
            format!("password: {password}"),
            format!("mysql -p{password} shop"),
            json!({"password": password}).to_string(),
        ] {
            // These read as the end of a JSON string, or as a string with an escape.
            prop_assume!(!["\",", "\"}", "\"]"].iter().any(|end| password.contains(end)));
            prop_assume!(!password.split_once('"').is_some_and(|(_, rest)| rest.contains('\\')));
            for text in [Value::from(text.as_str()).to_string(), text] {
                prop_assert!(!redact(&text).contains("Zq7x"), "{} gave {}", text, redact(&text));
            }
        }
    }
}
