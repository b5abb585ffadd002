//! Turns one entry of a history into events.

use harnesslens_adapter_api::event::{
    AssistantMessage, Compaction, Event, Kind, ModelResponse, Origin, System, Thinking, ToolKind,
    UserMessage,
};
use harnesslens_adapter_api::{At, Gap, Key, Lack, Sink, Str, Text, Timestamp, Usage};

use crate::read::{Agent, Call, SideRecords};
use crate::record::{Entry, RequestKind, RequestNode, ResponseKind, ResponseNode};
use crate::subagent::Launch;
use crate::supervisor::{self, Content};
use crate::tool::{self, Input};
use crate::usage;

/// An entry, with what all its events share.
pub(crate) struct Turn<'e, 'a> {
    pub key: Key,
    entry: &'e Entry<'a>,
    request_id: Option<&'e Str<'a>>,
    at: At,
    time: Option<Timestamp>,
}

impl<'e, 'a> Turn<'e, 'a> {
    pub fn new(entry: &'e Entry<'a>, at: At, key_without_id: impl FnOnce() -> Key) -> Self {
        let request_id = entry.exchange.request_id.as_ref().filter(|id| !id.is_empty());
        let key = request_id.map_or_else(key_without_id, |id| Key::new(id));
        Self { key, entry, request_id, at, time: entry.time() }
    }

    /// Emits an event of this entry, at the entry's time unless it has its own.
    pub fn emit(&self, mut event: Event<'_>, out: &mut Sink<'_>) {
        event.time = event.time.or(self.time);
        out.emit(self.at, event);
    }

