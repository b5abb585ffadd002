//! `schema`

use std::io::Write;

use clap::builder::PossibleValuesParser;
use harnesslens_core::analysis::EventRow;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::{
    adapters, assets, checkup, detect, drift, export, inspector, limits, search, sessions, show,
    sources, stats,
};
use crate::args::Format;
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::Out;
use crate::output::json::Versioned;

type Describe = fn(&mut SchemaGenerator) -> Schema;

/// Every JSON output, under the name of its command.
const OUTPUTS: [(&str, Describe); 21] = [
    ("events", EventRow::json_schema),
    ("stats", Versioned::<stats::Json<'_>>::json_schema),
    ("sessions", Versioned::<sessions::Json<'_>>::json_schema),
    ("search", Versioned::<search::Json<'_>>::json_schema),
    ("show", Versioned::<show::Json<'_>>::json_schema),
    ("sources", Versioned::<sources::Json<'_>>::json_schema),
    ("detect", Versioned::<detect::Json<'_>>::json_schema),
    ("limits", Versioned::<limits::Json<'_>>::json_schema),
    ("inspector", Versioned::<inspector::Json<'_>>::json_schema),
    ("export", Versioned::<export::Json<'_>>::json_schema),
    ("export-atif", Versioned::<export::TrajectoriesJson<'_>>::json_schema),
    ("drift-scan", Versioned::<drift::scan::Json<'_>>::json_schema),
    ("drift-repair", Versioned::<drift::repair::Json<'_>>::json_schema),
    ("drift-accept", Versioned::<drift::accept::Json<'_>>::json_schema),
    ("assets", Versioned::<assets::Json<'_>>::json_schema),
    ("checkup", Versioned::<checkup::Json<'_>>::json_schema),
    ("adapters", Versioned::<adapters::list::Json<'_>>::json_schema),
    ("adapters-new", Versioned::<adapters::new::Json<'_>>::json_schema),
    ("adapters-check", Versioned::<adapters::check::Json>::json_schema),
    ("adapters-install", Versioned::<adapters::install::Json<'_>>::json_schema),
    ("adapters-remove", Versioned::<adapters::remove::Json<'_>>::json_schema),
];

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only this command's output. Without it, each is under its name in `$defs`
    #[arg(value_parser = PossibleValuesParser::new(OUTPUTS.map(|(name, _)| name)))]
    name: Option<String>,
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    context.global.format(&[Format::Json])?;
    let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let mut schema = json_schema!({ "$schema": generator.settings().meta_schema });
    match OUTPUTS.iter().find(|(name, _)| Some(*name) == args.name.as_deref()) {
        Some(&(name, describe)) => {
            let mut described = titled(name, describe, &mut generator);
            schema.ensure_object().append(described.ensure_object());
        }
        None => {
            let mut references = Vec::new();
            for (name, describe) in OUTPUTS {
                let described = titled(name, describe, &mut generator);
                generator.definitions_mut().insert(name.into(), described.into());
                references.push(Schema::new_ref(format!("#/$defs/{name}")).to_value());
            }
            schema.insert("title".into(), "Any JSON that harnesslens prints".into());
            schema.insert("anyOf".into(), references.into());
        }
    }
    schema.insert("$defs".into(), generator.take_definitions(true).into());
    writeln!(out, "{:#}", schema.as_value())?;
    Ok(Exit::Done)
}

fn titled(name: &str, describe: Describe, generator: &mut SchemaGenerator) -> Schema {
    let mut schema = describe(generator);
    schema.insert("title".into(), format!("harnesslens {}", name.replace('-', " ")).into());
    schema
}
