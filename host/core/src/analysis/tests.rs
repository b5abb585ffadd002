//! Aggregation, on events that are made here and read through the real scan.

use std::path::Path;
use std::sync::Mutex;

use harnesslens_adapter_api::abi::ModuleRef;
use harnesslens_adapter_api::event::{
    Event, ModelResponse, Status, ToolCall, ToolKind, ToolResult,
};
use harnesslens_adapter_api::{
    Adapter, At, Capability, Error, Home, Key, Listing, Manifest, Sink, Source, Timestamp, Usage,
};
use proptest::prelude::*;

use super::{Aggregator, Dimension, Group, SessionSummary, Totals};
use crate::discover::Input;
use crate::registry::{HarnessChoice, Registry};
use crate::scan::{ReadOptions, Reader};
use crate::select::{Selection, Zone};

const DAY_MS: i64 = 24 * 60 * 60 * 1000;

/// A model call that runs one tool.
#[derive(Debug, Clone)]
struct TestCall {
    /// Calls with the same id are copies of one another.
    id: u8,
    agent: Option<&'static str>,
    day: i64,
    model: &'static str,
    output: Option<u64>,
    /// `None` for a tool that gives no result.
    status: Option<Status>,
}

const CALL: TestCall = TestCall {
    id: 0,
    agent: None,
    day: 0,
    model: "small",
    output: Some(1),
    status: Some(Status::Ok),
};

/// The calls of each session, oldest session first. An adapter has no state of its own.
static SESSIONS: Mutex<Vec<Vec<TestCall>>> = Mutex::new(Vec::new());
static ONE_TEST_AT_A_TIME: Mutex<()> = Mutex::new(());

struct InMemory;

impl Adapter for InMemory {
    fn manifest() -> Manifest {
        Manifest::new("memory", "Memory", "1.0.0")
            .capability(Capability::SessionAnalysis)
            .home(Home::new("none"))
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        for session in 0..SESSIONS.lock().unwrap().len() {
            let source = Source::new(session.to_string()).session_id(Some(session.to_string()));
            listing.add(source.started(Timestamp::from_millis(session as i64 + 1)));
        }
        Ok(())
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        let session = source.session_id.as_deref().unwrap();
        let calls = SESSIONS.lock().unwrap()[session.parse::<usize>().unwrap()].clone();
        let at = out.store(&source.path, String::new());
        out.skip(at, "empty");
        for call in calls {
            out.enter(session, call.agent);
            emit(&call, at, out);
        }
        Ok(())
    }
}

fn emit(call: &TestCall, at: At, out: &mut Sink<'_>) {
    let id = call.id.to_string();
    let key = Key::new(&id);
    let time = Timestamp::from_millis((20_000 + call.day) * DAY_MS);
    let response = ModelResponse::new(Usage::new().output(call.output)).model(Some(call.model));
    out.emit(at, Event::new(key, response).time(time));
    out.emit(at, Event::new(key, ToolCall::new(id.as_str(), "run", ToolKind::Execute)).time(time));
    if let Some(status) = call.status {
        out.emit(at, Event::new(key, ToolResult::new(id.as_str(), status)).time(time));
    }
}

fn aggregate(
    sessions: Vec<Vec<TestCall>>,
    by: &[Dimension],
) -> (Totals, Vec<Group>, Vec<SessionSummary>) {
    let _turn = ONE_TEST_AT_A_TIME.lock();
    *SESSIONS.lock().unwrap() = sessions;
    let registry = Registry::linked(vec![ModuleRef::of::<InMemory>()]);
    let granted = registry.grant(&Capability::SessionAnalysis, &HarnessChoice::default()).unwrap();
    let selection = Selection { zone: Zone::named("UTC").unwrap(), ..Selection::default() };
    let input = Input::UserHome(Path::new("absent"));
    let reader =
        Reader::open(&granted.harnesses, selection, input, ReadOptions::default()).unwrap();
    let (aggregator, outcome) =
        reader.read_totals(|| Aggregator::new(Some(&reader.selection.zone)));
    let groups = aggregator.groups(by, &outcome.table, &reader.harnesses);
    (aggregator.totals(&outcome), groups, aggregator.sessions(&reader, &outcome))
}

