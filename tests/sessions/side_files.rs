//! Settings, indexes and stores beside the transcripts: what they move, and what they hide.

use std::path::Path;

use super::figures::{column, list};
use crate::program::{copy_of, fixture, harnesslens, write};

const ANTIGRAVITY: &str = ".gemini/antigravity-cli";

/// The names of the files that cannot be read. The totals must be partial if there is one.
fn unreadable(home: &Path) -> Vec<String> {
    let stats = harnesslens("stats --json").home(home).json();
    let mut diagnostics = list(&stats["diagnostics"]).to_vec();
    diagnostics.retain(|diagnostic| diagnostic["code"] == "unreadable-file");
    assert_eq!(stats["totals"]["partial"], !diagnostics.is_empty());
    let paths = column(&diagnostics, "path").into_iter();
    paths.map(|path| path.rsplit(std::path::MAIN_SEPARATOR).next().unwrap().to_owned()).collect()
}

#[test]
fn an_antigravity_store_is_reported_unless_its_conversation_has_a_transcript() {
    let home = copy_of(&fixture("antigravity/index"));
    assert!(unreadable(home.path()).is_empty());
    let folder = home.path().join(ANTIGRAVITY);
    for name in [
        "alone.db",
        "alone.db-wal",
        "alone.db-shm",
        "blank.db",
        "latest.db",
        "older.pb",
        "notes.txt",
    ] {
        write(&folder.join("conversations").join(name), "stand-in");
    }
    write(&folder.join("brain/blank/.system_generated/logs/transcript.jsonl"), "");
    assert_eq!(unreadable(home.path()), ["alone.db", "blank.db", "older.pb"]);
}

#[test]
fn a_damaged_antigravity_index_is_reported() {
    let home = copy_of(&fixture("antigravity/index"));
    write(&home.path().join(ANTIGRAVITY).join("cache/last_conversations.json"), "{\"/home");
    assert_eq!(unreadable(home.path()), ["last_conversations.json"]);
}

#[test]
fn a_qwen_setting_that_cannot_be_followed_is_reported() {
    let home = copy_of(&fixture("qwen/moved"));
    for settings in [
        r#"{"advanced": {"#,
        r#"{"advanced": {"runtimeOutputDir": 7}}"#,
        r#"{"advanced": {"runtimeOutputDir": "$NOT_SET/qwen-data"}}"#,
        r#"{"advanced": {"runtimeOutputDir": "in-no-project"}}"#,
    ] {
        write(&home.path().join(".qwen/settings.json"), settings);
        assert_eq!(unreadable(home.path()), ["settings.json"], "{settings}");
    }
}

#[test]
fn a_qwen_setting_may_name_a_variable_and_yields_to_the_runtime_variable() {
    let home = copy_of(&fixture("qwen/moved"));
    let settings = r#"{"advanced": {"runtimeOutputDir": "${DISK}/qwen-data"}}"#;
    write(&home.path().join(".qwen/settings.json"), settings);
    let stats = || harnesslens("stats --json").home(&home).env("DISK", home.path());
    assert_eq!(stats().json()["totals"]["sessions"], 2);
    let pinned = stats().env("QWEN_RUNTIME_DIR", home.path().join(".qwen"));
    assert_eq!(pinned.json()["totals"]["sessions"], 1);
}
