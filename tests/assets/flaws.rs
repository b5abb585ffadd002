//! Bad files, missing scripts and secrets are named, and nothing in a file is ever printed.

use serde_json::{Value, json};

use super::{Home, SKILL, lines};

/// The findings of one harness's checkup, which must print no canary in either format.
pub(super) fn findings(home: &Home, harness: &str, keys: &str) -> Vec<String> {
    let run = |format| home.run(&format!("checkup --harness {harness} --format {format}")).run();
    let (table, json) = (run("table"), run("json"));
    assert!(!format!("{table:?}{json:?}").contains("CANARY"), "{table:?}");
    let found = &json.json()["findings"];
    assert_eq!(json.code, Some(lines(found, "severity").contains(&"broken".into()).into()));
    home.lines(found, keys)
}

#[test]
fn a_malformed_file_is_a_finding_with_its_line_and_the_rest_is_listed() {
    let home = Home::with(&[
        (".claude/settings.json", "{\n  \"a\": 1,\n  CANARY_KEY: \"CANARY\"\n}"),
        (".claude/skills/bad/SKILL.md", "---\ndescription: x\nname: a: CANARY\n---\n"),
        (".claude/skills/good/SKILL.md", SKILL),
        (".codex/config.toml", "a = 1\n\n\ntoken = CANARY_VALUE\n"),
        (".copilot/mcp-config.json", "{\"mcpServers\": {\n\"a\": \"CANARY\",\n\"b\": {}}}"),
    ]);
    let ran = home.run("assets --json").exits(0);
    assert!(!format!("{ran:?}{:?}", home.run("assets --strict").exits(1)).contains("CANARY"));
    assert_eq!(lines(&ran.json()["assets"], "name"), ["bad", "good", "b"]);
    assert_eq!(
        home.lines(&ran.json()["findings"], "code path line"),
        [
            "malformed-file .claude/settings.json 3",
            "malformed-file .codex/config.toml 4",
            "malformed-file .copilot/mcp-config.json 2",
            "invalid-front-matter .claude/skills/bad/SKILL.md 3",
        ]
    );
}

#[test]
fn comments_are_accepted_only_where_the_harness_accepts_them() {
    let commented = "{\n// why\n\"hooks\": {}, /* and */\n}";
    let home =
        Home::with(&[(".claude/settings.json", commented), (".copilot/settings.json", commented)]);
    assert_eq!(findings(&home, "claude", "code line"), ["malformed-file 2"]);
    assert_eq!(findings(&home, "copilot", "code"), [""; 0]);
}

#[test]
fn front_matter_is_judged_as_yaml() {
    let bomb = (1..40).map(|n| format!("k{n}: &k{n} [*k{0}, *k{0}]\n", n - 1)).collect::<String>();
    let bomb = format!("---\ndescription: x\nk0: &k0 x\n{bomb}---\n");
    let cases = [
        ("# CANARY\n", Some("it has no front matter")),
        ("", Some("it has no front matter")),
        ("---\ndescription: CANARY\n", Some("its front matter is not a valid YAML mapping")),
        ("---\n- CANARY\n---\n", Some("its front matter is not a valid YAML mapping")),
        ("---\ndescription: [CANARY\n---\n", Some("its front matter is not a valid YAML mapping")),
        (
            "---\nname: a\nmeta:\n  description: x\n---\n",
            Some("its front matter lacks `description`"),
        ),
        ("---\ndescription:\n---\n", Some("its front matter lacks `description`")),
        ("---\ntools: [a, {b: c}]\ndescription: >\n  CANARY\n  more\n---\n", None),
        ("---\ndescription: Use when: it's late\nargument-hint: [a] [b]\n---\n", None),
        (&bomb, None),
    ];
    let (home, mut expected) = (Home::with(&[]), Vec::new());
    for (index, (text, message)) in cases.into_iter().enumerate() {
        let path = format!(".codex/skills/{index}/SKILL.md");
        home.write(&path, text);
        expected.extend(message.map(|message| format!("{path} {message}")));
    }
    assert_eq!(findings(&home, "codex", "path message"), expected);
}

#[test]
fn other_encodings_read_as_the_clean_file() {
    let files = [
        (".codex/config.toml", "\n[mcp_servers.\"café\"]\n"),
        (".codex/hooks.json", "\n\n{\"hooks\": {\"Stop\": [{}]}}"),
        (".codex/skills/a/SKILL.md", "---\nname: größe\ndescription: x\n---\n"),
    ];
    let encodings: [fn(&str) -> Vec<u8>; 2] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for encode in encodings {
        let home = Home::with(&[]);
        files.iter().for_each(|(path, text)| home.write(path, encode(text)));
        let result = home.run("assets --json --strict").json();
        assert_eq!(lines(&result["assets"], "name line"), ["größe -", "Stop 3", "café 2"]);
    }
}

#[test]
#[cfg(unix)]
fn what_is_no_ordinary_file_is_named_and_never_waited_for() {
    use std::fs::File;
    use std::os::unix::fs::symlink;
    use std::process::Command;

    let home = Home::with(&[
        (".claude/skills/good/SKILL.md", SKILL),
        (".claude.json", &"[".repeat(100_000)),
        (".codex/config.toml", &format!("a = {}", "[".repeat(100_000))),
    ]);
    assert!(
        Command::new("mkfifo").arg(home.path(".claude/settings.json")).status().unwrap().success()
    );
    symlink("gone", home.path(".claude/skills/linked")).unwrap();
    symlink("CLAUDE.md", home.path(".claude/CLAUDE.md")).unwrap();
    File::create(home.path("shop/.mcp.json")).unwrap().set_len(65 << 20).unwrap();
    assert_eq!(
        findings(&home, "claude,codex", "code path"),
        [
            "malformed-file .codex/config.toml",
            "unreadable-file .claude.json",
            "unreadable-file .claude/CLAUDE.md",
            "unreadable-file .claude/settings.json",
            "unreadable-file .claude/skills/linked",
            "unreadable-file shop/.mcp.json",
        ]
    );
}

