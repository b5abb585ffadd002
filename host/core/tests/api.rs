//! The public API, as another program uses it.

use std::num::NonZero;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::{fs, thread};

use harnesslens_core::event::Body;
use harnesslens_core::{
    Adapters, Capability, ChangeKind, DiagnosticCode, Error, Query, Severity, Timestamp,
};
use serde_json::Value;

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(path)
}

fn demo() -> Query {
    Query::new().user_home(fixture("demo/home"))
}

fn ids(query: &Query) -> Vec<String> {
    let sessions = Adapters::bundled().locate(query).unwrap().value;
    sessions.iter().map(|session| session.session_id[..8].to_owned()).collect()
}

#[test]
fn a_capability_that_is_not_declared_is_refused() {
    let adapters = Adapters::bundled();
    let manifest = adapters.require("augment", &Capability::SessionAnalysis).unwrap();
    assert_eq!(manifest.last_validated.as_deref(), Some("0.36.0"));

    let refusal = adapters.require("augment", &Capability::Checkup).unwrap_err();
    let Error::Unsupported { supported_by, .. } = refusal else { panic!("{refusal}") };
    assert!(supported_by.contains(&"codex".to_owned()));
    let unknown = adapters.totals(&demo().harness("absent")).unwrap_err();
    assert!(matches!(unknown, Error::UnknownHarness { .. }), "{unknown}");
    let unreadable = adapters.totals(&demo().harness_home("codex", fixture("absent"))).unwrap_err();
    assert!(matches!(unreadable, Error::UnreadableHome { .. }), "{unreadable}");
}

#[test]
fn a_session_is_located_by_its_id_or_by_workspace_and_time() {
    let by_id = Adapters::bundled().locate(&demo().session_id("01a0ae8c")).unwrap().value;
    let [session] = by_id.as_slice() else { panic!("{by_id:?}") };
    assert_eq!(session.harness, "codex");
    assert!(Path::new(&session.paths[0]).is_file());

    let minute = |offset: i64| {
        Timestamp::from_millis(session.totals.first_event.unwrap().0.millis() + offset * 60_000)
            .unwrap()
    };
    let there = demo().workspace(session.workspace.as_deref().unwrap());
    assert_eq!(ids(&there.clone().since(minute(-1)).until(minute(1))), ["01a0ae8c"]);
    assert_eq!(ids(&there.clone().limit(NonZero::<usize>::MIN)), ids(&there)[..1]);
    assert_eq!(ids(&demo().workspace("/elsewhere")), [""; 0]);
}

#[test]
fn totals_and_events_agree_with_the_demos_truth() {
    let truth: Value =
        serde_json::from_slice(&fs::read(fixture("demo/truth.json")).unwrap()).unwrap();
    let adapters = Adapters::bundled();
    // That this compiles shows that adapters can be shared, and that results are `Send`.
    let (totals, sessions, drift) = thread::scope(|scope| {
        let read = scope.spawn(|| {
            (adapters.totals(&demo()), adapters.locate(&demo()), adapters.scan_drift(&demo()))
        });
        read.join().unwrap()
    });
    assert_eq!(truth["usage"]["output"].as_u64(), totals.unwrap().value.counts.usage.output);
    assert_eq!(truth["sessions"], sessions.unwrap().value.len());
    assert!(drift.unwrap().value.iter().all(|finding| finding.severity == Severity::Notice));

    let mut output = 0;
    let streamed = adapters.events(&demo(), |event| {
        assert_eq!(event.text(), None);
        output += match event.body() {
            Body::ModelResponse(response) => response.usage.output.unwrap_or(0),
            Body::UsageReport(report) => report.usage.output.unwrap_or(0),
            _ => 0,
        };
        ControlFlow::<()>::Continue(())
    });
    assert!(!streamed.unwrap().continue_value().unwrap().partial);
    assert_eq!(truth["usage"]["output"], output);
}

#[test]
fn text_comes_only_when_asked_for_and_a_stream_can_be_left() {
    let first_prompt = |query: &Query| {
        let streamed =
            Adapters::bundled().events(query, |event| match event.body().is_human_prompt() {
                true => ControlFlow::Break(event.text().map(str::to_owned)),
                false => ControlFlow::Continue(()),
            });
        streamed.unwrap().break_value().unwrap()
    };
    let query = Query::new().user_home(fixture("codex/basic/home"));
    assert_eq!(first_prompt(&query), None);
    assert!(first_prompt(&query.with_text()).unwrap().contains("SECRET_PROMPT"));
}

#[test]
fn a_renamed_key_is_drift_and_makes_totals_partial() {
    let adapters = Adapters::bundled();
    let sound =
        adapters.locate(&Query::new().user_home(fixture("claude-code/basic/home"))).unwrap();
    let text = fs::read_to_string(&sound.value[0].paths[0]).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("upgraded.jsonl");
    fs::write(&file, text.replace("\"output_tokens\"", "\"completion_tokens\"")).unwrap();

    let query = Query::new().files([file]);
    let findings = adapters.scan_drift(&query).unwrap().value;
    assert_eq!(
        (findings[0].severity, findings[0].kind),
        (Severity::Breaking, ChangeKind::RenamedField)
    );
    let report = adapters.totals(&query).unwrap().report;
    assert!(report.partial);
    assert_eq!(report.diagnostics[0].code, DiagnosticCode::RenamedField);
    assert!(!report.diagnostics[0].message.contains("harnesslens"), "it names a command");
}
