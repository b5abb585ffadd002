//! Finds drop-in libraries. Loading one runs its code, so where they may come from is narrow.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::{Origin, Refusal};

/// The folder of the user's own drop-ins.
pub fn user_folder() -> Option<PathBuf> {
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let data = absolute("XDG_DATA_HOME").or_else(|| Some(absolute("HOME")?.join(".local/share")));
    Some(data?.join("harnesslens/adapters"))
}

/// The folders after those of `--adapter-dir`. A relative entry would reach into whatever
/// workspace the program is run in, so none is taken.
pub fn standard_folders() -> Vec<PathBuf> {
    let variable = env::var_os("HARNESSLENS_ADAPTER_PATH").unwrap_or_default();
    let installed = env::current_exe().ok();
    let installed = installed.and_then(|exe| Some(exe.parent()?.parent()?.join("lib/harnesslens")));
    let listed = env::split_paths(&variable).filter(|folder| folder.is_absolute());
    listed.chain(user_folder()).chain(installed).collect()
}

/// The absolute paths of the libraries in `named` and in the standard folders, in search order.
pub fn libraries(named: &[PathBuf], refused: &mut Vec<Refusal>) -> Vec<PathBuf> {
    let mut refuse = |path: &Path, reason| {
        refused.push(Refusal { origin: Origin::DropIn(path.to_owned()), id: None, reason });
    };
    let (mut searched, mut found) = (Vec::new(), Vec::new());
    for folder in named.iter().chain(&standard_folders()) {
        let real = match folder.canonicalize() {
            Ok(real) if searched.contains(&real) => continue,
            Ok(real) => real,
            Err(error) if error.kind() == io::ErrorKind::NotFound && !named.contains(folder) => {
                continue;
            }
            Err(error) => {
                refuse(folder, unreadable(&error));
                continue;
            }
        };
        match libraries_in(&real) {
            Ok(libraries) => libraries.into_iter().for_each(|library| match trust(&library) {
                Ok(()) => found.push(library),
                Err(reason) => refuse(&library, reason),
            }),
            Err(error) => refuse(folder, unreadable(&error)),
        }
        searched.push(real);
    }
    found
}

pub fn libraries_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<PathBuf>>>()?;
    paths.retain(|path| path.extension() == Some(env::consts::DLL_EXTENSION.as_ref()));
    paths.sort();
    Ok(paths)
}

/// Refuses a library that any user could have replaced, directly or behind a link.
pub fn trust(library: &Path) -> Result<(), String> {
    let real = library.canonicalize().map_err(|error| unreadable(&error))?;
    if !real.is_file() {
        return Err("it is not a regular file".into());
    }
    let paths = [Some(real.as_path()), real.parent(), library.parent()];
    paths.into_iter().flatten().try_for_each(trust_mode)
}

/// Refuses a file or folder that any user can write to.
pub fn trust_mode(path: &Path) -> Result<(), String> {
    let metadata = path.metadata().map_err(|error| unreadable(&error))?;
    if metadata.permissions().mode() & 0o002 != 0 {
        let path = path.display();
        return Err(format!("anyone can write to {path}; run `chmod o-w` on it to allow it"));
    }
    Ok(())
}

pub fn unreadable(error: &io::Error) -> String {
    format!("it cannot be read: {error}")
}
