//! Runs the built program as a user would, with a scratch home and an empty environment.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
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
pub fn harnesses() -> Vec<&'static str> {
    assert!(!MANIFESTS.is_empty(), "these tests need the feature `bundled`");
    MANIFESTS.iter().map(|manifest| manifest.id.as_str()).collect()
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
    let scratch = scratch();
    let mut command = Command::new(env!("CARGO_BIN_EXE_harnesslens"));
    command.env_clear().env("HOME", scratch.path()).env("TZ", "UTC").current_dir(&scratch);
    command.args(arguments.split_whitespace()).stdin(Stdio::null());
    Run { command, scratch }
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
        self.env("HOME", home.as_ref())
    }

    pub fn stdin(mut self, file: impl AsRef<Path>) -> Self {
        self.command.stdin(File::open(file).unwrap());
        self
    }

    pub fn adapters(self, adapters: Adapters) -> Self {
        match adapters {
            Adapters::Bundled => self,
            Adapters::DropIns => {
                let libraries: Vec<_> = harnesses().into_iter().map(first_party_library).collect();
                self.arg("--no-bundled").drop_in(&libraries)
            }
        }
    }

    /// Puts `libraries` in a folder of their own, and gives that to `--adapter-dir`.
    pub fn drop_in(self, libraries: &[PathBuf]) -> Self {
        let folder = TempDir::new_in(&self.scratch).unwrap().keep();
        fs::set_permissions(&folder, PermissionsExt::from_mode(0o700)).unwrap();
        for library in libraries {
            symlink(library, folder.join(library.file_name().unwrap())).unwrap();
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

/// An empty folder that is removed when it is dropped.
pub fn scratch() -> TempDir {
    TempDir::with_prefix("harnesslens-test-").unwrap()
}

/// A path in the project.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The home of a scenario such as `codex/basic`.
pub fn fixture(scenario: &str) -> PathBuf {
    project("fixtures").join(scenario).join("home")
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
    for file in files_in(folder) {
        write(&copy.path().join(file.strip_prefix(folder).unwrap()), fs::read(&file).unwrap());
    }
    copy
}

/// Writes a file, and the folders above it.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

/// The shared library of a package that is a dev-dependency.
pub fn library(package: &str) -> PathBuf {
    std::env::current_exe().unwrap().with_file_name(library_name(package))
}

/// The drop-in of a first-party adapter. All are built when the first is needed.
pub fn first_party_library(id: &str) -> PathBuf {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
        let products = Path::new(env!("CARGO_TARGET_TMPDIR")).join("drop-ins");
        let plugins =
            harnesses().into_iter().map(|id| format!(" --package harnesslens-{id}-plugin"));
        // Asking for examples turns on the dev-dependencies' features, so the same builds serve.
        let arguments = "--locked --lib --examples --package harnesslens".to_owned()
            + &plugins.collect::<String>();
        build(&project(""), &products, &arguments);
        products.join("debug")
    });
    BUILT.join(library_name(&format!("harnesslens-{id}-plugin")))
}

fn library_name(package: &str) -> String {
    use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
    format!("{DLL_PREFIX}{}{DLL_SUFFIX}", package.replace('-', "_"))
}

/// Builds the package in `folder`, with its products in `products` and all else shared with the
/// workspace. Writing products to the usual place would replace the program under other tests.
pub fn build(folder: &Path, products: &Path, arguments: &str) {
    let output = Command::new(env!("CARGO"))
        .args(["build", "--offline"])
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
