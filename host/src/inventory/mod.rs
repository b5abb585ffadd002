//! What the harnesses are configured with, and how that compares with what sessions used.

mod asset;
mod checkup;
mod finding;
mod flaw;
mod judged;
mod listing;
mod matching;
mod shared;
mod unused;
mod uses;
mod waivers;
mod weight;
mod workspace_context;

pub use self::asset::{Asset, noun};
pub use self::checkup::{Checkup, SessionsJudged};
pub use self::finding::{AssetFinding, AssetSeverity};
pub use self::judged::JudgedAsset;
pub use self::listing::list_assets;
pub use self::shared::{Shared, sections};
pub use self::uses::UseObserver;
pub use self::waivers::Waivers;
pub use self::workspace_context::WorkspaceContext;
