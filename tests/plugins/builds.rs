//! What is built apart from the workspace's usual build: an adapter, a bare host, and a user of the core.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::{assert_says, at, listed};
use crate::program::{
    build, copy_of, first_party_library, fixture, harnesses, harnesslens, library, library_name,
    program, project, scenarios, scratch, write,
};

#[test]
fn the_example_built_elsewhere_teaches_the_unchanged_host() {
    let (package, home) = (copy_of(&project("adapters/example")), scratch());
    let manifest = fs::read_to_string(package.path().join("Cargo.toml")).unwrap();
    let manifest = (manifest.replace("\"harnesslens-example\"", "\"my-adapter\""))
        .replace("../../adapter-api", &project("adapter-api").to_str().unwrap().replace('\\', "/"));
    write(&package.path().join("Cargo.toml"), manifest);
    fs::copy(project("Cargo.lock"), package.path().join("Cargo.lock")).unwrap();
    build(package.path(), &package.path().join("target"), "");

    at(&home, "adapters install")
        .arg(package.path().join("target/debug").join(library_name("my-adapter")))
        .exits(0);
    let listing = at(&home, "adapters --json").json();
    assert_eq!(listed(&listing, "example")["last_validated"], "1.4.0");
    assert_says(&at(&home, "stats --help").exits(0).stdout, "--example-home");
    let read = |command| at(&home, command).arg("--example-home").arg(fixture("example/basic"));
    let totals = &read("stats --json").json()["totals"];
    assert_eq!([&totals["sessions"], &totals["model_calls"]], [1, 3]);
    let scan = read("drift scan --json --harness example").json();
    assert_eq!(scan["harnesses"][0]["records"], 10);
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
