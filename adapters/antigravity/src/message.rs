//! The templates around prompts, mail and checkpoints.

use std::borrow::Cow;

use crate::record::Step;

/// Enough for the lines that the harness puts before a message or a tool's output.
const HEAD_BYTES: usize = 768;
/// Anything longer after "to" is not the name of a model.
const MODEL_NAME_BYTES: usize = 64;

/// The start of a step's content.
pub(crate) fn head<'s>(step: &'s Step<'_>) -> Cow<'s, str> {
    step.content.as_ref().map(|content| content.head(HEAD_BYTES)).unwrap_or_default()
}

/// A prompt, split into what the user wrote and what the harness added after it.
pub(crate) fn split_prompt(content: &str) -> (&str, &str) {
    let Some((_, request)) = content.split_once("<USER_REQUEST>") else { return (content, "") };
    let (request, added) = request.rsplit_once("</USER_REQUEST>").unwrap_or((request, ""));
    (request.trim_matches(['\r', '\n']), added)
}

/// The display name of the model that the addition to a prompt switches to.
pub(crate) fn selected_model(added: &str) -> Option<&str> {
    let (_, change) = added.split_once("<USER_SETTINGS_CHANGE>")?;
    let (_, change) = change.split_once("`Model Selection` from ")?;
    let (_, name) = change.lines().next()?.split_once(" to ")?;
    // A version number has a full stop too, but no space after it.
    let name = name.split(". ").next()?.trim_end_matches('.');
    (1..=MODEL_NAME_BYTES).contains(&name.len()).then_some(name)
}

/// Who sent a piece of mail: `system`, a conversation's id, or `<id>/task-<step>`.
pub(crate) fn sender(mail: &str) -> Option<&str> {
    let envelope = mail.split("content=").next()?;
    envelope.split_whitespace().find_map(|word| word.strip_prefix("sender="))
}

/// The step that started the background task which sent a piece of mail.
pub(crate) fn task_step(mail: &str) -> Option<u64> {
    sender(mail)?.rsplit('/').next()?.strip_prefix("task-")?.parse().ok()
}

/// A piece of mail without its envelope.
pub(crate) fn body(mail: &str) -> &str {
    let Some((_, body)) = mail.split_once("content=").filter(|_| sender(mail).is_some()) else {
        return mail;
    };
    body.rsplit_once("</SYSTEM_MESSAGE>").map_or(body, |(body, _)| body).trim_end()
}

/// Whether a checkpoint stands for a compaction. Number 0 only states the objective.
pub(crate) fn is_compaction(checkpoint: &str) -> bool {
    let checkpoint = checkpoint.trim_start();
    let number = checkpoint.strip_prefix("{{ CHECKPOINT ").and_then(|rest| rest.split_once("}}"));
    let number = number.and_then(|(number, _)| number.trim().parse::<u64>().ok());
    number > Some(0) || checkpoint.starts_with("# Resuming from a compaction")
}
