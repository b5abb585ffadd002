//! The assets that enough sessions could have used, and none did.

use std::collections::BTreeMap;

use harnesslens_adapter_api::assets::Kind;
use harnesslens_core::wording::{counted, listed};

use super::asset::noun;
use super::finding::{AssetFinding, AssetFindingCode};
use super::judged::JudgedAsset;
use super::shared::Shared;
use super::waivers::Waivers;

/// Fewer sessions than this say nothing about what is needed.
const LEAST_SESSIONS: u64 = 5;
const MOST_NAMES: usize = 8;

struct Unused<'a> {
    shared: Shared<'a, JudgedAsset>,
    sessions: u64,
}

/// One finding for each kind of asset, and one for each asset that is waived.
///
/// `is_partial` says whether a harness's transcripts are known to lack a part.
pub(super) fn findings(
    assets: &[JudgedAsset],
    waivers: &Waivers,
    is_partial: impl Fn(&str) -> bool,
) -> Vec<AssetFinding> {
    let mut findings = Vec::new();
    let mut by_kind: BTreeMap<Kind, Vec<Unused<'_>>> = BTreeMap::new();
    for unused in Shared::group(assets).into_iter().filter_map(Unused::of) {
        let alone = finding(std::slice::from_ref(&unused), &is_partial);
        if waivers.cover(&alone) {
            findings.push(alone);
        } else {
            by_kind.entry(unused.shared.asset().kind).or_default().push(unused);
        }
    }
    findings.extend(by_kind.values().map(|unused| finding(unused, &is_partial)));
    findings
}

impl<'a> Unused<'a> {
    fn of(shared: Shared<'a, JudgedAsset>) -> Option<Self> {
        let sessions = shared.loaded().filter_map(|it| it.sessions_judged).sum();
        let is_unused = sessions >= LEAST_SESSIONS && shared.sum(|it| it.uses) == Some(0);
        is_unused.then_some(Self { shared, sessions })
    }
}

/// `unused` is not empty, and of one kind.
fn finding(unused: &[Unused<'_>], is_partial: impl Fn(&str) -> bool) -> AssetFinding {
    let first = unused[0].shared.asset();
    let loaded: Vec<_> =
        unused.iter().flat_map(|it| it.shared.loaded()).map(|it| &it.asset).collect();
    let fewest = unused.iter().map(|it| it.sessions).min().unwrap_or(0);
    let mut sessions = counted(fewest, "session");
    if unused.iter().any(|it| it.sessions > fewest) {
        sessions += " or more";
    }
    if loaded.iter().any(|asset| is_partial(&asset.harness)) {
        sessions += ", though some transcripts lack a part";
    }
    let remedy = match first.kind {
        _ if loaded.iter().all(|it| it.plugin.is_some()) => {
            "Disable a plugin if you need none of it."
        }
        Kind::Skill | Kind::Subagent => {
            "Remove what you do not need, or say in its description when it should be used."
        }
        _ => "Remove what you no longer need.",
    };
    let code = AssetFindingCode::Unused;
    let finding = if unused.len() == 1 {
        AssetFinding::about(first, code, &format!("was not seen in {sessions}"), remedy)
    } else {
        let names = unused.iter().take(MOST_NAMES);
        let mut names: Vec<_> = names.map(|it| format!("`{}`", it.shared.asset().name)).collect();
        if unused.len() > MOST_NAMES {
            names.push(format!("{} more", unused.len() - MOST_NAMES));
        }
        let count = counted(unused.len() as u64, noun(first.kind));
        let message = format!("{count} were not seen in {sessions}: {}", listed(&names));
        AssetFinding {
            kind: Some(first.kind),
            ..AssetFinding::new(&first.harness, code, message, remedy)
        }
    };
    AssetFinding { assets: loaded.into_iter().map(Into::into).collect(), ..finding }
}
