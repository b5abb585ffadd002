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
        }
        lists {
            /// Other names that events give it.
            aliases: String,
        }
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
        /// A hook runs a script that does not exist. The subject is the script's file name.
        MissingScript = "missing-script",
        /// The key that is the subject holds a secret, in a file that the project shares.
        LiteralSecret = "literal-secret",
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

    /// Lists an asset.
    pub fn add(&mut self, asset: Asset) {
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
