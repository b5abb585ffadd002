//! Holds the manual, and the project's own rules, to the program.

use std::fs;
use std::path::{Path, PathBuf};

use regex::bytes::RegexBuilder;
use serde_json::Value;

use crate::program::{files_in, harnesses, harnesslens, project};

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

fn pages() -> Vec<PathBuf> {
    let mut pages = files_in(&project("docs"));
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages
        .extend(["README.md", "CONTRIBUTING.md", "SECURITY.md", "fixtures/README.md"].map(project));
    pages
}

/// What the first group of `pattern` matches in `text`, each time.
pub fn found(pattern: &str, text: &str) -> Vec<String> {
    let pattern = RegexBuilder::new(pattern).unicode(false).build().unwrap();
    let matches = pattern.captures_iter(text.as_bytes());
    matches.map(|groups| String::from_utf8_lossy(&groups[1]).into_owned()).collect()
}

/// The ids that a command's help lists under `--harness`.
pub fn offered_harnesses(help: &str) -> Vec<String> {
    let list = found(r"Only this harness \(repeatable\):((?:\s+[a-z-]+,)*\s+[a-z-]+)", help);
    found(r"([a-z-]+)", &list[0])
}

fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: String| {
        let kept = |c: char| c.is_alphanumeric() || " -_".contains(c);
        heading.to_lowercase().replace(|c| !kept(c), "").replace(' ', "-")
    };
    found(r"(?m)^#+ (.*)$", &read(page)).into_iter().map(anchor).collect()
}

#[test]
fn every_link_leads_somewhere_and_every_page_is_linked() {
    let mut linked = Vec::new();
    for page in pages() {
        for link in found(r"\[[^\]]+\]\(([^):]+)\)", &read(&page)) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{}: {link}", page.display());
            assert!(
                anchor.is_empty() || anchors(&target).iter().any(|known| known == anchor),
                "{}: {link}",
                page.display()
            );
            linked.push(target.canonicalize().unwrap());
        }
    }
    for page in files_in(&project("docs")) {
        assert!(
            linked.contains(&page.canonicalize().unwrap()),
            "nothing links to {}",
            page.display()
        );
    }
}

#[test]
fn the_harness_matrix_is_that_of_the_manifests() {
    let row = |adapter: &Value| {
        let capabilities = adapter["capabilities"].as_array().unwrap().iter();
        let capabilities: Vec<_> = capabilities.filter_map(Value::as_str).collect();
        let (id, validated) = (adapter["id"].as_str().unwrap(), adapter["last_validated"].as_str());
        format!(
            "[`{id}`](harnesses/{id}.md) | {} | {}",
            capabilities.join(", "),
            validated.unwrap_or("-")
        )
    };
    let listed = harnesslens("adapters --json").json();
    let rows: Vec<_> = listed["adapters"].as_array().unwrap().iter().map(row).collect();
    assert_eq!(
        found(r"(?m)^\| (\[[^|]*\|[^|]*\|[^|]*) \|", &read(&project("docs/harnesses.md"))),
        rows
    );
}

#[test]
fn the_reference_names_every_command_and_event_key() {
    let reference = read(&project("docs/command-line.md"));
    let commands = found(r"(?m)^  ([a-z][a-z-]+)  ", &harnesslens("--help").exits(0).stdout);
    assert!(commands.len() > 10);
    for command in commands.iter().filter(|&command| command != "help") {
        assert!(
            reference.contains(&format!("`{command}"))
                || reference.contains(&format!("harnesslens {command}")),
            "{command}"
        );
    }
    let pages = read(&project("docs/events.md")) + &read(&project("docs/privacy.md"));
    for key in harnesslens("schema events").json()["properties"].as_object().unwrap().keys() {
        assert!(pages.contains(&format!("`{key}`")), "{key}");
    }
}

