//! A field that is printed by default holds what it claims to hold, or a marker.

use serde_json::json;

use super::figures::{column, list};
use super::transcript::Transcript;
use crate::export::folder::Folder;
use crate::program::{harnesslens, scratch, write};

const MARKER: &str = "(unprintable)";

/// A session that has `text` in every name, path and id.
fn session_of(text: &str) -> Transcript {
    let mut session = Transcript::new("s");
    [session.cwd, session.branch, session.model] = [text; 3].map(str::to_owned);
    session
        .prompt("go")
        .call(text, text, json!({}))
        .result(text, "done")
        .call("read", "Read", json!({"file_path": text}))
        .result("read", "done")
        .call("skill", "Skill", json!({"skill": text}))
        .call("agent", "Agent", json!({"subagent_type": text}))
        .call("server", &format!("mcp__{text}__get"), json!({}))
}

#[test]
fn content_or_a_secret_in_a_name_reaches_no_output() {
    for text in [
        "a.py\n+print(LEAK)".to_owned(),
        "DB_PASSWORD=LEAK".to_owned(),
        "https://me:LEAK@shop.example/a".to_owned(),
        format!("ghp_LEAK{}", "ab".repeat(16)),
    ] {
        let session = session_of(&text);
        let home = session.home();
        let unknown = json!({"type": text, "sessionId": "s"});
        let new_key = json!({"type": "summary", "sessionId": "s", &text: 1});
        write(&session.path(&home), format!("{}{unknown}\n{new_key}\n", session.text()));
        for command in [
            "stats --by model,tool,workspace,branch,repository,agent --json",
            "sessions --json",
            "show s --json",
            "events --no-redact",
            "sources --json",
            "drift scan --json",
            "checkup --json --since 2020-01-01",
        ] {
            let ran = harnesslens(command).home(&home).run();
            assert!(!ran.stdout.is_empty() && !format!("{ran:?}").contains("LEAK"), "{ran:?}");
        }

        let output = scratch();
        let page = output.path().join("page.html");
        harnesslens("inspector --output").arg(&page).home(&home).exits(0);
        let page = std::fs::read_to_string(page).unwrap();
        assert!(page.contains(MARKER) && !page.contains("LEAK"));

        let export = Folder::new();
        export.add(&home);
        let rows = json!(export.rows()).to_string();
        assert!(rows.contains(MARKER) && !rows.contains("LEAK"), "{rows}");
    }
}

#[test]
fn a_marker_changes_no_total_and_no_pairing() {
    let (plain, odd) = (session_of("plain").home(), session_of("two\nlines").home());
    let mut expected = harnesslens("stats --json").home(&plain).json()["totals"].take();
    expected["cost"]["unpriced_models"] = [MARKER].into();
    assert_eq!(harnesslens("stats --json").home(&odd).json()["totals"], expected);

    let events = harnesslens("events").home(&odd).rows();
    let results: Vec<_> = events.into_iter().filter(|it| it["kind"] == "tool_result").collect();
    assert_eq!(column(&results, "tool_name"), [MARKER, "Read"]);
    assert_eq!(column(&results, "file_path"), [MARKER]);
}

#[test]
fn names_with_spaces_and_accents_stay() {
    let home = session_of("Révision générale").home();
    let ran = harnesslens("events").home(&home).exits(0);
    assert!(!ran.stdout.contains("unprintable"), "{ran:?}");
    for key in ["model", "tool_name", "file_path", "skill", "subagent_type", "branch", "workspace"]
    {
        assert!(ran.stdout.contains(&format!(r#""{key}":"Révision générale""#)), "{key}");
    }
}

#[test]
fn a_session_whose_id_is_replaced_is_found_by_its_marker() {
    let home = Transcript::new(&format!("ghp_LEAK{}", "ab".repeat(16))).turn().home();
    let listing = harnesslens("sessions --json").home(&home).json();
    assert!(!listing.to_string().contains("LEAK"), "{listing}");
    let id = column(list(&listing["sessions"]), "session_id")[0];
    let shown = harnesslens("show --json").arg(id).home(&home).json();
    assert_eq!(shown["session"]["session_id"], id);
}

#[test]
fn a_workspace_that_is_replaced_still_selects_its_sessions() {
    let mut session = Transcript::new("s");
    session.cwd = format!("/home/dev/shop/ghp_LEAK{}", "ab".repeat(16));
    let home = session.turn().home();
    let listing = harnesslens("sessions --json --workspace /home/dev/shop").home(&home).json();
    assert_eq!(column(list(&listing["sessions"]), "workspace"), [MARKER]);
}
