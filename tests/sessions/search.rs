//! `search`

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use super::transcript::Transcript;
use crate::program::{
    Adapters, fixture, fully_recording_harnesses, harnesses, harnesslens, library, scratch,
};

/// Each match, as `session field`.
#[track_caller]
fn found(home: impl AsRef<Path>, text: &str, flags: &str) -> Vec<String> {
    let ran = harnesslens(&format!("search --json {flags}")).arg(text).home(home).run();
    let result = ran.json();
    let matches = result["matches"].as_array().unwrap();
    assert_eq!(ran.code, Some(matches.is_empty().into()), "{}", ran.stderr);
    let name = |it: &Value| format!("{} {}", it["session_id"], it["field"]).replace('"', "");
    matches.iter().map(name).collect()
}

#[test]
fn sessions_come_newest_first_and_the_limit_is_on_those_that_match() {
    let home = scratch();
    Transcript::new("old").prompt("Fix the rounding bug").answer("Rounding is fixed").save(&home);
    Transcript::new("new").at("2026-09-15T09:00:00Z").prompt("rounding again").save(&home);
    Transcript::new("other").at("2026-09-16T09:00:00Z").turn().save(&home);
    assert_eq!(found(&home, "rounding", ""), ["new prompt", "old prompt", "old answer"]);
    assert_eq!(found(&home, "Rounding", ""), ["old answer"]);
    assert_eq!(found(&home, "rounding", "--limit 1"), ["new prompt"]);
    assert_eq!(found(&home, "rounding", "--until 2026-09-14").len(), 2);
    assert_eq!(found(&home, "rounding", "--workspace /elsewhere"), [""; 0]);
    assert_eq!(found(&home, "round.* bug", ""), [""; 0]);
    assert_eq!(found(&home, "round.* bug", "--regex"), ["old prompt"]);

    let table = harnesslens("search bug").home(&home).exits(0).stdout;
    let wanted =
        "old  claude-code  2026-09-14 09:00  /home/dev/shop\n  prompt   Fix the rounding bug\n";
    assert!(table.starts_with(wanted), "{table}");
}

#[test]
fn each_part_of_a_tool_call_is_searched_only_when_named() {
    let home = Transcript::new("s")
        .prompt("go")
        .call("a", "Bash", json!({"command": "make apple"}))
        .result("a", "banana")
        .call("b", "Write", json!({"file_path": "/w/cherry.py", "content": "say \"daté\"\n"}))
        .home();
    let parts = [
        ("apple", "commands", "s command"),
        ("banana", "tool-output", "s tool_output"),
        ("cherry", "paths", "s file_path"),
        ("say \"daté\"", "tool-input", "s tool_input"),
    ];
    for (text, part, wanted) in parts {
        assert_eq!(found(&home, text, ""), [""; 0], "{text}");
        assert_eq!(found(&home, text, &format!("--in {part}")), [wanted]);
        assert_eq!(found(&home, text, "--in all"), [wanted]);
    }
    assert_eq!(found(&home, "banana", "--in commands,paths,tool-input"), [""; 0]);
}

#[test]
fn the_whole_decoded_text_is_searched_and_the_excerpt_is_short() {
    let transcript =
        Transcript::new("s").prompt(&format!("{}\"café\"\nlait", "word ".repeat(50_000)));
    let home = scratch();
    crate::program::write(&transcript.path(&home), transcript.text().replace('é', r"\u00e9"));
    let result = harnesslens("search --json").arg("\"café\"\nlait").home(&home).json();
    let excerpt = "…word word word word word word \"café\" lait";
    assert_eq!(result["matches"][0]["excerpt"], excerpt);
}

#[test]
fn a_secret_is_neither_shown_nor_found() {
    let token = format!("ghp_{}", "a1".repeat(18));
    let home = Transcript::new("s").prompt(&format!("push with {token} please")).home();
    for text in [&token, "ghp_", "a1a1a1"] {
        assert_eq!(found(&home, text, "--in all"), [""; 0], "{text}");
    }
    let result = harnesslens("search push --json").home(&home).json();
    assert_eq!(result["matches"][0]["excerpt"], "push with [REDACTED] please");
}

/// `events` leaves out copies, and what may never be exported.
#[test]
fn a_search_finds_just_the_events_that_have_the_text() {
    for harness in harnesses() {
        let has_compactions = fully_recording_harnesses().contains(&harness);
        for scenario in ["basic", if has_compactions { "compaction" } else { "plain" }] {
            let home = fixture(&format!("{harness}/{scenario}"));
            let events = harnesslens("events --include-messages --max-text 0").home(&home).rows();
            let has_text =
                |it: &&Value| it["text"].as_str().is_some_and(|it| it.contains("SECRET_"));
            let wanted: BTreeSet<_> =
                events.iter().filter(has_text).map(|it| it["id"].to_string()).collect();
            let result = harnesslens("search SECRET_ --json").home(&home).json();
            let matches = result["matches"].as_array().unwrap();
            let ids: BTreeSet<_> = matches.iter().map(|it| it["event_id"].to_string()).collect();
            assert_eq!(
                (ids, matches.len()),
                (wanted.clone(), wanted.len()),
                "{harness}/{scenario}"
            );
        }
    }
}

#[test]
fn no_summary_of_a_compaction_is_searched_or_taken_for_an_answer() {
    for harness in fully_recording_harnesses() {
        let home = fixture(&format!("{harness}/compaction"));
        assert_eq!(found(&home, "SECRET_SUMMARY", "--in all"), [""; 0], "{harness}");
        let messages = harnesslens("events --include-messages").home(&home).exits(0).stdout;
        assert!(!messages.contains("SECRET_SUMMARY"), "{harness}");
    }
}

#[test]
fn a_forks_copy_matches_once_even_if_only_the_fork_is_read() {
    let home = scratch();
    let parent = Transcript::new("parent").prompt("apple").answer("banana");
    parent.save(&home);
    let fork = parent.text().replace("\"sessionId\":\"parent\"", "\"sessionId\":\"second\"");
    crate::program::write(&Transcript::new("second").path(&home), fork);
    assert_eq!(found(&home, "banana", ""), ["parent answer"]);
    assert_eq!(found(&home, "banana", "--session-id second"), [""; 0]);
}

#[test]
fn drop_ins_of_any_age_are_searched() {
    let demo = |adapters| harnesslens("search the --demo --json").adapters(adapters).json();
    assert_eq!(demo(Adapters::DropIns), demo(Adapters::Bundled));
    let run = harnesslens("search unasked --json --no-bundled --frozen-home .");
    let result = run.drop_in(&[library("harnesslens-test-frozen")]).json();
    let fields =
        result["matches"].as_array().unwrap().iter().map(|it| it["field"].as_str().unwrap());
    assert_eq!(fields.collect::<BTreeSet<_>>(), ["answer", "prompt"].into());
}

#[test]
fn a_malformed_expression_is_wrong_usage() {
    let stderr = harnesslens("search --demo --regex (a").exits(2).stderr;
    assert_eq!(stderr, "error: cannot search for this expression: unclosed group\n");
}
