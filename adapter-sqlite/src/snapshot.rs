//! Reads a consistent snapshot of a database that the harness may be writing, and changes no file.
//!
//! An ordinary read-only connection creates `-wal` and `-shm` files, and writes its read mark into
//! the second. So how the database is opened depends on which of them exist.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, OpenFlags};

use crate::refusal::{BUSY, Refusal, UNOPENED};

const ATTEMPTS: u32 = 10;
/// Grows with each attempt, to a little over two seconds in all.
const PAUSE: Duration = Duration::from_millis(50);
const LOG_HEADER_BYTES: u64 = 32;

/// The files that a change to the database at `path` goes to, for a source's `inputs`.
pub fn files(path: &Path) -> [PathBuf; 2] {
    let path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    [with_suffix(&path, "-wal"), path]
}

/// Runs `query` in one transaction, and again if the database changed under it.
///
/// It can read only `tables`, because harnesses keep credentials in the same file.
pub fn snapshot<T>(
    path: &Path,
    tables: &'static [&'static str],
    query: impl Fn(&Connection) -> rusqlite::Result<T>,
) -> Result<T, Refusal> {
    // SQLite looks for the log beside the real file.
    let path = dunce::canonicalize(path).map_err(|error| unreached(path, &error))?;
    for attempt in 0..ATTEMPTS {
        thread::sleep(PAUSE * attempt);
        let before = Files::beside(&path)?;
        let access = before.access(&path)?;
        let db = connect(&path, access, tables);
        let answer = db.and_then(|db| query(&db)).map_err(Refusal::from);
        let locked_throughout = access == Access::Shared && answer.is_ok();
        if locked_throughout || (Files::beside(&path)? == before && !matches!(answer, Err(BUSY))) {
            return answer;
        }
    }
    Err(BUSY)
}

/// Why there is no database at `path`.
fn unreached(path: &Path, error: &io::Error) -> Refusal {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory if path.is_symlink() => {
            Refusal::Failed("the database is a link to a file that is not there")
        }
        ErrorKind::NotFound | ErrorKind::NotADirectory => Refusal::Skipped("vanished"),
        _ => UNOPENED,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    /// No log holds rows, so the file is read alone. That takes no lock.
    Immutable,
    /// A log and its index: the harness is running, or has crashed. The index is mapped read-only.
    Shared,
    /// A log without an index, which is therefore built in memory. That takes no lock.
    Recovered,
}

#[derive(PartialEq, Eq)]
struct FileState {
    bytes: u64,
    modified: Option<SystemTime>,
}

impl FileState {
    fn new(file: fs::Metadata) -> Self {
        Self { bytes: file.len(), modified: file.modified().ok() }
    }
}

/// The state of a database and its log, and whether the log has an index.
#[derive(PartialEq, Eq)]
struct Files {
    database: FileState,
    log: Option<FileState>,
    indexed: bool,
}

impl Files {
    fn beside(path: &Path) -> Result<Self, Refusal> {
        let database = fs::metadata(path).map_err(|error| unreached(path, &error))?;
        if !database.is_file() {
            return Err(Refusal::Failed("the database is not a regular file"));
        }
        let log = log_beside(path)?;
        // SQLite would delete the log of an empty database.
        if database.len() == 0 {
            return Err(match log {
                Some(log) if log.len() > LOG_HEADER_BYTES => {
                    Refusal::Failed("the database is empty, and its log cannot be read without it")
                }
                _ => Refusal::Skipped("empty"),
            });
        }
        // An index that cannot be found is built from the log, so nothing is lost with it.
        let indexed = with_suffix(path, "-shm").is_file();
        Ok(Self { database: FileState::new(database), log: log.map(FileState::new), indexed })
    }

    fn access(&self, path: &Path) -> Result<Access, Refusal> {
        if self.log.as_ref().is_none_or(|log| log.bytes <= LOG_HEADER_BYTES) {
            return Ok(Access::Immutable);
        }
        Ok(if has_log_header(path)? && self.indexed { Access::Shared } else { Access::Recovered })
    }
}

/// The log may hold the latest rows, or all of them, so one that is out of reach is a failure.
fn log_beside(path: &Path) -> Result<Option<fs::Metadata>, Refusal> {
    let log = with_suffix(path, "-wal");
    match fs::metadata(&log) {
        Ok(file) if file.is_file() => Ok(Some(file)),
        Err(error) if error.kind() == ErrorKind::NotFound && !log.is_symlink() => Ok(None),
        _ => Err(UNOPENED),
    }
}

