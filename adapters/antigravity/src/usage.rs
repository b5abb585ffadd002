//! Token counts, which only later builds record. They stand among a step's other fields.

use harnesslens_adapter_api::{Record, Sink, Usage, UsageKeys};

use crate::record::Step;

const LANES: &[&str] = &["input_tokens", "output_tokens", "cache_read_tokens"];
const OTHER_NUMBERS: &[&str] = &["step_index", "created_at", "exit_code", "error_code"];

const METERED: UsageKeys = UsageKeys::new("step", &["input_tokens", "output_tokens"])
    .optional(&["cache_read_tokens"])
    .unused(OTHER_NUMBERS);
/// Finds the step whose counts are all there under other names.
const UNMETERED: UsageKeys = UsageKeys::new("step", &[]).optional(LANES).unused(OTHER_NUMBERS);

/// The tokens of a step's call, if it records any. The lanes are already apart.
pub(crate) fn lanes(step: &Step<'_>, record: Record<'_>, out: &mut Sink<'_>) -> Option<Usage> {
    let usage = Usage::new()
        .input(step.input_tokens)
        .output(step.output_tokens)
        .cache_read(step.cache_read_tokens);
    usage.total()?;
    let counts = [usage.input, usage.output, usage.cache_read];
    out.check_usage_if_incomplete(record.at, record.raw(), &METERED, &counts);
    Some(usage)
}

/// Warns if a model call that seems to have no counts has them under other names.
pub(crate) fn check_absent(record: Record<'_>, out: &mut Sink<'_>) {
    out.check_usage(record.at, record.raw(), &UNMETERED);
}
