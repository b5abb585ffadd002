//! The drift.
