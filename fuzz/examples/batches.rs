//! Writes seeds for the `frames` target: each message that an adapter sends about a transcript, as
//! a batch of its own. Usage: `batches FOLDER HARNESS TRANSCRIPT...`

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs};

use harnesslens_adapter_api::Wants;
use harnesslens_adapter_api::wire::{Endpoint, Identify, Message, Read, Request};
use harnesslens_fuzz::Harness;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().collect();
    let [_, folder, id, transcripts @ ..] = &arguments[..] else {
        return Err("usage: batches FOLDER HARNESS TRANSCRIPT...".into());
    };
    let mut adapter = Harness::named(id).ok_or("no such harness")?.adapter;
    let mut wants = Wants::everything();
    wants.native = true;
    wants.retractions = true;

    let mut batches = Vec::new();
    let mut sources = Vec::new();
    for transcript in transcripts {
        adapter.each(&Request::Identify(Identify::new(transcript)), &mut |message| {
            batches.push(message.to_batch());
            if let Message::Source(source) = message {
                sources.push(source);
            }
        })?;
    }
    for source in sources {
        let request = Request::Read(Read::new(source, wants));
        adapter.each(&request, &mut |message| batches.push(message.to_batch()))?;
    }
    for batch in batches {
        let mut hasher = DefaultHasher::new();
        batch.hash(&mut hasher);
        fs::write(Path::new(folder).join(format!("{:016x}", hasher.finish())), batch)?;
    }
    Ok(())
}
