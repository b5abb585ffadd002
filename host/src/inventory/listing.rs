//! Asks the adapters what their harnesses are configured with.

use std::path::Path;

use foldhash::HashMap;
use harnesslens_adapter_api::Capability;
use harnesslens_adapter_api::assets::{Fault, Flaw, Kind, Trace};
use harnesslens_adapter_api::wire::{Message, Request};
use harnesslens_core::discover::Plan;
use harnesslens_core::index::HarnessIndex;
use harnesslens_core::registry::{Harness, Harnesses};
use harnesslens_core::report::{DiagnosticOptions, PendingDiagnostic, Report};
use typed_index_collections::TiVec;

use super::asset::Asset;
use super::finding::AssetFinding;
use super::flaw;
use super::workspace_context::WorkspaceContext;
use crate::exit::Failure;

/// What one adapter lists, for all the homes of its harness.
pub struct HarnessAssets<'r> {
    pub harness: &'r str,
    /// By kind, then by name.
    pub assets: Vec<Asset>,
    /// Whether a home of the harness exists, as it does once the harness has been used.
    pub(super) has_home: bool,
    flaws: Vec<Flaw>,
    traces: Vec<Trace>,
}

impl<'r> HarnessAssets<'r> {
    fn new(harness: &'r str) -> Self {
        Self { harness, assets: Vec::new(), has_home: false, flaws: Vec::new(), traces: Vec::new() }
    }

    /// A finding for each flaw.
    pub fn findings(&self, workspace_context: &WorkspaceContext) -> Vec<AssetFinding> {
        self.flaws.iter().map(|flaw| flaw::finding(self.harness, flaw, workspace_context)).collect()
    }

    /// How the harness records the use of assets of `kind`, if it does.
    pub(super) fn trace(&self, kind: Kind) -> Option<&Trace> {
        self.traces.iter().find(|trace| trace.kind == kind)
    }

    /// Whether a file could not be read or parsed, so that the list may lack its assets.
    pub(super) fn has_unread_file(&self) -> bool {
        self.flaws.iter().any(|flaw| {
            matches!(
                flaw.fault,
                Fault::Unreadable
                    | Fault::OverLimit
                    | Fault::InvalidJson
                    | Fault::InvalidToml
                    | Fault::WrongType
            )
        })
    }

    /// Adds the adapter's answer to `request`, which is about one home.
    fn add_home(
        &mut self,
        harness: &Harness<'_>,
        request: &Request<'_>,
        workspace_context: &WorkspaceContext,
    ) -> Result<(), String> {
        self.assets.sort();
        let from_earlier_homes = self.assets.len();
        let mut hooks_seen: HashMap<_, u64> = HashMap::default();
        harness.ask(request, |message| match message {
            Message::Asset(asset) => {
                let mut asset = Asset::new(self.harness, asset, workspace_context);
                if asset.kind == Kind::Hook {
                    let seen =
                        hooks_seen.entry((asset.path.clone(), asset.name.clone())).or_default();
                    *seen += 1;
                    asset.position = Some(*seen);
                }
                // The workspace's assets are listed again with each home.
                if self.assets[..from_earlier_homes].binary_search(&asset).is_err() {
                    self.assets.push(asset);
                }
            }
            Message::Flaw(flaw) => self.flaws.push(flaw),
            Message::Trace(trace) => self.traces.push(trace),
            _ => {}
        })
    }
}

/// Asks each adapter for the assets that it lists under `capability`. The report names the
/// adapters that failed.
pub fn list_assets<'r>(
    harnesses: &'r Harnesses<'_>,
    workspace_context: &WorkspaceContext,
    capability: &Capability,
) -> Result<(Vec<HarnessAssets<'r>>, Report), Failure> {
    let mut listings: TiVec<HarnessIndex, _> =
        harnesses.iter().map(|harness| HarnessAssets::new(harness.id())).collect();
    let mut plan = Plan::default();
    for (index, survey) in workspace_context.surveys(harnesses)? {
        let home = workspace_context.shown(&survey.home);
        listings[index].has_home |= survey.home.exists();
        let request = match capability {
            Capability::Checkup => Request::Checkup(survey),
            _ => Request::Assets(survey),
        };
        let listing = &mut listings[index];
        if let Err(reason) = listing.add_home(&harnesses[index], &request, workspace_context) {
            let reason = format!("{capability}: {reason}");
            let diagnostic = PendingDiagnostic::adapter_failed(index, Path::new(&home), &reason);
            plan.diagnostics.push(diagnostic);
            // The list is incomplete. Without traces, no use is reported as not configured.
            listing.traces.clear();
        }
    }
    for listing in &mut listings {
        listing.assets.sort();
    }
    Ok((listings.into(), plan.report(harnesses, DiagnosticOptions::default())))
}
