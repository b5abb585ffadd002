//! Reading files as they really are: compressed, re-encoded, damaged, linked or still growing.

pub(crate) mod arrivals;
pub(crate) mod decompress;
pub(crate) mod input;
pub(crate) mod numbered;
pub(crate) mod peek;
pub(crate) mod records;
mod salvage;
pub(crate) mod walk;
