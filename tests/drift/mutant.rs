//! Changes one field throughout a home, as a new release of its harness would.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, slice};

use rusqlite::types::Value as Cell;
use rusqlite::{Connection, params_from_iter};
use serde_json::{Map, Value, json};

use crate::program::{files_in, is_database, write};

/// The tables and columns in which databases keep a record as JSON.
pub const JSON_COLUMNS: [(&str, &str); 8] = [
    ("message", "data"),
    ("part", "data"),
    ("session_message", "data"),
    ("transcript_events", "event_json"),
    ("messages", "content_json"),
    ("messages", "metadata_json"),
    ("messages", "content"),
    ("messages", "tool_calls"),
];

/// The tables in which each count has a column. Their rows are records, and their columns fields.
const USAGE_TABLES: [&str; 2] = ["usage_ledger", "session_model_usage"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mutation {
    Rename,
    Remove,
    Retype,
}

impl Mutation {
    pub const ALL: [Self; 3] = [Self::Rename, Self::Remove, Self::Retype];

    fn apply(self, object: &mut Map<String, Value>, key: &str) {
        match (self, object.shift_remove(key).unwrap()) {
            (Self::Remove, _) => None,
            (Self::Rename, value) => object.insert(format!("{key}_v2"), value),
            (Self::Retype, Value::String(_)) => object.insert(key.into(), json!(7777)),
            (Self::Retype, value) => object.insert(key.into(), value.to_string().into()),
        };
    }
}

/// A fixture's files, with the JSON in them parsed.
pub struct Home(Vec<File>);

struct File {
    /// From the home.
    path: PathBuf,
    bytes: Vec<u8>,
    records: Vec<(Slot, Value)>,
}

/// Where in its file a record stands.
enum Slot {
    Whole,
    Line(usize),
    Cell { table: &'static str, column: &'static str, row: i64 },
    Row { table: &'static str },
}

impl Home {
    pub fn read(home: &Path) -> Self {
        let read = |path: PathBuf| {
            let bytes = fs::read(&path).unwrap();
            let records = records(&path, &bytes);
            File { path: path.strip_prefix(home).unwrap().into(), bytes, records }
        };
        Self(files_in(home).into_iter().map(read).collect())
    }

    /// The path of every field, with the types of the objects on the way.
    pub fn fields(&self) -> BTreeSet<String> {
        let mut fields = BTreeSet::new();
        for (_, record) in self.0.iter().flat_map(|file| &file.records) {
            visit(&mut record.clone(), "", &mut |field, _, _| fields.extend([field]));
        }
        fields
    }

    /// Writes every file below `home`, with `change` made to each occurrence of its field.
    pub fn write(&self, home: &Path, change: Option<(Mutation, &str)>) {
        self.rewrite(home, |mut record| {
            if let Some((mutation, target)) = change {
                visit(&mut record, "", &mut |field, object, key| {
                    if field == target {
                        mutation.apply(object, key);
                    }
                });
            }
            vec![record]
        });
    }

    /// Writes every file below `home`, with what `change` makes of each record. Only a line or a
    /// row can become several. Returns whether anything has changed.
    pub fn rewrite(&self, home: &Path, mut change: impl FnMut(Value) -> Vec<Value>) -> bool {
        let mut is_changed = false;
        for file in &self.0 {
            let path = home.join(&file.path);
            write(&path, &file.bytes);
            let mut lines: Vec<_> = file.bytes.split(|&it| it == b'\n').map(Vec::from).collect();
            let mut tables = BTreeMap::<_, Vec<_>>::new();
            let mut is_file_changed = false;
            for (slot, record) in &file.records {
                let changed = change(record.clone());
                let is_same = changed == slice::from_ref(record);
                is_file_changed |= !is_same;
                match *slot {
                    Slot::Row { table } => tables.entry(table).or_default().extend(changed),
                    _ if is_same => {}
                    Slot::Whole => lines = vec![format!("{:#}", changed[0]).into()],
                    Slot::Line(index) => {
                        let texts: Vec<_> = changed.iter().map(Value::to_string).collect();
                        lines[index] = texts.join("\n").into();
                    }
                    Slot::Cell { table, column, row } => {
                        let sql = format!("UPDATE {table} SET {column} = ?1 WHERE rowid = ?2");
                        open(&path).execute(&sql, (changed[0].to_string(), row)).unwrap();
                    }
                }
            }
            if !is_file_changed {
                continue;
            }
            is_changed = true;
            if !is_database(&path) {
                write(&path, lines.join(&b'\n'));
            }
            for (table, rows) in tables {
                replace_table(&open(&path), table, &rows);
            }
        }
        is_changed
    }
}

/// Calls `each` on every object in `value`, the innermost first.
pub fn each_object(value: &mut Value, each: &mut dyn FnMut(&mut Map<String, Value>)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| each_object(item, each)),
        Value::Object(object) => {
            object.values_mut().for_each(|inner| each_object(inner, each));
            each(object);
        }
        _ => {}
    }
}

