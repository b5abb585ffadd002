//! Codex takes one file of instructions from each folder.

use std::path::{Path, PathBuf};

use harnesslens_adapter_api::assets::config::{Config, Node};
use harnesslens_adapter_api::assets::{Asset, Fault, Flaw, Scope};

const NAMES: [&str; 2] = ["AGENTS.override.md", "AGENTS.md"];
const FALLBACKS: &str = "project_doc_fallback_filenames";
/// Limits the files of the project together.
const LIMIT: &str = "project_doc_max_bytes";
const DEFAULT_LIMIT: u64 = 32 << 10;

pub(super) fn list(
    config: &mut Config<'_, '_>,
    home: &Path,
    projects: &[PathBuf],
    settings: &[&Node],
) {
    let mut own: Vec<_> = NAMES
        .iter()
        .filter_map(|name| config.instructions(Scope::User, &home.join(name)))
        .collect();
    // In the home an empty file is passed over. In a project it still shadows the others.
    if own.len() > 1 && own[0].bytes == Some(0) {
        own.remove(0);
    }
    config.add(first_wins(own));

    let fallbacks = settings.iter().find(|file| file.get(FALLBACKS).is_some());
    let mut names = NAMES.to_vec();
    let fallbacks = fallbacks.into_iter().flat_map(|file| file.texts(FALLBACKS));
    names.extend(fallbacks.filter(|name| !name.is_empty() && !NAMES.contains(name)));
    let mut room = settings.iter().find_map(|it| it.get(LIMIT)?.count()).unwrap_or(DEFAULT_LIMIT);
    let is_off = room == 0;
    for project in projects.iter().rev() {
        let paths = names.iter().map(|name| project.join(name));
        let mut files =
            first_wins(paths.filter_map(|it| config.instructions(Scope::Project, &it)).collect());
        if let Some(taken) = files.first_mut() {
            let bytes = taken.bytes.unwrap_or(0);
            if bytes > room && config.is_checking() {
                taken
                    .flaws
                    .push(Flaw::new(Fault::CutShort, taken.path.clone()).subject(Some(LIMIT)));
            }
            room = room.saturating_sub(bytes);
        }
        config.add(files.into_iter().map(|file| file.off_if(is_off)));
    }
}

fn first_wins(mut files: Vec<Asset>) -> Vec<Asset> {
    if let [first, others @ ..] = &mut files[..] {
        others.iter_mut().for_each(|file| file.shadowed_by = Some(first.path.clone()));
    }
    files
}
