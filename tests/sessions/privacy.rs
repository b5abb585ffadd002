//! Content comes out only where a flag asks for it: redacted, bounded and harmless to a terminal.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::figures::column;
use super::transcript::Transcript;
use crate::program::{Ran, Scenario, fixture, harnesses, harnesslens, scenarios, write};

/// The kinds of content whose markers are in the output.
fn markers(ran: &Ran) -> BTreeSet<&str> {
    let marked = [&ran.stdout, &ran.stderr].map(|text| text.split("SECRET_").skip(1));
    let words = marked.into_iter().flatten();
    words.filter_map(|rest| rest.split(|c: char| !c.is_ascii_uppercase()).next()).collect()
}

fn prompt_event(text: &str, flags: &str) -> Value {
    let home = Transcript::new("s").prompt(text).home();
    let events = harnesslens(&format!("events {flags}")).home(&home).rows();
    events.into_iter().find(|event| event["kind"] == "user_message").unwrap()
}

#[test]
fn no_default_output_of_any_fixture_holds_content() {
    for Scenario { name, home, .. } in scenarios() {
        let run = |command| harnesslens(command).home(&home);
        let sessions = run("sessions --json").exits(0);
        let id = sessions.json()["sessions"][0]["session_id"].as_str().unwrap().to_owned();
        for ran in [
            sessions,
            run("stats --json --by repository,branch,agent,tool").exits(0),
            run("events --include-replayed --text-form delivered --no-redact").exits(0),
            run("sources --json").exits(0),
            run("show --json").arg(id).exits(0),
        ] {
            assert_eq!(markers(&ran), BTreeSet::new(), "{name}");
        }
    }
}

#[test]
fn each_flag_reaches_its_own_content_and_no_other() {
    let session = Transcript::new("s").prompt("SECRET_PROMPT");
    let session = session.call("run", "Bash", json!({"command": "SECRET_COMMAND"}));
    let session = session.result("run", "SECRET_TOOLOUT");
    let session = session.call("save", "Write", json!({"content": "SECRET_TOOLIN"}));
    let home = session.answer("SECRET_ANSWER").home();
    let all = ["ANSWER", "COMMAND", "PROMPT", "TOOLIN", "TOOLOUT"];
    for (flag, reached) in [
        ("--max-text=0", &[][..]),
        ("--include-user-text", &["PROMPT"]),
        ("--include-command-text", &["COMMAND"]),
        ("--include-content", &all),
    ] {
        for command in ["events", "show s --json", "show s"] {
            let ran = harnesslens(command).arg(flag).home(&home).exits(0);
            assert_eq!(Vec::from_iter(markers(&ran)), reached, "{command} {flag}");
        }
    }
    let detailed = harnesslens("events --include-details").home(&home).exits(0);
    assert_eq!(Vec::from_iter(markers(&detailed)), all);
}

#[test]
fn the_narrow_flags_are_as_narrow_for_every_harness() {
    for harness in harnesses() {
        let home = fixture(&format!("{harness}/basic"));
        let events = harnesslens("events --include-user-text").home(&home).rows();
        for event in &events {
            assert_eq!(event["text"].is_string(), event["origin"] == "human", "{event}");
            assert!(event["command"].is_null() && event["details"].is_null(), "{event}");
        }
        let events = harnesslens("events --include-command-text").home(&home).rows();
        assert!(!column(&events, "command").is_empty(), "{harness}");
        assert!(column(&events, "text").is_empty(), "{harness}");
    }
}

