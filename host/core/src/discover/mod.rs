//! Finds what there is to read, and puts it in the order in which it is counted.

mod age;
mod files;
mod homes;
mod lineage;
mod obstacle;
mod order;
mod plan;
mod search;
mod wildcard;

use std::path::{Path, PathBuf};

pub use self::homes::{Home, Homes, named_home, usual_homes};
pub use self::lineage::with_originals;
pub use self::obstacle::Obstacle;
pub use self::plan::{NamedFile, Plan, PlannedSource, Root, TemporaryInput};
use crate::error::Error;
use crate::registry::{Harness, Harnesses};

/// Where the transcripts are.
#[derive(Debug, Clone, Copy)]
pub enum Input<'a> {
    /// The harnesses' homes.
    Homes,
    /// Their usual homes below this folder, whatever the environment says.
    UserHome(&'a Path),
    Files(&'a [PathBuf]),
}

impl Plan {
    pub fn make(
        harnesses: &Harnesses<'_>,
        input: Input<'_>,
        threads: usize,
    ) -> Result<Self, Error> {
        let private_names = harnesses.iter().flat_map(Harness::private_names).cloned().collect();
        let mut plan = Self { private_names, ..Self::default() };
        match input {
            Input::Homes => plan.search_all(harnesses, Homes::find(harnesses, None)?, threads),
            Input::UserHome(folder) => {
                plan.search_all(harnesses, Homes::find(harnesses, Some(folder))?, threads)
            }
            Input::Files(paths) => plan.identify(harnesses, paths, threads),
        }
        order::sort(plan.sources.as_mut());
        Ok(plan)
    }
}
