//! Decodes the answers of adapters, and turns their events into rows.

mod completeness;
mod corrections;
mod pairing;

use foldhash::HashMap;
use harnesslens_adapter_api::event::{Body, Event};
use harnesslens_adapter_api::wire::{self, Message, Place, Scope, Tally};
use harnesslens_adapter_api::{Key, NativePath, Timestamp};

use super::early::EarlyResults;
use super::gaps::CallGaps;
use super::ledger::{Ledger, OpenCalls};
use super::outcome::SourceAccount;
use super::overflow::TokenSum;
use super::pool::Piece;
use super::progress::Stage;
use super::wanted::Wanted;
use super::{AgentIndex, Call, NativeRecord, Observer, Outcome, Reader, Roster, Row};
use crate::exit::Failure;
use crate::privacy::{self, Privacy};
use crate::report::{Code, Diagnostics, FileAccount, Finding, Records, release};

pub struct Collator<'a, O> {
    reader: &'a Reader<'a>,
    wanted: &'a Wanted,
    privacy: Privacy,
    observer: &'a mut O,
    ledger: Ledger,
    roster: Roster,
    open_calls: OpenCalls,
    tokens: TokenSum,
    accounts: Vec<SourceAccount>,
    current: Option<Current>,
}

/// The source whose answer is being decoded.
#[derive(Default)]
struct Current {
    account: SourceAccount,
    harness: usize,
    /// If not, it is read only so that later copies of its events are recognised.
    wanted: bool,
    files: Vec<NativePath>,
    shown_files: Vec<String>,
    agent: Option<AgentIndex>,
    /// The size of each agent's last prompt.
    context: HashMap<AgentIndex, u64>,
    early_results: EarlyResults,
    /// Each an id, whether it is that of a usage report, and its time.
    retractions: Vec<(Key, bool, Option<Timestamp>)>,
    bytes_reported: u64,
    /// `None` until it has given an event.
    is_all_copies: Option<bool>,
    /// Set once the answer has stopped making sense.
    broken: Option<String>,
}

impl<'a, O: Observer> Collator<'a, O> {
    pub fn new(
        reader: &'a Reader<'a>,
        wanted: &'a Wanted,
        privacy: Privacy,
        observer: &'a mut O,
    ) -> Self {
        Self {
            reader,
            wanted,
            privacy,
            observer,
            ledger: Ledger::default(),
            roster: Roster::default(),
            open_calls: OpenCalls::default(),
            tokens: TokenSum::default(),
            accounts: Vec::new(),
            current: None,
        }
    }

    /// Takes the next piece of the answer for the plan's source number `source`.
    pub fn take(
        &mut self,
        source: usize,
        piece: Piece,
        progress: &mut Stage,
    ) -> Result<(), Failure> {
        let mut current = self.current.take().unwrap_or_else(|| self.begin(source));
        let batch = match piece {
            Piece::Batch(batch) => batch,
            Piece::End(outcome) => {
                let unclaimed = current.early_results.take_all();
                self.deliver_early(&mut current, unclaimed)?;
                self.end(current, outcome, progress);
                return Ok(());
            }
        };
        let mut delivered = Ok(());
        let decoded = wire::messages(&batch, |mut message| {
            if delivered.is_ok() && current.broken.is_none() {
                delivered = self.message(&mut current, &mut message, progress);
            }
        });
        if let Err(malformed) = decoded {
            current.broken = Some(malformed.to_string());
        }
        self.current = Some(current);
        delivered
    }

    pub fn finish(self) -> Outcome {
        drop(self.ledger);
        Outcome::of(self.reader, self.roster, self.accounts)
    }

    fn begin(&mut self, source: usize) -> Current {
        let harness = self.reader.plan.sources[source].harness;
        self.ledger.open(self.reader.harnesses[harness].id());
        let findings = Diagnostics::new(self.reader.detail);
        let account = SourceAccount { source, findings, ..SourceAccount::default() };
        Current { account, harness, wanted: self.wanted.sources[source], ..Current::default() }
    }

