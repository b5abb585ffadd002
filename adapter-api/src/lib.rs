//! Write an adapter that teaches harnesslens to read a coding-agent harness.
//!
//! An adapter implements [`Adapter`] in safe Rust and exports itself with [`export_adapter!`]. It
//! lists [`Source`]s, and turns each into [`event`]s through a [`Sink`]. The sink does what every
//! adapter would otherwise repeat: it decodes files, counts records, reports damage, and withholds
//! content that the user did not ask for. The host counts each event once, by its [`Key`].
//!
//! ```
//! use harnesslens_adapter_api::event::{Event, ModelResponse};
//! use harnesslens_adapter_api::{
//!     Adapter, Capability, Error, Home, Key, Listing, Manifest, Peek, Sink, Source, Str, Usage,
//! };
//!
//! #[derive(serde::Deserialize)]
//! struct Call<'a> {
//!     #[serde(borrow)]
//!     id: Str<'a>,
//!     session: Str<'a>,
//!     tokens: Option<u64>,
//! }
//!
//! struct Tiny;
//!
//! impl Adapter for Tiny {
//!     fn manifest() -> Manifest {
//!         Manifest::new("tiny", "Tiny", "1.0.0")
//!             .capability(Capability::SessionAnalysis)
//!             .home(Home::new(".tiny"))
//!     }
//!
//!     fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
//!         let root = listing.root("logs");
//!         let files = listing.walk(&root, 1);
//!         listing.add_each(&files, |file| Some(Peek::open(&file.path).source()));
//!         Ok(())
//!     }
//!
//!     fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
//!         out.lines(&source.path, "log", |record, out| {
//!             let call: Call<'_> = record.parse(out)?;
//!             let response = ModelResponse::new(Usage::new().output(call.tokens));
//!             out.enter(&call.session, None);
//!             out.emit(record.at, Event::new(Key::new(&call.id), response));
//!             Ok(())
//!         });
//!         Ok(())
//!     }
//! }
//!
//! harnesslens_adapter_api::export_adapter!(Tiny);
//! ```
//!
//! [`abi`] and [`wire`] are for hosts.

pub mod abi;
mod account;
mod adapter;
mod amount;
pub mod assets;
mod audit;
pub mod conformance;
mod emitter;
pub mod event;
mod file_url;
mod gap;
mod home;
pub mod json;
mod key;
mod listing;
mod manifest;
mod outbox;
mod pack;
mod patch;
mod plan;
mod platform;
mod read;
mod repair;
mod schema;
mod serve;
mod sink;
pub mod skip_reason;
mod source;
mod text;
mod time;
mod title;
mod usage;
mod wants;
pub mod wire;

pub use crate::account::At;
pub use crate::adapter::{Adapter, Error};
pub use crate::amount::Amount;
pub use crate::audit::StatedSum;
pub use crate::emitter::Emitter;
pub use crate::file_url::path_in_url;
pub use crate::gap::{Gap, Lack};
pub use crate::home::{Home, System};
pub use crate::key::Key;
pub use crate::listing::Listing;
pub use crate::manifest::{Capability, InvalidManifest, Manifest};
pub use crate::plan::{PlanLimit, PlanLimits};
pub use crate::read::peek::Peek;
pub use crate::read::records::Record;
pub use crate::read::walk::{Entry, Walk, walk};
pub use crate::sink::Sink;
pub use crate::source::{NativePath, Source};
pub use crate::text::{Str, Text};
pub use crate::time::Timestamp;
pub use crate::usage::{Usage, UsageKeys};
pub use crate::wants::Wants;

/// The version of this crate, which a manifest carries. Hosts accept any with the same major.
const API_VERSION: &str = env!("CARGO_PKG_VERSION");

/// The source of this crate and of its derive macro, which a new adapter is given a copy of.
#[cfg(feature = "_source")]
#[doc(hidden)]
pub mod own_source {
    pub static API: include_dir::Dir<'_> = include_dir::include_dir!("$CARGO_MANIFEST_DIR/src");
    pub const DERIVE: [(&str, &str); 2] = harnesslens_adapter_derive::own_source!();
    pub const VERSION: &str = super::API_VERSION;
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/writing-an-adapter.md")]
struct GuideExamples;
