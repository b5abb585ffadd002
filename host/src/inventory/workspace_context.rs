//! The workspace and the homes whose configuration is looked at.

use std::path::{self, Path, PathBuf};
use std::{env, fs};

use harnesslens_adapter_api::wire::Survey;
use harnesslens_core::discover::{Home, Homes};
use harnesslens_core::index::HarnessIndex;
use harnesslens_core::registry::Harnesses;
use tempfile::TempDir;

use crate::context::refuse_named_homes;
use crate::demo;
use crate::exit::Failure;

/// The demo's workspace: in its home, and as its sessions record it.
const DEMO_WORKSPACE: (&str, &str) = ("shop", "/home/dev/shop");

pub struct WorkspaceContext {
    /// With its links resolved.
    workspace: PathBuf,
    /// The workspace as sessions may have recorded it.
    pub recorded: String,
    user_home: Option<PathBuf>,
    demo: Option<TempDir>,
}

impl WorkspaceContext {
    /// `workspace` defaults to the working directory, and must exist.
    pub fn new(workspace: Option<&str>, demo: bool) -> Result<Self, Failure> {
        if demo {
            return Self::demo(workspace);
        }
        let given = workspace.unwrap_or(".");
        let real = fs::read_dir(given).and_then(|_| fs::canonicalize(given));
        let workspace = real.map_err(|error| {
            Failure::Failed(format!("cannot read the workspace {given}: {error}"))
        })?;
        Ok(Self { workspace, recorded: given.into(), user_home: env::home_dir(), demo: None })
    }

    fn demo(workspace: Option<&str>) -> Result<Self, Failure> {
        let (folder, recorded) = DEMO_WORKSPACE;
        if workspace.is_some_and(|given| Path::new(given) != recorded) {
            let message = format!("the demo has one workspace, {recorded}. Leave out --workspace.");
            return Err(Failure::WrongUsage(message));
        }
        let demo = demo::unpack()?;
        let home = demo.path().canonicalize().unwrap_or_else(|_| demo.path().into());
        let (workspace, recorded) = (home.join(folder), recorded.into());
        Ok(Self { workspace, recorded, user_home: Some(home), demo: Some(demo) })
    }

    /// The workspace as the user should see it.
    pub fn workspace(&self) -> String {
        self.shown(&self.workspace)
    }

    /// A path as the user should see it.
    pub fn shown(&self, path: &Path) -> String {
        let below = self.demo_home().and_then(|home| path.strip_prefix(home).ok());
        let in_demo = below.map(|below| Path::new(demo::NAME).join(below));
        in_demo.as_deref().unwrap_or(path).to_string_lossy().into_owned()
    }

    /// A shown path for a table: from the workspace, or from `~`, whichever is nearer.
    pub fn short(&self, shown: &str) -> String {
        let home = self.user_home.as_ref().map(|home| (self.shown(home), "~/"));
        let shortened = |(base, lead): (String, &str)| {
            let below = Path::new(shown).strip_prefix(base).ok()?;
            Some((below.iter().count(), format!("{lead}{}", below.display())))
        };
        let ways = home.into_iter().chain([(self.workspace(), "")]).filter_map(shortened);
        ways.min_by_key(|(parts, _)| *parts).map_or_else(|| shown.into(), |(_, path)| path)
    }

    fn demo_home(&self) -> Option<&Path> {
        self.demo.as_ref().and(self.user_home.as_deref())
    }

    /// A request for each home, with the index of its harness.
    pub(super) fn surveys(
        &self,
        harnesses: &Harnesses<'_>,
    ) -> Result<Vec<(HarnessIndex, Survey)>, Failure> {
        if self.demo.is_some() {
            refuse_named_homes(harnesses, "--demo")?;
        }
        let survey = |home: Home| {
            let path = path::absolute(&home.path).unwrap_or(home.path);
            let user_home = home.user_home.and_then(|folder| path::absolute(folder).ok());
            (home.harness, Survey::new(path, &self.workspace).user_home(user_home))
        };
        let homes = Homes::find(harnesses, self.demo_home())?.found;
        Ok(homes.into_iter().filter(|home| !home.sessions_only).map(survey).collect())
    }
}
