//! The messages for a run that finds no session.

use harnesslens_core::analysis::Time;
use harnesslens_core::discover::Root;
use harnesslens_core::scan::{Outcome, Reader};

use super::{eprint_line, units};

pub const NO_ADAPTER: &str =
    "No adapter is loaded. Give --adapter-dir DIR, or run `harnesslens adapters install`.";
pub const LOOK_ELSEWHERE: &str =
    "To look elsewhere, give --home DIR or --<id>-home DIR. To try it, give --demo.";

const FEW_HARNESSES: usize = 3;
const MOST_FOLDERS: usize = 12;
const WIDTH: usize = 80;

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
    // With few harnesses in question, even their absent places are what the user wants to know.
    let is_listed = |root: &&Root| reader.harnesses.len() <= FEW_HARNESSES || root.may_exist();
    let listed: Vec<_> = plan.roots.iter().filter(is_listed).collect();
    eprint_line(format_args!("{message}{}", if listed.is_empty() { "" } else { " Searched:" }));
    let id_of = |root: &Root| reader.harnesses[root.harness].id();
    let width = listed.iter().map(|root| id_of(root).len()).max().unwrap_or(0);
    for root in listed.iter().take(MOST_FOLDERS) {
        let absent = if root.may_exist() { "" } else { " (absent)" };
        eprint_line(format_args!("  {:width$}  {}{absent}", id_of(root), plan.shown(&root.path)));
    }
    if listed.len() > MOST_FOLDERS {
        eprint_line(format_args!("  and {} more", listed.len() - MOST_FOLDERS));
    }
    let mut absent: Vec<_> = plan.roots.iter().map(id_of).collect();
    absent.retain(|&id| listed.iter().all(|root| id_of(root) != id));
    absent.dedup();
    if !absent.is_empty() {
        let note = format!(
            "There is no folder of {}. `harnesslens sources` lists their places.",
            absent.join(", ")
        );
        textwrap::wrap(&note, WIDTH).into_iter().for_each(eprint_line);
    }
    eprint_line(LOOK_ELSEWHERE);
}
