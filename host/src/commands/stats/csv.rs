//! The rows of `stats --format csv`.

use std::io;

use harnesslens_core::analysis::{Counts, Dimension, Group};

use crate::output::{Out, csv, name_of};

pub fn print_totals(counts: &Counts, out: &mut Out) -> io::Result<()> {
    csv::write(out, [], [(Vec::new(), counts)])
}

pub fn print_groups(by: &[Dimension], groups: &[Group], out: &mut Out) -> io::Result<()> {
    let mut rows = Vec::new();
    for group in groups {
        let labels = by.iter().map(|dimension| group.labels[dimension].clone()).collect();
        rows.push((labels, &group.counts));
    }
    csv::write(out, by.iter().map(name_of), rows)
}
