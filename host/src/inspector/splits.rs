//! The counts of each session by tool and by agent, as `stats --by` groups them.

use foldhash::HashMap;
use harnesslens_core::analysis::{Aggregator, Counts, Dimension, Group, SessionSummary};
use harnesslens_core::registry::Harnesses;
use harnesslens_core::scan::SessionTable;

/// The counts of one session.
#[derive(Default)]
pub struct SessionSplit {
    pub by_tool: Vec<(String, Counts)>,
    pub by_agent: HashMap<String, Counts>,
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
        let by_tool = [Dimension::Harness, Dimension::Session, Dimension::Tool];
        for mut group in aggregator.groups(&by_tool, table, harnesses) {
            if let Some((session, tool)) = take_labels(&mut group, Dimension::Tool) {
                splits.entry(session).or_default().by_tool.push((tool, group.counts));
            }
        }
        let by_agent = [Dimension::Harness, Dimension::Session, Dimension::Agent];
        for mut group in aggregator.groups(&by_agent, table, harnesses) {
            if let Some((session, agent)) = take_labels(&mut group, Dimension::Agent) {
                splits.entry(session).or_default().by_agent.insert(agent, group.counts);
            }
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

/// The session of `group` and its label for `dimension`, if it has both.
fn take_labels(group: &mut Group, dimension: Dimension) -> Option<(SessionKey, String)> {
    let harness = group.labels.remove(&Dimension::Harness).flatten()?;
    let session_id = group.labels.remove(&Dimension::Session).flatten()?;
    let label = group.labels.remove(&dimension).flatten()?;
    Some((SessionKey { harness, session_id }, label))
}
