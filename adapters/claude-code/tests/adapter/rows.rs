//! Rows for the cases that are too small for a fixture.

use serde_json::{Value, json};

pub fn user(uuid: &str, content: impl Into<Value>) -> Value {
    json!({"type": "user", "uuid": uuid, "parentUuid": "earlier", "message": {"content": content.into()}})
}

pub fn result(uuid: &str, call: &str) -> Value {
    user(uuid, json!([{"type": "tool_result", "tool_use_id": call, "content": "ok"}]))
}

/// A whole reply with 50 output tokens.
pub fn reply(uuid: &str, id: &str, input: u64) -> Value {
    let usage = json!({"input_tokens": input, "output_tokens": 50});
    let content = [json!({"type": "text", "text": "Done."})];
    let message = json!({"id": id, "content": content, "stop_reason": "end_turn", "usage": usage});
    json!({"type": "assistant", "uuid": uuid, "message": message})
}

/// `row` with a value set at each dotted path.
pub fn with(mut row: Value, values: Value) -> Value {
    for (path, value) in values.as_object().unwrap() {
        let mut part = &mut row;
        for key in path.split('.') {
            part = &mut part[key];
        }
        *part = value.clone();
    }
    row
}

/// `rows` as JSON Lines.
pub fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}
