//! Antigravity's names for models, as the ids that their makers price them under.

/// How hard the model thinks, which does not change its rates.
const EFFORTS: [&str; 5] = ["-high", "-medium", "-low", "-minimal", "-thinking"];
/// Google's API has these only as previews.
const PREVIEWS: [&str; 3] = ["gemini-3-flash", "gemini-3-pro", "gemini-3.1-pro"];

/// `gemini-3.5-flash`, for `Gemini 3.5 Flash (Medium)` or `gemini-3.5-flash-medium`.
pub(crate) fn billed(name: &str) -> String {
    let id = name.to_ascii_lowercase().replace(' ', "-").replace(['(', ')'], "");
    let id = EFFORTS.iter().find_map(|effort| id.strip_suffix(effort)).unwrap_or(&id);
    if PREVIEWS.contains(&id) { format!("{id}-preview") } else { id.to_owned() }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_effort_is_dropped() {
        for (name, id) in [
            ("Gemini 3.5 Flash (Medium)", "gemini-3.5-flash"),
            ("gemini-3.8-flash-high", "gemini-3.8-flash"),
            ("Gemini 3.1 Pro (Low)", "gemini-3.1-pro-preview"),
            ("Claude Sonnet 4.6 (Thinking)", "claude-sonnet-4.6"),
            ("Claude Opus 5 (Fast)", "claude-opus-5-fast"),
            ("gemini-3.5-flash-lite", "gemini-3.5-flash-lite"),
        ] {
            assert_eq!(super::billed(name), id);
        }
    }
}
