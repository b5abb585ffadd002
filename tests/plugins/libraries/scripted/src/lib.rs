//! An adapter whose transcripts say which calls to make on the sink, so that tests can drive the
//! host directly. Each file is a session, and the files are counted in order of their names.

use harnesslens_adapter_api::event::{Event, Kind, ModelResponse, UsageReport};
use harnesslens_adapter_api::{
    Adapter, At, Capability, Error, Gap, Home, Key, Lack, Listing, Manifest, Sink, Source,
    Timestamp, Usage,
};
use serde::Deserialize;

struct Scripted;

harnesslens_adapter_api::export_adapter!(Scripted);

/// One line. Most keys ask for one call on the sink, and give the id to use.
#[derive(Deserialize)]
struct Step {
    agent: Option<String>,
    former_agent: Option<String>,
    former_session: Option<String>,
    call: Option<String>,
    report: Option<String>,
    low_output: Option<String>,
    lost_call: Option<String>,
    retract_call: Option<String>,
    retract_report: Option<String>,
    /// The name of a further file, whose lines are skipped.
    read: Option<String>,
    output: Option<u64>,
    model: Option<String>,
    /// Left out where only figures are wanted, as a library that was built for 1.0 or 1.1 does.
    speed: Option<String>,
    day: Option<String>,
}

impl Adapter for Scripted {
    fn manifest() -> Manifest {
        let mut manifest = Manifest::new("scripted", "Scripted", "1.0.0")
            .capability(Capability::SessionAnalysis)
            .home(Home::new(".scripted").moved_by("SCRIPTED_HOME", ""))
            .homes(Home::in_app_data("Scripted*/*/logs"))
            .private_name(r"about-([^/]+)\.jsonl");
        if let Ok(version) = std::env::var("SCRIPTED_API_VERSION") {
            manifest.api_version = version;
        }
        manifest
    }

    fn baseline() -> Option<&'static str> {
        Some(std::env::var("SCRIPTED_BASELINE").ok()?.leak())
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        let root = listing.root("sessions");
        for (millis, file) in (1..).zip(listing.walk(&root, 1)) {
            let session = file.name().split(['-', '.']).next().map(str::to_owned);
            let source = Source::new(file.path).session_id(session);
            listing.add(source.started(Timestamp::from_millis(millis)));
        }
        Ok(())
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        let session = source.session_id.as_deref().unwrap_or_default();
        out.lines(&source.path, "step", |record, out| {
            let step: Step = record.parse(out)?;
            take(&step, session, record.at, out);
            if let Some(name) = step.read {
                out.lines(&source.path.with_file_name(name), "other", |record, out| {
                    out.skip(record.at, "other");
                    Ok(())
                });
            }
            Ok(())
        });
        Ok(())
    }
}

fn take(step: &Step, session: &str, at: At, out: &mut Sink<'_>) {
    let day = step.day.as_deref().unwrap_or("2026-09-14");
    let time = Timestamp::parse(&format!("{day}T09:00:00Z"));
    let usage = Usage::new().output(step.output);
    out.skip(at, "no-event");
    out.enter(session, step.agent.as_deref());
    if let Some(former) = &step.former_session {
        out.formerly(former, step.former_agent.as_deref());
    }
    if let Some(id) = &step.call {
        let speed = step.speed.as_deref().filter(|_| !out.wants().figures_only);
        let call = ModelResponse::new(usage).model(step.model.as_deref()).speed(speed);
        out.emit(at, Event::new(Key::new(id), call).time(time));
    }
    if let Some(id) = &step.report {
        out.emit(at, Event::new(Key::new(id), UsageReport::new(usage, "total")).time(time));
    }
    if let Some(id) = &step.low_output {
        out.gap(at, Gap::new(Key::new(id), Lack::Output, "the final count").time(time));
    }
    if let Some(id) = &step.lost_call {
        out.gap(at, Gap::new(Key::new(id), Lack::Call, "a summary's call").time(time));
    }
    if let Some(id) = &step.retract_call {
        out.retract(Kind::ModelResponse, Key::new(id), time);
    }
    if let Some(id) = &step.retract_report {
        out.retract(Kind::UsageReport, Key::new(id), time);
    }
}
