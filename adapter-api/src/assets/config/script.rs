//! Finds the program and script that a command runs, if it names them for certain, and checks them.

use std::path::{Path, PathBuf};

use super::Node;
use crate::assets::{Fault, Flaw};
use crate::platform;
use crate::read::input::is_absence;

const INTERPRETERS: [&str; 9] =
    ["bash", "sh", "zsh", "python", "node", "ruby", "perl", "bun", "uv"];
/// The keys of a handler's command. One that has a command for each shell runs this system's.
const COMMAND_KEYS: [&str; 3] =
    [if cfg!(windows) { "powershell" } else { "bash" }, "command", "exec"];
const EXTENSIONS: [&str; 10] = ["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "pl"];
/// Characters that a shell may expand or interpret.
const SHELL_SYNTAX: &[char] =
    &['$', '`', '*', '?', '[', '{', '(', ')', '<', '>', '|', '&', ';', '%', '\\', '~', ':', '='];

/// The words that a shell knows without a program.
const BUILT_INS: &str = "alias builtin case cd command declare echo eval exec exit export false \
    for function if let local printf pwd read readonly return set shopt source test time trap true \
    type typeset ulimit umask unset until wait while";

type Variables<'a> = &'a [(&'static str, PathBuf)];

/// A program that is started without a shell.
pub(super) struct Launch<'n> {
    pub command: Option<&'n Node>,
    pub arguments: &'n [Node],
    pub folder: Option<&'n Node>,
    /// Whether it is given another `PATH` than ours.
    pub has_own_path: bool,
}

impl Launch<'_> {
    /// What is certain or likely to stop it. It is started in `folder` unless it names another.
    pub(super) fn check(&self, folder: Option<&Path>, variables: Variables<'_>) -> Option<Flaw> {
        let words = self.command.into_iter().chain(self.arguments);
        let words: Vec<_> = words.map_while(|word| word.text().map(with_slashes)).collect();
        self.check_words(&words, folder, variables)
    }

    fn check_words(
        &self,
        words: &[String],
        folder: Option<&Path>,
        variables: Variables<'_>,
    ) -> Option<Flaw> {
        let folder = match self.folder.and_then(Node::text) {
            Some(cwd) => resolve(&with_slashes(cwd), folder, variables),
            None => folder.map(Path::to_owned),
        };
        let words: Vec<_> = words.iter().map(|word| word.trim_end_matches(';')).collect();
        let start = words.iter().position(|it| !it.contains('=') && !is_named(it, &["env"]))?;
        let (program, arguments) = (words[start], &words[start + 1..]);
        let fault_of = |word, is_executed| {
            file_fault(word, &resolve(word, folder.as_deref(), variables)?, is_executed)
        };

        // Windows adds an extension, such as `.exe`, to a program that has none.
        let is_exact = cfg!(unix) || Path::new(program).extension().is_some();
        let of_program = (program.contains('/') && is_exact).then(|| fault_of(program, true));
        let of_script = || fault_of(script(program, arguments)?, false);
        let has_own_path =
            self.has_own_path || words[..start].iter().any(|word| word.starts_with("PATH="));
        let of_path = || {
            let is_absent =
                !has_own_path && is_looked_up(program) && which::which(program).is_err();
            is_absent.then(|| (Fault::NotOnPath, Some(program.to_owned())))
        };
        let (fault, name) = of_program.flatten().or_else(of_script).or_else(of_path)?;
        Some(self.command?.flaw(fault, name.as_deref()))
    }
}

/// What is certain or likely to stop a hook's handler.
pub(super) fn check_handler(
    handler: &Node,
    folder: Option<&Path>,
    variables: Variables<'_>,
) -> Option<Flaw> {
    let command = COMMAND_KEYS.into_iter().find_map(|key| handler.get(key))?;
    let launch = Launch {
        command: Some(command),
        arguments: handler.get("args").map_or(&[], Node::items),
        folder: handler.get("cwd"),
        // The shells of Windows have programs and commands of their own.
        has_own_path: cfg!(windows)
            || handler.get("env").is_some_and(|it| it.get("PATH").is_some()),
    };
    if handler.get("args").is_some() {
        return launch.check(folder, variables);
    }
    let line = command.text()?.trim_start().lines().next()?;
    // Whether these are escapes depends on which shell of Windows runs the line.
    if cfg!(windows) && (line.contains("\\ ") || line.contains("\\\"")) {
        return None;
    }
    launch.check_words(&shlex::split(&with_slashes(line))?, folder, variables)
}

/// The fault of the file at `path`, which `word` names, with the name to show.
fn file_fault(word: &str, path: &Path, is_executed: bool) -> Option<(Fault, Option<String>)> {
    let fault = match path.metadata() {
        Err(error) if is_absence(&error) => Fault::MissingScript,
        Ok(file) if is_executed && !platform::is_executable(&file) => Fault::NotExecutable,
        _ => return None,
    };
    // A whole command line in quotes is one word. Its last part is an argument, which is not shown.
    let name = path.file_name().and_then(|name| name.to_str());
    let name = name.filter(|name| !name.contains(' ') && !word.contains(" -"));
    Some((fault, name.map(str::to_owned)))
}

/// Whether `program` is a plain name, which is searched for on the `PATH`.
fn is_looked_up(program: &str) -> bool {
    program.starts_with(|c: char| c.is_ascii_alphanumeric())
        && program.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        && !BUILT_INS.split_whitespace().any(|word| word == program)
}

/// On Windows a backslash separates folders, and escapes nothing.
fn with_slashes(text: &str) -> String {
    if cfg!(windows) { text.replace('\\', "/") } else { text.to_owned() }
}

/// The file that `program` is given first, if it is a known interpreter.
fn script<'w>(program: &str, arguments: &[&'w str]) -> Option<&'w str> {
    if !is_named(program, &INTERPRETERS) {
        return None;
    }
    let script = *arguments.iter().find(|&&word| word != "run")?;
    let (_, extension) = script.rsplit_once('.').unwrap_or_default();
    // Other interpreters may add an extension to a path that has none. A shell never does.
    let by_shell = script.contains('/') && program.ends_with("sh");
    let is_script = !script.starts_with('-') && (by_shell || EXTENSIONS.contains(&extension));
    if is_script { Some(script) } else { None }
}

/// Whether `program` is one of `names`, in any folder and of any version.
fn is_named(program: &str, names: &[&str]) -> bool {
    let name = program.rsplit('/').next().unwrap_or(program);
    let name = if cfg!(windows) { name.trim_end_matches(".exe") } else { name };
    names.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

fn resolve(word: &str, folder: Option<&Path>, variables: Variables<'_>) -> Option<PathBuf> {
    let (first, rest) = word.split_once('/').unwrap_or((word, ""));
    let name = match first {
        "~" => Some("HOME"),
        _ => first.strip_prefix('$').map(|name| name.trim_matches(['{', '}'])),
    };
    let (base, below) = match name {
        Some(name) => (&*variables.iter().find(|(known, _)| *known == name)?.1, rest),
        // Git Bash has a root of its own, which is no folder of Windows.
        None if first.is_empty() && cfg!(windows) => return None,
        // The root, or a drive.
        None if Path::new(word).is_absolute() => (Path::new(&word[..=first.len()]), rest),
        None => (folder?, word),
    };
    (!below.contains(SHELL_SYNTAX)).then(|| base.join(below.trim_start_matches('/')))
}
