//! Times and token counts, as results and stored rows have them.

use std::borrow::Cow;

use harnesslens_adapter_api::{Timestamp, Usage};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};

/// An instant in a result.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub Timestamp);

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl JsonSchema for Time {
    fn schema_name() -> Cow<'static, str> {
        "Time".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "date-time", "description": "In UTC." })
    }
}

/// Tokens. The first four lanes never overlap, and `null` means not recorded.
#[derive(Debug, Clone, Copy, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Lanes {
    /// Prompt tokens that were neither read from the cache nor written to it.
    pub input: Option<u64>,
    /// Generated tokens, reasoning included.
    pub output: Option<u64>,
    /// Prompt tokens that were read from the cache.
    pub cache_read: Option<u64>,
    /// Prompt tokens that were written to the cache.
    pub cache_creation: Option<u64>,
    /// The part of `output` that was reasoning.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<u64>,
    /// The part of `cache_creation` that was written for an hour.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_creation_1h: Option<u64>,
}

impl Lanes {
    /// The lanes that add up, in the order in which tables show them.
    #[doc(hidden)]
    pub fn additive(self) -> [Option<u64>; 4] {
        [self.input, self.output, self.cache_read, self.cache_creation]
    }

    /// All four together, if any is recorded.
    pub fn total(self) -> Option<u64> {
        self.additive().into_iter().flatten().reduce(u64::saturating_add)
    }
}

impl From<Usage> for Lanes {
    fn from(usage: Usage) -> Self {
        let Usage {
            input, output, cache_read, cache_creation, reasoning, cache_creation_1h, ..
        } = usage;
        Self { input, output, cache_read, cache_creation, reasoning, cache_creation_1h }
    }
}
