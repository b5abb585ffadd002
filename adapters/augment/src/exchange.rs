//! Turns one entry of a history into events.

use harnesslens_adapter_api::event::{
    AssistantMessage, Compaction, Kind, ModelResponse, Origin, System, Thinking, ToolKind,
    UserMessage,
};
use harnesslens_adapter_api::{At, Emitter, Key, Lack, Sink, Str, Text, Timestamp, Usage};

use crate::agent::{Agent, Call, SideRecords};
use crate::record::{Entry, RequestKind, RequestNode, ResponseKind, ResponseNode};
use crate::subagent::Launch;
use crate::supervisor::{self, TextKind};
use crate::tool::{self, Input};
use crate::usage;

/// An entry, with what all its events share.
pub(crate) struct Turn<'e, 'a> {
    pub emitter: Emitter<'static>,
    entry: &'e Entry<'a>,
    request_id: Option<&'e Str<'a>>,
}

impl<'e, 'a> Turn<'e, 'a> {
    pub fn new(entry: &'e Entry<'a>, at: At, key_without_id: impl FnOnce() -> Key) -> Self {
        let request_id = entry.exchange.request_id.as_ref().filter(|id| !id.is_empty());
        let key = request_id.map_or_else(key_without_id, |id| Key::new(id));
        Self { emitter: Emitter::new(at, key, entry.time()), entry, request_id }
    }

    pub fn read(&self, agent: &mut Agent<'a>, side: &mut SideRecords<'a>, out: &mut Sink<'_>) {
        self.emitter.skip("empty_exchange", out);
        if self.request_id.is_none() {
            // Without it, a fork's copy of this entry counts again.
            out.missing(self.emitter.at, "exchange.request_id");
        }
        self.request(agent, side, out);
        self.prompt(agent, side, out);
        self.thinking(out);
        self.answer(out);
        self.model_responses(out);
        let launches = self.response(agent, out);
        self.subagents(&launches, agent, side, out);
    }

    fn request(&self, agent: &mut Agent<'a>, side: &SideRecords<'a>, out: &mut Sink<'_>) {
        let mut summaries = 0;
        for (node, number) in self.entry.exchange.request().iter().zip(0..) {
            match node.kind() {
                Some(RequestKind::Text | RequestKind::IdeState) => {}
                Some(RequestKind::ToolResult) => self.tool_result(node, agent, out),
                Some(RequestKind::HistorySummary) => {
                    let summary = node.history_summary_node.as_ref();
                    let text = summary.and_then(|summary| summary.summary_text.as_ref());
                    let call = summary.and_then(|it| it.summarization_request_id.as_deref());
                    self.compaction(text.or(node.text()), call, summaries, side, out);
                    summaries += 1;
                }
                Some(RequestKind::Attachment(subtype) | RequestKind::Notice(subtype)) => {
                    self.emitter.and("request").nth(number).emit(System::new(subtype), None, out);
                }
                Some(RequestKind::Unknown(kind)) => {
                    let emitter = self.emitter.and("request").nth(number);
                    emitter.unknown(&format!("request_node/{kind}"), out);
                }
                None => out.missing(self.emitter.at, "exchange.request_nodes.type"),
            }
        }
    }

    fn tool_result(&self, node: &RequestNode<'a>, agent: &mut Agent<'a>, out: &mut Sink<'_>) {
        let Some(node) = &node.tool_result_node else {
            return out.missing(self.emitter.at, "exchange.request_nodes.tool_result_node");
        };
        let call = agent
            .calls
            .entry(node.tool_use_id.clone())
            .or_insert_with(|| Call::new(self.emitter.key.and(&node.tool_use_id), ToolKind::Other));
        // The request after an interrupted one may send its results again.
        if std::mem::replace(&mut call.is_answered, true) {
            return;
        }
        let ended = node.start_time_ms.zip(node.duration_ms).and_then(|(start, duration)| {
            Timestamp::from_millis(start.millis().checked_add_unsigned(duration)?)
        });
        let result = tool::result(node, call.kind).child_agent_id(call.child_agent_id.as_ref());
        let text = node.content.as_ref().map(Text::from);
        self.emitter.key(call.key).own_time(ended).emit(result, text, out);
    }

