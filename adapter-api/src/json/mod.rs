//! JSON as transcripts really hold it, read into borrowed serde types.
//!
//! A general parser rejects what harnesses write every day, and decodes much that nobody asked
//! for. This one differs from it in four ways:
//!
//! - Nothing inside a string is an error. A lone surrogate or any other bad escape becomes U+FFFD.
//! - An `Option` field that holds the wrong type becomes `None`, and is reported. One retyped
//!   field therefore costs that field and not its record.
//! - [`Text`](crate::Text) and [`Raw`] keep a value undecoded until it is needed.
//! - An error never quotes the input, so it cannot leak a prompt.
//!
//! Declare only the fields that you use: every one of them is treated as mattering.

mod de;
mod error;
mod lazy;
pub(crate) mod quotes;
mod rewrite;
pub(crate) mod scan;
mod skim;
mod skip;
mod split;
pub(crate) mod unescape;

pub use harnesslens_adapter_derive::Skim;
use serde::Deserialize;

pub use self::error::Error;
pub(crate) use self::lazy::TEXT;
pub use self::lazy::{Raw, Spanned, TextOr};
pub(crate) use self::rewrite::{compact, shortened};
use self::scan::Scanner;
#[cfg(feature = "_fuzzing")]
pub use self::skim::SKIM_IS_OFF;
pub(crate) use self::skim::skim_or;
pub use self::skim::{Skim, skim_by_parsing, skim_object, skip_member};
pub(crate) use self::split::{Piece, split};
use crate::Str;

/// The deepest nesting that is decoded. Parts that are skipped may nest without limit.
pub const MAX_DEPTH: usize = 512;

/// The most items of lists and entries of maps that one parse decodes, in all. Decoded, a few bytes
/// can take hundreds. Parts that are skipped may hold any number.
const MAX_ITEMS: usize = 1_000_000;

/// A value with more retyped fields than this is not the type that was asked for.
const MAX_RETYPED: usize = 64;

/// Parses `json`, silently reading a retyped `Option` field as `None`.
///
/// That suits tool arguments, which a model writes, and side files. For anything that figures
/// depend on use [`Sink::parse`](crate::Sink::parse), which reports such fields.
pub fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, Error> {
    parse_noting(json, |_| {})
}

/// Gives what [`parse`] gives, but sooner if `json` is compact and every field has its type.
#[inline(always)]
pub fn skim<'a, T: Skim<'a>>(json: &'a str) -> Result<T, Error> {
    skim_or(json, || parse(json))
}

/// Parses `json`, and calls `retyped` for each `Option` field that had to be read as `None`.
#[inline(always)]
pub(crate) fn parse_noting<'a, T: Deserialize<'a>>(
    json: &'a str,
    mut retyped: impl FnMut(&Error),
) -> Result<T, Error> {
    let mut parsed = de::from_str(json, &[]);
    if parsed.as_ref().is_err_and(|error| error.optional_at().is_some()) {
        parsed = parse_masking(json, &mut retyped);
    }
    parsed
}

/// A serde visitor cannot be offered a second value, so a failed attempt is run again with the
/// offending field masked.
#[cold]
fn parse_masking<'a, T: Deserialize<'a>>(
    json: &'a str,
    retyped: &mut dyn FnMut(&Error),
) -> Result<T, Error> {
    let mut masked = Vec::new();
    let mut errors = Vec::new();
    loop {
        match de::from_str(json, &masked) {
            Ok(value) => {
                for error in &errors {
                    retyped(error);
                }
                return Ok(value);
            }
            Err(error) => match error.optional_at() {
                Some(offset) if masked.len() < MAX_RETYPED => {
                    masked.push(offset);
                    errors.push(error);
                }
                _ => return Err(error),
            },
        }
    }
}

/// The value at a path of object keys, reading no further than needed.
///
/// `json` may be cut short after the value, so this works on the head of a large document.
///
/// ```
/// # use harnesslens_adapter_api::json;
/// let head = r#"{"meta": {"turns": 3}, "body": "cut off he"#;
/// assert_eq!(json::find(head, &["meta", "turns"]).unwrap().as_str(), "3");
/// ```
pub fn find<'a>(json: &'a str, path: &[&str]) -> Option<Raw<'a>> {
    at_path(json, path)?.raw_value().ok().map(Raw::new)
}

/// Like [`find`], for a value that must be a string.
pub fn find_str<'a>(json: &'a str, path: &[&str]) -> Option<Str<'a>> {
    let mut scanner = at_path(json, path)?;
    scanner.plain_string().map(Str::from).or_else(|| scanner.decoded_string().ok().map(Str::from))
}

/// Whether [`find`] finds a value, which may be `null`.
pub fn has(json: &str, path: &[&str]) -> bool {
    find(json, path).is_some()
}

fn at_path<'a>(json: &'a str, path: &[&str]) -> Option<Scanner<'a>> {
    let mut scanner = Scanner::new(json);
    for key in path {
        scanner.enter_member(key)?;
    }
    Some(scanner)
}

/// Checks that `json` is exactly one well-formed value.
pub(crate) fn validate(json: &str) -> Result<(), Error> {
    let mut scanner = Scanner::new(json);
    scanner.skip_value()?;
    scanner.end()
}
