//! Costs as people read them, and the notes that say what they rest on.

use std::io;

use harnesslens_core::analysis::Cost;
use harnesslens_core::price::{self, NO_MODEL, PriceBasis};

use super::Out;
use super::units::{self, counted, or_dash};

/// How many models without a price the note names.
const MOST_NAMES: usize = 5;

/// `$1.23`, with a `+` if it leaves out calls.
pub fn estimate(cost: &Cost) -> String {
    let mark = if cost.usd.is_some() && cost.unpriced_calls > 0 { "+" } else { "" };
    or_dash(cost.usd.map(units::dollars)) + mark
}

/// Like [`estimate`], lined up with the marked cells of a column that adds up to `total`.
pub fn cell(cost: &Cost, total: &Cost) -> String {
    let text = estimate(cost);
    let has_marks = total.usd.is_some() && total.unpriced_calls > 0;
    if has_marks && !text.ends_with('+') { text + " " } else { text }
}

/// Says that costs are an estimate, and how to price what they leave out.
pub fn print_notes(cost: &Cost, basis: &PriceBasis, out: &mut Out) -> io::Result<()> {
    if cost.usd.is_some() {
        let note = format!("Cost is {}. A subscription is billed otherwise.", basis.description);
        out.paragraph("", &note)?;
    }
    if cost.unpriced_calls == 0 {
        return Ok(());
    }
    let calls = counted(cost.unpriced_calls, "call");
    let mut models: Vec<&str> = cost.unpriced_models.iter().map(|model| &**model).collect();
    let has_nameless = models.extract_if(.., |model| *model == NO_MODEL).count() > 0;
    let mut reasons = Vec::new();
    if !models.is_empty() {
        let more = if models.len() > MOST_NAMES { " and others" } else { "" };
        models.truncate(MOST_NAMES);
        reasons.push(format!("no price is known for {}{more}", models.join(", ")));
    }
    if has_nameless {
        reasons.push("the model is not recorded".into());
    }
    if reasons.is_empty() {
        reasons.push("the tokens are not recorded".into());
    }
    out.paragraph("", &format!("Cost leaves out {calls}: {}.", reasons.join(", or ")))?;
    match models.first() {
        Some(model) => print_lines_to_add(model, basis, out),
        None => Ok(()),
    }
}

fn print_lines_to_add(model: &str, basis: &PriceBasis, out: &mut Out) -> io::Result<()> {
    let own = basis.file.clone().filter(|file| file.ends_with(".toml"));
    let file = own.unwrap_or_else(|| price::USUAL_FILE.into());
    out.paragraph(
        "",
        &format!("Add lines like these to {file}, in dollars for a million tokens:"),
    )?;
    // A JSON string is a TOML key too.
    out.line(format_args!("  [models.{}]", serde_json::to_string(model)?))?;
    for lane in ["input", "output", "cache_read", "cache_write"] {
        out.line(format_args!("  {lane} = 0.00"))?;
    }
    Ok(())
}
