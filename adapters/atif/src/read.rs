//! Goes through a trajectory, its subagents and the files in which it goes on.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::event::{CostReport, SessionMeta, UsageReport};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Amount, At, Emitter, Key, Sink, Source, StatedSum, Usage};

use crate::discover;
use crate::record::{self, AgentExtra, Step, Trajectory};
use crate::step::Steps;
use crate::usage::{Counts, Dialect};

const MOST_NESTING: usize = 64;
/// A total may be rounded otherwise than its steps.
const LEAST_USD: f64 = 0.000_1;

pub(crate) fn read(source: &Source, out: &mut Sink<'_>) {
    let session = source.session_id.as_deref().unwrap_or_default();
    let mut reader = Reader { session, files: HashSet::new(), agents: HashSet::new() };
    let mut main = Agent::default();
    reader.files(&source.path, &mut main, out);
    reader.finish(main, out);
}

struct Reader<'s> {
    session: &'s str,
    files: HashSet<PathBuf>,
    agents: HashSet<String>,
}

/// The main agent or a subagent, whose trajectory may be in several parts.
#[derive(Default)]
struct Agent {
    id: Option<String>,
    parent: Option<String>,
    parent_call: Option<String>,
    depth: usize,
    own: Counts,
    of_subagents: Counts,
    total: Option<Total>,
}

/// The highest `final_metrics` of an agent's parts. Each goes on from the one before.
struct Total {
    counts: Counts,
    emitter: Emitter<'static>,
    dialect: Dialect,
    model: Option<String>,
}

/// One trajectory, and where it stands.
struct Part<'p> {
    at: At,
    json: Raw<'p>,
    file: &'p Path,
    pointer: &'p str,
}

