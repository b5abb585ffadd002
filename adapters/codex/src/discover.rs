//! Lists the rollouts, each with its session and its lineage.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use harnesslens_adapter_api::{Key, Listing, Peek, Source, json};

use crate::family::{Family, Root};
use crate::home::{self, ARCHIVE, DEPTH, LIVE};
use crate::record::Bare;
use crate::thread::{self, Role, Thread};

pub(crate) fn discover(listing: &mut Listing<'_>) {
    let files = rollouts(listing);
    let home = listing.home().to_owned();
    let family = LazyLock::new(|| Family::new(&files));
    listing.add_each(&files, |file| Some(source(file, &home, |parent| family.root_above(parent))));
}

fn rollouts(listing: &mut Listing<'_>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for root in [LIVE, ARCHIVE] {
        let root = listing.root(root);
        files.extend(home::rollouts_among(listing.walk(&root, DEPTH)));
    }
    files
}

pub(crate) fn identify(file: &Path) -> Option<Source> {
    Peek::open(file).sniff(|line| is_record(line).then_some(()))?;
    let home = home::around(file)?;
    Some(source(file, &home, |parent| Family::new(&home::rollouts(&home)).root_above(parent)))
}

fn is_record(line: &str) -> bool {
    let member = match json::find_str(line, &["type"]).as_deref() {
        Some("session_meta") => "id",
        Some("response_item" | "event_msg") => "type",
        Some("turn_context") => "cwd",
        Some("token_usage_record") => "response_id",
        Some(_) => return false,
        // Other programs' files can also begin with an id and a time.
        None => match Bare::from_line(line) {
            Some(Bare::Header) => return json::has(line, &["instructions"]),
            other => return other == Some(Bare::State),
        },
    };
    json::has(line, &["payload", member])
}

/// `root_above` finds the session of a subagent that records only its parent.
fn source(file: &Path, home: &Path, root_above: impl FnOnce(&str) -> Root) -> Source {
    let mut peek = Peek::open(file);
    let source = peek.source();
    if source.bytes == Some(0)
        && let Some(moved) = home::moved(file)
    {
        return self::source(&moved, home, root_above);
    }
    let thread = Thread::read(file, &mut peek);
    let root = match &thread.role {
        Role::Subagent { session: Some(session), .. } => Root::new(session),
        Role::Subagent { parent: Some(parent), .. } => root_above(parent),
        _ => Root::new(&thread.id),
    };
    let mut kin = vec![Key::new(&thread.id), Key::new(&root.session)];
    kin.extend(thread.parent().map(Key::new));
    if let Some(original) = &thread.forked_from {
        kin.push(Key::new(original));
        kin.extend(thread::copied_threads(file).iter().map(|id| Key::new(id)));
    }
    kin.sort_unstable();
    kin.dedup();
    source
        .session_id(Some(root.session))
        // No two sources share a path, so `part` is free to carry this to the mending of exports.
        .part(root.former_session)
        .started(thread.started)
        .copied_from_home(thread.forked_from.is_some().then_some(home))
        .lineage(kin)
        .path_as_input()
}
