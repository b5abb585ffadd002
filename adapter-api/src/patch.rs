//! The patches that begin with `*** Begin Patch`, which the tools of several harnesses take.

use crate::event::ToolCall;

const HEADERS: [&str; 4] = ["Add File:", "Update File:", "Delete File:", "Move to:"];

impl ToolCall<'_> {
    /// Adds the files that the headers of `patch` name. The first is the
    /// [`file_path`](field@Self::file_path), unless that is set.
    ///
    /// ```
    /// use harnesslens_adapter_api::event::{ToolCall, ToolKind};
    ///
    /// let patch = "*** Update File: a.py\n*** Move to: b.py\n+*** Add File: quoted.py\n\
    ///              *** Move File: c.py -> d.py";
    /// let call = ToolCall::new("1", "apply_patch", ToolKind::Edit).files_of_patch(patch);
    /// assert_eq!(call.file_path.as_deref(), Some("a.py"));
    /// assert_eq!(call.other_paths, ["b.py", "c.py", "d.py"]);
    /// ```
    #[must_use]
    pub fn files_of_patch(mut self, patch: &str) -> Self {
        for header in patch.lines().filter_map(|line| line.strip_prefix("*** ")) {
            if let Some(path) = HEADERS.iter().find_map(|start| header.strip_prefix(start)) {
                self.add_file(path);
            } else if let Some(paths) = header.strip_prefix("Move File:") {
                for path in paths.splitn(2, " -> ") {
                    self.add_file(path);
                }
            }
        }
        self
    }

    fn add_file(&mut self, path: &str) {
        let path = path.trim().to_owned().into();
        match self.file_path {
            None => self.file_path = Some(path),
            Some(_) => self.other_paths.push(path),
        }
    }
}
