//! A layout carries the name of the package that defines it, and the host compares that name. A
//! lock file cannot hold two local packages of one name and version, so the name is lent here.

fn main() {
    println!("cargo::rustc-env=CARGO_PKG_NAME=harnesslens-adapter-api");
}
