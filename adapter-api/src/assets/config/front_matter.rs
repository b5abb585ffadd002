//! The YAML between two `---` lines at the top of a Markdown file.

use std::collections::HashMap;
use std::path::Path;

use saphyr_parser::{Event, Parser};

use super::limit::FRONT_MATTER_BYTES;
use crate::assets::{Fault, Flaw};

/// A longer name is taken to be content, and is not shown.
const MAX_NAME_BYTES: usize = 100;

/// The top-level keys, each with its scalar. Any other value is an empty text.
pub(super) struct FrontMatter(HashMap<String, String>);

impl FrontMatter {
    pub(super) fn read(path: &Path) -> Result<Self, Flaw> {
        let text = super::text(path, FRONT_MATTER_BYTES.most)?;
        let lines: Vec<_> = text.lines().collect();
        let has_opening = lines.first().is_some_and(|line| is_fence(line));
        let end = lines.iter().skip(1).position(|line| is_fence(line));
        if has_opening && end.is_none() {
            let bytes = path.metadata().map_or(0, |metadata| metadata.len());
            FRONT_MATTER_BYTES.check(usize::try_from(bytes).unwrap_or(usize::MAX), path)?;
        }
        let Some(end) = end.filter(|_| has_opening) else {
            let fault = if has_opening { Fault::InvalidFrontMatter } else { Fault::NoFrontMatter };
            return Err(Flaw::new(fault, path).line(Some(1_u64)));
        };
        let yaml = &lines[1..=end];
        if let Ok(front_matter) = Self::parse(&yaml.join("\n")) {
            return Ok(front_matter);
        }
        let quoted: Vec<_> = yaml.iter().map(|line| quote_prose(line)).collect();
        Self::parse(&quoted.join("\n")).map_err(|line| {
            Flaw::new(Fault::InvalidFrontMatter, path).line(Some(line.min(end) as u64 + 1))
        })
    }

    pub(super) fn names(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// The scalar of `key`, unless it is empty.
    pub(super) fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(|text| text.trim()).filter(|text| !matches!(*text, "" | "~" | "null"))
    }

    pub(super) fn name(&self) -> Option<&str> {
        let name = self.get("name")?;
        if name.len() <= MAX_NAME_BYTES && !name.contains('\n') { Some(name) } else { None }
    }

    /// Reads the parser's events, so that no alias is expanded. The error is the number of a line.
    fn parse(yaml: &str) -> Result<Self, usize> {
        let mut fields = HashMap::new();
        let mut key = None;
        let mut depth = 0_usize;
        for event in Parser::new_from_str(yaml) {
            let (event, span) = event.map_err(|error| error.marker().line())?;
            let depth_before = depth;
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
            match depth_before {
                0 => return Err(span.start.line()),
                1 => match key.take() {
                    None => key = Some(scalar),
                    Some(key) => drop(fields.insert(key, scalar)),
                },
                _ => {}
            }
        }
        Ok(Self(fields))
    }
}

fn is_fence(line: &str) -> bool {
    line.trim_end() == "---"
}

/// `description: Use when: …` and `argument-hint: [from] [to]` are not YAML, but are so usual in
/// working files that calling them broken would be a false alarm.
fn quote_prose(line: &str) -> String {
    match line.split_once(": ") {
        Some((key, text))
            if key == "argument-hint"
                || (key == "description" && text.starts_with(char::is_alphanumeric)) =>
        {
            format!("{key}: '{}'", text.replace('\'', "''"))
        }
        _ => line.to_owned(),
    }
}
