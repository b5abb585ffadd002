//! Tables that fit the terminal: by shortening long names, then by rounding counts, and at last by
//! leaving out columns. In a pipe they are whole.

use std::io;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Out, printable, units};

const GAP: usize = 2;
/// Counts are rounded before a name is cut shorter than this.
const READABLE_WIDTH: usize = 18;
/// Spare columns are left out before a name is cut shorter than this.
const SHORT_WIDTH: usize = 12;
/// No name is cut shorter than this.
const LEAST_WIDTH: usize = 6;

/// How a column is laid out, and how it is cut when the table is too wide.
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
    /// A figure that is left out if there is no room for it. The last goes first.
    Spare,
}

pub enum Cell {
    Text(String),
    Count(Option<u64>),
}

impl Cell {
    fn text(&self, format_count: fn(u64) -> String) -> String {
        match self {
            Self::Text(text) => printable(text).into_owned(),
            Self::Count(count) => units::or_dash(count.map(format_count)),
        }
    }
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
        let mut header = Vec::new();
        let mut layouts = Vec::new();
        for (title, column) in columns {
            header.push(Cell::Text(title.into()));
            layouts.push(column);
        }
        Self { columns: layouts, rows: vec![header] }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.rows.push(cells.into_iter().collect());
    }

    pub fn print(mut self, out: &mut Out) -> io::Result<()> {
        let room = if out.fits_tables { out.width } else { usize::MAX };
        self.drop_spare_columns(room);
        let lines = self.lines(room);
        out.heading(&lines[0])?;
        for line in &lines[1..] {
            out.line(line)?;
        }
        Ok(())
    }

    fn drop_spare_columns(&mut self, room: usize) {
        while let Some(last) = self.columns.iter().rposition(|&column| column == Column::Spare)
            && is_too_wide(&self.widths(&self.texts(units::rounded), room, SHORT_WIDTH), room)
        {
            self.columns.remove(last);
            for row in &mut self.rows {
                row.remove(last);
            }
        }
    }

    fn lines(&self, room: usize) -> Vec<String> {
        let mut texts = self.texts(units::exact);
        let mut widths = self.widths(&texts, room, READABLE_WIDTH);
        if is_too_wide(&widths, room) {
            texts = self.texts(units::rounded);
            widths = self.widths(&texts, room, LEAST_WIDTH);
        }
        texts.iter().map(|row| self.line(row, &widths)).collect()
    }

    fn line(&self, row: &[String], widths: &[usize]) -> String {
        let mut cells = Vec::new();
        for ((text, &column), &width) in row.iter().zip(&self.columns).zip(widths) {
            cells.push(fit(text, column, width));
        }
        cells.join(&" ".repeat(GAP))
    }

    fn texts(&self, format_count: fn(u64) -> String) -> Vec<Vec<String>> {
        let mut texts = Vec::new();
        for row in &self.rows {
            texts.push(row.iter().map(|cell| cell.text(format_count)).collect());
        }
        texts
    }

    /// The width of each column. The widest names are narrowed until the table fits in `room`, or
    /// until none is wider than `least`.
    fn widths(&self, texts: &[Vec<String>], room: usize, least: usize) -> Vec<usize> {
        let mut widths = vec![0; self.columns.len()];
        for row in texts {
            for (width, text) in widths.iter_mut().zip(row) {
                *width = text.width().max(*width).min(room);
            }
        }
        while is_too_wide(&widths, room) {
            let widest = (0..widths.len())
                .filter(|&index| matches!(self.columns[index], Column::Name | Column::Path))
                .max_by_key(|&index| widths[index]);
            match widest {
                Some(index) if widths[index] > least => widths[index] -= 1,
                _ => break,
            }
        }
        widths
    }
}

fn is_too_wide(widths: &[usize], room: usize) -> bool {
    let gaps = GAP * widths.len().saturating_sub(1);
    widths.iter().sum::<usize>() + gaps > room
}

fn reversed(text: &str) -> String {
    text.chars().rev().collect()
}

/// `text`, cut or padded to `width`.
fn fit(text: &str, column: Column, width: usize) -> String {
    let text = match column {
        Column::Name => shortened(text, width),
        Column::Path => reversed(&shortened(&reversed(text), width)),
        Column::Whole | Column::Figure | Column::Spare => text.to_owned(),
    };
    let padding = " ".repeat(width.saturating_sub(text.width()));
    if matches!(column, Column::Figure | Column::Spare) { padding + &text } else { text + &padding }
}

/// `text`, or its start and an ellipsis, in `width` columns.
pub fn shortened(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut start = String::new();
    let mut used = 0;
    for character in text.chars() {
        used += character.width().unwrap_or(0);
        // The last column is for the ellipsis.
        if used >= width {
            break;
        }
        start.push(character);
    }
    start + "…"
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