    pub fn read(&self, agent: &mut Agent<'a>, side: &mut SideRecords<'a>, out: &mut Sink<'_>) {
        out.skip(self.at, "empty_exchange");
        if self.request_id.is_none() {
            // Without it, a fork's copy of this entry counts again.
            out.missing(self.at, "exchange.request_id");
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
            let key = || self.key.and("request").nth(number);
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
                    self.emit(Event::new(key(), System::new(subtype)), out);
                }
                Some(RequestKind::Unknown(kind)) => {
                    out.unknown(self.at, key(), self.time, &format!("request_node/{kind}"));
                }
                None => out.missing(self.at, "exchange.request_nodes.type"),
            }
        }
    }

    fn tool_result(&self, node: &RequestNode<'a>, agent: &mut Agent<'a>, out: &mut Sink<'_>) {
        let Some(node) = &node.tool_result_node else {
            return out.missing(self.at, "exchange.request_nodes.tool_result_node");
        };
        let call = agent
            .calls
            .entry(node.tool_use_id.clone())
            .or_insert_with(|| Call::new(self.key.and(&node.tool_use_id), ToolKind::Other));
        // The request after an interrupted one may send its results again.
        if std::mem::replace(&mut call.is_answered, true) {
            return;
        }
        let ended = node.start_time_ms.zip(node.duration_ms).and_then(|(start, duration)| {
            Timestamp::from_millis(start.millis().checked_add_unsigned(duration)?)
        });
        let result = tool::result(node, call.kind).child_agent_id(call.child_agent_id.as_ref());
        self.emit(Event::new(call.key, result).time(ended).text(node.content.as_ref()), out);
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
        let key = self.key.nth(number);
        self.emit(Event::new(key, Compaction::new()).text(summary.map(Text::withheld)), out);
        let call = call.filter(|id| !id.is_empty());
        if !call.is_some_and(|id| side.summarizations.contains(id)) {
            let call = call.map_or(key.and("summary"), Key::new);
            self.uncounted_call(call, "the usage of a compaction call", out);
        }
    }

    fn uncounted_call(&self, call: Key, what: &'static str, out: &mut Sink<'_>) {
        out.gap(self.at, Gap::new(call, Lack::Call, what).time(self.time));
    }

    /// The texts of the request. `request_message` repeats them, and counts if the nodes have none.
    fn texts(&self) -> Vec<(Content, Text<'a>)> {
        let exchange = &self.entry.exchange;
        let mut texts = Vec::new();
        for node in exchange.request() {
            let Some(text) = node.text().filter(|text| !text.is_empty()) else { continue };
            let is_summary_node = node.kind() == Some(RequestKind::HistorySummary);
            let content = if is_summary_node { Content::Summary } else { Content::of(text) };
            texts.push((content, text.clone()));
        }
        if let Some(message) = exchange.request_message.as_ref().filter(|text| !text.is_empty()) {
            let are_summaries = texts.iter().all(|(content, _)| *content == Content::Summary);
            if texts.is_empty() || (are_summaries && !message.decode().contains(supervisor::OPEN)) {
                texts.push((Content::of(message), message.clone()));
            }
        }
        texts
    }

    /// A summary that is sent as text is a compaction, unless a node of the entry has marked it.
    fn text_summary(&self, summary: &Text<'a>, side: &SideRecords<'a>, out: &mut Sink<'_>) {
        let mut kinds = self.entry.exchange.request().iter().filter_map(RequestNode::kind);
        if !kinds.any(|kind| kind == RequestKind::HistorySummary) {
            let call = supervisor::summarizing_call(summary);
            self.compaction(Some(summary), call.as_deref(), 0, side, out);
        }
    }

    /// One prompt, however many nodes it has.
    fn prompt(&self, agent: &Agent<'a>, side: &SideRecords<'a>, out: &mut Sink<'_>) {
        let mut texts = self.texts();
        if let Some((_, summary)) = texts.iter().find(|(content, _)| *content == Content::Summary) {
            self.text_summary(summary, side, out);
            if !self.is_summary() {
                // Stored exports hold the summary as a prompt, or as a part of one.
                out.retract(Kind::UserMessage, self.key, self.time);
                texts.retain(|(content, _)| *content != Content::Summary);
            }
        }
        let has_prompt = texts.iter().any(|(content, _)| *content == Content::Prompt)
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
        self.emit(Event::new(self.key, UserMessage::new(origin)).text(self.exportable(text)), out);
    }

    fn sends_only_attachments(&self) -> bool {
        let kinds = || self.entry.exchange.request().iter().filter_map(RequestNode::kind);
        kinds().any(|kind| matches!(kind, RequestKind::Attachment(_)))
            && !kinds().any(|kind| kind == RequestKind::ToolResult)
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
            let event =
                Event::new(self.key.nth(number), Thinking::new().response_id(self.request_id));
            self.emit(event.time(node.timestamp_ms).text(summary.map(Text::withheld)), out);
        }
    }

    /// One message, however many nodes it was streamed in. `response_text` is all of them.
    fn answer(&self, out: &mut Sink<'_>) {
        let nodes = || self.nodes(ResponseKind::Text);
        let whole = self.entry.exchange.response_text.clone().filter(|text| !text.is_empty());
        let parts = nodes().filter_map(|node| node.content.clone()).filter(|part| !part.is_empty());
        let text = whole.or_else(|| Text::join(parts));
        if text.is_some() {
            let event = Event::new(self.key, AssistantMessage::new().response_id(self.request_id));
            let time = nodes().find_map(|node| node.timestamp_ms);
            self.emit(event.time(time).text(self.exportable(text)), out);
        }
    }

    fn model_responses(&self, out: &mut Sink<'_>) {
        if self.nodes(ResponseKind::TokenUsage).next().is_none() {
            return self.uncounted_call(self.key.nth(0), "the usage of a reply", out);
        }
        for (node, number) in self.nodes(ResponseKind::TokenUsage).zip(0..) {
            let response = match &node.token_usage {
                Some(tokens) => {
                    ModelResponse::new(usage::lanes(tokens, &usage::RESPONSE_KEYS, self.at, out))
                        .context_window(tokens.max_context_tokens.filter(|&window| window > 0))
                }
                None => {
                    out.missing(self.at, "exchange.response_nodes.token_usage");
                    ModelResponse::new(Usage::new())
                }
            };
            let response = response.response_id(self.request_id).model(self.model());
            self.emit(Event::new(self.key.nth(number), response).time(node.timestamp_ms), out);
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
            let key = || self.key.and("response").nth(number);
            let time = node.timestamp_ms.or(self.time);
            match node.kind() {
                Some(ResponseKind::ToolUse) => launches.extend(self.tool_call(node, agent, out)),
                Some(ResponseKind::Notice(subtype)) => {
                    self.emit(Event::new(key(), System::new(subtype)).time(time), out);
                }
                Some(ResponseKind::Unknown(kind)) => {
                    out.unknown(self.at, key(), time, &format!("response_node/{kind}"));
                }
                Some(_) => {}
                None => out.missing(self.at, "exchange.response_nodes.type"),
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
            out.missing(self.at, "exchange.response_nodes.tool_use");
            return None;
        };
        let key = self.key.and(&tool.tool_use_id);
        if tool.is_partial == Some(true) {
            self.emit(
                Event::new(key, System::new("partial_tool_use")).time(node.timestamp_ms),
                out,
            );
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
        agent.calls.insert(tool.tool_use_id.clone(), Call::new(key, call.kind));
        self.emit(
            Event::new(key, call).time(node.timestamp_ms).text(tool.input_json.as_ref()),
            out,
        );
        launch
    }

    fn subagents(
        &self,
        launches: &[Launch],
        agent: &mut Agent<'a>,
        side: &mut SideRecords<'a>,
        out: &mut Sink<'_>,
    ) {
        let adopt = |id: &Str<'_>| side.subagents.adopt(id, agent.id.as_deref(), launches);
        let adopted = self.request_id.map(adopt).unwrap_or_default();
        if adopted.len() < launches.len() {
            out.not_recorded(self.at, "the work of a subagent");
        }
        for (child, call_id) in adopted {
            if let Some(call) = call_id.and_then(|id| agent.calls.get_mut(&*id)) {
                call.child_agent_id = Some(child);
            }
        }
    }
}
