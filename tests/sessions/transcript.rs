//! Writes Claude Code transcripts for the cases that need particular times, names or text.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::program::{scratch, write};

/// One session. Each of its calls has 10 input tokens and 5 output tokens.
pub struct Transcript {
    id: String,
    rows: Vec<Value>,
    time: String,
    /// Goes into the rows that follow, as do the next two.
    pub cwd: String,
    pub branch: String,
    pub model: String,
}

impl Transcript {
    pub fn new(id: &str) -> Self {
        Self {
            id: id.into(),
            rows: Vec::new(),
            time: "2026-09-14T09:00:00Z".into(),
            cwd: "/home/dev/shop".into(),
            branch: "main".into(),
            model: "claude-opus-5".into(),
        }
    }

    pub fn at(self, time: &str) -> Self {
        Self { time: time.into(), ..self }
    }

    pub fn prompt(self, text: &str) -> Self {
        self.row("user", json!({"role": "user", "content": text}))
    }

    pub fn answer(self, text: &str) -> Self {
        self.reply(json!({"type": "text", "text": text}))
    }

    /// A prompt and the call that answers it.
    pub fn turn(self) -> Self {
        self.prompt("SECRET_PROMPT").answer("SECRET_ANSWER")
    }

    pub fn call(self, id: &str, tool: &str, input: Value) -> Self {
        self.reply(json!({"type": "tool_use", "id": id, "name": tool, "input": input}))
    }

    pub fn result(self, id: &str, output: &str) -> Self {
        let block = json!({"type": "tool_result", "tool_use_id": id, "content": output});
        self.row("user", json!({"role": "user", "content": [block]}))
    }

    fn reply(self, block: Value) -> Self {
        let message = json!({
            "id": format!("msg_{}_{}", self.id, self.rows.len()), "role": "assistant",
            "model": self.model, "content": [block], "stop_reason": "end_turn",
            "usage": {"input_tokens": 10, "output_tokens": 5,
                      "cache_read_input_tokens": 0, "cache_creation_input_tokens": 0},
        });
        self.row("assistant", message)
    }

    fn row(mut self, kind: &str, message: Value) -> Self {
        self.rows.push(json!({
            "type": kind, "uuid": format!("{}-{}", self.id, self.rows.len()),
            "parentUuid": self.rows.last().map(|row| &row["uuid"]), "isSidechain": false,
            "sessionId": self.id, "timestamp": self.time, "version": "2.1.358",
            "cwd": self.cwd, "gitBranch": self.branch, "message": message,
        }));
        self
    }

    pub fn text(&self) -> String {
        self.rows.iter().map(|row| format!("{row}\n")).collect()
    }

    /// Where it belongs in `home`.
    pub fn path(&self, home: impl AsRef<Path>) -> PathBuf {
        home.as_ref().join(format!(".claude/projects/-home-dev-shop/{}.jsonl", self.id))
    }

    pub fn save(&self, home: impl AsRef<Path>) {
        write(&self.path(home), self.text());
    }

    /// A home that holds this session alone.
    pub fn home(&self) -> TempDir {
        let home = scratch();
        self.save(&home);
        home
    }
}
