//! The fixtures, and what a reading of one adds up to.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::event::{Body, Status};
use harnesslens_adapter_api::wire::Code;
use harnesslens_adapter_api::{Usage, Wants};
use harnesslens_opencode::OpenCode;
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
    /// Counts as the host does: the first event of each kind and key.
    pub fn of(reading: &Reading) -> Self {
        let (mut totals, mut counted) = (Self::default(), HashSet::new());
        for event in reading.events().into_iter().map(|seen| seen.event) {
            if event.replayed || !counted.insert((event.body.tag().to_owned(), event.key)) {
                continue;
            }
            match event.body {
                Body::ModelResponse(response) => {
                    totals.model_calls += 1;
                    totals.usage = totals.usage.plus(response.usage).reasoning(None::<u64>);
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
