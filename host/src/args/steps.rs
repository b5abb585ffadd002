//! The flag that bounds the memory that a timeline takes.

use clap::Args;
use harnesslens_core::analysis::timeline::Timelines;

/// About as many as 1 GB of transcript has.
const DEFAULT_MAX_STEPS: usize = 1_200_000;

#[derive(Debug, Args)]
pub struct StepArgs {
    /// Keep the first N steps of a session; 0 keeps them all
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_STEPS)]
    max_steps: usize,
}

impl StepArgs {
    pub fn timelines(&self) -> Timelines {
        Timelines::new(if self.max_steps == 0 { usize::MAX } else { self.max_steps })
    }
}
