//! The adapter's behaviour, event by event. The host's tests hold it to each fixture's totals.

mod conversation;
mod files;
mod usage;

use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::{self, Reading};
use harnesslens_adapter_api::wire::Code;
use harnesslens_adapter_api::{Text, Wants};
use harnesslens_copilot::Copilot;

/// What `$value` makes of each event whose body is a `$kind`.
macro_rules! each {
    ($reading:expr, $kind:ident($body:pat), $seen:pat => $value:expr) => {
        $reading
            .events()
            .into_iter()
            .filter_map(|seen| match (seen.event.body.clone(), seen) {
                (harnesslens_adapter_api::event::Body::$kind($body), $seen) => Some($value),
                _ => None,
            })
            .collect::<Vec<_>>()
    };
}
use each;

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/copilot")
}

fn home(scenario: &str) -> PathBuf {
    fixtures().join(scenario).join("home/.copilot")
}

fn read(scenario: &str) -> Reading {
    Reading::of::<Copilot>(home(scenario), Wants::everything())
}

/// The transcript of the session that is named after its scenario.
fn transcript(scenario: &str) -> String {
    let file = home(scenario).join("session-state").join(scenario).join("events.jsonl");
    fs::read_to_string(file).unwrap()
}

fn read_transcript(transcript: &str) -> Reading {
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("session-state/folder-name");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("events.jsonl"), transcript).unwrap();
    Reading::of::<Copilot>(home.path(), Wants::everything())
}

fn codes(reading: &Reading) -> Vec<Code> {
    reading.problems().iter().map(|problem| problem.code).collect()
}

fn text(text: Option<Text<'_>>) -> String {
    text.map(|text| text.decode().into_owned()).unwrap_or_default()
}

/// The names with spaces between them, and `-` for each that is absent.
fn row<const N: usize>(names: [Option<&str>; N]) -> String {
    names.map(|name| name.unwrap_or("-")).join(" ")
}

#[test]
fn every_fixture_conforms() {
    for scenario in fs::read_dir(fixtures()).unwrap() {
        let home = scenario.unwrap().path().join("home/.copilot");
        conformance::check::<Copilot>(&home);
        conformance::check_damaged::<Copilot>(&home);
    }
}
