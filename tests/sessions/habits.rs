//! What people type, and what a pipe or a terminal is given.

use std::fs::File;
use std::time::{Duration, SystemTime};

use super::transcript::Transcript;
use crate::docs::found;
use crate::program::{harnesslens, project, scratch};

#[test]
fn harnesses_keys_and_times_ignore_case() {
    let typed = "stats --demo --harness Codex,CLAUDE --by Day,MODEL --format JSON --until Today";
    assert_eq!(harnesslens(typed).exits(0), harnesslens(&typed.to_lowercase()).exits(0));
}

#[test]
fn a_habit_from_another_tool_gets_one_line_with_a_command_that_works() {
    for habit in ["daily", "monthly --json", "cost", "blocks", "session", "stats --breakdown"] {
        let stderr = harnesslens(habit).exits(2).stderr;
        assert_eq!(stderr.lines().count(), 1, "{stderr}");
        harnesslens(&found("`harnesslens (.*)`", &stderr)[0]).arg("--demo").exits(0);
    }
}

#[test]
fn an_empty_window_says_when_the_last_session_was() {
    let home = scratch();
    let mut elsewhere = Transcript::new("elsewhere").at("2026-09-10T08:00:00Z");
    elsewhere.cwd = "/home/dev/other".into();
    let newest = Transcript::new("newest").turn().at("2026-09-14T11:30:00Z").turn();
    let transcripts = [elsewhere.turn(), newest];
    transcripts.iter().for_each(|transcript| transcript.save(&home));
    let check = || {
        for (flags, last) in [
            ("", "2026-09-14 11:30"),
            ("--json", "2026-09-14 11:30"),
            ("--workspace /home/dev/other", "2026-09-10 08:00"),
        ] {
            let ran = harnesslens(&format!("stats --since 2026-12 {flags}")).home(&home).exits(0);
            assert_eq!(
                ran.stderr,
                format!("No session is in this time window. The last was on {last}.\n")
            );
        }
    };
    check();
    // On 15 September 2026, so that the window leaves the files unread.
    let changed = SystemTime::UNIX_EPOCH + Duration::from_secs(1_789_430_400);
    for transcript in &transcripts {
        let file = File::options().write(true).open(transcript.path(&home)).unwrap();
        file.set_modified(changed).unwrap();
    }
    check();
}

#[test]
fn a_piped_table_is_neither_cut_nor_rounded() {
    for (command, wanted) in [
        ("sessions", "0bc06811-d7af-4c38-9548-9f4ad246bb3d"),
        ("sessions", "1,375,296"),
        ("stats --by workspace,model", "2,168,576"),
        ("stats", "gpt-5.3-codex-spark  "),
        ("show 0bc06811", "Edit src/refunds.py ("),
    ] {
        let mut run = harnesslens(&format!("{command} --demo"));
        run.command.env_remove("COLUMNS");
        let table = run.exits(0).stdout;
        assert!(table.contains(wanted) && !table.contains('…'), "{table}");
    }
}

#[test]
fn help_lists_every_command_in_the_order_of_the_readme() {
    let listed = found(r"(?m)^  ([a-z][a-z-]+)  ", &harnesslens("--help").exits(0).stdout);
    let readme = std::fs::read_to_string(project("README.md")).unwrap();
    let table = &found(r"(?s)\n## Commands\n(.*?)\n## ", &readme)[0];
    assert_eq!(found("`([a-z-]+)`", table), listed);

    let script = harnesslens("completions fish").exits(0).stdout;
    let mut all = found(r#"needs_command" -f -a "([a-z-]+)""#, &script);
    all.retain(|command| !listed.contains(command));
    assert_eq!(all, ["help"]);
}

#[cfg(unix)]
mod pager {
    use std::io::Read;

    use rustix::fs::{Mode, OFlags};
    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
    use rustix::termios::{Winsize, tcsetwinsize};

    use super::*;

    /// What a terminal of `rows` lines shows.
    fn screen(command: &str, rows: u16, pager: &str) -> String {
        let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let terminal =
            rustix::fs::open(ptsname(&screen, Vec::new()).unwrap(), flags, Mode::empty()).unwrap();
        tcsetwinsize(&terminal, Winsize { ws_row: rows, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 })
            .unwrap();
        let mut run = harnesslens(command).env("PAGER", pager).env("PATH", "/usr/bin:/bin");
        let mut host = run.command.stdout(terminal).spawn().unwrap();
        run.command.stdout(std::process::Stdio::null());
        let mut shown = Vec::new();
        // Linux ends the reading with an error once the terminal is closed.
        let _ = File::from(screen).read_to_end(&mut shown);
        assert!(host.wait().unwrap().success());
        String::from_utf8(shown).unwrap()
    }

    #[test]
    fn only_output_that_is_longer_than_the_screen_is_paged() {
        let pager = "sed s/^/paged:/";
        for command in ["sessions --demo", "show last --demo", "search the --demo"] {
            assert!(screen(command, 5, pager).starts_with("paged:"), "{command}");
        }
        assert!(!screen("sessions --demo", 100, pager).contains("paged:"));
        assert!(!screen("sessions --demo --json", 5, pager).contains("paged:"));
        let piped = harnesslens("sessions --demo").env("PAGER", pager).exits(0).stdout;
        assert!(piped.starts_with("Session"));
    }

    #[test]
    fn without_a_pager_that_runs_nothing_is_lost() {
        for pager in ["", "no-such-pager 2>/dev/null"] {
            assert!(screen("sessions --demo", 5, pager).contains("10 sessions."), "{pager}");
        }
    }
}
