//! The JSON Lines form: a line for each message, and marks between them.

use std::path::Path;

use harnesslens_adapter_api::json::{self, Raw, TextOr};
use harnesslens_adapter_api::{At, Record, Sink, Str, Text, skip_reason};
use serde::Deserialize;

use crate::tool::Arguments;
use crate::transcript::Transcript;

#[derive(Deserialize)]
struct MessageLine<'a> {
    #[serde(borrow)]
    role: Str<'a>,
    message: Message<'a>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: TextOr<'a, Vec<Block<'a>>>,
}

#[derive(Deserialize)]
struct Block<'a> {
    #[serde(borrow, rename = "type")]
    kind: Str<'a>,
    text: Option<Text<'a>>,
    name: Option<Str<'a>>,
    input: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Mark<'a> {
    #[serde(borrow, rename = "type")]
    kind: Str<'a>,
    error: Option<Text<'a>>,
}

pub fn read(file: &Path, transcript: &mut Transcript<'_>, out: &mut Sink<'_>) {
    out.lines(file, "transcript", |record, out| {
        if record.find_str(&["role"]).is_some() {
            return read_message(record, transcript, out);
        }
        let mark: Mark<'_> = record.parse(out)?;
        match &*mark.kind {
            "turn_ended" => transcript.end_turn(record.at, mark.error, out),
            "metadata" => out.skip(record.at, skip_reason::LABEL),
            kind => transcript.unknown(record.at, kind, out),
        }
        Ok(())
    });
}

fn read_message(
    record: Record<'_>,
    transcript: &mut Transcript<'_>,
    out: &mut Sink<'_>,
) -> Result<(), json::Error> {
    let line: MessageLine<'_> = record.parse(out)?;
    let at = record.at;
    let mut texts = Vec::new();
    let mut other_blocks = Vec::new();
    match line.message.content {
        TextOr::Text(text) => texts.push(text),
        TextOr::Other(blocks) => {
            for block in blocks {
                match (&*block.kind, &block.text) {
                    ("text", Some(text)) => texts.push(text.clone()),
                    ("text", None) => out.missing(at, "message.content.text"),
                    _ => other_blocks.push(block),
                }
            }
        }
    }
    match (&*line.role, Text::join(texts)) {
        ("user", Some(text)) => transcript.prompt(at, &text.decode(), out),
        ("assistant", Some(text)) => transcript.reply(at, text, out),
        ("user" | "assistant", None) => out.skip(at, skip_reason::EMPTY),
        (role, _) => {
            transcript.unknown(at, role, out);
            return Ok(());
        }
    }
    for block in other_blocks {
        read_block(at, block, transcript, out);
    }
    Ok(())
}

fn read_block(at: At, block: Block<'_>, transcript: &mut Transcript<'_>, out: &mut Sink<'_>) {
    if block.kind != "tool_use" {
        return transcript.unknown(at, &block.kind, out);
    }
    let Some(name) = block.name else { return out.missing(at, "message.content.name") };
    let arguments = match block.input.and_then(|input| input.parse().ok()) {
        Some(TextOr::Text(patch)) => Arguments { patch: Some(patch), ..Arguments::default() },
        Some(TextOr::Other(arguments)) => arguments,
        None => Arguments::default(),
    };
    transcript.call(at, &name, &arguments, block.input.map(Raw::to_text), out);
}
