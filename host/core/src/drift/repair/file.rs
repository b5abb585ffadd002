//! `repairs.toml`. Users store it, so every later release must read it.

use std::collections::BTreeMap;

use harnesslens_adapter_api::wire::Repair;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::compile;
use crate::drift::baseline::Baseline;
use crate::registry::Harnesses;
use crate::user_file::{UserFile, UserFileError, VERSION};

const HEADING: &str =
    "# Rules for formats that have changed. Transcripts are read as if these were undone.";

/// A field that has another name or place.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rename {
    pub harness: String,
    /// The kind of object that had the field, as the baseline names it.
    pub shape: String,
    /// The key that the adapter knows. The rule applies only where it is absent.
    pub old: String,
    /// The key that has its value now, or the way to it from that object, such as `../usage/output`.
    pub new: String,
}

/// A new type of record or block.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NewType {
    pub harness: String,
    pub shape: String,
    pub new: String,
    /// The known type to read it as.
    pub old: Option<String>,
    #[serde(default)]
    pub holds_nothing: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Rules {
    #[serde(rename = "version")]
    _version: u64,
    rename: Vec<Spanned<Rename>>,
    #[serde(rename = "type")]
    types: Vec<Spanned<NewType>>,
}

/// The user's rules.
#[derive(Default)]
pub struct Repairs {
    pub file: UserFile,
    rules: Rules,
}

impl Repairs {
    pub fn load() -> Result<Self, UserFileError> {
        Self::parse(UserFile::read("repairs.toml")?)
    }

    fn parse(file: UserFile) -> Result<Self, UserFileError> {
        Ok(Self { rules: file.parse()?, file })
    }

    /// The same file with `added` at its end, so that the user's own comments stay.
    pub fn with(&self, added: &[Rename]) -> Result<Self, UserFileError> {
        let mut text = self.file.text.trim_end().to_owned();
        if text.is_empty() {
            text = format!("{HEADING}\nversion = {VERSION}");
        }
        text.push('\n');
        for rule in added {
            text.push('\n');
            text.push_str(&rule.to_text());
        }
        Self::parse(UserFile { path: self.file.path.clone(), text })
    }

    pub(super) fn has(&self, rule: &Rename) -> bool {
        self.rules.rename.iter().any(|own| own.get_ref() == rule)
    }

    /// The rules of each of `harnesses` that has any, as its adapter takes them.
    pub fn compile(
        &self,
        harnesses: &Harnesses<'_>,
    ) -> Result<BTreeMap<String, Vec<Repair>>, UserFileError> {
        let mut by_harness = BTreeMap::new();
        for (id, baseline) in self.baselines(harnesses) {
            let mut compiled = Vec::new();
            for rule in self.rules.rename.iter().filter(|rule| rule.get_ref().harness == id) {
                compiled.push((rule.span(), compile::rename(rule.get_ref(), &baseline)));
            }
            for rule in self.rules.types.iter().filter(|rule| rule.get_ref().harness == id) {
                compiled.push((rule.span(), compile::new_type(rule.get_ref(), &baseline)));
            }
            let mut repairs = Vec::new();
            for (span, repair) in compiled {
                repairs.push(repair.map_err(|cause| self.file.error(Some(span.start), cause))?);
            }
            // A shape is named by the known keys and types, so outer objects are repaired first.
            repairs.sort_by_key(compile::depth);
            by_harness.insert(id, repairs);
        }
        Ok(by_harness)
    }

    /// A sentence for each rule whose new key or type the adapter has come to know.
    pub fn needless(&self, harnesses: &Harnesses<'_>) -> Vec<String> {
        let mut needless = Vec::new();
        for (id, baseline) in self.baselines(harnesses) {
            for Rename { harness, shape, new, .. } in self.rules.rename.iter().map(Spanned::get_ref)
            {
                if *harness == id && baseline.has_field_at(shape, new) {
                    needless.push(format!("{id} now knows `{new}` in `{shape}`"));
                }
            }
            for NewType { harness, shape, new, .. } in self.rules.types.iter().map(Spanned::get_ref)
            {
                if *harness == id && baseline.knows(&format!("{shape}({new})")) {
                    needless.push(format!("{id} now knows the type `{shape}({new})`"));
                }
            }
        }
        needless
    }

    /// The harnesses that the rules name, if they are none of `known`.
    pub fn unknown_harnesses(&self, known: &[&str]) -> Vec<&str> {
        let mut unknown: Vec<_> = self.harnesses().filter(|id| !known.contains(id)).collect();
        unknown.sort_unstable();
        unknown.dedup();
        unknown
    }

    fn harnesses(&self) -> impl Iterator<Item = &str> {
        let of_renames = self.rules.rename.iter().map(|rule| rule.get_ref().harness.as_str());
        of_renames.chain(self.rules.types.iter().map(|rule| rule.get_ref().harness.as_str()))
    }

    /// The id and baseline of each harness that has rules.
    fn baselines(&self, harnesses: &Harnesses<'_>) -> Vec<(String, Baseline)> {
        let mut baselines = Vec::new();
        for harness in harnesses {
            if self.harnesses().any(|id| id == harness.id()) {
                let baseline = Baseline::carried_by(harness).ok().flatten().unwrap_or_default();
                baselines.push((harness.id().to_owned(), baseline));
            }
        }
        baselines
    }
}

impl Rename {
    /// As it stands in the file.
    pub fn to_text(&self) -> String {
        format!("[[rename]]\n{}", toml::to_string(self).expect("it holds only strings"))
    }
}
