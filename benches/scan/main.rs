//! Times the built program on a large home, beside ccusage where that is installed.
//!
//! ```sh
//! cargo bench --bench scan                     # makes its own corpora from the demo
//! cargo bench --bench scan -- --megabytes 200
//! cargo bench --bench scan -- HOME...          # times these homes instead
//! ```

mod corpus;
mod timing;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use clap::Parser;
use serde_json::Value;

use self::corpus::Corpus;
use self::timing::Job;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Times harnesslens on large homes.
#[derive(Parser)]
struct Arguments {
    /// Folders to use as HOME, instead of corpora made from the demo
    homes: Vec<PathBuf>,
    /// The size of each corpus
    #[arg(long, default_value_t = 1000)]
    megabytes: u64,
    /// How often each command is timed
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// The program to compare with
    #[arg(long, default_value = "ccusage")]
    ccusage: PathBuf,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let drop_ins = drop_ins(scratch.path())?;
    for home in &arguments.homes {
        compare(&home.canonicalize()?, &drop_ins, &arguments)?;
    }
    for corpus in
        [Corpus::ManyFiles, Corpus::OneFile].into_iter().filter(|_| arguments.homes.is_empty())
    {
        let [single, whole] = ["single", corpus.name()].map(|name| scratch.path().join(name));
        corpus.write(&single, 1)?;
        let copies = corpus.write(&whole, arguments.megabytes * 1_000_000)?;
        let (one, all) = (output_tokens(&single)?, output_tokens(&whole)?);
        if all != one * copies {
            return Err(format!("{copies} copies of {one} output tokens came to {all}").into());
        }
        compare(&whole, &drop_ins, &arguments)?;
        [single, whole].iter().try_for_each(fs::remove_dir_all)?;
    }
    Ok(())
}

fn compare(home: &Path, drop_ins: &Path, arguments: &Arguments) -> Result<()> {
    let newest = &json(home, "sessions --limit 1 --json")?["sessions"][0];
    let id = newest["session_id"].as_str().ok_or("that home holds no session")?;
    let file = newest["paths"][0].as_str().ok_or("its newest session has no file")?;
    let job = |name, line| Job::new(name, harnesslens(home, line));

    let mut jobs = vec![job("stats --by day", "stats --by day")];
    let mut peer = Command::new(&arguments.ccusage);
    peer.env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path))).env("HOME", home);
    if Command::new(&arguments.ccusage).arg("--version").env("HOME", home).output().is_ok() {
        peer.args(["daily", "--offline", "--json"]);
        jobs.push(Job::new("ccusage daily", peer));
    }
    jobs.push(
        job("the same, drop-ins", "stats --by day --no-bundled --adapter-dir").with(drop_ins),
    );
    jobs.push(job("sessions --limit 20", "sessions --limit 20"));
    // Both would read all of a home that is one session.
    if fs::metadata(file)?.len() < 10_000_000 {
        jobs.push(job("show ID", "show").with(id));
        jobs.push(job("stats FILE", "stats").with(file));
    }
    println!("\n{}", home.display());
    timing::report(&mut jobs, arguments.runs.into())
}

fn harnesslens(home: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_harnesslens"));
    command.env_clear().env("HOME", home).args(line.split(' '));
    command
}

fn json(home: &Path, line: &str) -> Result<Value> {
    Ok(serde_json::from_slice(&harnesslens(home, line).output()?.stdout)?)
}

fn output_tokens(home: &Path) -> Result<u64> {
    Ok(json(home, "stats --json")?["totals"]["usage"]["output"]
        .as_u64()
        .ok_or("no tokens were found")?)
}

/// A folder of the first-party libraries, which cargo has built beside this benchmark.
fn drop_ins(scratch: &Path) -> Result<PathBuf> {
    let folder = scratch.join("adapters");
    fs::create_dir(&folder)?;
    let listed = json(scratch, "adapters --json")?;
    for id in listed["adapters"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|adapter| adapter["id"].as_str())
    {
        let name = format!("{DLL_PREFIX}harnesslens_{}_plugin{DLL_SUFFIX}", id.replace('-', "_"));
        fs::copy(env::current_exe()?.with_file_name(&name), folder.join(name))?;
    }
    Ok(folder)
}
