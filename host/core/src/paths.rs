//! Paths that start with `~`, or may not exist yet.

use std::env;
use std::path::{self, Component, Path, PathBuf};
use std::sync::Arc;

/// A path starts with `~`, and nothing says what that stands for.
#[derive(Debug, thiserror::Error)]
#[error("`~` stands for your home folder, which is not known. Give the full path, or set {HOME}.")]
pub struct UnknownHome;

/// A folder of somebody's sessions, and what to call it in a result.
#[derive(Debug, Clone)]
pub struct NamedFolder {
    pub name: Option<String>,
    pub path: PathBuf,
}

impl NamedFolder {
    /// Its name, or else its path.
    pub fn label(&self) -> Arc<str> {
        self.name.as_deref().map_or_else(|| label(&self.path), Arc::from)
    }
}

impl From<PathBuf> for NamedFolder {
    fn from(path: PathBuf) -> Self {
        Self { name: None, path }
    }
}

/// What to call a folder that has no name: its path, without a separator at the end.
pub(crate) fn label(folder: &Path) -> Arc<str> {
    let path = folder.components().as_path().to_string_lossy();
    if path.is_empty() { ".".into() } else { path.into() }
}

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

/// `path` from the root, with its links as they are.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// Where `path` leads, or would lead once its folders were made.
pub fn resolved(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    for component in absolute(path).components() {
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
