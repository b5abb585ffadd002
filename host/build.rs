//! Tells cargo two things that a manifest cannot.

use std::env;

fn main() {
    // These are embedded by a macro, so cargo cannot see that the program depends on them.
    println!("cargo::rerun-if-changed=fixtures/demo/home");
    println!("cargo::rerun-if-changed=host/template");

    // Adapters run on a worker's main thread, which Microsoft's linker gives 1 MB, and Unix 8.
    if env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|toolchain| toolchain == "msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:8388608");
    }
}
