//! `drift baseline`, and `drift scan --baseline`

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::{edited, findings};
use crate::program::{Run, fixture, harnesses, harnesslens, project, scratch, write};

fn add(home: impl AsRef<Path>, file: &Path) -> Run {
    harnesslens("drift baseline --output").arg(file).home(home)
}

fn scan(home: impl AsRef<Path>, file: &Path) -> Run {
    harnesslens("drift scan --json --baseline").arg(file).home(home)
}

fn read(file: &Path) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

#[test]
fn a_baseline_knows_only_its_own_files_and_releases() {
    let folder = scratch();
    let file = folder.path().join("old.json");
    add(fixture("claude-code/flat-2.0"), &file).exits(0);
    scan(fixture("claude-code/flat-2.0"), &file).exits(0);

    let found = scan(fixture("claude-code/basic"), &file).exits(1).json();
    assert_eq!(found["harnesses"][0]["last_validated"], "2.0.77");
    let wanted = "breaking: unknown type `transcript(attachment)`".to_owned();
    assert!(findings(&found).contains(&wanted), "{found:#}");
}

#[test]
fn adding_keeps_all_that_was_there() {
    let folder = scratch();
    let file = folder.path().join("mine.json");
    let novel = edited("pi/basic", &[("\"cwd\":\"/", "\"mood\":1,\"cwd\":\"/")]);
    for home in [novel.path(), &fixture("codex/basic"), &fixture("pi/compaction")] {
        add(home, &file).exits(0);
    }
    assert_eq!(read(&file)["harnesses"]["pi"]["vocabulary"]["session(session)"]["mood"], "number?");
    for home in [novel.path(), &fixture("codex/basic")] {
        assert_eq!(scan(home, &file).json()["harnesses"][0]["baseline"], "file");
    }
    let before = fs::read(&file).unwrap();
    add(&novel, &file).exits(0);
    assert_eq!(fs::read(&file).unwrap(), before);
}

#[test]
fn a_baseline_does_not_excuse_the_loss_of_a_figure() {
    let folder = scratch();
    let file = folder.path().join("mine.json");
    let renamed = edited("pi/basic", &[("\"output\":", "\"produced\":")]);
    add(&renamed, &file).exits(0);
    scan(&renamed, &file).exits(1);
}

#[test]
fn an_unusable_file_is_refused_and_left_alone() {
    let folder = scratch();
    let file = folder.path().join("mine.json");
    for (text, cause) in [
        (r#"{"baseline": 2, "formats": []}"#, "has version 2"),
        (r#"{"baseline": 1, "harnesses": {}, "notes": 1}"#, "unknown field `notes`"),
        ("my notes", "is malformed"),
    ] {
        write(&file, text);
        for run in [add(fixture("pi/basic"), &file), scan(fixture("pi/basic"), &file)] {
            assert!(run.exits(3).stderr.contains(cause), "{cause}");
        }
        assert_eq!(fs::read_to_string(&file).unwrap(), text);
    }
}

#[test]
fn no_baseline_holds_content_paths_or_model_names() {
    let mut texts = vec![harnesslens("drift baseline --demo").exits(0).stdout];
    for id in harnesses() {
        texts.push(fs::read_to_string(project(&format!("adapters/{id}/baseline.json"))).unwrap());
    }
    for text in texts {
        assert!(text.contains("\"vocabulary\""));
        for private in ["SECRET", "/", "mcp__", "gpt-", "sonnet", "opus", "cart"] {
            assert!(!text.contains(private), "{private}");
        }
    }
}