    fn end(&mut self, mut current: Current, outcome: Result<(), String>, progress: &mut Stage) {
        let source = &self.reader.plan.sources[current.account.source].source;
        progress.advance(source.bytes.unwrap_or(0).saturating_sub(current.bytes_reported));
        for call in self.open_calls.close().filter(|call| call.counted) {
            self.observer.unanswered(&call);
        }
        // The original may be whole where an older copy breaks off, and else reports the gap itself.
        if current.is_all_copies == Some(true) {
            current.account.findings.forget(Code::NotRecorded);
            current.account.gaps = CallGaps::default();
        }
        if current.broken.is_none() && outcome.is_ok() {
            self.deliver_retractions(&current);
        }
        if let Some(reason) = current.broken.or(outcome.err()) {
            current.account.failed = true;
            current.account.findings.add(Finding::adapter_failed(
                current.harness,
                &source.path,
                &reason,
            ));
        }
        // A witness that fails may leave copies to pass for originals.
        if current.wanted || current.account.failed {
            current.account.files.shrink_to_fit();
            self.accounts.push(current.account);
        }
    }

    fn message(
        &mut self,
        current: &mut Current,
        message: &mut Message<'_>,
        progress: &mut Stage,
    ) -> Result<(), Failure> {
        if let Some((agent, call_id)) = self.early_result(current, message) {
            let oldest = current.early_results.hold(agent, call_id, message);
            return self.deliver_early(current, oldest);
        }
        match message {
            Message::Event((place, event)) => return self.event_in_turn(current, place, event),
            Message::Problem(problem) if problem.lack.is_some() => self.gap(current, problem),
            Message::Progress(bytes) => {
                current.bytes_reported = current.bytes_reported.saturating_add(*bytes);
                progress.advance(*bytes);
            }
            _ if !current.wanted => {}
            Message::Scope(scope) => self.enter(current, scope),
            Message::File(path) => {
                current.shown_files.push(self.reader.plan.shown(path));
                current.files.push(path.clone());
            }
            Message::Tally(tally) => self.tally(current, tally),
            Message::Problem(problem) => {
                let file = problem.place.as_ref().map(|place| place.file as usize);
                let path = file.and_then(|file| current.shown_files.get(file));
                let path = path.map_or("", String::as_str);
                self.observer.problem(current.account.source, path, problem);
                current.account.findings.add(Finding::of(current.harness, problem, &current.files));
            }
            Message::Retraction(retraction) => self.retract(current, retraction),
            Message::FormerScope(former) => self.rename(current, former),
            Message::Native(native) => {
                let (harness, source) = (current.harness, current.account.source);
                let path =
                    current.shown_files.get(native.place.file as usize).map_or("", String::as_str);
                self.observer.native(&NativeRecord { harness, source, path, native });
            }
            other => current.account.findings.add(Finding::unrecognised(
                current.harness,
                "message",
                other.tag(),
            )),
        }
        Ok(())
    }

    fn enter(&mut self, current: &mut Current, scope: &Scope<'_>) {
        let (harness, id) = (current.harness, &*scope.session_id);
        let wanted = || self.wanted.session(harness, id);
        let agent = self.roster.enter(harness, id, scope.agent_id.as_deref(), wanted);
        current.agent = Some(agent);

        let index = self.roster[agent].session;
        if current.account.sessions.last() != Some(&index) {
            current.account.sessions.push(index);
            let source = &self.reader.plan.sources[current.account.source].source;
            let started = source.started.filter(|_| source.session_id.is_some());
            let session = &mut self.roster[index];
            session.started = session.started.or(started);
        }
    }

    fn event(
        &mut self,
        current: &mut Current,
        agent: Option<AgentIndex>,
        place: &Place<'_>,
        event: &mut Event<'_>,
    ) -> Result<(), Failure> {
        let (id, replayed) = self.ledger.enter(event);
        *current.is_all_copies.get_or_insert(true) &= replayed;
        if !current.wanted {
            return Ok(());
        }
        let Some(agent) = agent.filter(|_| (place.file as usize) < current.files.len()) else {
            current.broken = Some("it sent an event that belongs to no session or file".into());
            return Ok(());
        };
        let shown = self.admit(current, agent, event, replayed);
        if shown && !replayed {
            self.bound_usage(current, id, place, event);
        }
        let context_delta = current.note(agent, &event.body);

        let answered;
        let call = match &event.body {
            Body::ToolCall(tool) => {
                let call = Call {
                    id,
                    agent,
                    name: self.roster.names.get(&tool.name),
                    kind: tool.kind,
                    file_path: tool.file_path.as_deref().map(Into::into),
                    branch: self.roster[agent].branch.clone(),
                    time: event.time,
                    counted: shown && !replayed,
                };
                let (call, displaced) = self.open_calls.open(&tool.call_id, call);
                if let Some(displaced) = displaced.filter(|call| call.counted) {
                    self.observer.unanswered(&displaced);
                }
                Some(call)
            }
            Body::ToolResult(result) => {
                answered = self.open_calls.answer(agent, &result.call_id);
                answered.as_ref()
            }
            _ => None,
        };
        if !shown {
            return Ok(());
        }
        let content = self.privacy.release(event);
        self.observer.row(&Row {
            id,
            replayed,
            harness: self.reader.harnesses[current.harness].id(),
            session: self.roster.session_of(agent),
            agent: &self.roster[agent],
            agent_index: agent,
            event,
            content,
            path: &current.shown_files[place.file as usize],
            place,
            call,
            context_delta,
        })
    }

