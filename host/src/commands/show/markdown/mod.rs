//! A session as Markdown, to paste into a pull request.

mod blocks;

use std::io::{self, Write};

use harnesslens_adapter_api::event::{Origin, ToolKind};
use harnesslens_core::analysis::SessionSummary;
use harnesslens_core::analysis::timeline::{self, Step, StepKind, Timeline, Tool};
use harnesslens_core::privacy::Excerpt;
use harnesslens_core::select::Zone;

use self::blocks::{code, fenced, html, prose};
use super::describe;
use crate::output::units::{self, counted, exact, or_dash};
use crate::output::{Out, cost};

pub struct Page<'a> {
    pub session: &'a SessionSummary,
    pub zone: &'a Zone,
    /// The length at which each block is cut. 0 leaves it whole.
    pub max_chars: usize,
}

impl Page<'_> {
    pub fn print(&self, timelines: &[Timeline], left_out: u64, out: &mut Out) -> io::Result<()> {
        self.print_header(out)?;
        for timeline in timelines {
            if let Some(id) = &timeline.agent_id {
                let kind = timeline.agent_type.as_deref().map(|it| format!(" ({})", code(it)));
                writeln!(out, "\n## Subagent {}{}", code(id), kind.unwrap_or_default())?;
            }
            for step in &timeline.steps {
                self.print_step(step, out)?;
            }
        }
        if left_out > 0 {
            writeln!(out, "\n*Left out after this: {}.*", counted(left_out, "step"))?;
        }
        Ok(())
    }

    /// It names no folder, since the page is meant for others.
    fn print_header(&self, out: &mut Out) -> io::Result<()> {
        let session = self.session;
        let counts = &session.totals.counts;
        let partial = if session.totals.partial { " (partial)" } else { "" };
        let models: Vec<_> = session.models.iter().map(|model| code(model)).collect();
        writeln!(out, "# Session {}\n", code(&session.session_id))?;
        if let Some(title) = &session.title {
            writeln!(out, "- Title: {}", code(title))?;
        }
        let started = units::minute(session.started, self.zone);
        writeln!(out, "- Harness: {}, started {started} ({})", session.harness, self.zone.name())?;
        if session.cut_by_window {
            writeln!(out, "- Shown: only the part that is inside `--since` and `--until`")?;
        }
        if !models.is_empty() {
            writeln!(out, "- Models: {}", models.join(", "))?;
        }
        writeln!(out, "- Tokens{partial}: {}", or_dash(counts.usage.total().map(exact)))?;
        writeln!(out, "- Estimated cost{partial}: {}", cost::estimate(&counts.cost))?;
        let failed = exact(counts.failed_tool_calls);
        writeln!(out, "- Tool calls: {}, of which {failed} failed", exact(counts.tool_calls))
    }

    fn print_step(&self, step: &Step, out: &mut Out) -> io::Result<()> {
        let text = step.text.as_deref();
        match (&step.kind, text) {
            (StepKind::UserMessage { origin: Origin::Human }, _)
            | (StepKind::System { queued_prompt: true, .. }, _) => {
                self.print_message("Prompt", step, out)
            }
            (StepKind::UserMessage { origin: Origin::Agent }, Some(_)) => {
                self.print_message("Task", step, out)
            }
            (StepKind::AssistantMessage, _) if step.size > Some(0) => {
                self.print_message("Answer", step, out)
            }
            (StepKind::Thinking, Some(text)) if !text.value().is_empty() => {
                print_folded("Thinking", &[prose(&self.shown(text))], out)
            }
            (StepKind::Tool(tool), _) => self.print_tool(step, tool, out),
            (StepKind::Compaction(_), _) => writeln!(out, "\n*The context was compacted.*"),
            _ => Ok(()),
        }
    }

    fn print_message(&self, who: &str, step: &Step, out: &mut Out) -> io::Result<()> {
        match &step.text {
            Some(text) => write!(out, "\n**{who}**\n\n{}", prose(&self.shown(text))),
            None => {
                writeln!(out, "\n**{who}** ({}, not shown)", or_dash(step.size.map(units::bytes)))
            }
        }
    }

    fn print_tool(&self, step: &Step, tool: &Tool, out: &mut Out) -> io::Result<()> {
        let Some(described) = describe::step(step, self.session.workspace.as_deref()) else {
            return Ok(());
        };
        let mut blocks = Vec::new();
        let input = step.text.as_deref();
        let is_edit = tool.tool_kind == Some(ToolKind::Edit);
        if let Some(input) = input.filter(|_| is_edit)
            && let Some(diff) = timeline::diff(input.value())
        {
            blocks.push(fenced("diff", &self.cut(&diff, input.is_cut())));
        } else {
            blocks.extend(tool.command.as_ref().map(|command| fenced("sh", &self.shown(command))));
            // The text of an action that is no call of the model's is its output.
            let text = input.filter(|_| tool.command.is_none() || tool.nested);
            blocks.extend(text.map(|text| fenced("text", &self.shown(text))));
        }
        let result = tool.result_text.as_deref().filter(|result| !result.value().is_empty());
        blocks.extend(result.map(|result| fenced("text", &self.shown(result))));
        if blocks.is_empty() {
            blocks.push("Its input and output are not shown.\n".into());
        }
        let label = described.label.trim_start();
        let summary = match described.figures.as_str() {
            "" => label.to_owned(),
            figures => format!("{label} ({})", figures.replace("  ", ", ")),
        };
        print_folded(&summary, &blocks, out)
    }

    fn shown(&self, excerpt: &Excerpt) -> String {
        self.cut(excerpt.value(), excerpt.is_cut())
    }

    fn cut(&self, text: &str, was_cut: bool) -> String {
        let end = text.char_indices().nth(self.max_chars).filter(|_| self.max_chars > 0);
        match end {
            Some((end, _)) => format!("{}\n[cut]", &text[..end]),
            None if was_cut => format!("{text}\n[cut]"),
            None => text.to_owned(),
        }
    }
}

fn print_folded(summary: &str, blocks: &[String], out: &mut Out) -> io::Result<()> {
    writeln!(out, "\n<details>\n<summary>{}</summary>\n", html(summary))?;
    writeln!(out, "{}\n</details>", blocks.join("\n"))
}
