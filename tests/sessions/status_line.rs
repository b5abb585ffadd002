//! `statusline`

use serde_json::{Value, json};
use tempfile::TempDir;

use super::cost::{TWO_CENTS, save_prices};
use super::old_files::set_changed;
use super::transcript::Transcript;
use crate::program::{harnesslens, scratch, write};

/// The one line that is printed for `input`, with nothing on standard error.
#[track_caller]
fn line(home: &TempDir, input: impl AsRef<[u8]>) -> String {
    let file = home.path().join("input");
    write(&file, input);
    let ran =
        harnesslens("statusline --timezone").arg(zone_at_noon()).home(home).stdin(file).exits(0);
    assert_eq!((ran.stdout.matches('\n').count(), ran.stderr.as_str()), (1, ""), "{ran:?}");
    ran.stdout.trim_end().to_owned()
}

/// A zone in which the day does not change while a test runs.
fn zone_at_noon() -> String {
    let hour = jiff::Timestamp::now().as_second() / 3600 % 24;
    format!("{:+03}:00", 12 - hour)
}

fn now() -> String {
    jiff::Timestamp::now().to_string()
}

fn input(session: &str) -> Value {
    json!({
        "session_id": session,
        "model": {"id": "claude-opus-5", "display_name": "Opus 5"},
        "cost": {"total_cost_usd": 7.5},
        "context_window": {"used_percentage": 31, "context_window_size": 200_000},
    })
}

/// `long` has an old call and one of today. `other` has two of today.
fn busy_home() -> TempDir {
    let home = Transcript::new("long").turn().at(&now()).turn().home();
    Transcript::new("other").at(&now()).turn().turn().save(&home);
    save_prices(&home, TWO_CENTS);
    home
}

#[test]
fn a_session_is_whole_and_today_is_of_all_sessions() {
    assert_eq!(
        line(&busy_home(), input("long").to_string()),
        "Opus 5 | session $0.04 | today $0.06 | context 31% | cache 0%"
    );
}

#[test]
fn a_session_is_read_however_old_its_file_is_and_wherever_it_lies() {
    let session = Transcript::new("old").turn();
    let home = session.home();
    save_prices(&home, TWO_CENTS);
    set_changed(&session.path(&home), "2026-09-14T09:00:00Z");
    let expected = "Opus 5 | session $0.02 | today $0.00 | context 31% | cache 0%";
    assert_eq!(line(&home, input("old").to_string()), expected);

    let (other_home, mut named) = (scratch(), input("old"));
    save_prices(&other_home, TWO_CENTS);
    named["transcript_path"] = json!(session.path(&home));
    assert_eq!(line(&other_home, named.to_string()), expected);
}

#[test]
fn without_a_transcript_the_harnesss_own_figures_are_used() {
    let mut input = input("new");
    let usage = json!({"input_tokens": 10_000, "cache_read_input_tokens": 30_000});
    input["context_window"] = json!({"context_window_size": 200_000, "current_usage": usage});
    assert_eq!(
        line(&scratch(), input.to_string()),
        "Opus 5 | session $7.50 (recorded) | today $0.00 | context 20% | cache 75%"
    );
}

#[test]
fn a_cost_that_is_too_low_is_marked_and_nothing_warns() {
    let home = busy_home();
    let mut unpriced = Transcript::new("house").at(&now());
    unpriced.model = "house-model".into();
    unpriced.turn().save(&home);
    assert!(line(&home, input("long").to_string()).contains("session $0.04 | today $0.06+"));

    let session = Transcript::new("house").at(&now()).turn();
    write(&session.path(&home), format!("{{\"type\":\"assistant\",\n{}", session.text()));
    assert!(line(&home, input("house").to_string()).contains("session $0.02+ | today $0.08+"));

    save_prices(&home, "not toml");
    assert!(line(&home, input("long").to_string()).contains("(recorded) | today -"));
}

#[test]
fn bad_input_still_gives_one_line() {
    let home = busy_home();
    let retyped = br#"{"model": 7, "cost": [], "context_window": {"used_percentage": "x"}}"#;
    for input in [&b""[..], b"\xff\xfe{", b"[]", b"{\"model\":", &[b'['; 100_000], retyped] {
        assert_eq!(line(&home, input), "today $0.06");
    }
    let with_controls = line(&home, r#"{"model": "a\nb\u001b[2J"}"#);
    assert!(!with_controls.contains(char::is_control), "{with_controls:?}");
}
