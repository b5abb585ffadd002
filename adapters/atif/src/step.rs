//! Turns a step into events.

use harnesslens_adapter_api::event::{
    AssistantMessage, Compaction, ModelResponse, Origin, Purpose, System, Thinking, UsageReport,
    UserMessage,
};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Amount, At, Emitter, Key, Lack, Sink, Text, Usage};

use crate::record::{self, Step, StepExtra};
use crate::tool;
use crate::usage::{self, Counts, Dialect};

/// The most model calls that one step is taken to stand for.
const MOST_CALLS: u64 = 1000;
/// How the texts begin that harnesses send in the user's role, and converters leave there.
const INJECTED: [&str; 7] = [
    "<environment_context>",
    "# AGENTS.md instructions",
    "<system-reminder>",
    "<command-name>",
    "<local-command-",
    "<task-notification>",
    "This session is being continued from a previous conversation",
];

/// What the steps of one trajectory have in common.
pub(crate) struct Steps<'t> {
    pub session: &'t str,
    pub agent: Option<&'t str>,
    pub key: Key,
    pub model: Option<&'t str>,
    pub dialect: Dialect,
    /// Whether any step has metrics.
    pub has_metrics: bool,
    /// Whether the tokens that a step lacks are elsewhere, as in `final_metrics`.
    pub has_total: bool,
}

impl Steps<'_> {
    /// Returns the step's counts.
    pub(crate) fn emit(
        &self,
        at: At,
        index: u64,
        step: &Step<'_>,
        json: Raw<'_>,
        out: &mut Sink<'_>,
    ) -> Counts {
        if step.is_copied_context == Some(true) {
            out.skip(at, "copied-context");
            return Counts::default();
        }
        let extra: StepExtra<'_> = record::extra(step.extra);
        let sidechain = extra.agent_id.as_deref().unwrap_or("sidechain");
        let agent = if extra.is_sidechain == Some(true) { Some(sidechain) } else { self.agent };
        out.enter(self.session, agent);

        let counts = step.metrics.as_ref().map(|metrics| Counts::of_step(metrics, self.dialect));
        let counts = counts.unwrap_or_default();
        let text = record::text(step.message.as_ref());
        // Runs can share a session id, so the key also has what would differ between them.
        let key = extra.event_id.as_deref().map(Key::new).unwrap_or_else(|| {
            let place = self.key.nth(index).and(step.timestamp.as_deref().unwrap_or_default());
            place.nth(counts.tokens().unwrap_or(0)).nth(text.as_ref().map_or(0, |text| text.size()))
        });
        let emitter = Emitter::new(at, key, step.time()).details(Some(json.as_str()));
        match &*step.source {
            "user" => {
                emitter.emit(UserMessage::new(origin(&extra, agent, text.as_ref())), text, out)
            }
            "system" => {
                let change = extra.context_management.and_then(|it| it.get_str(&["type"]));
                if change.as_deref() == Some("compaction") {
                    emitter.emit(Compaction::new(), None, out);
                }
                let subtype = extra.subtype.as_deref().or(change.as_deref()).unwrap_or("system");
                emitter.emit(System::new(subtype), text, out);
            }
            "agent" => {
                emitter.skip("no-model-call", out);
                self.model_calls(emitter, step, &extra, counts, out);
                if step.reasoning_content.is_some() {
                    emitter.emit(Thinking::new(), step.reasoning_content.clone(), out);
                }
                if text.is_some() {
                    emitter.emit(AssistantMessage::new(), text, out);
                }
            }
            other => {
                out.check_unread(at, json.as_str());
                emitter.unknown(other, out);
            }
        }
        tool::emit(emitter, step, out);
        counts
    }

    fn model_calls(
        &self,
        emitter: Emitter<'_>,
        step: &Step<'_>,
        extra: &StepExtra<'_>,
        counts: Counts,
        out: &mut Sink<'_>,
    ) {
        if let Some(metrics) = &step.metrics {
            let lanes = [counts.prompt, counts.completion, counts.cached];
            out.check_usage_if_incomplete(emitter.at, metrics.raw, &usage::KEYS, &lanes);
        }
        let usage = self.dialect.lanes(counts);
        let model = step.model_name.as_deref().or(self.model);
        let calls = match step.llm_call_count {
            Some(calls) => calls.min(MOST_CALLS),
            None if extra.basis.is_some() => 0,
            // Some converters make a step of each block of a reply, and give the metrics to one.
            None => u64::from(step.metrics.is_some() || !(self.has_metrics && self.has_total)),
        };
        let mut response = ModelResponse::new(Usage::new())
            .model(model)
            .billed_model(extra.billed_model.as_ref())
            .provider(extra.provider.as_ref())
            .speed(extra.speed.as_ref())
            .service_tier(extra.service_tier.as_ref())
            .purpose(extra.purpose.as_deref().map(|purpose| match purpose {
                "compaction" => Purpose::Compaction,
                _ => Purpose::Other,
            }));
        if calls == 1 {
            response.usage = usage;
            response.recorded_usd = Amount::positive(counts.usd);
        } else if step.metrics.is_some() {
            let report = UsageReport::new(usage, extra.basis.as_deref().unwrap_or("step"))
                .model(model)
                .provider(extra.provider.as_ref())
                .speed(extra.speed.as_ref())
                .service_tier(extra.service_tier.as_ref())
                .recorded_usd(Amount::positive(counts.usd));
            emitter.emit(report, None, out);
        }
        for call in 0..calls {
            emitter.nth(call).emit(response.clone(), None, out);
            if usage.total().is_none() && !self.has_total {
                emitter.nth(call).gap(Lack::Usage, "the metrics of a step", out);
            }
        }
    }
}

fn origin(extra: &StepExtra<'_>, agent: Option<&str>, text: Option<&Text<'_>>) -> Origin {
    let is_injected = text.is_some_and(|text| INJECTED.iter().any(|start| text.starts_with(start)));
    match (extra.origin.as_deref(), agent) {
        (None, _) if is_injected => Origin::Harness,
        (Some("human"), _) | (None, None) => Origin::Human,
        _ => Origin::Agent,
    }
}
