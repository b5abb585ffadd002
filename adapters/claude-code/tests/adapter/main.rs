//! What the adapter makes of the fixtures, event by event.

mod calls;
mod conversation;
mod cost;
mod files;
mod mending;
mod rows;
mod senders;
mod subagents;
mod usage;

use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::Wants;
use harnesslens_adapter_api::conformance::{self, Reading};
use harnesslens_claude_code::ClaudeCode;
use serde_json::Value;

/// The events of one kind, each as `(seen, body)`.
macro_rules! events {
    ($reading:expr, $kind:ident) => {
        $reading.events().into_iter().filter_map(|seen| match seen.event.body.clone() {
            harnesslens_adapter_api::event::Body::$kind(body) => Some((seen, body)),
            _ => None,
        })
    };
}
use events;

const PROJECT: &str = "projects/-home-dev-shop";

fn fixtures() -> PathBuf {
    std::path::absolute(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/claude-code")).unwrap()
}

fn home(scenario: &str) -> PathBuf {
    fixtures().join(scenario).join("home/.claude")
}

fn session(number: u32) -> String {
    format!("00000000-0000-4000-8000-{number:012}")
}

fn read(scenario: &str) -> Reading {
    Reading::of::<ClaudeCode>(home(scenario), Wants::everything())
}

/// Reads a home that has these files in its one project.
fn read_files(files: &[(impl AsRef<Path>, String)]) -> Reading {
    let files = files.iter().map(|(name, text)| (Path::new(PROJECT).join(name), text));
    Reading::of_files::<ClaudeCode>(files, Wants::everything())
}

fn read_rows(rows: &[Value]) -> Reading {
    read_files(&[("session.jsonl", rows::lines(rows))])
}

#[test]
fn every_fixture_conforms() {
    for scenario in fs::read_dir(fixtures()).unwrap() {
        let home = scenario.unwrap().path().join("home/.claude");
        conformance::check::<ClaudeCode>(&home);
        conformance::check_damaged::<ClaudeCode>(&home);
    }
}
