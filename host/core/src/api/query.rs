//! Which sessions to read.

use std::num::NonZero;
use std::path::PathBuf;

use harnesslens_adapter_api::{Timestamp, Wants};

use crate::discover::{Input, StoredHarnesses, StoredInput};
use crate::error::Error;
use crate::paths::NamedFolder;
use crate::privacy::Privacy;
use crate::registry::HarnessChoice;
use crate::select::{Horizon, Selection, Window, Workspace};

/// Which sessions to read. A new one has all sessions of the current user, and no content.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Query {
    pub(super) harnesses: HarnessChoice,
    place: Option<Place>,
    history: Vec<NamedFolder>,
    workspace: Option<String>,
    session_ids: Vec<String>,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    limit: Option<NonZero<usize>>,
    read_all: bool,
    with_text: bool,
}

#[derive(Debug, Clone)]
enum Place {
    UserHome(PathBuf),
    Files(Vec<PathBuf>),
}

impl Query {
    /// All sessions.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only the harness with this id or alias. Repeat it for several.
    pub fn harness(mut self, name: impl Into<String>) -> Self {
        self.harnesses.names.push(name.into());
        self
    }

    /// Reads one harness from `folder`, in place of its usual homes. Repeat it for several.
    pub fn harness_home(mut self, name: impl Into<String>, folder: impl Into<PathBuf>) -> Self {
        self.harnesses.homes.push((name.into(), folder.into()));
        self
    }

    /// Takes `folder` for the user's home folder, and ignores the variables that move harnesses.
    pub fn user_home(mut self, folder: impl Into<PathBuf>) -> Self {
        self.place = Some(Place::UserHome(folder.into()));
        self
    }

    /// Also reads the exports in `folder`. Repeat it for several.
    pub fn history(mut self, folder: impl Into<PathBuf>) -> Self {
        self.history.push(folder.into().into());
        self
    }

    /// Reads these files and folders, in place of any home. Each file is recognised by its content.
    pub fn files(mut self, files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.place = Some(Place::Files(files.into_iter().map(Into::into).collect()));
        self
    }

    /// Only sessions that ran in this folder or below it. It may be a path of any system.
    pub fn workspace(mut self, folder: impl Into<String>) -> Self {
        self.workspace = Some(folder.into());
        self
    }

    /// Only the session with this id, or else those whose id starts with it. Repeat it for several.
    pub fn session_id(mut self, id: impl Into<String>) -> Self {
        self.session_ids.push(id.into());
        self
    }

    /// Only events at `time` or later, and the sessions that have any.
    pub fn since(mut self, time: Timestamp) -> Self {
        self.since = Some(time);
        self
    }

    /// Only events at `time` or earlier, and the sessions that have any.
    pub fn until(mut self, time: Timestamp) -> Self {
        self.until = Some(time);
        self
    }

    /// Also reads the transcripts that were last changed before [`Self::since`].
    pub fn read_all(mut self) -> Self {
        self.read_all = true;
        self
    }

    /// Only the `count` newest of the sessions that match.
    pub fn limit(mut self, count: NonZero<usize>) -> Self {
        self.limit = Some(count);
        self
    }

    /// Gives events their [text](crate::EventRef::text), whole, with recognised secrets redacted.
    pub fn with_text(mut self) -> Self {
        self.with_text = true;
        self
    }

    pub(super) fn input(&self) -> Input<'_> {
        match &self.place {
            None => Input::Homes,
            Some(Place::UserHome(folder)) => Input::UserHome(folder),
            Some(Place::Files(files)) => Input::Files(files),
        }
    }

    pub(super) fn stored(&self) -> StoredInput {
        let harnesses = match self.harnesses.names[..] {
            [] => StoredHarnesses::All,
            _ => StoredHarnesses::GrantedAnd(Vec::new()),
        };
        StoredInput { history: self.history.clone(), harnesses }
    }

    pub(super) fn selection(&self) -> Result<Selection, Error> {
        let workspace = self.workspace.as_deref().map(Workspace::new).transpose();
        let window = Window::new(self.since, self.until);
        Ok(Selection {
            workspace: workspace.map_err(Error::Workspace)?,
            session_ids: self.session_ids.clone(),
            window,
            horizon: Horizon::of(window).filter(|_| !self.read_all),
            limit: self.limit.map(NonZero::get),
            ..Selection::default()
        })
    }

    pub(super) fn privacy(&self) -> Privacy {
        let mut wants = Wants::default();
        wants.content = self.with_text;
        Privacy::new(wants, 0, false)
    }
}
