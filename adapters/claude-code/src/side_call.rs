//! Calls made outside the conversation, such as the one that writes a compaction's summary.
//!
//! They are never `assistant` rows. 2.1.358 logs each as two `model_call` attachments, one for
//! what was sent and one for what came back. Some earlier releases write the summary's call as a
//! subagent, and the others log nothing.

use harnesslens_adapter_api::event::{ModelResponse, Purpose};
use harnesslens_adapter_api::json::{Raw, Spanned};
use harnesslens_adapter_api::{Emitter, Lack, Sink, Str, Usage, UsageKeys};
use serde::Deserialize;

use crate::record::Tokens;
use crate::tokens;

/// The `agentId` of the log's rows, which is no subagent.
pub(crate) const PSEUDO_AGENT: &str = "model-calls";

const KEYS: UsageKeys = tokens::keys_at("attachment.came.usage");

#[derive(Deserialize)]
struct Logged<'a> {
    #[serde(borrow)]
    source: Option<Str<'a>>,
    sent: Option<Sent<'a>>,
    came: Option<Came<'a>>,
}

#[derive(Deserialize)]
struct Sent<'a> {
    #[serde(borrow)]
    model: Option<Str<'a>>,
}

#[derive(Deserialize)]
struct Came<'a> {
    #[serde(borrow, rename = "requestId")]
    request_id: Option<Str<'a>>,
    #[serde(rename = "isAnswered")]
    is_answered: Option<bool>,
    stop_reason: Option<Str<'a>>,
    usage: Option<Spanned<'a, Tokens<'a>>>,
}

struct Request {
    emitter: Emitter<'static>,
    source: Option<Str<'static>>,
    model: Option<Str<'static>>,
}

#[derive(Default)]
pub(crate) struct SideCalls {
    /// At most one for each source.
    open: Vec<Request>,
    /// Each with the subagent that it happened in.
    compactions: Vec<(Emitter<'static>, Option<String>)>,
    summaries: usize,
}

impl SideCalls {
    /// Notes a compaction, whose call the log should hold.
    pub(crate) fn add_compaction(&mut self, emitter: Emitter<'static>, agent: Option<&str>) {
        self.compactions.push((emitter, agent.map(str::to_owned)));
    }

    /// Notes that the call for one compaction is on record.
    pub(crate) fn add_summary_call(&mut self) {
        self.summaries += 1;
    }

    pub(crate) fn row(
        &mut self,
        emitter: Emitter<'static>,
        attachment: Raw<'_>,
        out: &mut Sink<'_>,
    ) {
        let logged: Logged<'_> = match out.parse(emitter.at, "attachment", attachment) {
            Ok(logged) => logged,
            Err(error) => return out.reject(emitter.at, &error),
        };
        emitter.skip("side_call_request", out);
        let source = logged.source.map(Str::into_owned);
        let index = self.open.iter().position(|request| request.source == source);
        let earlier = index.map(|index| self.open.swap_remove(index));
        let sent = logged.sent.map(|sent| Request {
            emitter,
            source: source.clone(),
            model: sent.model.map(Str::into_owned),
        });
        match (sent, logged.came) {
            (sent, Some(came)) => {
                let compacts = source.as_deref() == Some("compact");
                let purpose = if compacts { Purpose::Compaction } else { Purpose::Other };
                self.answer(emitter, purpose, sent.or(earlier), &came, out);
            }
            (Some(sent), None) => self.open.push(sent),
            (None, None) => out.missing(emitter.at, "attachment.came"),
        }
    }

    fn answer(
        &mut self,
        emitter: Emitter<'static>,
        purpose: Purpose,
        request: Option<Request>,
        came: &Came<'_>,
        out: &mut Sink<'_>,
    ) {
        let call = match &came.usage {
            Some(tokens) => tokens::call(emitter.at, tokens, &KEYS, out),
            None if came.is_answered == Some(false) => return,
            None => {
                out.missing(emitter.at, "attachment.came.usage");
                ModelResponse::new(Usage::new())
            }
        };
        if purpose == Purpose::Compaction {
            self.add_summary_call();
        }
        let sent_at = request.as_ref().and_then(|request| request.emitter.time);
        let call = call
            .purpose(Some(purpose))
            .response_id(came.request_id.as_ref())
            .stop_reason(came.stop_reason.as_ref())
            .duration_ms(emitter.time.zip(sent_at).and_then(|(came, sent)| came.since(sent)))
            .model(request.and_then(|request| request.model));
        emitter.emit(call, None, out);
    }

    /// Reports the calls that must have been made, and have no usage on record.
    pub(crate) fn finish(&self, session: &str, out: &mut Sink<'_>) {
        // Only later releases keep the log, so it is the earliest compactions that it lacks.
        let unlogged = self.compactions.len().saturating_sub(self.summaries);
        for (emitter, agent) in &self.compactions[..unlogged] {
            out.enter(session, agent.as_deref());
            emitter.gap(Lack::Call, "the usage of a compaction call", out);
        }
        for Request { emitter, .. } in &self.open {
            out.enter(session, None);
            emitter.gap(Lack::Call, "the usage of a call that was cut short", out);
        }
    }
}
