//! Recognises a state line by its shape, since nearly every release adds a type of them.

/// The keys that make a line part of the conversation. `baseline.json` has the same list.
const CONVERSATION_KEYS: &[&str] = &[
    r#""message""#,
    r#""usage""#,
    r#""input_tokens""#,
    r#""output_tokens""#,
    r#""attachment""#,
    r#""compactMetadata""#,
];

/// Whether `line` has no value for any of those keys, at any depth. Quotes within a string are
/// escaped, so text is never mistaken for a key.
pub(crate) fn has_shape_of_state(line: &str) -> bool {
    !CONVERSATION_KEYS.iter().any(|key| has_value(line, key))
}

fn has_value(line: &str, quoted_key: &str) -> bool {
    for (at, _) in line.match_indices(quoted_key) {
        let after_key = line[at + quoted_key.len()..].trim_start();
        if let Some(value) = after_key.strip_prefix(':')
            && !value.trim_start().starts_with("null")
        {
            return true;
        }
    }
    false
}
