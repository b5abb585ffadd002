//! The Inspector's file and the data in it. `tests/browser` checks what a browser makes of them.

mod analysis;
mod figures;
mod file;
mod privacy;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::program::{Run, harnesslens, scratch, write};

/// A page that the program wrote.
struct Page {
    html: String,
    data: Value,
    stderr: String,
}

impl Page {
    #[track_caller]
    fn of(run: Run) -> Self {
        let folder = scratch();
        let path = folder.path().join("page.html");
        let stderr = run.arg("--output").arg(&path).exits(0).stderr;
        let html = fs::read_to_string(path).unwrap();
        let data = between(&html, r#"id="data">"#, "</script>");
        Self { data: serde_json::from_str(data).unwrap(), html, stderr }
    }

    #[track_caller]
    fn of_home(home: impl AsRef<Path>) -> Self {
        Self::of(harnesslens("inspector").home(&home))
    }

    fn session(&self) -> &Value {
        &self.data["sessions"][0]
    }
}

fn between<'t>(text: &'t str, start: &str, end: &str) -> &'t str {
    text.split_once(start).unwrap().1.split_once(end).unwrap().0
}

fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

/// A Claude Code session, with a record every second.
#[derive(Default)]
struct Transcript {
    id: String,
    seconds: i64,
    lines: Vec<String>,
}

impl Transcript {
    fn new(id: &str) -> Self {
        Self { id: id.into(), ..Self::default() }
    }

    fn wait(mut self, seconds: i64) -> Self {
        self.seconds += seconds;
        self
    }

    fn next_id(&self) -> String {
        format!("{}-{}", self.id, self.lines.len())
    }

    fn record(mut self, mut record: Value) -> Self {
        let time = jiff::Timestamp::from_second(1_790_000_000 + self.seconds).unwrap();
        record["uuid"] = self.next_id().into();
        record["sessionId"] = self.id.clone().into();
        record["timestamp"] = time.to_string().into();
        record["cwd"] = "/w".into();
        self.lines.push(record.to_string());
        self.wait(1)
    }

    fn prompt(self, text: &str) -> Self {
        self.record(json!({"type": "user", "message": {"role": "user", "content": text}}))
    }

    fn reply(self, model: &str, [input, read, written]: [u64; 3], block: Value) -> Self {
        let usage = json!({"input_tokens": input, "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written, "output_tokens": 10});
        let message = json!({"id": self.next_id(), "role": "assistant", "model": model,
            "content": [block], "stop_reason": "end_turn", "usage": usage});
        self.record(json!({"type": "assistant", "message": message}))
    }

    /// `prompt` is the uncached input, the cache read and the cache write.
    fn answer(self, model: &str, prompt: [u64; 3]) -> Self {
        self.reply(model, prompt, json!({"type": "text", "text": "Done."}))
    }

    fn tool(self, context: u64, name: &str, file: &str, result: Result<&str, &str>) -> Self {
        let id = self.next_id();
        let call =
            json!({"type": "tool_use", "id": id, "name": name, "input": {"file_path": file}});
        let (Ok(text) | Err(text)) = result;
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": text,
            "is_error": result.is_err()});
        self.reply("m", [context, 0, 0], call)
            .record(json!({"type": "user", "message": {"role": "user", "content": [result]}}))
    }

    fn compaction(self) -> Self {
        self.record(json!({"type": "system", "subtype": "compact_boundary",
            "compactMetadata": {"trigger": "auto"}}))
    }
}

fn home_of(transcripts: impl IntoIterator<Item = Transcript>) -> TempDir {
    let home = scratch();
    for Transcript { id, lines, .. } in transcripts {
        write(&home.path().join(format!(".claude/projects/-w/{id}.jsonl")), lines.join("\n"));
    }
    home
}
