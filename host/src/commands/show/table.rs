//! A session for the terminal.

use std::io;

use harnesslens_adapter_api::event::{Origin, Purpose};
use harnesslens_core::analysis::timeline::{Jump, Response, Step, StepKind, Timeline, Tool};
use harnesslens_core::analysis::{SessionSummary, Time};
use harnesslens_core::privacy::Excerpt;
use harnesslens_core::select::Zone;
use jiff::civil::Date;

use crate::output::table::Column::{Figure, Name, Whole};
use crate::output::table::{Table, cells, shortened};
use crate::output::units::{self, exact, or_dash};
use crate::output::{Out, name_of, printable, totals};

/// Subagents below this depth are printed after their parent, and not inside it.
const MAX_NESTING: usize = 4;

pub fn print(
    session: &SessionSummary,
    timelines: &[Timeline],
    jumps: &[Jump],
    zone: &Zone,
    out: &mut Out,
) -> io::Result<()> {
    out.heading(format_args!("Session {}", session.session_id))?;
    let release = session.harness_version.as_deref().unwrap_or_default();
    let branch = session.branch.as_ref().map(|branch| format!(" on {branch}")).unwrap_or_default();
    for (name, value) in [
        ("Harness", Some(format!("{} {release}", session.harness))),
        ("Workspace", Some(or_dash(session.workspace.as_deref()) + &branch)),
        ("Models", Some(or_dash((!session.models.is_empty()).then(|| session.models.join(", "))))),
        ("Forked from", session.parent_session_id.as_deref().map(str::to_owned)),
    ] {
        value.map_or(Ok(()), |value| out.paragraph(&format!("{name:14}"), &value))?;
    }
    out.line("")?;
    totals::print(&session.totals, zone, out)?;

    let (waiting, workspace) = (timelines.iter().collect(), session.workspace.as_deref());
    let mut printer = Printer { waiting, workspace, zone, day: None, out };
    while !printer.waiting.is_empty() {
        let timeline = printer.waiting.remove(0);
        printer.out.line("")?;
        printer.out.heading(title(timeline).unwrap_or_else(|| "Timeline".into()))?;
        printer.timeline(timeline, 0)?;
    }
    printer.jumps(jumps)
}

fn title(timeline: &Timeline) -> Option<String> {
    let kind = timeline.agent_type.as_ref().map(|kind| format!(" ({kind})")).unwrap_or_default();
    timeline.agent_id.as_ref().map(|id| format!("Subagent {id}{kind}"))
}

struct Printer<'a> {
    /// The timelines that are yet to be printed.
    waiting: Vec<&'a Timeline>,
    workspace: Option<&'a str>,
    zone: &'a Zone,
    day: Option<Date>,
    out: &'a mut Out,
}

