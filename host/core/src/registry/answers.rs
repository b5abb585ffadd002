//! The receiver of an adapter's answers.

/// Takes the answers to a series of requests, in order.
pub trait Answers {
    /// Takes a batch of the current answer, and returns whether to go on.
    fn batch(&mut self, batch: &[u8]) -> bool;

    /// Ends the current answer, and returns whether to go on.
    fn end(&mut self, outcome: Result<(), String>) -> bool;

    /// Forgets the batches of the current answer, and returns whether that was still possible.
    fn restart(&mut self) -> bool {
        false
    }

    /// Takes word, after the last answer, that a worker was lost and a new one answered in full.
    fn worker_replaced(&mut self, _message: String) {}
}
