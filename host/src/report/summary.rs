//! Words the diagnostics in a few lines.

use super::Diagnostic;
use crate::output::units::exact;

/// A command may add a note of its own, and standard error is to have five lines at most.
const MOST_LINES: usize = 4;

/// The gravest of `diagnostics`, one of each kind before a second of any, and a count of the rest.
pub fn summary(diagnostics: &[Diagnostic]) -> Vec<String> {
    if diagnostics.len() <= MOST_LINES {
        return diagnostics.iter().map(ToString::to_string).collect();
    }
    let kinds = diagnostics.chunk_by(|a, b| a.code == b.code);
    let mut shown: Vec<_> = kinds.flat_map(|kind| kind.iter().enumerate()).collect();
    shown.sort_by_key(|&(rank, diagnostic)| (rank, diagnostic.code));
    let mut rest = shown.split_off(MOST_LINES - 1);
    shown.sort_by_key(|&(rank, diagnostic)| (diagnostic.code, rank));
    rest.sort_by_key(|(_, diagnostic)| diagnostic.code);

    let mut counts = Vec::new();
    for kind in rest.chunk_by(|(_, a), (_, b)| a.code == b.code) {
        let count = kind.iter().map(|(_, diagnostic)| diagnostic.count).sum();
        counts.push(format!("{} {}", exact(count), crate::output::name_of(kind[0].1.code)));
    }
    let mut lines: Vec<_> = shown.iter().map(|(_, diagnostic)| diagnostic.to_string()).collect();
    lines.push(format!("Also: {}. --verbose lists them.", counts.join(", ")));
    lines
}
