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
use serde_json::{Value, json};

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
    if !arguments.homes.is_empty() {
        return Ok(());
    }
    for corpus in [Corpus::ManyFiles, Corpus::OneFile] {
        let single = scratch.path().join("single");
        let whole = scratch.path().join(corpus.name());
        corpus.write(&single, 1)?;
        let copies = corpus.write(&whole, arguments.megabytes * 1_000_000)?;
        // If copies were taken for duplicates, the benchmark would time too little work.
        let one = output_tokens(&single)?;
        let all = output_tokens(&whole)?;
        if all != one * copies {
            return Err(format!("{copies} copies of {one} output tokens came to {all}").into());
        }
        compare(&whole, &drop_ins, &arguments)?;
        fs::remove_dir_all(single)?;
        fs::remove_dir_all(whole)?;
    }
    Ok(())
}

fn compare(home: &Path, drop_ins: &Path, arguments: &Arguments) -> Result<()> {
    let newest = &json(home, "sessions --limit 1 --json")?["sessions"][0];
    let id = newest["session_id"].as_str().ok_or("that home holds no session")?;
    let file = newest["paths"][0].as_str().ok_or("its newest session has no file")?;

    let mut jobs = vec![Job::new("stats --by day", harnesslens(home, "stats --by day"))];
    if let Some(command) = ccusage_daily(&arguments.ccusage, home) {
        jobs.push(Job::new("ccusage daily", command));
    }
    let with_drop_ins = harnesslens(home, "stats --by day --no-bundled --adapter-dir");
    jobs.push(Job::new("the same, drop-ins", with_drop_ins).arg(drop_ins));
    jobs.push(Job::new("sessions --limit 20", harnesslens(home, "sessions --limit 20")));
    jobs.push(Job::new("drift scan", harnesslens(home, "drift scan")));
    jobs.push(Job::new("search, no match", harnesslens(home, "search zyzzyva")).exits_with(1));
    // These time the reading of a few small sessions, so a huge one is left out.
    let status = tempfile::NamedTempFile::new()?;
    if fs::metadata(file)?.len() < 10_000_000 {
        jobs.push(Job::new("show ID", harnesslens(home, "show")).arg(id));
        jobs.push(Job::new("stats FILE", harnesslens(home, "stats")).arg(file));
        let started = newest["started"].as_str().ok_or("its newest session has no time")?;
        let day = started.split('T').next().unwrap_or(started);
        jobs.push(Job::new("the newest day", harnesslens(home, "stats --by day --since")).arg(day));
        fs::write(&status, json!({"session_id": id, "transcript_path": file}).to_string())?;
        let status_line = Job::new("statusline", harnesslens(home, "statusline"));
        jobs.push(status_line.input(status.path().to_owned()));
    }
    println!("\n{}", home.display());
    timing::measure(&mut jobs, arguments.runs.into())?;
    timing::print(&jobs);
    Ok(())
}

fn harnesslens(home: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_harnesslens"));
    command.env_clear().env("HOME", home).args(line.split(' '));
    command
}

/// `None` if `program` is not installed.
fn ccusage_daily(program: &Path, home: &Path) -> Option<Command> {
    Command::new(program).arg("--version").env("HOME", home).output().ok()?;
    let mut command = Command::new(program);
    command.env_clear().env("HOME", home).args(["daily", "--offline", "--json"]);
    if let Some(path) = env::var_os("PATH") {
        command.env("PATH", path);
    }
    Some(command)
}

fn json(home: &Path, line: &str) -> Result<Value> {
    Ok(serde_json::from_slice(&harnesslens(home, line).output()?.stdout)?)
}

fn output_tokens(home: &Path) -> Result<u64> {
    let stats = json(home, "stats --json")?;
    Ok(stats["totals"]["usage"]["output"].as_u64().ok_or("no tokens were found")?)
}

/// Builds the first-party libraries, and returns a folder that holds them alone.
fn drop_ins(scratch: &Path) -> Result<PathBuf> {
    let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
    let mut cargo = Command::new(env!("CARGO"));
    // Asking for examples turns on the dev-dependencies' features, so the same builds serve.
    cargo.args(["build", "--lib", "--examples", "--package", "harnesslens", "--profile", profile]);
    let mut names = Vec::new();
    for adapter in json(scratch, "adapters --json")?["adapters"].as_array().into_iter().flatten() {
        let package = format!("harnesslens-{}-plugin", adapter["id"].as_str().ok_or("no id")?);
        names.push(format!("{DLL_PREFIX}{}{DLL_SUFFIX}", package.replace('-', "_")));
        cargo.args(["--package", &package]);
    }
    if !cargo.status()?.success() {
        return Err("the drop-ins could not be built".into());
    }
    let folder = scratch.join("adapters");
    fs::create_dir(&folder)?;
    for name in names {
        let built = Path::new(env!("CARGO_BIN_EXE_harnesslens")).with_file_name(&name);
        fs::copy(built, folder.join(name))?;
    }
    Ok(folder)
}
