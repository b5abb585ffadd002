//! What the harnesses are configured with, and how that compares with what sessions used.

mod asset;
mod checkup;
mod finding;
mod flaw;
mod listing;
mod matching;
mod uses;
mod workspace_context;

pub use self::asset::{Asset, noun};
pub use self::checkup::{Checkup, JudgedAsset, SessionsJudged};
pub use self::finding::{AssetFinding, AssetSeverity};
pub use self::listing::{HarnessAssets, list_assets};
pub use self::uses::UseObserver;
pub use self::workspace_context::WorkspaceContext;
