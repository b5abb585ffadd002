//! Subagents as their parent's `progress` rows repeat them.
//!
//! Those rows hold a subagent's task, tool calls and results. Its last reply has none, but that
//! call's usage is in the result of the call that started it. All this counts only as far as the
//! subagent's own file does not hold it.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::event::{Kind, UsageReport};
use harnesslens_adapter_api::{At, Emitter, Key, Lack, Sink, Timestamp, Usage};

use crate::outcome::Spawn;
use crate::own_file::{self, FileEnd};
use crate::record::{self, Message};
use crate::relay::same_prompt;
use crate::{agent_id, layout, placeholder};

pub(crate) struct Progress<'s> {
    main_file: &'s Path,
    /// The files in the session's folder, by subagent.
    files: HashMap<String, PathBuf>,
    agents: BTreeMap<String, RepeatedAgent>,
    last_calls: Vec<LastCall>,
}

/// A subagent that has `progress` rows.
struct RepeatedAgent {
    own_file: Option<FileEnd>,
    /// Whether that file belongs to this session, and not to one that this is a copy of.
    is_local: bool,
    /// The latest row that counted, until a result says how the subagent ended.
    open: Option<OpenRow>,
    tool_calls: u64,
    last_reply: Option<Usage>,
    model: Option<String>,
}

/// Where to report that the rest of a subagent's calls are missing.
#[derive(Clone, Copy)]
struct OpenRow {
    at: At,
    /// Whether a fork copied the row. The subagent's file is then the parent's to have.
    is_inherited: bool,
}

/// The usage of a subagent's last call, as a result gives it.
struct LastCall {
    emitter: Emitter<'static>,
    agent: String,
    usage: Usage,
    model: Option<String>,
    is_placeholder: bool,
}

impl<'s> Progress<'s> {
    pub(crate) fn new(main_file: &'s Path, files: HashMap<String, PathBuf>) -> Self {
        Self { main_file, files, agents: BTreeMap::new(), last_calls: Vec::new() }
    }

    pub(crate) fn knows(&self, agent: &str) -> bool {
        self.agents.contains_key(agent)
    }

    /// Looks for the own file of a subagent whose first repeated row is `uuid`.
    pub(crate) fn add_agent(&mut self, agent: &str, uuid: Option<&str>, out: &mut Sink<'_>) {
        let local = self.local_file(agent, out);
        let is_local = local.is_some();
        let path = local.or_else(|| own_file::elsewhere(self.main_file, agent, uuid?));
        let own_file = path.map(|path| FileEnd::read(&path));
        let repeated = RepeatedAgent {
            own_file,
            is_local,
            open: None,
            tool_calls: 0,
            last_reply: None,
            model: None,
        };
        self.agents.insert(agent.to_owned(), repeated);
    }

    /// The subagent's file in this session's folder, or beside its main file.
    fn local_file(&self, agent: &str, out: &mut Sink<'_>) -> Option<PathBuf> {
        if let Some(path) = self.files.get(agent) {
            return Some(path.clone());
        }
        let beside = layout::agent_file_beside(self.main_file, agent);
        if out.exists(&beside) { Some(beside) } else { None }
    }

    /// Whether the subagent's own file reaches as far as `time`.
    pub(crate) fn is_in_own_file(&self, agent: &str, time: Option<Timestamp>) -> bool {
        let ending = self.agents.get(agent).and_then(|agent| agent.own_file.as_ref());
        ending.is_some_and(|ending| ending.time.is_some() && time <= ending.time)
    }

    /// Notes a repeated row that counts.
    pub(crate) fn add_row(
        &mut self,
        agent: &str,
        at: At,
        is_inherited: bool,
        message: Option<&Message<'_>>,
    ) {
        let Some(agent) = self.agents.get_mut(agent) else { return };
        agent.open = Some(OpenRow { at, is_inherited });
        if let Some(message) = message
            && let Some(tokens) = &message.usage
        {
            agent.tool_calls += record::tool_calls(message).count() as u64;
            agent.last_reply = Some(tokens.lanes());
            agent.model = message.model.as_deref().map(str::to_owned);
        }
    }

    /// Takes the subagent's last call from its result, unless it is on record elsewhere.
    pub(crate) fn add_result(
        &mut self,
        emitter: Emitter<'static>,
        is_inherited: bool,
        spawn: &Spawn,
        out: &mut Sink<'_>,
    ) {
        let Some(mut usage) = spawn.last_call else { return };
        let is_earlier_run = self.is_in_own_file(&spawn.agent, emitter.time);
        let Some(agent) = self.agents.get_mut(&spawn.agent) else { return };
        let emitter = emitter.key(Key::new(&spawn.agent).and(&spawn.call).and("last_call"));
        let had_open_rows = agent.open.take().is_some();

        if let Some(ending) = &agent.own_file {
            let is_whole = !had_open_rows && (ending.is_finished || is_earlier_run);
            if is_whole || ending.last_reply.is_some_and(|reply| same_prompt(reply, usage)) {
                // The file has the call. Emit an empty report with this key, so that the call does
                // not count again from a copy that lacks the file, or after the file is deleted.
                emitter.retract(Kind::UsageReport, out);
                if agent.is_local {
                    self.last_calls.push(LastCall {
                        emitter,
                        agent: spawn.agent.clone(),
                        usage: Usage::new(),
                        model: None,
                        is_placeholder: false,
                    });
                }
                return;
            }
        } else if spawn.tool_calls > Some(agent.tool_calls) {
            agent.open = Some(OpenRow { at: emitter.at, is_inherited });
        }
        // If a subagent runs out of turns, its last reply has a row and was already counted.
        let repeated = agent.last_reply.filter(|reply| same_prompt(*reply, usage));
        let is_placeholder = repeated.is_none()
            && usage.output.is_some_and(|output| spawn.answer.needs_more_than(output));
        if let Some(counted) = repeated {
            usage = usage.minus(counted);
        }
        if usage.total().is_some_and(|tokens| tokens > 0) {
            self.last_calls.push(LastCall {
                emitter,
                agent: spawn.agent.clone(),
                usage,
                model: agent.model.clone(),
                is_placeholder,
            });
        }
    }

    /// Emits the last calls, and reports the subagents whose rows stop early.
    pub(crate) fn finish(&self, session: &str, out: &mut Sink<'_>) {
        for LastCall { emitter, agent, usage, model, is_placeholder } in &self.last_calls {
            out.enter(session, Some(&agent_id::shown(agent)));
            emitter.emit(
                UsageReport::new(*usage, "subagent_result").model(model.as_ref()),
                None,
                out,
            );
            if *is_placeholder {
                emitter.gap(Lack::Output, placeholder::WHAT, out);
            }
        }
        for agent in self.agents.values() {
            if agent.own_file.is_none()
                && let Some(row) = agent.open
                && !row.is_inherited
            {
                out.not_recorded(row.at, "some calls of a subagent whose transcript is gone");
            }
        }
    }
}
