//! Finds what there is to read, and puts it in the order in which it is counted.

mod age;
mod claims;
mod files;
mod folder;
mod homes;
mod lineage;
mod obstacle;
mod order;
mod plan;
mod recognise;
mod search;
mod secondary;
mod stored;
mod wildcard;

use std::path::{Path, PathBuf};

use typed_index_collections::TiVec;

pub use self::homes::{Home, Homes, named_home, usual_homes};
pub use self::lineage::with_originals;
pub use self::obstacle::Obstacle;
pub use self::plan::{NamedFile, Plan, PlannedSource, Root, TemporaryInput};
use self::stored::StoredFiles;
pub use self::stored::{Stored, StoredHarnesses, StoredInput};
use crate::error::Error;
use crate::index::HarnessIndex;
use crate::registry::Harness;
use crate::select::Window;

/// Where the transcripts are.
#[derive(Debug, Clone, Copy)]
pub enum Input<'a> {
    /// The harnesses' homes.
    Homes,
    /// Their usual homes below this folder, whatever the environment says.
    UserHome(&'a Path),
    /// Files, and folders to search.
    Files(&'a [PathBuf]),
}

impl Plan {
    /// Adds to `harnesses` those that only stored events name. Of an export, it lists only the
    /// months that meet `window`.
    pub fn make(
        harnesses: &mut TiVec<HarnessIndex, Harness<'_>>,
        input: Input<'_>,
        stored: &StoredInput,
        window: Window,
        threads: usize,
    ) -> Result<Self, Error> {
        let private_names = harnesses.iter().flat_map(Harness::private_names).cloned().collect();
        let mut plan = Self { private_names, ..Self::default() };
        let mut stored_files = StoredFiles::new(&stored.harnesses, window);
        match input {
            Input::Homes => {
                plan.search_all(harnesses, Homes::find(harnesses, None)?, threads);
                plan.report_homes(harnesses);
            }
            Input::UserHome(folder) => {
                plan.search_all(harnesses, Homes::find(harnesses, Some(folder))?, threads)
            }
            Input::Files(paths) => plan.identify(harnesses, paths, &mut stored_files, threads),
        }
        for folder in &stored.history {
            plan.find_exports(folder, &mut stored_files);
        }
        plan.add_stored(harnesses, stored_files);
        order::sort(plan.sources.as_mut());
        plan.leave_out_secondary(harnesses);
        plan.settle_claims(harnesses);
        Ok(plan)
    }
}