impl Printer<'_> {
    fn timeline(&mut self, timeline: &Timeline, depth: usize) -> io::Result<()> {
        for step in &timeline.steps {
            let Some((what, figures)) = self.describe(step) else { continue };
            self.line(step.timestamp, depth, &what, &figures)?;
            let StepKind::Tool(tool) = &step.kind else {
                self.quote(step.text.as_ref(), depth)?;
                continue;
            };
            self.quote(tool.command.as_ref().or(step.text.as_ref()), depth)?;
            let started_here = |child: &mut &Timeline| {
                let origin = (&child.parent_agent_id, child.parent_call_id.as_deref());
                depth < MAX_NESTING
                    && origin.1.is_some()
                    && origin == (&timeline.agent_id, tool.call_id.as_deref())
            };
            for child in self.waiting.extract_if(.., started_here).collect::<Vec<_>>() {
                self.line(None, depth + 1, &title(child).unwrap_or_default(), "")?;
                self.timeline(child, depth + 1)?;
            }
            self.quote(tool.result_text.as_ref(), depth)?;
        }
        Ok(())
    }

    /// What a step is, and its figures. Steps that are only text appear only with their text.
    fn describe(&self, step: &Step) -> Option<(String, String)> {
        let size = step.size.map(units::bytes).unwrap_or_default();
        let with_text = |what: String| step.text.as_ref().map(|_| (what, size.clone()));
        match &step.kind {
            StepKind::UserMessage { origin: Origin::Human } => Some(("Prompt".into(), size)),
            StepKind::UserMessage { origin } => {
                Some((format!("Message from the {}", name_of(origin)), size))
            }
            StepKind::System { queued_prompt: true, .. } => {
                Some(("Prompt, sent in mid-turn".into(), size))
            }
            StepKind::System { subtype, .. } => with_text(format!("System: {subtype}")),
            StepKind::AssistantMessage => with_text("  Answer".into()),
            StepKind::Thinking => with_text("  Thinking".into()),
            StepKind::ModelResponse(response) => Some(describe_response(response)),
            StepKind::UsageReport { model, usage } => Some((
                format!("Usage reported for {}", model.as_deref().unwrap_or("the session")),
                format!("{} tokens", or_dash(usage.total().map(exact))),
            )),
            StepKind::Tool(tool) => Some(self.describe_tool(tool)),
            StepKind::Compaction { trigger, tokens_before, tokens_after } => Some((
                format!(
                    "Compaction{}",
                    trigger.as_ref().map(|by| format!(" ({by})")).unwrap_or_default()
                ),
                match (tokens_before.map(exact), tokens_after.map(exact)) {
                    (None, None) => String::new(),
                    (before, after) => format!("context {} to {}", or_dash(before), or_dash(after)),
                },
            )),
            StepKind::Unknown { native_type } => {
                Some((format!("Unknown record: {native_type}"), String::new()))
            }
        }
    }

    fn describe_tool(&self, tool: &Tool) -> (String, String) {
        let outcome = match (tool.exit_code, tool.status_code) {
            _ if !tool.answered => Some("no result".to_owned()),
            _ if !tool.failed() => None,
            (Some(code), _) => Some(format!("FAILED, exit {code}")),
            (_, Some(code)) => Some(format!("FAILED, HTTP {code}")),
            _ => Some("FAILED".into()),
        };
        let figures =
            [outcome, tool.duration_ms.map(units::duration), tool.result_size.map(units::bytes)];
        let indent = if tool.nested { "    " } else { "  " };
        let name = self.tool_name(tool.tool_name.as_deref(), tool.file_path.as_deref());
        (format!("{indent}{name}"), figures.into_iter().flatten().collect::<Vec<_>>().join("  "))
    }

    fn tool_name(&self, name: Option<&str>, file: Option<&str>) -> String {
        let relative =
            file.zip(self.workspace).and_then(|(file, workspace)| file.strip_prefix(workspace));
        let file = relative.and_then(|file| file.strip_prefix(['/', '\\'])).or(file);
        [Some(name.unwrap_or("(result of no call)")), file]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn line(
        &mut self,
        time: Option<Time>,
        depth: usize,
        what: &str,
        figures: &str,
    ) -> io::Result<()> {
        let time = time.map(|Time(time)| self.zone.civil(time));
        if let Some(day) =
            time.map(|time| time.date()).filter(|&day| self.day.replace(day) != Some(day))
        {
            self.out.line(day)?;
        }
        let clock = time.map(|time| time.strftime("%T").to_string()).unwrap_or_default();
        let lead = format!("{clock:8}  {}", "  | ".repeat(depth));
        let room = self.out.width.min(100).saturating_sub(lead.len() + figures.len() + 2).max(6);
        let what = shortened(&printable(what), room);
        self.out.line(format_args!("{lead}{what:room$}  {figures}"))
    }

    fn quote(&mut self, excerpt: Option<&Excerpt>, depth: usize) -> io::Result<()> {
        let Some(excerpt) = excerpt else { return Ok(()) };
        let lead = format!("{:10}{}    > ", "", "  | ".repeat(depth));
        let mut lines = excerpt.value().lines().chain(excerpt.is_cut().then_some("[cut]"));
        lines.try_for_each(|line| self.out.quotation(&lead, &line.replace('\t', "    ")))
    }

    fn jumps(&mut self, jumps: &[Jump]) -> io::Result<()> {
        if jumps.is_empty() {
            return Ok(());
        }
        let mut table = Table::new([
            ("Time", Whole),
            ("Growth", Figure),
            ("Context", Figure),
            ("Results just before", Name),
        ]);
        for jump in jumps {
            let results = jump.preceding_results.iter().map(|result| {
                let name = self.tool_name(result.tool_name.as_deref(), result.file_path.as_deref());
                format!("{name} ({})", or_dash(result.size.map(units::bytes)))
            });
            let results: Vec<_> = results.collect();
            let agent = if jump.agent_id.is_some() { "in a subagent: " } else { "" };
            table.row(cells![
                or_dash(jump.timestamp.map(|Time(time)| self.zone.civil(time).strftime("%T"))),
                format!("+{}", exact(jump.context_delta.unsigned_abs())),
                jump.context_tokens,
                format!(
                    "{agent}{}",
                    if results.is_empty() { "none".into() } else { results.join(", ") }
                ),
            ]);
        }
        self.out.line("")?;
        self.out.heading("Largest context jumps")?;
        table.print(self.out)
    }
}

fn describe_response(response: &Response) -> (String, String) {
    let role = match response.purpose {
        None => "",
        Some(Purpose::Compaction) => ", to compact",
        Some(_) => ", a side call",
    };
    let what = format!("{}{role}", response.model.as_deref().unwrap_or("Model call"));
    if response.usage.total().is_none() {
        return (what, "usage not recorded".into());
    }
    let delta =
        response.context_delta.map(|delta| match (exact(delta.unsigned_abs()), delta < 0) {
            (change, true) if !response.after_compaction => format!(" (-{change}, unexplained)"),
            (change, true) => format!(" (-{change})"),
            (change, false) => format!(" (+{change})"),
        });
    let [context, output] =
        [response.context_tokens, response.usage.output].map(|count| or_dash(count.map(exact)));
    (what, format!("context {context}{}  out {output}", delta.unwrap_or_default()))
}
