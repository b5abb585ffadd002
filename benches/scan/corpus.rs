//! Makes a large home by repeating the demo's transcripts under fresh ids, and over several years.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use harnesslens_adapter_api::{Key, walk};
use regex::{Captures, Regex};

use crate::Result;

const DEMO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/demo/home");

/// The month of every session in the demo.
const MONTH: (u64, u64) = (2026, 9);
const MONTHS: u64 = 48;

#[derive(Clone, Copy)]
pub enum Corpus {
    /// The sessions of the two harnesses that ccusage also reads.
    ManyFiles,
    /// One session, which goes on and on.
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
        let ids = Regex::new("[0-9A-Za-z]{12,}")?;
        let (mut written, mut copies) = (0, 0);
        while written < bytes {
            for (name, text) in &originals {
                let path = match self {
                    Self::ManyFiles => home.join(copied(&ids, name, copies)),
                    Self::OneFile => home.join(name),
                };
                fs::create_dir_all(path.parent().unwrap_or(home))?;
                File::options()
                    .create(true)
                    .append(true)
                    .open(path)?
                    .write_all(copied(&ids, text, copies).as_bytes())?;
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
        for entry in roots.iter().flat_map(|root| walk(&Path::new(DEMO).join(root), 8).entries) {
            if !entry.is_folder {
                let name = entry.path.strip_prefix(DEMO)?.to_string_lossy().into_owned();
                files.push((name, fs::read_to_string(&entry.path)?));
            }
        }
        if let Self::OneFile = self {
            files = files.into_iter().max_by_key(|(_, text)| text.len()).into_iter().collect();
        }
        Ok(files)
    }
}

fn copied(words: &Regex, text: &str, copy: u64) -> String {
    let (year, month) = MONTH;
    let earlier = year * 12 + (month - 1) - copy % MONTHS;
    ['-', '/'].into_iter().fold(renumbered(words, text, copy), |text, mark| {
        let spelled = |year: u64, month: u64| format!("{year}{mark}{month:02}{mark}");
        text.replace(&spelled(year, month), &spelled(earlier / 12, earlier % 12 + 1))
    })
}

/// An id is a long word of letters and digits. It keeps its length, and gets another ending.
fn renumbered(words: &Regex, text: &str, copy: u64) -> String {
    let fresh = |word: &Captures<'_>| {
        let mut word = word[0].to_owned();
        if word.contains(char::is_numeric) && word.contains(char::is_alphabetic) {
            let ending = Key::new(&word).nth(copy).to_string();
            word.replace_range(word.len() - 10.., &ending[..10]);
        }
        word
    };
    words.replace_all(text, fresh).into_owned()
}
