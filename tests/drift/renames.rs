//! Renames each key of each harness's usage in turn, and has `drift repair` undo it.

use std::path::Path;

use serde_json::Value;

use super::mutant::{Home, rename_usage};
use crate::program::{
    Adapters, copy_of, files_in, fixture, fully_recording_harnesses, harnesslens, scratch,
};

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
        "cline" => "metrics inputTokens outputTokens cacheReadTokens cacheWriteTokens",
        "codex" => {
            "usage input_tokens output_tokens cached_input_tokens cache_write_input_tokens \
             reasoning_output_tokens"
        }
        "copilot" => "usage inputTokens outputTokens cacheReadTokens cacheWriteTokens",
        "droid" => "tokenUsage inputTokens outputTokens cacheReadTokens cacheCreationTokens",
        "gemini" => "tokens input output cached thoughts",
        "goose" | "hermes" => "input_tokens output_tokens cache_read_tokens cache_write_tokens",
        "grok" => {
            "usage inputTokens outputTokens cachedReadTokens cacheCreationTokens reasoningTokens"
        }
        "kilo" | "opencode" => "tokens input output reasoning cache read write",
        "kimi" => "usage inputOther output inputCacheRead inputCacheCreation",
        "openclaw" => "usage input output cacheRead cacheWrite",
        // The fixture's model is Claude, whose reasoning tokens are not read.
        "openhands" => "prompt_tokens completion_tokens cache_read_tokens cache_write_tokens",
        "pi" => "usage input output cacheRead cacheWrite cacheWrite1h reasoning",
        "qwen" => {
            "input_token_count output_token_count cached_content_token_count thoughts_token_count"
        }
        other => panic!("list the usage keys of {other}"),
    }
}

fn totals(home: &Path, adapters: Adapters) -> Value {
    harnesslens("stats --json").adapters(adapters).home(home).json()["totals"].take()
}

fn repairs_give_exact_totals(adapters: Adapters, keys_of_each: usize) {
    let mut wrong = Vec::new();
    for harness in fully_recording_harnesses() {
        let basic = fixture(&format!("{harness}/basic"));
        let exact = totals(&basic, adapters);
        let files = Home::read(&basic);
        for old in usage_keys(harness).split_whitespace().take(keys_of_each) {
            let home = scratch();
            let new = format!("{old}_v2");
            let is_renamed = files.rewrite(home.path(), |record| rename_usage(record, old, &new));
            assert!(is_renamed, "{harness} has no {old}");
            let run = harnesslens("drift repair --json").adapters(adapters).home(&home).run();
            let repair = run.json();
            if run.code != Some(0) {
                wrong.push(format!("{harness} {old}: {} remains", repair["remaining"]));
            } else if repair["before"] == exact {
                wrong.push(format!("{harness} {old}: there was nothing to repair"));
            } else if totals(home.path(), adapters) != exact {
                wrong.push(format!("{harness} {old}: the totals differ"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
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
