//! The layout of a conversation's folder, `brain/<id>`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Entry, Key, Peek, Timestamp, json, walk};

use crate::message;
use crate::record::{Kind, Step};

const LOGS: &str = ".system_generated/logs";
const SUBAGENTS: &str = ".system_generated/subagents";
const FULL: &str = "transcript_full.jsonl";
const SHORT: &str = "transcript.jsonl";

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

    fn log(&self, name: &str) -> Option<PathBuf> {
        Some(self.0.join(LOGS).join(name)).filter(|path| !is_absent(path))
    }

    /// Where newer builds keep a note on each subagent.
    pub fn notes(&self) -> PathBuf {
        self.0.join(SUBAGENTS)
    }

    /// The ids of the subagents that have a note.
    pub fn noted_children(&self) -> Vec<String> {
        walk(&self.notes(), 1).entries.iter().filter_map(noted_child).map(str::to_owned).collect()
    }

    /// The first step of the conversation, which the full transcript may lack.
    pub fn opening(&self) -> Option<Opening> {
        match self.full().and_then(|file| Opening::read(&file)) {
            Some(full) if full.is_step_zero => Some(full),
            full => self.short().and_then(|file| Opening::read(&file)).or(full),
        }
    }
}

/// The id of the subagent that `note` is about.
pub(crate) fn noted_child(note: &Entry) -> Option<&str> {
    note.name().strip_suffix(".json")
}

/// A broken link, or a path in a folder that cannot be searched, counts as present, so that reading
/// reports it.
fn is_absent(path: &Path) -> bool {
    let error = path.symlink_metadata().err().map(|error| error.kind());
    matches!(error, Some(ErrorKind::NotFound | ErrorKind::NotADirectory))
}

/// The first undamaged step of a transcript.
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
    pub fn read(file: &Path) -> Option<Self> {
        Peek::open(file).sniff(|line| {
            let step: Step<'_> = json::parse(line).ok()?;
            // The key is enough. If its value is no number, reading reports that.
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
