//! Where drop-ins are kept on each system, who may have written them, and how one is replaced.
//!
//! | Function | Job |
//! | --- | --- |
//! | `data_folder` | Where the user's programs keep their data, unless `XDG_DATA_HOME` says. |
//! | `program_libraries` | The folder of the drop-ins that came with a program. |
//! | `trust_access` | Refuses a file or folder that any user can write to. |
//! | `create_folder`, `create_library` | Make what `trust_access` accepts. |
//! | `replace_library`, `delete_library` | Work while commands have the library loaded. |
//! | `delete_retired` | Deletes what those two had to leave, unless it is still loaded. |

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
