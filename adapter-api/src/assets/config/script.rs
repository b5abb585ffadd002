//! Finds the script that a hook runs, where that takes no guess.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::Node;
use crate::assets::{Fault, Flaw};

const INTERPRETERS: [&str; 9] =
    ["bash", "sh", "zsh", "python", "node", "ruby", "perl", "bun", "uv"];
const EXTENSIONS: [&str; 10] = ["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "pl"];
/// What a shell would do more with than pass it on.
const SHELL_SYNTAX: &[char] =
    &['$', '`', '*', '?', '[', '{', '(', ')', '<', '>', '|', '&', ';', '%', '\\', '~', ':', '='];

type Variables<'a> = &'a [(&'static str, PathBuf)];

/// The flaw of a handler whose script is certainly absent.
pub(super) fn missing(
    handler: &Node,
    folder: Option<&Path>,
    variables: Variables<'_>,
) -> Option<Flaw> {
    let command = ["bash", "command", "exec"].into_iter().find_map(|key| handler.get(key))?;
    let words: Vec<String> = match handler.get("args") {
        Some(arguments) => {
            let words = [command].into_iter().chain(arguments.items());
            words.map_while(|word| word.text().map(str::to_owned)).collect()
        }
        None => shlex::split(command.text()?.trim_start().lines().next()?)?,
    };
    let script = script(&words)?;
    let folder = match handler.get("cwd").and_then(Node::text) {
        Some(cwd) => resolve(cwd, folder, variables),
        None => folder.map(Path::to_owned),
    };
    let path = resolve(script, folder.as_deref(), variables)?;
    let error = path.metadata().err()?.kind();
    // A whole command line in quotes is one word, whose last part is an argument.
    let is_name = |name: &&str| !name.contains(' ') && !script.contains(" -");
    let name = path.file_name().and_then(|name| name.to_str()).filter(is_name);
    matches!(error, ErrorKind::NotFound | ErrorKind::NotADirectory)
        .then(|| command.flaw(Fault::MissingScript, name))
}

/// The program if it is given by path, or the file that a known interpreter is given first.
fn script(words: &[String]) -> Option<&str> {
    let words = words.iter().map(|word| word.trim_end_matches(';'));
    let mut words = words.skip_while(|word| word.contains('=') || is_named(word, &["env"]));
    let program = words.next()?;
    if !is_named(program, &INTERPRETERS) {
        return program.contains('/').then_some(program);
    }
    let script = words.find(|&word| word != "run")?;
    let (_, extension) = script.rsplit_once('.').unwrap_or_default();
    // Without an extension, only a shell is sure not to add one.
    let by_shell = script.contains('/') && program.ends_with("sh");
    (!script.starts_with('-') && (by_shell || EXTENSIONS.contains(&extension))).then_some(script)
}

/// Whether `program` is one of `names`, in any folder and of any version.
fn is_named(program: &str, names: &[&str]) -> bool {
    let name = program.rsplit('/').next().unwrap_or(program);
    names.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

fn resolve(word: &str, folder: Option<&Path>, variables: Variables<'_>) -> Option<PathBuf> {
    let (first, rest) = word.split_once('/').unwrap_or((word, ""));
    let name = first.strip_prefix('$').map(|name| name.trim_matches(['{', '}']));
    let (base, below) = match name.or((first == "~").then_some("HOME")) {
        Some(name) => (&*variables.iter().find(|(known, _)| *known == name)?.1, rest),
        None if first.is_empty() => (Path::new("/"), rest),
        None => (folder?, word),
    };
    (!below.contains(SHELL_SYNTAX)).then(|| base.join(below.trim_start_matches('/')))
}
