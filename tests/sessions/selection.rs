//! The flags that choose sessions.

use super::figures::{column, list};
use super::transcript::Transcript;
use crate::program::{Run, fixture, harnesslens, native, scratch};

fn ids(run: Run) -> Vec<String> {
    let listing = run.arg("--json").json();
    let mut ids = column(list(&listing["sessions"]), "session_id");
    ids.sort_unstable();
    ids.into_iter().map(str::to_owned).collect()
}

#[test]
fn a_workspace_admits_any_recorded_folder_root_or_terminal_in_its_own_flavour() {
    let in_shop = ["direct", "moved-terminal", "repository-root", "second-folder"];
    let sessions = |scenario, workspace: &str| {
        ids(harnesslens("sessions --workspace").arg(workspace).home(fixture(scenario)))
    };
    assert_eq!(sessions("augment/workspaces", "/home/dev/shop/"), in_shop);
    assert!(sessions("augment/workspaces", "/home/dev/sho").is_empty());
    assert_eq!(sessions("augment/windows-drive", "c:/USERS/dev/shop"), ["drive"]);
    assert!(sessions("augment/windows-drive", "/").is_empty());
}

#[test]
fn a_session_with_no_workspace_is_left_out_and_counted() {
    let run = |arguments| harnesslens(arguments).home(fixture("augment/workspaces"));
    assert!(ids(run("sessions")).contains(&"nowhere".into()));
    let stats = run("stats --json --workspace /").json();
    assert_eq!(stats["totals"]["sessions"], 5);
    assert_eq!(stats["accounting"]["sessions_without_workspace"], 1);
    assert_eq!(column(list(&stats["diagnostics"]), "code"), ["no-workspace"]);
}

#[test]
fn a_relative_workspace_is_taken_from_the_working_folder() {
    let folder = scratch();
    let mut here = Transcript::new("here");
    here.cwd = folder.path().canonicalize().unwrap().join("api").display().to_string();
    let home = here.turn().home();
    Transcript::new("elsewhere").turn().save(&home);
    let mut run = harnesslens("sessions --workspace .").home(&home);
    run.command.current_dir(&folder);
    assert_eq!(ids(run), ["here"]);
}

#[test]
fn filters_narrow_together_and_the_limit_comes_last() {
    for (flags, starts) in [
        ("--workspace /home/dev/billing-api --limit 2", "01a0ae8c 687803a5"),
        ("--workspace /home/dev/shop --since 2026-09-18 --until 2026-09-21", "01a0c4d9 19cbc6f0"),
        ("--until 2026-09-16 --limit 1", "f5e40ba9"),
        ("--harness agy --harness auggie --limit 2", "19cbc6f0 687803a5"),
        ("--session-id 01a0 --session-id f5", "01a0ae8c 01a0c4d9 f5e40ba9"),
    ] {
        let ids = ids(harnesslens(&format!("sessions --demo {flags}")));
        let found: Vec<_> = ids.iter().map(|id| &id[..8]).collect();
        assert_eq!(found.join(" "), starts, "{flags}");
    }
}

#[test]
fn show_takes_a_whole_id_or_a_unique_start_of_one() {
    let home = scratch();
    ["run", "run-a", "run-b"].iter().for_each(|id| Transcript::new(id).turn().save(&home));
    let show = |id| harnesslens("show --json").arg(id).home(&home);
    assert_eq!(show("run").json()["session"]["session_id"], "run");
    let ambiguous = show("run-").exits(2).stderr;
    assert!(ambiguous.contains("run-a") && ambiguous.contains("run-b"), "{ambiguous}");
    assert!(show("walk").exits(2).stderr.contains("harnesslens sessions"));
}

#[test]
fn a_stated_release_changes_no_figure() {
    let stats = |arguments| harnesslens(arguments).home(fixture("augment/basic")).json();
    assert_eq!(
        stats("stats --json --harness-version 99.0.0")["totals"],
        stats("stats --json")["totals"]
    );
}

#[test]
fn with_nothing_found_one_screen_says_where_was_looked() {
    let home = scratch();
    std::fs::create_dir_all(home.path().join(".codex/sessions")).unwrap();
    for command in ["stats", "sessions", "events"] {
        let ran = harnesslens(command).home(&home).exits(0);
        assert_eq!(ran.stdout, "");
        for part in ["No sessions", ".codex/sessions", "claude-code", "--demo"] {
            assert!(ran.stderr.contains(&native(part)), "{}", ran.stderr);
        }
        assert!(ran.stderr.lines().count() < 12, "{}", ran.stderr);
    }
    let one = harnesslens("stats --harness claude-code").exits(0).stderr;
    assert!(one.contains(&native(".claude/projects (absent)")), "{one}");
    let sources = harnesslens("sources").home(&home).exits(0).stdout;
    assert!(sources.lines().nth(1).unwrap().starts_with("codex"), "{sources}");
    let narrowed = harnesslens("stats --demo --workspace /absent").exits(0);
    assert!(narrowed.stderr.starts_with("No session matches"), "{}", narrowed.stderr);
}
