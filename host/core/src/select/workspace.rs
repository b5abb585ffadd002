//! Compares recorded paths with a selected folder, by POSIX or Windows rules as each path requires.

use std::io;
use std::path::{self, Path};

use sha2::{Digest, Sha256};
use typed_path::{Utf8UnixPath, Utf8WindowsPath};

/// A folder that admits the sessions recorded in it or below it.
#[derive(Debug)]
pub struct Workspace {
    /// The path as given and, where it exists here, with its links resolved.
    spellings: Vec<Components>,
    /// The SHA-256 of each way in which a harness may have written it, in hexadecimal.
    hashes: Vec<String>,
}

impl Workspace {
    /// A relative `path` is taken from the working directory. It need not exist.
    pub fn new(path: &str) -> io::Result<Self> {
        let mut spellings = Vec::new();
        // The sessions may come from another system, where such a path is absolute.
        let is_rooted = path.starts_with('/');
        if is_rooted {
            spellings.push(posix_spelling(path));
        }
        if is_windows(path) {
            spellings.extend(windows_spellings(path));
        }
        if cfg!(windows) || is_rooted || !is_windows(path) {
            spellings.extend(native_spellings(&path::absolute(path)?));
            if let Ok(real) = dunce::canonicalize(path) {
                spellings.extend(native_spellings(&real));
            }
        }
        Ok(Self::from_spellings(&spellings))
    }

    fn from_spellings(spellings: &[String]) -> Self {
        Self {
            spellings: spellings.iter().map(|path| Components::parse(path)).collect(),
            hashes: spellings.iter().map(|path| format!("{:x}", Sha256::digest(path))).collect(),
        }
    }

    /// Whether `sha256` is the hash of this very folder. A hash cannot show a folder below it.
    pub fn has_hash(&self, sha256: &str) -> bool {
        self.hashes.iter().any(|own| own.eq_ignore_ascii_case(sha256))
    }

    pub fn holds(&self, recorded: &str) -> bool {
        let recorded = Components::parse(recorded);
        self.spellings.iter().any(|own| recorded.0.starts_with(&own.0))
    }

    /// Whether `recorded` is this very folder.
    pub fn is(&self, recorded: &str) -> bool {
        let recorded = Components::parse(recorded);
        self.spellings.iter().any(|own| recorded.0 == own.0)
    }
}

/// A normalised path. The first component tells POSIX from Windows.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Components(Vec<String>);

impl Components {
    pub fn parse(path: &str) -> Self {
        if !is_windows(path) {
            return Self(Utf8UnixPath::new(path).normalize().iter().map(str::to_owned).collect());
        }
        let path = path.to_lowercase().replace('/', "\\");
        // The long-path prefix names the same place as the path without it.
        let path = path.replacen(r"\\?\unc\", r"\\", 1).replacen(r"\\?\", "", 1);
        let path = Utf8WindowsPath::new(&path).normalize();
        Self(path.iter().filter(|&part| part != "\\").map(str::to_owned).collect())
    }
}

fn native_spellings(path: &Path) -> Vec<String> {
    let path = path.to_string_lossy();
    if cfg!(windows) { windows_spellings(&path) } else { vec![posix_spelling(&path)] }
}

fn posix_spelling(path: &str) -> String {
    Utf8UnixPath::new(path).normalize().into_string()
}

/// With the drive in either case, and all in lower case.
fn windows_spellings(path: &str) -> Vec<String> {
    let usual = Utf8WindowsPath::new(&path.replace('/', "\\")).normalize().into_string();
    let (drive, rest) = usual.split_at(usual.ceil_char_boundary(1));
    vec![drive.to_uppercase() + rest, drive.to_lowercase() + rest, usual.to_lowercase()]
}

fn is_windows(path: &str) -> bool {
    match path.as_bytes() {
        [drive, b':'] | [drive, b':', b'\\' | b'/', ..] => drive.is_ascii_alphabetic(),
        [b'\\', b'\\', ..] => true,
        [b'/', b'/', server, ..] => *server != b'/',
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_matches_the_folder_however_it_is_typed() {
        for (workspace, recorded, same) in [
            ("/home/dev/x/../shop/", "/home/dev/shop", true),
            ("/home/dev", "/home/dev/shop", false),
            ("c:/Users/Dev/", r"C:\Users\Dev", true),
            (r"C:\Users\Dev", r"c:\Users\Dev", true),
        ] {
            let hash = format!("{:x}", Sha256::digest(recorded));
            assert_eq!(Workspace::new(workspace).unwrap().has_hash(&hash), same, "{workspace}");
        }
    }

    #[test]
    fn paths_are_compared_by_component_in_their_own_flavour() {
        for (workspace, recorded, held) in [
            ("/home/dev/shop", "/home/dev/shop", true),
            ("/home/dev/shop/", "/home/dev/shop/api", true),
            ("/home/dev/x/../shop", "/home/dev/./shop", true),
            ("/home/dev/shop", "/home/dev/shop-other", false),
            ("/home/dev/shop", "/home/dev/shop/../other", false),
            ("/home/dev/shop", "/home/dev", false),
            ("/home/dev/shop", "/home/dev/Shop", false),
            ("/home/dev/shop", r"/home/dev/shop\api", false),
            ("//home/dev/shop", "/home/dev/shop", true),
            ("/", "/srv", true),
            ("/", r"C:\Users", false),
            (r"C:\Users\Dev\Shop", r"c:\users\dev\shop\API", true),
            ("c:/users/dev/shop/", r"C:\Users\Dev\Shop", true),
            (r"C:\Users\Dev\Shop", r"\\?\C:\Users\Dev\Shop\api", true),
            (r"C:\", r"C:\Users", true),
            (r"C:\Users\Dev\Shop", r"D:\Users\Dev\Shop", false),
            (r"C:\Users\Dev\Shop", r"C:\Users\Dev\Shop-other", false),
            (r"C:\Users\Dev\Shop", "/Users/Dev/Shop", false),
            (r"\\files\team\shop", r"\\FILES\Team\Shop\api", true),
            ("//files/team", r"\\?\UNC\files\team\shop", true),
            (r"\\files\team\shop", r"\\files\other\shop", false),
        ] {
            let holds = Workspace::new(workspace).unwrap().holds(recorded);
            assert_eq!(holds, held, "{recorded} in {workspace}");
        }
    }
}
