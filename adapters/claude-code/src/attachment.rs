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
    let form = |piece| if wants.delivered { piece } else { unwrapped(piece) };
    Text::join(rendered.into_iter().map(form)).or_else(|| {
        let mut fields = OWN_FIELDS.iter().filter_map(|path| attachment.get(path));
        fields.find_map(|field| Text::join(pieces(field)))
    })
}

/// The texts in a string, or in a list of strings or blocks.
fn pieces(value: Raw<'_>) -> Vec<Text<'_>> {
    let piece = |element| match element {
        TextOr::Text(text) => Some(text),
        TextOr::Other(Piece { content, text }) => content.or(text),
    };
    match value.parse::<TextOr<'_, Vec<_>>>() {
        Ok(TextOr::Text(text)) => vec![text],
        Ok(TextOr::Other(list)) => list.into_iter().filter_map(piece).collect(),
        Err(_) => Vec::new(),
    }
}

fn unwrapped(delivered: Text<'_>) -> Text<'_> {
    let bare = delivered.decode();
    let bare = bare.trim().strip_prefix("<system-reminder>");
    let bare = bare.and_then(|rest| rest.strip_suffix("</system-reminder>"));
    let bare = bare.map(|bare| bare.trim_matches('\n').to_owned());
    bare.map_or(delivered, Text::from)
}
