//! An asset that several harnesses read is one asset to its user.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::asset::Asset;

/// One definition, as each harness that reads it lists it.
pub struct Shared<'a, T>(pub(super) Vec<&'a T>);

impl<'a, T: AsRef<Asset>> Shared<'a, T> {
    /// Groups `listed`, in the order in which each definition first occurs.
    pub(super) fn group(listed: impl IntoIterator<Item = &'a T>) -> Vec<Self> {
        let mut groups: Vec<Self> = Vec::new();
        let mut by_definition = HashMap::default();
        for item in listed {
            let index = *by_definition.entry(item.as_ref().definition()).or_insert(groups.len());
            if index == groups.len() {
                groups.push(Self(Vec::new()));
            }
            groups[index].0.push(item);
        }
        groups
    }

    /// The listings of the harnesses that take it.
    pub(super) fn loaded(&self) -> impl Iterator<Item = &'a T> {
        self.0.iter().copied().filter(|item| item.as_ref().is_loaded())
    }

    /// The asset as the first harness that takes it lists it, or else as the first does.
    pub fn asset(&self) -> &'a Asset {
        self.loaded().next().unwrap_or(self.0[0]).as_ref()
    }

    /// The harnesses that take it or, if none does, those that list it.
    fn harnesses(&self) -> Vec<&'a str> {
        let is_loaded = self.asset().is_loaded();
        let assets = self.0.iter().map(|&item| item.as_ref());
        let alike = assets.filter(|asset| asset.is_loaded() == is_loaded);
        let mut ids: Vec<_> = alike.map(|asset| asset.harness.as_str()).collect();
        ids.dedup();
        ids
    }
}

/// Each definition once, under the harnesses that take it.
pub fn sections<'a, T: AsRef<Asset>>(
    listed: impl IntoIterator<Item = &'a T>,
) -> BTreeMap<Vec<&'a str>, Vec<Shared<'a, T>>> {
    let mut sections: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for shared in Shared::group(listed) {
        sections.entry(shared.harnesses()).or_default().push(shared);
    }
    for section in sections.values_mut() {
        section.sort_by_key(|shared| (shared.asset().kind, &shared.asset().name));
    }
    sections
}
