//! Forks, whose copies have new ids.

use proptest::prelude::*;
use serde_json::json;

use crate::sample::{Totals, build, quickly, read};

const EMPTIED: &str = "DELETE FROM session; DELETE FROM message; DELETE FROM part;";

/// A prompt and its reply. The millisecond is coarse, so that unrelated turns often share it.
#[derive(Clone, Copy)]
struct Turn {
    serial: usize,
    time: usize,
    input: u64,
}

fn insert(session: usize, created: usize, turns: &[Turn]) -> String {
    let mut sql =
        format!("INSERT INTO session (id, time_created) VALUES ('s{session}', {created});");
    for (index, &Turn { serial, time, input }) in turns.iter().enumerate() {
        let tokens =
            json!({"input": input, "output": 1, "reasoning": 0, "cache": {"read": 0, "write": 0}});
        let prompt = json!({"type": "text", "text": format!("prompt {serial}")});
        let call = json!({"type": "tool", "tool": "read", "callID": format!("c{serial}"), "state": {"status": "error"}});
        for (role, time, part) in [("user", time, prompt), ("assistant", time + 1, call)] {
            let id = format!("{session}-{index}-{role}");
            let message = json!({"role": role, "time": {"created": time}, "tokens": tokens});
            sql += &format!(
                "INSERT INTO message VALUES ('m{id}', 's{session}', {time}, '{message}');
                 INSERT INTO part VALUES ('p{id}', 'm{id}', 's{session}', '{part}');"
            );
        }
    }
    sql
}

proptest! {
    #![proptest_config(quickly())]

    #[test]
    fn every_call_counts_once_whatever_is_forked_and_deleted(
        plans in prop::collection::vec(
            (any::<prop::sample::Index>(), 0..4_usize, prop::collection::vec(1..3_u64, 0..3), any::<bool>()),
            1..6,
        ),
    ) {
        let (mut sessions, mut sql) = (vec![Vec::<Turn>::new()], EMPTIED.to_owned());
        let mut surviving = std::collections::BTreeMap::new();
        for (number, (source, copied, inputs, kept)) in plans.into_iter().enumerate() {
            let mut turns: Vec<_> = source.get(&sessions).iter().copied().take(copied).collect();
            let created = 10 * turns.len();
            for input in inputs {
                turns.push(Turn { serial: 100 * number + turns.len(), time: 10 * turns.len(), input });
            }
            if kept {
                sql += &insert(number, created, &turns);
                surviving.extend(turns.iter().map(|turn| (turn.serial, turn.input)));
            }
            sessions.push(turns);
        }
        let totals = Totals::from_reading(&read(build("basic", &sql).path()));
        let counts = [totals.human_prompts, totals.model_calls, totals.tool_calls, totals.failed_tool_calls];
        prop_assert_eq!(counts, [surviving.len() as u64; 4]);
        prop_assert_eq!(totals.usage.input.unwrap_or(0), surviving.values().sum::<u64>());
    }
}

#[test]
fn a_fork_shares_a_lineage_with_its_original_and_starts_later() {
    let reading = read(build("fork", "").path());
    let [original, fork] = reading.sources().collect::<Vec<_>>()[..] else { panic!("two sources") };
    assert_eq!(fork.session_id.as_deref(), Some("ses_fork"));
    assert!(fork.lineage.iter().any(|key| original.lineage.contains(key)));
}

#[test]
fn a_backup_from_the_middle_of_a_call_is_the_smaller_source_even_in_a_larger_file() {
    let bytes = |scenario, changes: &str| {
        read(build(scenario, changes).path()).sources().next().unwrap().bytes
    };
    let padding = "CREATE TABLE event AS SELECT zeroblob(100000)";
    for (scenario, earlier) in [
        ("basic", "DELETE FROM part WHERE id = (SELECT max(id) FROM part)"),
        ("v2-messages", "DELETE FROM session_message WHERE type = 'idle'"),
    ] {
        assert!(
            bytes(scenario, &format!("{earlier}; {padding}")) < bytes(scenario, ""),
            "{scenario}"
        );
    }
}

/// SQL that copies `session` as a fork does, under `title`.
fn fork(session: &str, title: &str) -> String {
    format!(
        "INSERT INTO session (id, title, time_created) VALUES ('ses_copy', '{title}', 1790000000000);
         INSERT INTO message SELECT id || 'c', 'ses_copy', time_created, data
           FROM message WHERE session_id = '{session}';
         INSERT INTO part SELECT id || 'c', message_id || 'c', 'ses_copy', data
           FROM part WHERE session_id = '{session}';"
    )
}

#[test]
fn a_fork_of_a_subagent_adds_nothing() {
    let forked = build("subagents", &fork("ses_left", "count (@general subagent) (fork #1)"));
    assert_eq!(
        Totals::from_reading(&read(forked.path())),
        Totals::from_reading(&read(build("subagents", "").path()))
    );
}

#[test]
fn a_call_that_is_forked_before_it_ends_counts_once() {
    let ended = r#"UPDATE message SET data = replace(data, '"input":0', '"input":700')
                   WHERE id = 'msg_interrupted_9'"#;
    let home = build("interrupted", &(fork("ses_interrupted", "cart (fork #1)") + ended));
    let totals = Totals::from_reading(&read(home.path()));
    assert_eq!(
        (totals.model_calls, totals.tool_calls, totals.usage.input),
        (2, 1, Some(100 + 700))
    );
}
