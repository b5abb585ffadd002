//! The fixtures, and what a reading of one adds up to.

use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::event::{Body, Status};
use harnesslens_adapter_api::wire::Code;
use harnesslens_adapter_api::{Key, Lack, Usage, Wants};
use harnesslens_opencode::OpenCode;
use proptest::test_runner::{Config, RngSeed};
use rusqlite::Connection;
use tempfile::TempDir;

pub fn fixture(scenario: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/opencode").join(scenario)
}

pub fn scenarios() -> impl Iterator<Item = String> {
    fs::read_dir(fixture(""))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
}

pub fn home(scenario: &str) -> PathBuf {
    fixture(scenario).join("home/.local/share/opencode")
}

/// A home with the database of `scenario`, after `changes`.
pub fn build(scenario: &str, changes: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let sql = fs::read_to_string(fixture(scenario).join("opencode.sql")).unwrap();
    let db = Connection::open(folder.path().join("opencode.db")).unwrap();
    db.execute_batch(&format!("PRAGMA synchronous = OFF; {sql} {changes}")).unwrap();
    folder
}

pub fn read(home: &Path) -> Reading {
    Reading::of::<OpenCode>(home, Wants::everything())
}

/// The bodies of one kind among the events of a reading.
macro_rules! bodies {
    ($reading:expr, $kind:ident) => {
        $reading.events().into_iter().filter_map(|seen| match seen.event.body {
            harnesslens_adapter_api::event::Body::$kind(body) => Some(body),
            _ => None,
        })
    };
}
pub(crate) use bodies;

/// Each subagent that is linked to a call, with that call and its parent.
pub fn links(reading: &Reading) -> Vec<String> {
    let links = reading.events().into_iter().filter_map(|seen| {
        let (Body::SessionMeta(meta), scope) = (seen.event.body, seen.scope?) else { return None };
        let parent = meta.parent_agent_id.unwrap_or(scope.session_id);
        Some(format!("{} by {} of {parent}", scope.agent_id?, meta.parent_call_id?))
    });
    links.collect()
}

/// What each incomplete call lacks.
pub fn gaps(reading: &Reading) -> Vec<Lack> {
    reading.problems().into_iter().filter_map(|problem| problem.lack).collect()
}

/// The keys that are retracted for events of `kind`.
pub fn retractions(home: &Path, kind: &str) -> Vec<Key> {
    let mut wants = Wants::default();
    wants.retractions = true;
    let reading = Reading::of::<OpenCode>(home, wants);
    reading.retractions().into_iter().filter(|it| it.kind == kind).map(|it| it.key).collect()
}

/// For a property test that builds a database in each case.
pub fn quickly() -> Config {
    Config {
        cases: 48,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Each problem with its subject, or else its cause.
pub fn problems(reading: &Reading) -> Vec<(Code, String)> {
    let problems = reading.problems().into_iter();
    problems.map(|p| (p.code, p.subject.or(p.cause).unwrap_or_default().into())).collect()
}

#[derive(Debug, Default, PartialEq, serde::Deserialize)]
pub struct Totals {
    pub human_prompts: u64,
    pub model_calls: u64,
    pub tool_calls: u64,
    pub failed_tool_calls: u64,
    pub compactions: u64,
    pub usage: Usage,
}

impl Totals {
    pub fn from_reading(reading: &Reading) -> Self {
        let mut totals = Self::default();
        for event in reading.counted().into_iter().map(|seen| seen.event) {
            match event.body {
                Body::ModelResponse(response) => {
                    totals.model_calls += 1;
                    totals.usage = totals.usage.plus(response.usage).reasoning(None::<u64>);
                }
                Body::UsageReport(report) => {
                    totals.usage = totals.usage.plus(report.usage).reasoning(None::<u64>);
                }
                Body::ToolCall(_) => totals.tool_calls += 1,
                Body::ToolResult(r) if r.status == Status::Failed => totals.failed_tool_calls += 1,
                Body::Compaction(_) => totals.compactions += 1,
                body => totals.human_prompts += u64::from(body.is_human_prompt()),
            }
        }
        totals
    }
}
