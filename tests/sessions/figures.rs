//! The figures that add up, so that results can be compared however they are split.

use std::iter::Sum;

use serde_json::Value;

const COUNTS: [&str; 5] =
    ["human_prompts", "model_calls", "tool_calls", "failed_tool_calls", "compactions"];
pub const LANES: [&str; 4] = ["input", "output", "cache_read", "cache_creation"];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Figures {
    counts: [u64; 5],
    lanes: [u64; 4],
}

impl Figures {
    /// Of the totals, a group or a session.
    pub fn of(row: &Value) -> Self {
        Self {
            counts: COUNTS.map(|name| number(&row[name])),
            lanes: LANES.map(|lane| number(&row["usage"][lane])),
        }
    }

    /// What one event adds.
    pub fn of_event(event: &Value) -> Self {
        let is = |kind: &str| event["kind"] == kind;
        let counts = [
            event["origin"] == "human" && (is("user_message") || is("system")),
            is("model_response"),
            is("tool_call"),
            is("tool_result") && event["status"] == "failed",
            is("compaction"),
        ];
        Self { counts: counts.map(u64::from), ..Self::of(event) }
    }
}

impl Sum for Figures {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            counts: std::array::from_fn(|at| sum.counts[at] + part.counts[at]),
            lanes: std::array::from_fn(|at| sum.lanes[at] + part.lanes[at]),
        })
    }
}

/// A figure, with one that is not recorded taken as 0.
pub fn number(figure: &Value) -> u64 {
    figure.as_u64().unwrap_or(0)
}

#[track_caller]
pub fn list(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

/// The string under `key` in each of `rows` that has one.
pub fn column<'a>(rows: &'a [Value], key: &str) -> Vec<&'a str> {
    rows.iter().filter_map(|row| row[key].as_str()).collect()
}
