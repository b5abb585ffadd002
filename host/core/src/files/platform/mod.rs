//! Who can read a new file or folder on each system.
//!
//! | Function | Job |
//! | --- | --- |
//! | `private_file_options`, `private_folder_builder` | Create what only the owner can open. |
//! | `copy_access` | Opens a new file to those who could read the one that it replaces. |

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
