//! Runs the built program as a user would, with a scratch home and an empty environment.

use std::env;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use harnesslens_adapter_api::{Manifest, walk};
use serde_json::Value;
use tempfile::TempDir;

/// The manifests of the first-party adapters, in order of their ids.
pub static MANIFESTS: LazyLock<Vec<Manifest>> =
    LazyLock::new(|| harnesslens_core::Adapters::bundled().manifests().cloned().collect());

/// The ids of the first-party adapters.
pub fn adapter_ids() -> Vec<&'static str> {
    assert!(!MANIFESTS.is_empty(), "these tests need the feature `bundled`");
    MANIFESTS.iter().map(|manifest| manifest.id.as_str()).collect()
}

/// Those of them that read a harness's home, and not only named files.
pub fn harnesses() -> Vec<&'static str> {
    let mut ids = adapter_ids();
    ids.retain(|&id| MANIFESTS.iter().any(|it| it.id == id && !it.homes.is_empty()));
    ids
}

/// Those whose format has usage, model calls, failures and compactions. Cursor's has none.
pub fn fully_recording_harnesses() -> Vec<&'static str> {
    let mut ids = harnesses();
    ids.retain(|&id| id != "cursor");
    ids
}

/// How the first-party adapters get into the program.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Adapters {
    Bundled,
    DropIns,
}

/// A run that is being set up.
pub struct Run {
    pub command: Command,
    /// The home and the working folder, unless others are given.
    scratch: TempDir,
}

/// A run that has ended.
#[derive(Debug, PartialEq, Eq)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Starts from arguments that are separated by spaces.
pub fn harnesslens(arguments: &str) -> Run {
    program(env!("CARGO_BIN_EXE_harnesslens")).args(arguments.split_whitespace())
}

/// A run of any program.
pub fn program(path: impl AsRef<Path>) -> Run {
    let scratch = scratch();
    let home = scratch.path().to_owned();
    let mut command = Command::new(path.as_ref());
    command.env_clear().env("TZ", "UTC").current_dir(&scratch).stdin(Stdio::null());
    // Tables are then laid out as for a small terminal.
    command.env("COLUMNS", "80");
    // Windows needs the first two, and an emulator of another processor the third.
    for name in ["SystemRoot", "TEMP", "QEMU_LD_PREFIX"] {
        command.envs(env::var_os(name).map(|value| (name, value)));
    }
    Run { command, scratch }.home(home)
}

impl Run {
    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn home(self, home: impl AsRef<Path>) -> Self {
        let home = home.as_ref();
        if cfg!(windows) {
            self.env("USERPROFILE", home)
                .env("APPDATA", home.join(r"AppData\Roaming"))
                .env("LOCALAPPDATA", home.join(r"AppData\Local"))
        } else {
            self.env("HOME", home)
        }
    }

    pub fn stdin(mut self, file: impl AsRef<Path>) -> Self {
        self.command.stdin(File::open(file).unwrap());
        self
    }

    pub fn adapters(self, adapters: Adapters) -> Self {
        match adapters {
            Adapters::Bundled => self,
            Adapters::DropIns => {
                self.args(["--no-bundled", "--adapter-dir"]).arg(&*FIRST_PARTY_LIBRARIES)
            }
        }
    }

    /// Puts `libraries` in a folder of their own, and gives that to `--adapter-dir`.
    pub fn drop_in(self, libraries: &[PathBuf]) -> Self {
        let folder = TempDir::new_in(&self.scratch).unwrap().keep();
        #[cfg(unix)]
        chmod(&folder, 0o700);
        for library in libraries {
            place_library(library, &folder.join(library.file_name().unwrap()));
        }
        self.arg("--adapter-dir").arg(folder)
    }

    pub fn run(mut self) -> Ran {
        let output = self.command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// Runs, and requires the exit code `code`.
    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        let command = format!("{:?}", self.command);
        let ran = self.run();
        assert_eq!(ran.code, Some(code), "{command}\n{}", ran.stderr);
        ran
    }

    /// The JSON result of a run that must exit with 0.
    #[track_caller]
    pub fn json(self) -> Value {
        self.exits(0).json()
    }

    /// The JSON Lines of a run that must exit with 0.
    #[track_caller]
    pub fn rows(self) -> Vec<Value> {
        self.exits(0).stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Ran {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// An empty folder that is removed when it is dropped. Its path has no link or short name in it.
pub fn scratch() -> TempDir {
    TempDir::with_prefix_in("harnesslens-test-", dunce::canonicalize(env::temp_dir()).unwrap())
        .unwrap()
}

/// A path in the project.
pub fn project(path: &str) -> PathBuf {
    dunce::canonicalize(env!("CARGO_MANIFEST_DIR")).unwrap().join(native(path))
}

/// `path` with this system's separator in place of each `/`.
pub fn native(path: &str) -> String {
    path.replace('/', std::path::MAIN_SEPARATOR_STR)
}

/// Output as it is on Unix. In JSON, only an escaped backslash is a separator.
pub fn with_slashes(output: &str) -> String {
    match (cfg!(windows), output.starts_with('{')) {
        (false, _) => output.to_owned(),
        (true, false) => output.replace('\\', "/").replace("%APPDATA%", "~/.config"),
        (true, true) => output.replace(r"\\", "/"),
    }
}

#[cfg(unix)]
pub fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
}

/// The home of a scenario such as `codex/basic`.
pub fn fixture(scenario: &str) -> PathBuf {
    project("fixtures").join(native(scenario)).join("home")
}

/// A home of `harness` that is not `basic`, and has failing calls if the format records them.
pub fn second_fixture(harness: &str) -> PathBuf {
    let has_failures = fully_recording_harnesses().contains(&harness);
    fixture(&format!("{harness}/{}", if has_failures { "failures" } else { "plain" }))
}

/// Whether `file` is named as a SQLite database.
pub fn is_database(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "db" || extension == "sqlite")
}

/// Every file below `folder`, sorted.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    walk(folder, 32)
        .entries
        .into_iter()
        .filter(|entry| !entry.is_folder)
        .map(|entry| entry.path)
        .collect()
}

