//! Joins the figures, the style and the script into one document.

use std::io::{self, BufWriter, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use sha2::{Digest, Sha256};

use super::Page;

const TEMPLATE: &str = include_str!("page/index.html");

const STYLES: &[&str] = &[
    include_str!("page/theme.css"),
    include_str!("page/layout.css"),
    include_str!("page/chart.css"),
    include_str!("page/timeline.css"),
    include_str!("page/narrow.css"),
];

/// Each comes after the modules that it imports, because they are joined into one script.
const MODULES: &[&str] = &[
    include_str!("page/dom.js"),
    include_str!("page/units.js"),
    include_str!("page/data.js"),
    include_str!("page/steps.js"),
    include_str!("page/routes.js"),
    include_str!("page/history.js"),
    include_str!("page/table.js"),
    include_str!("page/figures.js"),
    include_str!("page/marks.js"),
    include_str!("page/rails.js"),
    include_str!("page/chart.js"),
    include_str!("page/context.js"),
    include_str!("page/answers.js"),
    include_str!("page/breakdowns.js"),
    include_str!("page/rows.js"),
    include_str!("page/timeline.js"),
    include_str!("page/filter.js"),
    include_str!("page/listing.js"),
    include_str!("page/notices.js"),
    include_str!("page/days.js"),
    include_str!("page/overview.js"),
    include_str!("page/session.js"),
    include_str!("page/compare.js"),
    include_str!("page/main.js"),
];

/// Writes the whole file. Its policy lets this style and this script run, and nothing else load.
pub fn write(page: &Page<'_>, out: &mut impl Write) -> io::Result<()> {
    let style = style();
    let script = script();
    let policy = format!(
        "default-src 'none'; style-src {}; script-src {}; base-uri 'none'; form-action 'none'; \
         require-trusted-types-for 'script'",
        hash_source(&style),
        hash_source(&script),
    );
    let frame = TEMPLATE
        .replace("{{policy}}", &policy)
        .replace("{{style}}", &style)
        .replace("{{script}}", &script);
    let (before, after) = frame.split_once("{{data}}").expect("the template has a place for data");
    let mut out = BufWriter::with_capacity(64 << 10, out);
    out.write_all(before.as_bytes())?;
    page.serialize(&mut Serializer::with_formatter(&mut out, InScriptElement))?;
    out.write_all(after.as_bytes())?;
    out.flush()
}

/// Compact JSON without `<`, which alone can end the element or open a comment in it.
struct InScriptElement;

impl Formatter for InScriptElement {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        mut text: &str,
    ) -> io::Result<()> {
        while let Some((before, after)) = text.split_once('<') {
            write!(out, "{before}\\u003c")?;
            text = after;
        }
        out.write_all(text.as_bytes())
    }
}

fn style() -> String {
    let mut style = String::new();
    for line in STYLES.iter().flat_map(|sheet| sheet.lines()) {
        push_line(&mut style, line);
    }
    style
}

/// The modules without their imports, which only readers and the type checker need.
fn script() -> String {
    let mut script = String::new();
    for module in MODULES {
        let mut is_in_import = false;
        for line in module.lines() {
            if is_in_import || line.starts_with("import ") {
                is_in_import = !line.ends_with(';');
            } else {
                push_line(&mut script, line);
            }
        }
    }
    script
}

/// Every line ends in a line feed, because a browser converts line ends before it checks the hash.
fn push_line(text: &mut String, line: &str) {
    text.push_str(line);
    text.push('\n');
}

fn hash_source(text: &str) -> String {
    format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(text)))
}
