//! `adapters install`

use std::path::Path;

use harnesslens_core::registry::{Installation, UserFolder};
use schemars::JsonSchema;
use serde::Serialize;

use super::{named_library, shown};
use crate::args::Format;
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::{self, Out};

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
    context: &Context,
    format: Format,
    out: &mut Out,
) -> Result<Exit, Failure> {
    let Installation { manifest, path, replaced } =
        UserFolder::locate(&context.search_path.workers)?.install(&named_library(library)?)?;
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
        for old in replaced {
            out.line(format_args!("It replaces {old}"))?;
        }
    }
    if let Some(first) = context.registry.ahead_of_user_folder(&manifest.id, &context.search_path) {
        output::eprint_line(format_args!(
            "warning: {} comes earlier on the search path, and is used instead",
            first.display()
        ));
    }
    Ok(Exit::Done)
}
