//! What a harness has been configured with, for `asset-inventory` and `checkup`.
//!
//! Configuration holds tokens, so only names and places leave an adapter. No type here has a field
//! for a value or a message: the host words each [`Flaw`] from its [`Fault`].

#[cfg(feature = "config")]
pub mod config;
mod quota;

use std::path::Path;

use self::quota::Quota;
use crate::NativePath;
use crate::outbox::Outbox;
use crate::schema::{growing_names, growing_struct};
use crate::wire::{Message, Survey};

growing_names! {
    /// The kinds of asset.
    #[derive(PartialOrd, Ord, Hash)]
    pub enum Kind {
        /// A file of standing instructions or rules.
        Instructions = "instructions",
        /// A folder with a `SKILL.md`.
        Skill = "skill",
        /// The definition of a type of subagent.
        Subagent = "subagent",
        /// A prompt that is started by name.
        Command = "command",
        /// One handler of an event, named for the event.
        Hook = "hook",
        /// An MCP server.
        McpServer = "mcp_server",
        /// A bundle of other assets.
        Plugin = "plugin",
        /// The command that draws the status line.
        StatusLine = "status_line",
    } otherwise {
        /// A kind from a later version of this crate.
        Other = "other",
    }
}

growing_names! {
    /// Whom an asset applies to.
    #[derive(PartialOrd, Ord, Hash)]
    pub enum Scope {
        /// This user, in every workspace.
        User = "user",
        /// Everyone who works in this workspace.
        Project = "project",
        /// This user, in this workspace.
        Local = "local",
    } otherwise {
        /// A scope from a later version of this crate.
        Other = "other",
    }
}

growing_struct! {
    /// One thing that is configured.
    pub struct Asset {
        required {
            /// What it is.
            kind: Kind,
            /// What the harness calls it.
            name: String,
            /// Whom it applies to.
            scope: Scope,
            /// The file that defines it.
            path: NativePath,
        }
        optional {
            /// Where it starts, if it is one entry of the file.
            line: u64,
            /// The size of the file, if it is the whole file.
            bytes: u64,
            /// The plugin that brings it.
            plugin: String,
            /// `false` if the configuration switches it off.
            enabled: bool,
            /// The file of the asset that the harness takes in its place.
            shadowed_by: NativePath,
            /// The tools or causes that a hook is limited to.
            matcher: String,
            /// Set for instructions that are sent only when certain files are worked on.
            on_demand: bool,
        }
        lists {
            /// Other names that events give it.
            aliases: String,
            /// What is wrong with it. [`Inventory::add`] reports these only if it is loaded.
            flaws: Flaw,
        }
    }
}

impl Asset {
    /// Whether the harness takes it: it is neither switched off nor shadowed.
    pub fn is_loaded(&self) -> bool {
        self.enabled != Some(false) && self.shadowed_by.is_none()
    }

    /// The same asset, switched off if `condition` holds.
    #[must_use]
    pub fn off_if(mut self, condition: bool) -> Self {
        if condition {
            self.enabled = Some(false);
        }
        self
    }
}