    /// `call` is the request id of the call that wrote the summary.
    fn compaction(
        &self,
        summary: Option<&Text<'a>>,
        call: Option<&str>,
        number: u64,
        side: &SideRecords<'a>,
        out: &mut Sink<'_>,
    ) {
        let emitter = self.emitter.nth(number);
        emitter.emit(Compaction::new(), summary.map(Text::withheld), out);
        let call = call.filter(|id| !id.is_empty());
        if !call.is_some_and(|id| side.summarizations.contains(id)) {
            let call = call.map_or(emitter.key.and("summary"), Key::new);
            emitter.key(call).gap(Lack::Call, "the usage of a compaction call", out);
        }
    }

    /// The texts of the request. `request_message` repeats them, and counts if the nodes have none.
    fn texts(&self) -> Vec<(TextKind, Text<'a>)> {
        let exchange = &self.entry.exchange;
        let mut texts = Vec::new();
        for node in exchange.request() {
            let Some(text) = node.text().filter(|text| !text.is_empty()) else { continue };
            let is_summary_node = node.kind() == Some(RequestKind::HistorySummary);
            let content =
                if is_summary_node { TextKind::Summary } else { TextKind::from_text(text) };
            texts.push((content, text.clone()));
        }
        if let Some(message) = exchange.request_message.as_ref().filter(|text| !text.is_empty()) {
            let are_summaries = texts.iter().all(|(content, _)| *content == TextKind::Summary);
            if texts.is_empty() || (are_summaries && !message.decode().contains(supervisor::OPEN)) {
                texts.push((TextKind::from_text(message), message.clone()));
            }
        }
        texts
    }

    /// A summary that is sent as text is a compaction, unless a node of the entry has marked it.
    fn text_summary(&self, summary: &Text<'a>, side: &SideRecords<'a>, out: &mut Sink<'_>) {
        if !self.request_kinds().any(|kind| kind == RequestKind::HistorySummary) {
            let call = supervisor::summarizing_call(summary);
            self.compaction(Some(summary), call.as_deref(), 0, side, out);
        }
    }

    /// One prompt, however many nodes it has.
    fn prompt(&self, agent: &Agent<'a>, side: &SideRecords<'a>, out: &mut Sink<'_>) {
        let mut texts = self.texts();
        if let Some((_, summary)) = texts.iter().find(|(content, _)| *content == TextKind::Summary)
        {
            self.text_summary(summary, side, out);
            if !self.is_summary() {
                // Stored exports hold the summary as a prompt, or as a part of one.
                self.emitter.retract(Kind::UserMessage, out);
                texts.retain(|(content, _)| *content != TextKind::Summary);
            }
        }
        let has_prompt = texts.iter().any(|(content, _)| *content == TextKind::Prompt)
            || self.sends_only_attachments();
        if texts.is_empty() && !has_prompt {
            return;
        }
        let origin = match agent.id {
            _ if self.is_summary() || !has_prompt => Origin::Harness,
            Some(_) => Origin::Agent,
            None => Origin::Human,
        };
        let text = Text::join(texts.into_iter().map(|(_, text)| text));
        self.emitter.emit(UserMessage::new(origin), self.exportable(text), out);
    }

    fn sends_only_attachments(&self) -> bool {
        self.request_kinds().any(|kind| matches!(kind, RequestKind::Attachment(_)))
            && !self.request_kinds().any(|kind| kind == RequestKind::ToolResult)
    }

    fn request_kinds(&self) -> impl Iterator<Item = RequestKind> {
        self.entry.exchange.request().iter().filter_map(RequestNode::kind)
    }

    fn is_summary(&self) -> bool {
        self.entry.is_history_summary == Some(true)
    }

