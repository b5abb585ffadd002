//! Prompts that no person typed into Codex.

use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::event::Origin::{self, Agent, Harness, Human};

use crate::{bodies, edited, gaps, home, human_prompts, read, read_rollouts, rollouts, text};

fn origins(reading: &Reading) -> Vec<Origin> {
    bodies!(reading, UserMessage).iter().map(|message| message.origin).collect()
}

#[test]
fn a_scheduler_or_another_thread_is_told_from_a_person() {
    let by_text = [Human, Harness, Harness, Agent];
    let by_mark = [Human, Harness, Harness, Human];
    assert_eq!(origins(&read(home("scheduled"))), [by_text, by_mark].concat());
}

#[test]
fn a_release_that_marks_heartbeats_as_text_is_not_believed() {
    let rollout = text(&rollouts("scheduled")[1]).replace("0.177.3", "0.150.0");
    assert_eq!(origins(&read_rollouts([rollout])), [Harness, Harness, Harness, Human]);
}

#[test]
fn imported_turns_give_no_events_and_no_gaps() {
    let reading = read(home("imported"));
    assert_eq!(origins(&reading), [Human; 2]);
    assert_eq!(bodies!(&reading, AssistantMessage).len(), 2);
    assert_eq!(reading.problems(), []);

    let unused = read_rollouts([text(&rollouts("imported")[0])]);
    assert_eq!((unused.events().len(), bodies!(&unused, SessionMeta).len()), (1, 1));
}

#[test]
fn a_bare_rollout_has_its_prompts_and_folder_and_a_gap_for_each_reply() {
    let tagged =
        edited("bare", "Current working directory: /home/dev/shop", "<cwd>/home/dev/shop</cwd>");
    for reading in [read(home("bare")), tagged] {
        assert_eq!(origins(&reading), [Harness, Harness, Human, Human]);
        assert_eq!(bodies!(&reading, SessionMeta)[1].workspaces, ["/home/dev/shop"]);
        assert_eq!(bodies!(&reading, ToolResult)[0].duration_ms, Some(250));
        assert_eq!(gaps(&reading), 4);
    }
}

#[test]
fn a_bare_item_among_envelopes_is_unknown() {
    let bare = r#"{"type":"message","role":"user","content":"Go on."}"#;
    let reading = read_rollouts([text(&rollouts("basic")[0]) + bare + "\n"]);
    assert_eq!((human_prompts(&reading), bodies!(&reading, Unknown).len()), (1, 1));
}
