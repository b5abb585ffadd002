//! The demo is embedded by a macro, so cargo cannot see that the program depends on it.

fn main() {
    println!("cargo::rerun-if-changed=fixtures/demo/home");
}
