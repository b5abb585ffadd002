//! Judges a value by its own characters.

use crate::line;
use crate::word::{is_in, is_upper_case, leading, parts};

/// Values that say something about a secret, and are none.
const SETTINGS: &str = "true false null none nil undefined yes no on off required optional string \
    include omit use-credentials same-origin inherit read write enabled disabled unset empty redacted";

/// The schemes of an `Authorization` header that are also seen without that name.
pub const SCHEMES: &str = "bearer basic token";

/// Whether a machine seems to have made `value` up.
pub fn is_random(value: &str) -> bool {
    let value = line::near(value);
    if value.len() < 16 || value.contains(' ') {
        return false;
    }
    let switches = value.as_bytes().windows(2).filter(|pair| is_switch(pair[0], pair[1])).count();
    switches * 5 >= value.len() || parts(value).any(|part| part.len() >= 20)
}

/// Whether two neighbours are of kinds that seldom meet in a word.
fn is_switch(first: u8, second: u8) -> bool {
    (first.is_ascii_lowercase() && second.is_ascii_uppercase())
        || (first.is_ascii_alphabetic() && second.is_ascii_digit())
        || (first.is_ascii_digit() && second.is_ascii_alphabetic())
}

/// Whether `value` is random, or mixes letters with digits as a password does and a word does not.
pub fn is_like_password(value: &str) -> bool {
    let value = line::near(value);
    if value.len() < 7 || value.contains(' ') || (value.starts_with("0x") && is_number(value)) {
        return false;
    }
    let mut runs = value.split(|character: char| !character.is_alphanumeric());
    let has_symbol = value.contains(['!', '@', '#', '$', '%', '^', '&', '*']);
    is_random(value)
        || runs.any(|run| run.len() >= 6 && is_mixed(run))
        || (has_symbol && is_mixed(value))
}

fn is_mixed(text: &str) -> bool {
    text.contains(|character: char| character.is_ascii_digit())
        && text.contains(char::is_alphabetic)
}

/// Whether `value` is a commit's or file's hash or a UUID, or a path that ends in one.
pub fn is_digest(value: &str) -> bool {
    let value = value.rsplit('/').next().unwrap_or_default();
    matches!(value.len(), 36 | 40 | 64)
        && value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

pub fn is_number(value: &str) -> bool {
    let is_hexadecimal =
        value.strip_prefix("0x").is_some_and(|digits| u32::from_str_radix(digits, 16).is_ok());
    is_hexadecimal || value.parse::<f64>().is_ok()
}

/// Whether `value` says where a secret is, or that there is none: a variable, a template, a path,
/// a setting or a mask.
pub fn is_reference(value: &str) -> bool {
    let value = value.trim();
    if value != line::near(value) {
        return false;
    }
    is_mask(value)
        || is_in(value, SETTINGS)
        || value == crate::MARK
        || is_variable(value)
        || is_location(value)
}

/// Whether `value` is empty, or only a sign or two such as `***`.
fn is_mask(value: &str) -> bool {
    let mut signs: Vec<char> = value.chars().collect();
    signs.dedup();
    signs.len() < 4 && !signs.iter().any(|sign| sign.is_alphanumeric() || sign.is_control())
}

fn is_variable(value: &str) -> bool {
    if ["${", "$(", "{{", "#{", "<%", "$env:", "%("].iter().any(|start| value.starts_with(start)) {
        return !is_like_password(leading(&value[2..], |byte| byte.is_ascii_alphanumeric()));
    }
    if let Some(name) = value.strip_prefix('$') {
        let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        return is_name && (is_upper_case(name) || !is_mixed(name));
    }
    for (opener, closer) in [('{', '}'), ('<', '>'), ('%', '%')] {
        if let Some(name) = value.strip_prefix(opener).and_then(|rest| rest.strip_suffix(closer)) {
            return !is_like_password(name);
        }
    }
    matches!(value, "%s" | "%q" | "%v")
}

fn is_location(value: &str) -> bool {
    let is_path = ["./", "../", "~/", "$HOME/"].iter().any(|start| value.starts_with(start))
        || value.get(1..3) == Some(":\\")
        || (value.starts_with('/') && (value[1..].contains('/') || !is_like_password(value)))
        || value.contains("://")
        || is_file_name(value);
    is_path && !is_random(value) && !value.split('/').any(is_random)
}

fn is_file_name(value: &str) -> bool {
    value.rsplit_once('.').is_some_and(|(_, extension)| {
        is_in(extension, "json pem txt key yaml yml toml env p12 md py js ts rs go html csv pdf")
    })
}
