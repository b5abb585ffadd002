//! A session for the terminal.

use std::io;

use foldhash::HashMap;
use harnesslens_core::analysis::timeline::{StepKind, Timeline, Tool};
use harnesslens_core::analysis::{SessionSummary, Time};
use harnesslens_core::privacy::Excerpt;
use harnesslens_core::select::Zone;
use jiff::civil::Date;

use super::answers::Answers;
use super::describe::{self, Description};
use crate::output::table::shortened;
use crate::output::units::{self, or_dash};
use crate::output::{Out, printable, totals};

/// Subagents below this depth are printed after their parent, and not inside it.
const MAX_NESTING: usize = 4;
const MAX_LINE_WIDTH: usize = 100;
const MIN_LABEL_WIDTH: usize = 6;

pub fn print(session: &SessionSummary, answers: &Answers<'_>, out: &mut Out) -> io::Result<()> {
    print_header(session, out)?;
    out.line("")?;
    totals::print(&session.totals, answers.zone, out)?;
    answers.print(out)?;
    TimelinePrinter::new(answers.timelines, answers.workspace, answers.zone, out).print_all()
}

pub fn print_left_out(steps: u64, out: &mut Out) -> io::Result<()> {
    if steps == 0 {
        return Ok(());
    }
    let notice = format!(
        "The timeline and the jumps leave out {}, which the totals include. \
         --max-steps 0 keeps every step, and `harnesslens events` lists every event.",
        units::counted(steps, "step"),
    );
    out.line("")?;
    out.paragraph("", &notice)
}

pub fn print_resume_command(command: Option<&str>, out: &mut Out) -> io::Result<()> {
    let Some(command) = command else { return Ok(()) };
    out.line("")?;
    out.heading("To resume it")?;
    out.line(format_args!("  {command}"))
}

fn print_header(session: &SessionSummary, out: &mut Out) -> io::Result<()> {
    out.heading(format_args!("Session {}", session.session_id))?;
    let release = session.harness_version.as_deref().unwrap_or_default();
    let branch = session.branch.as_ref().map(|branch| format!(" on {branch}")).unwrap_or_default();
    let models = if session.models.is_empty() { "-".into() } else { session.models.join(", ") };
    let mut fields = vec![
        ("Harness", format!("{} {release}", session.harness)),
        ("Workspace", or_dash(session.workspace.as_deref()) + &branch),
        ("Models", models),
    ];
    if let Some(title) = &session.title {
        fields.insert(0, ("Title", title.clone()));
    }
    if let Some(parent) = &session.parent_session_id {
        fields.push(("Forked from", parent.to_string()));
    }
    if session.cut_by_window {
        fields.push(("Shown", "only the part that is inside --since and --until".into()));
    }
    for (name, value) in fields {
        out.paragraph(&format!("{name:14}"), &value)?;
    }
    Ok(())
}

struct TimelinePrinter<'a> {
    /// In their order. One is taken out when it is printed.
    waiting: Vec<Option<&'a Timeline>>,
    /// Indexes into `waiting`, by the agent and the call that started them.
    children: HashMap<(Option<&'a str>, &'a str), Vec<usize>>,
    workspace: Option<&'a str>,
    zone: &'a Zone,
    /// The date that was printed last.
    day: Option<Date>,
    out: &'a mut Out,
}

impl<'a> TimelinePrinter<'a> {
    fn new(
        timelines: &'a [Timeline],
        workspace: Option<&'a str>,
        zone: &'a Zone,
        out: &'a mut Out,
    ) -> Self {
        let mut children: HashMap<_, Vec<usize>> = HashMap::default();
        for (index, timeline) in timelines.iter().enumerate() {
            if let Some(call) = timeline.parent_call() {
                children.entry(call).or_default().push(index);
            }
        }
        let waiting = timelines.iter().map(Some).collect();
        Self { waiting, children, workspace, zone, day: None, out }
    }

    fn print_all(mut self) -> io::Result<()> {
        for index in 0..self.waiting.len() {
            let Some(timeline) = self.waiting[index].take() else { continue };
            self.out.line("")?;
            self.out.heading(subagent_title(timeline).unwrap_or_else(|| "Timeline".into()))?;
            self.timeline(timeline, 0)?;
        }
        Ok(())
    }

    fn timeline(&mut self, timeline: &'a Timeline, depth: usize) -> io::Result<()> {
        for step in &timeline.steps {
            let Some(description) = describe::step(step, self.workspace) else { continue };
            self.line(step.timestamp, depth, &description)?;
            let StepKind::Tool(tool) = &step.kind else {
                self.quote(step.text.as_deref(), depth)?;
                continue;
            };
            self.quote(tool.command.as_deref().or(step.text.as_deref()), depth)?;
            if depth < MAX_NESTING {
                for child in self.take_children(timeline, tool) {
                    let title = subagent_title(child).unwrap_or_default();
                    self.line(None, depth + 1, &Description::new(title, ""))?;
                    self.timeline(child, depth + 1)?;
                }
            }
            self.quote(tool.result_text.as_deref(), depth)?;
        }
        Ok(())
    }

    /// Takes the waiting timelines of the subagents that `parent` started with `call`.
    fn take_children(&mut self, parent: &'a Timeline, call: &'a Tool) -> Vec<&'a Timeline> {
        let Some(call_id) = call.call_id.as_deref() else { return Vec::new() };
        let children = self.children.remove(&(parent.agent_id.as_deref(), call_id));
        children.into_iter().flatten().filter_map(|index| self.waiting[index].take()).collect()
    }

    fn line(
        &mut self,
        time: Option<Time>,
        depth: usize,
        description: &Description,
    ) -> io::Result<()> {
        let mut clock = String::new();
        if let Some(Time(time)) = time {
            let time = self.zone.civil(time);
            if self.day != Some(time.date()) {
                self.day = Some(time.date());
                self.out.line(time.date())?;
            }
            clock = time.strftime("%T").to_string();
        }
        let Description { label, figures } = description;
        let lead = format!("{clock:8}  {}", "  | ".repeat(depth));
        let width = self.out.width.min(MAX_LINE_WIDTH);
        let room = width.saturating_sub(lead.len() + figures.len() + 2).max(MIN_LABEL_WIDTH);
        let mut label = printable(label);
        if self.out.fits_tables {
            label = shortened(&label, room).into();
        }
        self.out.line(format_args!("{lead}{label:room$}  {figures}"))
    }

    fn quote(&mut self, excerpt: Option<&Excerpt>, depth: usize) -> io::Result<()> {
        let Some(excerpt) = excerpt else { return Ok(()) };
        let lead = format!("{:10}{}    > ", "", "  | ".repeat(depth));
        for line in excerpt.value().lines() {
            self.out.quotation(&lead, &line.replace('\t', "    "))?;
        }
        if excerpt.is_cut() {
            self.out.quotation(&lead, "[cut]")?;
        }
        Ok(())
    }
}

/// `None` for the main agent.
fn subagent_title(timeline: &Timeline) -> Option<String> {
    let id = timeline.agent_id.as_ref()?;
    Some(match &timeline.agent_type {
        Some(agent_type) => format!("Subagent {id} ({agent_type})"),
        None => format!("Subagent {id}"),
    })
}
