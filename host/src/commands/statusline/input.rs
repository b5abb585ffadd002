//! What a harness passes to its status-line command.

use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;

use harnesslens_adapter_api::Usage;
use harnesslens_core::privacy;
use serde_json::{Deserializer, Value};

/// Harnesses send about a kilobyte.
const MAX_BYTES: u64 = 1 << 20;

/// Any part may be absent or of another type, and is then left out.
#[derive(Debug, Default)]
pub struct Input {
    pub session_id: Option<String>,
    pub transcript: Option<PathBuf>,
    pub model: Option<String>,
    pub recorded_usd: Option<f64>,
    pub context_percent: Option<f64>,
    /// The prompt of the latest call.
    pub latest_call: Usage,
}

impl Input {
    pub fn from_stdin() -> Self {
        let mut bytes = Vec::new();
        if !io::stdin().is_terminal() {
            // What was read before an error is still used.
            let _ = io::stdin().take(MAX_BYTES).read_to_end(&mut bytes);
        }
        let json = String::from_utf8_lossy(&bytes);
        let values = Deserializer::from_str(json.trim_start_matches('\u{feff}')).into_iter();
        values.map_while(Result::ok).last().map(|json| Self::new(&json)).unwrap_or_default()
    }

    fn new(json: &Value) -> Self {
        let model = &json["model"];
        let model = [&model["display_name"], &model["id"], model].into_iter().find_map(text);
        let context = &json["context_window"];
        let usage = &context["current_usage"];
        let latest_call = Usage::new()
            .input(usage["input_tokens"].as_u64())
            .cache_read(usage["cache_read_input_tokens"].as_u64())
            .cache_creation(usage["cache_creation_input_tokens"].as_u64());
        let window = context["context_window_size"].as_u64();
        Self {
            session_id: text(&json["session_id"]).map(str::to_owned),
            transcript: text(&json["transcript_path"]).map(PathBuf::from),
            model: model.map(privacy::one_line),
            recorded_usd: json["cost"]["total_cost_usd"].as_f64().filter(|&usd| usd > 0.0),
            context_percent: context["used_percentage"]
                .as_f64()
                .filter(|percent| (0.0..1000.0).contains(percent))
                .or(percent(latest_call.prompt(), window)),
            latest_call,
        }
    }
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

pub fn percent(part: Option<u64>, whole: Option<u64>) -> Option<f64> {
    Some(100.0 * part? as f64 / whole.filter(|&whole| whole > 0)? as f64)
}
