//! Writes the page to disk, and opens it in a browser.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{io, thread};

use crate::replace::{Access, replace};

/// How long to wait for the opener to fail. One that succeeds may run until the browser closes.
const OPENER_WAIT: Duration = Duration::from_secs(2);

/// Where the page goes: an absolute path without links, in a folder that exists.
pub struct Destination(PathBuf);

impl Destination {
    pub fn resolve(given: &Path) -> io::Result<Self> {
        if let Ok(existing) = given.metadata() {
            // Renaming over a device or a pipe would replace it.
            if !existing.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            return given.canonicalize().map(Self);
        }
        let absolute = std::path::absolute(given)?;
        let folder = absolute.parent().ok_or(io::ErrorKind::InvalidFilename)?;
        let name = absolute.file_name().ok_or(io::ErrorKind::InvalidFilename)?;
        Ok(Self(folder.canonicalize()?.join(name)))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Leaves either the whole page, or what was there before.
    pub fn write(&self, html: &str) -> io::Result<()> {
        replace(&self.0, html, Access::OwnerOnly)
    }
}

/// Hands `page` to the system's opener.
pub fn open(page: &Path) -> Result<(), String> {
    let opener = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    let mut command = Command::new(opener);
    command.arg(page).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn().map_err(|error| format!("cannot run {opener}: {error}"))?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait()));
    match receiver.recv_timeout(OPENER_WAIT) {
        Ok(Ok(status)) if !status.success() => Err(format!("{opener} ended with {status}")),
        _ => Ok(()),
    }
}
