//! Works out each harness's folders from its manifest, the environment and the user's choice.

use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, io};

use foldhash::HashSet;
use harnesslens_adapter_api::{Home as Declared, Manifest, System};

use super::obstacle::{self, Obstacle};
use super::plan::Root;
use super::wildcard;
use crate::error::Error;
use crate::index::HarnessIndex;
use crate::paths::{self, expand_tilde};
use crate::registry::Harnesses;

const THIS_SYSTEM: System = cfg_select! {
    windows => { System::Windows }
    target_os = "macos" => { System::MacOs }
    _ => { System::Linux }
};

/// One folder of one harness.
#[derive(Debug)]
pub struct Home {
    pub harness: HarnessIndex,
    pub path: PathBuf,
    /// Whether it was chosen outright, so that no variable may move the search.
    pub named: bool,
    /// The user's home folder that it belongs to, if that is known.
    pub user_home: Option<PathBuf>,
    /// Whether it holds no configuration.
    pub sessions_only: bool,
    /// What results call the place that it belongs to.
    pub label: Arc<str>,
}

/// The label of the user's own homes.
pub const OWN_HOME: &str = "~";

/// Where to look for the files of some harnesses.
#[derive(Debug, Default)]
pub struct Homes {
    pub found: Vec<Home>,
    /// This system's patterns that no folder matches.
    pub unmatched: Vec<Root>,
    /// What kept a pattern from being matched.
    pub obstacles: Vec<(HarnessIndex, Obstacle)>,
}

impl Homes {
    /// The homes of all `harnesses`, each once. With `user_home`, the defaults below that folder
    /// are taken, whatever the environment says.
    pub fn find(harnesses: &Harnesses<'_>, user_home: Option<&Path>) -> Result<Self, Error> {
        let mut homes = Self::default();
        for (harness, adapter) in harnesses.iter_enumerated() {
            for path in &adapter.named_homes {
                homes.add_named(harness, adapter.manifest(), path)?;
            }
            for folder in &adapter.user_homes {
                let path = &folder.path;
                fs::read_dir(path)
                    .map_err(|cause| Error::UnreadableUserHome { path: path.clone(), cause })?;
                homes.add_declared(harness, adapter.manifest(), Some(path), &folder.label())?;
            }
            if adapter.named_homes.is_empty() && adapter.user_homes.is_empty() {
                homes.add_declared(harness, adapter.manifest(), user_home, &OWN_HOME.into())?;
            }
        }
        let mut seen = HashSet::default();
        homes.found.retain(|home| {
            let real = home.path.canonicalize().unwrap_or_else(|_| home.path.clone());
            seen.insert((home.harness, real))
        });
        Ok(homes)
    }

    /// A named home is the harness's own folder, a copy of a user's home that holds one, or
    /// the one file in which a harness keeps all its sessions.
    fn add_named(
        &mut self,
        harness: HarnessIndex,
        manifest: &Manifest,
        path: &Path,
    ) -> Result<(), Error> {
        check_readable(path).map_err(|cause| Error::UnreadableHome {
            harness: manifest.id.clone(),
            path: path.into(),
            cause,
        })?;
        let mut inner = Self::default();
        let label = paths::label(path);
        inner.add_declared(harness, manifest, Some(path), &label)?;
        inner.found.retain(|home| obstacle::may_exist(&home.path));
        if inner.found.is_empty() {
            let user_home = user_home_above(path, manifest);
            let path = path.to_owned();
            self.found.push(Home {
                harness,
                path,
                named: true,
                user_home,
                sessions_only: false,
                label,
            });
        }
        self.found.extend(inner.found);
        self.obstacles.extend(inner.obstacles);
        Ok(())
    }

    fn add_declared(
        &mut self,
        harness: HarnessIndex,
        manifest: &Manifest,
        user_home: Option<&Path>,
        label: &Arc<str>,
    ) -> Result<(), Error> {
        for declared in &manifest.homes {
            let place = match user_home {
                Some(user_home) => Some((user_home.to_owned(), declared.default.as_str())),
                None => place_in_environment(declared)?,
            };
            let Some((base, pattern)) = place else { continue };
            let is_usual_here = declared.system.is_none_or(|system| system == THIS_SYSTEM);
            let mut matches = wildcard::expand(&base, pattern);
            if !is_usual_here {
                matches.paths.retain(|path| obstacle::may_exist(path));
            } else if matches.paths.is_empty() {
                let path = base.join(pattern.replace('/', path::MAIN_SEPARATOR_STR));
                self.unmatched.push(Root { harness, path: path.into() });
            }
            self.obstacles
                .extend(matches.obstacles.into_iter().map(|obstacle| (harness, obstacle)));
            self.found.extend(matches.paths.into_iter().map(|path| Home {
                harness,
                path,
                named: user_home.is_some(),
                user_home: user_home.map(Path::to_owned).or_else(env::home_dir),
                sessions_only: declared.sessions_only,
                label: Arc::clone(label),
            }));
        }
        Ok(())
    }
}

/// The homes that the user means by naming `path`.
pub fn named_home(manifest: &Manifest, path: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut homes = Homes::default();
    homes.add_named(HarnessIndex::default(), manifest, path)?;
    Ok(homes.found.into_iter().map(|home| home.path).collect())
}

/// Where a harness keeps its files unless the user names a folder.
pub fn usual_homes(manifest: &Manifest) -> Vec<PathBuf> {
    let mut homes = Homes::default();
    // A home whose place is not known has no path to give.
    let _ = homes.add_declared(HarnessIndex::default(), manifest, None, &OWN_HOME.into());
    homes.found.into_iter().map(|home| home.path).collect()
}

fn check_readable(path: &Path) -> io::Result<()> {
    if path.is_file() { fs::File::open(path).map(drop) } else { fs::read_dir(path).map(drop) }
}

/// The folder in which `home` stands at one of its default places.
fn user_home_above(home: &Path, manifest: &Manifest) -> Option<PathBuf> {
    let home = path::absolute(home).ok()?;
    let user_home = home.ancestors().find(|folder| {
        manifest.homes.iter().any(|declared| folder.join(&declared.default) == home)
    });
    user_home.map(Path::to_owned)
}

/// A folder, and the pattern below it.
fn place_in_environment(declared: &Declared) -> Result<Option<(PathBuf, &str)>, Error> {
    for (variable, below) in &declared.moved_by {
        if let Some(value) = env::var_os(variable).filter(|value| !value.is_empty()) {
            let folder = expand_tilde(value.into())
                .map_err(|_| Error::UnknownUserHome { variable: variable.clone() })?;
            return Ok(Some((folder, below)));
        }
    }
    Ok(env::home_dir().map(|user_home| (user_home, declared.default.as_str())))
}
