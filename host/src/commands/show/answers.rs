//! What people ask first of a session: what the tokens went on, and what went wrong.

use std::cmp::Reverse;
use std::io;

use harnesslens_core::analysis::timeline::{Jump, Landmark, Step, StepKind, Timeline};
use harnesslens_core::analysis::{Stats, Time};
use harnesslens_core::select::Zone;

use super::describe;
use crate::output::Out;
use crate::output::table::Column::{Figure, Name, Whole};
use crate::output::table::{Table, cells};
use crate::output::units::{self, counted, exact, or_dash, rounded};

/// How many of each kind are listed. The timeline has them all.
const MOST_LISTED: usize = 5;
const MOST_TOOLS: usize = 3;
const LONG_PAUSE_MS: u64 = 60_000;

pub struct Answers<'a> {
    pub stats: &'a Stats,
    pub timelines: &'a [Timeline],
    pub jumps: &'a [Jump],
    pub workspace: Option<&'a str>,
    pub zone: &'a Zone,
}

impl Answers<'_> {
    pub fn print(&self, out: &mut Out) -> io::Result<()> {
        section("What the tokens went on", self.tokens(), out)?;
        self.print_jumps(out)?;
        section("Lost caches", self.cache_losses(), out)?;
        section("Failures", self.failures(), out)?;
        section("Compactions", self.compactions(), out)
    }

    fn tokens(&self) -> Vec<String> {
        let usage = self.stats.totals.counts.usage;
        let mut lines = Vec::new();
        match usage.total() {
            Some(total @ 1..) => {
                let contexts = self.contexts();
                let sent = contexts.iter().copied().fold(0, u64::saturating_add);
                lines.extend(self.headline(contexts.len() as u64, sent, total));
                let output = usage.output.map(|output| share(output, total));
                lines.extend(output.map(|share| format!("The model's output is {share}.")));
                let rest = total.saturating_sub(sent).saturating_sub(usage.output.unwrap_or(0));
                if rest > 0 {
                    lines.push(format!(
                        "Input of side calls, and of calls without a known context, is {}.",
                        share(rest, total)
                    ));
                }
                let subagents = self.stats.agents.iter().filter(|agent| agent.agent_id.is_some());
                let delegated: u64 = subagents.filter_map(|agent| agent.usage.total()).sum();
                if delegated > 0 {
                    lines.push(format!("Subagents used {} of all.", share(delegated, total)));
                }
            }
            _ => lines.push("Usage is not recorded.".into()),
        }
        lines.extend(self.largest_tools());
        lines
    }

    fn contexts(&self) -> Vec<u64> {
        let calls = self.timelines.iter().flat_map(Timeline::conversation);
        calls.filter_map(|(_, call)| call.context_tokens).collect()
    }

    /// Of the `calls` whose contexts are known, and add up to `sent`.
    fn headline(&self, calls: u64, sent: u64, total: u64) -> Option<String> {
        let mean = sent.checked_div(calls)?;
        let which = match self.stats.totals.counts.model_calls {
            Some(all) if all > calls => format!("{} of {}", exact(calls), counted(all, "call")),
            _ => counted(calls, "call"),
        };
        Some(format!(
            "{which} sent {} of context on average, which is {} of the tokens. Each call sends the \
             whole context again.",
            rounded(mean),
            share(sent, total),
        ))
    }

    fn largest_tools(&self) -> Option<String> {
        let mut tools: Vec<_> = self.stats.tools.iter().collect();
        tools.sort_by_key(|tool| Reverse(tool.tool_result_bytes));
        let mut named = Vec::new();
        for tool in tools.into_iter().take(MOST_TOOLS) {
            if let (Some(name), Some(bytes @ 1..)) = (&tool.tool_name, tool.tool_result_bytes) {
                named.push(format!("{name} ({})", units::bytes(bytes)));
            }
        }
        (!named.is_empty()).then(|| format!("The most results came from {}.", named.join(", ")))
    }

    fn print_jumps(&self, out: &mut Out) -> io::Result<()> {
        if self.jumps.is_empty() {
            return Ok(());
        }
        let mut table = Table::new([
            ("Time", Whole),
            ("Growth", Figure),
            ("Context", Figure),
            ("Just before", Name),
        ]);
        for jump in self.jumps {
            table.row(cells![
                self.clock(jump.timestamp),
                format!("+{}", exact(jump.context_delta.unsigned_abs())),
                jump.context_tokens,
                describe::before_jump(jump, self.workspace),
            ]);
        }
        out.line("")?;
        out.heading("Largest context jumps")?;
        table.print(out)
    }

    /// The largest first.
    fn cache_losses(&self) -> Vec<String> {
        let mut losses = Vec::new();
        for timeline in self.timelines {
            for (step, landmark) in timeline.landmarks() {
                if let Landmark::CacheLoss { tokens, .. } = landmark {
                    losses.push((tokens, timeline, &timeline.steps[step], landmark));
                }
            }
        }
        losses.sort_by_key(|(tokens, ..)| Reverse(*tokens));
        let totals = &self.stats.totals;
        let none = match totals.counts.usage.cache_read.filter(|_| totals.peak_context.is_some()) {
            None => "The use of the cache is not recorded for each call.",
            Some(0) => "No call read from a cache.",
            Some(_) => "No call lost the cache.",
        };
        let lines = losses
            .iter()
            .map(|(_, timeline, step, loss)| self.at(timeline, step, &cache_loss(loss)));
        listed(lines, losses.len(), none)
    }

    fn failures(&self) -> Vec<String> {
        self.steps(
            "No failure is recorded.",
            |kind| matches!(kind, StepKind::Tool(tool) if tool.failed() && !tool.nested),
        )
    }

    fn compactions(&self) -> Vec<String> {
        self.steps("No compaction is recorded.", |kind| matches!(kind, StepKind::Compaction(_)))
    }

    /// The first steps that are `wanted`, in the timeline's own words.
    fn steps(&self, none: &str, wanted: fn(&StepKind) -> bool) -> Vec<String> {
        let mut steps = Vec::new();
        for timeline in self.timelines {
            steps.extend(
                timeline.steps.iter().filter(|it| wanted(&it.kind)).map(|it| (timeline, it)),
            );
        }
        steps.sort_by_key(|(_, step)| step.timestamp);
        let lines = steps.iter().filter_map(|(timeline, step)| {
            let described = describe::step(step, self.workspace)?;
            let what = format!("{}  {}", described.label.trim_start(), described.figures);
            Some(self.at(timeline, step, what.trim_end()))
        });
        listed(lines, steps.len(), none)
    }

    fn at(&self, timeline: &Timeline, step: &Step, what: &str) -> String {
        let agent = if timeline.agent_id.is_some() { ", in a subagent" } else { "" };
        format!("{}  {what}{agent}", self.clock(step.timestamp))
    }

    /// With the date, in a session of several days.
    fn clock(&self, time: Option<Time>) -> String {
        let day = |time: Option<Time>| time.map(|Time(time)| self.zone.civil(time).date());
        let is_one_day = day(self.stats.totals.first_event) == day(self.stats.totals.last_event);
        let format = if is_one_day { "%T" } else { "%m-%d %T" };
        or_dash(time.map(|Time(time)| self.zone.civil(time).strftime(format)))
    }
}

