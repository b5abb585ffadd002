//! The layout of a conversation's folder, `brain/<id>`.

use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Key, Peek, Timestamp, json, walk};

use crate::message;
use crate::record::{Kind, Step};

const LOGS: &str = ".system_generated/logs";
const SUBAGENTS: &str = ".system_generated/subagents";
const FULL: &str = "transcript_full.jsonl";
const SHORT: &str = "transcript.jsonl";
/// How many damaged or foreign lines may come before the first step.
const SNIFFED_LINES: usize = 200;

pub(crate) struct Folder(PathBuf);

impl Folder {
    pub fn new(brain: &Path, id: &str) -> Self {
        Self(brain.join(id))
    }

    /// The `brain` folder and the conversation's id, if `file` is a transcript in its place.
    pub fn around(file: &Path) -> Option<(&Path, &str)> {
        let is_transcript = [FULL, SHORT].iter().any(|name| file.ends_with(name));
        let folder = file.parent().filter(|logs| is_transcript && logs.ends_with(LOGS))?;
        let folder = folder.parent()?.parent()?;
        Some((folder.parent()?, folder.file_name()?.to_str()?))
    }

    /// The transcript with whole texts, if there is one.
    pub fn full(&self) -> Option<PathBuf> {
        self.log(FULL)
    }

    /// The transcript with long texts cut, if there is one.
    pub fn short(&self) -> Option<PathBuf> {
        self.log(SHORT)
    }

    pub fn transcript(&self) -> Option<PathBuf> {
        self.full().or_else(|| self.short())
    }

    /// A broken link counts too, so that reading accounts for it.
    fn log(&self, name: &str) -> Option<PathBuf> {
        Some(self.0.join(LOGS).join(name)).filter(|path| path.symlink_metadata().is_ok())
    }

    /// The ids of the subagents that newer builds note here, each with its note.
    pub fn noted_children(&self) -> Vec<(String, PathBuf)> {
        let notes = walk(&self.0.join(SUBAGENTS), 1).entries.into_iter();
        notes
            .filter_map(|note| Some((note.name().strip_suffix(".json")?.to_owned(), note.path)))
            .collect()
    }

    /// The first step of the conversation, which the full transcript may lack.
    pub fn opening(&self) -> Option<Opening> {
        let of = |file: Option<PathBuf>| Opening::of(&file?);
        match of(self.full()) {
            Some(full) if full.is_step_zero => Some(full),
            full => of(self.short()).or(full),
        }
    }
}

/// The first sound step of a transcript.
pub(crate) struct Opening {
    pub identity: Key,
    pub time: Option<Timestamp>,
    /// The conversation whose message is step 0.
    pub sender: Option<String>,
    /// Tells the conversation from others that began in the same second.
    pub fingerprint: Key,
    is_step_zero: bool,
}

impl Opening {
    pub fn of(file: &Path) -> Option<Self> {
        Peek::open(file).find_line(SNIFFED_LINES, |line| {
            let step: Step<'_> = json::parse(line).ok()?;
            // A retyped number is drift, which reading names. The file is still a transcript.
            json::find(line, &["step_index"])?;
            let is_step_zero = step.step_index == Some(0);
            let head = message::head(&step);
            let is_task = is_step_zero && step.kind() == Kind::Mail && step.is_from("SYSTEM");
            Some(Self {
                identity: step.identity(),
                time: step.created_at,
                sender: message::sender(&head).filter(|_| is_task).map(str::to_owned),
                fingerprint: step.identity().and(&head),
                is_step_zero,
            })
        })
    }
}
