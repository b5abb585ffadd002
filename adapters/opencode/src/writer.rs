//! Tells which harness wrote a file, so that just one adapter claims it.

use std::path::Path;

use harnesslens_adapter_api::{Peek, json};
use harnesslens_adapter_sqlite::{Tables, text};

use crate::record::HEAD_BYTES;

/// A table that Kilo has had since August 2026. None of its rows is read.
pub const KILO_TABLE: &str = "kilo_board";
/// How the numbers of Kilo's releases begin, apart from its first few.
const KILO_RELEASES: &str = "7.";

/// A harness that writes this format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writer {
    /// OpenCode, or a harness that cannot be told from it.
    OpenCode,
    /// The command line of Kilo Code.
    Kilo,
}

impl Writer {
    pub(crate) fn of_database(tables: &Tables<'_>) -> Self {
        let sql = "SELECT DISTINCT version FROM session";
        let releases = tables.select(&["session.version"], sql, [], |row| text(row, "version"));
        let mut releases = releases.unwrap_or_default().into_iter().flatten();
        let is_kilo = tables.has(KILO_TABLE) || releases.any(|it| it.starts_with(KILO_RELEASES));
        if is_kilo { Self::Kilo } else { Self::OpenCode }
    }

    /// Kilo's first releases have numbers that OpenCode has used too, so there the folder decides.
    pub(crate) fn of_session_file(file: &Path) -> Self {
        let mut peek = Peek::open(file);
        let head = peek.head(HEAD_BYTES);
        let release = json::find_str(&head, &["version"]);
        let is_kilo = release.is_some_and(|it| it.starts_with(KILO_RELEASES))
            || file.ancestors().any(|folder| folder.ends_with("kilo/storage"));
        if is_kilo { Self::Kilo } else { Self::OpenCode }
    }
}
