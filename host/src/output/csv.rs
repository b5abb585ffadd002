//! CSV output that a spreadsheet can open without running anything.

use std::io::{self, Write};

use harnesslens_core::analysis::Counts;

use super::printable;

/// An empty cell means not recorded.
pub struct Row<'a> {
    pub labels: Vec<Option<String>>,
    pub counts: &'a Counts,
    pub last: Vec<Option<String>>,
}

/// Writes the labels, the counts, and then the columns `last_names`.
pub fn write<'a>(
    out: &mut impl Write,
    label_names: impl IntoIterator<Item = String>,
    rows: impl IntoIterator<Item = Row<'a>>,
    last_names: &[&str],
) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    let mut header: Vec<String> = label_names.into_iter().collect();
    for (name, _) in COUNT_COLUMNS {
        header.push(name.to_owned());
    }
    header.extend(OTHER_COLUMNS.map(|(name, _)| name.to_owned()));
    header.extend(last_names.iter().map(|&name| name.to_owned()));
    csv.write_record(header)?;
    for Row { labels, counts, last } in rows {
        let mut record = Vec::new();
        for label in labels {
            record.push(escape_formulas(&label.unwrap_or_default()));
        }
        for (_, get_count) in COUNT_COLUMNS {
            record.push(get_count(counts).map(|count| count.to_string()).unwrap_or_default());
        }
        for (_, get_text) in OTHER_COLUMNS {
            record.push(get_text(counts).unwrap_or_default());
        }
        for label in last {
            record.push(escape_formulas(&label.unwrap_or_default()));
        }
        csv.write_record(record)?;
    }
    out.write_all(&csv.into_inner().map_err(|error| error.into_error())?)
}

type GetCount = fn(&Counts) -> Option<u64>;

const COUNT_COLUMNS: [(&str, GetCount); 16] = [
    ("sessions", |counts| Some(counts.sessions)),
    ("subagents", |counts| counts.subagents),
    ("human_prompts", |counts| Some(counts.human_prompts)),
    ("model_calls", |counts| counts.model_calls),
    ("tool_calls", |counts| Some(counts.tool_calls)),
    ("failed_tool_calls", |counts| Some(counts.failed_tool_calls)),
    ("unanswered_tool_calls", |counts| Some(counts.unanswered_tool_calls)),
    ("orphaned_tool_results", |counts| Some(counts.orphaned_tool_results)),
    ("compactions", |counts| Some(counts.compactions)),
    ("input_tokens", |counts| counts.usage.input),
    ("output_tokens", |counts| counts.usage.output),
    ("cache_read_tokens", |counts| counts.usage.cache_read),
    ("cache_creation_tokens", |counts| counts.usage.cache_creation),
    ("reasoning_tokens", |counts| counts.usage.reasoning),
    ("tool_time_ms", |counts| counts.tool_time_ms),
    ("tool_result_bytes", |counts| counts.tool_result_bytes),
];

type GetText = fn(&Counts) -> Option<String>;

const OTHER_COLUMNS: [(&str, GetText); 5] = [
    ("cache_creation_1h", |counts| Some(counts.usage.cache_creation_1h?.to_string())),
    ("cost_usd", |counts| Some(counts.cost.usd?.to_string())),
    ("unpriced_calls", |counts| Some(counts.cost.unpriced_calls.to_string())),
    ("unpriced_models", |counts| Some(escape_formulas(&counts.cost.unpriced_models.join("|")))),
    ("recorded_usd", |counts| Some(counts.cost.recorded_usd?.to_string())),
];

/// A leading apostrophe keeps a spreadsheet from reading a cell as a formula. Where the list
/// separator is a semicolon, a cell also begins after each of those.
fn escape_formulas(text: &str) -> String {
    let mut parts = Vec::new();
    for part in printable(text).split(';') {
        let is_formula = part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']);
        parts.push(if is_formula { format!("'{part}") } else { part.to_owned() });
    }
    parts.join(";")
}
