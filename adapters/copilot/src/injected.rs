//! Tells what a person wrote from what the harness injected, and takes the wrapper off the latter.

use harnesslens_adapter_api::event::{Origin, System, UserMessage};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Emitter, Sink, Text};

use crate::record::{Activity, Prompt};

/// How the tags begin that the harness puts on lines of their own around injected text.
const WRAPPERS: [(&str, &str); 2] =
    [("<skill-context", "</skill-context>"), ("<system_notification>", "</system_notification>")];

pub(crate) fn prompt(
    emitter: Emitter<'_>,
    prompt: Prompt<'_>,
    to_subagent: bool,
    out: &mut Sink<'_>,
) {
    let origin = origin(&prompt, to_subagent);
    let Prompt { content, transformed_content: sent, .. } = prompt;
    let text = match origin {
        _ if out.wants().delivered => sent.or(content),
        Origin::Harness => content.filter(|text| !text.is_empty()).or(sent).map(bare),
        _ => content,
    };
    emitter.emit(UserMessage::new(origin), text, out);
}

fn origin(prompt: &Prompt<'_>, to_subagent: bool) -> Origin {
    match prompt.source.as_deref() {
        Some(source) if source.starts_with("agent-") => Origin::Agent,
        Some(source) if source != "user" => Origin::Harness,
        _ if prompt.is_autopilot_continuation == Some(true) => Origin::Harness,
        _ if is_injected(prompt) => Origin::Harness,
        _ if to_subagent => Origin::Agent,
        _ => Origin::Human,
    }
}

fn is_injected(prompt: &Prompt<'_>) -> bool {
    let Some(text) = &prompt.content else { return false };
    let has_attachments = prompt.attachments.as_ref().is_some_and(|files| !files.is_empty());
    closing_tag(text).is_some()
        || is_terminal_notification(text)
        || (text.is_empty() && !has_attachments)
}

/// VS Code starts a turn with `[Terminal <id> notification: ...]` when a background command ends.
fn is_terminal_notification(text: &Text<'_>) -> bool {
    const OPENING: &str = "[Terminal ";
    text.starts_with(OPENING) && text.head(80).split(' ').nth(2) == Some("notification:")
}

pub(crate) fn activity(
    emitter: Emitter<'_>,
    name: &str,
    data: Option<Activity<'_>>,
    out: &mut Sink<'_>,
) {
    let text = data.and_then(|data| data.content.or(data.message).or(data.summary).or(data.error));
    let text = text.map(|text| in_wanted_form(Raw::to_text(text), out));
    emitter.emit(System::new(name), text, out);
}

/// Text that the harness `delivered`, with its wrapper only if the user asked for that.
pub(crate) fn in_wanted_form<'a>(delivered: Text<'a>, out: &Sink<'_>) -> Text<'a> {
    if out.wants().delivered { delivered } else { bare(delivered) }
}

fn bare(text: Text<'_>) -> Text<'_> {
    let inside = closing_tag(&text).and_then(|closing| {
        let whole = text.decode();
        let inside = whole.split_once('\n')?.1.trim_end().strip_suffix(closing)?;
        Some(inside.strip_suffix('\n').unwrap_or(inside).to_owned())
    });
    inside.map_or(text, Text::from)
}

fn closing_tag(text: &Text<'_>) -> Option<&'static str> {
    WRAPPERS.iter().find(|(opening, _)| text.starts_with(opening)).map(|&(_, closing)| closing)
}
