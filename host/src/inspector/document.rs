//! Joins the figures, the style and the script into one document.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256};

use super::Page;

const TEMPLATE: &str = include_str!("page/index.html");

const STYLES: &[&str] = &[
    include_str!("page/theme.css"),
    include_str!("page/layout.css"),
    include_str!("page/chart.css"),
    include_str!("page/timeline.css"),
];

/// Each after the modules that it imports. Joined, they share one scope.
const MODULES: &[&str] = &[
    include_str!("page/dom.js"),
    include_str!("page/units.js"),
    include_str!("page/data.js"),
    include_str!("page/steps.js"),
    include_str!("page/routes.js"),
    include_str!("page/table.js"),
    include_str!("page/figures.js"),
    include_str!("page/marks.js"),
    include_str!("page/chart.js"),
    include_str!("page/context.js"),
    include_str!("page/answers.js"),
    include_str!("page/breakdowns.js"),
    include_str!("page/rows.js"),
    include_str!("page/timeline.js"),
    include_str!("page/notices.js"),
    include_str!("page/overview.js"),
    include_str!("page/session.js"),
    include_str!("page/compare.js"),
    include_str!("page/main.js"),
];

/// The whole file. Its policy lets this style and this script run, and nothing else load.
pub fn html(page: &Page<'_>) -> serde_json::Result<String> {
    let style = joined(STYLES.iter().flat_map(|style| style.lines()));
    let script = joined(MODULES.iter().flat_map(|module| without_imports(module)));
    let policy = format!(
        "default-src 'none'; style-src {}; script-src {}; base-uri 'none'; form-action 'none'; \
         require-trusted-types-for 'script'",
        hash_source(&style),
        hash_source(&script),
    );
    // Only `<` can end the element or open a comment in it, and JSON has it only inside strings.
    let data = serde_json::to_string(page)?.replace('<', "\\u003c");
    // The data goes in last, so that nothing in it is taken for a placeholder.
    Ok(TEMPLATE
        .replace("{{policy}}", &policy)
        .replace("{{style}}", &style)
        .replace("{{script}}", &script)
        .replace("{{data}}", &data))
}

/// A browser hashes an element after turning its line ends into line feeds.
fn joined<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// The imports are there for the reader and the type checker.
fn without_imports(module: &str) -> impl Iterator<Item = &str> {
    let mut unfinished = false;
    module.lines().filter(move |line| {
        let is_import = unfinished || line.starts_with("import ");
        unfinished = is_import && !line.ends_with(';');
        !is_import
    })
}

fn hash_source(text: &str) -> String {
    format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(text)))
}
