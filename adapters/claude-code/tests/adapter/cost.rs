//! The cost that Claude Code records, and the facts that a price depends on.

use harnesslens_adapter_api::Wants;
use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::event::Body;
use harnesslens_claude_code::ClaudeCode;
use serde_json::{Value, json};

use crate::rows::{lines, reply, with};
use crate::{PROJECT, events, read_files, read_rows};

fn reply_of(session: &str, minute: u8) -> Value {
    let id = format!("msg_{session}_{minute}");
    let time = format!("2026-09-01T09:{minute:02}:00Z");
    with(reply(&id, &id, 10), json!({"requestSessionId": session, "timestamp": time}))
}

fn total(usd: f64, began: u64) -> Value {
    json!({"type": "cost-state", "totalCostUSD": usd, "startTime": began})
}

/// The dollars that count, in order of size.
fn recorded(reading: &Reading) -> Vec<f64> {
    let mut dollars = Vec::new();
    for seen in reading.counted() {
        if let Body::CostReport(report) = seen.event.body {
            dollars.push(report.recorded_usd.to_f64());
        }
    }
    dollars.sort_by(f64::total_cmp);
    dollars
}

#[test]
fn a_resume_adds_what_the_total_has_gained_and_a_new_total_counts_whole() {
    let run = |minute| reply_of("session", minute);
    let rows = [run(1), total(1.0, 7), total(1.0, 7), run(2), total(3.0, 7), run(3), total(4.0, 8)];
    assert_eq!(recorded(&read_rows(&rows)), [1.0, 2.0, 4.0]);
}

#[test]
fn a_total_has_the_time_of_the_reply_before_it() {
    let reading = read_rows(&[reply_of("session", 5), total(1.0, 7)]);
    let times: Vec<_> = events!(reading, CostReport).map(|(seen, _)| seen.event.time).collect();
    assert_eq!(times, [harnesslens_adapter_api::Timestamp::parse("2026-09-01T09:05:00Z")]);
}

#[test]
fn a_fork_adds_only_its_own_part_even_if_its_parent_went_on() {
    let parent = [reply_of("parent", 1), total(1.0, 7), reply_of("parent", 9), total(1.25, 7)];
    let fork = [reply_of("parent", 1), reply_of("fork", 5), total(1.5, 7)];
    let files = [("parent.jsonl", lines(&parent)), ("fork.jsonl", lines(&fork))];
    assert_eq!(recorded(&read_files(&files)), [0.25, 0.5, 1.0]);
    assert_eq!(recorded(&read_files(&files[1..])), [1.5], "its parent is deleted");
}

#[test]
fn a_total_that_is_not_a_positive_number_is_not_recorded() {
    let rows =
        [reply_of("session", 1), total(0.0, 7), total(-2.0, 8), json!({"type": "cost-state"})];
    assert_eq!(recorded(&read_rows(&rows)), [0.0; 0]);
}

#[test]
fn a_host_that_wants_only_figures_still_gets_the_tiers() {
    let tiers = json!({"message.usage.speed": "fast", "message.usage.service_tier": "priority"});
    let file = (format!("{PROJECT}/session.jsonl"), lines(&[with(reply("a", "msg_a", 1), tiers)]));
    let mut wants = Wants::default();
    wants.figures_only = true;
    wants.billing = true;
    let reading = Reading::of_files::<ClaudeCode>([file], wants);
    let (_, call) = events!(reading, ModelResponse).next().unwrap();
    assert_eq!([call.speed, call.service_tier], [Some("fast".into()), Some("priority".into())]);
}
