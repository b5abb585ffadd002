//! Finds the script that a hook runs, if its command line names one for certain.

use std::path::{Path, PathBuf};

use super::Node;
use crate::assets::{Fault, Flaw};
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

type Variables<'a> = &'a [(&'static str, PathBuf)];

/// The flaw of a handler whose script is certainly absent.
pub(super) fn missing(
    handler: &Node,
    folder: Option<&Path>,
    variables: Variables<'_>,
) -> Option<Flaw> {
    let command = COMMAND_KEYS.into_iter().find_map(|key| handler.get(key))?;
    let words: Vec<String> = match handler.get("args") {
        Some(arguments) => {
            let words = [command].into_iter().chain(arguments.items());
            words.map_while(|word| word.text().map(with_slashes)).collect()
        }
        None => {
            let line = command.text()?.trim_start().lines().next()?;
            // Whether these are escapes depends on which shell of Windows runs the line.
            if cfg!(windows) && (line.contains("\\ ") || line.contains("\\\"")) {
                return None;
            }
            shlex::split(&with_slashes(line))?
        }
    };
    let script = script(&words)?;
    let folder = match handler.get("cwd").and_then(Node::text) {
        Some(cwd) => resolve(&with_slashes(cwd), folder, variables),
        None => folder.map(Path::to_owned),
    };
    let path = resolve(script, folder.as_deref(), variables)?;
    if !is_absence(&path.metadata().err()?) {
        return None;
    }
    // A whole command line in quotes is one word. Its last part is an argument, which is not shown.
    let name = path.file_name().and_then(|name| name.to_str());
    let name = name.filter(|name| !name.contains(' ') && !script.contains(" -"));
    Some(command.flaw(Fault::MissingScript, name))
}

/// On Windows a backslash separates folders, and escapes nothing.
fn with_slashes(text: &str) -> String {
    if cfg!(windows) { text.replace('\\', "/") } else { text.to_owned() }
}

/// The program if it is given by path, or the file that a known interpreter is given first.
fn script(words: &[String]) -> Option<&str> {
    let words = words.iter().map(|word| word.trim_end_matches(';'));
    let mut words = words.skip_while(|word| word.contains('=') || is_named(word, &["env"]));
    let program = words.next()?;
    if !is_named(program, &INTERPRETERS) {
        // Windows adds an extension, such as `.exe`, to a program that has none.
        let is_exact = cfg!(unix) || Path::new(program).extension().is_some();
        return if program.contains('/') && is_exact { Some(program) } else { None };
    }
    let script = words.find(|&word| word != "run")?;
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
