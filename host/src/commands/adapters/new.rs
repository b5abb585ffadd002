//! `adapters new`

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::{fs, io};

use harnesslens_adapter_api::own_source;
use harnesslens_core::registry::is_harness_id;
use include_dir::{Dir, File, include_dir};
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::Format;
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::{self, Out};

/// A file whose name ends in `.in` loses that ending. Cargo leaves a folder with a manifest out of
/// a package.
static TEMPLATE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/host/template");
const TEMPLATE_ID: &str = "my-agent";
const API_FOLDER: &str = "vendor/adapter-api";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The harness's id: lower-case letters, digits and dashes
    id: String,
    /// The folder to make [default: the id]
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
}

#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    id: &'a str,
    /// The crate's folder.
    path: String,
    /// What `cargo build --release` makes, relative to that folder.
    library: String,
}

pub fn run(args: &Args, context: &Context, format: Format, out: &mut Out) -> Result<Exit, Failure> {
    let id = &args.id;
    if !is_harness_id(id) || id.ends_with('-') || id.starts_with("adapter-") {
        return Err(Failure::WrongUsage(format!(
            "`{id}` cannot be an id. Use at most 40 lower-case letters, digits and inner dashes, \
             starting with a letter, and not with `adapter-`."
        )));
    }
    let folder = args.output.clone().unwrap_or_else(|| id.into());
    let path = folder.display().to_string();
    if folder.exists() && !folder.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(Failure::Failed(format!(
            "{path} exists. Give --output a new or empty folder."
        )));
    }
    write_crate(id, &folder)
        .map_err(|error| Failure::Failed(format!("cannot write {path}: {error}")))?;

    let library = format!("target/release/{DLL_PREFIX}harnesslens_{}{DLL_SUFFIX}", in_rust(id));
    if format == Format::Json {
        out.json(&Json { id, path, library })?;
    } else {
        out.line(format_args!("Wrote an adapter for {id} to {path}. In that folder:"))?;
        out.line("  cargo test")?;
        out.line("  cargo build --release")?;
        out.line(format_args!("  harnesslens adapters install {library}"))?;
        out.line(format_args!("  harnesslens stats --harness {id} --{id}-home sample"))?;
    }
    if context.registry.plugins().iter().any(|plugin| plugin.id() == id) {
        output::eprint_line(format_args!(
            "note: once it is installed, it takes the place of the present adapter for {id}"
        ));
    }
    Ok(Exit::Done)
}

fn write_crate(id: &str, folder: &Path) -> io::Result<()> {
    for file in files_below(&TEMPLATE) {
        let text = String::from_utf8_lossy(file.contents())
            .replace(TEMPLATE_ID, id)
            .replace(&in_rust(TEMPLATE_ID), &in_rust(id))
            .replace("API_VERSION", own_source::VERSION);
        let name = file.path().to_string_lossy();
        write(&folder.join(name.trim_end_matches(".in")), text.as_bytes())?;
    }
    let api = folder.join(API_FOLDER);
    for file in files_below(&own_source::API) {
        write(&api.join("src").join(file.path()), file.contents())?;
    }
    for (name, text) in own_source::DERIVE {
        write(&api.join("derive/src").join(name), text.as_bytes())?;
    }
    write(&api.join("LICENSE"), include_bytes!("../../../../LICENSE"))
}

fn in_rust(id: &str) -> String {
    id.replace('-', "_")
}

fn files_below<'d>(folder: &'d Dir<'d>) -> Vec<&'d File<'d>> {
    folder.files().chain(folder.dirs().flat_map(files_below)).collect()
}

fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, contents)
}
