//! Databases that are damaged, or whose format has moved on.

use std::fs;

use harnesslens_adapter_api::wire::Code;

use crate::sample::{Totals, build, problems, read};

/// Checks the problems and the number of model calls after `changes` to a fixture of three calls.
#[track_caller]
fn check(changes: &str, expected: &[(Code, &str)], model_calls: u64) {
    let reading = read(build("basic", changes).path());
    let mut problems = problems(&reading);
    problems.dedup();
    let problems: Vec<_> = problems.iter().map(|(code, about)| (*code, about.as_str())).collect();
    assert_eq!(
        (&problems[..], Totals::from_reading(&reading).model_calls),
        (expected, model_calls)
    );
}

#[test]
fn a_missing_table_or_column_is_named_and_the_rest_is_read() {
    check("DROP TABLE part", &[(Code::MissingField, "part")], 3);
    check("DROP TABLE session", &[(Code::MissingField, "session")], 3);
    check("ALTER TABLE session DROP COLUMN version", &[(Code::MissingField, "session.version")], 3);
    let expected = [(Code::MissingField, "message.data"), (Code::MissingField, "message")];
    check("ALTER TABLE message RENAME COLUMN data TO body", &expected, 0);
}

#[test]
fn older_databases_lack_tables_and_columns_without_a_warning() {
    check(
        "DROP TABLE session_message; DROP TABLE session_input; ALTER TABLE session DROP agent",
        &[],
        3,
    );
}

#[test]
fn version_1_writing_more_than_switches_to_the_newer_tables_is_drift() {
    let rows = "INSERT INTO session_message VALUES ('a', 'ses_basic', 'user', '{}');
                INSERT INTO session_input VALUES ('b', 'ses_basic', 'SECRET_PROMPT')";
    check(rows, &[(Code::UnknownType, "user"), (Code::UnknownType, "session_input")], 3);
}

#[test]
fn a_new_type_of_part_is_unknown() {
    let renamed = r#"UPDATE part SET data = replace(data, '"patch"', '"diff"')"#;
    check(renamed, &[(Code::UnknownType, "diff")], 3);
}

#[test]
fn a_renamed_or_retyped_usage_key_is_no_silent_zero() {
    let replace = |old, new| format!("UPDATE message SET data = replace(data, '{old}', '{new}')");
    check(&replace(r#""input""#, r#""prompt""#), &[(Code::RenamedField, "tokens.input")], 3);
    check(&replace(r#""read""#, r#""hit""#), &[(Code::RenamedField, "tokens.cache.read")], 3);
    check(&replace(r#""tokens""#, r#""usage""#), &[(Code::MissingField, "tokens")], 3);
    check(
        &replace(r#""input":100"#, r#""input":"100""#),
        &[(Code::RetypedField, "tokens.input")],
        3,
    );
}

#[test]
fn a_session_whose_parent_is_gone_or_is_itself_is_still_read() {
    check("UPDATE session SET parent_id = 'ses_gone'", &[], 3);
    check("UPDATE session SET parent_id = id", &[], 3);
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf_8_is_read_or_reported() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let home = build("basic", "");
    let named = |name: &[u8]| home.path().join(OsStr::from_bytes(name));
    fs::rename(named(b"opencode.db"), named(b"opencode-\xff.db")).unwrap();
    for (folder, file) in [
        (&b"project/\xff/storage/session/info"[..], &b"ses_a.json"[..]),
        (b"project/\xff/storage/session/info", b"ses_\xff.json"),
        (b"project/\xff/storage/session/message/ses_a", b"msg_\xff.json"),
    ] {
        fs::create_dir_all(named(folder)).unwrap();
        fs::write(named(folder).join(OsStr::from_bytes(file)), "{}").unwrap();
    }
    let reading = read(home.path());
    assert_eq!((reading.sources().count(), Totals::from_reading(&reading).model_calls), (2, 3));
    assert!(matches!(problems(&reading)[..], [(Code::UnreadableFile, _)]));
}

#[test]
fn a_corrupt_database_is_reported() {
    let home = build("basic", "");
    let path = home.path().join("opencode.db");
    let sound = fs::read(&path).unwrap();
    let wiped_end = [&sound[..sound.len() - 2048], &[0; 2048]].concat();
    for (bytes, cause) in [
        (&sound[..sound.len() / 2], "the database is corrupt"),
        (&wiped_end, "the database is corrupt"),
        (&sound[16..], "the file is not an SQLite database"),
    ] {
        fs::write(&path, bytes).unwrap();
        assert_eq!(problems(&read(home.path())), [(Code::UnreadableFile, cause.into())]);
    }
}
