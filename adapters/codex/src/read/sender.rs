//! Who sent a prompt. Schedulers and other threads submit theirs in the same way as a person.

use harnesslens_adapter_api::Text;
use harnesslens_adapter_api::event::Origin;

use crate::record::Mark;

/// Covers the opening tag of a wrapper, and the name of an automation.
const HEAD_BYTES: usize = 512;
/// The first release that is known to give every heartbeat a mark of its own.
const MARKS_HEARTBEATS: [u64; 2] = [0, 177];

const HEARTBEAT: &str = "heartbeat";
/// The elements that wrap the whole of a prompt which no person wrote.
const WRAPPERS: [(&str, Origin); 4] = [
    (HEARTBEAT, Origin::Harness),
    ("codex_delegation", Origin::Agent),
    // Early releases say that these are context, and the migration drops that.
    ("environment_context", Origin::Harness),
    ("user_instructions", Origin::Harness),
];

#[derive(Default)]
pub(super) struct Sender {
    marks_heartbeats: bool,
    /// Whether a scheduler began the turn, and its prompt is yet to come.
    is_scheduled: bool,
    /// The mark on the last message, which the telemetry about it lacks.
    mark: Option<Mark>,
}

impl Sender {
    pub fn note_release(&mut self, release: &str) {
        let numbers = release.split('.').map_while(|number| number.parse::<u64>().ok());
        self.marks_heartbeats = numbers.ge(MARKS_HEARTBEATS);
    }

    pub fn note_turn(&mut self, trigger: Option<&str>) {
        self.is_scheduled = trigger.is_some_and(|trigger| trigger.starts_with("automation"));
    }

    pub fn note_message(&mut self, mark: Option<Mark>) {
        self.mark = mark;
    }

    /// Who sent the next prompt.
    pub fn take_origin(&mut self, text: Option<&Text<'_>>) -> Origin {
        let mark = self.mark.take();
        let is_scheduled = std::mem::take(&mut self.is_scheduled);
        // A person can type into a scheduled turn, and a scheduler can begin one without a prompt.
        if mark == Some(Mark::Heartbeat) || (is_scheduled && mark.is_none()) {
            return Origin::Harness;
        }
        let Some(text) = text else { return Origin::Human };
        let head = text.head(HEAD_BYTES);
        if is_automation(&head) {
            return Origin::Harness;
        }
        if !head.trim_start().starts_with('<') {
            return Origin::Human;
        }
        let whole = text.decode();
        let is_known_as_typed = self.marks_heartbeats && mark.is_some() && !is_scheduled;
        match WRAPPERS.into_iter().find(|(tag, _)| is_wrapped(&whole, tag)) {
            Some((HEARTBEAT, _)) if is_known_as_typed => Origin::Human,
            Some((_, origin)) => origin,
            None => Origin::Human,
        }
    }
}

/// Whether `head` begins as the desktop app begins each run of a scheduled task.
fn is_automation(head: &str) -> bool {
    let second_line = head.strip_prefix("Automation: ").and_then(|rest| rest.lines().nth(1));
    second_line.is_some_and(|line| line.starts_with("Automation ID: "))
}

fn is_wrapped(text: &str, tag: &str) -> bool {
    let text = text.trim();
    text.starts_with(&format!("<{tag}>")) && text.ends_with(&format!("</{tag}>"))
}