/// Only a count, or an object of counts, is renamed. Tools have keys of the same names.
pub fn rename_usage(mut record: Value, old: &str, new: &str) -> Vec<Value> {
    each_object(&mut record, &mut |object| {
        let is_usage = match object.get(old) {
            Some(Value::Object(inner)) => inner.values().any(Value::is_u64) && old != "input",
            other => other.is_some_and(Value::is_u64),
        };
        if is_usage && let Some(value) = object.shift_remove(old) {
            object.insert(new.to_owned(), value);
        }
    });
    vec![record]
}

fn records(path: &Path, bytes: &[u8]) -> Vec<(Slot, Value)> {
    let parse = |bytes: &[u8]| serde_json::from_slice(bytes).ok();
    match path.extension().and_then(|extension| extension.to_str()) {
        _ if is_database(path) => database_records(path),
        Some("json") => parse(bytes).map(|record| (Slot::Whole, record)).into_iter().collect(),
        _ => (bytes.split(|&byte| byte == b'\n').enumerate())
            .filter_map(|(index, line)| Some((Slot::Line(index), parse(line)?)))
            .collect(),
    }
}

fn database_records(path: &Path) -> Vec<(Slot, Value)> {
    let db = Connection::open(format!("file:{}?immutable=1", path.display())).unwrap();
    let mut records = Vec::new();
    for (table, column) in JSON_COLUMNS {
        let Ok(mut query) = db.prepare(&format!("SELECT rowid, {column} FROM {table}")) else {
            continue;
        };
        let cells = query.query_map([], |row| Ok((row.get(0)?, row.get::<_, String>(1)?))).unwrap();
        for (row, text) in cells.flatten() {
            records.extend(text.parse().ok().map(|it| (Slot::Cell { table, column, row }, it)));
        }
    }
    for table in USAGE_TABLES {
        let Ok(mut query) = db.prepare(&format!("SELECT * FROM {table}")) else { continue };
        let columns: Vec<_> = query.column_names().map(str::to_owned).collect();
        let mut rows = query.query([]).unwrap();
        while let Some(row) = rows.next().unwrap() {
            let field = |name: &String| (name.clone(), to_json(row.get_unwrap(name.as_str())));
            records.push((Slot::Row { table }, columns.iter().map(field).collect()));
        }
    }
    records
}

fn open(path: &Path) -> Connection {
    let db = Connection::open(path).unwrap();
    db.pragma_update(None, "synchronous", "OFF").unwrap();
    db
}

/// The new table has the columns that `rows` have. They have no type, so that any value fits.
fn replace_table(db: &Connection, table: &str, rows: &[Value]) {
    let columns: BTreeSet<_> = rows.iter().flat_map(|it| it.as_object().unwrap().keys()).collect();
    let names: Vec<_> = columns.iter().map(|name| name.as_str()).collect();
    db.execute_batch(&format!("DROP TABLE {table}; CREATE TABLE {table} ({})", names.join(", ")))
        .unwrap();
    let insert = format!("INSERT INTO {table} VALUES ({})", vec!["?"; names.len()].join(", "));
    for row in rows {
        db.execute(&insert, params_from_iter(names.iter().map(|&it| to_cell(&row[it])))).unwrap();
    }
}

fn to_json(cell: Cell) -> Value {
    match cell {
        Cell::Integer(number) => number.into(),
        Cell::Real(number) => number.into(),
        Cell::Text(text) => text.into(),
        Cell::Null | Cell::Blob(_) => Value::Null,
    }
}

fn to_cell(value: &Value) -> Cell {
    match value {
        Value::Number(number) => number.as_i64().map_or(number.as_f64().into(), Cell::Integer),
        Value::String(text) => text.clone().into(),
        _ => Cell::Null,
    }
}

type Visitor<'v> = dyn FnMut(String, &mut Map<String, Value>, &str) + 'v;

fn visit(value: &mut Value, path: &str, each: &mut Visitor<'_>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| visit(item, path, each)),
        Value::Object(object) => {
            let tags = ["type", "subtype", "role"].into_iter().filter_map(|key| object.get(key));
            let tags: String = tags.map(|tag| format!("({tag})").replace('"', "")).collect();
            for key in object.keys().cloned().collect::<Vec<_>>() {
                let field = format!("{path}{tags}.{key}");
                visit(&mut object[&key], &field, each);
                each(field, object, &key);
            }
        }
        _ => {}
    }
}
