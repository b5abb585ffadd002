//! `stats --by`, for the terminal.

use std::io;

use harnesslens_core::analysis::{Cost, Counts, Dimension, Group};

use crate::output::table::Column::{Figure, Spare};
use crate::output::table::{Cell, Column, Table, cells};
use crate::output::{Out, cost, name_of, units};

pub fn print(by: &[Dimension], groups: &[Group], totals: &Counts, out: &mut Out) -> io::Result<()> {
    let layout = Layout::new(by);
    let mut columns: Vec<_> = by.iter().copied().map(label_column).collect();
    for (title, column) in layout.columns() {
        columns.push((title.to_owned(), column));
    }
    let mut table = Table::new(columns);
    for group in groups {
        if layout.is_blank(&group.counts) {
            continue;
        }
        let mut row = Vec::new();
        for dimension in by {
            row.push(Cell::from(group.labels[dimension].as_deref().unwrap_or("(none)")));
        }
        row.extend(layout.cells(&group.counts, &totals.cost));
        table.row(row);
    }
    let mut total_row = cells!["Total"];
    total_row.resize_with(by.len(), || Cell::from(""));
    total_row.extend(layout.cells(totals, &totals.cost));
    table.row(total_row);
    table.print(out)
}

fn label_column(dimension: Dimension) -> (String, Column) {
    let name = name_of(dimension);
    let title = name[..1].to_uppercase() + &name[1..];
    let column = match dimension {
        Dimension::Workspace | Dimension::Repository => Column::Path,
        _ if dimension.is_time() => Column::Whole,
        _ => Column::Name,
    };
    (title, column)
}

/// The figures that a table of groups shows, as far as there is room. JSON and CSV have them all.
#[derive(Clone, Copy)]
enum Layout {
    Tools,
    /// Prompts and tool calls have no model, so they are left out.
    Models,
    Everything,
}

impl Layout {
    fn new(by: &[Dimension]) -> Self {
        if by.contains(&Dimension::Tool) {
            Self::Tools
        } else if by.contains(&Dimension::Model) {
            Self::Models
        } else {
            Self::Everything
        }
    }

    fn columns(self) -> Vec<(&'static str, Column)> {
        let (always, if_room): (&[_], &[_]) = match self {
            Self::Tools => (&["Calls", "Failed", "Time", "Results"], &["Tokens", "Cost"]),
            Self::Models => {
                (&["Tokens", "Cost"], &["Calls", "Input", "Output", "Cache read", "Cache write"])
            }
            Self::Everything => (
                &["Tokens", "Cost"],
                &["Calls", "Input", "Output", "Cache read", "Cache write", "Prompts", "Tools"],
            ),
        };
        let always = always.iter().map(|&title| (title, Figure));
        always.chain(if_room.iter().map(|&title| (title, Spare))).collect()
    }

    fn cells(self, counts: &Counts, total: &Cost) -> Vec<Cell> {
        let [input, output, read, write] = counts.usage.additive();
        let tokens = counts.usage.total();
        let cost = cost::cell(&counts.cost, total);
        match self {
            Self::Tools => cells![
                counts.tool_calls,
                counts.failed_tool_calls,
                units::or_dash(counts.tool_time_ms.map(units::duration)),
                units::or_dash(counts.tool_result_bytes.map(units::bytes)),
                tokens,
                cost,
            ],
            Self::Models => cells![tokens, cost, counts.model_calls, input, output, read, write],
            Self::Everything => cells![
                tokens,
                cost,
                counts.model_calls,
                input,
                output,
                read,
                write,
                counts.human_prompts,
                counts.tool_calls,
            ],
        }
    }

    /// Whether a row would show only dashes.
    fn is_blank(self, counts: &Counts) -> bool {
        matches!(self, Self::Models)
            && counts.model_calls == Some(0)
            && counts.usage.total().is_none()
    }
}
