//! Where the page goes, and `--open`.

use std::fs;
#[cfg(unix)]
use std::os::unix::{fs::symlink, net::UnixListener};
use std::path::Path;

use super::{Transcript, home_of};
use crate::program::{Run, files_in, harnesslens, scratch, write};

fn inspector_in(folder: impl AsRef<Path>, flags: &str) -> Run {
    let mut run = harnesslens(&format!("inspector {flags}"));
    run.command.current_dir(folder);
    run
}

#[test]
fn the_page_replaces_the_last_one_and_its_path_is_printed() {
    let folder = scratch();
    let page = folder.path().join("harnesslens-inspector.html");
    write(&page, "old");
    assert_eq!(inspector_in(&folder, "").exits(0).stdout, format!("{}\n", page.display()));
    assert!(fs::read_to_string(&page).unwrap().ends_with("</html>\n"));
    assert_eq!(files_in(folder.path()).len(), 1);

    let result = inspector_in(&folder, "--demo --limit 1 --json").json();
    assert_eq!((result["path"].as_str(), result["sessions"].as_u64()), (page.to_str(), Some(1)));
}

#[test]
fn an_output_that_cannot_be_written_is_exit_3() {
    let folder = scratch();
    fs::create_dir(folder.path().join("folder")).unwrap();
    #[cfg(unix)]
    let _socket = UnixListener::bind(folder.path().join("socket")).unwrap();
    for output in [
        "absent/page.html",
        "folder",
        #[cfg(unix)]
        "socket",
    ] {
        let ran = inspector_in(&folder, "--output").arg(output).exits(3);
        assert!(ran.stderr.contains(&format!("cannot write {output}: ")), "{}", ran.stderr);
        assert_eq!(ran.stdout, "");
    }
}

#[test]
fn nothing_is_written_under_the_home_of_any_harness() {
    let home = home_of([Transcript::new("s").prompt("Go.")]);
    let transcript = files_in(home.path()).remove(0);
    let before = fs::read(&transcript).unwrap();
    #[cfg(unix)]
    symlink(&transcript, home.path().join("link")).unwrap();
    for run in [
        inspector_in(home.path().join(".claude"), "").home(&home),
        inspector_in(&home, "--harness codex --output .claude/page.html").home(&home),
        #[cfg(unix)]
        inspector_in(&home, "--output link").home(&home),
        inspector_in(&home, "--claude-code-home .claude --output .claude/page.html"),
    ] {
        assert!(run.exits(2).stderr.contains("keeps its files"));
    }
    assert_eq!(fs::read(&transcript).unwrap(), before);
    assert_eq!(files_in(&home.path().join(".claude")), [transcript]);
}

#[test]
#[cfg(unix)]
fn an_opener_that_is_absent_or_fails_is_a_warning() {
    let folder = scratch();
    let open = || inspector_in(&folder, "--open").env("PATH", folder.path()).exits(0);
    assert!(open().stderr.contains("warning: cannot run"));

    for (program, warns) in [("/usr/bin/true", false), ("/usr/bin/false", true)] {
        let openers = ["xdg-open", "open"].map(|name| folder.path().join(name));
        openers.iter().for_each(|opener| symlink(program, opener).unwrap());
        assert_eq!(open().stderr.contains("open ended with"), warns);
        openers.iter().for_each(|opener| fs::remove_file(opener).unwrap());
    }
}
