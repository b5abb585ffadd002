//! Advice on instructions so large that they weigh on every model call.

use harnesslens_adapter_api::assets::Kind;
use harnesslens_core::wording::exact;

use super::asset::Asset;
use super::finding::{AssetFinding, AssetFindingCode};

/// About 5,000 tokens of English.
const LARGE_FILE_BYTES: u64 = 20_000;
const LARGE_SUM_BYTES: u64 = 2 * LARGE_FILE_BYTES;
const REMEDY: &str = "Move what few tasks need into skills, or into rules for certain paths.";

/// A finding for each large file among one harness's `assets`, or else one for a large sum.
pub(super) fn findings(harness: &str, assets: &[Asset]) -> Vec<AssetFinding> {
    let code = AssetFindingCode::LargeInstructions;
    let is_always_sent =
        |it: &&Asset| it.kind == Kind::Instructions && it.is_loaded() && !it.on_demand;
    let sent: Vec<_> = assets.iter().filter(is_always_sent).collect();
    let bytes = |asset: &Asset| asset.bytes.unwrap_or(0);

    let mut findings = Vec::new();
    for file in sent.iter().filter(|file| bytes(file) > LARGE_FILE_BYTES) {
        let evidence = format!("hold {} bytes, and go with every model call", exact(bytes(file)));
        findings.push(AssetFinding::about(file, code, &evidence, REMEDY));
    }
    let sum: u64 = sent.iter().map(|file| bytes(file)).sum();
    if findings.is_empty() && sum > LARGE_SUM_BYTES {
        let message = format!(
            "{} files of instructions hold {} bytes, and go with every model call",
            sent.len(),
            exact(sum)
        );
        findings.push(AssetFinding {
            kind: Some(Kind::Instructions),
            assets: sent.into_iter().map(Into::into).collect(),
            ..AssetFinding::new(harness, code, message, REMEDY)
        });
    }
    findings
}
