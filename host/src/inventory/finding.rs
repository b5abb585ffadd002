//! What a checkup finds, in the host's own words.

use std::io;

use harnesslens_adapter_api::assets::{Fault, Flaw, Kind, Scope};
use harnesslens_core::privacy;
use schemars::JsonSchema;
use serde::Serialize;

use super::checkup::UseCounts;
use super::{Asset, WorkspaceContext, noun};
use crate::output::units::counted;
use crate::output::{self, Out};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "AssetFindingSeverity")]
pub enum AssetSeverity {
    Broken,
    Advice,
}

/// The kind of a finding, gravest first. Later releases may add kinds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "AssetFindingCode")]
pub enum AssetFindingCode {
    LiteralSecret,
    MissingScript,
    MalformedFile,
    UnreadableFile,
    InvalidFrontMatter,
    UnknownFlaw,
    OftenFails,
    NotConfigured,
    Shadowed,
    Unused,
}

impl AssetFindingCode {
    fn severity(self) -> AssetSeverity {
        match self {
            Self::LiteralSecret
            | Self::MissingScript
            | Self::MalformedFile
            | Self::UnreadableFile
            | Self::InvalidFrontMatter => AssetSeverity::Broken,
            Self::UnknownFlaw
            | Self::OftenFails
            | Self::NotConfigured
            | Self::Shadowed
            | Self::Unused => AssetSeverity::Advice,
        }
    }
}

/// Something to repair or to consider. It names keys, scripts and assets, and never a value.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[schemars(rename = "AssetFinding")]
pub struct AssetFinding {
    pub severity: AssetSeverity,
    pub code: AssetFindingCode,
    pub path: Option<String>,
    pub line: Option<u64>,
    /// The kind of the asset that it is about.
    #[schemars(with = "Option<String>")]
    pub kind: Option<Kind>,
    /// The asset, key or script that it is about.
    pub name: Option<String>,
    /// The evidence.
    pub message: String,
    /// What to do.
    pub remedy: String,
    pub harness: String,
}

impl AssetFinding {
    fn new(harness: &str, code: AssetFindingCode, message: String, remedy: &str) -> Self {
        let severity = code.severity();
        let (harness, remedy) = (harness.into(), remedy.into());
        let (path, line, kind, name) = Default::default();
        Self { severity, code, path, line, kind, name, message, remedy, harness }
    }

    fn about(asset: &Asset, code: AssetFindingCode, evidence: &str, remedy: &str) -> Self {
        let message = format!("{} `{}` {evidence}", noun(asset.kind), asset.name);
        Self {
            path: Some(asset.path.clone()),
            line: asset.line,
            kind: Some(asset.kind),
            name: Some(asset.name.clone()),
            ..Self::new(&asset.harness, code, message, remedy)
        }
    }

    pub(super) fn of_flaw(
        harness: &str,
        flaw: &Flaw,
        workspace_context: &WorkspaceContext,
    ) -> Self {
        let name = flaw.subject.as_deref().map(privacy::label);
        let (code, message, remedy) = words(flaw.fault, name.as_deref());
        let path = Some(workspace_context.shown(&flaw.path));
        Self { path, line: flaw.line, name, ..Self::new(harness, code, message, remedy) }
    }

    pub(super) fn shadowed(asset: &Asset, workspace_context: &WorkspaceContext) -> Option<Self> {
        let evidence =
            format!("is shadowed here by {}", workspace_context.short(asset.shadowed_by.as_ref()?));
        let remedy = "If both should apply, merge them or rename one.";
        Some(Self::about(asset, AssetFindingCode::Shadowed, &evidence, remedy))
    }

    pub(super) fn unused(asset: &Asset, sessions: u64, partial: bool) -> Self {
        let place = if asset.scope == Scope::User { "any" } else { "this" };
        let doubt = if partial { ", though some transcripts lack a part" } else { "" };
        let sessions = counted(sessions, "session");
        let evidence = format!("was not seen in {sessions} of {place} workspace{doubt}");
        let remedy = match (&asset.plugin, asset.kind) {
            (Some(_), _) => "Disable its plugin if you need none of it.",
            (None, Kind::Skill | Kind::Subagent) => {
                "Remove it, or say in its description when it should be used."
            }
            (None, _) => "Remove it if you no longer need it.",
        };
        Self::about(asset, AssetFindingCode::Unused, &evidence, remedy)
    }

    pub(super) fn often_fails(asset: &Asset, tally: &UseCounts) -> Self {
        let evidence = format!("failed in {} of {}", tally.failed, counted(tally.uses, "use"));
        let remedy = "`harnesslens events --include-content` shows the failed results.";
        Self::about(asset, AssetFindingCode::OftenFails, &evidence, remedy)
    }

