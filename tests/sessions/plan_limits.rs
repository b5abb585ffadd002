//! `limits`

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::figures::{column, list};
use crate::program::{fixture, harnesslens, scratch, write};

/// 2100-01-01T00:00:00Z
const FAR_AHEAD: u64 = 4_102_444_800;
/// 2026-09-01T12:00:00Z
const PAST: u64 = 1_788_264_000;

fn window(used: f64, minutes: u32, resets: u64) -> Value {
    json!({"used_percent": used, "window_minutes": minutes, "resets_at": resets})
}

/// Writes a Codex session that records each of the limits at its time on 2026-09-01.
fn save_rollout(home: impl AsRef<Path>, id: &str, records: &[(&str, Value)]) {
    let mut lines = Vec::new();
    let mut push = |time: &str, kind: &str, payload: Value| {
        let time = format!("2026-09-01T{time}:00Z");
        lines.push(format!("{}\n", json!({"timestamp": time, "type": kind, "payload": payload})));
    };
    push(records[0].0, "session_meta", json!({"id": id, "cwd": "/home/dev/shop"}));
    for (time, limits) in records {
        push(
            time,
            "event_msg",
            json!({"type": "token_count", "info": null, "rate_limits": limits}),
        );
    }
    write(&home.as_ref().join(format!(".codex/sessions/rollout-{id}.jsonl")), lines.concat());
}

/// Some keys of each limit.
fn limits(home: impl AsRef<Path>, keys: &[&str]) -> Value {
    let result = harnesslens("limits --json").home(home).json();
    let of_limit = |limit: &Value| keys.iter().map(|key| limit[key].clone()).collect::<Value>();
    list(&result["limits"]).iter().map(of_limit).collect()
}

#[test]
fn the_newest_record_counts_whichever_session_has_it() {
    let both = |used| json!({"primary": window(used, 300, PAST), "secondary": window(used / 2.0, 10080, FAR_AHEAD)});
    let home = scratch();
    let records = [("08:00", both(10.0)), ("11:00", both(99.98)), ("11:30", Value::Null)];
    save_rollout(&home, "long", &records);
    save_rollout(&home, "later", &[("10:00", both(50.0))]);

    let keys = ["harness", "used_percent", "window_minutes", "resets_at", "observed_at", "expired"];
    let seen = "2026-09-01T11:00:00.000Z";
    assert_eq!(
        limits(&home, &keys),
        json!([
            ["codex", 99.98, 300, "2026-09-01T12:00:00.000Z", seen, true],
            ["codex", 49.99, 10080, "2100-01-01T00:00:00.000Z", seen, false],
        ])
    );
    let table = harnesslens("limits").home(&home).exits(0).stdout;
    let rows: Vec<_> =
        table.lines().map(|row| row.split_whitespace().collect::<Vec<_>>()).collect();
    assert_eq!(rows[1].join(" "), "codex primary 5h (99.9%) 2026-09-01 11:00 has passed");
    assert_eq!(rows[2].join(" "), "codex secondary 7d 49.9% 2026-09-01 11:00 2100-01-01 00:00");
}

#[test]
fn each_set_of_limits_has_its_own_newest() {
    let of = |id, used| json!({"limit_id": id, "primary": window(used, 300, FAR_AHEAD)});
    let home = scratch();
    save_rollout(&home, "s", &[("08:00", of("codex", 70.0)), ("09:00", of("spark", 1.0))]);
    let expected = json!([["codex", 70.0], ["spark", 1.0]]);
    assert_eq!(limits(&home, &["limit_id", "used_percent"]), expected);
}

#[test]
fn a_copy_under_a_new_time_does_not_make_old_limits_the_newest() {
    let used = |used| json!({"primary": window(used, 300, FAR_AHEAD)});
    let home = scratch();
    save_rollout(&home, "parent", &[("08:00", used(10.0)), ("09:00", used(60.0))]);
    save_rollout(&home, "fork", &[("10:00", used(10.0))]);
    assert_eq!(limits(&home, &["used_percent"]), json!([[60.0]]));
}

#[test]
fn a_reset_that_is_given_as_a_wait_is_a_time_too() {
    let home = scratch();
    let early = json!({"primary": {"used_percent": 5, "resets_in_seconds": 90}});
    save_rollout(&home, "s", &[("08:00", early)]);
    assert_eq!(limits(&home, &["resets_at"]), json!([["2026-09-01T08:01:30.000Z"]]));
}

#[test]
fn limits_in_another_shape_are_reported_and_change_no_total() {
    let home = scratch();
    save_rollout(&home, "s", &[("08:00", json!({"primary": {"used": 5}}))]);
    let result = harnesslens("limits --json").home(&home).json();
    assert_eq!(result["limits"], json!([]));
    assert!(result["diagnostics"].to_string().contains("used_percent"), "{result}");
    let stats = harnesslens("stats --json").home(&home).json();
    assert_eq!(column(list(&stats["diagnostics"]), "code"), [""; 0]);
}

#[test]
fn a_copilot_quota_is_what_does_not_remain() {
    let quotas = json!({
        "chat": {"isUnlimitedEntitlement": true, "remainingPercentage": 100},
        "premium": {"remainingPercentage": 12.3, "resetDate": "2100-01-01"},
    });
    let (home, file) = (scratch(), ".copilot/session-state/basic/events.jsonl");
    let text = fs::read_to_string(fixture("copilot/basic").join(file)).unwrap();
    let with_quotas = format!(r#""quotaSnapshots":{quotas},"duration""#);
    write(&home.path().join(file), text.replacen(r#""duration""#, &with_quotas, 2));
    let seen = "2026-09-01T09:00:08.000Z";
    assert_eq!(
        limits(&home, &["name", "used_percent", "unlimited", "resets_at", "observed_at"]),
        json!([
            ["chat", null, true, null, seen],
            ["premium", 87.7, false, "2100-01-01T00:00:00.000Z", seen],
        ])
    );
}

#[test]
fn where_none_are_recorded_none_are_made_up() {
    let home = fixture("claude-code/basic");
    assert_eq!(limits(&home, &[]), json!([]));
    let table = harnesslens("limits").home(&home).exits(0).stdout;
    assert!(table.starts_with("No plan limits are recorded."), "{table}");
}
