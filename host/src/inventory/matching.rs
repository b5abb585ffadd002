//! Finds the asset that a name in a session refers to.

use foldhash::HashMap;
use harnesslens_adapter_api::assets::{Kind, Scope, Trace};

use super::asset::Asset;
use super::uses::SessionUse;

/// How an asset falls short of a perfect match. The least is the best, and an earlier field
/// outweighs all later ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Mismatch {
    only_alias_matches: bool,
    spelling_differs: bool,
    is_shadowed: bool,
    is_disabled: bool,
    kind_differs: bool,
}

/// One harness's assets, by their names and aliases.
pub struct Matcher<'a> {
    assets: &'a [Asset],
    /// Indexes into `assets`, by a normalized name.
    by_name: HashMap<String, Vec<usize>>,
}

impl<'a> Matcher<'a> {
    pub fn new(assets: &'a [Asset]) -> Self {
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::default();
        for (index, asset) in assets.iter().enumerate() {
            for name in asset.aliases.iter().chain([&asset.name]) {
                let namesakes = by_name.entry(normalized(name)).or_default();
                if namesakes.last() != Some(&index) {
                    namesakes.push(index);
                }
            }
        }
        Self { assets, by_name }
    }

    /// The indexes of the assets that match `used` best. There are several only if the harness
    /// offers more than one under a name. Outside the workspace, only the user's assets apply.
    pub fn best_matches(&self, used: &SessionUse, is_in_workspace: bool) -> Vec<usize> {
        let mut candidates = Vec::new();
        for &index in self.by_name.get(&normalized(&used.name)).into_iter().flatten() {
            let asset = &self.assets[index];
            if (is_in_workspace || asset.scope == Scope::User)
                && let Some(mismatch) = compare(asset, used)
            {
                candidates.push((index, mismatch));
            }
        }
        let least = candidates.iter().map(|&(_, mismatch)| mismatch).min();
        candidates.retain(|&(_, mismatch)| Some(mismatch) == least);
        candidates.into_iter().map(|(index, _)| index).collect()
    }
}

/// `None` if `asset`, which has the name or alias that was used, is of another kind.
fn compare(asset: &Asset, used: &SessionUse) -> Option<Mismatch> {
    // Events record the use of a command as that of a skill.
    let is_command_as_skill = asset.kind == Kind::Command && used.kind == Kind::Skill;
    if asset.kind != used.kind && !is_command_as_skill {
        return None;
    }
    Some(Mismatch {
        only_alias_matches: !is_same_name(&asset.name, &used.name),
        spelling_differs: asset.name != *used.name,
        is_shadowed: asset.shadowed_by.is_some(),
        is_disabled: !asset.enabled,
        kind_differs: asset.kind != used.kind,
    })
}

/// Whether the harness provides `name` itself, so that no file configures it.
pub fn is_built_in(trace: &Trace, name: &str) -> bool {
    trace.built_in.iter().any(|pattern| match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => is_same_name(pattern, name),
    })
}

/// Ignores case and the kind of punctuation, because harnesses change the punctuation of a name
/// when it becomes part of a tool's name.
fn is_same_name(a: &str, b: &str) -> bool {
    a.chars().map(normalize).eq(b.chars().map(normalize))
}

fn normalized(name: &str) -> String {
    name.chars().map(normalize).collect()
}

fn normalize(character: char) -> char {
    if character.is_alphanumeric() { character.to_ascii_lowercase() } else { '_' }
}