fn section(title: &str, lines: Vec<String>, out: &mut Out) -> io::Result<()> {
    out.line("")?;
    out.heading(title)?;
    lines.iter().try_for_each(|line| out.paragraph("  ", line))
}

/// The first of `count` lines, or the sentence `none`.
fn listed(lines: impl Iterator<Item = String>, count: usize, none: &str) -> Vec<String> {
    let mut lines: Vec<_> = lines.take(MOST_LISTED).collect();
    if count == 0 {
        lines.push(none.into());
    } else if count > MOST_LISTED {
        lines.push(format!("and {} more", exact((count - MOST_LISTED) as u64)));
    }
    lines
}

fn cache_loss(loss: &Landmark) -> String {
    let Landmark::CacheLoss { tokens, extra_usd, idle_ms, model_changed, after_compaction } = *loss
    else {
        return String::new();
    };
    let mut parts = vec![format!("{} tokens were sent again", exact(tokens))];
    parts.extend(extra_usd.map(|usd| format!("for {} more", units::dollars(usd))));
    if model_changed {
        parts.push("after a change of model".into());
    } else if after_compaction {
        parts.push("after a compaction".into());
    } else if let Some(idle @ LONG_PAUSE_MS..) = idle_ms {
        parts.push(format!("after a pause of {}", units::duration(idle)));
    }
    parts.join(", ")
}

fn share(part: u64, whole: u64) -> String {
    match part as f64 * 100.0 / whole as f64 {
        percent if part > 0 && percent < 1.0 => "under 1%".into(),
        percent if part < whole && percent > 99.0 => "over 99%".into(),
        percent => format!("{percent:.0}%"),
    }
}
