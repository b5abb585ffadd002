//! What a second export does to the rows of the first.

use same_file::Handle;
use serde_json::{Value, json};

use super::folder::{Folder, home_with};
use crate::program::{copy_of, fixture, harnesslens, scratch};

/// The session, month and output of each model call.
fn calls(folder: &Folder) -> Vec<Value> {
    let calls = folder.rows().into_iter().filter(|row| row["kind"] == "model_response");
    calls.map(|row| json!([row["session_id"], row["month"], row["output_tokens"]])).collect()
}

/// Two of these are equal only if they are the same file on the disk.
fn inodes(folder: &Folder) -> Vec<Handle> {
    folder.parquet_files().iter().map(|file| Handle::from_path(file).unwrap()).collect()
}

#[test]
fn the_same_sessions_from_another_home_change_nothing() {
    let (folder, home) = (Folder::new(), fixture("claude-code/subagents"));
    let [added, ..] = folder.add(&home);
    let before = (folder.contents(), inodes(&folder));
    assert_eq!(folder.add(copy_of(&home)), [0, 0, added]);
    assert_eq!((folder.contents(), inodes(&folder)), before);
}

#[test]
#[cfg(unix)]
fn only_the_month_that_changed_is_rewritten_and_it_keeps_its_permissions() {
    use std::os::unix::fs::MetadataExt;

    let folder = Folder::new();
    folder.add(home_with("a", [(1, 8, 10), (2, 9, 1)]));
    let (before, september) = (inodes(&folder), &folder.parquet_files()[1]);
    crate::program::chmod(september, 0o600);

    // The session's start, and a call and its text for each reply.
    assert_eq!(folder.add(home_with("a", [(1, 8, 10), (2, 9, 20), (3, 9, 30)])), [2, 1, 4]);
    let after = inodes(&folder);
    assert!(after[0] == before[0] && after[1] != before[1]);
    assert_eq!(september.metadata().unwrap().mode() & 0o777, 0o600);
    assert_eq!(folder.totals()["output"], 60);
}

#[test]
fn an_older_copy_does_not_lower_a_call() {
    let folder = Folder::new();
    folder.add(home_with("a", [(1, 9, 20)]));
    assert_eq!(folder.add(home_with("a", [(1, 9, 1)])), [0, 0, 3]);
    assert_eq!(folder.totals()["output"], 20);
}

#[test]
fn a_row_keeps_its_month_and_session_when_a_copy_has_others() {
    for (first, second, month) in [(8, 9, "2026-08"), (8, 0, "2026-08"), (0, 9, "undated")] {
        let folder = Folder::new();
        folder.add(home_with("parent", [(1, first, 5)]));
        folder.add(home_with("fork", [(1, second, 7)]));
        assert_eq!(calls(&folder), [json!(["parent", month, 7])]);
    }
}

#[test]
fn rows_stay_when_their_transcripts_are_gone() {
    let folder = Folder::new();
    folder.add(home_with("a", [(1, 9, 10)]));
    assert_eq!(folder.add(scratch()), [0, 0, 3]);
    folder.add(home_with("b", [(2, 9, 20)]));
    assert_eq!(calls(&folder), [json!(["a", "2026-09", 10]), json!(["b", "2026-09", 20])]);
}

#[test]
fn content_is_added_by_the_flags_and_never_taken_away() {
    let (folder, home) = (Folder::new(), home_with("a", [(1, 9, 10)]));
    let text_after = |flags: &str| {
        folder.export(&home).args(flags.split_whitespace()).exits(0);
        let reply = folder.rows().into_iter().find(|row| row["kind"] == "assistant_message");
        reply.map(|row| json!([row["text"], row["text_truncated"]])).unwrap()
    };
    assert_eq!(text_after(""), json!([null, null]));
    assert_eq!(text_after("--include-content --max-text 6"), json!(["SECRET", true]));
    for flags in ["--include-content", "", "--include-content --max-text 6"] {
        assert_eq!(text_after(flags), json!(["SECRET_ANSWER", null]), "{flags}");
    }
}

#[test]
fn a_selection_adds_only_its_own_events() {
    let (folder, home) = (Folder::new(), home_with("a", [(1, 8, 10), (2, 9, 20)]));
    folder.export(&home).args(["--since", "2026-09-01"]).exits(0);
    assert_eq!(calls(&folder), [json!(["a", "2026-09", 20])]);
    folder.add(&home);
    assert_eq!(folder.totals()["output"], 30);
}

#[test]
fn the_table_says_what_changed() {
    let folder = Folder::new();
    folder.add(home_with("a", [(1, 8, 10), (2, 9, 1)]));
    let home = home_with("a", [(1, 8, 10), (2, 9, 20), (3, 9, 30)]);
    let ran = harnesslens("export --output").arg(folder.path()).home(&home).exits(0);
    insta::assert_snapshot!(ran.stdout.replace(folder.path().to_str().unwrap(), "DIR"), @r"
    Harness      Months  Added  Updated  Kept
    claude-code       2      2        1     4
    Total                    2        1     4

    DIR holds 7 events.
    ");
}
