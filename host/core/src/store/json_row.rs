//! Reads a line that `events` has printed, or that a script has written in the same form.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use foldhash::HashMap;
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Amount, Key, Peek, Str, Timestamp};

use super::column::{COLUMNS, CellValue, ColumnSource, ExportColumn, position};
use super::event::BadRow;
use super::stored_row::StoredRow;
use crate::registry::is_harness_id;

const ID: usize = position("id");

/// The keys of `usage`, each with its column and its name in a message.
const LANES: [(&str, usize, &str); 6] = [
    ("input", position("input_tokens"), "usage.input"),
    ("output", position("output_tokens"), "usage.output"),
    ("cache_read", position("cache_read_tokens"), "usage.cache_read"),
    ("cache_creation", position("cache_creation_tokens"), "usage.cache_creation"),
    ("reasoning", position("reasoning_tokens"), "usage.reasoning"),
    ("cache_creation_1h", position("cache_creation_1h_tokens"), "usage.cache_creation_1h"),
];
/// The keys whose misspelt value would change a figure, with the values that they can have.
const CHOICES: [(&str, &[&str], &str); 2] = [
    ("origin", &["human", "harness", "agent"], "human, harness or agent"),
    ("status", &["ok", "failed"], "ok or failed"),
];
const COUNT: &str = "a whole number, 0 or more";

static PLACES: LazyLock<HashMap<&str, usize>> =
    LazyLock::new(|| COLUMNS.iter().enumerate().map(|(at, column)| (column.name, at)).collect());

type Members<'a> = BTreeMap<Str<'a>, Option<Raw<'a>>>;

/// Whether one of the first lines of `file` has the keys that every row needs.
pub fn holds_rows(file: &Path) -> bool {
    let is_row =
        |line: &str| ["harness", "kind", "session_id"].iter().all(|&key| json::has(line, &[key]));
    Peek::open(file).sniff(|line| is_row(line).then_some(())).is_some()
}

/// The harness that a line names, if that can be the id of one.
pub fn harness(line: &str) -> Result<Str<'_>, BadRow> {
    let Some(harness) = json::find(line, &["harness"]) else {
        json::parse::<Members<'_>>(line).map_err(|_| BadRow::NoObject)?;
        return Err(BadRow::Missing("harness"));
    };
    let expected = "up to 40 lower-case letters, digits and dashes, starting with a letter";
    let id = harness.get_str(&[]).filter(|id| is_harness_id(id));
    id.ok_or(BadRow::Invalid { key: "harness", expected })
}

/// The session of a line, and whether the line is from a secondary record of that.
pub fn record(line: &str) -> Option<(Str<'_>, bool)> {
    let is_secondary = line.contains("\"secondary\"")
        && json::find(line, &["secondary"]).is_some_and(|flag| flag.as_str() == "true");
    Some((json::find_str(line, &["session_id"])?, is_secondary))
}

pub struct JsonRow {
    pub row: StoredRow,
    pub replayed: bool,
}

/// Reads the lines of one harness in one file.
pub struct JsonRows {
    harness: Key,
    /// The kind of the first row with each id that was taken as it is.
    kinds: HashMap<Key, Key>,
    /// How often each line without an id has occurred.
    repeats: HashMap<Key, u64>,
}

impl JsonRows {
    pub fn new(harness: &str) -> Self {
        Self { harness: Key::new(harness), kinds: HashMap::default(), repeats: HashMap::default() }
    }

    pub fn parse(&mut self, line: &str) -> Result<JsonRow, BadRow> {
        let members: Members<'_> = json::parse(line).map_err(|_| BadRow::NoObject)?;
        let member = |key: &str| members.get(key).copied().flatten();
        let mut row = StoredRow(vec![CellValue::Null; COLUMNS.len()]);
        for (key, value) in &members {
            if let (Some(&at), Some(value)) = (PLACES.get(&**key), value)
                && at != ID
            {
                row.0[at] = cell(&COLUMNS[at], *value)?;
            }
        }
        for (key, values, expected) in CHOICES {
            if member(key).and_then(|it| it.get_str(&[])).is_some_and(|it| !values.contains(&&*it))
            {
                return Err(BadRow::Invalid { key, expected });
            }
        }
        if let Some(usage) = member("usage") {
            add_usage(&mut row, usage)?;
        }
        let replayed = member("replayed").map_or(Ok(false), Raw::parse);
        let replayed =
            replayed.map_err(|_| BadRow::Invalid { key: "replayed", expected: "true or false" })?;
        let id = self.id(member("id"), &row, line);
        row.0[ID] = CellValue::Bytes(id.to_string().as_str().into());
        Ok(JsonRow { row, replayed })
    }

