//! What the text of a result says: how the call ended, when, and which subagents it started.

use harnesslens_adapter_api::event::Status;
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Str, Text, Timestamp, path_in_url};

use crate::message;
use crate::record::Step;

/// The lines that begin a command's own output, which may quote a header.
const OUTPUT_MARKS: [&str; 3] = ["Output:", "output:", "Stdout:"];

/// How a step says that a call went, before it is known which tool was called.
#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    progress: Progress,
    exit_code: Option<i64>,
    pub time: Option<Timestamp>,
    pub duration_ms: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Running,
    Done,
    Failed,
    Unclear,
}

impl Outcome {
    pub fn from_result(step: &Step<'_>) -> Self {
        let head = message::head(step);
        let began = header_time(&head, "Created At:");
        let ended = header_time(&head, "Completed At:");
        let has_error = step.error.is_some_and(|error| !error.to_text().is_empty());
        let progress = match step.status.as_deref() {
            Some("ERROR" | "CANCELED") => Progress::Failed,
            _ if has_error => Progress::Failed,
            Some("RUNNING") => Progress::Running,
            Some("DONE") => Progress::Done,
            _ => Progress::Unclear,
        };
        Self {
            progress,
            // The header of a task that is still running describes it in the model's words.
            exit_code: step
                .exit_code
                .or_else(|| exit_code(&head))
                .filter(|_| progress != Progress::Running),
            time: ended.or(step.created_at),
            duration_ms: ended.zip(began).and_then(|(ended, began)| ended.since(began)),
        }
    }

    /// An error message that rejects a call, as opposed to one about quota or the network.
    pub fn from_rejection(step: &Step<'_>) -> Option<Self> {
        let error = step.error.map(Raw::to_text);
        let mut texts = step.content.iter().chain(&error);
        let rejects = texts.any(|text| text.decode().to_lowercase().contains("invalid tool call"));
        let failed = Self { progress: Progress::Failed, ..Self::unclear(step.created_at) };
        rejects.then_some(failed)
    }

    /// Mail in which a background task reports its end. It may send other mail before that.
    pub fn from_task(mail: &str, time: Option<Timestamp>) -> Option<Self> {
        let body = message::body(mail);
        let exit_code = exit_code(body);
        let first_line = body.lines().next().unwrap_or_default();
        let has_ended = first_line.contains(" with result:") || exit_code.is_some();
        let is_cancelled = first_line.contains("canceled with result:");
        let progress = if is_cancelled { Progress::Failed } else { Progress::Unclear };
        has_ended.then_some(Self { progress, exit_code, time, duration_ms: None })
    }

    pub fn unclear(time: Option<Timestamp>) -> Self {
        Self { progress: Progress::Unclear, exit_code: None, time, duration_ms: None }
    }

    pub fn is_running(&self) -> bool {
        self.progress == Progress::Running
    }

    /// The status and exit code of a command, whose step is `DONE` however it ended.
    pub fn command_status(&self) -> (Status, Option<i64>) {
        let status = match (self.progress, self.exit_code) {
            (Progress::Failed, _) => Status::Failed,
            (_, None) => Status::Unobserved,
            (_, Some(0)) => Status::Ok,
            (_, Some(_)) => Status::Failed,
        };
        (status, self.exit_code)
    }

    /// The status of any other call.
    pub fn status(&self) -> Status {
        match self.progress {
            Progress::Done => Status::Ok,
            Progress::Failed => Status::Failed,
            Progress::Running | Progress::Unclear => Status::Unobserved,
        }
    }
}

fn header_time(head: &str, label: &str) -> Option<Timestamp> {
    head.lines().take(2).find_map(|line| Timestamp::parse(line.strip_prefix(label)?.trim()))
}

fn exit_code(text: &str) -> Option<i64> {
    let end = OUTPUT_MARKS.iter().filter_map(|mark| text.find(mark)).min();
    text.get(..end.unwrap_or(text.len()))?.lines().find_map(|line| {
        let stated =
            line.split_once("failed with exit code:").or(line.split_once("exited with code"));
        match stated {
            Some((_, code)) => code.split_whitespace().next()?.trim_end_matches('.').parse().ok(),
            None => line.contains("command completed successfully").then_some(0),
        }
    })
}

/// A subagent, as the result of `invoke_subagent` describes it.
pub(crate) struct Child {
    pub id: String,
    pub workspaces: Vec<String>,
}

/// The children in a result, which has a JSON object for each amid its prose.
pub(crate) fn children(result: &Text<'_>) -> Vec<Child> {
    let text = result.decode();
    let objects =
        text.match_indices('{').filter_map(|(start, _)| json::find(text.get(start..)?, &[]));
    objects.filter_map(child).collect()
}

fn child(object: Raw<'_>) -> Option<Child> {
    let id = object.get_str(&["conversationId"])?.into();
    let urls = object.get(&["workspaceUris"]);
    let urls = urls.and_then(|urls| urls.parse::<Vec<Str<'_>>>().ok());
    Some(Child {
        id,
        workspaces: urls.iter().flatten().map(|url| path_in_url(url).into_owned()).collect(),
    })
}
