//! The rows of `stats --format csv`.

use std::io;

use harnesslens_core::analysis::{Dimension, Group, Totals};
use harnesslens_core::scan::{Outcome, Reader};

use crate::output::{Out, csv, name_of};

pub fn print_totals(totals: &Totals, out: &mut Out) -> io::Result<()> {
    let last = vec![Some(totals.partial.to_string())];
    let row = csv::Row { labels: Vec::new(), counts: &totals.counts, last };
    csv::write(out, [], [row], &["partial"])
}

/// A session's row ends with its harness and its first file, by which runs are matched to tasks.
pub fn print_groups(
    by: &[Dimension],
    groups: &[Group],
    reader: &Reader<'_>,
    outcome: &Outcome,
    out: &mut Out,
) -> io::Result<()> {
    let has_harness = by.contains(&Dimension::Harness);
    let last_names: &[&str] = match by.contains(&Dimension::Session) {
        true if has_harness => &["partial", "path"],
        true => &["partial", "harness", "path"],
        false => &["partial"],
    };
    let files = outcome.files_by_session();
    let mut rows = Vec::new();
    for group in groups {
        let labels = by.iter().map(|dimension| group.labels[dimension].clone()).collect();
        let mut last = vec![Some(outcome.report.partial.to_string())];
        if let Some(session) = group.session {
            if !has_harness {
                last.push(Some(reader.harnesses[outcome.table[session].harness].id().to_owned()));
            }
            let first_file = files.get(&session).and_then(|paths| paths.first());
            last.push(first_file.map(|path| reader.plan.shown(path)));
        }
        rows.push(csv::Row { labels, counts: &group.counts, last });
    }
    csv::write(out, by.iter().map(name_of), rows, last_names)
}
