//! What the adapter makes of the homes in `fixtures/augment`, and of changed copies of them.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::conformance::{self, Reading};
use harnesslens_adapter_api::event::{Body, Origin, Status, ToolKind};
use harnesslens_adapter_api::wire::Code;
use harnesslens_adapter_api::{Adapter, Capability, Key, Lack, Timestamp, Usage, Wants};
use harnesslens_augment::Augment;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/augment")
}

fn home(scenario: &str) -> PathBuf {
    fixtures().join(scenario).join("home/.augment")
}

fn read(scenario: &str) -> Reading {
    Reading::of::<Augment>(home(scenario), Wants::everything())
}

fn basic() -> String {
    fs::read_to_string(home("basic").join("sessions/basic.json")).unwrap()
}

fn read_files(files: &[(String, String)]) -> Reading {
    let files = files.iter().map(|(name, text)| (Path::new("sessions").join(name), text));
    Reading::of_files::<Augment>(files, Wants::everything())
}

fn read_basic_with(old: &str, new: &str) -> Reading {
    read_files(&[("basic.json".into(), basic().replacen(old, new, 1))])
}

/// The bodies of one kind, in order.
macro_rules! all {
    ($kind:ident in $reading:expr) => {
        $reading.events().into_iter().filter_map(|seen| match seen.event.body {
            Body::$kind(body) => Some(body),
            _ => None,
        })
    };
}

fn codes(reading: &Reading) -> Vec<Code> {
    reading.problems().iter().map(|problem| problem.code).collect()
}

fn texts(reading: &Reading) -> String {
    let events = reading.events();
    let texts = events.iter().flat_map(|seen| [&seen.event.text, &seen.event.details]).flatten();
    texts.map(|text| text.decode()).collect()
}

fn folders(reading: &Reading, session: &str) -> Vec<String> {
    let events = reading.events().into_iter();
    let own = events.filter(|seen| seen.scope.as_ref().unwrap().session_id == session);
    own.flat_map(|seen| match seen.event.body {
        Body::SessionMeta(meta) => meta.workspaces.into_iter().map(String::from).collect(),
        _ => Vec::new(),
    })
    .collect()
}

/// The document, and each element of the three kinds of list in it.
fn count_records(file: &Path) -> Option<u64> {
    fn elements(owner: &Value) -> u64 {
        let lists = ["chatHistory", "summarizations", "subAgents"].map(|key| owner[key].as_array());
        lists.into_iter().flatten().flatten().map(|element| 1 + elements(element)).sum()
    }
    let text = fs::read_to_string(file).ok()?.replace(r"\ud83d", "");
    Some(1 + serde_json::from_str(&text).map_or(0, |session| elements(&session)))
}

fn lacks(reading: &Reading) -> Vec<Lack> {
    reading.problems().iter().filter_map(|problem| problem.lack).collect()
}

fn with_retractions() -> Wants {
    let mut wants = Wants::everything();
    wants.retractions = true;
    wants
}

/// An entry that has one model call.
fn entry(request_id: &str, request_nodes: Value, mut response_nodes: Vec<Value>) -> Value {
    response_nodes
        .push(json!({"type": 10, "token_usage": {"input_tokens": 1, "output_tokens": 1}}));
    let exchange = json!({
        "request_id": request_id, "request_nodes": request_nodes, "response_nodes": response_nodes,
    });
    json!({"exchange": exchange})
}

fn read_session(session: Value) -> Reading {
    read_files(&[("made-up.json".into(), session.to_string())])
}

#[test]
fn every_fixture_conforms() {
    for scenario in fs::read_dir(fixtures()).unwrap() {
        let home = scenario.unwrap().path().join("home/.augment");
        conformance::check_counting::<Augment>(&home, |_, file| count_records(file));
        conformance::check_damaged::<Augment>(&home);
    }
}

#[test]
fn it_declares_session_analysis_and_nothing_else() {
    assert_eq!(Augment::manifest().capabilities, [Capability::SessionAnalysis]);
}

#[test]
fn every_folder_root_and_terminal_is_reported_with_the_primary_first() {
    let reading = read("workspaces");
    assert_eq!(folders(&reading, "direct"), ["/home/dev/shop"]);
    assert_eq!(folders(&reading, "second-folder"), ["/home/dev/blog", "/home/dev/shop"]);
    assert_eq!(folders(&reading, "repository-root"), ["/mnt/link", "/home/dev/shop"]);
    let moved = ["/home/dev/blog", "/home/dev/blog", "/home/dev/shop/api"];
    assert_eq!(folders(&reading, "moved-terminal"), moved);
    assert_eq!(folders(&reading, "nowhere"), [""; 0]);
}

