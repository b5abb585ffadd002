//! A database that another process has open, or had when it was killed.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::wire::Code;
use rusqlite::Connection;
use tempfile::TempDir;

use crate::sample::{Totals, build, fixture, problems, read};

const DATABASE: &str = "OPENCODE_TEST_DATABASE";
/// The model calls of the `basic` fixture.
const CALLS: u64 = 3;

/// Runs each line of its input as SQL. SQLite shares locks and the log's index within a process,
/// so a second connection here would not show what a running harness does.
#[test]
#[ignore = "the other tests run it as a second process"]
fn harness_process() {
    let Some(path) = env::var_os(DATABASE) else { return };
    let db = Connection::open(path).unwrap();
    for line in io::stdin().lines() {
        db.execute_batch(&line.unwrap()).unwrap();
        eprintln!("done");
    }
}

struct Harness(Child);

impl Harness {
    fn start(home: &Path) -> Self {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--exact", "live::harness_process", "--ignored", "--nocapture"]);
        command.env(DATABASE, home.join("opencode.db"));
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut harness = Self(command.spawn().unwrap());
        harness.run("PRAGMA synchronous = OFF; SELECT count(*) FROM sqlite_schema");
        harness
    }

    fn send(&mut self, sql: &str) {
        writeln!(self.0.stdin.as_mut().unwrap(), "{sql}").unwrap();
    }

    fn run(&mut self, sql: &str) {
        self.send(sql);
        let mut answer = String::new();
        BufReader::new(self.0.stderr.as_mut().unwrap()).read_line(&mut answer).unwrap();
        assert_eq!(answer, "done\n");
    }
}

/// Kills it, which leaves its log and index as a crash would.
impl Drop for Harness {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

/// SQL that adds the `number`th further model call.
fn another_call(number: u64) -> String {
    format!(
        "INSERT INTO message SELECT 'msg_new_{number}', session_id, time_created + {number}, \
         json_set(data, '$.time.created', time_created + {number}) \
         FROM message WHERE id = 'msg_basic_4';"
    )
}

fn files(home: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(home).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

fn read_without_permission_to_write(home: &Path) -> Reading {
    let mut modes = Vec::new();
    for path in files(home).into_keys().chain([home.to_owned()]) {
        let mut mode = path.metadata().unwrap().permissions();
        modes.push((path.clone(), mode.clone()));
        mode.set_readonly(true);
        fs::set_permissions(path, mode).unwrap();
    }
    let reading = read(home);
    for (path, mode) in modes {
        fs::set_permissions(path, mode).unwrap();
    }
    reading
}

/// Reads `home`, then again without permission to write in it, and finds it unchanged.
#[track_caller]
fn check(home: &Path, files_there: usize, model_calls: u64) {
    let before = files(home);
    assert_eq!(before.len(), files_there);
    let mut readings = vec![read(home)];
    // Windows has no such permission short of an access list.
    if cfg!(unix) {
        readings.push(read_without_permission_to_write(home));
    }
    for reading in readings {
        assert_eq!(
            (Totals::from_reading(&reading).model_calls, problems(&reading)),
            (model_calls, vec![])
        );
    }
    assert!(files(home) == before, "a file was created, changed or removed");
}

/// A home whose last call is only in the log.
fn crashed() -> TempDir {
    let home = build("basic", "");
    Harness::start(home.path()).run(&another_call(1));
    home
}

#[test]
fn a_closed_database_gets_no_log() {
    check(build("basic", "").path(), 1, CALLS);
}

#[test]
fn a_running_harness_has_its_committed_rows_read_and_can_go_on() {
    let home = build("basic", "");
    let mut harness = Harness::start(home.path());
    check(home.path(), 3, CALLS);
    harness.run(&another_call(1));
    check(home.path(), 3, CALLS + 1);
    harness.run(&format!("BEGIN; {}", another_call(2)));
    check(home.path(), 3, CALLS + 1);
    harness.run("COMMIT; PRAGMA wal_checkpoint(RESTART)");
    check(home.path(), 3, CALLS + 2);
    harness.run(&another_call(3));
    check(home.path(), 3, CALLS + 3);
}

#[test]
fn a_transaction_is_never_seen_in_part_while_the_harness_writes_and_checkpoints() {
    let home = build("basic", "");
    let mut harness = Harness::start(home.path());
    for pair in 1..=60 {
        let (one, other) = (another_call(2 * pair), another_call(2 * pair + 1));
        harness.send(&format!("BEGIN; {one} {other} COMMIT; PRAGMA wal_checkpoint(PASSIVE)"));
        let reading = read(home.path());
        assert_eq!(problems(&reading), []);
        assert_eq!((Totals::from_reading(&reading).model_calls - CALLS) % 2, 0);
    }
}

#[test]
fn the_log_of_a_crash_is_read_with_or_without_its_index() {
    let home = crashed();
    check(home.path(), 3, CALLS + 1);
    fs::remove_file(home.path().join("opencode.db-shm")).unwrap();
    check(home.path(), 2, CALLS + 1);
}

#[test]
fn a_log_that_holds_no_whole_transaction_adds_nothing() {
    let home = crashed();
    let log = home.path().join("opencode.db-wal");
    let sound = fs::read(&log).unwrap();
    for torn in [&sound[..sound.len() - 1], &sound[..32], &sound[1..]] {
        fs::write(&log, torn).unwrap();
        check(home.path(), 3, CALLS);
    }
}

#[test]
fn the_log_of_an_empty_database_is_reported_and_left_alone() {
    let home = crashed();
    fs::write(home.path().join("opencode.db"), "").unwrap();
    let before = files(home.path());
    assert!(matches!(problems(&read(home.path()))[..], [(Code::UnreadableFile, _)]));
    assert!(files(home.path()) == before, "a file was created, changed or removed");
}

#[test]
fn a_first_run_of_version_2_is_read_although_even_its_tables_are_only_in_the_log() {
    let home = tempfile::tempdir().unwrap();
    let create = "PRAGMA page_size = 512; PRAGMA journal_mode = WAL";
    Connection::open(home.path().join("opencode.db")).unwrap().execute_batch(create).unwrap();
    let mut harness = Harness::start(home.path());
    let sql = fs::read_to_string(fixture("v2-messages").join("opencode.sql")).unwrap();
    harness.run(&sql.replace('\n', " "));
    assert_eq!(fs::metadata(home.path().join("opencode.db")).unwrap().len(), 512);
    check(home.path(), 3, 5);
}

#[cfg(unix)]
#[test]
fn a_linked_database_is_read_with_the_log_beside_the_real_file() {
    let (real, home) = (crashed(), tempfile::tempdir().unwrap());
    std::os::unix::fs::symlink(real.path().join("opencode.db"), home.path().join("opencode.db"))
        .unwrap();
    check(home.path(), 1, CALLS + 1);
}
