//! The `meta.json` beside a subagent's file.

use std::path::Path;

use harnesslens_adapter_api::Sink;
use harnesslens_adapter_api::json::{self, Skim};
use serde::Deserialize;

const SIDECAR_BYTES: usize = 1 << 20;

#[derive(Default, Deserialize, Skim)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Sidecar {
    pub agent_type: Option<String>,
    pub tool_use_id: Option<String>,
}

impl Sidecar {
    pub(crate) fn read(path: &Path, out: &mut Sink<'_>) -> Self {
        let Some(mut file) = out.consult(path) else { return Self::default() };
        // No figure depends on it, so a malformed one is not reported.
        json::skim(&file.head(SIDECAR_BYTES)).unwrap_or_default()
    }
}
