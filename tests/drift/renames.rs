//! Renames each key of each harness's usage in turn, and has `drift repair` undo it.

use std::path::Path;

use serde_json::Value;

use super::mutant::{Home, each_object};
use crate::program::{Adapters, copy_of, files_in, fixture, harnesses, harnesslens, scratch};

/// The keys that hold counts in the `basic` fixture, and those of the objects around them.
fn usage_keys(harness: &str) -> &'static str {
    match harness {
        "antigravity" => "input_tokens output_tokens cache_read_tokens",
        "augment" => {
            "token_usage input_tokens output_tokens cache_read_input_tokens \
             cache_creation_input_tokens"
        }
        "claude-code" => {
            "usage input_tokens output_tokens cache_read_input_tokens cache_creation_input_tokens \
             cache_creation ephemeral_1h_input_tokens thinking_tokens"
        }
        "codex" => {
            "usage input_tokens output_tokens cached_input_tokens cache_write_input_tokens \
             reasoning_output_tokens"
        }
        "copilot" => "usage inputTokens outputTokens cacheReadTokens cacheWriteTokens",
        "gemini" => "tokens input output cached thoughts",
        "opencode" => "tokens input output reasoning cache read write",
        "pi" => "usage input output cacheRead cacheWrite cacheWrite1h reasoning",
        "qwen" => {
            "input_token_count output_token_count cached_content_token_count thoughts_token_count"
        }
        other => panic!("list the usage keys of {other}"),
    }
}

/// Only a count, or an object of counts, is renamed. Tools have keys of the same names.
fn rename(mut record: Value, old: &str, new: &str) -> Vec<Value> {
    each_object(&mut record, &mut |object| {
        let is_usage = match object.get(old) {
            Some(Value::Object(inner)) => inner.values().any(Value::is_u64) && old != "input",
            other => other.is_some_and(Value::is_u64),
        };
        if is_usage && let Some(value) = object.shift_remove(old) {
            object.insert(new.to_owned(), value);
        }
    });
    vec![record]
}

fn totals(home: &Path, adapters: Adapters) -> Value {
    harnesslens("stats --json").adapters(adapters).home(home).json()["totals"].take()
}

fn repairs_give_exact_totals(adapters: Adapters, keys_of_each: usize) {
    for harness in harnesses() {
        let basic = fixture(&format!("{harness}/basic"));
        let exact = totals(&basic, adapters);
        let files = Home::read(&basic);
        for old in usage_keys(harness).split_whitespace().take(keys_of_each) {
            let home = scratch();
            let new = format!("{old}_v2");
            assert!(files.rewrite(home.path(), |record| rename(record, old, &new)), "{old}");
            let run = harnesslens("drift repair --json").adapters(adapters).home(&home).run();
            let repair = run.json();
            assert_eq!(run.code, Some(0), "{harness} {old}: {}", repair["remaining"]);
            assert_ne!(repair["before"], exact, "{harness} {old}");
            assert_eq!(totals(home.path(), adapters), exact, "{harness} {old}");
        }
    }
}

#[test]
fn a_repair_of_any_usage_key_gives_exact_totals() {
    repairs_give_exact_totals(Adapters::Bundled, usize::MAX);
}

#[test]
fn drop_ins_apply_the_rules_too() {
    repairs_give_exact_totals(Adapters::DropIns, 1);
}

#[test]
fn a_renamed_column_of_a_database_is_repaired() {
    let original = fixture("opencode/v2-messages");
    let home = copy_of(&original);
    let db = rusqlite::Connection::open(&files_in(home.path())[0]).unwrap();
    db.execute_batch("ALTER TABLE session_v2 RENAME tokens_output TO tokens_out").unwrap();
    drop(db);
    assert_eq!(totals(home.path(), Adapters::Bundled)["partial"], true);
    harnesslens("drift repair").home(&home).exits(0);
    assert_eq!(totals(home.path(), Adapters::Bundled), totals(&original, Adapters::Bundled));
}
