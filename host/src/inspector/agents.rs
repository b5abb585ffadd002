//! The agents of one session, as the page holds them.

use std::cell::RefCell;

use foldhash::HashMap;
use harnesslens_core::analysis::Counts;
use harnesslens_core::analysis::timeline::{self, Landmark, Step, StepIndex, Timeline, Turn};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::steps::{Clock, Encoder};

/// Serializes as the keys `agents` and `names`. Each step is encoded only when it is written,
/// because the encoded steps take many times the memory of the timelines.
pub struct PageAgents<'z> {
    pub timelines: Vec<Timeline>,
    /// By the agent's label in `stats --by agent`.
    pub counts: HashMap<String, Counts>,
    pub clock: Clock<'z>,
    /// The reading of `clock` from which the steps' times are counted.
    pub started: i64,
    /// The length at which an edit is cut.
    pub max_chars: Option<usize>,
}

#[derive(Serialize)]
struct PageAgent<'a, 'z> {
    agent_id: Option<&'a str>,
    agent_type: Option<&'a str>,
    origin: Option<StepIndex>,
    counts: Option<&'a Counts>,
    landmarks: Vec<(usize, Landmark)>,
    #[serde(serialize_with = "serialize_turns")]
    turns: Vec<Turn>,
    steps: PageSteps<'a, 'z>,
}

struct PageSteps<'a, 'z> {
    steps: &'a [Step],
    encoder: &'a RefCell<Encoder<'z>>,
}

impl Serialize for PageAgents<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let encoder = RefCell::new(Encoder::new(self.clock, self.started, self.max_chars));
        let mut agents = Vec::new();
        let origins = timeline::origins(&self.timelines);
        let turns = timeline::turns(&self.timelines, &origins);
        for ((timeline, origin), turns) in self.timelines.iter().zip(origins).zip(turns) {
            let agent_id = timeline.agent_id.as_deref();
            agents.push(PageAgent {
                agent_id,
                agent_type: timeline.agent_type.as_deref(),
                origin,
                counts: self.counts.get(agent_id.unwrap_or("main")),
                landmarks: timeline.landmarks(),
                turns,
                steps: PageSteps { steps: &timeline.steps, encoder: &encoder },
            });
        }
        let mut keys = serializer.serialize_map(None)?;
        keys.serialize_entry("agents", &agents)?;
        // Steps refer to these by index, so they are known only once the steps are written.
        keys.serialize_entry("names", &encoder.into_inner().into_names())?;
        keys.end()
    }
}

impl Serialize for PageSteps<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut encoder = self.encoder.borrow_mut();
        serializer.collect_seq(self.steps.iter().map(|step| encoder.step(step)))
    }
}

fn serialize_turns<S: Serializer>(turns: &[Turn], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(turns.iter().map(Encoder::turn))
}
