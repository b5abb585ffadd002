//! `drift accept`

use serde_json::json;

use super::scan::{LOG, prompts, scan};
use super::{edited, settings};
use crate::program::{harnesslens, write};

#[test]
fn accepted_findings_stop_warning_and_failing_until_there_is_a_new_one() {
    let known = [("2.2.0", json!({"flavour": 1})), ("2.2.0", json!({"type": "reply"}))];
    let home = prompts(&known);
    scan(&home, "", 1);
    harnesslens("stats --strict").home(&home).exits(1);

    let accepted = harnesslens("drift accept --json").home(&home).json();
    assert_eq!(accepted["accepted"].as_array().unwrap().len(), 2);
    assert_eq!(scan(&home, "--fail-on notice", 0)["findings"][0]["accepted"], true);
    assert_eq!(harnesslens("stats --strict").home(&home).exits(0).stderr, "");
    assert_eq!(harnesslens("drift accept --json").home(&home).json()["file"], json!(null));

    let later = prompts(&[("2.2.0", json!({"flavour": 1, "scent": 1}))]);
    write(&home.path().join(LOG), std::fs::read(later.path().join(LOG)).unwrap());
    scan(&home, "", 1);
}

#[test]
fn a_missing_or_doubtful_figure_stays_partial() {
    for edit in [("\"output\":", "\"completion\":"), ("\"totalTokens\":", "\"totalTokens\":1")] {
        let home = edited("pi/basic", &[edit]);
        harnesslens("drift accept").home(&home).exits(0);
        scan(&home, "", 0);
        let stats = harnesslens("stats --json").home(&home).json();
        assert_eq!(stats["diagnostics"], json!([]), "{edit:?}");
        assert_eq!(stats["totals"]["partial"], true, "{edit:?}");
        let sessions = harnesslens("sessions --json").home(&home).json();
        assert_eq!(sessions["sessions"][0]["partial"], true, "{edit:?}");
    }
}

/// Users have stored this, so it stays as it is.
#[test]
fn a_file_of_version_one_is_read() {
    let home = prompts(&[("2.1.358", json!({})), ("2.1.358", json!({"type": "reply"}))]);
    let stored = r#"
        version = 1

        [[finding]]
        harness = "claude-code"
        kind = "unknown-type"
        shape = "transcript"
        field = "type"
        found = "reply"

        [[warning]]
        harness = "claude-code"
        code = "unknown-type"
        subject = "reply"
    "#;
    write(&settings(&home, "accepted.toml"), stored);
    scan(&home, "", 0);
    harnesslens("stats --strict").home(&home).exits(0);
}
