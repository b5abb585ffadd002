//! Readers for the configuration that harnesses have in common, with the cargo feature `config`.
//!
//! Each reader returns the assets that it finds, and reports a bad file as a [`Flaw`]. The adapter
//! says where to look, and hands the assets to [`Config::add`] or [`Config::add_ranked`].

#![allow(clippy::result_large_err, reason = "the error is a public type, and ends the file")]

mod files;
mod front_matter;
mod hooks;
mod imports;
mod limit;
mod node;
mod parse_json;
mod parse_toml;
mod plugin;
mod script;
mod secret;
mod servers;
mod tables;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use self::node::ConfigFile;
pub use self::node::{Node, Syntax};
pub use self::plugin::PluginLayout;
use super::{Asset, Fault, Flaw, Inventory, Scope};
use crate::NativePath;
use crate::read::input::is_absence;

/// Reads configuration into an [`Inventory`].
pub struct Config<'i, 'h> {
    inventory: &'i mut Inventory<'h>,
    /// Whether to look for secrets, and for what would fail when it is run.
    checking: bool,
    /// The variables that a hook's script may start with.
    variables: Vec<(&'static str, PathBuf)>,
    /// The user's own configuration folders. They are not listed as the project's, even if they
    /// lie in the workspace.
    personal: Vec<PathBuf>,
    taken: Taken,
}

/// What has been read so far, for the limits on all files together.
#[derive(Default)]
struct Taken {
    bytes: usize,
    values: usize,
    entries: usize,
}

impl<'i, 'h> Config<'i, 'h> {
    /// For `asset-inventory`: reports only the files that cannot be understood.
    pub fn listing(inventory: &'i mut Inventory<'h>) -> Self {
        let user_home = inventory.user_home();
        let variables = user_home.map(|home| ("HOME", home.to_owned())).into_iter().collect();
        let personal = [Some(inventory.home().into()), user_home.map(|home| home.join(".agents"))];
        let personal = (personal.iter().flatten())
            .filter_map(|folder| dunce::canonicalize(folder).ok())
            .filter(|folder| !inventory.workspace().starts_with(folder))
            .collect();
        Self { inventory, checking: false, variables, personal, taken: Taken::default() }
    }

    /// For `checkup`: also reports what would fail when it is run, and secrets in the project's files.
    pub fn checking(inventory: &'i mut Inventory<'h>) -> Self {
        Self { checking: true, ..Self::listing(inventory) }
    }

    /// Where to look.
    pub fn inventory(&self) -> &Inventory<'h> {
        self.inventory
    }

    /// The workspace and, if it lies in a Git repository, each folder above it up to the root.
    pub fn project_folders(&self) -> Vec<PathBuf> {
        self.project_folders_by(&[".git"])
    }

    /// As [`Self::project_folders`], where the root is the nearest folder with one of `markers`.
    pub fn project_folders_by(&self, markers: &[&str]) -> Vec<PathBuf> {
        let workspace = self.inventory.workspace();
        let mut below_home = workspace.ancestors().take_while(|folder| !self.is_user_home(folder));
        let is_root = |folder: &Path| markers.iter().any(|marker| folder.join(marker).exists());
        let above = below_home.position(is_root).unwrap_or(0);
        workspace.ancestors().take(above + 1).map(Path::to_owned).collect()
    }

    /// Whether this is for `checkup`, and not for `asset-inventory`.
    pub fn is_checking(&self) -> bool {
        self.checking
    }

    /// Says that the harness gives its hooks the variable `name`, which holds `folder`.
    pub fn variable(&mut self, name: &'static str, folder: &Path) {
        self.variables.push((name, folder.to_owned()));
    }

    /// Parses a file that holds a table. `None` if it is absent, or is reported as a flaw.
    pub fn open(&mut self, scope: Scope, path: &Path, syntax: Syntax) -> Option<Node> {
        let bytes = usize::try_from(self.size(scope, path)?).unwrap_or(usize::MAX);
        let parsed = self.parse(scope, path, syntax, bytes);
        let root = self.reported(parsed)?;
        if self.checking
            && scope == Scope::Project
            && !self.is_user_home(self.inventory.workspace())
        {
            for flaw in secret::find(&root) {
                self.inventory.flaw(flaw);
            }
        }
        Some(root)
    }

