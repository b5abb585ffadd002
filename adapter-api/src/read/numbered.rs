//! The lines of a file, for a host that reads one itself.

use std::io;
use std::ops::ControlFlow;
use std::path::Path;

use super::input::{self, FULL_READ_BYTES, Input, Line, OpenError};

/// Calls `each` with the number and the text of every line that is not blank. A line that is over
/// the limit of a record has no text. Files are decoded as by [`Sink::lines`](crate::Sink::lines).
pub fn numbered_lines(
    path: &Path,
    mut each: impl FnMut(u64, Option<&str>) -> ControlFlow<()>,
) -> io::Result<()> {
    let mut input = match Input::open(path, FULL_READ_BYTES) {
        Ok(input) => input,
        Err(OpenError::Skipped(_)) => return Ok(()),
        Err(OpenError::Absent) => return Err(io::ErrorKind::NotFound.into()),
        Err(OpenError::Failed(error)) => return Err(error),
    };
    let mut number = 0;
    while let Some(line) = input.next_line()? {
        number += 1;
        let text = match line {
            Line::Clean(bytes) | Line::Unended(bytes) | Line::Zeroed(bytes) => {
                Some(input::text(bytes))
            }
            Line::TooLong => None,
        };
        if text.as_deref() != Some("") && each(number, text.as_deref()).is_break() {
            break;
        }
    }
    Ok(())
}
