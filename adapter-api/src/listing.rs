//! Where an adapter reports the sources of a home.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, panic, thread};

use crate::outbox::Outbox;
use crate::read::arrivals::Arrivals;
use crate::read::input::{EMPTY_FILE, OpenError};
use crate::read::walk::{self, Entry};
use crate::wire::{Code, Discover, Message};
use crate::{Peek, Source};

/// Below this many items, starting a thread costs more than it saves.
const MIN_ITEMS_PER_THREAD: usize = 128;
/// The host hears from the adapter after each round, because it stops an adapter that is silent for long.
const ITEMS_PER_ROUND: usize = 8192;

/// The search of one home, handed to [`Adapter::discover`](crate::Adapter::discover).
pub struct Listing<'h> {
    request: Discover,
    outbox: Outbox<'h>,
    arrivals: Arrivals,
}

impl<'h> Listing<'h> {
    pub(crate) fn new(request: Discover, outbox: Outbox<'h>) -> Self {
        Self { request, outbox, arrivals: Arrivals::new() }
    }

    /// The harness's folder, such as `~/.codex`.
    pub fn home(&self) -> &Path {
        &self.request.home
    }

    /// An environment variable that moves part of the search, unless the user named the home.
    /// Those that move the whole home belong in the [`Manifest`](crate::Manifest).
    pub fn variable(&self, name: &str) -> Option<OsString> {
        env::var_os(name).filter(|value| !self.request.named && !value.is_empty())
    }

    /// A path from a variable or a setting, with a leading `~` replaced by the user's home folder.
    pub fn expand(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        let user_home =
            self.request.user_home.as_deref().map(Path::to_owned).or_else(env::home_dir);
        match (path.strip_prefix("~"), user_home) {
            (Ok(below), Some(user_home)) => user_home.join(below),
            _ => path.to_owned(),
        }
    }

    /// Declares that `path`, relative to the home or absolute, is searched, and returns it in full.
    ///
    /// `harnesslens sources` accounts for every file below a root, so choose the narrowest.
    pub fn root(&mut self, path: impl AsRef<Path>) -> PathBuf {
        let home = self.home();
        let path = path.as_ref();
        let below = home.join(path);
        // The user may have named the folder of transcripts itself as the home.
        let root = if home.ends_with(path) && !below.exists() { home.to_owned() } else { below };
        self.outbox.send(&Message::Root(root.as_path().into()));
        root
    }

    /// What lies in `folder`, down to `depth` levels. See [`walk`](crate::walk()).
    pub fn walk(&mut self, folder: &Path, depth: usize) -> Vec<Entry> {
        let walk = walk::walk(folder, depth);
        self.arrivals.note(folder, depth, &walk);
        walk::report(walk, folder, &mut self.outbox)
    }

    /// Whether there is anything at `path`. If the system cannot tell, that is reported.
    pub fn exists(&mut self, path: &Path) -> bool {
        walk::exists(path, &mut self.outbox)
    }

    /// Opens a file that says where sessions are, such as the settings, unless it is absent or
    /// empty. One that cannot be opened is reported as [unreadable](Self::unreadable), with `cause`.
    pub fn consult<'p>(&mut self, path: &'p Path, cause: &'static str) -> Option<Peek<'p>> {
        match Peek::try_open(path) {
            Ok(peek) => return Some(peek),
            Err(OpenError::Absent | OpenError::Skipped(EMPTY_FILE)) => {}
            Err(OpenError::Skipped(_) | OpenError::Failed(_)) => self.unreadable(path, cause),
        }
        None
    }

    /// Reports a file that says where sessions are, such as an index, and that cannot be read.
    pub fn unreadable(&mut self, path: &Path, cause: &'static str) {
        let file = self.outbox.file(path);
        self.outbox.file_problem(file, Code::UnreadableFile, cause);
    }

    /// Adds one source.
    pub fn add(&mut self, source: Source) {
        self.outbox.send(&Message::Source(source));
    }

    /// Adds the source, if any, that `look` makes of each item, looking on several threads.
    pub fn add_each<T: Sync>(&mut self, items: &[T], look: impl Fn(&T) -> Option<Source> + Sync) {
        for round in items.chunks(ITEMS_PER_ROUND) {
            for source in self.look_at_each(round, &look) {
                self.add(source);
            }
        }
    }

    /// What `look` makes of each item, in their order, looking on several threads.
    pub fn look_at_each<T: Sync, R: Send>(
        &mut self,
        items: &[T],
        look: impl Fn(&T) -> Option<R> + Sync,
    ) -> Vec<R> {
        let mut found = Vec::with_capacity(items.len());
        for round in items.chunks(ITEMS_PER_ROUND) {
            let share = round.len().div_ceil(self.request.threads.max(1)).max(MIN_ITEMS_PER_THREAD);
            let (own, others) = round.split_at(share.min(round.len()));
            thread::scope(|scope| {
                let mut threads = Vec::new();
                for items in others.chunks(share) {
                    threads
                        .push(scope.spawn(|| items.iter().filter_map(&look).collect::<Vec<_>>()));
                }
                found.extend(own.iter().filter_map(&look));
                for thread in threads {
                    found.extend(thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
                }
            });
            self.outbox.flush();
        }
        found
    }

    pub(crate) fn finish(mut self) {
        for path in self.arrivals.find() {
            self.unreadable(&path, "it was moved here during the search; run this again");
        }
        self.outbox.flush();
    }
}
