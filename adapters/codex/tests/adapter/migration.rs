//! Rollouts that Codex has rewritten in the numbered form.

use std::collections::HashSet;

use crate::{bodies, edited, home, human_prompts, read, read_rollouts, rollouts, text};

fn calls_without_the_parent(scenario: &str, subagent: usize) -> usize {
    bodies!(&read_rollouts([text(&rollouts(scenario)[subagent])]), ModelResponse).len()
}

#[test]
fn a_migrated_subagent_counts_its_own_calls_and_not_those_of_its_parent() {
    let reading = read(home("migrated"));
    assert_eq!((human_prompts(&reading), bodies!(&reading, ModelResponse).len()), (1, 7));
    assert_eq!(reading.problems(), []);
    assert_eq!([1, 2, 4].map(|subagent| calls_without_the_parent("migrated", subagent)), [2, 2, 1]);
}

#[test]
fn a_subagent_that_is_born_with_history_keeps_its_ordinal() {
    let born =
        text(&rollouts("migrated")[4]).replace("/root/born\",\"content", "/other\",\"content");
    let reading = read_rollouts([born]);
    assert_eq!(bodies!(&reading, AssistantMessage).len(), 1);
    assert_eq!(reading.problems(), []);
}

#[test]
fn calls_that_the_migration_cut_off_are_reported() {
    let reading = read(home("migrated-cut"));
    assert_eq!(bodies!(&reading, ModelResponse).len(), 1 + 3);
    let causes: Vec<_> = reading.problems().into_iter().filter_map(|it| it.cause).collect();
    assert_eq!(causes, ["the calls that Codex's migration cut from a subagent"]);
}

#[test]
fn a_cut_that_takes_only_the_copy_of_the_parent_loses_nothing() {
    let subagent = text(&rollouts("migrated-cut")[1]).replace("T09:05:", "T09:00:");
    let reading = read_rollouts([subagent]);
    assert_eq!(bodies!(&reading, ModelResponse).len(), 3);
    assert_eq!(reading.problems(), []);
}

/// A session of 0.98.0, its fork and a fork of that, with one turn each. The scenario has no
/// `truth.json`, because its totals do not survive the deletion of the fork in the middle.
#[test]
fn a_migrated_fork_of_a_fork_adds_only_its_own_turn() {
    let reading = read(home("migrated-forks"));
    assert_eq!(bodies!(&reading, ModelResponse).len(), 3);
    assert_eq!((human_prompts(&reading), bodies!(&reading, UserMessage).len()), (3, 3));
}

#[test]
fn the_turns_that_the_migration_adds_change_no_key() {
    let keys = |rollout: String| -> HashSet<_> {
        read_rollouts([rollout]).counted().iter().map(|seen| seen.event.key).collect()
    };
    let migrated = text(&rollouts("migrated-forks")[0]);
    let original = migrated.split_inclusive('\n').filter(|line| !line.contains("rollout-"));
    assert_eq!(keys(original.collect()), keys(migrated));
}

#[test]
fn context_that_has_lost_its_kind_is_no_prompt() {
    let context = "<environment_context></environment_context>";
    let reading = edited("migrated-forks", "SECRET_PROMPT Check the cart.", context);
    assert_eq!(human_prompts(&reading), 0);
}
