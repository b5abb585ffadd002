//! A tool result finds its call, whichever was written first.

use serde_json::{Value, json};

use super::figures::column;
use super::transcript::Transcript;
use crate::program::harnesslens;

#[test]
fn results_may_precede_their_calls_within_a_turn() {
    let session = Transcript::new("s")
        .prompt("SECRET_PROMPT")
        .result("second", "SECRET_TOOLOUT")
        .result("first", "SECRET_TOOLOUT")
        .result("lost", "SECRET_TOOLOUT")
        .call("first", "Read", json!({}))
        .call("second", "Grep", json!({}))
        .turn()
        .result("last", "SECRET_TOOLOUT");
    let home = session.home();
    let totals = &harnesslens("stats --json").home(&home).json()["totals"];
    let counts = ["tool_calls", "unanswered_tool_calls", "orphaned_tool_results"];
    assert_eq!(counts.map(|count| &totals[count]), [2, 0, 2]);

    let mut events = harnesslens("events --include-content").home(&home).rows();
    let is_result = |event: &Value| event["kind"] == "tool_result";
    events.retain(|event| is_result(event) || event["kind"] == "user_message");
    assert_eq!(column(&events, "call_id"), ["first", "second", "lost", "last"]);
    assert_eq!(column(&events, "tool_name"), ["Read", "Grep"]);
    assert_eq!(events[4]["kind"], "user_message", "an orphan stays in its turn");
    assert!(events.iter().filter(|it| is_result(it)).all(|it| it["text"] == "SECRET_TOOLOUT"));
}
