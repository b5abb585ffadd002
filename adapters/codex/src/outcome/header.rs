//! The lines that Codex puts before a command's output.
//!
//! ```text
//! Command: /bin/bash -lc 'make test'
//! Chunk ID: 4f2a91
//! Wall time: 0.2000 seconds
//! Process exited with code 2
//! Original token count: 5
//! Output:
//! ```
//!
//! Only some releases write the first. It quotes the whole command, which may hold any lines.

const EXIT_FIELDS: [&str; 2] = ["Process exited with code ", "Exit code: "];
const FIRST_FIELD: &str = "Chunk ID";
const OTHER_FIELDS: [&str; 4] =
    [FIRST_FIELD, "Wall time", "Process running with session ID", "Original token count"];

/// The exit code in a header that has no `Command:` line.
pub(super) fn exit(header: &str) -> Option<i64> {
    header.lines().take_while(|line| is_field(line)).find_map(exit_field)
}

/// The exit code in an output that begins with a command, of which `quoted` parts are known to
/// look like a header. The command of a `write_stdin` is not known, but the shell's quotes show
/// where it ends.
pub(super) fn exit_after_command(output: &str, quoted: usize) -> Option<i64> {
    let unquoted = headers(output).skip(quoted).find(|header| !header.is_in_quotes);
    let header = unquoted.or_else(|| headers(output).take(quoted.saturating_add(1)).last());
    header?.exit_code
}

/// How many headers `command` seems to hold, once it is quoted.
pub(crate) fn headers_in(command: &str) -> usize {
    headers(&format!("'{command}'")).count()
}

struct Header {
    exit_code: Option<i64>,
    is_in_quotes: bool,
}

/// Each run of fields that ends in the line `Output:`.
fn headers(text: &str) -> impl Iterator<Item = Header> {
    let mut quotes = Quotes::default();
    let mut has_fields = false;
    let mut exit_code = None;
    text.split('\n').filter_map(move |line| {
        let header = Header { exit_code, is_in_quotes: quotes.open.is_some() };
        let is_end = has_fields && line == "Output:";
        quotes.pass(line);
        has_fields = is_field(line);
        if !has_fields || line.starts_with(FIRST_FIELD) {
            exit_code = None;
        }
        exit_code = exit_field(line).or(exit_code);
        is_end.then_some(header)
    })
}

fn is_field(line: &str) -> bool {
    OTHER_FIELDS.iter().chain(&EXIT_FIELDS).any(|field| line.starts_with(field))
}

fn exit_field(line: &str) -> Option<i64> {
    EXIT_FIELDS.iter().find_map(|field| line.strip_prefix(field))?.parse().ok()
}

/// Follows the quoting of a POSIX shell.
#[derive(Default)]
struct Quotes {
    open: Option<u8>,
}

impl Quotes {
    fn pass(&mut self, line: &str) {
        let mut bytes = line.bytes();
        while let Some(byte) = bytes.next() {
            match (self.open, byte) {
                (Some(quote), _) if byte == quote => self.open = None,
                (None | Some(b'"'), b'\\') => _ = bytes.next(),
                (None, b'\'' | b'"') => self.open = Some(byte),
                _ => {}
            }
        }
    }
}
