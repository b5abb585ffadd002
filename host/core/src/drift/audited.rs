//! Adds up the audits of a harness's sources.

use std::collections::BTreeMap;

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::Serialize;
use typed_index_collections::TiSlice;

use crate::index::{HarnessIndex, SourceIndex};
use crate::scan::Outcome;

/// How far the counts could be checked against the harness's own figures.
#[derive(Debug, Clone, Copy, Default, Serialize, JsonSchema)]
pub struct Audit {
    pub calls: Audited,
    pub sessions: Audited,
    /// What the harness has added up beyond the calls that it has recorded. That is no finding.
    pub unrecorded_tokens: u64,
}

#[derive(Debug, Clone, Copy, Default, Serialize, JsonSchema)]
pub struct Audited {
    pub total: u64,
    /// Those for which the harness states a figure of its own.
    pub audited: u64,
    pub agreeing: u64,
}

pub(super) fn add_up(
    outcome: &Outcome,
    selected: &TiSlice<SourceIndex, bool>,
) -> BTreeMap<HarnessIndex, Audit> {
    let mut audits = BTreeMap::<_, Audit>::new();
    let mut agreeing = HashMap::default();
    for account in outcome.accounts.iter().filter(|account| selected[account.source]) {
        let Some(source) = &account.audit else { continue };
        let Some(&(session, _)) = source.sessions.first() else { continue };
        let audit = audits.entry(outcome.table[session].harness).or_default();
        audit.calls.audited += source.calls;
        audit.calls.agreeing += source.calls - source.disagreeing_calls;
        audit.unrecorded_tokens = audit.unrecorded_tokens.saturating_add(source.unrecorded_tokens);
        for &(session, agrees) in &source.sessions {
            *agreeing.entry(session).or_insert(true) &= agrees;
        }
    }
    for index in outcome.table.newest_first() {
        let session = &outcome.table[index];
        let audit = audits.entry(session.harness).or_default();
        audit.calls.total += session.model_calls;
        audit.sessions.total += 1;
        if let Some(&agrees) = agreeing.get(&index) {
            audit.sessions.audited += 1;
            audit.sessions.agreeing += u64::from(agrees);
        }
    }
    audits
}
