//! How a tool call ended. No output has an error flag, so this reads what Codex puts at its start.

mod header;

use harnesslens_adapter_api::Text;
use harnesslens_adapter_api::event::Status;
use harnesslens_adapter_api::json::{self, Raw};

pub(crate) use self::header::headers_in;
use crate::record::{Content, Report};

/// Holds the longest header, and the members that precede `output` in a printed result.
const HEAD_BYTES: usize = 256;

/// How Codex begins the output of a call that threw, was stopped or could not run.
const FAILURES: [&str; 22] = [
    "Command blocked by PreToolUse hook",
    "Script failed",
    "This action was rejected",
    "Tool call blocked by PreToolUse hook",
    "aborted by user",
    "apply_patch verification failed",
    "approval policy is",
    "collab spawn failed",
    "exec command rejected",
    "exec_command failed",
    "execution error",
    "failed in sandbox",
    "failed to parse function arguments",
    "patch rejected",
    "rejected by user",
    "request_permissions was cancelled",
    "request_user_input was cancelled",
    "tool call error",
    "unable to locate image",
    "unsupported call",
    "unsupported custom tool call",
    "write_stdin failed",
];

/// What Codex gives as an MCP tool's answer when it did not call the tool.
const MCP_REFUSALS: [&str; 4] = [
    "MCP tool call blocked",
    "MCP tool call requires approval",
    "user cancelled MCP tool call",
    "user rejected MCP tool call",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Outcome {
    pub status: Status,
    pub exit_code: Option<i64>,
}

/// What an output says of its call.
pub(crate) enum Verdict {
    Ended(Outcome),
    /// A script ran to its end, which it does even if a command in it failed. `printed` sums up
    /// the results of commands that it printed whole, and `count` says how many those are.
    ScriptCompleted {
        printed: Outcome,
        count: usize,
    },
    Silent,
}

impl Outcome {
    pub const OK: Self = Self { status: Status::Ok, exit_code: None };
    pub const FAILED: Self = Self { status: Status::Failed, exit_code: None };
    pub const UNOBSERVED: Self = Self { status: Status::Unobserved, exit_code: None };

    fn exit(code: i64) -> Self {
        Self { exit_code: Some(code), ..if code == 0 { Self::OK } else { Self::FAILED } }
    }

    pub fn from_status(word: &str) -> Self {
        match word {
            "completed" => Self::OK,
            "failed" | "declined" | "interrupted" | "cancelled" => Self::FAILED,
            _ => Self::UNOBSERVED,
        }
    }

    pub fn from_report(report: &Report<'_>) -> Self {
        if let Some(code) = report.exit_code {
            return Self::exit(code);
        }
        if let Some(success) = report.success {
            return Self::from_success(success);
        }
        if let Some(word) = report.status.and_then(|status| status.get_str(&[])) {
            return Self::from_status(&word);
        }
        report.result.and_then(mcp_success).map_or(Self::UNOBSERVED, Self::from_success)
    }

    fn from_success(success: bool) -> Self {
        if success { Self::OK } else { Self::FAILED }
    }

    /// The outcome of two steps together: the first failure, or else the last that is known.
    pub fn and(self, next: Self) -> Self {
        if self.status == Status::Failed || next == Self::UNOBSERVED { self } else { next }
    }
}

impl Verdict {
    /// `quoted_headers` is what [`headers_in`] gives for the call's command.
    pub fn from_output(output: &Content<'_>, quoted_headers: usize) -> Self {
        let mut parts = output.parts();
        let Some(first) = parts.next() else { return Self::Silent };
        let head = first.head(HEAD_BYTES);
        if head.starts_with("Command: ") {
            return Self::from_exit(header::exit_after_command(&first.decode(), quoted_headers));
        }
        let (header, body) = head.split_once("Output:\n").unwrap_or((&head, ""));
        if header.starts_with("Script completed") {
            let rest = parts.filter(|part| part.starts_with("{"));
            let rest = rest.filter_map(|part| printed_exit(&part.head(HEAD_BYTES)));
            let mut printed = Outcome::UNOBSERVED;
            let mut count = 0;
            for outcome in printed_exit(body).into_iter().chain(rest) {
                printed = printed.and(outcome);
                count += 1;
            }
            return Self::ScriptCompleted { printed, count };
        }
        if is_failure(header) {
            return Self::Ended(Outcome::FAILED);
        }
        let code = if header.starts_with('{') { wrapped_exit(first) } else { header::exit(header) };
        if code.is_none() && is_mcp_refusal(&head, parts.next()) {
            return Self::Ended(Outcome::FAILED);
        }
        Self::from_exit(code)
    }

    fn from_exit(code: Option<i64>) -> Self {
        code.map_or(Self::Silent, |code| Self::Ended(Outcome::exit(code)))
    }
}

fn is_failure(header: &str) -> bool {
    // A stopped shell command has its wall time first.
    let timed = header.strip_prefix("Wall time").and_then(|rest| rest.split_once('\n'));
    // A rule that forbids a command quotes it first.
    let is_forbidden = header.starts_with('`') && header.contains("` rejected: ");
    header == "aborted"
        || is_forbidden
        || timed.is_some_and(|(_, rest)| rest.starts_with("aborted by user"))
        || FAILURES.iter().any(|failure| header.starts_with(failure))
}

/// The answer may follow the wall time, and is text, a further block or a list of blocks as JSON.
fn is_mcp_refusal(head: &str, next_block: Option<&Text<'_>>) -> bool {
    let timed = head.strip_prefix("Wall time").and_then(|rest| rest.split_once("\nOutput:"));
    let answer = match (timed.map_or(head, |(_, answer)| answer.trim_start()), next_block) {
        ("", Some(block)) => block.head(HEAD_BYTES),
        (answer, _) => answer.into(),
    };
    let listed = answer.strip_prefix('[').and_then(|block| json::find_str(block, &["text"]));
    let answer = listed.as_deref().unwrap_or(&answer);
    MCP_REFUSALS.iter().any(|refusal| answer.starts_with(refusal))
}

/// Older releases wrap an output as `{"output": ..., "metadata": {"exit_code": ...}}`.
fn wrapped_exit(output: &Text<'_>) -> Option<i64> {
    json::find(&output.decode(), &["metadata", "exit_code"])?.as_str().parse().ok()
}

fn printed_exit(text: &str) -> Option<Outcome> {
    // Any JSON file that a script prints could have an `exit_code`.
    json::find(text, &["wall_time_seconds"])?;
    json::find(text, &["exit_code"])?.as_str().parse().ok().map(Outcome::exit)
}

fn mcp_success(result: Raw<'_>) -> Option<bool> {
    if result.get(&["Ok"]).is_some() {
        let is_error = result.get(&["Ok", "isError"]).is_some_and(|flag| flag.as_str() == "true");
        return Some(!is_error);
    }
    result.get(&["Err"]).map(|_| false)
}
