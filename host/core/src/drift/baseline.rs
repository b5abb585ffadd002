//! The baseline file. Users store these, so every later release must read them.

use std::collections::{BTreeMap, BTreeSet};

use harnesslens_adapter_api::wire::{Endpoint, Message, Request};
use semver::Version;
use serde::{Deserialize, Serialize};

use super::field::Field;
use super::moves;
use super::rules::Rules;
use crate::privacy;
use crate::registry::{Harness, Plugin};

/// The version of the format. A change that an older program would misread raises it.
const VERSION: u64 = 1;

/// The key that makes a shape open: it may have keys beyond those listed.
pub const OTHER_KEYS: &str = "...";

/// A shape's fields, by key.
pub type Fields = BTreeMap<String, Field>;

/// A baseline file.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baselines {
    baseline: u64,
    pub harnesses: BTreeMap<String, Baseline>,
}

/// What is known of one harness's format.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Baseline {
    /// Those that the vocabulary was taken from.
    pub releases: BTreeSet<Version>,
    pub(super) rules: Rules,
    pub(super) vocabulary: BTreeMap<String, Fields>,
}

/// Why a text is no baseline. It completes "the baseline ...".
#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    #[error("has version {0}, and this harnesslens reads version {VERSION}: upgrade harnesslens")]
    Newer(u64),
    #[error("is malformed: {}", privacy::one_line(.0))]
    Malformed(String),
    #[error("has a rule for a figure that matches none of its fields: `{}`", privacy::one_line(.0))]
    Unmatched(String),
    #[error("could not be fetched: {0}")]
    Unanswered(String),
}

impl From<serde_json::Error> for BaselineError {
    fn from(error: serde_json::Error) -> Self {
        Self::Malformed(error.to_string())
    }
}

impl Default for Baselines {
    fn default() -> Self {
        Self { baseline: VERSION, harnesses: BTreeMap::new() }
    }
}

impl Baselines {
    /// A blank text and `{}` hold no baselines, so that a new adapter can start from either.
    pub fn parse(text: &str) -> Result<Self, BaselineError> {
        #[derive(Deserialize)]
        #[serde(expecting = "an object")]
        struct Header {
            baseline: u64,
        }

        let text = text.trim_start_matches('\u{feff}');
        if matches!(text.trim(), "" | "{}") {
            return Ok(Self::default());
        }
        match serde_json::from_str::<Header>(text)?.baseline {
            VERSION => Ok(serde_json::from_str(text)?),
            0 => Err(BaselineError::Malformed("there is no version 0".into())),
            newer => Err(BaselineError::Newer(newer)),
        }
    }

    /// Sorted, with one field on each line.
    pub fn to_text(&self) -> serde_json::Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }
}

impl Baseline {
    /// The one that `harness`'s adapter carries.
    pub fn carried_by(harness: &Harness<'_>) -> Result<Option<Self>, BaselineError> {
        Self::fetch(harness.id(), |each| harness.ask(&Request::Baseline(()), each))
    }

    /// Checks that the one which `plugin` carries can be read, and that its rules fit its fields.
    pub fn check(mut plugin: &Plugin) -> Result<(), BaselineError> {
        let id = plugin.id().to_owned();
        let fetched = Self::fetch(&id, |each| plugin.each(&Request::Baseline(()), each))?;
        let Some(baseline) = fetched else { return Ok(()) };
        let mut paths = Vec::new();
        for (shape, fields) in &baseline.vocabulary {
            paths.extend(fields.keys().map(|key| format!("{shape}.{key}")));
        }
        match baseline.rules.figure_without_field(&paths) {
            Some(pattern) => Err(BaselineError::Unmatched(pattern)),
            None => Ok(()),
        }
    }

    fn fetch(
        id: &str,
        ask: impl FnOnce(&mut dyn FnMut(Message<'_>)) -> Result<(), String>,
    ) -> Result<Option<Self>, BaselineError> {
        let mut text = String::new();
        let asked = ask(&mut |message| {
            if let Message::Baseline(sent) = message {
                text = sent.to_string();
            }
        });
        asked.map_err(BaselineError::Unanswered)?;
        let mut file = Baselines::parse(&text)?;
        match file.harnesses.remove(id) {
            None if !file.harnesses.is_empty() => {
                Err(BaselineError::Malformed("it describes other harnesses only".into()))
            }
            own => Ok(own),
        }
    }

    /// What to add records to: all that is `stored`, and only the rules of what is `carried`.
    pub fn to_extend(stored: Option<Self>, carried: Option<Self>) -> Self {
        let rules = match (&stored, carried) {
            (_, Some(carried)) => carried.rules,
            (Some(_), None) => Rules::default(),
            (None, None) => Rules::cautious(),
        };
        let mut baseline = stored.unwrap_or_default();
        baseline.rules.absorb(rules);
        baseline
    }

    /// Adds the `state_without` rules of the adapter's baseline, since a user's may predate them.
    pub fn with_state_rule_of(mut self, carried: Option<Self>) -> Self {
        if let Some(carried) = carried {
            self.rules.adopt_state(carried.rules);
        }
        self
    }

    pub fn shapes(&self) -> usize {
        self.vocabulary.len()
    }

    pub fn fields(&self) -> usize {
        self.vocabulary.values().map(Fields::len).sum()
    }

    pub(super) fn has_family(&self, family: &str) -> bool {
        self.vocabulary.keys().any(|shape| shape.split(['.', '(']).next() == Some(family))
    }

    /// Whether there is a field at `way` from `shape`, such as `key` or `../outer/key`.
    pub(super) fn has_field_at(&self, shape: &str, way: &str) -> bool {
        let Some((_, key)) = way.rsplit_once('/') else {
            return self.vocabulary.get(shape).is_some_and(|fields| fields.contains_key(way));
        };
        self.vocabulary.iter().any(|(other, fields)| {
            let is_nested = other.starts_with(shape) || shape.starts_with(other);
            let found = moves::way_between(shape, other).map(|start| start + key);
            is_nested && fields.contains_key(key) && found.as_deref() == Some(way)
        })
    }

    /// Whether `shape`, or a variant of it, is in the vocabulary.
    pub(super) fn knows(&self, shape: &str) -> bool {
        let variant = format!("{shape}(");
        let next = self.vocabulary.range(variant.clone()..).next();
        self.vocabulary.contains_key(shape)
            || next.is_some_and(|(name, _)| name.starts_with(&variant))
    }
}
