//! Folders as arguments.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use super::{diagnostics, figures};
use crate::program::{copy_of, files_in, fixture, harnesses, harnesslens, project, scratch, write};

#[test]
fn a_folder_gives_the_figures_of_its_home_under_any_name() {
    let own = fixture("pi/failures");
    for harness in harnesses() {
        let names = ["subagents", "failures"].map(|name| format!("{harness}/{name}"));
        for name in names.iter().filter(|name| fixture(name).exists()) {
            let home = copy_of(&fixture(name));
            let wanted = figures("", &[], home.path());
            assert_eq!(figures("", &[home.path()], &own), wanted, "{name}");
            for (number, entry) in fs::read_dir(fixture(name)).unwrap().enumerate() {
                let folder = home.path().join(entry.unwrap().file_name());
                fs::rename(folder, home.path().join(format!("run-{number}"))).unwrap();
            }
            assert_eq!(figures("", &[home.path()], &own), wanted, "{name}, renamed");
        }
    }
}

#[test]
fn what_is_no_transcript_is_counted_and_credentials_are_not_opened() {
    let runs = scratch();
    let stream = fs::read(project("fixtures/streams/codex/stdout.jsonl")).unwrap();
    let other = fs::read(project("fixtures/streams/claude-code/stdout.jsonl")).unwrap();
    write(&runs.path().join("1/output.txt"), stream);
    write(&runs.path().join("1/auth.json"), other);
    write(&runs.path().join("1/empty"), "");
    write(&runs.path().join("result.json"), "{}");

    let stats = harnesslens("stats --json --strict").arg(runs.path()).json();
    assert_eq!(stats["totals"]["sessions"], 1);
    assert_eq!(stats["accounting"]["other_files"], 3);
    assert_eq!(diagnostics(&stats, "not-a-transcript")[0]["count"], 3);

    let detected = harnesslens("detect --json").arg(runs.path()).json();
    let files = detected["files"].as_array().unwrap();
    let claims: Vec<_> = files.iter().map(|file| file["harness"].clone()).collect();
    assert_eq!(claims, [json!(null), json!(null), json!("codex"), json!(null)]);
}

#[test]
fn a_folder_without_a_transcript_is_an_error() {
    let folder = scratch();
    write(&folder.path().join("notes.txt"), "text");
    let failed = harnesslens("stats").arg(folder.path()).exits(3);
    assert!(failed.stderr.contains("holds no transcript (files tried: 1)"), "{failed:?}");
}

#[test]
fn a_folder_inside_a_home_gives_its_own_sessions_and_no_copies() {
    let home = copy_of(&fixture("claude-code/fork"));
    let newest = harnesslens("sessions --json --limit 1").home(&home).json()["sessions"][0].clone();
    let file = PathBuf::from(newest["paths"][0].as_str().unwrap());
    let project = home.path().join(".claude/projects/another");
    write(&project.join(file.file_name().unwrap()), fs::read(&file).unwrap());
    fs::remove_file(file).unwrap();
    let stats = harnesslens("stats --json").arg(project).json();
    assert_eq!(
        (&stats["totals"]["sessions"], &stats["totals"]["usage"]),
        (&json!(1), &newest["usage"])
    );
}

#[test]
fn sessions_show_and_the_inspector_take_files() {
    let files = files_in(&fixture("pi/basic"));
    assert_eq!(harnesslens("sessions --json").args(&files).json()["sessions"][0]["harness"], "pi");
    assert_eq!(harnesslens("show last --json").args(&files).json()["session"]["harness"], "pi");
    assert_eq!(harnesslens("show --json").args(&files).json()["session"]["harness"], "pi");
    let folder = scratch();
    let inspector = harnesslens("inspector --json --output").arg(folder.path().join("page.html"));
    assert_eq!(inspector.args(&files).json()["sessions"], 1);
}

#[test]
fn a_sessions_row_in_csv_ends_with_its_harness_and_its_file() {
    let file = project("fixtures/streams/claude-code/stdout.jsonl");
    let csv = harnesslens("stats --by session --format csv").arg(&file).exits(0).stdout;
    let [header, row] = csv.lines().collect::<Vec<_>>()[..] else { panic!("{csv}") };
    assert!(header.ends_with(",partial,harness,path"), "{header}");
    assert!(row.ends_with(&format!(",false,claude-code,{}", file.display())), "{row}");
}
