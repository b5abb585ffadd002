//! Skills, and the settings that switch them off.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::assets::config::{Config, Node, is_same_path};
use harnesslens_adapter_api::assets::{Asset, Scope};

/// Skills may be grouped in folders.
const SKILL_DEPTH: usize = 6;

/// Two skills with one name are both offered, so none is shadowed.
pub(super) fn list(
    config: &mut Config<'_, '_>,
    mut folders: Vec<(Scope, PathBuf)>,
    projects: &[PathBuf],
    settings: &[&Node],
) {
    folders.extend(projects.iter().map(|project| (Scope::Project, project.join(".agents"))));
    folders.extend(config.inventory().user_home().map(|user| (Scope::User, user.join(".agents"))));
    let switches = settings.iter().filter_map(|file| file.get("skills")?.get("config"));
    let switches = Switches::new(switches.flat_map(Node::items).collect());
    for (scope, folder) in folders {
        let skills = config.skills(scope, &folder.join("skills"), SKILL_DEPTH, &["description"]);
        config.add(skills.into_iter().map(|skill| {
            let switch = switches.first_about(&skill);
            skill.enabled(switch.and_then(|switch| switch.get("enabled")?.flag()))
        }));
    }
}

/// The entries that switch skills on or off, each by a name or by a path.
struct Switches<'n> {
    entries: Vec<&'n Node>,
    /// Indexes into `entries`, by their names and paths in lower case.
    by_subject: HashMap<PathBuf, Vec<usize>>,
}

impl<'n> Switches<'n> {
    fn new(entries: Vec<&'n Node>) -> Self {
        let mut by_subject: HashMap<PathBuf, Vec<usize>> = HashMap::new();
        for (index, entry) in entries.iter().enumerate() {
            for subject in ["name", "path"].into_iter().filter_map(|key| entry.get(key)?.text()) {
                by_subject.entry(subject.to_lowercase().into()).or_default().push(index);
            }
        }
        Self { entries, by_subject }
    }

    fn first_about(&self, skill: &Asset) -> Option<&'n Node> {
        let mut candidates: Vec<usize> = Vec::new();
        for subject in skill.path.ancestors().take(2).chain([Path::new(&skill.name)]) {
            let subject = subject.to_string_lossy().to_lowercase();
            candidates.extend(self.by_subject.get(Path::new(&subject)).into_iter().flatten());
        }
        candidates.retain(|&index| is_about(self.entries[index], skill));
        candidates.into_iter().min().map(|index| self.entries[index])
    }
}

fn is_about(switch: &Node, skill: &Asset) -> bool {
    let name = switch.get("name").and_then(Node::text);
    let path = switch.get("path").and_then(Node::text);
    name == Some(&skill.name)
        || path
            .is_some_and(|path| skill.path.ancestors().take(2).any(|own| is_same_path(path, own)))
}
