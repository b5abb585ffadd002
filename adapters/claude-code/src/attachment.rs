//! The text that an attachment put before the model.

use harnesslens_adapter_api::json::{Raw, TextOr};
use harnesslens_adapter_api::{Text, Wants};
use serde::Deserialize;

use crate::prompt::Preceding;
use crate::record::Row;

/// Where the attachments of releases without `rendered` keep their text, in order of preference.
const OWN_FIELDS: &[&[&str]] = &[
    &["prompt"],
    &["text"],
    &["content", "file", "content"],
    &["content", "content"],
    &["content"],
    &["addedLines"],
    &["addedBlocks"],
    &["snippet"],
    &["planContent"],
    &["skills"],
    &["systemPrompt"],
];

/// An element of a list of texts, when it is not a plain string.
#[derive(Deserialize)]
struct Piece<'a> {
    #[serde(borrow)]
    content: Option<Text<'a>>,
    text: Option<Text<'a>>,
}

pub(crate) fn text<'a>(
    row: &Row<'a>,
    attachment: Raw<'a>,
    preceding: Preceding,
    wants: &Wants,
) -> Option<Text<'a>> {
    if wants.figures_only && !wants.any_text() {
        return None;
    }
    // The harness words a notification differently when it arrives together with a prompt.
    let in_human_turn = row.rendered_in_human_turn.filter(|_| preceding == Preceding::Prompt);
    let rendered = in_human_turn.or(row.rendered).map(pieces).unwrap_or_default();
    let texts = rendered
        .into_iter()
        .map(|text| if wants.delivered { text } else { without_reminder_tags(text) });
    Text::join(texts).or_else(|| own_text(attachment))
}

fn own_text(attachment: Raw<'_>) -> Option<Text<'_>> {
    for path in OWN_FIELDS {
        if let Some(field) = attachment.get(path)
            && let Some(text) = Text::join(pieces(field))
        {
            return Some(text);
        }
    }
    None
}

/// The texts in a string, or in a list of strings or blocks.
fn pieces(value: Raw<'_>) -> Vec<Text<'_>> {
    match value.parse::<TextOr<'_, Vec<_>>>() {
        Ok(TextOr::Text(text)) => vec![text],
        Ok(TextOr::Other(list)) => list.into_iter().filter_map(piece_text).collect(),
        Err(_) => Vec::new(),
    }
}

fn piece_text<'a>(element: TextOr<'a, Piece<'a>>) -> Option<Text<'a>> {
    match element {
        TextOr::Text(text) => Some(text),
        TextOr::Other(Piece { content, text }) => content.or(text),
    }
}

fn without_reminder_tags(delivered: Text<'_>) -> Text<'_> {
    if let Some(rest) = delivered.decode().trim().strip_prefix("<system-reminder>")
        && let Some(inner) = rest.strip_suffix("</system-reminder>")
    {
        return Text::from(inner.trim_matches('\n').to_owned());
    }
    delivered
}
