//! Assets that are whole files.

use std::path::Path;

use super::Config;
use super::front_matter::FrontMatter;
use super::limit::FOLDER_ENTRIES;
use crate::assets::{Asset, Fault, Flaw, Kind, Scope};
use crate::{Entry, walk};

/// How deep a folder of rules, commands or subagents is searched.
const MAX_DEPTH: usize = 6;

impl Config<'_, '_> {
    /// The file of instructions at `path`, if there is one. It is not opened.
    pub fn instructions(&mut self, scope: Scope, path: &Path) -> Option<Asset> {
        self.file(Kind::Instructions, &path.file_name()?.to_string_lossy(), scope, path)
    }

    /// The files below `folder` whose names end in `suffix`, each named by its path from there
    /// without the suffix, as in `git:commit`. They are not opened.
    pub fn files(&mut self, kind: Kind, scope: Scope, folder: &Path, suffix: &str) -> Vec<Asset> {
        let mut assets = Vec::new();
        for entry in self.walk(scope, folder, MAX_DEPTH) {
            if !entry.is_folder
                && let Ok(below) = entry.path.strip_prefix(folder)
                && let Some(name) = below.to_string_lossy().strip_suffix(suffix)
            {
                let name = name.replace(std::path::MAIN_SEPARATOR, ":");
                assets.extend(self.file(kind, &name, scope, &entry.path));
            }
        }
        assets
    }

    /// The skills whose folders lie up to `depth` levels below `folder`, each named by its front
    /// matter or else by its folder. The front matter must hold the keys `required`.
    pub fn skills(
        &mut self,
        scope: Scope,
        folder: &Path,
        depth: usize,
        required: &[&str],
    ) -> Vec<Asset> {
        let mut skills = Vec::new();
        for entry in self.walk(scope, folder, depth) {
            if !entry.is_folder && !entry.path.exists() {
                self.inventory.flaw(Flaw::new(Fault::Unreadable, &entry.path));
            }
            let name = entry.path.file_name().unwrap_or_default().to_string_lossy();
            let skill = self.file(Kind::Skill, &name, scope, &entry.path.join("SKILL.md"));
            skills.extend(skill.map(|skill| self.named(skill, required)));
        }
        skills
    }

    /// Renames `asset` to the `name` in its file's front matter, which must hold the keys
    /// `required`. The former name becomes an alias.
    pub fn named(&mut self, mut asset: Asset, required: &[&str]) -> Asset {
        let Some(front_matter) = self.reported(FrontMatter::read(&asset.path)) else {
            return asset;
        };
        for &key in required.iter().filter(|key| !front_matter.has(key)) {
            let flaw = Flaw::new(Fault::MissingKey, asset.path.clone());
            self.inventory.flaw(flaw.line(Some(1_u64)).subject(Some(key)));
        }
        if let Some(name) = front_matter.name().filter(|&name| name != asset.name) {
            asset.aliases.push(std::mem::replace(&mut asset.name, name.into()));
        }
        asset
    }

    fn file(&mut self, kind: Kind, name: &str, scope: Scope, path: &Path) -> Option<Asset> {
        let bytes = self.size(scope, path)?;
        Some(Asset::new(kind, name, scope, path).bytes(Some(bytes)))
    }

    /// What lies in `folder`, apart from what is hidden.
    pub(super) fn walk(&mut self, scope: Scope, folder: &Path, depth: usize) -> Vec<Entry> {
        if self.is_personal_in_project(scope, folder) {
            return Vec::new();
        }
        let mut walk = walk(folder, depth);
        for (path, _) in walk.unreadable {
            self.inventory.flaw(Flaw::new(Fault::Unreadable, path));
        }
        if walk.truncated {
            self.inventory.flaw(FOLDER_ENTRIES.flaw(folder));
        }
        walk.entries.retain(|entry| {
            let mut parts = entry.path.iter().rev().take(entry.depth);
            !parts.any(|part| part.as_encoded_bytes().starts_with(b"."))
        });
        walk.entries
    }
}
