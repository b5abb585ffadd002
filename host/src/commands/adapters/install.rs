//! `adapters install`

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::{named_library, shown};
use crate::cli::Format;
use crate::exit::{Exit, Failure};
use crate::output::{self, Out};
use crate::registry::{Installation, Registry, UserFolder};

#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    id: &'a str,
    adapter_version: &'a str,
    path: String,
    /// The libraries of the same id that were there before.
    replaced: Vec<String>,
}

pub fn run(
    library: &Path,
    registry: &Registry,
    format: Format,
    out: &mut Out,
) -> Result<Exit, Failure> {
    let Installation { manifest, path, replaced } =
        UserFolder::locate()?.install(&named_library(library)?)?;
    let result = Json {
        id: &manifest.id,
        adapter_version: &manifest.adapter_version,
        path: path.display().to_string(),
        replaced: shown(&replaced),
    };
    if format == Format::Json {
        out.json(&result)?;
    } else {
        let Json { id, adapter_version, path, replaced } = &result;
        out.line(format_args!("Installed {id} {adapter_version} as {path}"))?;
        replaced.iter().try_for_each(|old| out.line(format_args!("It replaces {old}")))?;
    }
    if let Some(first) = registry.ahead_of_user_folder(&manifest.id) {
        output::say(format_args!(
            "warning: {} comes earlier on the search path, and is used instead",
            first.display()
        ));
    }
    Ok(Exit::Done)
}