#[test]
fn windows_paths_are_reported_as_recorded() {
    let drive = [r"c:\users\dev\Shop\api", r"c:\users\dev\Shop"];
    assert_eq!(folders(&read("windows-drive"), "drive"), drive);
    assert_eq!(folders(&read("windows-unc"), "share"), [r"\\files\dev\shop\api"]);
}

#[test]
fn an_exchange_gives_each_message_once_and_one_response_for_its_usage_node() {
    let reading = read("basic");
    let events = reading.events();
    let first = events.iter().filter(|seen| seen.place.pointer == Some("/chatHistory/0".into()));
    let kinds: Vec<_> = first.map(|seen| seen.event.body.tag()).collect();
    let expected = ["user_message", "thinking", "assistant_message", "model_response", "tool_call"];
    assert_eq!(kinds, expected);
    assert_eq!(codes(&reading), []);
}

#[test]
fn a_result_joins_its_call_and_is_timed_by_its_own_end() {
    let reading = read("basic");
    let calls: Vec<_> = all!(ToolCall in reading).collect();
    let kinds: Vec<_> = calls.iter().map(|call| call.kind).collect();
    assert_eq!(kinds, [ToolKind::Read, ToolKind::Edit, ToolKind::Execute]);
    assert_eq!(calls[1].file_path.as_deref(), Some("cart.py"));
    assert_eq!(calls[1].command, None);
    assert_eq!(calls[2].command.as_ref().unwrap().decode(), "pytest # SECRET_TOOLIN");
    assert!(
        all!(ToolResult in reading).map(|r| r.call_id).eq(calls.into_iter().map(|c| c.call_id))
    );
    let result = reading.events().into_iter().find(|seen| seen.event.body.tag() == "tool_result");
    assert_eq!(result.unwrap().event.time, Timestamp::parse("2026-09-01T09:00:01.500Z"));
}

#[test]
fn flags_tell_failures_and_a_fetch_cannot_tell() {
    let outcomes: Vec<_> =
        all!(ToolResult in read("failures")).map(|r| (r.status, r.exit_code)).collect();
    let failed = (Status::Failed, None);
    let (fetch, quoted) = ((Status::Unobserved, None), (Status::Ok, None));
    assert_eq!(outcomes, [(Status::Failed, Some(3)), failed, failed, fetch, quoted]);
}

#[test]
fn a_nonzero_exit_fails_without_the_flag() {
    let reading = read_basic_with(r"<return-code>\n0", r"<return-code>\n2");
    assert_eq!(all!(ToolResult in reading).next_back().unwrap().status, Status::Failed);
}

#[test]
fn a_shrink_keeps_each_responses_lanes_and_window_and_is_no_compaction() {
    let reading = read("shrink");
    let sizes: Vec<_> =
        all!(ModelResponse in reading).map(|r| (r.usage.prompt(), r.context_window)).collect();
    assert_eq!(sizes, [(Some(90_300), Some(200_000)), (Some(9_300), Some(100_000))]);
    assert_eq!(all!(Compaction in reading).count(), 0);
}

#[test]
fn absent_usage_lanes_and_windows_stay_unobserved() {
    let reading = read("missing-usage");
    let seen: Vec<_> =
        all!(ModelResponse in reading).map(|r| (r.usage, r.context_window)).collect();
    assert_eq!(seen, [(Usage::new().input(Some(100_u64)).output(Some(10_u64)), None)]);
    assert_eq!(lacks(&reading), [Lack::Call; 2]);
}

