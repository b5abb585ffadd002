//! What is built apart from the workspace's usual build: an adapter, a bare host, and a user of the core.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::{assert_says, at, listed};
use crate::program::{
    build, cargo, copy_of, first_party_library, fixture, harnesses, harnesslens, library,
    library_name, program, project, scenarios, scratch,
};

#[test]
fn a_new_adapter_builds_passes_its_tests_and_teaches_the_unchanged_host() {
    let (parent, home) = (scratch(), scratch());
    let package = parent.path().join("crate");
    at(&home, "adapters new my-tool --output").arg(&package).exits(0);
    assert_says(&at(&home, "adapters new other --output").arg(&package).exits(3).stderr, "exists");
    at(&home, "adapters new My_Tool").exits(2);
    fs::copy(project("Cargo.lock"), package.join("Cargo.lock")).unwrap();
    build(&package, &package.join("target"), "");
    cargo("test", &package, &package.join("target"), "--test adapter");

    let library = package.join("target/debug").join(library_name("harnesslens-my-tool"));
    let read = |command| at(&home, command).arg("--my-tool-home").arg(package.join("sample"));
    read("adapters check").arg(&library).exits(0);
    at(&home, "adapters install").arg(&library).exits(0);
    let listing = at(&home, "adapters --json").json();
    assert_eq!(listed(&listing, "my-tool")["last_validated"], "1.0.0");
    assert_says(&at(&home, "stats --help").exits(0).stdout, "my-tool");
    let totals = &read("stats --json --strict").json()["totals"];
    assert_eq!([&totals["model_calls"], &totals["failed_tool_calls"]], [2, 1]);
    let scan = read("drift scan --json --harness my-tool").json();
    assert_eq!(scan["harnesses"][0]["records"], 6);
    assert_eq!(scan["findings"], json!([]));
}

#[test]
fn a_host_without_bundled_adapters_does_everything_with_drop_ins() {
    let products = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bare-host");
    // Asking for examples turns on the dev-dependencies' features, so the same builds serve.
    build(
        &project(""),
        &products,
        "--locked --no-default-features --package harnesslens --bins --examples",
    );
    let bare =
        |arguments: &str| program(products.join("debug/harnesslens")).args(arguments.split(' '));
    assert_eq!(bare("adapters --json").json()["adapters"], json!([]));
    assert_says(&bare("stats").run().stderr, "No adapter is loaded");

    let scenarios = scenarios();
    for id in harnesses() {
        let scenario = scenarios.iter().find(|it| it.name.starts_with(id)).unwrap();
        let drop_in = first_party_library(id);
        let loaded = bare("events").home(&scenario.home).drop_in(&[drop_in]).rows();
        let bundled = harnesslens("events --harness").arg(id).home(&scenario.home).rows();
        assert!(!loaded.is_empty() && loaded == bundled, "{}", scenario.name);
    }
}

#[test]
fn another_program_reads_through_a_drop_in() {
    let products = Path::new(env!("CARGO_TARGET_TMPDIR")).join("core-user");
    build(
        &project(""),
        &products,
        "--locked --package harnesslens --package harnesslens-core --examples",
    );
    let home = copy_of(&fixture("example/basic"));
    at(&home, "adapters install").arg(library("harnesslens-example")).exits(0);
    let session = &at(&home, "sessions --json").json()["sessions"][0];

    let locate = program(products.join("debug/examples/locate"));
    let ran = locate.arg("/home/dev/shop").home(&home).exits(0);
    let id = session["session_id"].as_str().unwrap();
    assert_eq!(ran.stdout, format!("{id}\n{} output tokens\n", session["usage"]["output"]));
}