/// A copy of `folder` that a test may change.
pub fn copy_of(folder: &Path) -> TempDir {
    let copy = scratch();
    copy_files(folder, copy.path());
    copy
}

/// Copies every file below `from` to the same place below `to`.
pub fn copy_files(from: &Path, to: &Path) {
    for file in files_in(from) {
        write(&to.join(file.strip_prefix(from).unwrap()), fs::read(&file).unwrap());
    }
}

/// Writes a file, and the folders above it.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

/// The shared library of a package that is a dev-dependency.
pub fn library(package: &str) -> PathBuf {
    env::current_exe().unwrap().with_file_name(library_name(package))
}

/// Makes `library` appear at `path`. On Windows, only an administrator can make a link.
pub fn place_library(library: &Path, path: &Path) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    cfg_select! {
        windows => { fs::copy(library, path).unwrap(); }
        _ => { std::os::unix::fs::symlink(library, path).unwrap(); }
    }
}

/// The drop-in of a first-party adapter.
pub fn first_party_library(id: &str) -> PathBuf {
    FIRST_PARTY_LIBRARIES.join(library_name(&format!("harnesslens-{id}-plugin")))
}

/// A folder with the drop-ins of the first-party adapters, and no others. They are built when first
/// needed. Tests that were built for another system cannot run cargo, and are given the folder.
static FIRST_PARTY_LIBRARIES: LazyLock<PathBuf> = LazyLock::new(|| {
    if let Some(folder) = env::var_os("HARNESSLENS_TEST_DROP_INS") {
        return folder.into();
    }
    let products = Path::new(env!("CARGO_TARGET_TMPDIR")).join("drop-ins");
    // Asking for examples turns on the dev-dependencies' features, so the same builds serve.
    let mut arguments = "--locked --lib --examples --package harnesslens".to_owned();
    for id in adapter_ids() {
        arguments += &format!(" --package harnesslens-{id}-plugin");
    }
    build(&project(""), &products, &arguments);
    products.join("debug")
});

pub fn library_name(package: &str) -> String {
    format!("{DLL_PREFIX}{}{DLL_SUFFIX}", package.replace('-', "_"))
}

/// Builds the package in `folder`, with its products in `products` and all else shared with the
/// workspace. Writing products to the usual place would replace the program under other tests.
pub fn build(folder: &Path, products: &Path, arguments: &str) {
    cargo("build", folder, products, arguments);
}

pub fn cargo(command: &str, folder: &Path, products: &Path, arguments: &str) {
    let output = Command::new(env!("CARGO"))
        .args([command, "--offline"])
        .args(arguments.split_whitespace())
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", products)
        .env("CARGO_BUILD_BUILD_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap())
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// A fixture with known totals.
pub struct Scenario {
    /// Such as `codex/basic`.
    pub name: String,
    pub home: PathBuf,
    pub truth: Value,
}

/// The scenarios of all first-party adapters.
pub fn scenarios() -> Vec<Scenario> {
    let of_harness = |harness: &str| {
        let folders = walk(&project("fixtures").join(harness), 1).entries;
        let scenarios: Vec<_> = (folders.iter())
            .filter_map(|folder| {
                let truth = serde_json::from_slice(&fs::read(folder.path.join("truth.json")).ok()?)
                    .unwrap();
                Some(Scenario {
                    name: format!("{harness}/{}", folder.name()),
                    home: folder.path.join("home"),
                    truth,
                })
            })
            .collect();
        assert!(!scenarios.is_empty(), "{harness} has no fixture");
        scenarios
    };
    harnesses().into_iter().flat_map(of_harness).collect()
}

/// For checks that start the program many times: three scenarios of each adapter, those with
/// copies and subagents first. `HARNESSLENS_TEST_EVERY_FIXTURE` asks for all.
pub fn sampled_scenarios() -> Vec<Scenario> {
    const HARDEST: [&str; 4] = ["fork", "subagent", "compaction", "resume"];
    let mut sample = scenarios();
    if env::var_os("HARNESSLENS_TEST_EVERY_FIXTURE").is_some() {
        return sample;
    }
    let rank = |name: &str| {
        let (harness, scenario) = name.split_once('/').unwrap();
        let rank = HARDEST.iter().position(|start| scenario.starts_with(start));
        (harness.to_owned(), rank.unwrap_or(HARDEST.len()))
    };
    sample.sort_by_key(|scenario| rank(&scenario.name));
    let mut taken = std::collections::HashMap::new();
    sample.retain(|scenario| {
        let count = taken.entry(rank(&scenario.name).0).or_insert(0);
        *count += 1;
        *count <= 3
    });
    sample
}
