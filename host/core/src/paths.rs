//! Paths that may not exist yet.

use std::path::{self, Component, Path, PathBuf};

/// Where `path` leads, or would lead once its folders were made.
pub fn resolved(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    for component in path::absolute(path).as_deref().unwrap_or(path).components() {
        if component == Component::ParentDir {
            real.pop();
        } else {
            real.push(component);
            // A bare `C:` means that drive's working directory.
            if matches!(component, Component::Prefix(_)) {
                continue;
            }
            real = dunce::canonicalize(&real).unwrap_or(real);
        }
    }
    real
}
