//! Finds the message ids that a relay repeats throughout a home.
//!
//! A session of one call cannot show that its id is on other calls too. Such sessions have the
//! smallest files, so the first calls of those files are compared before any is read.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use harnesslens_adapter_api::{Peek, Timestamp, Usage, json};

use crate::record::{self, Message, Row};
use crate::relay::{self, CallSigns, Turns};

/// How many first calls are enough, if all have the request id that Anthropic's own API sends.
const DIRECT_CALLS: usize = 32;
/// The most files that are looked into.
const FILES: usize = 512;
/// The most lines that are looked at in each.
const LINES: usize = 100;
/// The most ids that are reported, since every source carries them.
const IDS: usize = 16;

/// The ids that look unique, and are seen on two calls in `files`, each of which has its size.
pub(crate) fn find<'f>(files: impl Iterator<Item = (u64, &'f Path)>) -> Vec<String> {
    let mut by_size: Vec<_> = files.collect();
    if by_size.len() > FILES {
        by_size.select_nth_unstable(FILES);
        by_size.truncate(FILES);
    }
    by_size.sort_unstable();

    let mut by_id: HashMap<String, FirstCall> = HashMap::new();
    let mut reused = BTreeSet::new();
    let mut is_direct = true;
    let calls = by_size.iter().filter_map(|(_, file)| FirstCall::read(file));
    for (count, call) in (1..).zip(calls) {
        is_direct &= call.has_request_id;
        let is_reused =
            call.is_repeated || by_id.get(&call.id).is_some_and(|it| it.differs_from(&call));
        if is_reused && relay::looks_unique(&call.id, call.has_request_id) {
            reused.insert(call.id.clone());
        }
        by_id.entry(call.id.clone()).or_insert(call);
        if is_direct && count >= DIRECT_CALLS {
            break;
        }
    }
    reused.into_iter().take(IDS).collect()
}

/// What the first reply in a file tells of its call.
struct FirstCall {
    id: String,
    uuid: String,
    parent_uuid: Option<String>,
    time: Option<Timestamp>,
    usage: Usage,
    has_request_id: bool,
    /// Whether the next call in the file has the same id.
    is_repeated: bool,
}

impl FirstCall {
    fn read(file: &Path) -> Option<Self> {
        let mut found: Option<(Self, CallSigns)> = None;
        let mut turns = Turns::default();
        Peek::open(file).find_line(LINES, |line| {
            let row: Row<'_> = json::skim(line).ok()?;
            let message = row.message.as_ref()?;
            if row.kind.as_deref() == Some("user") {
                turns.all += 1;
            }
            let usage = counted_usage(&row, message)?;
            let signs = CallSigns::new(&row, message, usage, turns);
            let Some((first, last_row)) = &mut found else {
                found = Self::new(&row, usage).map(|first| (first, signs));
                return None;
            };
            if row.response_id() != Some(&first.id) {
                return Some(());
            }
            first.is_repeated = signs.begin_call_after(last_row, true);
            *last_row = signs;
            if first.is_repeated { Some(()) } else { None }
        });
        found.map(|(first, _)| first)
    }

    fn new(row: &Row<'_>, usage: Usage) -> Option<Self> {
        let original = row.forked_from.as_ref().and_then(|fork| fork.message_uuid.as_deref());
        Some(Self {
            id: row.response_id()?.to_owned(),
            uuid: original.or(row.uuid.as_deref())?.to_owned(),
            parent_uuid: row.parent_uuid.as_deref().map(str::to_owned),
            time: row.timestamp,
            usage,
            has_request_id: row.request_id.is_some(),
            is_repeated: false,
        })
    }

    /// A copy may lack a reply's first row, so another `uuid` does not prove another call.
    fn differs_from(&self, other: &Self) -> bool {
        let same_parent = self.parent_uuid.is_some() && self.parent_uuid == other.parent_uuid;
        let same_time = self.time.is_some() && self.time == other.time;
        let is_relayed = !self.has_request_id && !other.has_request_id;
        self.uuid != other.uuid
            && !same_parent
            && (!relay::same_prompt(self.usage, other.usage) || (is_relayed && !same_time))
    }
}

/// The usage in `row`, if it is a reply that a model gave.
fn counted_usage(row: &Row<'_>, message: &Message<'_>) -> Option<Usage> {
    let is_call = row.kind.as_deref() == Some("assistant")
        && row.is_unmetered != Some(true)
        && message.model.as_deref() != Some(record::SYNTHETIC);
    if !is_call {
        return None;
    }
    Some(message.usage.as_ref()?.lanes())
}
