//! `DIR` or `NAME=DIR`.

use std::ffi::OsString;
use std::path::{Path, is_separator};

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap_lex::OsStrExt;
use harnesslens_core::paths::{NamedFolder, expand_tilde};

pub const VALUE_NAME: &str = "[NAME=]DIR";

pub fn parser() -> impl TypedValueParser<Value = NamedFolder> {
    OsStringValueParser::new().try_map(parse)
}

fn parse(given: OsString) -> Result<NamedFolder, String> {
    // A folder's own name can hold `=`, as Hive's do.
    let parts = given.split_once("=").filter(|_| !Path::new(&given).exists());
    let parts = parts.and_then(|(name, path)| Some((name.to_str()?, path)));
    let (name, path) = match parts {
        Some((name, path)) if !name.contains(is_separator) => (Some(name), path),
        _ => (None, &*given),
    };
    if name == Some("") || path.is_empty() {
        return Err("give a folder, or a name and a folder, as in laptop=/backups/laptop".into());
    }
    let path = expand_tilde(path.into()).map_err(|error| error.to_string())?;
    Ok(NamedFolder { name: name.map(str::to_owned), path })
}
