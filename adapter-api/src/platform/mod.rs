//! What differs between systems.
//!
//! | Function | Job |
//! | --- | --- |
//! | `path_from_bytes` | Undoes `OsStr::as_encoded_bytes`. |
//! | `open_without_blocking` | Opens a file to read, and does not wait if it is a FIFO. |
//! | `is_impossible_name` | Whether an error says that no file can have that name. |
//! | `is_executable` | Whether a file may be run as a program. |
//! | `make_private`, `create_private_folder`, `create_private_file` | Make what only the owner can open. |

cfg_select! {
    windows => {
        mod windows;
        pub(crate) use self::windows::*;
    }
    _ => {
        mod unix;
        pub(crate) use self::unix::*;
    }
}
