//! Names the project of each session, so that all checkouts of a repository are one.
//!
//! A project is called by its remote's name, or else by its folder's. Only the transcripts are
//! asked, since the folders may be gone or on another machine.

use foldhash::{HashMap, HashSet};
use typed_index_collections::TiVec;

use crate::index::SessionIndex;
use crate::scan::{Session, SessionTable};

/// The project of each session that records a folder or a remote.
pub(super) fn projects(table: &SessionTable) -> TiVec<SessionIndex, Option<String>> {
    let mut checkouts = Checkouts::default();
    for (_, session) in table.sessions() {
        checkouts.learn(session);
    }
    let mut first_spellings = HashMap::default();
    let mut projects = TiVec::new();
    for (_, session) in table.sessions() {
        projects.push(
            checkouts.name(session).map(|name| {
                String::clone(first_spellings.entry(name.to_lowercase()).or_insert(name))
            }),
        );
    }
    projects
}

/// The end of a remote's address, which is the same for HTTPS, SSH and every mirror.
#[derive(Clone, Copy)]
struct Remote<'t> {
    owner: &'t str,
    name: &'t str,
}

impl<'t> Remote<'t> {
    fn of(session: &'t Session) -> Option<Self> {
        let repository = session.repository.as_deref().filter(|it| !is_folder(it));
        let address = session.remote.as_deref().or(repository)?;
        let mut parts = address.rsplit(['/', '\\', ':']).filter(|part| !part.is_empty());
        let name = parts.next()?;
        Some(Self { name: name.strip_suffix(".git").unwrap_or(name), owner: parts.next()? })
    }
}

/// What all sessions together tell about folders. Keys are in lower case.
#[derive(Default)]
struct Checkouts<'t> {
    /// The folders that are known to be in a repository.
    folders: HashMap<String, Option<Remote<'t>>>,
    owners_by_name: HashMap<String, HashSet<String>>,
}

impl<'t> Checkouts<'t> {
    fn learn(&mut self, session: &'t Session) {
        let remote = Remote::of(session);
        if let Some(Remote { owner, name }) = remote {
            let owners = self.owners_by_name.entry(name.to_lowercase()).or_default();
            owners.insert(owner.to_lowercase());
        }
        if (remote.is_some() || session.repository.is_some())
            && let Some(folder) = folder(session)
        {
            let known = self.folders.entry(key(&folder)).or_default();
            *known = known.or(remote);
        }
    }

    fn name(&self, session: &Session) -> Option<String> {
        if let Some(remote) = Remote::of(session) {
            return Some(self.name_of_remote(remote));
        }
        let folder = folder(session)?;
        for length in (1..=folder.len().min(MAX_DEPTH)).rev() {
            let above = &folder[..length];
            // A home folder that is a repository does not make one project of all that is in it.
            if length < folder.len() && is_home(above) {
                break;
            }
            match self.folders.get(&key(above)) {
                Some(Some(remote)) => return Some(self.name_of_remote(*remote)),
                Some(None) => return Some(folder[length - 1].to_owned()),
                None => {}
            }
        }
        Some(folder.last().copied().unwrap_or("/").to_owned())
    }

    /// With its owner, if another owner has a repository of that name.
    fn name_of_remote(&self, Remote { owner, name }: Remote<'_>) -> String {
        let is_shared = self.owners_by_name[&name.to_lowercase()].len() > 1;
        if is_shared { format!("{owner}/{name}") } else { name.to_owned() }
    }
}

/// How far down a checkout is looked for.
const MAX_DEPTH: usize = 32;

fn is_folder(repository: &str) -> bool {
    repository.starts_with(['/', '\\'])
        || matches!(repository.as_bytes(), [_, b':', b'/' | b'\\', ..])
}

/// The parts of the path of its repository, or else of its workspace. For a worktree that is kept
/// in or beside its main checkout, they are those of that checkout.
fn folder(session: &Session) -> Option<Vec<&str>> {
    let root = session.repository.as_ref().filter(|it| is_folder(it));
    let path = root.or(session.workspaces.first())?;
    let mut parts: Vec<_> = path.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    let Some(at) = parts.iter().position(|part| part.ends_with("worktrees")) else {
        return Some(parts);
    };
    let beside = parts[at].strip_suffix("worktrees").and_then(|it| it.strip_suffix(['.', '-']));
    match beside {
        // `shop.worktrees/fix`
        Some(name) if !name.is_empty() => {
            parts.truncate(at);
            parts.push(name);
        }
        // `shop/.worktrees/fix`
        Some(_) if !is_home(&parts[..at]) => parts.truncate(at),
        // `shop/.agent/worktrees/fix`
        None if at > 0 && parts[at - 1].starts_with('.') && !is_home(&parts[..at - 1]) => {
            parts.truncate(at - 1);
        }
        _ => {}
    }
    Some(parts)
}

fn key(parts: &[&str]) -> String {
    parts.join("/").to_lowercase()
}

fn is_home(parts: &[&str]) -> bool {
    match parts {
        [] | ["root"] => true,
        [.., homes, _] => homes.eq_ignore_ascii_case("home") || homes.eq_ignore_ascii_case("users"),
        _ => false,
    }
}
