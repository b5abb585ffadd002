//! Version 2's tables, fresh and running.

use harnesslens_adapter_api::Lack;
use harnesslens_adapter_api::event::{Origin, Purpose, Status, ToolKind};
use harnesslens_adapter_api::wire::Code;
use proptest::prelude::*;
use serde_json::json;

use crate::sample::{Totals, bodies, build, gaps, home, links, problems, quickly, read};

fn input(scenario: &str, changes: &str) -> Option<u64> {
    Totals::from_reading(&read(build(scenario, changes).path())).usage.input
}

#[test]
fn calls_name_their_files_and_skill() {
    let reading = read(&home("v2-messages"));
    let [read, skill, patch, ..] = &bodies!(reading, ToolCall).collect::<Vec<_>>()[..] else {
        panic!("three calls")
    };
    assert_eq!(read.file_path.as_deref(), Some("/home/dev/shop/cart.py"));
    assert_eq!(skill.skill.as_deref(), Some("style"));
    assert_eq!(patch.file_path.as_deref(), Some("cart.py"));
    assert_eq!(patch.other_paths, ["tax.py"]);
}

#[test]
fn each_way_to_fail_fails_and_a_background_command_is_unobserved() {
    let reading = read(&home("v2-messages"));
    let results = bodies!(reading, ToolResult).map(|r| (r.status, r.exit_code, r.status_code));
    let expected = [
        (Status::Failed, Some(3), None),
        (Status::Failed, None, None),
        (Status::Failed, None, None),
        (Status::Failed, None, Some(404)),
        (Status::Failed, None, None),
        (Status::Unobserved, None, None),
    ];
    assert_eq!(results.skip(3).collect::<Vec<_>>(), expected);
}

#[test]
fn parts_replace_the_content_of_their_message() {
    let stale = r#"UPDATE session_message SET data = json_set(data, '$.content',
                     json('[{"type":"tool","id":"x","name":"read","state":{"status":"running"}}]'))
                   WHERE id = 'msg_all_5'"#;
    assert_eq!(Totals::from_reading(&read(build("v2-messages", stale).path())).tool_calls, 9);
}

#[test]
fn only_what_a_person_sent_is_a_human_prompt() {
    let reading = read(&home("v2-messages"));
    let origins: Vec<_> = bodies!(reading, UserMessage).map(|message| message.origin).collect();
    assert_eq!(origins, [Origin::Human, Origin::Harness, Origin::Harness, Origin::Human]);
}

#[test]
fn notices_name_skills_commands_and_folders() {
    let reading = read(&home("v2-messages"));
    let skills: Vec<_> = bodies!(reading, System).filter_map(|notice| notice.skill).collect();
    assert_eq!(skills, ["tax-rules", "review"]);
    let command = bodies!(reading, System).find(|it| it.tool_kind == Some(ToolKind::Execute));
    assert_eq!(command.map(|it| (it.status, it.exit_code)), Some((Some(Status::Failed), Some(2))));
    let folders: Vec<_> = bodies!(reading, SessionMeta).flat_map(|meta| meta.workspaces).collect();
    assert_eq!(folders, ["/home/dev/shop", "/home/dev/draft", "/home/dev/shop"]);
}

#[test]
fn summaries_are_outside_the_conversation_and_a_reply_lasts_until_it_has_streamed() {
    let reading = read(&home("v2-messages"));
    let calls: Vec<_> =
        bodies!(reading, ModelResponse).map(|r| (r.purpose, r.duration_ms)).collect();
    let (reply, summary) = ((None, Some(2000)), (Some(Purpose::Compaction), None));
    assert_eq!(calls, [reply, reply, summary, summary, reply]);
}

#[test]
fn the_totals_keep_the_usage_of_messages_that_are_reverted_or_damaged() {
    assert_eq!(input("v2-messages", "DELETE FROM session_message WHERE seq > 14"), Some(550));
    assert_eq!(
        input("v2-messages", "UPDATE session_message SET data = '{' WHERE seq = 4"),
        Some(550)
    );
}

#[test]
fn totals_that_are_below_the_messages_add_nothing() {
    assert_eq!(input("v2-messages", "UPDATE session_v2 SET tokens_cache_read = 0"), Some(500));
}

#[test]
fn each_unfinished_call_is_one_gap() {
    assert_eq!(gaps(&read(&home("v2-running"))), [Lack::Usage, Lack::Call, Lack::Call]);
    let unmetered = "UPDATE session_message SET data = json_remove(data, '$.tokens', '$.cost')
                     WHERE type = 'compaction'";
    assert_eq!(gaps(&read(build("v2-messages", unmetered).path())), [Lack::Usage]);
}

#[test]
fn a_subagent_is_linked_to_its_call_whether_it_ended_was_cancelled_or_runs() {
    let expected = ["ses_right by call_right of ses_main", "ses_left by call_left of ses_main"];
    let reading = read(&home("v2-relatives"));
    assert_eq!(links(&reading), expected);
    let children: Vec<_> = bodies!(reading, ToolResult).flat_map(|r| r.child_agent_id).collect();
    assert_eq!(children, ["ses_left", "ses_right"]);
    assert_eq!(links(&read(&home("v2-running"))), ["ses_kid by call_kid of ses_busy"]);
}

