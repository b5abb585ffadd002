//! Standard output, which can be held back and shown in a pager.

use std::env;
use std::io::{self, BufWriter, StdoutLock, Write};
use std::process::{Command, Stdio};

/// What a shell exits with if it cannot run a program.
const NOT_RUN: [i32; 3] = [126, 127, 9009];

pub struct Paged {
    stdout: BufWriter<StdoutLock<'static>>,
    held: Option<Held>,
}

struct Held {
    text: Vec<u8>,
    screen_rows: usize,
}

impl Paged {
    pub fn new() -> Self {
        Self { stdout: BufWriter::with_capacity(64 << 10, io::stdout().lock()), held: None }
    }

    /// Holds all text until the next flush, which pages it if it fills `screen_rows`.
    pub fn hold(&mut self, screen_rows: usize) {
        self.held = Some(Held { text: Vec::new(), screen_rows });
    }
}

impl Write for Paged {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        match &mut self.held {
            Some(held) => held.text.write_all(bytes),
            None => self.stdout.write_all(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Some(Held { text, screen_rows }) = self.held.take() {
            let lines = text.iter().filter(|&&byte| byte == b'\n').count();
            if lines < screen_rows || !show_in_pager(&text) {
                self.stdout.write_all(&text)?;
            }
        }
        self.stdout.flush()
    }
}

/// Returns whether there is a pager, and it has run.
fn show_in_pager(text: &[u8]) -> bool {
    let (shell, flag, usual) =
        if cfg!(windows) { ("cmd", "/C", "more") } else { ("/bin/sh", "-c", "less") };
    let mut command = match env::var_os("PAGER") {
        None if cfg!(unix) => Command::new(usual),
        Some(chosen) if chosen.is_empty() => return false,
        chosen => {
            let mut command = Command::new(shell);
            command.arg(flag).arg(chosen.unwrap_or(usual.into()));
            command
        }
    };
    if env::var_os("LESS").is_none() {
        // Show bold text, keep the text on the screen, and end together with this program on Ctrl-C.
        command.env("LESS", "FRXK");
    }
    let Ok(mut pager) = command.stdin(Stdio::piped()).spawn() else { return false };
    if let Some(mut input) = pager.stdin.take() {
        // The user may leave the pager before the end.
        let _ = input.write_all(text);
    }
    pager.wait().is_ok_and(|status| status.code().is_none_or(|code| !NOT_RUN.contains(&code)))
}
