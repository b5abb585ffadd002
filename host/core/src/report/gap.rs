//! What sound transcripts show that they lack.

use harnesslens_adapter_api::Lack;
use schemars::JsonSchema;
use serde::Serialize;

use crate::wording::{counted, exact};

/// Something that a sound transcript shows to have happened, and does not record.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Gap {
    /// The id of the adapter that found it.
    pub harness: Option<String>,
    /// What is not recorded.
    pub what: String,
    /// With `lacks`, the model calls that are affected. Without, how often it occurs.
    pub count: u64,
    /// What those calls lack.
    #[serde(skip_serializing_if = "Option::is_none")]
    lacks: Option<Lacks>,
    /// With `lacks`, all the model calls of this harness that are counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    model_calls: Option<u64>,
    /// All of this as a sentence, for people.
    pub message: String,
}

/// The part of a model call that is not recorded. Later releases may add values.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Lacks {
    /// Its output count is absent or too low.
    Output,
    /// Its input and cache counts are absent.
    Input,
    /// Its token counts are absent.
    Usage,
    /// It is in no figure, not even in `model_calls`.
    Call,
}

impl Gap {
    pub(crate) fn new(harness: Option<String>, what: String, count: u64) -> Self {
        let message = match &harness {
            Some(harness) => format!("{harness} did not record {what} ({})", exact(count)),
            None => what.clone(),
        };
        Self { harness, what, count, lacks: None, model_calls: None, message }
    }

    /// A gap in `count` of the `model_calls` of `harness`.
    pub(crate) fn in_calls(
        harness: &str,
        what: &str,
        lack: Lack,
        count: u64,
        model_calls: u64,
    ) -> Self {
        let share = format!("{} of {}", exact(count), counted(model_calls, "call"));
        let (lacks, effect) = match lack {
            Lack::Output => (Lacks::Output, format!("output is too low for {share}")),
            Lack::Input => (Lacks::Input, format!("input and cache are missing for {share}")),
            Lack::Call => {
                (Lacks::Call, format!("the figures leave out {}", counted(count, "call")))
            }
            _ => (Lacks::Usage, format!("tokens are missing for {share}")),
        };
        Self {
            harness: Some(harness.into()),
            what: what.into(),
            count,
            lacks: Some(lacks),
            model_calls: Some(model_calls),
            message: format!("{harness}: {effect} (not recorded: {what})"),
        }
    }
}
