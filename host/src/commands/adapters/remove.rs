//! `adapters remove`

use harnesslens_core::registry::{Origin, UserFolder};
use schemars::JsonSchema;
use serde::Serialize;

use super::shown;
use crate::args::Format;
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::Out;

#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    id: &'a str,
    /// The libraries that were deleted.
    removed: Vec<String>,
}

pub fn run(name: &str, context: &Context, format: Format, out: &mut Out) -> Result<Exit, Failure> {
    let plugin = context.registry.named(name);
    let id = plugin.map_or(name, |plugin| plugin.id());
    let folder = UserFolder::locate(&context.search_path.workers)?;
    let removed = shown(&folder.remove(id)?);
    if removed.is_empty() {
        let folder = folder.path().display();
        return Err(Failure::WrongUsage(match plugin.map(|plugin| &plugin.origin) {
            Some(Origin::Bundled) => format!(
                "{id} is bundled and cannot be removed. --no-bundled switches bundled adapters off."
            ),
            Some(origin) => format!("{id} is not in {folder}. To remove it, delete {origin}."),
            None => format!("no adapter `{id}` is in {folder}. `harnesslens adapters` lists all."),
        }));
    }
    if format == Format::Json {
        out.json(&Json { id, removed })?;
    } else {
        for path in removed {
            out.line(format_args!("Removed {path}"))?;
        }
    }
    Ok(Exit::Done)
}
