//! Finds rules for the present findings, and tries them.

use std::collections::BTreeSet;

use typed_index_collections::TiSlice;

use super::file::{Rename, Repairs};
use super::propose::{Offer, Proposal, propose, widen};
use crate::analysis::{Aggregator, Totals};
use crate::drift::expected::Expected;
use crate::drift::observer::{DriftScan, scan};
use crate::index::HarnessIndex;
use crate::scan::Reader;
use crate::user_file::UserFileError;

/// The scan does not look below a renamed key, so a rename within one takes another round.
const MAX_ROUNDS: usize = 5;

const AMBIGUOUS: &str = "the rename is ambiguous";
const UNCONFIRMED: &str = "the key may be a new one, and the harness's own figures do not tell";
const DISAGREES: &str = "with it, the counts differ from the harness's own figures";
const TOO_OLD: &str = "the adapter's library is too old to apply rules";

pub struct RepairSearch {
    pub added: Vec<Rename>,
    pub offered: Vec<Offer>,
    /// The user's rules with those that were added.
    pub repairs: Repairs,
    /// What a scan finds with them.
    pub remaining: DriftScan,
    pub before: Totals,
    pub after: Totals,
}

pub fn search(
    reader: &mut Reader<'_>,
    expectations: &TiSlice<HarnessIndex, Expected>,
    stored: &Repairs,
) -> Result<RepairSearch, UserFileError> {
    let harnesses = reader.harnesses.clone();
    let mut trials = Trials { reader, expectations, stored };
    let mut best = trials.with(Vec::new())?;
    let before = best.totals.clone();
    let mut offered = Vec::new();
    for (index, harness) in harnesses.iter_enumerated() {
        let mut proposal = trials.propose(&best, index);
        if harness.is_built_before_api_1_3() {
            offer(proposal.rules, TOO_OLD, &mut offered);
            continue;
        }
        if !proposal.rules.is_empty() {
            let trial = trials.follow(&best, index, proposal.rules)?;
            if trials.disagrees(&trial, index) {
                offer(trial.rules.into_iter().skip(best.rules.len()), DISAGREES, &mut offered);
                offer(proposal.ambiguous, AMBIGUOUS, &mut offered);
                continue;
            }
            best = trial;
            proposal = trials.propose(&best, index);
        }
        if !proposal.doubtful.is_empty() {
            let trial = trials.follow(&best, index, proposal.doubtful.clone())?;
            if trial.confirms(&best, index) && !trials.disagrees(&trial, index) {
                best = trial;
            } else {
                offer(proposal.doubtful, UNCONFIRMED, &mut offered);
            }
        }
        offer(proposal.ambiguous, AMBIGUOUS, &mut offered);
    }
    let Trial { rules: added, scan: remaining, totals: after } = best;
    Ok(RepairSearch { repairs: stored.with(&added)?, added, offered, remaining, before, after })
}

fn offer(rules: impl IntoIterator<Item = Rename>, reason: &str, offered: &mut Vec<Offer>) {
    offered.extend(rules.into_iter().map(|rule| Offer { rule, reason: reason.into() }));
}

/// What the transcripts come to with these rules added to the user's.
struct Trial {
    rules: Vec<Rename>,
    scan: DriftScan,
    totals: Totals,
}

impl Trial {
    /// Whether it has found tokens that `earlier` lacks, and the harness's own figures have too.
    fn confirms(&self, earlier: &Self, harness: HarnessIndex) -> bool {
        self.totals.counts.usage.total() != earlier.totals.counts.usage.total()
            && self.agreeing_calls(harness) > earlier.agreeing_calls(harness)
    }

    fn agreeing_calls(&self, harness: HarnessIndex) -> u64 {
        self.scan.audits.get(&harness).map_or(0, |audit| audit.calls.agreeing)
    }
}

struct Trials<'t, 'h> {
    reader: &'t mut Reader<'h>,
    expectations: &'t TiSlice<HarnessIndex, Expected>,
    stored: &'t Repairs,
}

impl Trials<'_, '_> {
    fn with(&mut self, rules: Vec<Rename>) -> Result<Trial, UserFileError> {
        self.reader.options.repairs = self.stored.with(&rules)?.compile(&self.reader.harnesses)?;
        let (aggregator, outcome) = self.reader.read_totals(|| Aggregator::new(None).only_for(&[]));
        let totals = aggregator.totals(&outcome);
        Ok(Trial { rules, scan: scan(self.reader, self.expectations), totals })
    }

    /// Tries `first` after the rules of `start`, and then the rules that this brings to light.
    fn follow(
        &mut self,
        start: &Trial,
        harness: HarnessIndex,
        first: BTreeSet<Rename>,
    ) -> Result<Trial, UserFileError> {
        let mut trial = self.with(start.rules.iter().cloned().chain(first).collect())?;
        for _ in 1..MAX_ROUNDS {
            let further = self.propose(&trial, harness).rules;
            if further.is_empty() {
                break;
            }
            trial = self.with(trial.rules.into_iter().chain(further).collect())?;
        }
        Ok(trial)
    }

    /// New rules for what `trial` still finds.
    fn propose(&self, trial: &Trial, harness: HarnessIndex) -> Proposal {
        let id = self.reader.harnesses[harness].id();
        let findings: Vec<_> = trial.scan.findings.iter().filter(|it| it.harness == id).collect();
        let mut proposal = propose(&findings, self.expectations[harness].baseline.as_ref());
        proposal.rules.extend(widen(&trial.rules, &findings));
        proposal.rules.retain(|rule| !self.stored.has(rule) && !trial.rules.contains(rule));
        proposal
    }

    /// Whether the audit fails in a source that a rule has changed. What fails in other sources is
    /// no fault of the rules.
    fn disagrees(&self, trial: &Trial, harness: HarnessIndex) -> bool {
        trial.scan.outcome.accounts.iter().any(|account| {
            self.reader.plan.sources[account.source].harness == harness
                && account.repaired_records > 0
                && !account.findings.is_empty()
        })
    }
}
