//! Rollouts from before September 2025: a header, then response items without an envelope.
//!
//! They record no usage and no telemetry, and no time but the header's.

use std::time::Duration;

use harnesslens_adapter_api::event::{Origin, UserMessage};
use harnesslens_adapter_api::json::{self, Skim};
use harnesslens_adapter_api::{Record, Sink, skip_reason};

use super::Reader;
use super::conversation::is_context;
use crate::key_chain::saying;
use crate::mend;
use crate::record::{Bare, Message, Output};
use crate::stamp::{History, Stamp};

impl Reader<'_> {
    pub(super) fn bare(
        &mut self,
        record: Record<'_>,
        bare: Bare,
        out: &mut Sink<'_>,
    ) -> Result<(), json::Error> {
        match bare {
            Bare::Header => {
                let (stamp, meta) = self.open_bare(record, out)?;
                self.describe(stamp, meta, out);
            }
            Bare::State => {
                self.mend_bare(record, out);
                out.skip(record.at, skip_reason::BOOKKEEPING);
            }
            Bare::Message => {
                let (stamp, message) = self.open_bare(record, out)?;
                self.bare_message(stamp, &message, out);
            }
            Bare::Reasoning => {
                let (stamp, reasoning) = self.open_bare(record, out)?;
                self.reasoning(stamp, &reasoning, out);
            }
            Bare::Call => {
                let (stamp, call) = self.open_bare(record, out)?;
                self.call(stamp, &call, out);
            }
            Bare::HostedCall => {
                let (stamp, call) = self.open_bare(record, out)?;
                self.hosted_call(stamp, &call, out);
            }
            Bare::Output => {
                let (stamp, output) = self.open_bare(record, out)?;
                self.output(stamp, &output, duration_ms(&output), out);
            }
        }
        Ok(())
    }

    fn open_bare<'a, P: Skim<'a>>(
        &mut self,
        record: Record<'a>,
        out: &mut Sink<'_>,
    ) -> Result<(Stamp, P), json::Error> {
        let item = record.skim(out)?;
        self.mend_bare(record, out);
        // Without a time, the rollout would make every time window partial, however far from it.
        let stamp = Stamp { at: record.at, time: self.session.started(), history: History::Own };
        Ok((stamp, item))
    }

    fn mend_bare(&mut self, record: Record<'_>, out: &mut Sink<'_>) {
        let keys = self.former_keys.get_or_insert_with(|| mend::bare_keys(self.session.file()));
        mend::unknown(record, keys, out);
    }

    fn bare_message(&mut self, stamp: Stamp, message: &Message<'_>, out: &mut Sink<'_>) {
        if message.role != "user" {
            return self.message(stamp, message, out);
        }
        let text = message.content.text();
        let key = self.keys.step(message.id.as_deref(), || saying("user", text.as_ref()));
        match text.as_ref().filter(|text| is_context(text)) {
            Some(context) => {
                self.session.enter_folder(stamp, working_folder(&context.decode()), out);
                stamp.emit(key, UserMessage::new(Origin::Harness), text, out);
            }
            None => self.emit_prompt(stamp, key, text, out),
        }
    }
}

/// A command's output is wrapped as `{"output": ..., "metadata": {"duration_seconds": ...}}`.
fn duration_ms(output: &Output<'_>) -> Option<u64> {
    let wrapped = output.output.as_ref()?.parts().next()?.decode();
    let seconds = json::find(&wrapped, &["metadata", "duration_seconds"])?.as_str().parse().ok()?;
    Duration::try_from_secs_f64(seconds).ok()?.as_millis().try_into().ok()
}

/// The folder in an `<environment_context>`, which the earliest releases write as prose.
fn working_folder(context: &str) -> Option<&str> {
    let (_, environment) = context.rsplit_once("<environment_context>")?;
    let (environment, _) = environment.split_once("</environment_context>")?;
    match environment.split_once("<cwd>") {
        Some((_, rest)) => Some(rest.split_once("</cwd>")?.0),
        None => environment.lines().find_map(|it| it.strip_prefix("Current working directory: ")),
    }
}
