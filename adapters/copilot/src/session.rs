//! The facts about a session: its id, where it works, and what it was forked from.

use std::borrow::Cow;
use std::path::Path;

use harnesslens_adapter_api::event::SessionMeta;
use harnesslens_adapter_api::{Emitter, Key, Peek, Sink, Str, json};

use crate::record::{Context, Info};
use crate::{discover, mend, vscode};

/// The keys that are read stand at the top of `workspace.yaml`.
const SIDE_FILE_BYTES: usize = 16 << 10;
const FORKED_FROM: &str = "Forked from ";

/// Emits the main agent's `session_meta` events.
pub(crate) struct Session<'p> {
    pub id: String,
    file: &'p Path,
    announcements: u64,
    /// The latest context that was announced.
    context: Option<Key>,
}

impl<'p> Session<'p> {
    pub(crate) fn new(id: String, file: &'p Path) -> Self {
        Self { id, file, announcements: 0, context: None }
    }

    /// Announces the session, if its first record is lost or is yet to come.
    pub(crate) fn introduce(&mut self, emitter: Emitter<'_>, out: &mut Sink<'_>) {
        if self.announcements == 0 {
            self.start(emitter, None, None, out);
        }
    }

    pub(crate) fn start(
        &mut self,
        emitter: Emitter<'_>,
        mut release: Option<Str<'_>>,
        context: Option<Context<'_>>,
        out: &mut Sink<'_>,
    ) {
        let mut context = context.unwrap_or_default();
        if context.cwd.is_none() && self.announcements == 0 {
            context = side_file_context(self.file, out).unwrap_or(context);
        }
        // Early builds write this word where they do not know their release.
        if release.take_if(|release| *release == "unknown").is_some() {
            mend::unknown_release(self.next_emitter(emitter), out);
        }
        self.context = Some(context.key());
        self.announce(emitter, context.into_meta().harness_version(release), out);
    }

    pub(crate) fn move_to(
        &mut self,
        emitter: Emitter<'_>,
        context: Context<'_>,
        out: &mut Sink<'_>,
    ) {
        let key = Some(context.key());
        if std::mem::replace(&mut self.context, key) != key {
            self.announce(emitter, context.into_meta(), out);
        }
    }

    /// Announces the parent that `notice` names, and says whether its transcript is still there.
    pub(crate) fn forked(
        &mut self,
        emitter: Emitter<'_>,
        notice: &str,
        out: &mut Sink<'_>,
    ) -> bool {
        let Some(parent) = forked_from(notice, &self.id) else { return false };
        self.announce(emitter, SessionMeta::new().parent_session_id(Some(parent)), out);
        discover::file_beside(self.file, parent).is_some_and(|file| out.exists(&file))
    }

    fn announce(&mut self, emitter: Emitter<'_>, meta: SessionMeta<'_>, out: &mut Sink<'_>) {
        out.enter(&self.id, None);
        self.next_emitter(emitter).emit(meta, None, out);
        self.announcements += 1;
    }

    fn next_emitter<'a>(&self, record: Emitter<'a>) -> Emitter<'a> {
        record.key(Key::new(&self.id).nth(self.announcements))
    }
}

impl Info<'_> {
    /// The message, if it is the one that follows the records which a fork has copied.
    pub(crate) fn fork_notice(&self) -> Option<Cow<'_, str>> {
        let message =
            self.message.as_ref().filter(|_| self.info_type.as_deref() == Some("fork"))?;
        message.starts_with(FORKED_FROM).then(|| message.decode())
    }
}

impl<'a> Context<'a> {
    fn key(&self) -> Key {
        let facts = [&self.cwd, &self.git_root, &self.branch];
        facts.iter().fold(Key::new(""), |key, fact| key.and(fact.as_deref().unwrap_or_default()))
    }

    fn into_meta(self) -> SessionMeta<'a> {
        let root = self.git_root.clone().filter(|root| Some(root) != self.cwd.as_ref());
        let meta = SessionMeta::new().workspaces(self.cwd).workspaces(root);
        meta.repository(self.git_root).remote(self.repository).branch(self.branch)
    }
}

/// The `name` in `workspace.yaml`. Unless it was changed, it is the first prompt.
pub(crate) fn title(file: &Path) -> Option<String> {
    let path = discover::session_folder(file)?.join("workspace.yaml");
    let mut peek = Peek::open(&path);
    let yaml = peek.head(SIDE_FILE_BYTES);
    yaml_value(&yaml, "name: ").or_else(|| yaml_value(&yaml, "summary: ")).map(String::from)
}

/// The context that VS Code keeps, or that in `workspace.yaml`.
fn side_file_context(file: &Path, out: &mut Sink<'_>) -> Option<Context<'static>> {
    if let Some(folder) = vscode::workspace(file, out) {
        return Some(Context { cwd: Some(folder.into()), ..Context::default() });
    }
    let path = discover::session_folder(file)?.join("workspace.yaml");
    let mut peek = out.consult(&path)?;
    let yaml = peek.head(SIDE_FILE_BYTES);
    Some(Context {
        cwd: yaml_value(&yaml, "cwd: "),
        git_root: yaml_value(&yaml, "git_root: "),
        branch: yaml_value(&yaml, "branch: "),
        repository: yaml_value(&yaml, "repository: "),
    })
}

fn yaml_value(yaml: &str, prefix: &str) -> Option<Str<'static>> {
    yaml.lines().find_map(|line| scalar(line.strip_prefix(prefix)?.trim()))
}

/// A YAML scalar that stands on one line.
fn scalar(yaml: &str) -> Option<Str<'static>> {
    match yaml.chars().next()? {
        '"' => json::parse(yaml).ok().map(Str::into_owned),
        '\'' => Some(yaml.strip_prefix('\'')?.strip_suffix('\'')?.replace("''", "'").into()),
        '|' | '>' => None,
        _ => Some(yaml.to_owned().into()),
    }
}

/// The parent in `Forked from "title" (PARENT) as "title" (FORK).`, where titles are optional. A
/// fork of a fork holds its parent's notice too, which does not end with `fork`.
fn forked_from<'m>(message: &'m str, fork: &str) -> Option<&'m str> {
    let rest = message.trim_end_matches([')', '.']).strip_suffix(fork)?;
    let rest = rest.strip_prefix(FORKED_FROM)?;

    rest.split("\" (").filter_map(|part| part.split([')', ' ']).next()).find(|id| is_uuid(id))
}

fn is_uuid(id: &str) -> bool {
    id.len() == 36 && id.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}
