use std::cmp::Reverse;

use harnesslens_adapter_api::Timestamp;
use harnesslens_adapter_api::event::{Origin, Purpose};
use proptest::prelude::*;

use super::nesting::cut_cycles;
use super::*;
use crate::analysis::{Lanes, Time};

fn time(millis: Option<i64>) -> Option<Time> {
    millis.and_then(Timestamp::from_millis).map(Time)
}

fn step(millis: Option<i64>, kind: StepKind) -> Step {
    Step { timestamp: time(millis), kind, size: None, text: None, sort_time: None }
}

fn call(millis: Option<i64>, delta: i64, purpose: Option<Purpose>) -> Step {
    let response = Response {
        model: None,
        usage: Lanes::default(),
        cost_usd: None,
        miss_penalty: None,
        context_tokens: Some(100),
        context_window: None,
        context_delta: Some(delta),
        after_compaction: false,
        purpose,
        duration_ms: None,
    };
    step(millis, StepKind::ModelResponse(Box::new(response)))
}

/// Agent `id`, whose one step is the call that can start another.
fn agent(id: usize, parent: Option<usize>) -> Timeline {
    let tool = Tool { call_id: Some("start".into()), ..Tool::default() };
    Timeline {
        agent_id: Some(id.to_string().into()),
        agent_type: None,
        parent_agent_id: parent.map(|parent| parent.to_string().into()),
        parent_call_id: parent.map(|_| "start".into()),
        steps: vec![step(None, StepKind::Tool(Box::new(tool)))],
    }
}

/// A jump's step, and the names of the tools whose results precede it.
type Outline = (usize, Vec<Option<Arc<str>>>);

/// Goes forwards, and lets each call take the results that have arrived.
fn plain_jumps(steps: &[Step], count: usize) -> Vec<Outline> {
    let mut jumps = Vec::new();
    let mut pending: Vec<&Tool> = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        match &step.kind {
            StepKind::Tool(tool) if tool.answered => pending.push(tool),
            StepKind::ModelResponse(response) if response.purpose.is_none() => {
                let arrived = pending.extract_if(.., |tool| {
                    step.timestamp.is_none() || tool.result_timestamp <= step.timestamp
                });
                let mut arrived: Vec<_> = arrived.collect();
                arrived.sort_by_key(|tool| Reverse(tool.result_size));
                let names = arrived.iter().map(|tool| tool.tool_name.clone()).collect();
                if response.context_delta > Some(0) {
                    jumps.push((response.context_delta, (index, names)));
                }
            }
            _ => {}
        }
    }
    jumps.sort_by_key(|(delta, _)| Reverse(*delta));
    jumps.into_iter().take(count).map(|(_, outline)| outline).collect()
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn a_result_precedes_the_first_later_call_at_which_it_was_there(
        shapes in prop::collection::vec(
            (0..8, prop::option::weighted(0.9, 0..6_i64), 0..4_u8),
            0..30,
        ),
    ) {
        let mut timeline = agent(0, None);
        for (index, (kind, millis, amount)) in shapes.into_iter().enumerate() {
            let tool = Tool {
                tool_name: Some(index.to_string().into()),
                answered: kind > 4,
                result_size: Some(amount.into()),
                result_timestamp: time(millis),
                ..Tool::default()
            };
            timeline.steps.push(match kind {
                0 => call(millis, amount.into(), Some(Purpose::Other)),
                1..=3 => call(millis, amount.into(), None),
                _ => step(None, StepKind::Tool(Box::new(tool))),
            });
        }
        let expected = plain_jumps(&timeline.steps, 5);
        let mut found = Vec::new();
        for jump in largest_jumps(&[timeline], 5) {
            let names = jump.preceding_results.into_iter().map(|result| result.tool_name);
            found.push((jump.step, names.collect()));
        }
        prop_assert_eq!(found, expected);
    }

    #[test]
    fn the_main_agents_turns_hold_every_call_once_and_begin_at_its_prompts(
        shapes in prop::collection::vec(
            (prop::option::of(0..5_usize), prop::collection::vec((0..3, 0..9_i64), 0..8)),
            1..6,
        ),
    ) {
        let mut timelines = Vec::new();
        let mut calls = 0;
        for (id, (parent, kinds)) in shapes.iter().enumerate() {
            let mut timeline = agent(id, *parent);
            for &(kind, millis) in kinds {
                let message = |origin| step(Some(millis), StepKind::UserMessage { origin });
                calls += usize::from(kind == 0);
                timeline.steps.push(match kind {
                    0 => call(Some(millis), 0, None),
                    1 => message(Origin::Human),
                    _ => message(Origin::Agent),
                });
            }
            timeline.parent_agent_id.take_if(|parent| &**parent == "0");
            timelines.push(timeline);
        }
        timelines[0].agent_id = None;
        let main = &turns(&timelines, &origins(&timelines))[0];
        prop_assert_eq!(main.iter().map(|turn| turn.model_calls).sum::<usize>(), calls);

        let has_subagent = timelines.len() > 1 && shapes[1].0.is_none();
        let prompts = shapes[0].1.iter().filter(|(kind, _)| *kind == 1).count();
        let prompted = main.iter().filter(|turn| turn.prompted).count();
        prop_assert!(prompted == prompts || (prompted > prompts && !has_subagent));
    }

    #[test]
    fn only_a_link_that_would_close_a_cycle_is_left_out(
        parents in prop::collection::vec(prop::option::weighted(0.9, 0..10_usize), 10),
    ) {
        let mut found: Vec<_> =
            parents.iter().map(|it| it.map(|agent| StepIndex { agent, step: 0 })).collect();
        let mut expected: Vec<Option<StepIndex>> = vec![None; found.len()];
        for (agent, &origin) in found.iter().enumerate() {
            let mut ancestors = std::iter::successors(origin, |above| expected[above.agent]);
            if !ancestors.any(|ancestor| ancestor.agent == agent) {
                expected[agent] = origin;
            }
        }
        cut_cycles(&mut found);
        prop_assert_eq!(found, expected);
    }
}

#[test]
fn a_long_cycle_of_subagents_becomes_a_chain() {
    let length = 100_000;
    let timelines: Vec<_> =
        (0..length).map(|id| agent(id, Some((id + length - 1) % length))).collect();
    let parents: Vec<_> = origins(&timelines).iter().map(|it| it.map(|it| it.agent)).collect();
    assert_eq!(parents[..3], [Some(length - 1), Some(0), Some(1)]);
    assert_eq!(parents.iter().position(Option::is_none), Some(length - 1));
}
