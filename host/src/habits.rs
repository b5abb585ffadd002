//! Commands and flags that people bring from similar tools, and ours for the same job.

use clap::error::{ContextKind, ErrorKind};

use crate::exit::Failure;

const HABITS: [(&[&str], &str); 17] = [
    (&["daily", "--daily"], "stats --by day"),
    (&["weekly", "--weekly"], "stats --by week"),
    (&["monthly", "--monthly"], "stats --by month"),
    (&["hourly"], "stats --by hour"),
    (&["today", "--today"], "stats --since today"),
    (&["cost", "costs", "usage", "tokens", "report", "summary"], "stats"),
    (&["models"], "stats --by model"),
    (&["--breakdown"], "stats --by day,model"),
    (&["projects", "--instances"], "stats --by project"),
    (&["--project"], "stats --workspace PATH"),
    (&["session", "list", "ls"], "sessions"),
    (&["--order"], "sessions --sort cost"),
    (&["blocks", "quota"], "limits"),
    (&["grep", "find"], "search TEXT"),
    (&["last", "resume", "view"], "show last"),
    (&["dashboard", "html", "web", "serve"], "inspector"),
    (&["doctor"], "checkup"),
];

/// A pointer in place of clap's error, if that is about a known habit.
pub fn explain(error: clap::Error) -> Failure {
    let typed = match error.kind() {
        ErrorKind::InvalidSubcommand => error.get(ContextKind::InvalidSubcommand),
        ErrorKind::UnknownArgument => error.get(ContextKind::InvalidArg),
        _ => None,
    };
    let typed = typed.map(|typed| typed.to_string().to_lowercase()).unwrap_or_default();
    let is_command_or_flag = error.kind() == ErrorKind::InvalidSubcommand || typed.starts_with('-');
    match HABITS.iter().find(|(habits, _)| is_command_or_flag && habits.contains(&&*typed)) {
        Some((_, ours)) => {
            Failure::WrongUsage(format!("there is no `{typed}`. Use `harnesslens {ours}`."))
        }
        None => error.into(),
    }
}
