//! One session, whatever the files hold.

use crate::wire::{Body, Bytes, Event, Message, Place, Request, Source, Str, Usage};

/// 2026-01-01T00:00:00Z.
const START: i64 = 1_767_225_600_000;
const USAGE: Usage = Usage {
    input: 100,
    output: 20,
    cache_read: 3000,
    cache_creation: 400,
    reasoning: 5,
    cache_creation_1h: 60,
};

pub fn to(request: Request) -> Vec<Message> {
    match request {
        Request::Discover { home, .. } => {
            vec![source(below(&home, "session.frozen")), Message::Root(home)]
        }
        Request::Identify { file } if file.0.ends_with(b".frozen") => vec![source(file)],
        Request::Identify { .. } => Vec::new(),
        Request::Read { source, .. } => session(source.path),
        Request::Baseline(()) => vec![Message::Baseline("{}")],
        Request::Assets(survey) | Request::Checkup(survey) => assets(below(&survey.home, "skill")),
    }
}

fn below(folder: &Bytes, name: &str) -> Bytes {
    Bytes([&folder.0, &b"/"[..], name.as_bytes()].concat())
}

fn source(path: Bytes) -> Message {
    Message::Source(Source {
        copied_from_home: below(&path, "elsewhere"),
        path,
        part: "whole".into(),
        session_id: "winter".into(),
        started: START,
        bytes: 1,
        lineage: vec![Bytes(vec![0xff; 16])],
    })
}

fn place(line: u8) -> Place {
    Place { file: 0, line: line.into(), pointer: "/entry" }
}

fn event(line: u8, body: Body) -> Message {
    let event = Event {
        key: Bytes(vec![line; 16]),
        body,
        time: START + 1000 * i64::from(line),
        text: "unasked text",
        size: 12,
        details: r#"{"note":"unasked details"}"#,
        // The last record is a copy from another session.
        replayed: line == 13,
    };
    Message::Event((place(line), event))
}

#[rustfmt::skip]
fn session(path: Bytes) -> Vec<Message> {
    let scope = |agent_id| Message::Scope { session_id: "winter", agent_id };
    let response = |response_id, purpose: Option<Str>| Body::ModelResponse {
        usage: USAGE, response_id, model: "glacier", context_window: 9000, stop_reason: "end",
        speed: "fast", service_tier: "standard", duration_ms: 700, purpose,
    };
    vec![
        Message::File(path),
        scope(None),
        event(1, Body::UserMessage { origin: "human" }),
        event(2, Body::Thinking { response_id: "r1" }),
        event(3, Body::AssistantMessage { response_id: "r1" }),
        event(4, response("r1", None)),
        event(5, Body::ToolCall {
            call_id: "c1", name: "shell", kind: "execute", response_id: "r1", file_path: "a.rs",
            skill: "thaw", mcp_server: "fridge", subagent_type: "scout",
            command: "unasked command", other_paths: vec!["b.rs"],
        }),
        event(6, Body::ToolResult {
            call_id: "c1", status: "failed", exit_code: 7, status_code: 404, duration_ms: 800,
            child_agent_id: "cub",
        }),
        event(7, Body::Compaction { trigger: "auto", tokens_before: 3500, tokens_after: 350 }),
        event(8, Body::System {
            subtype: "reminder", origin: "harness", skill: "thaw", tool_kind: "read",
            call_id: "c0", file_path: "c.rs", status: "ok", exit_code: 0,
            command: "unasked command",
        }),
        event(9, Body::Unknown { native_type: "sleet" }),
        event(10, Body::UsageReport { usage: USAGE, basis: "shutdown", model: "glacier" }),
        scope(Some("cub")),
        event(11, Body::SessionMeta {
            harness_version: "2.0.0", repository: "/work/pole", branch: "main",
            parent_session_id: "autumn", parent_agent_id: "bear", parent_call_id: "c1",
            agent_type: "scout", workspaces: vec!["/work/pole"],
        }),
        event(12, response("r2", Some("compaction"))),
        event(13, response("r0", None)),
        Message::Native { place: place(1), family: "log", json: r#"{"note":"unasked record"}"# },
        Message::Problem {
            code: "renamed-field", place: place(4), subject: "old", successor: "new",
            cause: "a new release",
        },
        Message::Progress(1),
        Message::Tally {
            file: 0, fate: "read", records: 16, emitted: 13, errors: 1, reason: None,
            skipped: vec![("heartbeat", 2)],
        },
        Message::File(Bytes(b"session.lock".into())),
        Message::Tally {
            file: 1, fate: "skipped", records: 0, emitted: 0, errors: 0, reason: Some("lock"),
            skipped: Vec::new(),
        },
    ]
}

#[rustfmt::skip]
fn assets(path: Bytes) -> Vec<Message> {
    vec![
        Message::Asset {
            kind: "skill", name: "thaw", scope: "user", path: path.clone(), line: 1, bytes: 50,
            plugin: "weather", enabled: true, shadowed_by: below(&path, "nearer"),
            aliases: vec!["melt"],
        },
        Message::Flaw { fault: "missing-key", path, line: 2, subject: "description" },
        Message::Trace { kind: "skill", complete: true, built_in: vec!["help"] },
    ]
}
