//! The list of commands in `--help`, grouped by what a person wants to do.

use std::fmt::Write;

use clap::Command;

/// The README has the same order.
const GROUPS: [(&str, &[&str]); 5] = [
    ("See what it cost", &["stats", "limits", "statusline", "inspector"]),
    ("Find a session and read it", &["sessions", "search", "show"]),
    ("Take the data elsewhere", &["events", "export", "schema"]),
    ("Check the figures and the set-up", &["drift", "sources", "detect", "assets", "checkup"]),
    ("Extend it", &["adapters", "completions", "session-analysis"]),
];
const NAME_WIDTH: usize = 16;
const WIDTH: usize = 80;

/// clap lists all commands under one heading, so the list is written into the template.
pub fn group_commands(root: Command) -> Command {
    let heading = *root.get_styles().get_header();
    let literal = *root.get_styles().get_literal();
    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    for (title, names) in GROUPS {
        let _ = writeln!(template, "\n{heading}{title}:{heading:#}");
        for command in names.iter().filter_map(|name| root.find_subcommand(name)) {
            // What follows the first sentence is for the command's own help.
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            let about = about.split(". ").next().unwrap_or_default();
            let mut name = command.get_name();
            for line in textwrap::wrap(about, WIDTH - NAME_WIDTH - 4) {
                let _ = writeln!(template, "  {literal}{name:NAME_WIDTH$}{literal:#}  {line}");
                name = "";
            }
        }
    }
    let _ = write!(template, "\n{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    root.help_template(template)
}
