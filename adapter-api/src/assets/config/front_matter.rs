//! The YAML between two `---` lines at the top of a Markdown file.

use std::collections::HashMap;
use std::path::Path;

use saphyr_parser::{Event, Parser};

use crate::assets::{Fault, Flaw};

/// How much of a file is searched for the end of its front matter.
const MAX_BYTES: u64 = 256 << 10;
/// Anything longer is prose that has run into the name.
const MAX_NAME_BYTES: usize = 100;

/// The top-level keys that hold a scalar which is not empty.
pub(super) struct FrontMatter(HashMap<String, String>);

impl FrontMatter {
    pub(super) fn read(path: &Path) -> Result<Self, Flaw> {
        let flaw = |fault, line: usize| Flaw::new(fault, path).line(Some(line as u64));
        let text = super::text(path, MAX_BYTES)?;
        let is_fence = |line: &&str| line.trim_end() == "---";
        let lines: Vec<_> = text.lines().collect();
        let end = lines.iter().skip(1).position(is_fence);
        let Some(end) = end.filter(|_| lines.first().is_some_and(is_fence)) else {
            return Err(flaw(Fault::NoFrontMatter, 1));
        };
        let yaml = &lines[1..=end];
        let quoted = || yaml.iter().map(|line| quote_prose(line)).collect::<Vec<_>>().join("\n");
        Self::parse(&yaml.join("\n"))
            .or_else(|_| Self::parse(&quoted()))
            .map_err(|line| flaw(Fault::InvalidFrontMatter, line.min(end) + 1))
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub(super) fn name(&self) -> Option<&str> {
        let name = self.0.get("name")?.trim();
        (name.len() <= MAX_NAME_BYTES && !name.contains('\n')).then_some(name)
    }

    /// Goes by events, so that no alias is ever expanded. The error is a line.
    fn parse(yaml: &str) -> Result<Self, usize> {
        let (mut fields, mut key, mut depth) = (HashMap::new(), None, 0_usize);
        for event in Parser::new_from_str(yaml) {
            let (event, span) = event.map_err(|error| error.marker().line())?;
            let at = depth;
            let scalar = match event {
                Event::MappingStart(..) if depth == 0 => {
                    depth = 1;
                    continue;
                }
                Event::MappingStart(..) | Event::SequenceStart(..) => {
                    depth += 1;
                    String::new()
                }
                Event::MappingEnd | Event::SequenceEnd => {
                    depth = depth.saturating_sub(1);
                    continue;
                }
                Event::Scalar(text, ..) => text.into_owned(),
                Event::Alias(_) => String::new(),
                _ => continue,
            };
            match at {
                0 => return Err(span.start.line()),
                1 => match key.take() {
                    None => key = Some(scalar),
                    Some(_) if matches!(scalar.trim(), "" | "~" | "null") => {}
                    Some(key) => drop(fields.insert(key, scalar)),
                },
                _ => {}
            }
        }
        Ok(Self(fields))
    }
}

/// `description: Use when: …` and `argument-hint: [from] [to]` are not YAML, but are so usual in
/// working files that calling them broken would be a false alarm.
fn quote_prose(line: &str) -> String {
    let quoted = |key, text: &str| format!("{key}: '{}'", text.replace('\'', "''"));
    match line.split_once(": ") {
        Some((key @ "argument-hint", text)) => quoted(key, text),
        Some((key @ "description", text)) if text.starts_with(char::is_alphanumeric) => {
            quoted(key, text)
        }
        _ => line.to_owned(),
    }
}
