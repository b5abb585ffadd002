//! Compares recorded paths with `--workspace`, each in its own flavour, on any system.

use std::io;
use std::path::{self, Path};

use typed_path::{Utf8UnixPath, Utf8WindowsPath};

/// A folder that admits the sessions recorded in it or below it.
#[derive(Debug)]
pub struct Workspace {
    /// The path as given and, where it exists here, with its links resolved.
    spellings: Vec<Components>,
}

impl Workspace {
    /// A relative `path` is taken from the working directory. It need not exist.
    pub fn new(path: &str) -> io::Result<Self> {
        if is_windows(path) {
            return Ok(Self { spellings: vec![Components::of(path)] });
        }
        let spellings = [Some(path::absolute(path)?), Path::new(path).canonicalize().ok()];
        let spellings = spellings.iter().flatten();
        Ok(Self {
            spellings: spellings.map(|path| Components::of(&path.to_string_lossy())).collect(),
        })
    }

    pub fn holds(&self, recorded: &str) -> bool {
        let recorded = Components::of(recorded);
        self.spellings.iter().any(|own| recorded.0.starts_with(&own.0))
    }

    /// Whether `recorded` is this very folder.
    pub fn is(&self, recorded: &str) -> bool {
        let recorded = Components::of(recorded);
        self.spellings.iter().any(|own| recorded.0 == own.0)
    }
}

/// A normalised path. The first component tells the flavours apart.
#[derive(Debug)]
struct Components(Vec<String>);

impl Components {
    fn of(path: &str) -> Self {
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
    use super::Workspace;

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
