//! What an adapter says about itself.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::API_VERSION;

/// An adapter's identity and abilities. The host decides everything about dispatch from this.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Manifest {
    /// The name that users select it by: lower-case letters, digits and dashes.
    pub id: String,
    /// Other names for it.
    pub aliases: Vec<String>,
    /// The harness's name as its makers write it.
    pub display_name: String,
    /// The adapter's own version.
    pub adapter_version: String,
    /// The version of this crate that it was built with.
    pub api_version: String,
    /// What it can do. At least one.
    pub capabilities: Vec<Capability>,
    /// The newest release of the harness that it was checked against, or `None` if none was run.
    pub last_validated: Option<String>,
    /// Where the harness keeps its data.
    pub homes: Vec<Home>,
}

impl Manifest {
    /// A manifest with no capability and no home yet.
    pub fn new(id: &str, display_name: &str, adapter_version: &str) -> Self {
        Self {
            id: id.into(),
            display_name: display_name.into(),
            adapter_version: adapter_version.into(),
            api_version: API_VERSION.into(),
            ..Self::default()
        }
    }

    /// Adds another name.
    #[must_use]
    pub fn alias(mut self, alias: &str) -> Self {
        self.aliases.push(alias.into());
        self
    }

    /// Declares a capability.
    #[must_use]
    pub fn capability(mut self, capability: Capability) -> Self {
        self.capabilities.push(capability);
        self
    }

    /// Names the newest release of the harness that the adapter was checked against, as semver.
    #[must_use]
    pub fn last_validated(mut self, release: &str) -> Self {
        self.last_validated = Some(release.into());
        self
    }

    /// Adds a folder that is searched unless the user gives `--<id>-home`.
    #[must_use]
    pub fn home(mut self, home: Home) -> Self {
        self.homes.push(home);
        self
    }
}

/// A folder in which a harness keeps its data.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Home {
    /// Its usual place, relative to the user's home folder.
    pub default: String,
    /// The variables that move it, each with the path to add to its value. The first set wins.
    pub moved_by: Vec<(String, String)>,
}

impl Home {
    /// The folder `default`, relative to the user's home folder.
    pub fn new(default: &str) -> Self {
        Self { default: default.into(), moved_by: Vec::new() }
    }

    /// When `variable` is set, the home is `below` that folder; `""` is the folder itself.
    #[must_use]
    pub fn moved_by(mut self, variable: &str, below: &str) -> Self {
        self.moved_by.push((variable.into(), below.into()));
        self
    }
}

/// A family of commands that an adapter serves.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
#[non_exhaustive]
pub enum Capability {
    /// Reading transcripts: totals, events, the Inspector, export and drift.
    SessionAnalysis,
    /// Listing what is configured: instructions, skills, hooks, MCP servers.
    AssetInventory,
    /// Judging what is configured against what was used.
    Checkup,
    /// One that this version does not know. It is shown and otherwise ignored.
    Other(String),
}

impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SessionAnalysis => "session-analysis",
            Self::AssetInventory => "asset-inventory",
            Self::Checkup => "checkup",
            Self::Other(name) => name,
        })
    }
}

impl From<String> for Capability {
    fn from(name: String) -> Self {
        let known = [Self::SessionAnalysis, Self::AssetInventory, Self::Checkup];
        known.into_iter().find(|known| known.to_string() == name).unwrap_or(Self::Other(name))
    }
}

impl From<Capability> for String {
    fn from(capability: Capability) -> Self {
        capability.to_string()
    }
}
