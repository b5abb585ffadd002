//! The rows of `stats --format csv`.

use std::io;

use harnesslens_core::analysis::{Dimension, Group, Totals};

use crate::output::{Out, csv, name_of};

pub fn print_totals(totals: &Totals, out: &mut Out) -> io::Result<()> {
    let last = Some(totals.partial.to_string());
    csv::write(
        out,
        [],
        [csv::Row { labels: Vec::new(), counts: &totals.counts, last }],
        Some("partial"),
    )
}

pub fn print_groups(
    by: &[Dimension],
    groups: &[Group],
    partial: bool,
    out: &mut Out,
) -> io::Result<()> {
    let mut rows = Vec::new();
    for group in groups {
        let labels = by.iter().map(|dimension| group.labels[dimension].clone()).collect();
        rows.push(csv::Row { labels, counts: &group.counts, last: Some(partial.to_string()) });
    }
    csv::write(out, by.iter().map(name_of), rows, Some("partial"))
}