/// With a read-only index, SQLite retries a log that has no header for ten seconds and then fails.
fn has_log_header(path: &Path) -> Result<bool, Refusal> {
    let mut magic = [0; 3];
    match File::open(with_suffix(path, "-wal")).and_then(|mut log| log.read_exact(&mut magic)) {
        Ok(()) => Ok(magic == [0x37, 0x7f, 0x06]),
        // The harness has just removed or emptied it, and the read will be repeated.
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::UnexpectedEof) => {
            Ok(false)
        }
        Err(_) => Err(UNOPENED),
    }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn connect(
    path: &Path,
    access: Access,
    tables: &'static [&'static str],
) -> rusqlite::Result<Connection> {
    let options = match access {
        Access::Immutable => "immutable=1",
        Access::Shared => "readonly_shm=1",
        Access::Recovered if cfg!(windows) => "vfs=win32-none",
        Access::Recovered => "vfs=unix-none",
    };
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut db = Connection::open_with_flags(format!("file:{}?{options}", escaped(path)), flags)?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    // The lock may be that of a harness which is removing its log. Waiting for it here would make
    // SQLite create a new log, so `snapshot` waits instead, and looks at the files again.
    db.busy_timeout(Duration::ZERO)?;
    if access == Access::Recovered {
        db.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    }
    db.execute_batch("PRAGMA temp_store = MEMORY; BEGIN")?;
    db.authorizer(Some(|context: AuthContext<'_>| authorize(context, tables)))?;
    Ok(db)
}

fn escaped(path: &Path) -> String {
    let mut escaped = String::new();
    for &byte in path.as_os_str().as_encoded_bytes() {
        if byte.is_ascii_alphanumeric() || matches!(byte, b'/' | b'.') {
            escaped.push(char::from(byte));
        } else {
            escaped.push_str(&format!("%{byte:02X}"));
        }
    }
    escaped
}

fn authorize(context: AuthContext<'_>, tables: &[&str]) -> Authorization {
    match context.action {
        AuthAction::Read { table_name, .. } if tables.contains(&table_name) => Authorization::Allow,
        AuthAction::Select
        | AuthAction::Function { .. }
        | AuthAction::Pragma { pragma_name: "table_info", .. } => Authorization::Allow,
        _ => Authorization::Deny,
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use rusqlite::ErrorCode;

    use super::*;

    const TABLES: &[&str] = &["session", "message"];

    fn database(folder: &Path, sql: &str) -> PathBuf {
        let path = folder.join("sessions.db");
        Connection::open(&path).unwrap().execute_batch(sql).unwrap();
        path
    }

    #[test]
    fn other_tables_are_refused_even_through_a_view() {
        let folder = tempfile::tempdir().unwrap();
        let path = database(
            folder.path(),
            "CREATE TABLE account (token); CREATE TABLE control_account (token);
             CREATE TABLE credential (token); CREATE TABLE session_share (secret);
             CREATE TABLE session (id); CREATE VIEW message AS SELECT token FROM credential",
        );
        let outcome = |table: &str| {
            let query = |db: &Connection| Ok(db.prepare(&format!("SELECT * FROM {table}")).err());
            snapshot(&path, TABLES, query).unwrap().and_then(|error| error.sqlite_error_code())
        };
        assert_eq!(outcome("session"), None);
        for table in ["account", "control_account", "credential", "session_share", "message"] {
            assert_eq!(outcome(table), Some(ErrorCode::AuthorizationForStatementDenied), "{table}");
        }
    }

    #[test]
    fn only_a_database_that_is_gone_or_empty_is_skipped() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("sessions.db");
        let look = || snapshot(&path, TABLES, |_| Ok(()));
        assert_eq!(look(), Err(Refusal::Skipped("vanished")));
        fs::write(&path, "").unwrap();
        assert_eq!(look(), Err(Refusal::Skipped("empty")));
        fs::write(with_suffix(&path, "-wal"), [1; 100]).unwrap();
        assert!(matches!(look(), Err(Refusal::Failed(_))));
        assert!(matches!(snapshot(folder.path(), TABLES, |_| Ok(())), Err(Refusal::Failed(_))));
    }

    /// Links stand in for permissions, which do not stop the superuser.
    #[cfg(unix)]
    #[test]
    fn a_database_or_log_that_is_out_of_reach_is_a_failure() {
        for name in ["sessions.db", "sessions.db-wal"] {
            for target in [name, "absent", "."] {
                let folder = tempfile::tempdir().unwrap();
                let path = database(folder.path(), "CREATE TABLE session (id)");
                let link = folder.path().join("link");
                std::os::unix::fs::symlink(target, &link).unwrap();
                fs::rename(link, folder.path().join(name)).unwrap();
                let outcome = snapshot(&path, TABLES, |_| Ok(()));
                assert!(matches!(outcome, Err(Refusal::Failed(_))), "{name} -> {target}");
            }
        }
    }

    #[test]
    fn a_look_without_a_lock_is_repeated_if_the_harness_writes_meanwhile() {
        let folder = tempfile::tempdir().unwrap();
        let path = database(folder.path(), "PRAGMA journal_mode = WAL; CREATE TABLE session (id)");
        let written = Cell::new(false);
        let rows = snapshot(&path, TABLES, |db| {
            let rows: i64 = db.query_row("SELECT count(*) FROM session", [], |row| row.get(0))?;
            if !written.replace(true) {
                database(folder.path(), "INSERT INTO session VALUES (zeroblob(10000))");
            }
            Ok(rows)
        });
        assert_eq!(rows, Ok(1));
    }
}
