//! Tells what a person sent from the many other things that are written in the user's role.

use harnesslens_adapter_api::event::Origin;
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Str, Text};
use serde::Deserialize;

use crate::record::{self, Content};

/// How the echo of a command begins. A person typed it, but it is no prompt.
const COMMANDS: &[&str] = &["<command-name>", "<command-message>", "<bash-input>"];
/// How the harness's own messages begin. Older releases flag them in no other way.
const NOTICES: &[&str] = &[
    "<local-command-",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "<system-reminder>",
    "[Request interrupted by user",
];

/// What a record says about its author, apart from its text.
pub(crate) struct Marks<'r> {
    pub injected: bool,
    pub in_subagent: bool,
    pub origin: Option<Raw<'r>>,
    pub source: Option<&'r str>,
}

impl Marks<'_> {
    pub(crate) fn origin_of(&self, content: Option<&Content<'_>>) -> Origin {
        let origin = self.origin.and_then(|origin| json::find_str(origin.as_str(), &["kind"]));
        let texts = || content.into_iter().flat_map(record::texts);
        let by_harness = match (origin.as_deref(), self.source) {
            _ if self.injected || texts().any(|text| begins(text, COMMANDS)) => true,
            (Some("human"), _) | (None, Some("typed")) => false,
            (Some("coordinator" | "peer"), _) => return Origin::Agent,
            (Some(_), _) | (_, Some("system")) => true,
            // A reminder may stand in a block of its own before a person's words.
            _ => texts().next().is_some() && texts().all(|text| begins(text, NOTICES)),
        };
        match (by_harness, self.in_subagent) {
            (true, _) => Origin::Harness,
            (false, true) => Origin::Agent,
            (false, false) => Origin::Human,
        }
    }
}

fn begins(text: &Text<'_>, prefixes: &[&str]) -> bool {
    let head = text.head(32);
    prefixes.iter().any(|prefix| head.starts_with(prefix))
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Queued<'a> {
    #[serde(borrow)]
    command_mode: Option<Str<'a>>,
    prompt: Option<Content<'a>>,
    origin: Option<Raw<'a>>,
    is_meta: Option<bool>,
}

/// Who wrote a `queued_command` attachment, which is all that a message sent mid-turn leaves.
pub(crate) fn queued_origin(attachment: Raw<'_>, in_subagent: bool) -> Origin {
    let queued: Queued<'_> = json::parse(attachment.as_str()).unwrap_or_default();
    let is_prompt = queued.command_mode.is_none_or(|mode| mode == "prompt");
    let injected = !is_prompt || queued.is_meta == Some(true);
    Marks { injected, in_subagent, origin: queued.origin, source: None }
        .origin_of(queued.prompt.as_ref())
}

/// The skill that a person started as `/name`. Its echo leads with `<command-message>`, where that
/// of a built-in command leads with `<command-name>`.
pub(crate) fn invoked_skill(content: &Content<'_>) -> Option<String> {
    let echo = record::texts(content).find(|text| text.starts_with("<command-message>"))?.head(512);
    let (name, _) = echo.split_once("<command-name>")?.1.split_once("</command-name>")?;
    (!name.contains(char::is_whitespace)).then(|| name.trim_start_matches('/').to_owned())
}
