//! The columns that a database has, and queries that depend on them.

use std::collections::{BTreeMap, HashSet};

use rusqlite::{Connection, Error, Params, Result, ffi};

use crate::{Row, integer, text};

/// An open database, with the names of its tables and columns.
///
/// A name is either `table` or `table.column`, which is also how a warning spells it.
pub struct Tables<'c> {
    db: &'c Connection,
    names: HashSet<String>,
}

impl<'c> Tables<'c> {
    /// Looks up the columns of those of `tables` that exist.
    pub fn read(db: &'c Connection, tables: &[&str]) -> Result<Self> {
        let mut names = HashSet::new();
        for &table in tables {
            db.pragma(None, "table_info", table, |column| {
                let column: String = column.get("name")?;
                names.extend([table.to_owned(), format!("{table}.{column}")]);
                Ok(())
            })?;
        }
        Ok(Self { db, names })
    }

    /// Whether the table or column `name` exists.
    pub fn has(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Whether more than half of `names` exist, so that one change does not hide a database.
    pub fn has_most(&self, names: &[&str]) -> bool {
        names.iter().filter(|name| self.has(name)).count() * 2 > names.len()
    }

    /// Those of `names` that do not exist. A table that is absent as a whole is named once.
    pub fn lacking(&self, names: &[&'static str]) -> Vec<&'static str> {
        let mut lacking = Vec::new();
        for &name in names.iter().filter(|name| !self.has(name)) {
            let table = name.split_once('.').map_or(name, |(table, _)| table);
            let absent = if self.has(table) { name } else { table };
            if !lacking.contains(&absent) {
                lacking.push(absent);
            }
        }
        lacking
    }

    /// What `each` makes of the rows of `sql`. There are none unless all that it `needs` exists, so
    /// a changed table costs that table alone.
    pub fn select<T>(
        &self,
        needs: &[&str],
        sql: &str,
        params: impl Params,
        each: impl Fn(&rusqlite::Row<'_>) -> T,
    ) -> Result<Vec<T>> {
        if !needs.iter().all(|name| self.has(name)) {
            return Ok(Vec::new());
        }
        self.db.prepare(sql)?.query_map(params, |row| Ok(each(row)))?.collect()
    }

    /// The rows of `table` whose `column` holds `value`, in the order in which they were written.
    /// `nested` is as for [`Row::whole`]. A row with no `id` is named by `value` and its position.
    /// Two rows with one `id` mean that the database is corrupt.
    pub fn rows_with(
        &self,
        table: &str,
        column: &str,
        value: &str,
        nested: &[&str],
    ) -> Result<Vec<Row>> {
        let sql = format!("SELECT * FROM {table} WHERE {column} = ? ORDER BY rowid");
        let needs = format!("{table}.{column}");
        let mut rows = self.select(&[&needs], &sql, [value], |row| Row::whole(row, nested))?;
        for (position, row) in rows.iter_mut().enumerate().filter(|(_, row)| row.id.is_empty()) {
            row.id = format!("{value}/{position}");
        }
        // SQLite itself does not notice a damaged page that repeats a row.
        let mut ids = HashSet::new();
        if !rows.iter().all(|row| ids.insert(&row.id)) {
            return Err(Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_CORRUPT), None));
        }
        Ok(rows)
    }

    /// How many rows of `table` hold each text in `column`.
    pub fn count_by(&self, table: &str, column: &str) -> Result<BTreeMap<String, u64>> {
        let sql = format!("SELECT {column} AS value, count(*) AS total FROM {table} GROUP BY 1");
        let counts = self.select(&[&format!("{table}.{column}")], &sql, [], |row| {
            Some((text(row, "value")?, integer(row, "total")?.unsigned_abs()))
        })?;
        Ok(counts.into_iter().flatten().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_absent_is_named_and_gives_no_rows() {
        let db = Connection::open_in_memory().unwrap();
        db.execute_batch("CREATE TABLE a (x); INSERT INTO a VALUES (1)").unwrap();
        let tables = Tables::read(&db, &["a", "b"]).unwrap();
        assert_eq!(tables.lacking(&["a.x", "a.y", "b.x", "b.y"]), ["a.y", "b"]);
        assert!(tables.has_most(&["a", "a.x", "b"]) && !tables.has_most(&["a", "b"]));
        assert_eq!(tables.select(&["a.x"], "SELECT x FROM a", [], |_| ()).unwrap().len(), 1);
        assert_eq!(tables.select(&["a.y"], "SELECT y FROM a", [], |_| ()).unwrap().len(), 0);
    }

    #[test]
    fn rows_are_counted_and_fetched_by_a_column() {
        let db = Connection::open_in_memory().unwrap();
        db.execute_batch("CREATE TABLE a (x); INSERT INTO a VALUES ('p'), ('q'), ('p')").unwrap();
        let tables = Tables::read(&db, &["a"]).unwrap();
        assert_eq!(tables.count_by("a", "x").unwrap(), [("p".into(), 2), ("q".into(), 1)].into());
        let rows = tables.rows_with("a", "x", "p", &[]).unwrap();
        assert_eq!(rows.iter().map(|row| &row.id).collect::<Vec<_>>(), ["p/0", "p/1"]);
    }
}
