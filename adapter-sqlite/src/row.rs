//! Rows as they are held in memory, between the transaction and the events.

use harnesslens_adapter_api::Timestamp;
use harnesslens_adapter_api::json::{self, Raw};
use rusqlite::types::ValueRef;
use serde_json::Value;

/// A row as a JSON record.
pub struct Row {
    /// Names it within its table.
    pub id: String,
    /// The record.
    pub json: String,
}

impl Row {
    /// A row whose record is the JSON in one `column`.
    pub fn column(row: &rusqlite::Row<'_>, id: Option<String>, column: &str) -> Self {
        Self { id: id.unwrap_or_default(), json: text(row, column).unwrap_or_default() }
    }

    /// A row as an object of all its columns, named by the one called `id`.
    ///
    /// The text of the columns in `nested` is JSON, and becomes part of the record. If it is not
    /// well-formed it stays a string, and so has the wrong type when the record is parsed.
    pub fn whole(row: &rusqlite::Row<'_>, nested: &[&str]) -> Self {
        let mut members = Vec::new();
        for (index, name) in row.as_ref().column_names().enumerate() {
            let value = match row.get_ref(index) {
                Ok(ValueRef::Integer(number)) => number.to_string(),
                Ok(ValueRef::Real(number)) => Value::from(number).to_string(),
                Ok(ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => {
                    let text = String::from_utf8_lossy(bytes);
                    if nested.contains(&name) && json::parse::<Raw<'_>>(&text).is_ok() {
                        text.into_owned()
                    } else {
                        Value::from(text).to_string()
                    }
                }
                Ok(ValueRef::Null) | Err(_) => Value::Null.to_string(),
            };
            members.push(format!("{}:{value}", Value::from(name)));
        }
        let id = text(row, "id").or_else(|| Some(integer(row, "id")?.to_string()));
        Self { id: id.unwrap_or_default(), json: format!("{{{}}}", members.join(",")) }
    }
}

/// The text in `column`, if the row has that column and it holds text.
pub fn text(row: &rusqlite::Row<'_>, column: &str) -> Option<String> {
    let bytes = row.get_ref(column).ok()?.as_bytes().ok()?;
    Some(String::from_utf8_lossy(bytes).into_owned())
}

/// Like [`text`], for a whole number.
pub fn integer(row: &rusqlite::Row<'_>, column: &str) -> Option<i64> {
    row.get(column).ok()
}

/// Like [`text`], for any number.
pub fn real(row: &rusqlite::Row<'_>, column: &str) -> Option<f64> {
    row.get(column).ok()
}

/// Reads RFC 3339 text, or SQLite's own form of a time in UTC, which has a space and no zone.
pub fn parse_time(text: &str) -> Option<Timestamp> {
    Timestamp::parse(text).or_else(|| Timestamp::parse(&format!("{}Z", text.replacen(' ', "T", 1))))
}

#[cfg(test)]
mod tests {
    use rusqlite::Connection;

    use super::*;

    #[test]
    fn only_well_formed_json_of_a_nested_column_is_nested() {
        let db = Connection::open_in_memory().unwrap();
        let sql = "SELECT 7 AS id, '[1]' AS a, '[1] x' AS b, '[1]' AS c, NULL AS d, 0.5 AS e";
        let row = db.query_row(sql, [], |row| Ok(Row::whole(row, &["a", "b"]))).unwrap();
        assert_eq!(row.id, "7");
        assert_eq!(row.json, r#"{"id":7,"a":[1],"b":"[1] x","c":"[1]","d":null,"e":0.5}"#);
    }

    #[test]
    fn a_time_without_a_zone_is_in_utc() {
        assert_eq!(parse_time("1970-01-01 00:00:02"), Timestamp::from_millis(2000));
        assert_eq!(parse_time("1970-01-01T01:00:02+01:00"), Timestamp::from_millis(2000));
    }
}
