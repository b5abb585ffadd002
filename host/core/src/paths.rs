//! Paths that start with `~`, or may not exist yet.

use std::env;
use std::path::{self, Component, Path, PathBuf};

/// A path starts with `~`, and nothing says what that stands for.
#[derive(Debug, thiserror::Error)]
#[error("`~` stands for your home folder, which is not known. Give the full path, or set {HOME}.")]
pub struct UnknownHome;

const HOME: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };

/// `path`, with a first component of `~` replaced by the user's home folder.
pub fn expand_tilde(path: PathBuf) -> Result<PathBuf, UnknownHome> {
    let Ok(below) = path.strip_prefix("~") else { return Ok(path) };
    let mut expanded = env::home_dir().filter(|home| !home.starts_with("~")).ok_or(UnknownHome)?;
    expanded.extend(below);
    Ok(expanded)
}

/// The folder that a variable names, unless it is relative. It would then reach into whatever
/// workspace the program is run in.
pub(crate) fn absolute_folder(value: PathBuf) -> Option<PathBuf> {
    expand_tilde(value).ok().filter(|folder| folder.is_absolute())
}

/// Where the user's programs keep their settings.
fn config_folder() -> Option<PathBuf> {
    let chosen = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
    let usual = if cfg!(windows) {
        env::var_os("APPDATA").map(PathBuf::from)
    } else {
        Some("~/.config".into())
    };
    chosen.into_iter().chain(usual).find_map(absolute_folder)
}

/// Where the user keeps the file `name` for harnesslens, whether or not there is one.
pub(crate) fn config_file(name: &str) -> Option<PathBuf> {
    Some(config_folder()?.join("harnesslens").join(name))
}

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
