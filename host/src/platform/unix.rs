use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

/// How long to wait for the opener to fail. One that succeeds may run until the browser closes.
const OPENER_WAIT: Duration = Duration::from_secs(2);

pub fn open_in_browser(page: &Path) -> Result<(), String> {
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
