//! For every adapter: however a home is exported on its way, the folder ends at its true totals.

use std::path::{Path, PathBuf};
use std::{env, fs};

use rusqlite::Connection;

use super::folder::{Folder, Totals, stats};
use super::stages::wind_back;
use crate::program::{Scenario, copy_of, files_in, harnesslens, sampled_scenarios};

/// How many times a fixture is exported before it is whole, unless [`EVERY_CUT`] is set.
const CUTS: usize = 4;
const EVERY_CUT: &str = "HARNESSLENS_TEST_EVERY_CUT";

/// What `docs/export.md` lists under "Limits", and no more.
const LIMITS: [&str; 3] = [
    "gemini/resume: human_prompts is 6, not 5",
    "pi/older-formats, with one deleted before exports",
    "pi/older-formats, with one deleted between exports",
];

/// How the folder differs from `truth`, if it does.
fn difference(what: &str, folder: &Folder, truth: &Totals) -> Option<String> {
    let wrong = folder.totals().into_iter().filter(|(name, figure)| truth[name] != *figure);
    let wrong: Vec<_> =
        wrong.map(|(name, figure)| format!("{name} is {figure}, not {}", truth[name])).collect();
    (!wrong.is_empty()).then(|| format!("{what}: {}", wrong.join("; ")))
}

fn check_all(check: impl Fn(&Scenario) -> Vec<String>) {
    let mut wrong: Vec<_> = sampled_scenarios().iter().flat_map(check).collect();
    wrong.retain(|found| !LIMITS.iter().any(|limit| found.starts_with(limit)));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Exports a home as it grows, then whole, then an old copy again.
fn grow(Scenario { name, home, .. }: &Scenario) -> Vec<String> {
    let (folder, mut stages) = (Folder::new(), Vec::new());
    let length = wind_back(copy_of(home).path(), 0);
    let stride = if env::var_os(EVERY_CUT).is_some() { 1 } else { length.div_ceil(CUTS).max(1) };
    for steps in (1..length).rev().step_by(stride).rev() {
        let stage = copy_of(home);
        wind_back(stage.path(), steps);
        folder.add(&stage);
        stages.push(stage);
    }
    folder.add(home);
    if let Some(old) = stages.get(stages.len() / 2) {
        assert_eq!(folder.add(old)[0], 0, "{name}: an old copy added rows");
    }
    difference(name, &folder, &stats(home)).into_iter().collect()
}

/// The files of each session but the newest. Any of them may be the parent of a fork.
fn older_sessions(home: &Path) -> Vec<(String, Vec<PathBuf>)> {
    let listed = harnesslens("sessions --json").home(home).json();
    let sessions = listed["sessions"].as_array().unwrap().iter().skip(1);
    let files = |id: &str| {
        let paths = harnesslens("sessions --format paths --session-id").arg(id).home(home).exits(0);
        let paths = paths.stdout.lines().map(|path| Path::new(path).strip_prefix(home).unwrap());
        (id.to_owned(), paths.map(Path::to_owned).collect())
    };
    sessions.map(|session| files(session["session_id"].as_str().unwrap())).collect()
}

/// The statements that delete a session, if `file` is a database of sessions.
fn deletion(file: &Path, session: &str) -> Option<String> {
    let (sessions, roots, contents) = match file.file_name()?.to_str()? {
        // OpenCode 2 leaves version 1's tables as they are.
        "opencode.db"
            if Connection::open(file).unwrap().table_exists(None, "session_v2").unwrap() =>
        {
            ("session_v2", "id, parent_id", ["session_message", "session_part"])
        }
        "opencode.db" | "kilo.db" => ("session", "id, parent_id", ["message", "part"]),
        // harnesslens adds the time of its creation to the id of a session of Goose.
        "sessions.db" => {
            let id = "id || strftime('-%H%M%S', created_at)";
            ("sessions", id, ["messages", "usage_ledger"])
        }
        "state.db" => ("sessions", "id", ["messages", "session_model_usage"]),
        "openclaw-agent.sqlite" => {
            return Some(format!(
                "DELETE FROM session_windows WHERE session_id = '{session}';
                 DELETE FROM transcript_events WHERE session_id = '{session}';"
            ));
        }
        _ => return None,
    };
    let mut sql = format!("DELETE FROM {sessions} WHERE '{session}' IN ({roots});");
    for table in contents {
        sql += &format!("DELETE FROM {table} WHERE session_id NOT IN (SELECT id FROM {sessions});");
    }
    Some(sql)
}

/// Deletes each session in turn, and exports what is left before and after the whole.
fn orphan(Scenario { name, home, truth }: &Scenario) -> Vec<String> {
    let mut wrong = Vec::new();
    if truth["sessions"] == 1 {
        return wrong;
    }
    let truth = stats(home);
    for (session, files) in older_sessions(home) {
        let rest = copy_of(home);
        for file in files_in(rest.path()) {
            if let Some(sql) = deletion(&file, &session) {
                Connection::open(file).unwrap().execute_batch(&sql).unwrap();
            } else if files.iter().any(|own| file.ends_with(own)) {
                fs::remove_file(file).unwrap();
            }
        }
        for (when, homes) in [("between", [home, rest.path()]), ("before", [rest.path(), home])] {
            let folder = Folder::new();
            for home in homes {
                folder.add(home);
            }
            let what = format!("{name}, with {session} deleted {when} exports");
            wrong.extend(difference(&what, &folder, &truth));
        }
    }
    wrong
}

#[test]
fn sessions_exported_as_they_grow_count_once() {
    check_all(grow);
}

#[test]
fn forks_count_once_without_their_parents() {
    check_all(orphan);
}