#[test]
fn augment_gives_no_thinking_summary_or_details_under_any_flag() {
    for scenario in ["augment/basic", "augment/compaction", "augment/compaction-recorded"] {
        let run = harnesslens("events --include-content --include-details --include-replayed");
        let ran = run.home(fixture(scenario)).exits(0);
        let found = markers(&ran);
        assert!(found.contains("PROMPT"), "{scenario}");
        assert!(!found.contains("THINKING") && !found.contains("SUMMARY"), "{scenario}");
        assert!(!ran.stdout.contains(r#""details""#), "{scenario}");
    }
}

#[test]
fn text_is_cut_by_characters_and_marked_and_keeps_its_size() {
    for (characters, flag, kept) in [
        (2000, "", 2000),
        (2001, "", 2000),
        (10, "--max-text 3", 3),
        (90_000, "--max-text 1", 1),
        (90_000, "--max-text 0", 90_000),
    ] {
        let flags = format!("--include-user-text --include-details {flag}");
        let event = prompt_event(&"é".repeat(characters), &flags);
        assert_eq!(event["text"], "é".repeat(kept), "{flag}");
        assert_eq!(event["details"]["message"]["content"], event["text"], "{flag}");
        assert_eq!(event["text_truncated"] == true, kept < characters, "{flag}");
        assert_eq!(event["size"], characters * 2);
    }
}

#[test]
fn secrets_are_redacted_in_every_field_unless_that_is_switched_off() {
    let token = format!("ghp_{}", "a1".repeat(18));
    let session = Transcript::new("s").prompt(&format!("use {token}"));
    let session = session.call("c", "Bash", json!({"command": "DB_PASSWORD=hunter2 make"}));
    let home = session.result("c", "postgres://app:hunter2@db/shop").home();
    for command in ["events --include-details", "show s --json", "show s"] {
        let run = || harnesslens(command).arg("--include-content").home(&home);
        let safe = run().exits(0).stdout;
        assert!(safe.contains("[REDACTED]"), "{safe}");
        assert!(!safe.contains("ghp_") && !safe.contains("hunter2"), "{safe}");
        let whole = run().arg("--no-redact").exits(0).stdout;
        assert!(whole.contains(&token) && whole.contains("hunter2"), "{whole}");
    }
}

#[test]
fn a_native_record_is_searched_whole_and_stays_json() {
    let token = format!("ghp_{}", "a1".repeat(18));
    let input = json!({
        "argv": ["mysql", "-pswordfish"],
        "env": [{"name": "DB_PASSWORD", "value": "sword\"fish"}],
        "password": 123456,
        "owners": {token: 1.5},
        "max_tokens": 4096,
    });
    let home = Transcript::new("s").call("c", "Run", input).home();
    let events = harnesslens("events --include-details").home(&home).rows();
    let call = events.iter().find(|event| event["kind"] == "tool_call").unwrap();
    assert_eq!(
        call["details"]["message"]["content"][0]["input"],
        json!({
            "argv": ["mysql", "-p[REDACTED]"],
            "env": [{"name": "DB_PASSWORD", "value": "[REDACTED]"}],
            "password": "[REDACTED]",
            "owners": {"[REDACTED]": 1.5},
            "max_tokens": 4096,
        })
    );
}

#[test]
fn injected_text_has_its_wrapper_only_as_delivered() {
    let reminder = |form| {
        let run = harnesslens("events --include-content --text-form").arg(form);
        let events = run.home(fixture("claude-code/basic")).rows();
        let mut texts = column(&events, "text").into_iter();
        texts.find(|text| text.contains("14 September")).unwrap().to_owned()
    };
    assert_eq!(reminder("bare"), "It is 14 September.");
    assert_eq!(reminder("delivered"), "<system-reminder>\nIt is 14 September.\n</system-reminder>");
}

#[test]
fn control_characters_are_never_printed_raw() {
    const ODD: &str = "a\u{1b}[2J\r\u{7}\u{7f}\u{9b}\u{202e}z";
    // The file is named after the session, and Windows allows no control character there.
    let in_name = if cfg!(windows) { "\u{9b}\u{202e}" } else { ODD };
    let mut session = Transcript::new(&format!("s{in_name}"));
    [session.cwd, session.branch, session.model] = [ODD; 3].map(str::to_owned);
    let session = session.prompt(ODD).call("c", ODD, json!({"file_path": ODD})).result("c", ODD);
    let home = session.home();
    write(&session.path(&home), session.text() + "garbage\n");
    for command in [
        "stats",
        "stats --json",
        "stats --by model,branch",
        "stats --by tool,workspace --format csv",
        "sessions",
        "sessions --format paths",
        "sources --json",
        "show unprintable --include-content",
        "events --include-content --include-details",
    ] {
        let Ran { stdout, stderr, .. } = harnesslens(command).home(&home).exits(0);
        let is_raw = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
        assert!(!(stdout + &stderr).contains(is_raw), "{command}");
    }
    let events = harnesslens("events --include-user-text").home(&home).rows();
    assert_eq!(column(&events, "text"), [ODD], "JSON keeps the value");
}
