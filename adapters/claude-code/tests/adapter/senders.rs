//! Who sent a message, and what the queue's log adds.

use harnesslens_adapter_api::event::Origin::{self, Agent, Harness, Human};
use serde_json::{Value, json};

use crate::rows::{reply, user, with};
use crate::{events, read_rows};

fn origin(rows: &[Value]) -> Origin {
    events!(read_rows(rows), UserMessage).next_back().unwrap().1.origin
}

#[test]
fn a_wrapper_counts_only_where_the_harness_puts_it() {
    let cases = [
        ("<ide_opened_file>a</ide_opened_file>\n<ide_selection>b</ide_selection>\n", Harness),
        ("<ide_selection>b</ide_selection> Explain.", Human),
        ("<ide_selection> is in my log. Why?", Human),
        ("<system-reminder>a</system-reminder>\nExplain.", Human),
        ("<system-reminder>a</system-reminder>\n<task-notification>b", Harness),
        ("<teammate-message teammate_id=\"a\">b</teammate-message>", Agent),
        ("A peer sent a message:\n<agent-message from=\"a\">b</agent-message>", Agent),
        ("[Message from a teammate]\n\n<teammate-message teammate_id=\"a\">b", Agent),
        ("I got a message:\n<teammate-message teammate_id=\"a\">b", Human),
        ("Explain this:\n<teammate-message teammate_id=\"a\">b</teammate-message>", Human),
        ("<teammate-message> is which tag?", Human),
        ("<scheduled-task name=\"nightly\">\nBuild.", Harness),
    ];
    for (text, wanted) in cases {
        assert_eq!(origin(&[user("row", text)]), wanted, "{text}");
    }
}

#[test]
fn a_picture_beside_the_editors_context_is_a_prompt() {
    let context = json!({"type": "text", "text": "<ide_opened_file>a</ide_opened_file>"});
    assert_eq!(origin(&[user("row", json!([context, {"type": "image"}]))]), Human);
}

fn plan(version: &str) -> Value {
    with(user("plan", "Implement the following plan:\n\n# Tax"), json!({"version": version}))
}

#[test]
fn the_sentence_of_a_hand_off_tells_only_where_nothing_else_can() {
    assert_eq!(origin(&[plan("2.1.15")]), Harness);
    assert_eq!(origin(&[reply("row", "msg_a1", 1), plan("2.1.15")]), Human);
    assert_eq!(origin(&[plan("2.1.60")]), Human);
}

/// The prompts that follow an opening one, in a session of these steps.
fn prompts_after(version: &str, steps: &[&str]) -> Vec<String> {
    let mut rows = vec![with(user("first", "Go."), json!({"version": version}))];
    for (index, step) in steps.iter().enumerate() {
        let (action, text) = match step.split_once(' ') {
            Some((action, text)) => (action, Some(text)),
            None => (*step, None),
        };
        let uuid = index.to_string();
        let row = match action {
            "reply" => reply(&uuid, &format!("msg_a{index}"), 1),
            "user" => user(&uuid, text),
            "attach" => {
                let attachment = json!({"type": "queued_command", "prompt": text});
                json!({"type": "attachment", "uuid": uuid, "attachment": attachment})
            }
            _ => json!({"type": "queue-operation", "operation": action, "content": text}),
        };
        rows.push(with(row, json!({"timestamp": format!("2026-09-14T09:00:{index:02}Z")})));
    }
    let reading = read_rows(&rows);
    let events = reading.events().into_iter().filter(|seen| seen.event.body.is_human_prompt());
    events.skip(1).map(|seen| seen.event.text.unwrap().decode().into_owned()).collect()
}

#[test]
fn a_queued_prompt_counts_once_if_it_reaches_the_model() {
    let cases: &[(&[&str], &[&str])] = &[
        (&["enqueue a", "enqueue b", "remove", "remove", "reply"], &["a", "b"]),
        (&["enqueue a", "remove"], &["a"]),
        (&["enqueue a", "enqueue b", "remove b", "reply"], &["b"]),
        (&["enqueue a", "remove", "attach a", "reply"], &["a"]),
        (&["enqueue a", "attach a", "remove", "reply"], &["a"]),
        (&["enqueue a", "dequeue", "user a", "reply"], &["a"]),
        (&["enqueue a", "popAll a", "enqueue b", "remove", "reply"], &["b"]),
        (&["enqueue a", "reply"], &[]),
        (&["enqueue <task-notification>", "enqueue a", "dequeue", "user a", "remove"], &["a"]),
        (&[r#"enqueue {"task_id":"b1","task_type":"local_bash"}"#, "remove", "reply"], &[]),
        (&[r#"enqueue {"task_id":7} fails"#, "remove", "reply"], &[r#"{"task_id":7} fails"#]),
        (&["enqueue /clear", "enqueue /srv/a fails", "remove", "reply"], &["/srv/a fails"]),
        (&["enqueue a", "user b", "enqueue <task-notification>", "remove", "reply"], &["b"]),
    ];
    for (steps, wanted) in cases {
        assert_eq!(prompts_after("2.1.40", steps), *wanted, "{steps:?}");
    }
}

#[test]
fn a_release_with_attachments_has_no_prompt_without_one() {
    let steps = ["enqueue a", "remove a", "enqueue b", "remove b", "reply", "attach b"];
    assert_eq!(prompts_after("2.1.97", &steps), ["b"]);
}