growing_names! {
    /// What can be wrong with a configuration.
    #[derive(PartialOrd, Ord, Hash)]
    pub enum Fault {
        /// The file or folder cannot be opened, is a broken link, or is no regular file.
        Unreadable = "unreadable",
        /// The file is too large, or too deeply nested, to be parsed. The subject, if there is one,
        /// completes "over the limit of ".
        OverLimit = "over-limit",
        /// The file is not JSON as the harness accepts it.
        InvalidJson = "invalid-json",
        /// The file is not TOML.
        InvalidToml = "invalid-toml",
        /// The key that is the subject, or else the whole file, holds another type than it must.
        WrongType = "wrong-type",
        /// The file does not open with front matter between two `---` lines.
        NoFrontMatter = "no-front-matter",
        /// The front matter is not a YAML mapping.
        InvalidFrontMatter = "invalid-front-matter",
        /// The key that is the subject is required, and absent.
        MissingKey = "missing-key",
        /// An asset runs a script that does not exist. The subject is the script's file name.
        MissingScript = "missing-script",
        /// The key that is the subject holds a secret, in a file that the project shares.
        LiteralSecret = "literal-secret",
        /// An asset runs a file that may not be executed. The subject is its name.
        NotExecutable = "not-executable",
        /// An asset runs the program that is the subject, which is not on the `PATH`.
        NotOnPath = "not-on-path",
        /// An MCP server has neither a command nor a URL.
        NoCommandOrUrl = "no-command-or-url",
        /// An MCP server has a URL, but not the `type` that this harness needs with it.
        NoServerType = "no-server-type",
        /// The subject is no event of the harness. `expected` is the one that it resembles, if any.
        UnknownEvent = "unknown-event",
        /// Instructions import a file that does not exist. The subject is its name.
        DeadImport = "dead-import",
        /// The file is passed over, because its name differs from `expected` in case.
        WrongCase = "wrong-case",
        /// The harness cuts the instructions short. The subject is the setting that limits them.
        CutShort = "cut-short",
    } otherwise {
        /// A fault from a later version of this crate.
        Other = "other",
    }
}

growing_struct! {
    /// A fault, and where it is.
    pub struct Flaw {
        required {
            /// What is wrong.
            fault: Fault,
            /// The file.
            path: NativePath,
        }
        optional {
            /// The line, counting from 1.
            line: u64,
            /// The name of a key, a script or a limit. Never a value.
            subject: String,
            /// The name that should stand in the subject's place.
            expected: String,
            /// The kind of the asset that has the flaw.
            kind: Kind,
            /// The name of that asset.
            asset: String,
        }
    }
}

growing_struct! {
    /// Says that the adapter's events show uses of one kind of asset. The use of a kind without a
    /// trace is unobserved.
    pub struct Trace {
        required {
            /// The kind.
            kind: Kind,
            /// Whether every use shows. Only then can an asset be called unused.
            complete: bool,
        }
        lists {
            /// The names that the harness brings itself. A final `*` stands for any ending.
            built_in: String,
        }
    }
}

/// The survey of one home and one workspace, handed to
/// [`Adapter::assets`](crate::Adapter::assets) and [`Adapter::checkup`](crate::Adapter::checkup).
pub struct Inventory<'h> {
    request: Survey,
    outbox: Outbox<'h>,
    assets: Quota,
    flaws: Quota,
}

impl<'h> Inventory<'h> {
    pub(crate) fn new(request: Survey, outbox: Outbox<'h>) -> Self {
        Self { request, outbox, assets: Quota::assets(), flaws: Quota::flaws() }
    }

    /// The harness's folder, such as `~/.codex`. It may not exist.
    pub fn home(&self) -> &Path {
        &self.request.home
    }

    /// The user's home folder, unless the harness's folder was named and lies in none.
    pub fn user_home(&self) -> Option<&Path> {
        self.request.user_home.as_deref()
    }

    /// The folder in which the harness would be started. It is absolute.
    pub fn workspace(&self) -> &Path {
        &self.request.workspace
    }

    /// Lists an asset, and reports its flaws if it is loaded.
    pub fn add(&mut self, mut asset: Asset) {
        let flaws = std::mem::take(&mut asset.flaws);
        for flaw in flaws.into_iter().filter(|_| asset.is_loaded()) {
            self.flaw(flaw.kind(Some(asset.kind)).asset(Some(&asset.name)));
        }
        if self.assets.admit(&asset.path) {
            self.outbox.send(&Message::Asset(asset));
        }
    }

    /// Reports something that is wrong.
    pub fn flaw(&mut self, flaw: Flaw) {
        if self.flaws.admit(&flaw.path) {
            self.outbox.send(&Message::Flaw(flaw));
        }
    }

    /// Says what events show of the use of one kind of asset.
    pub fn trace(&mut self, trace: Trace) {
        self.outbox.send(&Message::Trace(trace));
    }

    pub(crate) fn finish(mut self) {
        for flaw in [self.assets, self.flaws].into_iter().filter_map(Quota::into_flaw) {
            self.outbox.send(&Message::Flaw(flaw));
        }
        self.outbox.flush();
    }
}
