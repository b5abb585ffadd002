//! The messages for a run that finds no session.

use harnesslens_core::analysis::Time;
use harnesslens_core::scan::{Outcome, Reader};

use super::{eprint_line, units};

pub const NO_ADAPTER: &str =
    "No adapter is loaded. Give --adapter-dir DIR, or run `harnesslens adapters install`.";
pub const LOOK_ELSEWHERE: &str =
    "Give --<id>-home DIR to look elsewhere, or try `harnesslens stats --demo`.";

pub fn explain(reader: &Reader<'_>, outcome: &Outcome, list_folders: bool) {
    let Reader { plan, selection, .. } = reader;
    if reader.harnesses.is_empty() {
        return eprint_line(NO_ADAPTER);
    }
    let mut message = "No sessions were found.";
    if selection.is_narrowed() && (!plan.sources.is_empty() || plan.months_outside_window > 0) {
        message = "No session matches the selection.";
        if selection.window.is_bounded()
            && selection.session_ids.is_empty()
            && let Some(last) = reader.last_activity(outcome)
        {
            let last = units::minute(Some(Time(last)), &selection.zone);
            return eprint_line(format_args!(
                "No session is in this time window. The last was on {last}."
            ));
        }
        if selection.window.is_bounded() {
            return eprint_line(message);
        }
    }
    if !plan.files.is_empty() {
        return eprint_line(message);
    }
    if !list_folders {
        return eprint_line(format_args!(
            "{message} `harnesslens sources` says what was searched."
        ));
    }
    eprint_line(format_args!("{message} Searched:"));
    let width = reader.harnesses.iter().map(|harness| harness.id().len()).max().unwrap_or(0);
    for root in &plan.roots {
        let id = reader.harnesses[root.harness].id();
        let absent = if root.may_exist() { "" } else { " (absent)" };
        eprint_line(format_args!("  {id:width$}  {}{absent}", plan.shown(&root.path)));
    }
    eprint_line(LOOK_ELSEWHERE);
}
