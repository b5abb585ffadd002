//! Tells a program how far the work has come.

/// Shows progress. The work has one stage for the search, and one for each pass.
pub trait Progress {
    /// Begins reading this many bytes, or with `None`, looking for transcripts.
    fn begin(&self, bytes: Option<u64>) -> Box<dyn Stage>;
}

/// One stage of the work, which ends when it is dropped.
pub trait Stage {
    fn advance(&mut self, bytes: u64);
}

/// Shows nothing.
impl Progress for () {
    fn begin(&self, _: Option<u64>) -> Box<dyn Stage> {
        Box::new(())
    }
}

impl Stage for () {
    fn advance(&mut self, _: u64) {}
}
