//! Folders outlive releases, and hold things that this one did not put there.

use std::fs::{self, File};
use std::path::PathBuf;

use parquet::data_type::{ByteArrayType, FloatType};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use super::folder::{Folder, home_with, stats};
use crate::program::{copy_of, files_in, fixture, harnesslens, native, project, write};

const VERSION: &str = "harnesslens.format_version";
const SEPTEMBER: &str = "harness=claude-code/month=2026-09/events.parquet";

/// Writes a partition of one row: an `id`, and 0.5 in the column that `second` declares.
fn plant(folder: &Folder, id: &str, second: &str, metadata: &[(&str, &str)]) -> PathBuf {
    let path = folder.path().join(SEPTEMBER);
    write(&path, "");
    let schema = format!("message event {{ required binary id (STRING); {second}; }}");
    let metadata = metadata.iter().map(|&(key, value)| KeyValue::new(key.into(), value.to_owned()));
    let properties = WriterProperties::builder().set_key_value_metadata(Some(metadata.collect()));
    let (file, schema) = (File::create(&path).unwrap(), parse_message_type(&schema).unwrap());
    let mut file =
        SerializedFileWriter::new(file, schema.into(), properties.build().into()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<ByteArrayType>().write_batch(&[id.into()], None, None).unwrap();
    column.close().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<FloatType>().write_batch(&[0.5], Some(&[1]), Some(&[0])).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.close().unwrap();
    path
}

#[track_caller]
fn assert_refused(folder: &Folder, reason: &str) {
    let before = folder.contents();
    let ran = folder.export(&home_with("a", [(1, 8, 10), (2, 9, 20)])).exits(3);
    assert!(
        ran.stderr.contains(&native(SEPTEMBER)) && ran.stderr.contains(reason),
        "{}",
        ran.stderr
    );
    assert_eq!(folder.contents(), before);
}

/// If this fails, users' folders would double or lose rows. Mend the program, never the fixture.
#[test]
fn a_folder_of_version_1_merges_whole() {
    let (folder, home) =
        (Folder::copy_of(&project("fixtures/export/v1/folder")), fixture("export/v1"));
    let stored = folder.rows();
    assert_eq!(folder.add(&home)[0], 0, "an id has changed");
    assert_eq!(folder.totals(), stats(&home));

    assert_eq!(folder.add(home_with("a", [(1, 9, 10)]))[0], 3);
    let merged = folder.rows();
    for old in &stored {
        let new = merged.iter().find(|row| row["id"] == old["id"]).unwrap();
        old.as_object()
            .unwrap()
            .iter()
            .for_each(|(key, value)| assert_eq!(&new[key], value, "{key}"));
    }
}

#[test]
fn a_newer_version_is_refused_before_anything_is_written() {
    let folder = Folder::new();
    plant(&folder, "1", "optional float cost", &[(VERSION, "2")]);
    assert_refused(&folder, "has format version 2");
}

#[test]
fn a_file_in_a_partitions_place_that_cannot_be_kept_is_refused() {
    let folder = Folder::new();
    plant(&folder, "1", "optional float cost", &[]);
    assert_refused(&folder, "was not written by harnesslens");
    plant(&folder, "1", "repeated float costs", &[(VERSION, "1")]);
    assert_refused(&folder, "cannot keep the column `costs`");
    let path = plant(&folder, "1", "optional float output_tokens", &[(VERSION, "1")]);
    assert_refused(&folder, "cannot keep the column `output_tokens`");
    write(&path, &fs::read(&path).unwrap()[..40]);
    assert_refused(&folder, "cannot read");
}

#[test]
fn unknown_columns_and_metadata_survive_an_update_of_their_row() {
    let home = home_with("a", [(1, 9, 10)]);
    let events = harnesslens("events").home(&home).rows();
    let id = &events.iter().find(|event| event["kind"] == "model_response").unwrap()["id"];
    let (folder, metadata) = (Folder::new(), [(VERSION, "1"), ("team", "shop")]);
    let path = plant(&folder, id.as_str().unwrap(), "required float cost", &metadata);

    assert_eq!(folder.add(&home), [2, 1, 0]);
    let rows = folder.rows();
    assert_eq!((&rows[0]["cost"], &rows[0]["output_tokens"]), (&"0.5".into(), &10.into()));
    assert!(rows[1..].iter().all(|row| row["cost"].is_null()));
    let reader = SerializedFileReader::new(File::open(path).unwrap()).unwrap();
    let kept = reader.metadata().file_metadata().key_value_metadata().unwrap();
    assert!(kept.contains(&KeyValue::new("team".into(), "shop".to_owned())));
}

#[test]
fn other_files_are_left_alone_and_those_that_engines_read_are_named() {
    let folder = Folder::new();
    let conflict = "harness=claude-code/month=2026-09/events (1).parquet";
    for file in ["notes.txt", "harness=claude-code/.draft.tmp", conflict] {
        write(&folder.path().join(file), "mine");
    }
    let before = folder.contents();
    let ran = folder.export(&home_with("a", [(1, 9, 10)])).exits(0);
    assert_eq!(ran.json()["other_files"], serde_json::json!([native(conflict)]));
    assert!(ran.stderr.contains(&native(conflict)));
    assert!(before.keys().all(|file| fs::read(file).unwrap() == b"mine"));
}

#[test]
fn a_folder_of_a_harness_is_refused_however_it_is_named() {
    let (home, moved) = (copy_of(&fixture("codex/basic")), copy_of(&fixture("codex/basic")));
    let before = [files_in(home.path()), files_in(moved.path())];
    #[cfg(unix)]
    let links = Folder::new();
    #[cfg(unix)]
    std::os::unix::fs::symlink(home.path().join(".codex/sessions"), links.path().join("link"))
        .unwrap();
    for output in [
        home.path().join(".codex/sessions/out"),
        home.path().join("absent/../.codex/out"),
        home.path().join(".claude/projects/out"),
        #[cfg(unix)]
        links.path().join("link/out"),
        #[cfg(windows)]
        home.path().join(".CODEX/Sessions/out"),
        moved.path().join(".codex/sessions/out"),
    ] {
        let run = harnesslens("export --harness codex --codex-home").arg(moved.path());
        let ran = run.arg("--output").arg(output).home(&home).exits(2);
        assert!(ran.stderr.contains("keeps its files"), "{}", ran.stderr);
    }
    assert_eq!([files_in(home.path()), files_in(moved.path())], before);
}
