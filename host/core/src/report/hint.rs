//! What the user could do about a diagnostic.

/// Something that would help. Only a program knows how its user does that, so it gives the words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    /// Scan for drift, to learn what has changed.
    DescribeDrift,
    /// Scan for drift, to learn whether a newer release changes any figure.
    CheckNewerRelease,
    /// Have a rule made for a renamed field.
    RepairRename,
    /// Give the folder as a file, not as a user's home, to have all of it searched.
    NameAsFolder,
    /// Choose the harnesses, or give a whole home, to leave the user's own sessions out.
    LeaveOwnHomesOut,
    /// Give the file's content, not its name.
    PipeFile,
}

/// The words to put at the end of a message, from their first punctuation mark on.
pub type Advice = fn(Hint) -> &'static str;
