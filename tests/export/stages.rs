//! Winds a home back to how it was while its sessions were still running.

use std::fs;
use std::path::Path;

use rusqlite::Connection;
use serde_json::Value;

use crate::program::files_in;

/// Cuts every transcript in `home` after `steps` records, and returns the most that any had.
pub fn wind_back(home: &Path, steps: usize) -> usize {
    let cut = |file: &Path| match file.extension().and_then(|extension| extension.to_str()) {
        Some("jsonl") => cut_lines(file, steps),
        Some("json") => cut_document(file, steps),
        _ if file.ends_with("opencode.db") || file.ends_with("kilo.db") => {
            cut_database(file, steps)
        }
        _ if file.ends_with("openclaw-agent.sqlite") => cut_events(file, steps),
        _ if file.ends_with("sessions/sessions.db") => cut_ledger(file, steps),
        _ => 0,
    };
    files_in(home).iter().map(|file| cut(file)).max().unwrap_or(0)
}

fn cut_lines(file: &Path, steps: usize) -> usize {
    let whole = fs::read(file).unwrap();
    let lines = whole.split_inclusive(|&byte| byte == b'\n');
    let kept = lines.clone().take(steps).map(<[u8]>::len).sum();
    fs::write(file, &whole[..kept]).unwrap();
    lines.count()
}

/// A document is rewritten as its list of turns grows.
fn cut_document(file: &Path, steps: usize) -> usize {
    let Ok(mut document) = serde_json::from_slice::<Value>(&fs::read(file).unwrap()) else {
        return 0;
    };
    let key = ["chatHistory", "messages"].into_iter().find(|key| document[key].is_array());
    let turns = key.and_then(|key| document[key].as_array_mut());
    let Some(turns) = turns else { return 0 };
    let length = turns.len();
    turns.truncate(steps);
    fs::write(file, document.to_string()).unwrap();
    length
}

fn cut_database(file: &Path, steps: usize) -> usize {
    let database = Connection::open(file).unwrap();
    if database.table_exists(None, "session_v2").unwrap() {
        cut_messages(&database, steps)
    } else {
        cut_parts(&database, steps)
    }
}

/// OpenClaw has a row for each line of a transcript.
fn cut_events(file: &Path, steps: usize) -> usize {
    let database = Connection::open(file).unwrap();
    let longest = "SELECT max(seq) + 1 FROM transcript_events";
    let length: u32 = database.query_row(longest, [], |row| row.get(0)).unwrap();
    database.execute_batch(&format!("DELETE FROM transcript_events WHERE seq >= {steps}")).unwrap();
    length as usize
}

/// Goose's messages, ledger and sums grow together. A step is a second in which it wrote a message.
fn cut_ledger(file: &Path, steps: usize) -> usize {
    let database = Connection::open(file).unwrap();
    let seconds = "SELECT DISTINCT created_timestamp FROM messages ORDER BY 1";
    let count = format!("SELECT count(*) FROM ({seconds})");
    let length: u32 = database.query_row(&count, [], |row| row.get(0)).unwrap();
    let mut sql = format!(
        "CREATE TEMP TABLE cut AS {seconds} LIMIT 1 OFFSET {steps};
         CREATE TEMP TABLE late AS SELECT * FROM usage_ledger WHERE created_timestamp >= (SELECT * FROM cut);
         DELETE FROM usage_ledger WHERE id IN (SELECT id FROM late);
         DELETE FROM sessions WHERE unixepoch(created_at) >= (SELECT * FROM cut);
         DELETE FROM messages WHERE created_timestamp >= (SELECT * FROM cut)
           OR session_id NOT IN (SELECT id FROM sessions);"
    );
    for count in ["total", "input", "output", "cache_read", "cache_write"] {
        sql += &format!(
            "UPDATE sessions SET accumulated_{count}_tokens = accumulated_{count}_tokens
               - (SELECT coalesce(sum({count}_tokens), 0) FROM late WHERE session_id = sessions.id);"
        );
    }
    database.execute_batch(&sql).unwrap();
    length as usize
}

/// In OpenCode 2, a session's totals grow with its messages. A fork has its copies from the start.
fn cut_messages(database: &Connection, steps: usize) -> usize {
    let longest = "SELECT max(seq) FROM session_message";
    let length: u32 = database.query_row(longest, [], |row| row.get(0)).unwrap();
    let mut sql = format!(
        "CREATE TEMP TABLE late AS SELECT m.* FROM session_message m JOIN session_v2 s
           ON s.id = session_id WHERE seq > {steps} AND m.time_created >= s.time_created;
         DELETE FROM session_part WHERE message_id IN (SELECT id FROM late);
         DELETE FROM session_message WHERE id IN (SELECT id FROM late);"
    );
    for count in ["input", "output", "reasoning", "cache.read", "cache.write"] {
        let column = format!("tokens_{}", count.replace('.', "_"));
        sql += &format!(
            "UPDATE session_v2 SET {column} = {column} - (SELECT coalesce(sum(data ->> '$.tokens.{count}'), 0)
               FROM late WHERE session_id = session_v2.id);"
        );
    }
    database.execute_batch(&sql).unwrap();
    length as usize
}

/// Parts arrive one by one, and a reply has no tokens and no end until its step has finished.
fn cut_parts(database: &Connection, steps: usize) -> usize {
    let longest = "SELECT count(*) AS parts FROM part GROUP BY session_id ORDER BY parts DESC";
    let length: u32 = database.query_row(longest, [], |row| row.get(0)).unwrap_or(0);
    let sql = format!(
        "CREATE TEMP TABLE late AS SELECT id, message_id, data FROM
           (SELECT *, row_number() OVER (PARTITION BY session_id ORDER BY message_id, id) AS step FROM part)
           WHERE step > {steps};
         DELETE FROM part WHERE id IN (SELECT id FROM late);
         DELETE FROM message
           WHERE id IN (SELECT message_id FROM late) AND id NOT IN (SELECT message_id FROM part);
         UPDATE message SET data = json_set(json_remove(data, '$.time.completed', '$.finish'),
             '$.tokens', json('{{\"input\":0,\"output\":0,\"reasoning\":0,\"cache\":{{\"read\":0,\"write\":0}}}}'))
           WHERE json_valid(data) AND id IN (SELECT message_id FROM late WHERE data LIKE '%step-finish%');"
    );
    database.execute_batch(&sql).unwrap();
    length as usize
}
