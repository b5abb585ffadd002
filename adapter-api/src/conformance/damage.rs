//! Reads a home again and again, each time with one file damaged.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::answer::{self, Answer};
use super::copy::HomeCopy;
use super::suite::failed;
use super::{Report, accounting};
use crate::Wants;
use crate::wire::Endpoint;

/// Divided among the files of a home. Each file still gets every kind of damage once.
const TRIALS: usize = 60;
const KINDS: usize = 6;

pub(super) fn check(adapter: &mut dyn Endpoint, home: &Path) -> Result<(), Box<dyn Error>> {
    let home = dunce::canonicalize(home).unwrap_or_else(|_| home.to_owned());
    let readers = readers(adapter, &home)?;
    let home_copy = HomeCopy::create(&readers.keys().cloned().collect(), &env::temp_dir())?;
    let files: Vec<_> = readers.iter().filter(|(file, _)| home_copy.path(file).is_file()).collect();
    if files.is_empty() {
        return Err(format!("the adapter reads no file in {}", home.display()).into());
    }
    let sources: BTreeSet<_> = readers.values().flatten().collect();
    for &(file, own) in &files {
        let others = sources.iter().filter(|source| !own.contains(**source));
        let unaffected = others.map(|source| home_copy.path(source)).collect();
        let copy = home_copy.path(file);
        let sound = fs::read(&copy)?;
        let mut random = SeededRandom { seed: xxh3_64(&sound), draws: 0 };
        for trial in 0..(TRIALS / files.len()).max(KINDS) {
            let (damaged, damage) = damage(&sound, trial % KINDS, &mut random);
            fs::write(&copy, damaged)?;
            read(adapter, &home_copy.path(&home), &copy, &unaffected)
                .map_err(|failure| format!("with {} {damage}: {failure}", file.display()))?;
        }
        fs::write(&copy, sound)?;
    }
    Ok(())
}

/// Each file that is accounted for, with the paths of the sources that account for it.
fn readers(
    adapter: &mut dyn Endpoint,
    home: &Path,
) -> Result<BTreeMap<PathBuf, BTreeSet<PathBuf>>, String> {
    let mut readers = BTreeMap::<_, BTreeSet<_>>::new();
    for source in answer::discover(adapter, home).map_err(failed("discover"))? {
        let read = Answer::read(adapter, &source, Wants::default()).map_err(failed("read"))?;
        for file in read.decode().files.iter().chain([&source.path]) {
            readers.entry(file.to_path_buf()).or_default().insert(source.path.to_path_buf());
        }
    }
    Ok(readers)
}

/// Makes every call that the `damaged` file can affect. The `unaffected` sources do not read it.
fn read(
    adapter: &mut dyn Endpoint,
    home: &Path,
    damaged: &Path,
    unaffected: &BTreeSet<PathBuf>,
) -> Result<(), String> {
    answer::identify(adapter, damaged).map_err(failed("identify"))?;
    let mut report = Report::default();
    for source in answer::discover(adapter, home).map_err(failed("discover"))? {
        if !unaffected.contains(&*source.path) {
            let wants = Wants { content: true, native: true, ..Wants::default() };
            let read = Answer::read(adapter, &source, wants).map_err(failed("read"))?;
            accounting::check(&source, &read.decode(), &|_, _| None, &mut report);
        }
    }
    report.findings.first().map_or(Ok(()), |finding| Err(finding.to_string()))
}

/// `sound` with one of the kinds of damage, and how to repeat it.
fn damage(sound: &[u8], kind: usize, random: &mut SeededRandom) -> (Vec<u8>, String) {
    let at = random.below(sound.len());
    let (before, after) = sound.split_at(at);
    let start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
    let end = memchr::memchr(b'\n', after).map_or(sound.len(), |newline| at + newline + 1);
    let line = memchr::memchr_iter(b'\n', before).count() + 1;
    match kind {
        0 => (before.to_vec(), format!("cut to {at} bytes")),
        1 => ([&sound[..start], &sound[end..]].concat(), format!("lacking line {line}")),
        2 => ([&sound[..end], &sound[start..]].concat(), format!("repeating line {line}")),
        3 => ([before, &sound[end..]].concat(), format!("lacking line {line} from offset {at} on")),
        _ => {
            // A letter often leaves the JSON well-formed, and changes a key, id or type.
            let bytes: &[u8] = if kind == 4 { b"x" } else { b"\0\xff\"\\{}[],:9-\n" };
            let byte = bytes[random.below(bytes.len())];
            let damaged = [before, &[byte], after.get(1..).unwrap_or_default()].concat();
            (damaged, format!("holding the byte {byte:#04x} at offset {at}"))
        }
    }
}

struct SeededRandom {
    seed: u64,
    draws: u64,
}

impl SeededRandom {
    fn below(&mut self, bound: usize) -> usize {
        self.draws += 1;
        (xxh3_64_with_seed(&self.draws.to_le_bytes(), self.seed) % bound.max(1) as u64) as usize
    }
}
