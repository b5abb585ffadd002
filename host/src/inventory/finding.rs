//! The findings of `assets` and `checkup`.

use harnesslens_adapter_api::assets::Kind;
use harnesslens_core::wording::counted;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::asset::{Asset, noun};
use super::uses::UseCounts;
use super::workspace_context::WorkspaceContext;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "AssetFindingSeverity")]
pub enum AssetSeverity {
    Broken,
    Advice,
}

/// The kind of a finding, gravest first. Later releases may add kinds.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum AssetFindingCode {
    LiteralSecret,
    MissingScript,
    NotExecutable,
    IncompleteServer,
    MisspeltEvent,
    DeadImport,
    WrongCase,
    MalformedFile,
    UnreadableFile,
    InvalidFrontMatter,
    UnknownFlaw,
    MissingServerType,
    UnknownEvent,
    NotOnPath,
    LargeInstructions,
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
            | Self::NotExecutable
            | Self::IncompleteServer
            | Self::MisspeltEvent
            | Self::DeadImport
            | Self::WrongCase
            | Self::MalformedFile
            | Self::UnreadableFile
            | Self::InvalidFrontMatter => AssetSeverity::Broken,
            Self::UnknownFlaw
            | Self::MissingServerType
            | Self::UnknownEvent
            | Self::NotOnPath
            | Self::LargeInstructions
            | Self::OftenFails
            | Self::NotConfigured
            | Self::Shadowed
            | Self::Unused => AssetSeverity::Advice,
        }
    }
}

/// Something to repair or to consider. It names keys, scripts and assets, and never a value.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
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
    /// The assets that it is about, for each harness. An `unused` finding may have several, and
    /// then has no `name` or `path`, and the `harness` of the first.
    pub assets: Vec<FoundAsset>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct FoundAsset {
    pub harness: String,
    pub name: String,
    pub path: String,
}

impl From<&Asset> for FoundAsset {
    fn from(asset: &Asset) -> Self {
        Self { harness: asset.harness.clone(), name: asset.name.clone(), path: asset.path.clone() }
    }
}

impl AssetFinding {
    pub(super) fn new(
        harness: &str,
        code: AssetFindingCode,
        message: String,
        remedy: &str,
    ) -> Self {
        Self {
            severity: code.severity(),
            code,
            path: None,
            line: None,
            kind: None,
            name: None,
            message,
            remedy: remedy.into(),
            harness: harness.into(),
            assets: Vec::new(),
        }
    }

    pub(super) fn about(
        asset: &Asset,
        code: AssetFindingCode,
        evidence: &str,
        remedy: &str,
    ) -> Self {
        let message = format!("{} `{}` {evidence}", noun(asset.kind), asset.name);
        Self {
            path: Some(asset.path.clone()),
            line: asset.line,
            kind: Some(asset.kind),
            name: Some(asset.name.clone()),
            assets: vec![asset.into()],
            ..Self::new(&asset.harness, code, message, remedy)
        }
    }

    pub(super) fn shadowed(asset: &Asset, workspace_context: &WorkspaceContext) -> Option<Self> {
        let winner = workspace_context.short(asset.shadowed_by.as_ref().filter(|_| asset.enabled)?);
        let evidence = format!("is shadowed here by {winner}");
        let remedy = "If both should apply, merge them or rename one.";
        Some(Self::about(asset, AssetFindingCode::Shadowed, &evidence, remedy))
    }

    pub(super) fn often_fails(asset: &Asset, counts: &UseCounts) -> Self {
        let evidence = format!("failed in {} of {}", counts.failed, counted(counts.uses, "use"));
        let remedy = "`harnesslens events --include-content` shows the failed results.";
        Self::about(asset, AssetFindingCode::OftenFails, &evidence, remedy)
    }

    /// `has_unread_file` says that a file which might define it could not be read or parsed.
    pub(super) fn not_configured(
        harness: &str,
        kind: Kind,
        name: String,
        counts: &UseCounts,
        has_unread_file: bool,
    ) -> Self {
        let message = format!(
            "{} `{name}` was used {} ({} failed) in {} here, but no {}file configures it",
            noun(kind),
            counted(counts.uses, "time"),
            counts.failed,
            counted(counts.sessions.len() as u64, "session"),
            if has_unread_file { "readable " } else { "" },
        );
        let remedy = "Restore it, or remove the instructions that still ask for it.";
        let finding = Self::new(harness, AssetFindingCode::NotConfigured, message, remedy);
        Self { kind: Some(kind), name: Some(name), ..finding }
    }

    /// Sorts by the fields in their order, which puts the gravest first, and removes repeats.
    pub fn sort_and_dedup(findings: &mut Vec<Self>) {
        findings.sort();
        findings.dedup();
    }

    /// Groups the sorted findings that are the same for several harnesses, which read one file.
    pub fn groups(findings: &[Self]) -> impl Iterator<Item = &[Self]> {
        findings.chunk_by(|a, b| (&a.path, a.line, &a.message) == (&b.path, b.line, &b.message))
    }
}
