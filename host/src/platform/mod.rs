//! What the command line does differently on each system.
//!
//! | Function | Job |
//! | --- | --- |
//! | `open_in_browser` | Hands a page to the user's browser. |
//! | `use_ordinary_permissions` | Gives a temporary file the permissions of any new file. |

cfg_select! {
    windows => {
        mod windows;
        pub use self::windows::*;
    }
    _ => {
        mod unix;
        pub use self::unix::*;
    }
}
