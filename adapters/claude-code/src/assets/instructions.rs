//! Claude Code reads instructions from every folder above the workspace, beyond a repository's root.

use std::path::Path;

use harnesslens_adapter_api::assets::config::Config;
use harnesslens_adapter_api::assets::{Asset, Scope};

use super::settings::Settings;

const OWN_FILES: [(Scope, &str); 3] = [
    (Scope::Project, "CLAUDE.md"),
    (Scope::Project, ".claude/CLAUDE.md"),
    (Scope::Local, "CLAUDE.local.md"),
];
/// These are read only if no folder has one of its own files. The user's `CLAUDE.md` is not one.
const FALLBACKS: [(Scope, &str); 2] =
    [(Scope::Project, "AGENTS.md"), (Scope::Project, ".claude/AGENTS.md")];

pub(super) fn list(config: &mut Config<'_, '_>, settings: &Settings) {
    let home = config.inventory().home().to_owned();
    let workspace = config.inventory().workspace().to_owned();

    let mut found = in_ancestors(config, &workspace, &OWN_FILES, settings);
    let winner = found.iter().find(|file| file.is_loaded()).map(|file| file.path.clone());
    let fallbacks = in_ancestors(config, &workspace, &FALLBACKS, settings);
    found.extend(fallbacks.into_iter().map(|file| file.shadowed_by(winner.clone())));

    let mut others = config.rules(Scope::User, &home.join("rules"), ".md", "paths");
    others.extend(config.instructions(Scope::User, &home.join("CLAUDE.md")));
    for folder in workspace.ancestors() {
        others.extend(config.rules(Scope::Project, &folder.join(".claude/rules"), ".md", "paths"));
    }
    found.extend(others.into_iter().map(|file| settings.applied_to(file)));
    let found = config.with_imports(found);
    config.add(found);
}

fn in_ancestors(
    config: &mut Config<'_, '_>,
    workspace: &Path,
    files: &[(Scope, &str)],
    settings: &Settings,
) -> Vec<Asset> {
    let mut found = Vec::new();
    for folder in workspace.ancestors() {
        for &(scope, name) in files {
            found.extend(config.instructions(scope, &folder.join(name)));
        }
    }
    found.into_iter().map(|file| settings.applied_to(file)).collect()
}
