//! Transcripts in VS Code's storage.

use std::fs;

use harnesslens_adapter_api::Lack;
use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::event::{Origin, ToolKind};
use harnesslens_adapter_api::wire::Code;

use crate::{codes, each, home, lacks, read, read_home, read_transcript, row, write};

const TRANSCRIPT: &str = "0123abcd/GitHub.copilot-chat/transcripts/vscode.jsonl";

fn transcript() -> String {
    fs::read_to_string(home("vscode").join(TRANSCRIPT)).unwrap()
}

fn read_window(description: &str, transcript: &str) -> Reading {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path().join("workspaceStorage");
    write(&home, TRANSCRIPT, transcript);
    write(&home, "0123abcd/workspace.json", description);
    write(&home, "0123abcd/other.extension/transcripts/other.jsonl", transcript);
    read_home(&home)
}

fn workspace(description: &str, transcript: &str) -> String {
    let reading = read_window(description, transcript);
    each!(reading, SessionMeta(it), _ => row([it.workspaces.first().map(|it| &**it)])).concat()
}

#[test]
fn the_workspace_is_a_path_of_the_system_that_has_the_folder() {
    for (key, uri, path) in [
        ("folder", "file:///home/dev/caf%C3%A9%20shop%", "/home/dev/café shop%"),
        ("folder", "file:///c%3A/Users/dev/shop", r"c:\Users\dev\shop"),
        ("folder", "file://server/share/shop", r"\\server\share\shop"),
        ("folder", "vscode-remote://ssh-remote%2Bbox/home/dev/shop", "/home/dev/shop"),
        ("folder", "vscode-vfs://github/dev/shop", "-"),
        ("workspace", "file:///home/dev/shop/all.code-workspace", "/home/dev/shop"),
        ("workspace", "file:///home/dev/.config/Code/Workspaces/1/workspace.json", "-"),
    ] {
        assert_eq!(workspace(&format!(r#"{{"{key}": "{uri}"}}"#), &transcript()), path);
    }
}

#[test]
fn a_damaged_description_of_the_workspace_is_reported() {
    let is_reported =
        |text| codes(&read_window(text, &transcript())).contains(&Code::UnreadableFile);
    assert!(is_reported(r#"{"folder": "file:///ho"#));
    assert!(!is_reported("{}"));
}

#[test]
fn the_folder_in_the_transcript_comes_first() {
    let own = transcript().replace(r#""version":1"#, r#""version":1,"context":{"cwd":"/srv/api"}"#);
    assert_eq!(workspace(r#"{"folder": "file:///home/dev/shop"}"#, &own), "/srv/api");
}

#[test]
fn every_call_lacks_its_usage_and_tools_have_their_kinds() {
    let reading = read("vscode");
    assert_eq!(lacks(&reading), [Lack::Usage; 3]);
    let calls = each!(reading, ToolCall(it), _ => (it.kind, row([it.file_path.as_deref()])));
    let expected = [(ToolKind::Read, "/home/dev/shop/cart.py"), (ToolKind::Execute, "-")];
    assert_eq!(calls, expected.map(|(kind, path)| (kind, path.to_owned())));
}

#[test]
fn a_notification_and_the_task_of_a_subagent_are_no_prompts() {
    let delegation = r#"
        {"type":"tool.execution_start","data":{"toolCallId":"ask","toolName":"runSubagent","arguments":{"prompt":"Look."}}}
        {"type":"user.message","data":{"content":"Look."}}
        {"type":"tool.execution_complete","data":{"toolCallId":"ask","success":true}}
        {"type":"user.message","data":{"content":"Look."}}"#;
    let origins =
        each!(read_transcript(&(transcript() + delegation)), UserMessage(it), _ => it.origin);
    assert_eq!(
        origins,
        [Origin::Human, Origin::Harness, Origin::Human, Origin::Agent, Origin::Human]
    );
}
