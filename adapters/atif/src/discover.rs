//! Finds trajectories, and the files that each refers to.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use harnesslens_adapter_api::{Key, Listing, Peek, Source, json};

use crate::record::{Step, Trajectory};

const ANY_DEPTH: usize = 2048;
/// The version comes first, or else after the agent's tools if the keys are sorted.
const HEAD_BYTES: usize = 4 << 20;
const DOCUMENT_BYTES: usize = 512 << 20;
const FIRST_KEYS: [&str; 6] =
    ["schema_version", "session_id", "trajectory_id", "agent", "steps", "notes"];

pub(crate) fn discover(listing: &mut Listing<'_>) {
    let root = listing.root("");
    let mut files = listing.walk(&root, ANY_DEPTH);
    files.retain(|entry| !entry.is_folder && entry.name().to_lowercase().ends_with(".json"));
    let mut sources = listing.look_at_each(&files, |file| identify(&file.path));
    // A trajectory has more files than any that it refers to.
    sources.sort_by_key(|source| Reverse(source.inputs.len()));
    let mut included = HashSet::new();
    for source in sources {
        if !included.contains(&source.path) {
            included.extend(source.inputs.iter().cloned());
            listing.add(source);
        }
    }
}

pub(crate) fn identify(file: &Path) -> Option<Source> {
    let mut peek = Peek::open(file);
    let start = peek.head(256).into_owned();
    let first_key = start.strip_prefix('{')?.split('"').nth(1)?;
    if !FIRST_KEYS.contains(&first_key)
        || !json::find_str(&peek.head(HEAD_BYTES), &["schema_version"])?.starts_with("ATIF-")
    {
        return None;
    }
    let source = peek.source().secondary(Some(true));
    let document = peek.head(DOCUMENT_BYTES);
    let session = session_id(&document);
    let first_steps =
        json::parse::<Trajectory<'_>>(&document).map(|it| it.steps).unwrap_or_default();
    let started = first_steps.iter().find_map(|step| step.parse::<Step<'_>>().ok()?.time());

    let mut inputs = vec![file.to_owned()];
    let mut next = 0;
    while let Some(referrer) = inputs.get(next).cloned() {
        for path in files_named_in(Peek::open(&referrer).head(DOCUMENT_BYTES).as_ref(), &referrer) {
            if !inputs.contains(&path) && path.is_file() {
                inputs.push(path);
            }
        }
        next += 1;
    }
    let source = source.started(started).lineage([Key::new(&session)]).inputs(inputs);
    Some(source.session_id(Some(session)))
}

/// Converters write `unknown` for a run that has no id. Such a run is named by its content.
pub(crate) fn session_id(document: &str) -> String {
    let ids = ["session_id", "trajectory_id"].into_iter();
    let mut ids = ids.filter_map(|key| json::find_str(document, &[key]));
    match ids.find(|id| !id.is_empty() && !id.contains("unknown")) {
        Some(id) => id.into(),
        None => Key::new(&document.split_whitespace().collect::<String>()).to_string(),
    }
}

fn files_named_in(document: &str, file: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut trajectories: Vec<Trajectory<'_>> = json::parse(document).into_iter().collect();
    while let Some(trajectory) = trajectories.pop() {
        files.extend(trajectory.continued_trajectory_ref.and_then(|name| resolve(&name, file)));
        for step in trajectory.steps.iter().filter_map(|step| step.parse::<Step<'_>>().ok()) {
            let names = step.references().filter_map(|(_, it)| it.trajectory_path.as_deref());
            files.extend(names.filter_map(|name| resolve(name, file)));
        }
        let embedded = trajectory.subagent_trajectories.into_iter().flatten();
        trajectories.extend(embedded.filter_map(|it| it.parse().ok()));
    }
    files
}

/// The file that `referrer` means by `name`. It is never outside the folder of `referrer`: a path
/// of the machine that ran the agent stands for the file of that name there.
pub(crate) fn resolve(name: &str, referrer: &Path) -> Option<PathBuf> {
    let name = Path::new(name);
    let is_below =
        name.components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
    let below = if is_below { name } else { Path::new(name.file_name()?) };
    Some(referrer.parent()?.join(below).components().collect())
}
