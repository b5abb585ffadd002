//! What the command line does differently on each system.
//!
//! | Function | Job |
//! | --- | --- |
//! | `open_in_browser` | Hands a page to the user's browser. |
//! | `clean_up_on_signals` | Has a signal, such as Ctrl-C, remove the temporary files before it ends the process. |
//! | `end_if_signalled` | Keeps a command that finishes during that removal from hiding the signal. |

cfg_select! {
    windows => {
        mod windows;
        pub use self::windows::*;
    }
    _ => {
        mod signals;
        mod unix;
        pub use self::signals::*;
        pub use self::unix::*;
    }
}