    /// Lists assets that all apply, whatever their names.
    pub fn add(&mut self, assets: impl IntoIterator<Item = Asset>) {
        for asset in assets {
            self.inventory.add(asset);
        }
    }

    /// Lists assets of which the first of each name that is loaded shadows the others.
    pub fn add_ranked(&mut self, assets: impl IntoIterator<Item = Asset>) {
        let mut winners: HashMap<String, NativePath> = HashMap::new();
        for mut asset in assets {
            match winners.get(&asset.name) {
                // The same file, reached again through a link, does not shadow itself.
                Some(winner) if asset.line.is_none() && same_file(winner, &asset.path) => continue,
                Some(winner) => asset.shadowed_by = Some(winner.clone()),
                None if !asset.is_loaded() => {}
                None => drop(winners.insert(asset.name.clone(), asset.path.clone())),
            }
            self.inventory.add(asset);
        }
    }

    fn parse(
        &mut self,
        scope: Scope,
        path: &Path,
        syntax: Syntax,
        bytes: usize,
    ) -> Result<Node, Flaw> {
        let size_limit = if syntax == Syntax::Toml { limit::TOML_BYTES } else { limit::JSON_BYTES };
        size_limit.check(bytes, path)?;
        limit::ALL_BYTES.check(self.taken.bytes + bytes, path)?;
        let text = text(path, size_limit.most)?;
        let file = ConfigFile::new(&text, scope, path, self.taken.values);
        let (root, values) = match syntax {
            Syntax::Json => parse_json::parse(&file, false)?,
            Syntax::Jsonc => parse_json::parse(&file, true)?,
            Syntax::Toml => parse_toml::parse(&file)?,
        };
        if !root.is_table() {
            return Err(root.flaw(Fault::WrongType, None));
        }
        self.taken.bytes += text.len();
        self.taken.values += values;
        Ok(root)
    }

    fn is_user_home(&self, folder: &Path) -> bool {
        self.inventory.user_home().is_some_and(|home| same_file(home, folder))
    }

    fn is_personal_in_project(&self, scope: Scope, path: &Path) -> bool {
        scope == Scope::Project && self.personal.iter().any(|folder| path.starts_with(folder))
    }

    /// The size of a regular file. Anything else that is there is a flaw, and is never opened.
    fn size(&mut self, scope: Scope, path: &Path) -> Option<u64> {
        if self.is_personal_in_project(scope, path) {
            return None;
        }
        match fs::metadata(path) {
            Ok(metadata) if metadata.is_file() => Some(metadata.len()),
            Err(error) if is_absence(&error) && !path.is_symlink() => None,
            _ => self.reported(Err(Flaw::new(Fault::Unreadable, path))),
        }
    }

    fn reported<T>(&mut self, result: Result<T, Flaw>) -> Option<T> {
        result.map_err(|flaw| self.inventory.flaw(flaw)).ok()
    }
}

/// Whether `written`, an absolute path in a setting, is `path`. Windows ignores case in paths, and
/// takes either slash.
pub fn is_same_path(written: &str, path: &Path) -> bool {
    if cfg!(windows) {
        Path::new(&written.to_lowercase()) == Path::new(&path.to_string_lossy().to_lowercase())
    } else {
        Path::new(written) == path
    }
}

/// The first `bytes` of a file. A byte order mark chooses the encoding, and is dropped.
fn text(path: &Path, bytes: usize) -> Result<String, Flaw> {
    let mut raw = Vec::new();
    File::open(path)
        .and_then(|file| file.take(bytes as u64).read_to_end(&mut raw))
        .map_err(|_| Flaw::new(Fault::Unreadable, path))?;
    if !raw.starts_with("\u{feff}".as_bytes()) {
        // Most files need no decoding, and so no copy.
        match String::from_utf8(raw) {
            Ok(text) => return Ok(text),
            Err(error) => raw = error.into_bytes(),
        }
    }
    Ok(encoding_rs::UTF_8.decode(&raw).0.into_owned())
}

/// Whether both paths lead to one file that exists.
pub fn same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
