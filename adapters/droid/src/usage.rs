//! The session's running total, which is all that Droid records of tokens.

use std::collections::BTreeSet;
use std::path::Path;

use harnesslens_adapter_api::event::UsageReport;
use harnesslens_adapter_api::{
    Emitter, Key, Lack, Sink, StatedSum, Timestamp, UsageKeys, skip_reason,
};

use crate::discover;
use crate::record::{Message, Settings};

const TOKEN_USAGE: UsageKeys = UsageKeys::new(
    "tokenUsage",
    &["inputTokens", "outputTokens", "cacheReadTokens", "cacheCreationTokens"],
)
.unused(&["thinkingTokens", "factoryCredits"]);

/// The replies that the total is for.
#[derive(Default)]
pub struct Replies {
    emitters: Vec<Emitter<'static>>,
    models: BTreeSet<Option<String>>,
    providers: BTreeSet<Option<String>>,
    /// The total also holds the calls that wrote summaries.
    summary_times: Vec<Timestamp>,
}

impl Replies {
    pub fn add(&mut self, emitter: Emitter<'static>, reply: &Message<'_>) {
        self.emitters.push(emitter);
        self.models.insert(reply.model_id.as_deref().map(str::to_owned));
        self.providers.insert(reply.api_provider.as_deref().map(str::to_owned));
    }

    pub fn add_summary(&mut self, time: Option<Timestamp>) {
        self.summary_times.extend(time);
    }

    /// A fork's total starts from zero, so its copies are in the parent's. The host drops their
    /// gaps if it has read the originals.
    pub fn leave_to_parent(self, out: &mut Sink<'_>) {
        self.lack("the usage of a reply that a fork has copied from a session that is gone", out);
    }

    fn lack(&self, what: &'static str, out: &mut Sink<'_>) {
        for reply in &self.emitters {
            reply.gap(Lack::Usage, what, out);
        }
    }

    /// Emits the total of session `id`, from the settings beside the file at `path`.
    pub fn report_total(self, path: &Path, id: &str, out: &mut Sink<'_>) {
        let settings_path = discover::settings_path(path);
        let mut has_total = false;
        if out.exists(&settings_path) {
            out.document(&settings_path, "settings", |record, out| {
                let settings: Settings<'_> = record.parse(out)?;
                // An export needs a key and a time that stay the same as the total grows.
                let time = self.emitters.first().and_then(|reply| reply.time);
                let emitter = Emitter::new(record.at, Key::new(id), time);
                has_total = self.read_settings(emitter, &settings, out);
                if path == settings_path {
                    out.not_recorded(record.at, "the transcript of a session that has a total");
                }
                for (subagent, tokens) in settings.subagents.iter().flatten() {
                    if tokens.lanes().total() > Some(0)
                        && discover::find_transcript(path, subagent).is_none()
                    {
                        let what = "the calls of a subagent whose transcript is gone";
                        emitter.key(Key::new(subagent)).gap(Lack::Call, what, out);
                    }
                }
                Ok(())
            });
        }
        if !has_total {
            self.lack("the session's total, which belongs in its `.settings.json`", out);
        }
    }

    /// Returns whether there is a total.
    fn read_settings(
        &self,
        emitter: Emitter<'_>,
        settings: &Settings<'_>,
        out: &mut Sink<'_>,
    ) -> bool {
        emitter.skip(skip_reason::BOOKKEEPING, out);
        let Some(tokens) = &settings.token_usage else { return false };
        out.check_usage(emitter.at, tokens.raw, &TOKEN_USAGE);
        let usage = tokens.lanes();
        if usage.total().unwrap_or(0) == 0 {
            return false;
        }
        let report = UsageReport::new(usage, "session_total")
            .model(only(&self.models))
            .provider(only(&self.providers))
            .covering(self.emitters.iter().filter_map(|reply| reply.time))
            .covering(self.summary_times.iter().copied());
        emitter.emit(report, None, out);

        if let Some(stated) = &settings.inclusive_token_usage {
            let subagents = settings.subagents.iter().flatten();
            let counted = subagents.fold(usage, |sum, (_, tokens)| sum.plus(tokens.lanes()));
            let sum = StatedSum::new(emitter.key, "inclusiveTokenUsage", stated.lanes());
            out.stated_sum(emitter.at, sum.counted(Some(counted)));
        }
        true
    }
}

/// The name that all replies have. The `model` of the settings is only the last that was chosen.
fn only(names: &BTreeSet<Option<String>>) -> Option<&str> {
    names.first().filter(|_| names.len() == 1)?.as_deref()
}
