//! What Goose needs of the host: calls with two keys, untimed results, and another id to resume by.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::program::{copy_of, fixture, harnesslens, scratch};

/// The 3 calls of `goose/basic`, without their replies.
fn cleared() -> TempDir {
    let home = copy_of(&fixture("goose/basic"));
    let database = home.path().join(".local/share/goose/sessions/sessions.db");
    rusqlite::Connection::open(database).unwrap().execute_batch("DELETE FROM messages").unwrap();
    home
}

fn export() -> TempDir {
    let history = scratch();
    harnesslens("export --output").arg(history.path()).home(fixture("goose/basic")).exits(0);
    history
}

#[test]
fn a_call_counts_once_whether_the_home_with_its_reply_is_read_first_or_last() {
    let homes = scratch();
    for (whole, without_replies) in [("a", "b"), ("d", "c")] {
        let (whole, without_replies) =
            (homes.path().join(whole), homes.path().join(without_replies));
        std::fs::rename(copy_of(&fixture("goose/basic")).path(), &whole).unwrap();
        std::fs::rename(cleared().path(), &without_replies).unwrap();
        let mut both = [whole, without_replies];
        both.sort();
        let stats = harnesslens("stats --json --home").arg(&both[0]).arg("--home").arg(&both[1]);
        let totals = &stats.json()["totals"];
        assert_eq!(json!([totals["model_calls"], totals["usage"]["output"]]), json!([3, 60]));
    }
}

#[test]
fn a_call_that_an_export_may_repeat_makes_the_totals_partial() {
    let (history, home) = (export(), cleared());
    let stats = harnesslens("stats --json --history").arg(history.path()).home(home.path()).json();
    assert_eq!(
        json!([stats["totals"]["partial"], stats["not_recorded"][0]["count"]]),
        json!([true, 3])
    );
}

#[test]
fn a_transcript_and_its_export_give_no_latency_and_resume_by_the_native_id() {
    let history = export();
    for run in [
        harnesslens("show last --json").home(fixture("goose/basic")),
        harnesslens("show last --json --history").arg(history.path()),
    ] {
        let shown = run.json();
        let session = &shown["session"];
        assert_eq!((&session["tool_calls"], &session["tool_latency"]), (&json!(3), &Value::Null));
        let command = shown["resume_command"].as_str().unwrap();
        assert!(command.ends_with("goose session --resume --session-id 20260901_1"), "{command}");
    }
}