    /// `unread` says that a file which might define it could not be understood.
    pub(super) fn not_configured(
        harness: &str,
        kind: Kind,
        name: String,
        tally: &UseCounts,
        unread: bool,
    ) -> Self {
        let message = format!(
            "{} `{name}` was used {} ({} failed) in {} here, but no {}file configures it",
            noun(kind),
            counted(tally.uses, "time"),
            tally.failed,
            counted(tally.sessions.len() as u64, "session"),
            if unread { "readable " } else { "" },
        );
        let remedy = "Restore it, or remove the instructions that still ask for it.";
        let finding = Self::new(harness, AssetFindingCode::NotConfigured, message, remedy);
        Self { kind: Some(kind), name: Some(name), ..finding }
    }

    /// Whether it calls the definition of `asset` unused, under any harness.
    pub(super) fn calls_unused(&self, asset: &Asset) -> bool {
        // A whole file is one asset, whatever each harness names it.
        let is_same = asset.line.is_none() || self.name.as_ref() == Some(&asset.name);
        self.code == AssetFindingCode::Unused
            && (self.path.as_ref(), self.line) == (Some(&asset.path), asset.line)
            && is_same
    }

    /// Puts the gravest first, and each once.
    pub fn order(findings: &mut Vec<Self>) {
        findings.sort();
        findings.dedup();
    }

    /// Groups the ordered findings that several harnesses make of a file which they all read.
    pub fn groups(findings: &[Self]) -> impl Iterator<Item = &[Self]> {
        findings.chunk_by(|a, b| (&a.path, a.line, &a.message) == (&b.path, b.line, &b.message))
    }

    pub fn print_all(
        findings: &[Self],
        workspace_context: &WorkspaceContext,
        out: &mut Out,
    ) -> io::Result<()> {
        for group in Self::groups(findings) {
            let Self { severity, path, line, message, remedy, .. } = &group[0];
            let harnesses: Vec<_> = group.iter().map(|finding| finding.harness.as_str()).collect();
            let place = path.as_ref().map(|path| workspace_context.short(path)).unwrap_or_default();
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            out.line("")?;
            let severity = output::name_of(severity);
            out.heading(format_args!("{severity}: {}  {place}{line}", harnesses.join(", ")))?;
            out.paragraph("  ", &format!("{message}."))?;
            out.paragraph("  ", remedy)?;
        }
        Ok(())
    }
}

fn words(fault: Fault, subject: Option<&str>) -> (AssetFindingCode, String, &'static str) {
    const CORRECT: &str = "Correct it, or the harness may ignore the whole file.";
    const FRONT_MATTER: &str = "Start the file with `name` and `description` between `---` lines.";
    let or = |unnamed: &str| subject.map_or(unnamed.into(), |name| format!("`{name}`"));
    match fault {
        Fault::Unreadable => (
            AssetFindingCode::UnreadableFile,
            "it is not a regular file or folder that can be read".into(),
            "Check its permissions, and its target if it is a link.",
        ),
        Fault::OverLimit => (
            AssetFindingCode::UnreadableFile,
            "it is over a limit: 64 MiB, 512 levels of nesting or a million files".into(),
            "Make it smaller. What it configures is not listed.",
        ),
        Fault::InvalidJson => (
            AssetFindingCode::MalformedFile,
            "it is not JSON as this harness accepts it".into(),
            CORRECT,
        ),
        Fault::InvalidToml => {
            (AssetFindingCode::MalformedFile, "it is not valid TOML".into(), CORRECT)
        }
        Fault::WrongType => (
            AssetFindingCode::MalformedFile,
            format!("{} is not of the expected type", or("it")),
            CORRECT,
        ),
        Fault::NoFrontMatter => {
            (AssetFindingCode::InvalidFrontMatter, "it has no front matter".into(), FRONT_MATTER)
        }
        Fault::InvalidFrontMatter => (
            AssetFindingCode::InvalidFrontMatter,
            "its front matter is not a valid YAML mapping".into(),
            "Correct the YAML. A value with a colon or a bracket needs quotes.",
        ),
        Fault::MissingKey => (
            AssetFindingCode::InvalidFrontMatter,
            format!("its front matter lacks {}", or("a key")),
            FRONT_MATTER,
        ),
        Fault::MissingScript => (
            AssetFindingCode::MissingScript,
            format!("a hook runs {}, which does not exist", or("a script")),
            "Restore the script, correct its path, or remove the hook.",
        ),
        Fault::LiteralSecret => (
            AssetFindingCode::LiteralSecret,
            format!("{} holds a secret in a file that the project shares", or("a key")),
            "Take it from an environment variable, and replace it if it was ever committed.",
        ),
        _ => (
            AssetFindingCode::UnknownFlaw,
            "the adapter found a flaw that this release cannot describe".into(),
            "Update harnesslens.",
        ),
    }
}
