//! The adapter's behaviour, event by event. The host's tests hold it to each fixture's totals.

mod billing;
mod conversation;
mod files;
mod store;
mod usage;
mod vscode;

use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::{self, Reading};
use harnesslens_adapter_api::event::Body;
use harnesslens_adapter_api::wire::Code;
use harnesslens_adapter_api::{Lack, Text, Usage, Wants};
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
    let home = if scenario == "vscode" { ".config/Code/User/workspaceStorage" } else { ".copilot" };
    fixtures().join(scenario).join("home").join(home)
}

fn read(scenario: &str) -> Reading {
    read_home(&home(scenario))
}

fn wants() -> Wants {
    let mut wants = Wants::everything();
    wants.retractions = true;
    wants
}

fn read_home(home: &Path) -> Reading {
    Reading::of::<Copilot>(home, wants())
}

/// The transcript of the session that is named after its scenario.
fn transcript(scenario: &str) -> String {
    let file = home(scenario).join("session-state").join(scenario).join("events.jsonl");
    fs::read_to_string(file).unwrap()
}

fn read_transcript(transcript: &str) -> Reading {
    Reading::of_files::<Copilot>([("session-state/folder-name/events.jsonl", transcript)], wants())
}

fn write(home: &Path, file: &str, contents: &str) {
    let path = home.join(file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

/// Input, output, cache read and cache creation, of the events that count.
fn total(reading: &Reading) -> [u64; 4] {
    let mut sum = Usage::new();
    for seen in reading.counted() {
        match seen.event.body {
            Body::ModelResponse(response) => sum = sum.plus(response.usage),
            Body::UsageReport(report) => sum = sum.plus(report.usage),
            _ => {}
        }
    }
    [sum.input, sum.output, sum.cache_read, sum.cache_creation].map(|lane| lane.unwrap_or(0))
}

fn lacks(reading: &Reading) -> Vec<Lack> {
    reading.problems().iter().filter_map(|problem| problem.lack).collect()
}

fn retracted(reading: &Reading) -> Vec<String> {
    reading.retractions().iter().map(|retraction| retraction.kind.to_string()).collect()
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
        let home = home(scenario.unwrap().file_name().to_str().unwrap());
        conformance::check::<Copilot>(&home);
        conformance::check_damaged::<Copilot>(&home);
    }
}