impl Reader<'_> {
    /// Reads `first`, and the files in which it goes on.
    fn files(&mut self, first: &Path, agent: &mut Agent, out: &mut Sink<'_>) {
        let mut next = Some(first.to_owned());
        while let Some(file) = next.take().filter(|file| self.files.insert(file.clone())) {
            out.document(&file, "trajectory", |record, out| {
                let trajectory = record.parse(out)?;
                let part = Part { at: record.at, json: record.raw(), file: &file, pointer: "" };
                next = self.trajectory(&trajectory, &part, agent, out);
                Ok(())
            });
        }
    }

    /// Returns the file in which it goes on.
    fn trajectory(
        &mut self,
        trajectory: &Trajectory<'_>,
        part: &Part<'_>,
        agent: &mut Agent,
        out: &mut Sink<'_>,
    ) -> Option<PathBuf> {
        // A file has the same keys whether it is read alone or through its parent.
        let key = match part.pointer {
            "" => Key::new(&discover::session_id(part.json.as_str())),
            _ => Key::new(self.session).and(agent.id.as_deref().unwrap_or_default()),
        };
        let key = key.and(trajectory.trajectory_id.as_deref().unwrap_or_default());
        let about = trajectory.agent.as_ref();
        let extra: AgentExtra<'_> = record::extra(about.and_then(|about| about.extra));
        let name = about.and_then(|about| about.name.as_deref());
        let dialect = Dialect::of(name.unwrap_or_default(), extra.converter.as_deref());
        let model = about.and_then(|about| about.model_name.as_deref());
        let total = trajectory.final_metrics.as_ref().map(|total| Counts::of_total(total, dialect));

        let steps = parse_steps(trajectory, part, out);
        let mut times = steps.iter().filter_map(|(_, _, step)| step.time());
        let emitter = Emitter::new(part.at, key, times.next());
        let last_time = times.next_back();
        out.enter(self.session, agent.id.as_deref());
        emitter.emit(meta(trajectory, &extra, name, agent), None, out);
        if trajectory
            .extra
            .and_then(|it| it.get(&["partial"]))
            .is_some_and(|it| it.as_str() == "true")
        {
            out.not_recorded(part.at, "all of a session, as its trajectory says");
        }
        let emitting = Steps {
            session: self.session,
            agent: agent.id.as_deref(),
            key,
            model,
            dialect,
            has_metrics: steps.iter().any(|(_, _, step)| step.metrics.is_some()),
            has_total: dialect.is_own || total.is_some_and(|total| total.tokens() > Some(0)),
        };
        for (index, (at, json, step)) in (0..).zip(&steps) {
            agent.own = agent.own.plus(emitting.emit(*at, index, step, *json, out));
        }
        self.subagents(trajectory, &steps, part, agent, out);

        if let Some(counts) = total {
            let counts = agent.total.as_ref().map_or(counts, |earlier| earlier.counts.max(counts));
            let emitter = emitter.own_time(last_time);
            agent.total = Some(Total { counts, emitter, dialect, model: model.map(Into::into) });
        }
        let continuation = trajectory.continued_trajectory_ref.as_deref()?;
        self.find(continuation, part, agent, out)
    }

    fn subagents(
        &mut self,
        trajectory: &Trajectory<'_>,
        steps: &[(At, Raw<'_>, Step<'_>)],
        part: &Part<'_>,
        parent: &mut Agent,
        out: &mut Sink<'_>,
    ) {
        let own_steps = steps.iter().filter(|(_, _, step)| step.is_copied_context != Some(true));
        let mut references: Vec<_> = own_steps.flat_map(|(_, _, step)| step.references()).collect();
        for (index, &json) in trajectory.subagent_trajectories.iter().flatten().enumerate() {
            let pointer = format!("{}/subagent_trajectories/{index}", part.pointer);
            let at = out.part(part.at, pointer.clone());
            let embedded: Trajectory<'_> = match out.parse(at, "subagent_trajectories", json) {
                Ok(embedded) => embedded,
                Err(error) => {
                    out.reject(at, &error);
                    continue;
                }
            };
            let id = embedded.trajectory_id.as_deref();
            let to_it = references.extract_if(.., |(_, it)| it.trajectory_id.as_deref() == id);
            let calls: Vec<_> =
                to_it.filter_map(|(result, _)| result.source_call_id.as_deref()).collect();
            let name = id.map_or_else(|| index.to_string(), Into::into);
            let Some(mut agent) = self.subagent(name, calls.first().copied(), parent, at, out)
            else {
                continue;
            };
            let inner = Part { at, json, pointer: &pointer, ..*part };
            if let Some(next) = self.trajectory(&embedded, &inner, &mut agent, out) {
                self.files(&next, &mut agent, out);
            }
            parent.of_subagents = parent.of_subagents.plus(self.finish(agent, out));
        }
        for (result, reference) in references {
            let name = reference.trajectory_path.as_deref().unwrap_or_default();
            let Some(file) = self.find(name, part, parent, out) else { continue };
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            let name = reference.trajectory_id.as_deref().unwrap_or(&stem).to_owned();
            let call = result.source_call_id.as_deref();
            if let Some(mut agent) = self.subagent(name, call, parent, part.at, out) {
                self.files(&file, &mut agent, out);
                parent.of_subagents = parent.of_subagents.plus(self.finish(agent, out));
            }
        }
    }

    fn subagent(
        &mut self,
        mut id: String,
        call: Option<&str>,
        parent: &Agent,
        at: At,
        out: &mut Sink<'_>,
    ) -> Option<Agent> {
        if parent.depth == MOST_NESTING {
            out.skip(at, "too-deep");
            out.not_recorded(at, "subagents within the limit of 64 levels");
            return None;
        }
        // An id need be unique only among its parent's subagents.
        if self.agents.contains(&id) {
            id = format!("{id}-{}", self.agents.len());
        }
        self.agents.insert(id.clone());
        Some(Agent {
            id: Some(id),
            parent: parent.id.clone(),
            parent_call: call.map(Into::into),
            depth: parent.depth + 1,
            ..Agent::default()
        })
    }

    /// The file that `part` means by `name`. If there is none, the totals are partial.
    fn find(
        &self,
        name: &str,
        part: &Part<'_>,
        agent: &Agent,
        out: &mut Sink<'_>,
    ) -> Option<PathBuf> {
        let file =
            discover::resolve(name, part.file).filter(|file| !name.is_empty() && out.exists(file));
        if file.is_none() {
            out.enter(self.session, agent.id.as_deref());
            out.not_recorded(part.at, "a trajectory that another one refers to");
        }
        file
    }

    /// Reports what the agent's total has beyond its steps, and returns all that it has used.
    fn finish(&self, agent: Agent, out: &mut Sink<'_>) -> Counts {
        let all = agent.own.plus(agent.of_subagents);
        let Some(Total { counts: total, emitter, dialect, model }) = agent.total else {
            return all;
        };
        // The format leaves open whether the total includes the tokens of subagents.
        let covered = if total.tokens() < all.tokens() { agent.own } else { all };
        let mut rest = total.beyond(covered);
        rest.usd = total.beyond(all).usd;
        out.enter(self.session, agent.id.as_deref());
        if rest.tokens() > Some(0) {
            let report = UsageReport::new(dialect.lanes(rest), "final_metrics").model(model);
            emitter.emit(report, None, out);
        }
        match Amount::new(rest.usd).filter(|_| rest.usd >= LEAST_USD) {
            Some(usd) => emitter.emit(CostReport::new(usd, "final_metrics"), None, out),
            None => rest.usd = 0.0,
        }
        let as_written = |counts: Counts| {
            Usage::new().input(counts.prompt).output(counts.completion).cache_read(counts.cached)
        };
        let sum = StatedSum::new(emitter.key, "final_metrics", as_written(total));
        out.stated_sum(emitter.at, sum.counted(Some(as_written(agent.own))));
        all.plus(rest)
    }
}

/// The steps that can be read. The others are reported.
fn parse_steps<'a>(
    trajectory: &Trajectory<'a>,
    part: &Part<'_>,
    out: &mut Sink<'_>,
) -> Vec<(At, Raw<'a>, Step<'a>)> {
    let mut steps = Vec::new();
    for (index, &json) in trajectory.steps.iter().enumerate() {
        let at = out.part(part.at, format!("{}/steps/{index}", part.pointer));
        match out.parse(at, "steps", json) {
            Ok(step) => steps.push((at, json, step)),
            Err(error) => out.reject(at, &error),
        }
    }
    steps
}

fn meta<'m>(
    trajectory: &'m Trajectory<'_>,
    extra: &'m AgentExtra<'_>,
    name: Option<&'m str>,
    agent: &'m Agent,
) -> SessionMeta<'m> {
    let version = trajectory.schema_version.as_deref().and_then(|it| it.strip_prefix("ATIF-v"));
    SessionMeta::new()
        .harness_version(version)
        .workspaces(extra.cwd.iter().chain(extra.cwds.iter().flatten()))
        .branch(extra.git_branches.iter().flatten().last())
        .agent_type(extra.agent_type.as_deref().or(name))
        .parent_agent_id(agent.parent.as_deref())
        .parent_call_id(agent.parent_call.as_deref())
}
