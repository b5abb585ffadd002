//! Numbers and names as they stand in messages.

use std::fmt::{self, Display};

use serde::Serialize;

/// `1,234,567`
pub fn exact(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", exact(count / 1000), count % 1000),
    }
}

/// `2 sessions`
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", exact(count), if count == 1 { "" } else { "s" })
}

/// `a, b`, or `none`.
pub fn listed(items: &[impl Display]) -> String {
    if items.is_empty() {
        return "none".into();
    }
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

/// The name that a unit variant has in JSON.
pub fn name_of(variant: impl Serialize) -> String {
    fmt::from_fn(|f| variant.serialize(f)).to_string()
}
