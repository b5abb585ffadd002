//! The interface as an adapter's author meets it.

mod conformance;
mod helpers;
mod input;
mod json;
mod key;
mod limits;
mod manifest;
mod side_files;
mod skim;
mod time;
mod toy;
mod usage;
#[cfg(unix)]
mod walk;
mod wire;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
