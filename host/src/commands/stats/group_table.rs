//! `stats --by`, for the terminal.

use std::io;

use harnesslens_core::analysis::{Counts, Dimension, Group};

use crate::output::table::{Cell, Column, Table, cells};
use crate::output::{Out, name_of, units};

pub fn print(by: &[Dimension], groups: &[Group], totals: &Counts, out: &mut Out) -> io::Result<()> {
    let layout = Layout::new(by);
    let mut columns: Vec<_> = by.iter().copied().map(label_column).collect();
    for &title in layout.titles() {
        columns.push((title.to_owned(), Column::Figure));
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
        row.extend(layout.cells(&group.counts));
        table.row(row);
    }
    let mut total_row = cells!["Total"];
    total_row.resize_with(by.len(), || Cell::from(""));
    total_row.extend(layout.cells(totals));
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

/// The figures that a table of groups has room for. JSON and CSV have them all.
#[derive(Clone, Copy)]
enum Layout {
    Tools,
    Tokens,
    Everything,
}

impl Layout {
    fn new(by: &[Dimension]) -> Self {
        if by.contains(&Dimension::Tool) {
            Self::Tools
        } else if by == [Dimension::Model] || by.len() > 1 {
            Self::Tokens
        } else {
            Self::Everything
        }
    }

    fn titles(self) -> &'static [&'static str] {
        match self {
            Self::Tools => &["Calls", "Failed", "Time", "Results", "Tokens"],
            Self::Tokens => &["Calls", "Input", "Output", "Cache read", "Cache write"],
            Self::Everything => {
                &["Prompts", "Calls", "Tools", "Input", "Output", "Cache read", "Cache write"]
            }
        }
    }

    fn cells(self, counts: &Counts) -> Vec<Cell> {
        let [input, output, read, write] = counts.usage.additive();
        match self {
            Self::Tools => cells![
                counts.tool_calls,
                counts.failed_tool_calls,
                units::or_dash(counts.tool_time_ms.map(units::duration)),
                units::or_dash(counts.tool_result_bytes.map(units::bytes)),
                counts.usage.total(),
            ],
            Self::Tokens => cells![counts.model_calls, input, output, read, write],
            Self::Everything => cells![
                counts.human_prompts,
                counts.model_calls,
                counts.tool_calls,
                input,
                output,
                read,
                write
            ],
        }
    }

    /// Whether a row would show only dashes, as for prompts and tool calls, which have no model.
    fn is_blank(self, counts: &Counts) -> bool {
        matches!(self, Self::Tokens)
            && counts.model_calls == Some(0)
            && counts.usage.total().is_none()
    }
}
