//! What an adapter says about itself.

use std::fmt;

use semver::Version;
use serde::{Deserialize, Serialize};

use crate::{API_VERSION, Home};

const MAX_NAME_BYTES: usize = 40;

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
    /// Regular expressions for the parts of its file names that are content.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub private_names: Vec<String>,
    /// Whether the harness records [`PlanLimits`](crate::PlanLimits).
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub records_plan_limits: bool,
    /// The program and the arguments that resume a session. `{id}` stands for the session's id,
    /// or for its [`resume_id`](field@crate::event::SessionMeta::resume_id) if it has one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resume_command: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) unseen: Vec<Unseen>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) delivered: Vec<StringPattern>,
}

/// The strings at or below a path, in the records that give certain events.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StringPattern {
    pub(crate) events: String,
    pub(crate) path: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Unseen {
    pub(crate) strings: StringPattern,
    reason: String,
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

    /// Adds several such folders, as [`Home::in_app_data`] gives.
    #[must_use]
    pub fn homes(mut self, homes: impl IntoIterator<Item = Home>) -> Self {
        self.homes.extend(homes);
        self
    }

    /// Says that the harness puts content, such as words of a prompt, into the names of files.
    /// Where the regular expression `pattern` matches a path, its first group is shown as `*`.
    #[must_use]
    pub fn private_name(mut self, pattern: &str) -> Self {
        self.private_names.push(pattern.into());
        self
    }

    /// Says that the harness records the limits of a plan. No other is read in search of them.
    #[must_use]
    pub fn records_plan_limits(mut self) -> Self {
        self.records_plan_limits = true;
        self
    }

    /// Names the command that resumes a session, as in `&["agent", "--resume", "{id}"]`. The host
    /// prints it, and never runs it.
    #[must_use]
    pub fn resume_command(mut self, words: &[&str]) -> Self {
        self.resume_command = words.iter().map(|&word| word.into()).collect();
        self
    }

    /// Says why the long strings at `path`, in the records that give `events`, are in no event's
    /// text. The [`conformance`](crate::conformance#text-surfacing) module has the patterns.
    #[must_use]
    pub fn unseen(mut self, events: &str, path: &str, reason: &str) -> Self {
        let strings = StringPattern { events: events.into(), path: path.into() };
        self.unseen.push(Unseen { strings, reason: reason.into() });
        self
    }

    /// Says that the records which give `events` hold at `path` what the harness delivered to the
    /// model. The [`conformance`](crate::conformance#text-surfacing) checks hold the text to it.
    #[must_use]
    pub fn delivered(mut self, events: &str, path: &str) -> Self {
        self.delivered.push(StringPattern { events: events.into(), path: path.into() });
        self
    }

    /// Checks the rules that a host holds every manifest to, and returns the first that is broken.
    pub fn validate(&self) -> Result<(), InvalidManifest> {
        let api = version("api_version", &self.api_version)?;
        if api.major != version("api_version", API_VERSION)?.major {
            return Err(InvalidManifest::ApiMajor(api.major));
        }
        if let Some(name) = [&self.id].into_iter().chain(&self.aliases).find(|name| !is_name(name))
        {
            return Err(InvalidManifest::Name(name.chars().take(MAX_NAME_BYTES + 1).collect()));
        }
        if self.capabilities.is_empty() {
            return Err(InvalidManifest::NoCapability);
        }
        version("adapter_version", &self.adapter_version)?;
        if let Some(release) = &self.last_validated {
            version("last_validated", release)?;
        }
        match self.unseen.iter().find(|unseen| !is_one_line(&unseen.reason)) {
            Some(unseen) => Err(InvalidManifest::Reason(unseen.strings.path.clone())),
            None => Ok(()),
        }
    }
}

fn version(field: &'static str, text: &str) -> Result<Version, InvalidManifest> {
    Version::parse(text).map_err(|_| InvalidManifest::Version(field))
}

fn is_name(name: &str) -> bool {
    name.len() <= MAX_NAME_BYTES
        && name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

fn is_one_line(text: &str) -> bool {
    !text.trim().is_empty() && !text.contains(char::is_control)
}

/// The rule that a manifest breaks. Its message is one line, with no control character.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidManifest {
    /// The id or an alias, which is given here, cannot be part of a flag.
    #[error(
        "its id or alias {0:?} is not valid: use at most {MAX_NAME_BYTES} lower-case letters, \
         digits and dashes, starting with a letter"
    )]
    Name(String),
    /// It was built with this other major version of the interface.
    #[error("it was built for version {0} of the adapter API, and this is version {API_VERSION}")]
    ApiMajor(u64),
    /// It can do nothing.
    #[error("it declares no capability")]
    NoCapability,
    /// This field is not a semver version.
    #[error("its {0} is not a semver version, such as 1.2.0")]
    Version(&'static str),
    /// The strings at this path are listed as unseen without a reason of one line.
    #[error("its reason for the unseen strings at {0:?} is not one line of text")]
    Reason(String),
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