/// Runs each `console` block in a shell, from a folder laid out like the checkout. A line of `...`
/// stands for any lines.
#[test]
#[cfg(target_os = "linux")]
fn the_readmes_examples_print_what_it_shows() {
    use std::process::Command;

    use crate::program::{library, scratch};

    let (home, checkout) = (scratch(), scratch());
    let built = checkout.path().join("target/release");
    fs::create_dir_all(&built).unwrap();
    let example = library("harnesslens-example");
    fs::copy(&example, built.join(example.file_name().unwrap())).unwrap();
    std::os::unix::fs::symlink(project("fixtures"), checkout.path().join("fixtures")).unwrap();
    let programs = Path::new(env!("CARGO_BIN_EXE_harnesslens")).parent().unwrap();

    let blocks = found(r"(?s)```console(\n.*?)\n```", &read(&project("README.md")));
    assert!(blocks.len() >= 4);
    for example in blocks.iter().flat_map(|block| block.split("\n$ ").skip(1)) {
        let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
        let output = (Command::new("/bin/sh").args(["-c", &format!("exec 2>&1; {command}")]))
            .env_clear()
            .envs([("HOME", home.path()), ("TZ", "UTC".as_ref()), ("COLUMNS", "80".as_ref())])
            .env("PATH", format!("{}:/usr/bin:/bin", programs.display()))
            .current_dir(&checkout)
            .output()
            .unwrap();
        let printed = String::from_utf8(output.stdout)
            .unwrap()
            .replace(home.path().to_str().unwrap(), "/home/dev");
        let line = |line: &str| {
            if line == "..." { "(?:.*\n)*".into() } else { regex::escape(line) + "\n" }
        };
        let pattern = format!(r"(\A{}\z)", shown.lines().map(line).collect::<String>());
        assert_eq!(found(&pattern, &printed).len(), 1, "$ {command}\n{printed}");
    }
}

#[test]
fn adapters_depend_only_on_the_api_the_sqlite_reader_and_the_adapter_of_their_origin() {
    for id in harnesses().into_iter().chain(["example"]) {
        let manifest = read(&project(&format!("adapters/{id}/Cargo.toml")));
        let mut crates = found(r"(?m)^(harnesslens[a-z-]*|abi_stable|libloading)\b", &manifest);
        crates.retain(|name| name != "harnesslens-adapter-sqlite");
        let mut wanted = vec!["harnesslens-adapter-api"];
        match id {
            "kilo" => wanted.push("harnesslens-opencode"),
            "openclaw" => wanted.push("harnesslens-pi"),
            _ => {}
        }
        assert_eq!(crates, wanted, "{id}");
    }
}

#[test]
fn the_host_names_no_harness_outside_its_list() {
    let mut ids = harnesses();
    ids.retain(|&id| id != "cursor");
    // `cursor` is also an ordinary word, so it counts only as a string, a folder, a flag or a crate.
    let cursor =
        r#"[^:] "cursor"|\("cursor"|["/]\.cursor|cursor-(?:home|agent)|harnesslens_cursor"#;
    let names = format!(r"(?i)((?:\b|_)(?:{}|claude)(?:\b|_)|{cursor})", ids.join("|"));
    let mut naming: Vec<_> = ["host/bundled/src", "host/core/src", "host/src"]
        .iter()
        .flat_map(|it| files_in(&project(it)))
        .collect();
    // Models share their names with harnesses.
    naming.retain(|file| !file.ends_with("price/tests.rs"));
    // That one is a method of clap's.
    naming.retain(|file| !found(&names, &read(file).replace("augment_args", "")).is_empty());
    assert_eq!(naming, [project("host/bundled/src/lib.rs")]);
}

#[test]
fn unsafe_code_stays_at_the_boundary() {
    let mut allowing: Vec<_> = ["adapter-api/src", "adapters", "host"]
        .iter()
        .flat_map(|folder| files_in(&project(folder)))
        .collect();
    allowing.retain(|file| {
        file.extension().is_some_and(|extension| extension == "rs")
            && read(file).contains("allow(unsafe_code")
    });
    assert_eq!(
        allowing,
        [
            "adapter-api/src/abi.rs",
            "host/core/src/worker/loader.rs",
            "host/core/src/worker/platform/windows.rs",
            "host/src/platform/signals.rs",
        ]
        .map(project)
    );
}
