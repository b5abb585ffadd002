//! Configuration that is over a limit is a finding that names it, and the rest is listed.

use std::fs::File;

use super::{Home, lines};

/// The names of a harness's assets, and its findings.
fn listed(home: &Home, harness: &str) -> (Vec<String>, Vec<String>) {
    let result = home.run(&format!("assets --json --harness {harness}")).json();
    (lines(&result["assets"], "name"), home.lines(&result["findings"], "path message"))
}

#[track_caller]
fn assert_limit(harness: &str, path: &str, within: &str, past: &str, limit: &str) {
    assert_eq!(listed(&Home::with(&[(path, within)]), harness), (vec!["a".into()], vec![]));
    let (_, findings) = listed(&Home::with(&[(path, past)]), harness);
    assert_eq!(findings, [format!("{path} it is over the limit of {limit}")]);
}

/// JSON of so many `values`, which defines the server `a`.
fn json_of(values: usize) -> String {
    format!(r#"{{"mcpServers":{{"a":{{}}}},"x":[{}0]}}"#, "0,".repeat(values - 5))
}

#[test]
fn json_has_a_limit_on_values() {
    let (within, past) = (json_of(3_000_000), json_of(3_000_001));
    assert_limit("claude", ".claude.json", &within, &past, "3000000 values");
}

#[test]
fn json_has_a_limit_on_nesting() {
    let nested = |depth: usize| {
        let (open, close) = (r#"{"x":"#.repeat(depth - 1), "}".repeat(depth - 1));
        format!(r#"{{"mcpServers":{{"a":{{}}}},"x":{open}0{close}}}"#)
    };
    assert_limit("claude", ".claude.json", &nested(512), &nested(513), "512 levels of nesting");
}

#[test]
fn toml_has_limits_on_size_and_separators() {
    let path = ".codex/config.toml";
    let with_comment = |comment: String| format!("[mcp_servers.a]\n#{comment}");
    let sized = |bytes: usize| with_comment("x".repeat(bytes - 17));
    assert_limit("codex", path, &sized(8 << 20), &sized((8 << 20) + 1), "8 MiB of TOML");
    let separated = |separators: usize| with_comment(",".repeat(separators - 2));
    let limit = "500000 of the characters . , = [ in TOML";
    assert_limit("codex", path, &separated(500_000), &separated(500_001), limit);
}

#[test]
fn front_matter_has_a_limit_and_the_body_has_none() {
    let long = "x".repeat(256 << 10);
    let within = format!("---\ndescription: {}\n---\n{long}", &long[100..]);
    let past = format!("---\ndescription: {long}\n---\n");
    assert_limit("claude", ".claude/skills/a/SKILL.md", &within, &past, "256 KiB of front matter");
}

#[test]
fn files_share_a_limit_on_values() {
    let large = json_of(2_500_000);
    let home = Home::with(&[(".copilot/hooks/a.json", &large), (".copilot/hooks/b.json", &large)]);
    home.write(".copilot/hooks/c.json", "{}");
    let limit = "5000000 values in all of a harness's files";
    let expected = format!(".copilot/hooks/c.json it is over the limit of {limit}");
    assert_eq!(listed(&home, "copilot").1, [expected]);
}

#[test]
fn a_file_over_64_mib_is_not_opened() {
    let home = Home::with(&[]);
    File::create(home.path(".claude.json")).unwrap().set_len((64 << 20) + 1).unwrap();
    assert_eq!(listed(&home, "claude").1, [".claude.json it is over the limit of 64 MiB"]);
}

/// A home with so many hooks, each on its own line and of the wrong type.
fn with_bad_hooks(hooks: usize) -> Home {
    let settings = format!(r#"{{"hooks":{{"Stop":[{}0]}}}}"#, "0,\n".repeat(hooks - 1));
    Home::with(&[(".claude/settings.json", &settings)])
}

#[test]
fn flaws_past_the_limit_are_counted_and_too_many_hooks_are_refused() {
    let limits = |hooks: usize| {
        let (_, mut findings) = listed(&with_bad_hooks(hooks), "claude");
        let all = findings.len();
        findings.retain(|finding| finding.contains("limit"));
        (all, findings.join("").replace(".claude/settings.json it is over the limit of ", ""))
    };
    assert_eq!(limits(10_000), (10_000, String::new()));
    let counted = "10000 flaws for a harness, which leaves out 240000";
    assert_eq!(limits(250_000), (10_001, counted.into()));
    let refused = "250000 hooks and MCP servers in all of a harness's files";
    assert_eq!(limits(250_001), (1, refused.into()));
}