#[test]
fn a_renamed_or_retyped_usage_key_is_reported() {
    let renamed = read_basic_with("cache_read_input_tokens", "cache_read_tokens");
    assert_eq!(codes(&renamed), [Code::RenamedField]);
    let retyped = read_basic_with(r#""output_tokens": 10"#, r#""output_tokens": "10""#);
    assert_eq!(codes(&retyped), [Code::RetypedField]);
    assert_eq!(codes(&read_basic_with("token_usage", "usage")), [Code::MissingField]);
}

#[test]
fn the_model_comes_from_the_exchange_and_never_from_the_sessions_setting() {
    let models: Vec<_> =
        all!(ModelResponse in read("basic")).map(|r| r.model.map(String::from)).collect();
    assert_eq!(models, [None, Some("model-b".to_owned()), None]);
}

#[test]
fn a_summary_node_is_one_compaction_and_its_copies_add_nothing() {
    let reading = read("compaction");
    assert_eq!(all!(Compaction in reading).count(), 2);
    assert_eq!(all!(ModelResponse in reading).count(), 3);
    assert_eq!(all!(ToolCall in reading).count(), 1);
    assert_eq!(codes(&reading), [Code::NotRecorded; 2]);
}

#[test]
fn a_recorded_summarizing_call_adds_tokens_but_no_response() {
    let reading = read("compaction-recorded");
    let outputs: Vec<_> = all!(UsageReport in reading).map(|report| report.usage.output).collect();
    assert_eq!(outputs, [Some(500); 2]);
    assert_eq!(all!(ModelResponse in reading).count(), 3);
    assert_eq!(codes(&reading), []);
}

#[test]
fn no_content_is_given_by_default() {
    assert_eq!(texts(&Reading::of::<Augment>(home("basic"), Wants::default())), "");
}

#[test]
fn thinking_summaries_and_details_are_never_given() {
    for scenario in ["basic", "compaction", "rare-nodes", "supervisor"] {
        let reading = read(scenario);
        let texts = texts(&reading);
        assert!(texts.contains("SECRET_PROMPT") && texts.contains("SECRET_TOOLOUT"));
        assert!(!texts.contains("SECRET_THINKING") && !texts.contains("SECRET_SUMMARY"));
        assert!(reading.events().iter().all(|seen| seen.event.details.is_none()));
    }
}

#[test]
fn recorded_subagents_are_tied_to_their_calls_at_any_depth() {
    let reading = read("subagents");
    let metas: Vec<_> = all!(SessionMeta in reading).skip(1).collect();
    let origins: Vec<_> = metas
        .iter()
        .map(|meta| (meta.parent_agent_id.as_deref(), meta.parent_call_id.as_deref().unwrap()))
        .collect();
    assert_eq!(origins, [(None, "call-fee"), (None, "call-tax"), (Some("fee-1"), "call-deep")]);
    let children: Vec<_> = all!(ToolResult in reading).filter_map(|r| r.child_agent_id).collect();
    assert_eq!(children, ["tax-1", "fee-1", "deep-1"]);
    let prompts: Vec<_> = all!(UserMessage in reading).map(|message| message.origin).collect();
    assert_eq!(prompts, [Origin::Human, Origin::Agent, Origin::Agent, Origin::Agent]);
}

#[test]
fn no_subagent_is_inferred_from_credits_task_ids_or_times() {
    let reading = read("subagent-unrecorded");
    assert!(reading.events().iter().all(|seen| seen.scope.as_ref().unwrap().agent_id.is_none()));
    assert!(all!(SessionMeta in reading).all(|meta| meta.parent_session_id.is_none()));
    assert_eq!(codes(&reading), [Code::NotRecorded]);
}

#[test]
fn copies_are_marked_and_linked_and_a_temporary_file_is_no_source() {
    let reading = read("copies");
    let sources: Vec<_> = reading.sources().collect();
    let [backup, original, fork] = sources[..] else { panic!("three sources") };
    assert_eq!(backup.session_id.as_deref(), Some("original"));
    assert!(fork.started > original.started);
    assert!(fork.lineage.iter().any(|key| original.lineage.contains(key)));
    let copied = [backup, original, fork].map(|source| source.copied_from_home.is_some());
    assert_eq!(copied, [true, false, true]);
}

#[test]
fn a_bad_entry_or_file_costs_only_itself() {
    let reading = read("malformed");
    let ids: Vec<_> = all!(ModelResponse in reading).filter_map(|r| r.response_id).collect();
    assert_eq!(ids, ["req-1", "req-3"]);
    assert_eq!(reading.tallies().iter().map(|tally| tally.errors).sum::<u64>(), 2);
}

#[test]
fn an_oversized_file_is_refused_by_its_limit() {
    let home = tempfile::tempdir().unwrap();
    fs::create_dir(home.path().join("sessions")).unwrap();
    let sparse = fs::File::create(home.path().join("sessions/huge.json")).unwrap();
    sparse.set_len(513 << 20).unwrap();
    let reading = Reading::of::<Augment>(home.path(), Wants::default());
    assert_eq!(codes(&reading), [Code::LimitExceeded]);
}

#[test]
fn described_nodes_are_known_and_counted_once() {
    let reading = read("rare-nodes");
    assert_eq!(codes(&reading), []);
    assert_eq!((all!(ToolCall in reading).count(), all!(ToolResult in reading).count()), (1, 1));
    let prompts: Vec<_> = all!(UserMessage in reading).map(|message| message.origin).collect();
    assert_eq!(prompts, [Origin::Human, Origin::Harness, Origin::Human]);
}

#[test]
fn an_unknown_node_is_kept_as_its_lane_and_number() {
    let reading = read_basic_with(r#""type": 8"#, r#""type": 42"#);
    let types: Vec<_> = all!(Unknown in reading).map(|unknown| unknown.native_type).collect();
    assert_eq!(types, ["response_node/42"]);
    assert_eq!(all!(ModelResponse in reading).count(), 3);
}

#[test]
fn a_session_is_identified_when_renamed_truncated_or_malformed() {
    let folder = tempfile::tempdir().unwrap();
    let identify = |text: &str| {
        let file = folder.path().join("stdin.jsonl");
        fs::write(&file, text).unwrap();
        Augment::identify(&file).pop().map(|source| source.session_id.unwrap())
    };
    let whole = basic();
    let mut sorted: Value = serde_json::from_str(&whole).unwrap();
    sorted.sort_all_objects();
    for text in [&whole, &whole[..100], &whole[..1000], &whole.replacen(',', "", 1)] {
        assert_eq!(identify(text).as_deref(), Some("basic"));
    }
    assert_eq!(identify(&sorted.to_string()).as_deref(), Some("basic"));
    assert_eq!(identify(r#"{"sessionId": "s", "startTime": 1, "messages": []}"#), None);
    assert_eq!(identify(r#"{"sessionId":"s","result":{"chatHistory":[{"exchange":1}]}}"#), None);
}

#[test]
fn a_summary_in_text_is_a_compaction_and_its_stored_prompt_is_retracted() {
    let reading = Reading::of::<Augment>(home("supervisor"), with_retractions());
    assert_eq!((all!(Compaction in reading).count(), all!(UserMessage in reading).count()), (2, 2));
    assert_eq!(lacks(&reading), [Lack::Call; 2]);
    let retracted: Vec<_> = reading.retractions().iter().map(|row| row.key).collect();
    assert_eq!(retracted, [Key::new("req-2"), Key::new("req-3")]);
}

#[test]
fn only_a_text_that_is_all_the_supervisors_is_the_harnesss() {
    let summary = "<supervisor><summary>So far.</summary></supervisor>";
    let older = "<supervisor>\nConversation history between Agent(you) and the user.</supervisor>";
    for (kind, text, compactions, origin) in [
        (0, format!("\n{summary}\n"), 1, None),
        (0, older.to_owned(), 1, None),
        (10, "So far.".to_owned(), 1, None),
        (0, "<supervisor>Mind the rules.</supervisor>".to_owned(), 0, Some(Origin::Harness)),
        (0, format!("{summary} What is this?"), 0, Some(Origin::Human)),
    ] {
        let nodes = json!([{"type": kind, "text_node": {"content": text}}]);
        let reading = read_session(json!({"chatHistory": [entry("req", nodes, vec![])]}));
        assert_eq!(all!(Compaction in reading).count(), compactions, "{text}");
        assert_eq!(all!(UserMessage in reading).next().map(|it| it.origin), origin, "{text}");
    }
}

#[test]
fn subagents_without_a_parent_or_in_a_cycle_are_read_and_linked_to_their_children() {
    let subagent = |id: &str, parent: &str, starts_one: bool| {
        let tool = json!({"tool_use_id": format!("{id}-call"), "tool_name": "sub-agent-scout"});
        let calls = Vec::from_iter(starts_one.then(|| json!({"type": 5, "tool_use": tool})));
        json!({"tool_call_request_id": parent, "chatHistory": [entry(id, json!([]), calls)]})
    };
    let subagents = [
        subagent("child", "orphan", false),
        subagent("orphan", "gone", true),
        subagent("hen", "egg", false),
        subagent("egg", "hen", true),
    ];
    let reading = read_session(json!({"chatHistory": [], "subAgents": subagents}));
    assert_eq!(all!(ModelResponse in reading).count(), 4);
    let calls: Vec<_> = all!(SessionMeta in reading).filter_map(|it| it.parent_call_id).collect();
    assert_eq!(calls, ["orphan-call"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn each_request_has_one_key_however_sessions_are_forked(
        forks in prop::collection::vec(any::<(prop::sample::Index, prop::sample::Index)>(), 1..8),
    ) {
        let mut histories: Vec<Vec<Value>> = vec![Vec::new()];
        for (number, (parent, kept)) in forks.iter().enumerate() {
            let parent = parent.get(&histories);
            let mut history = parent[..kept.index(parent.len() + 1)].to_vec();
            let usage = json!({"type": 10, "token_usage": {"input_tokens": 1, "output_tokens": 1}});
            let exchange = json!({"request_id": format!("req-{number}"), "response_nodes": [usage]});
            history.push(json!({"exchange": exchange}));
            histories.push(history);
        }
        let files = histories.iter().enumerate().map(|(id, history)| {
            let session = json!({"sessionId": id.to_string(), "chatHistory": history});
            (format!("{id}.json"), session.to_string())
        });
        let reading = read_files(&files.collect::<Vec<_>>());
        let events = reading.events();
        let responses = events.iter().filter(|seen| seen.event.body.tag() == "model_response");
        let keys: HashSet<_> = responses.map(|seen| seen.event.key).collect();
        prop_assert_eq!(keys.len(), forks.len());
    }
}
