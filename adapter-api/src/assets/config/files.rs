//! Assets that are whole files.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::Config;
use super::front_matter::FrontMatter;
use super::limit::FOLDER_ENTRIES;
use crate::assets::{Asset, Fault, Flaw, Kind, Scope};
use crate::{Entry, walk};

/// How deep a folder of rules, commands or subagents is searched.
const MAX_DEPTH: usize = 6;
const SKILL_FILE: &str = "SKILL.md";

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
        let mut skill_folders = HashSet::new();
        for entry in self.walk(scope, folder, depth) {
            // What lies in a skill's folder is the skill's own affair.
            let is_in_skill = entry.path.ancestors().any(|above| skill_folders.contains(above));
            if !entry.is_folder {
                if !is_in_skill && !entry.path.exists() {
                    self.inventory.flaw(Flaw::new(Fault::Unreadable, &entry.path));
                }
            } else if let Some(skill) = self.skill(scope, &entry.path, required) {
                skills.push(skill);
                skill_folders.insert(entry.path);
            } else if self.checking
                && !is_in_skill
                && let Some(file) = in_wrong_case(&entry.path)
            {
                self.inventory.flaw(Flaw::new(Fault::WrongCase, file).expected(Some(SKILL_FILE)));
            }
        }
        skills
    }

    /// The skill whose folder is `folder`, as for [`Self::skills`].
    pub fn skill(&mut self, scope: Scope, folder: &Path, required: &[&str]) -> Option<Asset> {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let skill = self.file(Kind::Skill, &name, scope, &folder.join(SKILL_FILE))?;
        Some(self.named(skill, required))
    }

    /// Renames `asset` to the `name` in its file's front matter, which must hold the keys
    /// `required`. The former name becomes an alias.
    pub fn named(&mut self, mut asset: Asset, required: &[&str]) -> Asset {
        let front_matter = match FrontMatter::read(&asset.path) {
            Ok(front_matter) => front_matter,
            Err(flaw) => return asset.flaws([flaw]),
        };
        for &key in required.iter().filter(|key| front_matter.get(key).is_none()) {
            let flaw = Flaw::new(Fault::MissingKey, asset.path.clone());
            asset.flaws.push(flaw.line(Some(1_u64)).subject(Some(key)));
        }
        if let Some(name) = front_matter.name().filter(|&name| name != asset.name) {
            asset.aliases.push(std::mem::replace(&mut asset.name, name.into()));
        }
        asset
    }

    /// As [`Self::files`], for instructions whose front matter may limit them to the files that
    /// match the patterns under `key`.
    pub fn rules(&mut self, scope: Scope, folder: &Path, suffix: &str, key: &str) -> Vec<Asset> {
        let mut rules = self.files(Kind::Instructions, scope, folder, suffix);
        for rule in &mut rules {
            let front_matter = FrontMatter::read(&rule.path).ok();
            let is_limited = |it: FrontMatter| it.names(key) && it.get(key) != Some("**");
            rule.on_demand = front_matter.is_some_and(is_limited).then_some(true);
        }
        rules
    }

    pub(super) fn file(
        &mut self,
        kind: Kind,
        name: &str,
        scope: Scope,
        path: &Path,
    ) -> Option<Asset> {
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

/// The file in `folder` that would be its `SKILL.md`, were case ignored.
fn in_wrong_case(folder: &Path) -> Option<PathBuf> {
    let mut names = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.file_name());
    let name = names.find(|name| name != SKILL_FILE && name.eq_ignore_ascii_case(SKILL_FILE))?;
    Some(folder.join(name))
}
