//! Makes a large home by repeating the demo's transcripts under fresh ids.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use harnesslens_adapter_api::{Key, walk};
use regex::bytes::{Captures, Regex, RegexBuilder};

use crate::Result;

const DEMO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/demo/home");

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
        let ids = RegexBuilder::new("[0-9A-Za-z]{12,}").unicode(false).build()?;
        let (mut written, mut copies) = (0, 0);
        while written < bytes {
            for (name, text) in &originals {
                let path = match self {
                    Self::ManyFiles => {
                        home.join(String::from_utf8(renumbered(&ids, name.as_bytes(), copies))?)
                    }
                    Self::OneFile => home.join(name),
                };
                fs::create_dir_all(path.parent().unwrap_or(home))?;
                File::options()
                    .create(true)
                    .append(true)
                    .open(path)?
                    .write_all(&renumbered(&ids, text, copies))?;
                written += text.len() as u64;
            }
            copies += 1;
        }
        Ok(copies)
    }

    /// Each file's path below the home, and its text.
    fn originals(self) -> Result<Vec<(String, Vec<u8>)>> {
        let roots: &[_] = match self {
            Self::ManyFiles => &[".claude/projects", ".codex/sessions"],
            Self::OneFile => &[".claude/projects"],
        };
        let mut files = Vec::new();
        for entry in roots.iter().flat_map(|root| walk(&Path::new(DEMO).join(root), 8).entries) {
            if !entry.is_folder {
                let name = entry.path.strip_prefix(DEMO)?.to_string_lossy().into_owned();
                files.push((name, fs::read(&entry.path)?));
            }
        }
        if let Self::OneFile = self {
            files = files.into_iter().max_by_key(|(_, text)| text.len()).into_iter().collect();
        }
        Ok(files)
    }
}

/// An id is a long word of letters and digits. It keeps its length, and gets another ending.
fn renumbered(words: &Regex, text: &[u8], copy: u64) -> Vec<u8> {
    let fresh = |word: &Captures<'_>| {
        let mut word = word[0].to_vec();
        if word.iter().any(u8::is_ascii_digit) && word.iter().any(u8::is_ascii_alphabetic) {
            let ending = Key::new(&String::from_utf8_lossy(&word)).nth(copy).to_string();
            word.splice(word.len() - 10.., ending.bytes().take(10));
        }
        word
    };
    words.replace_all(text, fresh).into_owned()
}
