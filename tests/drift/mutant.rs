//! Changes one field throughout a home, as a new release of its harness would.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, slice};

use rusqlite::Connection;
use serde_json::{Map, Value, json};

use crate::program::{files_in, write};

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
    Row(&'static str, String),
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

    /// Writes every file below `home`, with what `change` makes of each record. Only a line can
    /// become several. Returns whether anything has changed.
    pub fn rewrite(&self, home: &Path, mut change: impl FnMut(Value) -> Vec<Value>) -> bool {
        let mut is_changed = false;
        for file in &self.0 {
            let path = home.join(&file.path);
            write(&path, &file.bytes);
            let mut lines: Vec<_> = file.bytes.split(|&it| it == b'\n').map(Vec::from).collect();
            let mut rewritten = false;
            for (slot, record) in &file.records {
                let changed = change(record.clone());
                match slot {
                    _ if changed == slice::from_ref(record) => continue,
                    Slot::Whole => lines = vec![format!("{:#}", changed[0]).into()],
                    Slot::Line(index) => {
                        let texts: Vec<_> = changed.iter().map(Value::to_string).collect();
                        lines[*index] = texts.join("\n").into();
                    }
                    Slot::Row(table, id) => update(&path, table, id, &changed[0]),
                }
                rewritten |= !matches!(slot, Slot::Row(..));
                is_changed = true;
            }
            if rewritten {
                write(&path, lines.join(&b'\n'));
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

fn records(path: &Path, bytes: &[u8]) -> Vec<(Slot, Value)> {
    let parse = |bytes: &[u8]| serde_json::from_slice(bytes).ok();
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("db") => ["message", "part", "session_message"]
            .into_iter()
            .flat_map(|it| rows(path, it))
            .collect(),
        Some("json") => parse(bytes).map(|record| (Slot::Whole, record)).into_iter().collect(),
        _ => (bytes.split(|&byte| byte == b'\n').enumerate())
            .filter_map(|(index, line)| Some((Slot::Line(index), parse(line)?)))
            .collect(),
    }
}

fn rows(path: &Path, table: &'static str) -> Vec<(Slot, Value)> {
    let db = Connection::open(format!("file:{}?immutable=1", path.display())).unwrap();
    let Ok(mut query) = db.prepare(&format!("SELECT id, data FROM {table}")) else {
        return Vec::new();
    };
    let rows = query.query_map([], |row| Ok((row.get(0)?, row.get::<_, String>(1)?))).unwrap();
    let parse = |(id, data): (_, String)| Some((Slot::Row(table, id), data.parse().ok()?));
    rows.flatten().filter_map(parse).collect()
}

fn update(path: &Path, table: &str, id: &str, record: &Value) {
    let db = Connection::open(path).unwrap();
    db.pragma_update(None, "synchronous", "OFF").unwrap();
    let sql = format!("UPDATE {table} SET data = ?1 WHERE id = ?2");
    db.execute(&sql, [&record.to_string(), id]).unwrap();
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
