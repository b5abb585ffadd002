//! `Skim` against the deserializer, on the record types of the adapters that use it. The input is
//! a harness's id on one line, and then a transcript.
//!
//! Those types are private, so the adapter reads the transcript twice: as it is, and with a space
//! before each closing brace, at which `Skim` gives up. JSON that is held in a string, as the
//! arguments of a Codex call are, is read the same way both times.
#![no_main]

use std::fs;

use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::wire::Problem;
use harnesslens_adapter_api::{Wants, json};
use harnesslens_fuzz::Harness;
use libfuzzer_sys::Corpus;
use serde::de::IgnoredAny;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> Corpus {
    let input = String::from_utf8_lossy(bytes);
    let Some((id, transcript)) = input.split_once('\n') else { return Corpus::Reject };
    let Some(mut harness) = Harness::named(id) else { return Corpus::Reject };

    let home = tempfile::tempdir().unwrap();
    let file = home.path().join(harness.transcript);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    let mut wants = Wants::default();
    wants.content = true;
    wants.retractions = true;

    fs::write(&file, transcript).unwrap();
    let skimmed = Reading::through(&mut harness.adapter, home.path(), wants).unwrap();
    let spaced: Vec<String> = transcript.split('\n').map(spaced).collect();
    fs::write(&file, spaced.join("\n")).unwrap();
    let parsed = Reading::through(&mut harness.adapter, home.path(), wants).unwrap();

    assert_eq!(skimmed.events(), parsed.events());
    assert_eq!(problems(&skimmed), problems(&parsed));
    assert_eq!(skimmed.tallies(), parsed.tallies());
    assert_eq!(skimmed.retractions(), parsed.retractions());
    Corpus::Keep
});

fn spaced(line: &str) -> String {
    if json::parse::<IgnoredAny>(line).is_err() {
        // A damaged line does not tell where its strings are. `Skim` can accept it by mistake only
        // if it ends in a brace.
        return match line.trim_ascii_end().strip_suffix('}') {
            Some(start) => format!("{start} }}"),
            None => line.to_owned(),
        };
    }
    let mut spaced = String::new();
    let mut in_string = false;
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        if character == '}' && !in_string {
            spaced.push(' ');
        }
        spaced.push(character);
        match character {
            '"' => in_string = !in_string,
            '\\' => spaced.extend(characters.next()),
            _ => {}
        }
    }
    spaced
}

/// The problems without the byte offsets in their causes, which the spaces move.
fn problems(reading: &Reading) -> Vec<Problem<'_>> {
    let mut problems = reading.problems();
    for cause in problems.iter_mut().filter_map(|problem| problem.cause.as_mut()) {
        *cause = cause.replace(|character: char| character.is_ascii_digit(), "").into();
    }
    problems
}
