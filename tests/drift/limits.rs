//! Past a limit, findings are counted together, and none becomes less grave.

use std::fs;

use serde_json::{Map, Value, json};

use super::scan::{LOG, prompts, scan};
use super::{edited, findings};
use crate::program::{files_in, harnesslens, write};

const OLD: &str = "2.1.0";
const NEW: &str = "9.0.0";

/// A name for each number. One with many digits would be taken for an id.
fn name(number: usize) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'q')).collect()
}

fn new_keys(count: usize) -> Value {
    Value::Object((0..count).map(|number| (name(number), json!(1))).collect::<Map<_, _>>())
}

#[test]
fn new_keys_past_the_limit_keep_their_severity_and_hide_no_other_kind() {
    let within = scan(prompts(&[(OLD, new_keys(500))]), "", 0);
    assert!(findings(&within).iter().all(|finding| finding.starts_with("notice: new key")));

    let mut records = vec![(OLD, new_keys(500)), (NEW, json!({"late": 1, "later": 2}))];
    let past = scan(prompts(&records), "", 1);
    let rest =
        "additive: more findings of the kind `new-field` than the limit of 500, counted together";
    let position = findings(&past).iter().position(|finding| finding == rest).unwrap();
    assert_eq!(past["findings"][position]["count"], 2);
    assert_eq!(findings(&past).len(), 501);

    records.push((NEW, json!({"gitBranch": 3})));
    let retyped = scan(prompts(&records), "", 1);
    assert!(findings(&retyped).iter().any(|finding| finding.contains("gitBranch")));
}

#[test]
fn unknown_types_past_the_limit_are_counted_once() {
    let records: Vec<_> = (0..600).map(|number| (NEW, json!({"type": name(number)}))).collect();
    let scan = scan(prompts(&records), "--fail-on breaking", 1);
    let mut unknown = scan["findings"].as_array().unwrap().clone();
    unknown.retain(|finding| finding["kind"] == "unknown-type");
    assert_eq!(unknown.len(), 501);
    assert_eq!(unknown[500]["count"], 100);
}

#[test]
fn releases_past_the_limit_count_as_the_newest_of_them() {
    let releases: Vec<_> = (0..2002).map(|patch| format!("2.0.{patch}")).collect();
    let mut records: Vec<_> = releases.iter().map(|it| (it.as_str(), json!({}))).collect();
    assert_eq!(scan(prompts(&records[..2000]), "", 0)["diagnostics"], json!([]));

    records[2000] = (NEW, json!({"late": 1}));
    let past = scan(prompts(&records), "", 1);
    assert_eq!(past["harnesses"][0]["releases"].as_array().unwrap().len(), 2001);
    assert_eq!(past["harnesses"][0]["records"], 2002);
    assert_eq!(past["findings"][0]["first_release"], NEW);
    assert!(past["diagnostics"][0]["message"].as_str().unwrap().contains("limit of 2000"));
}

#[test]
fn a_record_with_too_many_items_is_breaking_and_makes_totals_partial() {
    let home = prompts(&[(OLD, json!({"message": {"role": "user", "content": "LIST"}}))]);
    let log = home.path().join(LOG);
    let blocks = format!("[{}{{}}]", "{},".repeat(1_000_000));
    write(&log, fs::read_to_string(&log).unwrap().replace("\"LIST\"", &blocks));
    let scan = scan(&home, "--fail-on breaking", 1);
    assert_eq!(scan["findings"][0]["kind"], "over-limit");
    assert_eq!(scan["findings"].as_array().unwrap().len(), 1);
    let stats = harnesslens("stats --json").home(&home).json();
    assert_eq!(stats["diagnostics"][0]["code"], "limit-exceeded");
    assert_eq!(stats["totals"]["partial"], true);
}

#[test]
fn a_document_in_pieces_has_the_findings_of_the_whole() {
    let edits = [
        ("\"finishedAt\"", "\"novel\": 1, \"finishedAt\""),
        ("\"modified\"", "\"top\": 1, \"modified\""),
    ];
    let home = edited("augment/basic", &edits);
    let whole = scan(&home, "", 1);
    assert!(findings(&whole).len() >= 2);
    let spaced = " ".repeat(9 << 20) + "\"novel\"";
    for file in files_in(home.path()) {
        write(&file, fs::read_to_string(&file).unwrap().replacen("\"novel\"", &spaced, 1));
    }
    assert_eq!(scan(&home, "", 1), whole);
}

#[test]
fn a_baseline_takes_a_limited_number_of_new_names() {
    let warnings = |keys| {
        let home = prompts(&[(OLD, new_keys(keys))]);
        harnesslens("drift baseline").home(&home).exits(0).stderr
    };
    assert!(!warnings(19_000).contains("limit"));
    assert!(warnings(20_001).contains("past the limit of 20000"));
}
