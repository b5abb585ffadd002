//! The page's figures are those of `stats`.

use serde_json::{Value, json};

use super::{Page, Transcript, home_of, items};
use crate::program::{Adapters, fixture, harnesslens, sampled_scenarios};

#[test]
fn a_fixture_has_the_totals_of_stats_and_turns_that_fit_them() {
    for scenario in sampled_scenarios() {
        let (page, name) = (Page::of_home(&scenario.home).data, scenario.name);
        let stats = harnesslens("stats --json").home(&scenario.home).json();
        assert_eq!(page["totals"], stats["totals"], "{name}");
        assert_eq!(page["not_recorded"], stats["not_recorded"], "{name}");
        assert_eq!(items(&page["notices"]).len(), items(&stats["diagnostics"]).len(), "{name}");
        for session in items(&page["sessions"]) {
            turns_add_up(session, &name);
            only_human_prompts_start_turns(session, &name);
        }
    }
}

/// A reply from another agent starts none.
fn only_human_prompts_start_turns(session: &Value, name: &str) {
    let [main, ..] = items(&session["agents"]) else { return };
    let prompted = items(&main["turns"]).iter().filter(|turn| turn[1] == 1).count();
    let prompts = session["totals"]["human_prompts"].as_u64().unwrap();
    assert!(prompted as u64 <= prompts.max(1), "{name}");
}

/// Those of the main agent, which include its subagents. So do the parts by day and model.
fn turns_add_up(session: &Value, name: &str) {
    let mut agents = items(&session["agents"]);
    if agents.first().is_some_and(|first| first["agent_id"].is_null()) {
        agents = &agents[..1];
    }
    let turns = || agents.iter().flat_map(|agent| items(&agent["turns"]));
    let count = |figure: &Value| figure.as_u64().unwrap_or(0);
    let figures = ["model_calls", "tool_calls", "failed_tool_calls", "compactions"];
    for (position, figure) in (2..).zip(figures) {
        let total = count(&session["totals"][figure]);
        assert_eq!(turns().map(|turn| count(&turn[position])).sum::<u64>(), total, "{name}");
        let parts = items(&session["parts"]).iter().map(|part| count(&part[figure]));
        assert_eq!(parts.sum::<u64>(), total, "{name}: {figure}");
    }
    let lanes = ["input", "output", "cache_read", "cache_creation"];
    let tokens: u64 = lanes.iter().map(|lane| count(&session["totals"]["usage"][lane])).sum();
    assert_eq!(turns().map(|turn| count(&turn[6])).sum::<u64>(), tokens, "{name}");
}

#[test]
fn drop_ins_give_the_same_page() {
    let page = |adapters| Page::of(harnesslens("inspector --demo").adapters(adapters)).html;
    assert!(page(Adapters::Bundled) == page(Adapters::DropIns));
}

#[test]
fn the_newest_hundred_are_held_and_the_rest_counted() {
    let home = home_of((0..103).map(|n| {
        Transcript::new(&format!("s{n}")).wait(n * 60).prompt("Go.").answer("m", [7, 0, 0])
    }));
    for (flags, held) in [("", 100), ("--limit 2", 2), ("--limit 500", 103)] {
        let page = Page::of(harnesslens(&format!("inspector {flags}")).home(&home));
        assert_eq!(items(&page.data["sessions"]).len(), held);
        assert_eq!(page.session()["session_id"], "s102");
        assert_eq!(page.data["sessions_left_out"], 103 - held);
        assert_eq!(page.data["totals"]["usage"]["input"], 7 * held);
        assert_eq!(page.stderr.contains("--limit 103"), held < 103, "{}", page.stderr);
    }
}

#[test]
fn times_are_those_of_a_clock_in_the_zone() {
    let home = home_of([Transcript::new("s").prompt("Go.")]);
    let page = Page::of(harnesslens("inspector --timezone +05:30").home(&home));
    assert_eq!(page.session()["started"], 1_790_000_000 + 5 * 3600 + 30 * 60);
}

#[test]
fn drift_and_damage_are_told_apart() {
    let mut transcript = Transcript::new("s")
        .prompt("Go.")
        .record(json!({"type": "novel", "version": "99.0.0", "usage": 1}));
    transcript.lines.push("garbage".into());
    let page = Page::of_home(home_of([transcript]));
    let topic = |code: &str| {
        items(&page.data["notices"]).iter().find(|it| it["code"] == code).unwrap()["topic"].clone()
    };
    assert_eq!(["damaged-record", "unknown-type"].map(topic), ["damage", "drift"]);
    assert_eq!(page.session()["totals"]["partial"], true);
}

#[test]
fn a_session_without_usage_keeps_its_steps_and_no_zeros() {
    let page = Page::of_home(fixture("antigravity/older-build"));
    assert_eq!(page.session()["totals"]["usage"]["input"], Value::Null);
    assert!(!items(&page.session()["tools"]).is_empty());
}

#[test]
fn each_session_keeps_its_first_steps_and_the_rest_are_counted() {
    let long = Transcript::new("long").wait(60).prompt("Go").answer("m", [1, 0, 0]).prompt("Again");
    let home = home_of([long.answer("m", [2, 0, 0]), Transcript::new("short").prompt("Go")]);
    let whole = Page::of_home(&home);
    let cut = Page::of(harnesslens("inspector --max-steps 4").home(&home));
    assert_eq!(items(&cut.session()["agents"][0]["steps"]).len(), 4);
    assert_eq!(cut.session()["steps_left_out"], 2);
    assert_eq!(cut.session()["totals"], whole.session()["totals"]);
    assert_eq!(cut.data["sessions"][1], whole.data["sessions"][1]);
    assert!(cut.stderr.contains("leaves out 2 steps"), "{}", cut.stderr);
    assert_eq!((whole.session().get("steps_left_out"), &*whole.stderr), (None, ""));
    let printed = harnesslens("inspector --max-steps 4 --json").home(&home).json();
    assert_eq!(printed["steps_left_out"], 2);
}
