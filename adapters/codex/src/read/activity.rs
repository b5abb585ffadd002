//! Tool calls, their outputs, and the telemetry about them.

use harnesslens_adapter_api::event::{self, System};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Key, Sink, Str, Text, skip_reason};

use super::{HeldEvent, Reader};
use crate::record::{Activity, Call, Content, Hosted, Kind, Output, Report};
use crate::stamp::Stamp;
use crate::tool;
use crate::usage::Item;

impl Reader<'_> {
    pub(super) fn call(&mut self, stamp: Stamp, call: &Call<'_>, out: &mut Sink<'_>) {
        let text = call.input.map(Raw::to_text);
        let input = text.as_ref().map(Text::decode).unwrap_or_default();
        let key = self.keys.step(call.id(), || Key::new(tool::name(call)).and(&input));
        self.tracker.item(stamp, key, Item::ToolCall, out);
        self.calls.call(stamp, key, call, &input, out);
    }

    /// A call that the provider ran, whose record is its result too.
    pub(super) fn hosted_call(&mut self, stamp: Stamp, call: &Call<'_>, out: &mut Sink<'_>) {
        self.call(stamp, call, out);
        self.calls.end_last(stamp, call.status.as_deref().unwrap_or_default(), out);
    }

    /// `duration_ms` is for where the times of the records cannot give it.
    pub(super) fn output(
        &mut self,
        stamp: Stamp,
        output: &Output<'_>,
        duration_ms: Option<u64>,
        out: &mut Sink<'_>,
    ) {
        self.tracker.tool_output(out);
        let Some(id) = output.call_id.as_deref() else {
            if output.name.is_none() && output.output.is_some() {
                out.missing(stamp.at, "payload.call_id");
            }
            return out.skip(stamp.at, "no_call");
        };
        if stamp.is_own() {
            self.calls.note_spawn(id, output, |path| self.session.child_at(path, stamp.time));
        }
        self.calls.output(stamp, id, output, duration_ms, &mut self.keys, out);
    }

    pub(super) fn unasked_output(&mut self, stamp: Stamp, output: &Output<'_>, out: &mut Sink<'_>) {
        let text = output.output.as_ref().and_then(Content::text);
        self.notice(stamp, "FunctionCallOutput", text, out);
    }

    pub(super) fn activity(
        &mut self,
        stamp: Stamp,
        activity: Activity,
        report: &Report<'_>,
        out: &mut Sink<'_>,
    ) {
        out.skip(stamp.at, skip_reason::ECHO);
        let kind = report.kind.as_deref().unwrap_or_default();
        let activity = match activity {
            Activity::Extension if kind == "web.search" => Activity::WebSearch,
            other => other,
        };
        // Telemetry about a hosted call comes just before the call.
        let hosted_call: Option<fn(Kind) -> bool> = match activity {
            Activity::WebSearch => Some(|next| next == Kind::HostedCall(Hosted::WebSearch)),
            Activity::Extension if kind == "image_gen.generation" => {
                Some(|next| next == Kind::HostedCall(Hosted::ImageGeneration))
            }
            _ => None,
        };
        for (index, (action, text)) in (0..).zip(self.calls.report(activity, report)) {
            let key = self.keys.aside(report.id.as_deref(), "action").nth(index);
            if let Some(yields_to) = hosted_call {
                let body = System::new(report.tag.clone().into_owned())
                    .tool_kind(action.tool_kind)
                    .call_id(action.call_id.map(Str::into_owned))
                    .status(action.status)
                    .into();
                let text = text.map(|query| out.keep(&query));
                self.held = Some(HeldEvent { stamp, key, body, text, yields_to, is_parted: false });
                continue;
            }
            // Older exports give the image's URI for its path.
            if activity == Activity::ImageView && action.file_path != report.path {
                stamp.replace_exported(event::Kind::System, key, out);
            }
            stamp.emit(key, action, text, out);
        }
    }
}
