//! No module of the project imports itself by way of others, and the core stays a library.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::bytes::RegexBuilder;

use crate::program::{files_in, harnesses, project};

/// The core's modules. Each may use only those before it.
const CORE_LAYERS: [&str; 20] = [
    "testing",
    "wording",
    "paths",
    "index",
    "error",
    "files",
    "privacy",
    "user_file",
    "price",
    "select",
    "worker",
    "registry",
    "report",
    "store",
    "discover",
    "scan",
    "analysis",
    "drift",
    "export",
    "api",
];

type Imports = BTreeMap<String, BTreeSet<String>>;

/// For each module directly below `src`, the others that its files name.
fn imports(src: &Path) -> Imports {
    let mut imports = Imports::new();
    for file in files_in(src).iter().filter(|file| file.extension().is_some_and(|it| it == "rs")) {
        let below = file.strip_prefix(src).unwrap();
        let module = Path::new(below.iter().next().unwrap()).file_stem().unwrap().to_str().unwrap();
        if !["lib", "main"].contains(&module) {
            let named = named_at_root(&fs::read_to_string(file).unwrap());
            imports.entry(module.into()).or_default().extend(named);
        }
    }
    let modules: BTreeSet<_> = imports.keys().cloned().collect();
    for (module, named) in &mut imports {
        named.retain(|name| name != module && modules.contains(name));
    }
    imports
}

/// The `a` of `crate::a::b`, and the `a` and `c` of `crate::{a, c}`, outside comments.
fn named_at_root(source: &str) -> Vec<String> {
    let code: String = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let path = RegexBuilder::new(r"\bcrate::(\w+|\{[^;]*)").unicode(false).build().unwrap();
    let mut names = Vec::new();
    for groups in path.captures_iter(code.as_bytes()) {
        for item in str::from_utf8(&groups[1]).unwrap().split(',') {
            let name = item.trim_matches(['{', '}', ' ']).split("::").next().unwrap();
            names.push(name.to_owned());
        }
    }
    names
}

/// The modules that are on a cycle, or import one that is.
fn in_cycles(mut imports: Imports) -> Vec<String> {
    while let Some(leaf) =
        imports.iter().find(|(_, named)| named.is_empty()).map(|(it, _)| it.clone())
    {
        imports.remove(&leaf);
        for named in imports.values_mut() {
            named.remove(&leaf);
        }
    }
    imports.into_keys().collect()
}

#[test]
fn each_module_of_the_core_uses_only_the_layers_below_it() {
    let imports = imports(&project("host/core/src"));
    assert_eq!(imports.len(), CORE_LAYERS.len());
    assert!(imports["scan"].contains("discover"), "the imports were not found");
    for (layer, module) in CORE_LAYERS.into_iter().enumerate() {
        for used in &imports[module] {
            assert!(CORE_LAYERS[..layer].contains(&used.as_str()), "{module} uses {used}");
        }
    }
}

#[test]
fn the_modules_of_the_program_form_no_cycle() {
    let mut imports = imports(&project("host/src"));
    assert_eq!(in_cycles(imports.clone()), [""; 0]);

    imports.get_mut("commands").unwrap().insert("cli".into());
    assert_eq!(in_cycles(imports), ["cli", "commands"], "a cycle would not be found");
}

#[test]
fn the_modules_of_no_adapter_form_a_cycle() {
    let mut cycles = BTreeMap::new();
    for id in harnesses() {
        cycles.insert(id, in_cycles(imports(&project(&format!("adapters/{id}/src")))));
    }
    cycles.retain(|_, modules| !modules.is_empty());
    assert_eq!(cycles, BTreeMap::new());
}

#[test]
fn the_core_knows_no_terminal_and_no_flag() {
    let manifest = fs::read_to_string(project("host/core/Cargo.toml")).unwrap();
    for name in ["clap", "console", "indicatif"] {
        assert!(!manifest.contains(name), "{name}");
    }
    let flag =
        RegexBuilder::new(r#"(?m)^[^/\n]*"[^"\n]*\B--[a-z<{]"#).unicode(false).build().unwrap();
    let mut naming = files_in(&project("host/core/src"));
    naming.retain(|file| flag.is_match(&fs::read(file).unwrap()));
    // That one has the workers' own argument.
    assert_eq!(naming, [project("host/core/src/worker/launch.rs")]);
}
