//! What is built apart from the workspace's usual build: someone else's adapter, and a bare host.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::{assert_says, at, listed};
use crate::program::{
    HARNESSES, copy_of, fixture, harnesslens, library, project, scenarios, scratch, write,
};

/// Builds the package in `folder`, with its products in `products` and all else shared with the
/// workspace. Writing products to the usual place would replace the program under other tests.
fn build(folder: &Path, products: &Path, arguments: &str) {
    let output = Command::new(env!("CARGO"))
        .args(["build", "--offline"])
        .args(arguments.split_whitespace())
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", products)
        .env("CARGO_BUILD_BUILD_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap())
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn the_example_built_elsewhere_teaches_the_unchanged_host() {
    let (package, home) = (copy_of(&project("adapters/example")), scratch());
    let manifest = fs::read_to_string(package.path().join("Cargo.toml")).unwrap();
    let manifest = (manifest.replace("\"harnesslens-example\"", "\"my-adapter\""))
        .replace("../../adapter-api", project("adapter-api").to_str().unwrap());
    write(&package.path().join("Cargo.toml"), manifest);
    fs::copy(project("Cargo.lock"), package.path().join("Cargo.lock")).unwrap();
    build(package.path(), &package.path().join("target"), "");

    at(&home, "adapters install")
        .arg(package.path().join("target/debug/libmy_adapter.so"))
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
    let bare = |arguments: &str| {
        let mut run = harnesslens("");
        run.command = Command::new(products.join("debug/harnesslens"));
        run.command.env_clear().env("TZ", "UTC");
        run.args(arguments.split(' ')).home(&products)
    };
    assert_eq!(bare("adapters --json").json()["adapters"], json!([]));
    assert_says(&bare("stats").run().stderr, "No adapter is loaded");

    let scenarios = scenarios();
    for id in HARNESSES {
        let scenario = scenarios.iter().find(|it| it.name.starts_with(id)).unwrap();
        let drop_in = library(&format!("harnesslens-{id}-plugin"));
        let loaded = bare("events").home(&scenario.home).drop_in(&[drop_in]).rows();
        let bundled = harnesslens("events --harness").arg(id).home(&scenario.home).rows();
        assert!(!loaded.is_empty() && loaded == bundled, "{}", scenario.name);
    }
}
