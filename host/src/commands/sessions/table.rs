//! The list of sessions, for the terminal.

use std::io;

use harnesslens_core::analysis::{Cost, SessionSummary};
use harnesslens_core::select::Zone;

use super::order::SortKey;
use crate::output::short_ids::ShortIds;
use crate::output::table::Column::{Figure, Name, Path, Spare, Whole};
use crate::output::table::{Cell, Column, Table, cells};
use crate::output::units::{self, or_dash};
use crate::output::{Out, cost};

/// On a terminal that is narrower than this, a title takes the place of the workspace.
const WIDTH_FOR_BOTH: usize = 120;

pub struct Listing<'a> {
    pub sessions: &'a [SessionSummary],
    pub ids: ShortIds<'a>,
    pub total: &'a Cost,
    pub sort: SortKey,
    pub has_titles: bool,
    pub zone: &'a Zone,
}

impl Listing<'_> {
    pub fn print(&self, out: &mut Out) -> io::Result<()> {
        let is_narrow = out.fits_tables && out.width < WIDTH_FOR_BOTH;
        let has_room = !(self.has_titles && is_narrow);
        let by_failures = self.sort == SortKey::Failures;
        // Each with whether it is shown. The one that is sorted by always is.
        let columns: [(&str, Column, bool); 10] = [
            ("Session", Whole, true),
            ("Harness", Whole, has_room),
            ("Started", Whole, true),
            ("Tokens", Figure, true),
            ("Cost", Figure, true),
            ("Duration", Figure, self.sort == SortKey::Duration),
            ("Calls", Spare, has_room),
            ("Failed", if by_failures { Figure } else { Spare }, has_room || by_failures),
            ("Workspace", Path, has_room),
            ("Title", Name, self.has_titles),
        ];
        let shown = columns.iter().filter(|(.., is_shown)| *is_shown);
        let mut table = Table::new(shown.map(|&(title, column, _)| (title, column)));
        let any_partial = self.sessions.iter().any(|session| session.totals.partial);
        for session in self.sessions {
            let cells = self.cells(session, any_partial, out.fits_tables).into_iter().zip(&columns);
            table.row(cells.filter(|(_, (.., is_shown))| *is_shown).map(|(cell, _)| cell));
        }
        table.print(out)?;
        out.line("")?;
        let partial = if any_partial { " * Partial." } else { "" };
        let count = units::counted(self.sessions.len() as u64, "session");
        out.line(format_args!("{count}.{partial} `harnesslens show SESSION` opens one."))
    }

    fn cells(&self, session: &SessionSummary, any_partial: bool, is_short: bool) -> Vec<Cell> {
        let counts = &session.totals.counts;
        let mark = match (session.totals.partial, any_partial) {
            (true, _) => "*",
            (false, true) => " ",
            (false, false) => "",
        };
        let format_count = if is_short { units::rounded } else { units::exact };
        cells![
            if is_short { self.ids.of(&session.session_id) } else { &session.session_id },
            session.harness.as_str(),
            units::minute(session.started, self.zone),
            or_dash(counts.usage.total().map(format_count)) + mark,
            cost::cell(&counts.cost, self.total),
            or_dash(session.totals.wall_time_ms.map(units::duration)),
            counts.model_calls,
            counts.failed_tool_calls,
            or_dash(session.workspace.as_deref()),
            or_dash(session.title.as_deref()),
        ]
    }
}
