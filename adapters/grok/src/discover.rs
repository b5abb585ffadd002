//! Where sessions are, `sessions/<workspace>/<id>/`, and which are subagents of another.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use harnesslens_adapter_api::{Key, Listing, Peek, Source, json, walk};

use crate::record::{Line, Summary};

/// The `part` of a source that is a subagent without the session that started it.
pub const SUBAGENT: &str = "subagent";
/// The `part` of a source that has a summary and no updates.
pub const NO_UPDATES: &str = "no-updates";

const UPDATES: &str = "updates.jsonl";
const SUMMARY: &str = "summary.json";
const SUMMARY_BYTES: usize = 1 << 20;

pub fn discover(listing: &mut Listing<'_>) {
    let root = listing.root("sessions");
    let entries = listing.walk(&root, 3);
    let files = entries.iter().filter(|entry| matches!(entry.name(), UPDATES | SUMMARY));
    let files: BTreeSet<_> = files.map(|entry| entry.path.with_file_name(UPDATES)).collect();
    let looks = listing.look_at_each(&Vec::from_iter(files), |file| Look::at(file));

    let by_path: HashMap<&Path, &Look> = looks.iter().map(|it| (&*it.source.path, it)).collect();
    let started: HashSet<&Path> =
        looks.iter().flat_map(|it| &it.subagents).map(|it| &**it).collect();
    for look in looks.iter().filter(|look| !started.contains(&*look.source.path)) {
        listing.add(look.with_subagents(|file| Some((*by_path.get(file)?).clone())));
    }
}

pub fn identify(file: &Path) -> Option<Source> {
    // Other programs log the Agent Client Protocol too, but without these additions.
    Peek::open(file).sniff(|line| {
        let is_marked = json::has(line, &["params", "_meta", "agentTimestampMs"])
            || json::find_str(line, &["method"])? == "_x.ai/session/update";
        (is_marked && json::has(line, &["params", "update", "sessionUpdate"])).then_some(())
    })?;
    let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    Some(Look::at(&file)?.with_subagents(Look::at))
}

/// The summary of the session, unless its `updates` have been renamed.
pub fn summary_file(updates: &Path) -> Option<PathBuf> {
    updates.ends_with(UPDATES).then(|| updates.with_file_name(SUMMARY))
}

/// The subagents for which the session has a folder. A fork has none for those that it inherits.
pub fn listed_subagents(updates: &Path) -> BTreeSet<String> {
    let entries = walk(&updates.with_file_name("subagents"), 1).entries;
    entries.iter().filter(|it| it.is_folder).map(|it| it.name().to_owned()).collect()
}

/// The updates of a subagent. It is filed under another workspace if it has a worktree of its own.
pub fn locate(parent: &Path, id: &str) -> Option<PathBuf> {
    let is_name = Path::new(id).components().eq([Component::Normal(id.as_ref())]);
    if !is_name || !parent.ends_with(UPDATES) {
        return None;
    }
    let workspace = parent.parent()?.parent()?;
    let within = |workspace: &Path| {
        Some(workspace.join(id).join(UPDATES)).filter(|file| file != parent && file.exists())
    };
    within(workspace).or_else(|| {
        let sessions = workspace.parent().filter(|folder| folder.ends_with("sessions"))?;
        walk(sessions, 1).entries.iter().find_map(|other| within(&other.path))
    })
}

/// What a session's folder and its first update show.
#[derive(Clone)]
struct Look {
    source: Source,
    subagents: Vec<PathBuf>,
}

impl Look {
    fn at(file: &Path) -> Option<Self> {
        let summary_file = summary_file(file);
        let text =
            summary_file.as_deref().map(|it| Peek::open(it).head(SUMMARY_BYTES).into_owned());
        let summary: Summary<'_> =
            text.as_deref().and_then(|text| json::parse(text).ok()).unwrap_or_default();
        if file.try_exists().is_ok_and(|exists| !exists) {
            let source = Source::new(summary_file?).part(Some(NO_UPDATES)).path_as_input();
            let look = Self { source: source.started(summary.created_at), subagents: Vec::new() };
            return (summary.num_messages > Some(0)).then_some(look);
        }

        let mut peek = Peek::open(file);
        let first = peek.sniff(|line| {
            let line: Line<'_> = json::skim(line).ok()?;
            let author = line.params.meta.event_id.as_deref().and_then(|id| id.rsplit_once('-'));
            let author = author.map(|(session, _number)| session.to_owned());
            Some((line.params.session_id.as_deref().map(str::to_owned), author, line.written()))
        });
        let (named, author, written) = first.unwrap_or_default();
        let id = (summary.info.map(|info| String::from(info.id)).or(named))
            .or_else(|| Some(file.parent()?.file_name()?.to_string_lossy().into_owned()))?;
        let is_copy = author.as_ref().is_some_and(|author| *author != id);

        let mut subagents = listed_subagents(file);
        if is_copy {
            peek.find_line(usize::MAX, |line| {
                if line.contains("\"subagent_spawned\"") {
                    let id = json::find_str(line, &["params", "update", "child_session_id"]);
                    subagents.extend(id.map(String::from));
                }
                None::<()>
            });
        }
        let is_subagent = summary.session_kind.is_some_and(|kind| kind.starts_with("subagent"));
        let related = [Some(&*id), author.as_deref(), summary.parent_session_id.as_deref()];
        let source = (peek.source().path_as_input().inputs(summary_file))
            .part(is_subagent.then_some(SUBAGENT))
            .started(summary.created_at.or(written))
            .copied_from_home(file.ancestors().nth(4).filter(|_| is_copy))
            .lineage(related.into_iter().flatten().map(Key::new))
            .session_id(Some(id));
        let subagents = subagents.iter().filter_map(|id| locate(file, id)).collect();
        Some(Self { source, subagents })
    }

    /// The source, with the files of its subagents at any depth.
    fn with_subagents(&self, look_at: impl Fn(&Path) -> Option<Self>) -> Source {
        let mut source = self.source.clone();
        let mut seen = HashSet::from([source.path.to_path_buf()]);
        let mut pending = self.subagents.clone();
        while let Some(file) = pending.pop() {
            if seen.insert(file.clone())
                && let Some(subagent) = look_at(&file)
            {
                let bytes = subagent.source.bytes.unwrap_or(0);
                source.bytes = source.bytes.map(|own| own.saturating_add(bytes));
                source.inputs.extend(subagent.source.inputs);
                source.lineage.extend(subagent.source.lineage);
                pending.extend(subagent.subagents);
            }
        }
        source
    }
}