#[test]
fn a_subagent_whose_parent_is_gone_or_in_a_loop_loses_nothing() {
    let gone = "DELETE FROM session_v2 WHERE id = 'ses_busy';
                DELETE FROM session_message WHERE session_id = 'ses_busy'";
    let reading = read(build("v2-running", gone).path());
    let scope = reading.events().swap_remove(0).scope.unwrap();
    assert_eq!((&*scope.session_id, scope.agent_id.as_deref()), ("ses_busy", Some("ses_kid")));

    let looped = "UPDATE session_v2 SET parent_id = 'ses_kid' WHERE id = 'ses_busy'";
    let totals = Totals::from_reading(&read(build("v2-running", looped).path()));
    assert_eq!(totals, Totals::from_reading(&read(&home("v2-running"))));
}

#[test]
fn a_fork_names_its_source() {
    let reading = read(&home("v2-relatives"));
    let sources: Vec<_> = bodies!(reading, SessionMeta).flat_map(|m| m.parent_session_id).collect();
    assert_eq!(sources, ["ses_main"]);
}

#[test]
fn a_fork_of_a_subagent_adds_nothing() {
    let fork = "INSERT INTO session_v2 (id, fork_session_id, time_created)
                  VALUES ('ses_copy', 'ses_left', 1790000000000);
                INSERT INTO session_message SELECT id || 'c', 'ses_copy', type, seq, time_created, data
                  FROM session_message WHERE session_id = 'ses_left'";
    let totals = Totals::from_reading(&read(build("v2-relatives", fork).path()));
    assert_eq!(totals, Totals::from_reading(&read(&home("v2-relatives"))));
}

#[test]
fn the_database_of_a_preview_has_the_new_messages_under_the_old_sessions() {
    let preview = "ALTER TABLE session_v2 RENAME TO session";
    let totals = Totals::from_reading(&read(build("v2-relatives", preview).path()));
    assert_eq!((totals.model_calls, totals.usage.input), (6, Some(600)));
}

#[test]
fn a_change_of_format_is_named() {
    let check = |changes: &str, code, subject: &str| {
        let found = problems(&read(build("v2-messages", changes).path()));
        assert!(found.contains(&(code, subject.into())), "{changes}: {found:?}");
    };
    let replace =
        |old, new| format!("UPDATE session_message SET data = replace(data, '{old}', '{new}')");
    check("UPDATE session_message SET type = 'poll' WHERE seq = 1", Code::UnknownType, "poll");
    check(&replace(r#":"reasoning""#, r#":"image""#), Code::UnknownType, "image");
    check(&replace(r#""failed""#, r#""paused""#), Code::UnknownType, "compaction/paused");
    check(&replace(r#""tokens""#, r#""usage""#), Code::MissingField, "tokens");
    check("DROP TABLE session_message", Code::MissingField, "session_message");
    check("ALTER TABLE session_part DROP data", Code::MissingField, "session_part.data");
    check(
        "ALTER TABLE session_v2 DROP tokens_input",
        Code::MissingField,
        "session_v2.tokens_input",
    );
}

/// A session with a title of one token, and a prompt and a reply for each turn's serial and input.
fn insert(session: usize, source: Option<usize>, copied: usize, turns: &[(usize, u64)]) -> String {
    let own: u64 = turns[copied..].iter().map(|&(_, input)| input).sum();
    let source = source.map_or("NULL".into(), |source| format!("'s{source}'"));
    let mut sql = format!(
        "INSERT INTO session_v2 VALUES
           ('s{session}', 'shop', NULL, {source}, '/', '', '2.2.5', NULL, {}, {}, 0, 0, 0, 0);",
        10 * copied,
        own + 1,
    );
    for (index, &(serial, input)) in turns.iter().enumerate() {
        let tokens =
            json!({"input": input, "output": 0, "reasoning": 0, "cache": {"read": 0, "write": 0}});
        let prompt = json!({"text": format!("prompt {serial}")});
        let reply = json!({"content": [{"type": "text", "text": ""}], "tokens": tokens});
        for (time, kind, data) in
            [(10 * index, "user", prompt), (10 * index + 1, "assistant", reply)]
        {
            sql += &format!(
                "INSERT INTO session_message
                   VALUES ('m{session}-{time}', 's{session}', '{kind}', {time}, {time}, '{data}');"
            );
        }
    }
    sql
}

proptest! {
    #![proptest_config(quickly())]

    #[test]
    fn every_call_and_title_counts_once_whatever_is_forked_and_deleted(
        plans in prop::collection::vec(
            (any::<prop::sample::Index>(), 0..4_usize, prop::collection::vec(1..3_u64, 0..3), any::<bool>()),
            1..6,
        ),
    ) {
        let mut sql = "DELETE FROM session_v2; DELETE FROM session_message;".to_owned();
        let mut sessions = vec![Vec::new()];
        let mut surviving = std::collections::BTreeMap::new();
        let mut titles = 0;
        for (source, copied, inputs, kept) in plans {
            let (number, source) = (sessions.len(), source.index(sessions.len()));
            let mut turns: Vec<_> = sessions[source].iter().copied().take(copied).collect();
            let copied = turns.len();
            for input in inputs {
                turns.push((100 * number + turns.len(), input));
            }
            if kept {
                sql += &insert(number, (copied > 0).then_some(source), copied, &turns);
                surviving.extend(turns.iter().copied());
                titles += 1;
            }
            sessions.push(turns);
        }
        let totals = Totals::from_reading(&read(build("v2-running", &sql).path()));
        prop_assert_eq!([totals.human_prompts, totals.model_calls], [surviving.len() as u64; 2]);
        prop_assert_eq!(totals.usage.input.unwrap_or(0), surviving.values().sum::<u64>() + titles);
    }
}
