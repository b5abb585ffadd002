//! Rows that add tokens to a call after it has been emitted.

use harnesslens_adapter_api::{Key, Usage};

/// How many calls back a late row is still matched to its call.
pub(crate) const REMEMBERED_CALLS: usize = 64;

/// Raises what was `reported` for `call` to the counts of a `late` row. Returns the added tokens,
/// if there are any, and the key of their report.
pub(crate) fn grow(call: Key, reported: &mut Usage, late: Usage) -> Option<(Key, Usage)> {
    let whole = reported.max(late);
    let growth = whole.minus(*reported);
    if growth.total()? == 0 {
        return None;
    }
    *reported = whole;
    Some((call.nth(whole.total()?), growth))
}
