use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{io, process};

use harnesslens_core::files::temporary;

/// The exit code of a process that Ctrl-C has ended.
const STATUS_CONTROL_C_EXIT: i32 = 0xC000_013A_u32.cast_signed();

static IS_SIGNALLED: AtomicBool = AtomicBool::new(false);

/// No shell sees the path, so `&` and `%` in it mean nothing.
pub fn open_in_browser(page: &Path) -> Result<(), String> {
    open::that_detached(page).map_err(|error| format!("Windows could not open it: {error}"))
}

pub fn clean_up_on_signals() -> io::Result<()> {
    let handled = ctrlc::set_handler(|| {
        IS_SIGNALLED.store(true, Ordering::SeqCst);
        end_if_signalled();
    });
    handled.map_err(io::Error::other)
}

pub fn end_if_signalled() {
    if IS_SIGNALLED.load(Ordering::SeqCst) {
        temporary::remove_all_before_exit();
        process::exit(STATUS_CONTROL_C_EXIT);
    }
}
