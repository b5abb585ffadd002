//! The command that resumes a session. It is only ever printed.

use harnesslens_adapter_api::Manifest;
use harnesslens_core::analysis::SessionSummary;
use harnesslens_core::privacy::MARKER;

use crate::output::printable;

/// `None` if the harness has none, or if the session's id would not reach it as an id.
pub fn command(
    manifest: &Manifest,
    session: &SessionSummary,
    resume_id: Option<&str>,
) -> Option<String> {
    let id = resume_id.unwrap_or(&session.session_id);
    if manifest.resume_command.is_empty() || id.starts_with(['-', '(']) {
        return None;
    }
    let mut words = Vec::new();
    for word in &manifest.resume_command {
        words.push(quoted(&word.replace("{id}", id))?);
    }
    let command = words.join(" ");
    // Several harnesses find a session only from its own folder.
    let folder = session.workspace.as_deref().filter(|it| *it != MARKER && !it.starts_with('-'));
    Some(match folder.and_then(quoted) {
        Some(folder) if cfg!(windows) => format!("cd -LiteralPath {folder}; {command}"),
        Some(folder) => format!("cd {folder} && {command}"),
        None => command,
    })
}

/// As one word of a POSIX shell, or on Windows of PowerShell. `None` if it cannot be printed.
fn quoted(word: &str) -> Option<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=/.:".contains(c);
    if printable(word) != word {
        None
    } else if !word.is_empty() && word.chars().all(is_plain) {
        Some(word.into())
    } else if cfg!(windows) {
        // PowerShell takes the typographic quotes for this one too.
        (!word.contains(['‘', '’', '‚', '‛'])).then(|| format!("'{}'", word.replace('\'', "''")))
    } else {
        shlex::try_quote(word).ok().map(String::from)
    }
}
