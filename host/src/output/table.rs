//! Tables that fit the terminal: first by shortening long names, then by rounding counts.

use std::io;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Out, printable, units};

const GAP: usize = 2;
/// Counts are rounded rather than cut a name shorter than this.
const READABLE_WIDTH: usize = 18;

/// How a column is laid out, and what gives way when the table is too wide.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    /// Text that is never cut.
    Whole,
    /// Text that may lose its end.
    Name,
    /// Text that may lose its start.
    Path,
    /// Aligned to the right.
    Figure,
}

pub enum Cell {
    Text(String),
    Count(Option<u64>),
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<u64> for Cell {
    fn from(count: u64) -> Self {
        Self::Count(Some(count))
    }
}

impl From<Option<u64>> for Cell {
    fn from(count: Option<u64>) -> Self {
        Self::Count(count)
    }
}

/// A row's cells, from values of mixed types.
macro_rules! cells {
    ($($cell:expr),* $(,)?) => { vec![$($crate::output::table::Cell::from($cell)),*] };
}
pub(crate) use cells;

pub struct Table {
    columns: Vec<Column>,
    /// The first is the header.
    rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn new<T: Into<String>>(columns: impl IntoIterator<Item = (T, Column)>) -> Self {
        let (header, columns) =
            columns.into_iter().map(|(title, column)| (Cell::Text(title.into()), column)).unzip();
        Self { columns, rows: vec![header] }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.rows.push(cells.into_iter().collect());
    }

    pub fn print(&self, out: &mut Out) -> io::Result<()> {
        let mut lines = self.lines(out.width).into_iter();
        lines.next().map_or(Ok(()), |header| out.heading(header))?;
        lines.try_for_each(|line| out.line(line))
    }

    fn lines(&self, room: usize) -> Vec<String> {
        let exact = self.texts(units::exact);
        let (texts, widths) = match self.widths(&exact, room, READABLE_WIDTH) {
            (widths, true) => (exact, widths),
            _ => {
                let rounded = self.texts(units::rounded);
                let (widths, _) = self.widths(&rounded, room, READABLE_WIDTH / 3);
                (rounded, widths)
            }
        };
        let line = |row: Vec<String>| {
            let cells = row.iter().zip(&self.columns).zip(&widths);
            let cells: Vec<_> =
                cells.map(|((text, &column), &width)| fit(text, column, width)).collect();
            cells.join(&" ".repeat(GAP))
        };
        texts.into_iter().map(line).collect()
    }

    fn texts(&self, count: fn(u64) -> String) -> Vec<Vec<String>> {
        let text = |cell: &Cell| match cell {
            Cell::Text(text) => printable(text).into_owned(),
            Cell::Count(value) => units::or_dash(value.map(count)),
        };
        self.rows.iter().map(|row| row.iter().map(text).collect()).collect()
    }

    /// Narrows the widest text column, to no less than `least`, and says whether that made it fit.
    fn widths(&self, texts: &[Vec<String>], room: usize, least: usize) -> (Vec<usize>, bool) {
        let widest = |column: usize| {
            texts.iter().filter_map(|row| row.get(column)).map(|text| text.width()).max()
        };
        let mut widths: Vec<_> =
            (0..self.columns.len()).map(|column| widest(column).unwrap_or(0).min(room)).collect();
        while widths.iter().map(|width| width + GAP).sum::<usize>() > room + GAP {
            let gives_way = |(column, width): &(&Column, &mut usize)| {
                matches!(column, Column::Name | Column::Path) && **width > least
            };
            match self
                .columns
                .iter()
                .zip(&mut widths)
                .filter(gives_way)
                .max_by_key(|(_, width)| **width)
            {
                Some((_, width)) => *width -= 1,
                None => return (widths, false),
            }
        }
        (widths, true)
    }
}

fn fit(text: &str, column: Column, width: usize) -> String {
    let text = match column {
        Column::Name => shortened(text, width),
        Column::Path => {
            shortened(&text.chars().rev().collect::<String>(), width).chars().rev().collect()
        }
        Column::Whole | Column::Figure => text.to_owned(),
    };
    let padding = " ".repeat(width.saturating_sub(text.width()));
    if column == Column::Figure { padding + &text } else { text + &padding }
}

/// `text`, or its start and an ellipsis, in `width` columns.
pub fn shortened(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 1;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used <= width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(room: usize) -> Vec<String> {
        let mut table = Table::new([("path", Column::Path), ("n", Column::Figure)]);
        table.row(cells!["/home/dev/projects/店/api", 1_234_567]);
        table.row(cells!["a\u{1b}b", None]);
        table.lines(room).split_off(1)
    }

    #[test]
    fn names_give_way_before_counts_are_rounded() {
        assert_eq!(
            lines(36),
            ["/home/dev/projects/店/api  1,234,567", r"a\u{1b}b                           -"]
        );
        assert_eq!(lines(29)[0], "…v/projects/店/api  1,234,567");
        assert_eq!(lines(20)[0], "…jects/店/api  1.23M");
    }
}
