//! What a worker needs from its system, where `std` has no call for it.
//!
//! | Function | Job |
//! | --- | --- |
//! | `prepare` | Keeps a crash from writing a dump, which would hold transcripts, or showing a dialog. |
//! | `take_pipes` | Takes standard input and output for the worker alone. The library then reads nothing, and prints to standard error. |
//! | `work_of_other_threads` | The CPU time of the process, less that of the calling thread. |
//! | `end_at_once` | Ends the process. An ordinary exit would wait for a library that hangs as it loads. |
//! | `is_crash` | Whether a process did not choose its exit. |

use std::fs::File;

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

/// A worker's ends of its two pipes.
pub struct Pipes {
    pub requests: File,
    pub answers: File,
}
