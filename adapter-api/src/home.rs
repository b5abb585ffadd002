//! Where a harness keeps its data.

use serde::{Deserialize, Serialize};

/// A folder in which a harness keeps its data.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Home {
    /// Its usual place, relative to the user's home folder.
    pub default: String,
    /// The variables that move it, each with the path to add to its value. The first set wins.
    pub moved_by: Vec<(String, String)>,
    /// The system on which the harness uses it. `None` is every system.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<System>,
    /// Whether it holds sessions and no configuration.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub sessions_only: bool,
}

impl Home {
    /// The folder `default`, relative to the user's home folder, with `/` between its parts.
    ///
    /// A part may hold one `*`, which stands for any text. Each folder that matches is a home.
    pub fn new(default: &str) -> Self {
        Self { default: default.into(), ..Self::default() }
    }

    /// The folder `below` the one in which desktop applications keep their data, for each system.
    pub fn in_app_data(below: &str) -> [Self; 3] {
        [
            Self::new(&format!(".config/{below}"))
                .on(System::Linux)
                .moved_by("XDG_CONFIG_HOME", below),
            Self::new(&format!("Library/Application Support/{below}")).on(System::MacOs),
            Self::new(&format!("AppData/Roaming/{below}"))
                .on(System::Windows)
                .moved_by("APPDATA", below),
        ]
    }

    /// When `variable` is set, the home is `below` that folder; `""` is the folder itself.
    #[must_use]
    pub fn moved_by(mut self, variable: &str, below: &str) -> Self {
        self.moved_by.push((variable.into(), below.into()));
        self
    }

    /// Names the system on which the harness uses this folder.
    ///
    /// People copy their homes, so it is read on every system. Where it is absent, only that
    /// system lists it among the places that were searched.
    #[must_use]
    pub fn on(mut self, system: System) -> Self {
        self.system = Some(system);
        self
    }

    /// Keeps `assets` and `checkup` from looking for configuration here.
    #[must_use]
    pub fn sessions_only(mut self) -> Self {
        self.sessions_only = true;
        self
    }
}

/// An operating system.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum System {
    /// Linux.
    Linux,
    /// macOS.
    MacOs,
    /// Windows.
    Windows,
    /// One that this version does not know.
    #[serde(other)]
    Other,
}
