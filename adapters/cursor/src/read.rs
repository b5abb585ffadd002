//! Reads the files of one session, each in the form that it has.

use std::path::Path;

use harnesslens_adapter_api::{Sink, Source};

use crate::transcript::Session;
use crate::{discover, lines, text, workspace};

pub fn read(source: &Source, out: &mut Sink<'_>) {
    let id = discover::session_id(&source.path);
    let project = discover::project(&source.path);
    let workspace = project.and_then(|project| workspace::recorded(project, out));
    let mut session = Session::new(id, project.map(Path::to_owned), workspace);
    read_file(&source.path, &mut session, out);
    if let Some(folder) = discover::subagent_folder(&source.path) {
        for file in out.walk(&folder, 1).iter().filter(|file| discover::is_transcript(file)) {
            read_file(&file.path, &mut session, out);
        }
    }
}

fn read_file(file: &Path, session: &mut Session, out: &mut Sink<'_>) {
    let mut transcript = session.enter(discover::agent_id(file), out);
    if text::is_plain(file) {
        text::read(file, &mut transcript, out);
    } else {
        lines::read(file, &mut transcript, out);
    }
}
