//! Finds the folders that match a manifest's pattern.
//!
//! The glob crates need the whole path to be Unicode, which a user's home need not be.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::obstacle::{self, Obstacle};

#[derive(Debug, Default)]
pub struct Matches {
    /// In order of their names.
    pub paths: Vec<PathBuf>,
    pub obstacles: Vec<Obstacle>,
}

/// The paths below `base` that match `pattern`. Without a `*` that is one path, which may be absent.
pub fn expand(base: &Path, pattern: &str) -> Matches {
    let mut matches = Matches { paths: vec![base.to_owned()], obstacles: Vec::new() };
    for part in pattern.split('/').filter(|part| !part.is_empty()) {
        let Some((start, end)) = part.split_once('*') else {
            for path in &mut matches.paths {
                path.push(part);
            }
            continue;
        };
        for folder in std::mem::take(&mut matches.paths) {
            match folders_in(&folder, |name| is_match(name, start, end)) {
                Ok(inner) => matches.paths.extend(inner),
                Err(error) => matches.obstacles.extend(Obstacle::from_error(&folder, &error)),
            }
        }
    }
    if pattern.contains('*') {
        matches.paths.retain(|path| obstacle::may_exist(path));
    }
    matches
}

/// The folder below which `path` matches `pattern`.
pub fn base_of<'p>(path: &'p Path, pattern: &str) -> Option<&'p Path> {
    let mut base = path;
    for part in pattern.rsplit('/').filter(|part| !part.is_empty()) {
        let name = base.file_name()?;
        let fits =
            part.split_once('*').map_or(name == part, |(start, end)| is_match(name, start, end));
        base = base.parent().filter(|_| fits)?;
    }
    Some(base)
}

fn folders_in(folder: &Path, is_wanted: impl Fn(&OsStr) -> bool) -> io::Result<Vec<PathBuf>> {
    let mut folders = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if is_wanted(&entry.file_name()) && !entry.file_type()?.is_file() {
            folders.push(entry.path());
        }
    }
    folders.sort_unstable();
    Ok(folders)
}

fn is_match(name: &OsStr, start: &str, end: &str) -> bool {
    let rest = name.as_encoded_bytes().strip_prefix(start.as_bytes());
    rest.is_some_and(|rest| rest.ends_with(end.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text_within_one_part() {
        let base = tempfile::tempdir().unwrap();
        for folder in ["app/a/logs", "app-beta/b/logs", "app/c/other", "app/d/e/logs", "ap/f/logs"]
        {
            fs::create_dir_all(base.path().join(folder)).unwrap();
        }
        fs::write(base.path().join("app/file"), "").unwrap();
        for (pattern, expected) in [
            ("app*/*/logs", vec!["app/a/logs", "app-beta/b/logs"]),
            ("*-beta/*", vec!["app-beta/b"]),
            ("ap*p/*/*/logs", vec!["app/d/e/logs"]),
            ("absent/*", vec![]),
            ("absent/logs", vec!["absent/logs"]),
        ] {
            let matches = expand(base.path(), pattern);
            let expected: Vec<_> = expected.iter().map(|path| base.path().join(path)).collect();
            assert_eq!(matches.paths, expected, "{pattern}");
            assert!(matches.obstacles.is_empty(), "{pattern}");
        }
    }
}