    fn exportable(&self, text: Option<Text<'a>>) -> Option<Text<'a>> {
        if self.is_summary() { text.as_ref().map(Text::withheld) } else { text }
    }

    fn nodes(&self, kind: ResponseKind) -> impl Iterator<Item = &'e ResponseNode<'a>> {
        self.entry.exchange.response().iter().filter(move |node| node.kind() == Some(kind))
    }

    fn thinking(&self, out: &mut Sink<'_>) {
        for (node, number) in self.nodes(ResponseKind::Thinking).zip(0..) {
            let summary = node.thinking.as_ref().and_then(|thinking| thinking.summary.as_ref());
            let emitter = self.emitter.nth(number).own_time(node.timestamp_ms);
            emitter.emit(
                Thinking::new().response_id(self.request_id),
                summary.map(Text::withheld),
                out,
            );
        }
    }

    /// One message, however many nodes it was streamed in. `response_text` is all of them.
    fn answer(&self, out: &mut Sink<'_>) {
        let whole = self.entry.exchange.response_text.clone().filter(|text| !text.is_empty());
        let parts = self
            .nodes(ResponseKind::Text)
            .filter_map(|node| node.content.clone())
            .filter(|part| !part.is_empty());
        let text = whole.or_else(|| Text::join(parts));
        if text.is_some() {
            let message = AssistantMessage::new().response_id(self.request_id);
            let time = self.nodes(ResponseKind::Text).find_map(|node| node.timestamp_ms);
            self.emitter.own_time(time).emit(message, self.exportable(text), out);
        }
    }

    fn model_responses(&self, out: &mut Sink<'_>) {
        if self.nodes(ResponseKind::TokenUsage).next().is_none() {
            return self.emitter.nth(0).gap(Lack::Call, "the usage of a reply", out);
        }
        for (node, number) in self.nodes(ResponseKind::TokenUsage).zip(0..) {
            let response = match &node.token_usage {
                Some(tokens) => {
                    let usage = usage::lanes(tokens, &usage::RESPONSE_KEYS, self.emitter.at, out);
                    ModelResponse::new(usage)
                        .context_window(tokens.max_context_tokens.filter(|&window| window > 0))
                        .stated_total(usage::stated_total(tokens, usage))
                }
                None => {
                    out.missing(self.emitter.at, "exchange.response_nodes.token_usage");
                    ModelResponse::new(Usage::new())
                }
            };
            let response = response.response_id(self.request_id).model(self.model());
            self.emitter.nth(number).own_time(node.timestamp_ms).emit(response, None, out);
        }
    }

    /// The session's own setting is only the latest, and says nothing about this exchange.
    fn model(&self) -> Option<&'e Str<'a>> {
        self.entry.exchange.model_id.as_ref().filter(|model| !model.is_empty())
    }

    /// Emits the tool calls and the rare nodes, and returns the calls that start subagents.
    fn response(&self, agent: &mut Agent<'a>, out: &mut Sink<'_>) -> Vec<Launch> {
        let mut launches = Vec::new();
        for (node, number) in self.entry.exchange.response().iter().zip(0..) {
            let emitter = self.emitter.own_time(node.timestamp_ms);
            match node.kind() {
                Some(ResponseKind::ToolUse) => launches.extend(self.tool_call(node, agent, out)),
                Some(ResponseKind::Notice(subtype)) => {
                    emitter.and("response").nth(number).emit(System::new(subtype), None, out);
                }
                Some(ResponseKind::Unknown(kind)) => {
                    let native_type = format!("response_node/{kind}");
                    emitter.and("response").nth(number).unknown(&native_type, out);
                }
                Some(_) => {}
                None => out.missing(self.emitter.at, "exchange.response_nodes.type"),
            }
        }
        launches
    }

    fn tool_call(
        &self,
        node: &ResponseNode<'a>,
        agent: &mut Agent<'a>,
        out: &mut Sink<'_>,
    ) -> Option<Launch> {
        let Some(tool) = &node.tool_use else {
            out.missing(self.emitter.at, "exchange.response_nodes.tool_use");
            return None;
        };
        let emitter = self.emitter.and(&tool.tool_use_id).own_time(node.timestamp_ms);
        if tool.is_partial == Some(true) {
            emitter.emit(System::new("partial_tool_use"), None, out);
            return None;
        }
        let json = tool.input_json.as_ref().map(Text::decode).unwrap_or_default();
        let input = Input::parse(&json);
        let call = tool::call(tool, &input).response_id(self.request_id);
        let launch = call.subagent_type.as_ref().map(|agent_type| Launch {
            call_id: tool.tool_use_id.to_string(),
            agent_type: agent_type.to_string(),
            name: input.name.as_ref().map(Str::to_string),
        });
        agent.calls.insert(tool.tool_use_id.clone(), Call::new(emitter.key, call.kind));
        emitter.emit(call, tool.input_json.as_ref().map(Text::from), out);
        launch
    }

    fn subagents(
        &self,
        launches: &[Launch],
        agent: &mut Agent<'a>,
        side: &mut SideRecords<'a>,
        out: &mut Sink<'_>,
    ) {
        let adopted = match self.request_id {
            Some(id) => side.subagents.adopt(id, agent.id.as_deref(), launches),
            None => Vec::new(),
        };
        if adopted.len() < launches.len() {
            out.not_recorded(self.emitter.at, "the work of a subagent");
        }
        for (child, call_id) in adopted {
            if let Some(call) = call_id.and_then(|id| agent.calls.get_mut(&*id)) {
                call.child_agent_id = Some(child);
            }
        }
    }
}