    /// An id of ours is kept, so that the row meets its copies in transcripts and exports. Any
    /// other need be unique only among the rows of its session, agent and kind.
    fn id(&mut self, given: Option<Raw<'_>>, row: &StoredRow, line: &str) -> Key {
        let Some(given) = given else {
            let text = Key::new(line);
            let repeats = self.repeats.entry(text).or_default();
            *repeats += 1;
            return text.nth(*repeats);
        };
        let given = given.get_str(&[]).unwrap_or(given.as_str().into());
        let kind = Key::new(row.kind());
        match Key::from_hex(&given) {
            // A script's own hash looks the same, and may be on a call and on its result.
            Some(id) if *self.kinds.entry(id).or_insert(kind) == kind => id,
            _ => {
                let agent = self.harness.and(row.session_id()).and(row.agent_id().unwrap_or(""));
                agent.and(&given).with(kind)
            }
        }
    }
}

fn cell(column: &ExportColumn, value: Raw<'_>) -> Result<CellValue, BadRow> {
    let text = |text: &str| CellValue::Bytes(text.into());
    let (cell, expected) = match (column.name, column.source) {
        ("details", _) => return Ok(text(value.as_str())),
        ("workspaces" | "other_paths", _) => {
            (value.parse::<Vec<Str<'_>>>().ok().map(|_| text(value.as_str())), "a list of strings")
        }
        (_, ColumnSource::Name(_) | ColumnSource::Text(_) | ColumnSource::Rendered(_)) => {
            (value.get_str(&[]).map(|it| text(&it)), "a string")
        }
        (_, ColumnSource::Count(_)) => (count(value), COUNT),
        (_, ColumnSource::Integer(_)) => {
            (value.parse().ok().map(CellValue::Integer), "a whole number")
        }
        (_, ColumnSource::Real(_)) => {
            let dollars = value.parse().ok().filter(|&dollars| Amount::new(dollars).is_some());
            (dollars.map(CellValue::Real), "a number, 0 or more")
        }
        (_, ColumnSource::Time(_)) => {
            let time = value.parse::<Timestamp>().ok();
            let expected = "a time with its zone, such as 2026-09-30T14:00:00Z";
            (time.map(|time| CellValue::Integer(time.millis())), expected)
        }
        (_, ColumnSource::Flag(_)) => (value.parse().ok().map(CellValue::Flag), "true or false"),
    };
    cell.ok_or(BadRow::Invalid { key: column.name, expected })
}

/// An unknown key is refused, because its tokens would be lost.
fn add_usage(row: &mut StoredRow, usage: Raw<'_>) -> Result<(), BadRow> {
    let expected = "an object with no keys but input, output, cache_read, cache_creation, \
                    reasoning and cache_creation_1h";
    let invalid = BadRow::Invalid { key: "usage", expected };
    for (name, value) in usage.parse::<Members<'_>>().map_err(|_| invalid)? {
        let (_, at, key) = LANES.into_iter().find(|(lane, ..)| name == *lane).ok_or(invalid)?;
        if let Some(value) = value {
            row.0[at] = count(value).ok_or(BadRow::Invalid { key, expected: COUNT })?;
        }
    }
    Ok(())
}

fn count(value: Raw<'_>) -> Option<CellValue> {
    value.parse::<i64>().ok().filter(|&count| count >= 0).map(CellValue::Integer)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn ids(lines: &[serde_json::Value]) -> Vec<Key> {
        let mut rows = JsonRows::new("any");
        lines.iter().map(|line| rows.parse(&line.to_string()).unwrap().row.id().unwrap()).collect()
    }

    #[test]
    fn rows_share_an_id_only_if_they_are_one_event() {
        let hash = "0123456789abcdef0123456789abcdef";
        let lines = [
            json!({"id": hash, "session_id": "s", "kind": "tool_call"}),
            json!({"id": hash, "session_id": "s", "kind": "tool_result"}),
            json!({"id": 1, "session_id": "s", "kind": "tool_call"}),
            json!({"id": 1, "session_id": "t", "kind": "tool_call"}),
            json!({"session_id": "s", "kind": "user_message"}),
            json!({"session_id": "s", "kind": "user_message"}),
        ];
        let first = ids(&lines);
        assert_eq!(first[0].to_string(), hash);
        assert_eq!(foldhash::HashSet::from_iter(&first).len(), lines.len());
        assert_eq!(ids(&lines), first, "the same file again holds only copies");
        assert_eq!(ids(&[lines[2].clone(), lines[2].clone()]), [first[2]; 2]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_count_is_kept_as_it_is_or_its_row_is_refused(
            count in r#"-?[0-9]{1,21}(\.[0-9])?|"[0-9]"|true|\[\]"#,
        ) {
            let line = format!(r#"{{"session_id":"s","kind":"model_response","usage":{{"output":{count}}}}}"#);
            match JsonRows::new("any").parse(&line) {
                Ok(JsonRow { row, .. }) => {
                    prop_assert_eq!(row.tokens().map(|it| it as f64), count.parse().ok());
                }
                Err(_) => {
                    let is_plain = count.parse::<i64>().is_ok_and(|it| it >= 0 && it.to_string() == count);
                    prop_assert!(!is_plain);
                }
            }
        }
    }
}