#[test]
fn a_copy_counts_for_the_session_that_had_it_first() {
    let original = vec![TestCall { output: Some(10), ..CALL }];
    let fork =
        vec![TestCall { output: Some(99), ..CALL }, TestCall { id: 1, output: Some(3), ..CALL }];
    let (totals, _, sessions) = aggregate(vec![original, fork], &[]);
    assert_eq!((totals.counts.sessions, totals.counts.usage.output), (2, Some(13)));
    let outputs: Vec<_> = sessions.iter().map(|it| it.totals.counts.usage.output).collect();
    assert_eq!(outputs, [Some(3), Some(10)]);
}

#[test]
fn a_lane_that_no_call_records_is_unobserved_and_not_zero() {
    let (totals, ..) = aggregate(vec![vec![TestCall { output: None, ..CALL }]], &[]);
    assert_eq!((totals.counts.model_calls, totals.counts.usage.total()), (Some(1), None));
}

#[test]
fn a_session_and_a_subagent_are_counted_on_the_day_that_they_begin() {
    let helper = TestCall { agent: Some("helper"), ..CALL };
    let calls =
        vec![CALL, TestCall { id: 1, day: 1, ..helper }, TestCall { id: 2, day: 2, ..helper }];
    let (_, days, _) = aggregate(vec![calls], &[Dimension::Day]);
    let begun: Vec<_> =
        days.iter().map(|day| (day.counts.sessions, day.counts.subagents)).collect();
    assert_eq!(begun, [(1, Some(0)), (0, Some(1)), (0, Some(0))]);
}

fn any_call() -> impl Strategy<Value = TestCall> {
    let agent = prop::sample::select(vec![None, Some("a"), Some("b")]);
    let model = prop::sample::select(vec!["small", "large"]);
    let status = prop::sample::select(vec![None, Some(Status::Ok), Some(Status::Failed)]);
    (0..24_u8, agent, 0..40_i64, model, prop::option::of(0..1000_u64), status).prop_map(
        |(id, agent, day, model, output, status)| TestCall {
            id,
            agent,
            day,
            model,
            output,
            status,
        },
    )
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn totals_are_those_of_the_originals_and_any_groups_add_up_to_them(
        sessions in prop::collection::vec(prop::collection::vec(any_call(), 0..8), 1..5),
        by in prop::sample::subsequence(
            vec![Dimension::Week, Dimension::Model, Dimension::Session, Dimension::Agent, Dimension::Tool],
            1..4,
        ),
    ) {
        let mut originals = sessions.concat();
        originals.sort_by_key(|call| call.id);
        originals.dedup_by_key(|call| call.id);
        let output: u64 = originals.iter().filter_map(|call| call.output).sum();

        let (totals, groups, listed) = aggregate(sessions, &by);
        prop_assert_eq!(totals.counts.usage.output.unwrap_or(0), output);
        prop_assert_eq!(totals.counts.tool_calls, originals.len() as u64);
        prop_assert_eq!(totals.counts.sessions, listed.len() as u64);

        let figures: [fn(&super::Counts) -> u64; 6] = [
            |counts| counts.sessions,
            |counts| counts.subagents.unwrap_or(0),
            |counts| counts.model_calls.unwrap_or(0),
            |counts| counts.failed_tool_calls,
            |counts| counts.unanswered_tool_calls,
            |counts| counts.usage.output.unwrap_or(0),
        ];
        for figure in figures {
            let of_groups: u64 = groups.iter().map(|group| figure(&group.counts)).sum();
            prop_assert_eq!(of_groups, figure(&totals.counts));
        }
    }
}
