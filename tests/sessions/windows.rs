//! What only Windows has: drives, files that are held, and shells that expand no pattern.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;

use super::figures::{column, list};
use super::transcript::Transcript;
use crate::program::{harnesslens, scratch, write};

#[test]
fn a_relative_workspace_matches_any_spelling_of_its_folder() {
    let (home, workspace) = (scratch(), scratch());
    let recorded = workspace.path().to_str().unwrap().to_lowercase().replace('\\', "/");
    let here = Transcript::new("here").turn();
    write(&here.path(&home), here.text().replace("/home/dev/shop", &recorded));
    Transcript::new("elsewhere").turn().save(home.path());

    for (given, session) in [(".", "here"), (r"absent\..", "here"), ("/home/dev", "elsewhere")] {
        let mut run = harnesslens("sessions --json --workspace").arg(given).home(&home);
        run.command.current_dir(&workspace);
        assert_eq!(column(list(&run.json()["sessions"]), "session_id"), [session], "{given}");
    }
}

#[test]
fn a_pattern_of_files_is_expanded() {
    let folder = scratch();
    for id in ["one", "two"] {
        write(&folder.path().join(format!("{id}.jsonl")), Transcript::new(id).turn().text());
    }
    let mut run = harnesslens("stats --json *.jsonl");
    run.command.current_dir(&folder);
    assert_eq!(run.json()["totals"]["sessions"], 2);
}

#[test]
fn a_transcript_that_another_program_holds_for_itself_is_reported() {
    let session = Transcript::new("s").turn();
    let home = session.home();
    let _held = File::options().read(true).share_mode(0).open(session.path(&home)).unwrap();
    let stats = harnesslens("stats --json").home(&home).json();
    assert_eq!(stats["totals"]["partial"], true);
    assert_eq!(column(list(&stats["diagnostics"]), "code"), ["unreadable-file"]);
}
