//! The workspace and the homes whose configuration is looked at.

use std::path::{self, Path, PathBuf};
use std::{env, fs};

use harnesslens_adapter_api::wire::Survey;
use harnesslens_core::discover::Homes;
use harnesslens_core::files::Temporary;
use harnesslens_core::index::HarnessIndex;
use harnesslens_core::registry::Harnesses;

use crate::context::refuse_named_homes;
use crate::demo;
use crate::exit::Failure;

/// The folder of the demo's workspace, below its home.
const DEMO_FOLDER: &str = "shop";
/// The demo's workspace, as its sessions record it.
const DEMO_WORKSPACE: &str = "/home/dev/shop";

pub struct WorkspaceContext {
    /// With its links resolved.
    workspace: PathBuf,
    /// The workspace as sessions may have recorded it.
    pub recorded: String,
    user_home: Option<PathBuf>,
    demo: Option<Temporary>,
}

impl WorkspaceContext {
    /// `workspace` defaults to the working directory, and must exist.
    pub fn new(workspace: Option<&Path>, demo: bool) -> Result<Self, Failure> {
        if demo {
            return Self::demo(workspace);
        }
        let given = workspace.unwrap_or(Path::new("."));
        let real = fs::read_dir(given).and_then(|_| dunce::canonicalize(given));
        let workspace = real.map_err(|error| {
            Failure::Failed(format!("cannot read the workspace {}: {error}", given.display()))
        })?;
        let recorded = given.to_string_lossy().into_owned();
        Ok(Self { workspace, recorded, user_home: env::home_dir(), demo: None })
    }

    fn demo(workspace: Option<&Path>) -> Result<Self, Failure> {
        if workspace.is_some_and(|given| given != DEMO_WORKSPACE) {
            let message =
                format!("the demo has one workspace, {DEMO_WORKSPACE}. Leave out --workspace.");
            return Err(Failure::WrongUsage(message));
        }
        let demo = demo::unpack()?;
        let home = dunce::canonicalize(demo.path()).unwrap_or_else(|_| demo.path().into());
        Ok(Self {
            workspace: home.join(DEMO_FOLDER),
            recorded: DEMO_WORKSPACE.into(),
            user_home: Some(home),
            demo: Some(demo),
        })
    }

    /// The workspace as the user should see it.
    pub fn workspace(&self) -> String {
        self.shown(&self.workspace)
    }

    /// A path as the user should see it.
    pub fn shown(&self, path: &Path) -> String {
        if let Some(home) = self.demo_home()
            && let Ok(below) = path.strip_prefix(home)
        {
            return Path::new(demo::NAME).join(below).to_string_lossy().into_owned();
        }
        path.to_string_lossy().into_owned()
    }

    /// A shown path for a table: from the workspace, or from `~`, whichever is nearer.
    pub fn short(&self, shown: &str) -> String {
        let path = Path::new(shown);
        let home = self.user_home.as_ref().map(|home| self.shown(home));
        let in_home = home.and_then(|home| path.strip_prefix(home).ok());
        let in_workspace = path.strip_prefix(self.workspace()).ok();
        match (in_home, in_workspace) {
            (Some(in_home), Some(below)) if below.iter().count() < in_home.iter().count() => {
                below.display().to_string()
            }
            (Some(below), _) => format!("~{}{}", path::MAIN_SEPARATOR, below.display()),
            (None, Some(below)) => below.display().to_string(),
            (None, None) => shown.into(),
        }
    }

    fn demo_home(&self) -> Option<&Path> {
        if self.demo.is_some() { self.user_home.as_deref() } else { None }
    }

    /// What to ask the adapters about each home that holds configuration, with the home's harness.
    pub(super) fn surveys(
        &self,
        harnesses: &Harnesses<'_>,
    ) -> Result<Vec<(HarnessIndex, Survey)>, Failure> {
        if self.demo.is_some() {
            refuse_named_homes(harnesses, "--demo")?;
        }
        let mut surveys = Vec::new();
        for home in Homes::find(harnesses, self.demo_home())?.found {
            if home.sessions_only {
                continue;
            }
            let path = path::absolute(&home.path).unwrap_or(home.path);
            let user_home = home.user_home.and_then(|folder| path::absolute(folder).ok());
            surveys.push((home.harness, Survey::new(path, &self.workspace).user_home(user_home)));
        }
        Ok(surveys)
    }
}
