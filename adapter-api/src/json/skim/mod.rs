//! A shortcut for the JSON that harnesses nearly always write.
//!
//! It fills a value in place, and has no errors. At anything unusual it gives up, and the
//! deserializer starts over. Whenever it does not give up, its result must equal the
//! deserializer's.

mod containers;
mod scalars;

use serde::Deserialize;

use super::quotes::past_plain_key;
use super::skip::past_value;
use super::{MAX_ITEMS, de};

/// How deep lists, maps and boxes are followed. Only through them can a type recurse.
const MAX_DEPTH: u8 = 16;
/// An item takes two bytes or more, so JSON of this length is within [`MAX_ITEMS`]. Longer JSON is
/// left to the deserializer, which counts.
const MAX_BYTES: usize = 2 * MAX_ITEMS;

/// Lets a fuzzer compare the two parsers on the private record types of adapters.
#[cfg(feature = "_fuzzing")]
#[doc(hidden)]
pub static SKIM_IS_OFF: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);

/// A type that [`skim`](super::skim()) and [`Record::skim`](crate::Record::skim) can read sooner
/// than serde does. Derive it, beside `Deserialize`.
///
/// It takes a struct, a newtype, or an enum of names. On a struct it follows serde's `alias`,
/// `borrow`, `default`, `rename`, `rename_all = "camelCase"` and `transparent`, and refuses other
/// attributes. A field can be another such type, `bool`, `u16`, `u64`, `i64`, `f64`, `String`,
/// `IgnoredAny`, a type of this crate that records hold, or an `Option`, `Vec`, `Box` or
/// `BTreeMap` of these.
///
/// ```
/// use harnesslens_adapter_api::Str;
/// use harnesslens_adapter_api::json::{self, Skim};
///
/// #[derive(serde::Deserialize, Skim)]
/// #[serde(rename_all = "camelCase")]
/// struct Call<'a> {
///     #[serde(borrow)]
///     call_id: Str<'a>,
///     tokens: Option<u64>,
/// }
///
/// let call: Call<'_> = json::skim(r#"{"callId":"c1","tokens":7}"#).unwrap();
/// assert_eq!((&*call.call_id, call.tokens), ("c1", Some(7)));
/// ```
///
/// An attribute that would change what serde reads does not compile:
///
/// ```compile_fail
/// #[derive(serde::Deserialize, harnesslens_adapter_api::json::Skim)]
/// struct Call {
///     #[serde(skip)]
///     tokens: Option<u64>,
/// }
/// ```
///
/// The trait's items are for the derive alone, and may change in any release.
pub trait Skim<'a>: Deserialize<'a> {
    /// Whether an object must have a field of this type.
    #[doc(hidden)]
    const REQUIRED: bool = true;

    /// A value to be overwritten.
    #[doc(hidden)]
    fn blank() -> Self;

    /// Fills a blank from the value that starts at `at`, and returns where that ends.
    #[doc(hidden)]
    fn skim(&mut self, json: &'a str, at: usize, depth: u8) -> Option<usize>;

    /// The same for an `Option`. It is not inlined, so that a record with many optional fields
    /// has one copy of it for each type.
    #[doc(hidden)]
    #[inline(never)]
    fn skim_option(place: &mut Option<Self>, json: &'a str, at: usize, depth: u8) -> Option<usize> {
        null_or_some(place, json, at, depth)
    }
}

#[inline(always)]
fn null_or_some<'a, T: Skim<'a>>(
    place: &mut Option<T>,
    json: &'a str,
    at: usize,
    depth: u8,
) -> Option<usize> {
    match json.as_bytes().get(at..)? {
        [b'n', b'u', b'l', b'l', ..] => Some(at + 4),
        [b'n', ..] => None,
        _ => place.get_or_insert_with(T::blank).skim(json, at, depth),
    }
}

/// All of `json` as a `T`, or else what `otherwise` makes of it.
#[inline(always)]
pub(crate) fn skim_or<'a, T: Skim<'a>, E>(
    json: &'a str,
    otherwise: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    #[cfg(feature = "_fuzzing")]
    if SKIM_IS_OFF.load(std::sync::atomic::Ordering::Relaxed) {
        return otherwise();
    }
    // The value is filled inside its `Result`, which saves copying a large record.
    let mut read = Ok(T::blank());
    if json.len() > MAX_BYTES
        || !read.as_mut().is_ok_and(|value| value.skim(json, 0, MAX_DEPTH) == Some(json.len()))
    {
        read = otherwise();
    }
    read
}

/// Goes through the object at `at`. `member` is given the start of each, and returns its end.
#[doc(hidden)]
#[inline(always)]
pub fn skim_object(
    json: &str,
    mut at: usize,
    mut member: impl FnMut(usize) -> Option<usize>,
) -> Option<usize> {
    match json.as_bytes().get(at..)? {
        [b'{', b'}', ..] => return Some(at + 2),
        [b'{', ..] => {}
        _ => return None,
    }
    loop {
        at = member(at + 1)?;
        match json.as_bytes().get(at)? {
            b',' => {}
            b'}' => return Some(at + 1),
            _ => return None,
        }
    }
}

/// The end of the member at `at`. `None` if its key has an escape, as it may decode to a known key.
#[doc(hidden)]
#[inline(never)]
pub fn skip_member(json: &str, at: usize) -> Option<usize> {
    past_value(json.as_bytes(), past_plain_key(json.as_bytes(), at)?).ok()
}

/// Leaves one scalar, of a rare type or form, to the deserializer.
#[doc(hidden)]
#[inline(never)]
pub fn skim_by_parsing<'a, T: Deserialize<'a>>(
    place: &mut T,
    json: &'a str,
    at: usize,
) -> Option<usize> {
    let end = past_value(json.as_bytes(), at).ok()?;
    *place = de::from_str(json.get(at..end)?, &[]).ok()?;
    Some(end)
}