    /// Tells the roster of an event, and says whether it is in the selection as known so far.
    fn admit(
        &mut self,
        current: &mut Current,
        agent: AgentIndex,
        event: &Event<'_>,
        replayed: bool,
    ) -> bool {
        self.roster.note(agent, &event.body, replayed);
        let in_window = self.reader.selection.window.holds(event.time);
        let index = self.roster[agent].session;
        let session = &mut self.roster[index];
        session.started = session.started.or(event.time);
        let counted = is_counted(&event.body);
        let is_activity = !replayed && (counted || matches!(event.body, Body::UserMessage(_)));
        session.in_window |= in_window && is_activity;
        current.account.undated += u64::from(!in_window && is_activity && event.time.is_none());
        let shown = session.selected && in_window;
        let is_call = matches!(event.body, Body::ModelResponse(_));
        session.model_calls += u64::from(in_window && is_call && !replayed);
        current.account.replayed += u64::from(shown && replayed && counted);
        shown
    }

    fn tally(&mut self, current: &mut Current, tally: &Tally<'_>) {
        let skipped =
            tally.skipped.iter().fold(0_u64, |sum, (_, count)| sum.saturating_add(*count));
        let records = Records {
            records: tally.records,
            emitted: tally.emitted,
            skipped,
            errors: tally.errors,
        };
        let adds_up =
            skipped.saturating_add(tally.emitted).saturating_add(tally.errors) == tally.records;
        let Some(path) = current.files.get(tally.file as usize).filter(|_| adds_up) else {
            current.broken = Some("its account of a file does not add up".into());
            return;
        };
        if tally.reason.as_deref() == Some("vanished") {
            let cause = "it was moved or deleted during the run; run this again";
            current.account.findings.add(Finding::unreadable(current.harness, path, cause));
        }
        let mut name = |reason: &str| self.roster.names.get(privacy::name(reason));
        current.account.files.push(FileAccount {
            path: path.clone(),
            fate: tally.fate,
            reason: tally.reason.as_deref().map(&mut name),
            records,
            skips: tally.skipped.iter().map(|(reason, count)| (name(reason), *count)).collect(),
        });
    }
}

impl Current {
    /// Takes note of what an event says about its source, and returns any change in context.
    fn note(&mut self, agent: AgentIndex, body: &Body<'_>) -> Option<i64> {
        match body {
            Body::ModelResponse(response) if response.purpose.is_none() => {
                let prompt = response.usage.prompt()?;
                return prompt.checked_signed_diff(self.context.insert(agent, prompt)?);
            }
            Body::SessionMeta(meta) => {
                self.account.records_release |= meta.harness_version.is_some();
                let release = meta.harness_version.as_deref().and_then(release::parse);
                self.account.release = release.max(self.account.release.take());
            }
            Body::Unknown(_) => self.account.unknown += 1,
            Body::Unrecognised(kind) => {
                self.account.unknown += 1;
                self.account.findings.add(Finding::unrecognised(
                    self.harness,
                    "kind of event",
                    kind,
                ));
            }
            _ => {}
        }
        None
    }
}

/// Whether a figure is made from the event. Every reading has these, whatever else it leaves out.
fn is_counted(body: &Body<'_>) -> bool {
    use Body::{Compaction, ModelResponse, ToolCall, ToolResult, UsageReport};
    matches!(body, ModelResponse(_) | UsageReport(_) | ToolCall(_) | ToolResult(_) | Compaction(_))
        || body.is_human_prompt()
}
