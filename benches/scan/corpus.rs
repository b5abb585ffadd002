//! Makes a large home by repeating the demo's transcripts under fresh ids, and over several years.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use harnesslens_adapter_api::{Key, walk};
use regex::{Captures, Regex};

use crate::Result;

const DEMO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/demo/home");

/// The year and month of every session in the demo.
const DEMO_YEAR: u64 = 2026;
const DEMO_MONTH: u64 = 9;
const DEMO_LAST_DAY: u64 = 23;
/// The copies are spread over this many months.
const MONTHS: u64 = 48;

#[derive(Clone, Copy)]
pub enum Corpus {
    /// The sessions of the two harnesses that ccusage also reads.
    ManyFiles,
    /// One very long session.
    OneFile,
}

impl Corpus {
    pub fn name(self) -> &'static str {
        match self {
            Self::ManyFiles => "many-files",
            Self::OneFile => "one-file",
        }
    }

    /// Writes copies into `home` until they come to `bytes`, and returns how many that took.
    pub fn write(self, home: &Path, bytes: u64) -> Result<u64> {
        let originals = self.originals()?;
        let long_words = Regex::new("[0-9A-Za-z]{12,}")?;
        let mut written = 0;
        let mut copies = 0;
        while written < bytes {
            for (name, text) in &originals {
                let path = match self {
                    Self::ManyFiles => home.join(nth_copy(&long_words, name, copies)),
                    Self::OneFile => home.join(name),
                };
                fs::create_dir_all(path.parent().unwrap_or(home))?;
                let mut file = File::options().create(true).append(true).open(path)?;
                file.write_all(nth_copy(&long_words, text, copies).as_bytes())?;
                if let Self::ManyFiles = self {
                    file.set_modified(end_of(copies)?)?;
                }
                written += text.len() as u64;
            }
            copies += 1;
        }
        Ok(copies)
    }

    /// Each file's path below the home, and its text.
    fn originals(self) -> Result<Vec<(String, String)>> {
        let roots: &[_] = match self {
            Self::ManyFiles => &[".claude/projects", ".codex/sessions"],
            Self::OneFile => &[".claude/projects"],
        };
        let mut files = Vec::new();
        for root in roots {
            for entry in walk(&Path::new(DEMO).join(root), 8).entries {
                if !entry.is_folder {
                    let name = entry.path.strip_prefix(DEMO)?.to_string_lossy().into_owned();
                    files.push((name, fs::read_to_string(&entry.path)?));
                }
            }
        }
        if let Self::OneFile = self {
            let largest = files.into_iter().max_by_key(|(_, text)| text.len());
            files = Vec::from_iter(largest);
        }
        Ok(files)
    }
}

/// The year and month of the sessions in `copy`.
fn month_of(copy: u64) -> (u64, u64) {
    let months_since_year_zero = DEMO_YEAR * 12 + (DEMO_MONTH - 1) - copy % MONTHS;
    (months_since_year_zero / 12, months_since_year_zero % 12 + 1)
}

/// When the last session in `copy` has ended.
fn end_of(copy: u64) -> Result<SystemTime> {
    let (year, month) = month_of(copy);
    let end: jiff::Timestamp = format!("{year}-{month:02}-{DEMO_LAST_DAY}T23:59:59Z").parse()?;
    Ok(UNIX_EPOCH + end.as_duration().unsigned_abs())
}

/// `text` with new ids, and with its dates moved back to the month of `copy`.
fn nth_copy(long_words: &Regex, text: &str, copy: u64) -> String {
    let (year, month) = month_of(copy);
    let mut text =
        long_words.replace_all(text, |word: &Captures<'_>| renumbered(&word[0], copy)).into_owned();
    for separator in ['-', '/'] {
        let old = format!("{DEMO_YEAR}{separator}{DEMO_MONTH:02}{separator}");
        let new = format!("{year}{separator}{month:02}{separator}");
        text = text.replace(&old, &new);
    }
    text
}

/// A long word with both letters and digits is an id. It keeps its length, and gets another ending.
fn renumbered(word: &str, copy: u64) -> String {
    let mut word = word.to_owned();
    if word.contains(char::is_numeric) && word.contains(char::is_alphabetic) {
        let ending = Key::new(&word).nth(copy).to_string();
        word.replace_range(word.len() - 10.., &ending[..10]);
    }
    word
}
