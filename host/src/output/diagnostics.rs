//! Prints diagnostics to standard error.

use harnesslens_core::Diagnostic;
use harnesslens_core::report::Hint;
use harnesslens_core::wording::{exact, name_of};

use super::eprint_line;

/// A summary has five lines at most, and one of them is kept for a note from the command.
const MOST_LINES: usize = 4;

/// The words that are added to a message with `hint`.
pub fn advice(hint: Hint) -> &'static str {
    match hint {
        Hint::DescribeDrift => ", which `harnesslens drift scan` describes",
        Hint::CheckNewerRelease => "; `harnesslens drift scan` shows whether figures still hold",
        Hint::RepairRename => "; `harnesslens drift repair` can read it under its new name",
        Hint::NameAsFolder => "; to search all of it, name it without --home",
        Hint::LeaveOwnHomesOut => "; --harness leaves them out, and --home reads a whole home",
        Hint::PipeFile => "; pipe it to `-` instead",
    }
}

pub fn print_all(diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        eprint_line(diagnostic);
    }
}

/// Prints the gravest of `diagnostics`, one of each code before a second of any, and counts the rest.
pub fn print_summary(diagnostics: &[Diagnostic]) {
    if diagnostics.len() <= MOST_LINES {
        return print_all(diagnostics);
    }
    let by_code: Vec<_> = diagnostics.chunk_by(|a, b| a.code == b.code).collect();
    let mut left_out = Vec::new();
    for (same_code, share) in by_code.iter().zip(share_lines(&by_code)) {
        let (shown, rest) = same_code.split_at(share);
        print_all(shown);
        if let Some(first) = rest.first() {
            let count = rest.iter().map(|diagnostic| diagnostic.count).sum();
            left_out.push(format!("{} {}", exact(count), name_of(first.code)));
        }
    }
    eprint_line(format_args!("Also: {}. --verbose lists them.", left_out.join(", ")));
}

/// How many lines each code gets. They take one each in turn, and one line is kept for the count.
fn share_lines(by_code: &[&[Diagnostic]]) -> Vec<usize> {
    let mut shares = vec![0; by_code.len()];
    let mut lines_left = MOST_LINES - 1;
    for _round in 0..MOST_LINES {
        for (share, same_code) in shares.iter_mut().zip(by_code) {
            if lines_left > 0 && *share < same_code.len() {
                *share += 1;
                lines_left -= 1;
            }
        }
    }
    shares
}
