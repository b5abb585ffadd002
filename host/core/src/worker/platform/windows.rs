#![allow(unsafe_code, reason = "these calls of Windows have no safe wrapper")]

use std::io;
use std::os::windows::io::AsHandle;
use std::process::ExitStatus;
use std::time::Duration;

use windows_sys::Win32::Foundation::FILETIME;
use windows_sys::Win32::System::Diagnostics::Debug::{
    EXCEPTION_EXECUTE_HANDLER, EXCEPTION_POINTERS, SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX,
    SetErrorMode, SetUnhandledExceptionFilter,
};
use windows_sys::Win32::System::LibraryLoader::{
    LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, SetDefaultDllDirectories,
};
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, GetCurrentThread, GetProcessTimes, GetThreadTimes, TerminateProcess,
};

use super::Pipes;

/// It also keeps the working directory and `PATH` out of the search for a library's own DLLs.
pub fn prepare() {
    // SAFETY: they take flags, and a function that lasts as long as the process.
    unsafe {
        SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
        SetDefaultDllDirectories(LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
        SetUnhandledExceptionFilter(Some(end_without_debugger));
    }
}

/// A debugger that the system starts for a crash would keep the worker alive, as if it had hung.
extern "system" fn end_without_debugger(_: *const EXCEPTION_POINTERS) -> i32 {
    EXCEPTION_EXECUTE_HANDLER
}

pub fn take_pipes() -> io::Result<Pipes> {
    let answers = io::stdout().as_handle().try_clone_to_owned()?.into();
    let requests = io::stdin().as_handle().try_clone_to_owned()?.into();
    // Going through the C runtime moves both its descriptors and the standard handles.
    // SAFETY: the name ends in a NUL, and nothing else owns the standard descriptors.
    let failed = unsafe {
        let nothing = libc::open(c"NUL".as_ptr(), libc::O_RDONLY);
        nothing < 0 || libc::dup2(nothing, 0) < 0 || libc::dup2(2, 1) < 0
    };
    if failed { Err(io::Error::last_os_error()) } else { Ok(Pipes { requests, answers }) }
}

pub fn work_of_other_threads() -> Duration {
    let mut process = [FILETIME::default(); 4];
    let mut thread = [FILETIME::default(); 4];
    // SAFETY: the handles are always valid, and each pointer is to a `FILETIME` of its own.
    unsafe {
        let [created, ended, kernel, user] = &mut process;
        GetProcessTimes(GetCurrentProcess(), created, ended, kernel, user);
        let [created, ended, kernel, user] = &mut thread;
        GetThreadTimes(GetCurrentThread(), created, ended, kernel, user);
    }
    cpu_time(process).saturating_sub(cpu_time(thread))
}

fn cpu_time([_, _, kernel, user]: [FILETIME; 4]) -> Duration {
    duration(kernel) + duration(user)
}

fn duration(time: FILETIME) -> Duration {
    let ticks = u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime);
    Duration::from_micros(ticks / 10)
}

pub fn end_at_once() {
    // SAFETY: the handle is always valid.
    unsafe { TerminateProcess(GetCurrentProcess(), 1) };
}

/// A crash exits with the code of its exception, whose two highest bits are set.
pub fn is_crash(status: ExitStatus) -> bool {
    status.code().is_some_and(|code| code.cast_unsigned() >> 30 == 0b11)
}
