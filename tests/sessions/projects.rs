//! `stats --by project`

use std::path::Path;

use serde_json::{Value, json};

use super::transcript::Transcript;
use crate::program::{harnesslens, scratch, write};

/// A Codex session that records its folder and its remote.
fn save_with_remote(home: &Path, number: usize, folder: &str, remote: &str) {
    let id = format!("aaaa0001-0000-7000-8000-{number:012}");
    let line = |kind: &str, payload: Value| json!({"timestamp": "2026-09-01T09:00:00Z", "type": kind, "payload": payload});
    let meta =
        line("session_meta", json!({"id": id, "cwd": folder, "git": {"repository_url": remote}}));
    let prompt = line("event_msg", json!({"type": "user_message", "message": "hello"}));
    let file = format!(".codex/sessions/2026/09/01/rollout-2026-09-01T09-00-00-{id}.jsonl");
    write(&home.join(file), format!("{meta}\n{prompt}\n"));
}

/// The number of sessions in each project, for sessions with a folder and perhaps a remote.
fn projects(sessions: &[(&str, Option<&str>)]) -> Value {
    let home = scratch();
    for (number, (folder, remote)) in sessions.iter().enumerate() {
        match remote {
            Some(remote) => save_with_remote(home.path(), number, folder, remote),
            None => {
                let mut transcript = Transcript::new(&format!("s{number}"));
                transcript.cwd = (*folder).into();
                transcript.turn().save(&home);
            }
        }
    }
    let stats = harnesslens("stats --json --by project").home(&home).json();
    let groups = stats["groups"].as_array().unwrap().iter();
    groups.map(|group| (group["project"].as_str().unwrap(), group["sessions"].clone())).collect()
}

#[test]
fn one_remote_joins_folders_of_any_name_and_the_sessions_that_ran_in_them() {
    let found = projects(&[
        ("/home/dev/shop-fix", Some("git@git.example:team/shop.git")),
        (r"C:\Users\Dev\store", Some("https://git.example/Team/shop/")),
        ("/home/dev/shop-fix", None),
        ("/home/dev/shop-fix/api", None),
        ("/home/dev/shop-fixtures", None),
    ]);
    assert_eq!(found, json!({"shop": 4, "shop-fixtures": 1}));
}

#[test]
fn without_a_remote_the_folders_name_joins_machines_and_usual_worktrees() {
    let found = projects(&[
        ("/home/dev/shop", None),
        ("/Users/dev/work/shop/", None),
        (r"D:\src\shop", None),
        ("/home/dev/shop/.claude/worktrees/fix/api", None),
        ("/home/dev/shop/.worktrees/fix", None),
        ("/home/dev/shop.worktrees/fix", None),
        ("/home/dev/.codex/worktrees/1a2b/shop", None),
    ]);
    assert_eq!(found, json!({"shop": 7}));
}

#[test]
fn repositories_of_one_name_stay_apart_and_a_home_folder_takes_in_no_other() {
    let found = projects(&[
        ("/home/dev/a/api", Some("https://git.example/billing/api.git")),
        ("/home/dev/b/api", Some("https://git.example/stock/api.git")),
        ("/home/dev/b/api", None),
        ("/home/dev", Some("https://git.example/dev/dotfiles.git")),
        ("/home/dev/notes", None),
    ]);
    assert_eq!(found, json!({"billing/api": 1, "stock/api": 2, "dotfiles": 1, "notes": 1}));
}

#[test]
fn a_remote_beside_a_root_folder_names_the_project() {
    let edit = ("\"gitRoot\":", "\"repository\":\"team/store\",\"gitRoot\":");
    let home = crate::drift::edited("copilot/basic", &[edit]);
    let stats = harnesslens("stats --json --by project").home(&home).json();
    assert_eq!(stats["groups"][0]["project"], "store");
}
