//! `schema`

use super::Context;
use crate::exit::{Exit, Failure};
use crate::output::Out;

#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_: &Args, _: &Context<'_>, _: &mut Out) -> Result<Exit, Failure> {
    Err(Failure::Usage("`schema` is not implemented".into()))
}
