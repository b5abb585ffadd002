//! Checks every string from an adapter that is printed by default.

use std::borrow::Cow;

use foldhash::HashMap;
use harnesslens_adapter_api::Str;
use harnesslens_adapter_api::event::{Body, SessionMeta, ToolCall};
use harnesslens_adapter_api::wire::{Message, Problem, Scope};

use super::shape::{self, MARKER, Shape};
use super::{Privacy, remote};

/// Names recur, so this many that fit are remembered.
const REMEMBERED_NAMES: usize = 4096;

/// Replaces with a marker each name, path or id that is not what it claims to be.
#[derive(Debug)]
pub struct MetadataCheck {
    /// Whether single events are printed. If not, only what totals are grouped by is checked.
    prints_events: bool,
    /// The shape that each name was last found to fit.
    fitting: HashMap<Box<str>, Shape>,
}

impl MetadataCheck {
    pub fn new(privacy: Privacy) -> Self {
        Self { prints_events: !privacy.wants.figures_only, fitting: HashMap::default() }
    }

    pub fn apply(&mut self, message: &mut Message<'_>) {
        match message {
            Message::Event((place, event)) => {
                self.event_ids(&mut place.pointer);
                self.body(&mut event.body);
            }
            Message::Scope(scope) => self.scope(scope),
            Message::Problem(Problem { place: Some(place), .. }) => ids(&mut place.pointer),
            Message::PlanLimits(set) => {
                self.names(Shape::Title, &mut set.id);
                self.names(Shape::Title, set.limits.iter_mut().map(|limit| &mut limit.name));
            }
            Message::Native(native) => ids(&mut native.place.pointer),
            _ => {}
        }
    }

    pub fn scope(&self, scope: &mut Scope<'_>) {
        ids([&mut scope.session_id]);
        ids(&mut scope.agent_id);
    }

    pub fn body(&mut self, body: &mut Body<'_>) {
        match body {
            Body::SessionMeta(meta) => self.session(meta),
            Body::ToolCall(call) => self.tool_call(call),
            Body::AssistantMessage(message) => self.event_ids(&mut message.response_id),
            Body::Thinking(thinking) => self.event_ids(&mut thinking.response_id),
            Body::ModelResponse(response) => {
                self.names(Shape::Model, &mut response.model);
                self.event_ids(&mut response.response_id);
                self.names(Shape::Title, &mut response.speed);
                self.names(Shape::Title, &mut response.service_tier);
                if self.prints_events {
                    self.names(Shape::Title, &mut response.stop_reason);
                    self.names(Shape::Title, &mut response.provider);
                    self.names(Shape::Model, &mut response.billed_model);
                }
            }
            Body::UsageReport(report) => {
                self.names(Shape::Model, &mut report.model);
                self.names(Shape::Type, [&mut report.basis]);
                self.names(Shape::Title, &mut report.provider);
                self.names(Shape::Title, &mut report.speed);
                self.names(Shape::Title, &mut report.service_tier);
            }
            Body::CostReport(report) => self.names(Shape::Type, [&mut report.basis]),
            Body::ToolResult(result) => {
                self.event_ids([&mut result.call_id]);
                ids(&mut result.child_agent_id);
            }
            Body::Compaction(compaction) => self.names(Shape::Title, &mut compaction.trigger),
            Body::System(system) => {
                self.names(Shape::Type, [&mut system.subtype]);
                self.names(Shape::Title, &mut system.skill);
                self.names(Shape::Title, &mut system.mcp_server);
                self.event_ids(&mut system.call_id);
                self.file(&mut system.file_path);
            }
            Body::Unknown(unknown) => self.names(Shape::Type, [&mut unknown.native_type]),
            _ => {}
        }
    }

    fn session(&mut self, meta: &mut SessionMeta<'_>) {
        for place in [&mut meta.repository, &mut meta.remote] {
            if let Some(recorded) = place {
                *recorded = remote::without_credentials(recorded).into_owned().into();
            }
            self.names(Shape::Place, place);
        }
        self.names(Shape::Place, &mut meta.workspaces);
        self.names(Shape::Branch, &mut meta.branch);
        self.names(Shape::Type, &mut meta.harness_version);
        self.names(Shape::Title, &mut meta.agent_type);
        ids(&mut meta.workspace_sha256);
        ids(&mut meta.parent_session_id);
        ids(&mut meta.resume_id);
        ids(&mut meta.parent_agent_id);
        self.event_ids(&mut meta.parent_call_id);
    }

    fn tool_call(&mut self, call: &mut ToolCall<'_>) {
        self.names(Shape::Tool, [&mut call.name]);
        self.names(Shape::Title, &mut call.skill);
        self.names(Shape::Title, &mut call.mcp_server);
        self.names(Shape::Title, &mut call.subagent_type);
        self.event_ids([&mut call.call_id]);
        self.event_ids(&mut call.response_id);
        self.file(&mut call.file_path);
        if !self.prints_events {
            call.other_paths.clear();
        }
        self.names(Shape::File, &mut call.other_paths);
    }

    /// No total is grouped by file, so a path that is not printed is dropped unchecked.
    fn file(&mut self, path: &mut Option<Str<'_>>) {
        if !self.prints_events {
            *path = None;
        }
        self.names(Shape::File, path);
    }

    fn event_ids<'n, 'a: 'n>(&self, recorded: impl IntoIterator<Item = &'n mut Str<'a>>) {
        if self.prints_events {
            ids(recorded);
        }
    }

    fn names<'n, 'a: 'n>(
        &mut self,
        shape: Shape,
        names: impl IntoIterator<Item = &'n mut Str<'a>>,
    ) {
        for name in names {
            if !name.is_empty() && !self.fits(shape, name) {
                *name = MARKER.into();
            }
        }
    }

    fn fits(&mut self, shape: Shape, name: &str) -> bool {
        if self.fitting.get(name) == Some(&shape) {
            return true;
        }
        if !shape.fits(name) {
            return false;
        }
        if self.fitting.len() == REMEMBERED_NAMES {
            self.fitting.clear();
        }
        self.fitting.insert(name.into(), shape);
        true
    }
}

fn ids<'n, 'a: 'n>(recorded: impl IntoIterator<Item = &'n mut Str<'a>>) {
    for id in recorded {
        if let Cow::Owned(marker) = shape::id(id) {
            *id = marker.into();
        }
    }
}