#[test]
#[cfg(unix)]
fn a_script_is_called_missing_only_when_that_is_certain() {
    let cases = [
        ("./a.sh --token CANARY", Some("a.sh")),
        ("\"$CLAUDE_PROJECT_DIR\"/my\\ hooks/b.sh; echo CANARY", Some("b.sh")),
        ("KEY=CANARY python3 ${CLAUDE_PROJECT_DIR}/c.py CANARY/x.py", Some("c.py")),
        ("/usr/bin/env node ~/d.js", Some("d.js")),
        ("uv run e.py", Some("e.py")),
        ("'./f.sh --key a/CANARY'", Some("-")),
        ("sh ./there.sh gone.sh", None),
        ("bash ~/shop/there.sh", None),
        ("cat ./gone.sh", None),
        ("$UNKNOWN/gone.sh", None),
        ("./$NAME.sh", None),
        ("cd sub && ./gone.sh", None),
        ("bash -c './gone.sh'", None),
        ("sh -m gone.py", None),
        ("./there.sh>/dev/null", None),
        ("\"./unclosed", None),
    ];
    let handlers = cases.map(|(command, _)| json!({"command": command}));
    let settings = json!({"hooks": {"Stop": [{"hooks": handlers}]}});
    let home = Home::with(&[
        ("shop/.claude/settings.local.json", &format!("{settings:#}")),
        ("shop/there.sh", ""),
    ]);
    let expected: Vec<_> = cases.iter().filter_map(|(_, name)| *name).collect();
    assert_eq!(findings(&home, "claude", "name"), expected);
    home.run("assets --strict").exits(0);
}

#[test]
fn a_copilot_hook_runs_in_its_own_folder() {
    let handlers = json!([
        {"bash": "sh ./there.sh", "cwd": "tools"},
        {"exec": "node", "args": ["gone.js", "CANARY"], "cwd": "tools"},
        {"bash": "./unknown.sh", "cwd": "$ELSEWHERE"},
    ]);
    let hooks = json!({"hooks": {"sessionEnd": handlers}}).to_string();
    let home = Home::with(&[("shop/.github/hooks/a.json", &hooks), ("shop/tools/there.sh", "")]);
    assert_eq!(findings(&home, "copilot", "code name"), ["missing-script gone.js"]);
}

fn secrets() -> Value {
    let mut servers = json!({
        "a": {"env": {"API_KEY": "CANARY-fake", "MODE": "CANARY-mode"}},
        "b": {"headers": {"Authorization": "Bearer CANARY-fake"}},
        "c": {"args": ["--access-token", "CANARY-fake"]},
        "d": {"url": "https://me:CANARY-fake@example.com/"},
        "e": {"url": "https://example.com/?a=1&api_key=CANARY-fake"},
        "f": {"env": {"ANY": "ghp_CANARYfakefakefakefake"}},
        "sound": {
            "args": ["--token", "$TOKEN", "--max-tokens", "1000000", "--token-file", "CANARY"],
            "url": "https://me:${PASSWORD}@example.com:8080/a@b",
            "headers": {"Authorization": "Bearer ${TOKEN}", "X-Api-Key": "<your key>"},
            "env": {"TOKEN": "", "SECRET": "op://vault/item", "CREDENTIALS": "/etc/key.json"},
        },
    });
    servers.as_object_mut().unwrap().values_mut().for_each(|it| it["command"] = json!("$SERVER"));
    json!({"mcpServers": servers})
}

#[test]
fn a_secret_in_the_projects_configuration_is_named_by_its_key() {
    let home = Home::with(&[("shop/.mcp.json", &format!("{:#}", secrets()))]);
    let keys =
        ["a.env.API_KEY", "b.headers.Authorization", "c.args", "d.url", "e.url", "f.env.ANY"];
    let expected = keys.map(|key| format!("literal-secret mcpServers.{key}"));
    assert_eq!(findings(&home, "claude", "code name"), expected);
    assert!(!format!("{:?}", home.run("assets --json --strict").exits(0)).contains("CANARY"));
}

#[test]
fn a_secret_in_a_personal_file_or_the_name_of_a_variable_is_no_finding() {
    let toml = "[mcp_servers.a]\nurl = 'https://example.com'\nbearer_token_env_var = 'CANARY_NAME'\n\
                env_http_headers = { Authorization = 'CANARY_NAME' }";
    let home = Home::with(&[
        (".claude.json", &secrets().to_string()),
        ("shop/.claude/settings.local.json", &secrets().to_string()),
        ("shop/.codex/config.toml", toml),
    ]);
    assert_eq!(findings(&home, "claude,codex,copilot", "code"), [""; 0]);
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let home = Home::with(&[(".claude.json", r#"{"mcpServers": {"a\u001b[2Jb": {}}}"#)]);
    assert!(home.run("assets").exits(0).stdout.contains(r"a\u{1b}[2Jb"));
}
