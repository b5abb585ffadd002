//! The counts of each session by tool, by agent, and by day and model, as `stats --by` groups them.

use foldhash::HashMap;
use harnesslens_core::analysis::{Aggregator, Counts, Dimension, Group, SessionSummary};
use harnesslens_core::registry::Harnesses;
use harnesslens_core::scan::SessionTable;
use serde::Serialize;

/// The counts of one session.
#[derive(Default)]
pub struct SessionSplit {
    pub by_tool: Vec<(String, Counts)>,
    pub by_agent: HashMap<String, Counts>,
    pub project: Option<String>,
    pub parts: Vec<Part>,
}

/// What a session did on one day with one model. Prompts and tool calls are of no model.
#[derive(Serialize)]
pub struct Part {
    day: Option<String>,
    model: Option<String>,
    #[serde(flatten)]
    counts: Counts,
}

#[derive(PartialEq, Eq, Hash)]
struct SessionKey {
    harness: String,
    session_id: String,
}

/// The splits of all sessions. Grouping goes through all the counts, so it is done once for all.
pub struct Splits(HashMap<SessionKey, SessionSplit>);

impl Splits {
    pub fn new(
        aggregator: &Aggregator<'_>,
        table: &SessionTable,
        harnesses: &Harnesses<'_>,
    ) -> Self {
        let mut splits: HashMap<SessionKey, SessionSplit> = HashMap::default();
        let groups = |by: &[Dimension]| {
            let by = [&[Dimension::Harness, Dimension::Session], by].concat();
            aggregator.groups(&by, table, harnesses)
        };
        for mut group in groups(&[Dimension::Tool]) {
            let split = splits.entry(SessionKey::take(&mut group)).or_default();
            split.by_tool.extend(take(&mut group, Dimension::Tool).zip(Some(group.counts)));
        }
        for mut group in groups(&[Dimension::Agent]) {
            let split = splits.entry(SessionKey::take(&mut group)).or_default();
            split.by_agent.extend(take(&mut group, Dimension::Agent).zip(Some(group.counts)));
        }
        for mut group in groups(&[Dimension::Project, Dimension::Day, Dimension::Model]) {
            let split = splits.entry(SessionKey::take(&mut group)).or_default();
            split.project = take(&mut group, Dimension::Project);
            let day = take(&mut group, Dimension::Day);
            let model = take(&mut group, Dimension::Model);
            split.parts.push(Part { day, model, counts: group.counts });
        }
        Self(splits)
    }

    pub fn take(&mut self, session: &SessionSummary) -> SessionSplit {
        let key = SessionKey {
            harness: session.harness.clone(),
            session_id: session.session_id.to_string(),
        };
        self.0.remove(&key).unwrap_or_default()
    }
}

impl SessionKey {
    fn take(group: &mut Group) -> Self {
        Self {
            harness: take(group, Dimension::Harness).unwrap_or_default(),
            session_id: take(group, Dimension::Session).unwrap_or_default(),
        }
    }
}

fn take(group: &mut Group, dimension: Dimension) -> Option<String> {
    group.labels.remove(&dimension).flatten()
}
