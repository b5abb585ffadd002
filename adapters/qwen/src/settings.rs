//! `advanced.runtimeOutputDir` in `settings.json`, which moves the sessions out of the home.

use std::path::PathBuf;

use harnesslens_adapter_api::Listing;
use harnesslens_adapter_api::json::{self, Raw};

pub const FILE: &str = "settings.json";
const MAX_BYTES: usize = 16 << 20;

/// The folder that the setting names, if it is in force. A relative one is below each project.
pub fn runtime_folder(listing: &mut Listing<'_>) -> Option<PathBuf> {
    let path = listing.home().join(FILE);
    if listing.variable("QWEN_RUNTIME_DIR").is_some() || !listing.exists(&path) {
        return None;
    }
    let mut peek =
        listing.consult(&path, "it cannot be opened, and may say where the sessions are")?;
    parse(&peek.head(MAX_BYTES), listing).unwrap_or_else(|cause| {
        listing.unreadable(&path, cause);
        None
    })
}

fn parse(settings: &str, listing: &Listing<'_>) -> Result<Option<PathBuf>, &'static str> {
    let text = without_comments(settings);
    if text.trim().is_empty() {
        return Ok(None);
    }
    json::parse::<Raw<'_>>(&text)
        .map_err(|_| "it is not valid, and may say where the sessions are")?;
    let setting = json::find(&text, &["advanced", "runtimeOutputDir"]).map(Raw::as_str);
    let Some(setting) = setting.filter(|&setting| !matches!(setting, "null" | "\"\"")) else {
        return Ok(None);
    };
    let folder: String =
        json::parse(setting).map_err(|_| "advanced.runtimeOutputDir is not a path")?;
    let folder = with_variables(&folder, listing)
        .ok_or("advanced.runtimeOutputDir names a variable that is not set")?;
    // The harness takes `~\` on every system.
    let is_below_home = folder.starts_with("~\\");
    Ok(Some(listing.expand(if is_below_home { folder.replace('\\', "/") } else { folder })))
}

/// JSON with a space in place of each `//` or `/* */` comment.
fn without_comments(text: &str) -> String {
    let mut json = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(['"', '/']) {
        json.push_str(&rest[..start]);
        rest = &rest[start..];
        if let Some(comment) = rest.strip_prefix("//") {
            json.push(' ');
            rest = comment.split_once('\n').map_or("", |(_, after)| after);
        } else if let Some(comment) = rest.strip_prefix("/*") {
            json.push(' ');
            rest = comment.split_once("*/").map_or("", |(_, after)| after);
        } else {
            let length = if rest.starts_with('"') { string_length(rest) } else { 1 };
            json.push_str(&rest[..length]);
            rest = &rest[length..];
        }
    }
    json + rest
}

/// The length of the string that `text` begins with, its quotes included.
fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    for (index, byte) in text.bytes().enumerate().skip(1) {
        if byte == b'"' && !is_escaped {
            return index + 1;
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    text.len()
}

/// `setting` with the values of its `$NAME` and `${NAME}`, or `None` if one is not set.
fn with_variables(setting: &str, listing: &Listing<'_>) -> Option<String> {
    let mut pieces = setting.split('$');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let braced = piece.strip_prefix('{').and_then(|piece| piece.split_once('}'));
        let name_end = piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let bare = piece.split_at(name_end.unwrap_or(piece.len()));
        let (name, rest) = braced.unwrap_or(bare);
        let value = match name {
            "" => "$".into(),
            // In a copied home, this is the copy.
            "HOME" | "USERPROFILE" => listing.expand("~").into_os_string(),
            _ => listing.variable(name)?,
        };
        expanded.push_str(value.to_str()?);
        expanded.push_str(rest);
    }
    Some(expanded)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 128,
            rng_seed: RngSeed::Fixed(24),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn comments_go_and_strings_stay(value in r#"[/*"\\é ]{0,12}"#, remark in r#"[/"\\é ]{0,8}"#) {
            let string = serde_json::to_string(&value).unwrap();
            let text = format!("// {remark}\n[/* {remark} */{string}, {string}] //{remark}");
            let read: Vec<String> = serde_json::from_str(&without_comments(&text)).unwrap();
            prop_assert_eq!(read, [value.clone(), value]);
        }
    }
}
