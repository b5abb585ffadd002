//! The events whose content matches a search.

use std::convert::Infallible;
use std::sync::Arc;

use foldhash::HashMap;
use harnesslens_adapter_api::Wants;
use harnesslens_adapter_api::event::Body;
use schemars::JsonSchema;
use serde::Serialize;

use super::Time;
use crate::index::SessionIndex;
use crate::privacy::{Excerpt, Needle, Privacy};
use crate::scan::{Observer, Row};

/// A part of an event that can be searched.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SearchField {
    Prompt,
    Answer,
    Command,
    FilePath,
    ToolInput,
    ToolOutput,
}

/// An event that matches. It is listed once, however often it matches.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Match {
    pub harness: String,
    pub session_id: Arc<str>,
    /// `null` for the main agent.
    pub agent_id: Option<Arc<str>>,
    /// The `id` that `events` gives it.
    pub event_id: String,
    pub timestamp: Option<Time>,
    /// Where in the event the match is.
    pub field: SearchField,
    pub tool_name: Option<Arc<str>>,
    /// The words around the first match, redacted, on one line.
    pub excerpt: String,
}

pub struct Searcher<'s> {
    needle: &'s Needle,
    /// Those beyond prompts and answers.
    fields: &'s [SearchField],
    matches: HashMap<SessionIndex, Vec<Match>>,
}

impl<'s> Searcher<'s> {
    /// It searches prompts and answers, and `fields` too.
    pub fn new(needle: &'s Needle, fields: &'s [SearchField]) -> Self {
        Self { needle, fields, matches: HashMap::default() }
    }

    /// What a search in `fields` has to read.
    pub fn privacy(fields: &[SearchField]) -> Privacy {
        let mut wants = Wants::default();
        wants.messages = true;
        wants.command_text = fields.contains(&SearchField::Command);
        wants.content =
            fields.contains(&SearchField::ToolInput) || fields.contains(&SearchField::ToolOutput);
        wants.figures_only = !fields.contains(&SearchField::FilePath);
        Privacy::new(wants, 0, false)
    }

    /// The matches in one session, in order of time.
    pub fn take(&mut self, session: SessionIndex) -> Vec<Match> {
        let mut matches = self.matches.remove(&session).unwrap_or_default();
        matches.sort_by_key(|found| found.timestamp);
        matches
    }

    fn first_match(&self, row: &Row<'_>) -> Option<(SearchField, Excerpt)> {
        let body = &row.event.body;
        if let Some(command) = &row.content.command
            && self.fields.contains(&SearchField::Command)
        {
            return Some((SearchField::Command, command.clone()));
        }
        if self.fields.contains(&SearchField::FilePath)
            && let Some(path) = file_paths(body).find_map(|path| self.needle.find(path, false))
        {
            return Some((SearchField::FilePath, path));
        }
        let field = match body {
            _ if body.is_human_prompt() => SearchField::Prompt,
            Body::AssistantMessage(text) if text.purpose.is_none() => SearchField::Answer,
            Body::ToolCall(_) => SearchField::ToolInput,
            Body::ToolResult(_) => SearchField::ToolOutput,
            Body::System(action) if action.tool_kind.is_some() => SearchField::ToolOutput,
            _ => return None,
        };
        let is_searched = matches!(field, SearchField::Prompt | SearchField::Answer)
            || self.fields.contains(&field);
        row.content.text.clone().filter(|_| is_searched).map(|text| (field, text))
    }
}

fn file_paths<'b>(body: &'b Body<'_>) -> impl Iterator<Item = &'b str> {
    let (first, others) = match body {
        Body::ToolCall(call) => (call.file_path.as_deref(), call.other_paths.as_slice()),
        Body::System(action) => (action.file_path.as_deref(), [].as_slice()),
        _ => (None, [].as_slice()),
    };
    first.into_iter().chain(others.iter().map(|path| &**path))
}

impl Observer for Searcher<'_> {
    type Error = Infallible;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Infallible> {
        if !row.replayed
            && let Some((field, excerpt)) = self.first_match(row)
        {
            self.matches.entry(row.agent.session).or_default().push(Match {
                harness: row.harness.to_owned(),
                session_id: Arc::clone(&row.session.id),
                agent_id: row.agent.id.clone(),
                event_id: row.id.to_string(),
                timestamp: row.event.time.map(Time),
                field,
                tool_name: row.call.map(|call| Arc::clone(&call.name)),
                excerpt: excerpt.value().clone(),
            });
        }
        Ok(())
    }

    fn needle(&self) -> Option<&Needle> {
        Some(self.needle)
    }
}
