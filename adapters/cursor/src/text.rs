//! The plain form, in which a marker at the start of a line begins each part.
//!
//! ```text
//! assistant:
//! I will look.
//! [Tool call] Read
//!   path: /home/dev/shop/cart.py
//!
//! [Tool result] Read
//! ```
//!
//! Nothing is escaped, and the later lines of an argument are not indented. Nothing marks where
//! `[Thinking]` ends, so it stays in the reply's text.

use std::path::Path;

use harnesslens_adapter_api::{At, Peek, Sink, Str, Text, skip_reason};

use crate::prompt;
use crate::tool::Arguments;
use crate::transcript::Transcript;

const MAX_BYTES: usize = 256 << 20;

#[derive(Clone, Copy)]
enum Marker<'a> {
    User,
    Assistant,
    Call(&'a str),
    Result(&'a str),
    TurnEnded,
}

/// A marker, and the text up to the next.
struct Part<'a> {
    marker: Marker<'a>,
    line: u64,
    body: &'a str,
}

pub fn is_plain(file: &Path) -> bool {
    let mut peek = Peek::open(file);
    peek.head(64).lines().next().is_some_and(|line| marker(line.trim_end(), true).is_some())
}

pub fn read(file: &Path, transcript: &mut Transcript<'_>, out: &mut Sink<'_>) {
    let mut peek = Peek::open(file);
    let text = peek.head(MAX_BYTES + 1);
    if text.is_empty() || text.len() > MAX_BYTES {
        return out
            .unreadable(file, "it is over the limit of 256 MiB, or cannot be read to its end");
    }
    let whole = out.store(file, String::new());
    out.skip(whole, skip_reason::BOOKKEEPING);
    for part in split(&text) {
        let at = out.part(whole, format!("/line/{}", part.line));
        read_part(at, &part, transcript, out);
    }
}

fn read_part(at: At, part: &Part<'_>, transcript: &mut Transcript<'_>, out: &mut Sink<'_>) {
    let text = Some(Text::from(part.body.trim())).filter(|text| !text.is_empty());
    match (part.marker, text) {
        (Marker::User | Marker::Assistant, None) => out.skip(at, skip_reason::EMPTY),
        (Marker::User, _) => transcript.prompt(at, part.body, out),
        (Marker::Assistant, Some(text)) => transcript.reply(at, text, out),
        (Marker::Call(name), text) => transcript.call(at, name, &arguments(part.body), text, out),
        (Marker::Result(name), text) => transcript.result(at, name, text, out),
        (Marker::TurnEnded, text) => transcript.end_turn(at, text, out),
    }
}

fn split(text: &str) -> Vec<Part<'_>> {
    let mut parts: Vec<Part<'_>> = Vec::new();
    let mut body_start = 0;
    let mut offset = 0;
    let mut follows_blank = true;
    let mut is_in_query = false;
    let last_close = text.rfind(prompt::CLOSE).unwrap_or(0);
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        let is_in_prompt = matches!(parts.last(), Some(Part { marker: Marker::User, .. }));
        // A user may paste a transcript.
        let found = marker(line.trim_end(), follows_blank).filter(|_| !is_in_query);
        if let Some((marker, length)) = found {
            body_start = offset + length;
            parts.push(Part { marker, line: number, body: "" });
        } else if is_in_prompt {
            is_in_query |= line.starts_with(prompt::OPEN) && offset < last_close;
            is_in_query &= !line.contains(prompt::CLOSE);
        }
        offset += line.len();
        follows_blank = line.trim().is_empty();
        if let Some(part) = parts.last_mut() {
            part.body = &text[body_start..offset];
        }
    }
    parts
}

/// The marker that `line` begins with, and its length.
fn marker(line: &str, follows_blank: bool) -> Option<(Marker<'_>, usize)> {
    if let Some(rest) = line.strip_prefix("[Tool call] ") {
        // A patch follows the tool's name on the same line.
        let name = rest.strip_suffix("*** Begin Patch").unwrap_or(rest);
        let length = line.len() - rest.len() + name.len();
        return is_name(name.trim_end()).then_some((Marker::Call(name.trim_end()), length));
    }
    if let Some(name) = line.strip_prefix("[Tool result] ") {
        return is_name(name).then_some((Marker::Result(name), line.len()));
    }
    match line {
        _ if !follows_blank => None,
        "user:" => Some((Marker::User, line.len())),
        "assistant:" => Some((Marker::Assistant, line.len())),
        _ if line.starts_with("Turn ended: ") => Some((Marker::TurnEnded, 0)),
        _ => None,
    }
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-.".contains(&it))
}

/// Reads lines such as `  path: /home/dev/shop/cart.py`.
fn arguments(body: &str) -> Arguments<'_> {
    if body.trim_start().starts_with("*** Begin Patch") {
        return Arguments { patch: Some(body.into()), ..Arguments::default() };
    }
    let mut values: Vec<(&str, usize, usize)> = Vec::new();
    let mut offset = 0;
    for line in body.split_inclusive('\n') {
        let end = offset + line.len();
        let argument = line.strip_prefix("  ").and_then(|line| line.split_once(": "));
        match (argument.filter(|(key, _)| is_name(key)), values.last_mut()) {
            (Some((key, value)), _) => values.push((key, end - value.len(), end)),
            (None, Some((_, _, value_end))) => *value_end = end,
            (None, None) => {}
        }
        offset = end;
    }
    let value = |name: &str| {
        let &(_, start, end) = values.iter().find(|(key, ..)| *key == name)?;
        Some(body[start..end].trim())
    };
    let name = |key: &str| value(key).filter(|value| is_name(value)).map(Str::from);
    // Further down, a line of the file that is being written could pass for the path.
    let path = match values.first() {
        Some(&(key @ ("path" | "target_file" | "file_path"), ..)) => value(key),
        _ => None,
    };
    Arguments {
        path: path.and_then(|path| path.lines().next()).map(Str::from),
        command: value("command").map(Text::from),
        server: name("server"),
        subagent_type: name("subagent_type"),
        resume: name("resume"),
        ..Arguments::default()
    }
}
