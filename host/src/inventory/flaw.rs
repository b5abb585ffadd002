//! Puts the flaws that adapters find in configuration files into words.

use harnesslens_adapter_api::assets::{Fault, Flaw, Kind};
use harnesslens_core::privacy;

use super::asset::noun;
use super::finding::{AssetFinding, AssetFindingCode, FoundAsset};
use super::workspace_context::WorkspaceContext;

pub fn finding(harness: &str, flaw: &Flaw, workspace_context: &WorkspaceContext) -> AssetFinding {
    let subject = flaw.subject.as_deref().map(privacy::one_line);
    let (code, message, remedy) = describe_asset(flaw, subject.as_deref())
        .unwrap_or_else(|| describe_file(flaw.fault, subject.as_deref()));
    let path = workspace_context.shown(&flaw.path);
    let asset = flaw.asset.as_deref().map(privacy::one_line);
    let name = match flaw.fault {
        Fault::OverLimit => None,
        Fault::NoCommandOrUrl | Fault::NoServerType | Fault::CutShort => asset.clone(),
        _ => subject,
    };
    let asset = asset.map(|name| FoundAsset { harness: harness.into(), name, path: path.clone() });
    AssetFinding {
        path: Some(path),
        line: flaw.line,
        kind: flaw.kind,
        name,
        assets: asset.into_iter().collect(),
        ..AssetFinding::new(harness, code, message, remedy)
    }
}

/// A code, a message and a remedy.
type Description = (AssetFindingCode, String, &'static str);

/// `None` for the flaw of a file that cannot be understood.
fn describe_asset(flaw: &Flaw, subject: Option<&str>) -> Option<Description> {
    let owner = match (flaw.kind, flaw.asset.as_deref().map(privacy::one_line)) {
        (Some(Kind::StatusLine), _) => "the status line".into(),
        (Some(Kind::Hook), Some(event)) => format!("a hook on `{event}`"),
        (Some(kind), Some(name)) => format!("{} `{name}`", noun(kind)),
        _ => "a hook".into(),
    };
    let script = quoted_or(subject, "a script");
    let expected = flaw.expected.as_deref().map(privacy::one_line);
    Some(match (flaw.fault, expected) {
        (Fault::MissingScript, _) => (
            AssetFindingCode::MissingScript,
            format!("{owner} runs {script}, which does not exist"),
            "Restore the script, correct its path, or remove what runs it.",
        ),
        (Fault::NotExecutable, _) => (
            AssetFindingCode::NotExecutable,
            format!("{owner} runs {script}, which is not executable"),
            "Run `chmod +x` on it, or name its interpreter first.",
        ),
        (Fault::NotOnPath, _) => (
            AssetFindingCode::NotOnPath,
            format!("{owner} runs {}, which is not on this PATH", quoted_or(subject, "a program")),
            "Install it, unless the harness is started with another PATH.",
        ),
        (Fault::NoCommandOrUrl, _) => (
            AssetFindingCode::IncompleteServer,
            format!("{owner} has no `command` or `url`"),
            "Give it one, or remove it.",
        ),
        (Fault::NoServerType, _) => (
            AssetFindingCode::MissingServerType,
            format!("{owner} has a `url` but no `type`, so this harness leaves it out"),
            "Set `type` to `http` or `sse`, unless it is meant for another harness.",
        ),
        (Fault::UnknownEvent, Some(expected)) => (
            AssetFindingCode::MisspeltEvent,
            format!("{owner} never runs, because the event is spelt `{expected}`"),
            "Correct the name.",
        ),
        (Fault::UnknownEvent, None) => (
            AssetFindingCode::UnknownEvent,
            format!("{owner} may never run, because the validated release has no such event"),
            "Look for the name in the harness's list of events.",
        ),
        (Fault::DeadImport, _) => (
            AssetFindingCode::DeadImport,
            format!("it imports {}, which does not exist", quoted_or(subject, "a file")),
            "Correct the path, which starts from this file's folder, or put it in backticks.",
        ),
        (Fault::WrongCase, Some(expected)) => (
            AssetFindingCode::WrongCase,
            format!("it is not read, because it must be named `{expected}`"),
            "Rename it.",
        ),
        (Fault::CutShort, _) => (
            AssetFindingCode::LargeInstructions,
            format!("the harness cuts it short, at {}", quoted_or(subject, "its limit")),
            "Shorten it, or raise the limit.",
        ),
        _ => return None,
    })
}

fn describe_file(fault: Fault, subject: Option<&str>) -> Description {
    const CORRECT: &str = "Correct it, or the harness may ignore the whole file.";
    const FRONT_MATTER: &str = "Start the file with `name` and `description` between `---` lines.";
    match fault {
        Fault::Unreadable => (
            AssetFindingCode::UnreadableFile,
            "it is not a regular file or folder that can be read".into(),
            "Check its permissions, and its target if it is a link.",
        ),
        Fault::OverLimit => (
            AssetFindingCode::UnreadableFile,
            match subject {
                Some(limit) => format!("it is over the limit of {limit}"),
                None => {
                    "it is over a limit: 64 MiB, 512 levels of nesting or a million files".into()
                }
            },
            "Make it smaller. What it configures is not listed.",
        ),
        Fault::InvalidJson => (
            AssetFindingCode::MalformedFile,
            "it is not JSON as this harness accepts it".into(),
            CORRECT,
        ),
        Fault::InvalidToml => {
            (AssetFindingCode::MalformedFile, "it is not valid TOML".into(), CORRECT)
        }
        Fault::WrongType => (
            AssetFindingCode::MalformedFile,
            format!("{} is not of the expected type", quoted_or(subject, "it")),
            CORRECT,
        ),
        Fault::NoFrontMatter => {
            (AssetFindingCode::InvalidFrontMatter, "it has no front matter".into(), FRONT_MATTER)
        }
        Fault::InvalidFrontMatter => (
            AssetFindingCode::InvalidFrontMatter,
            "its front matter is not a valid YAML mapping".into(),
            "Correct the YAML. A value with a colon or a bracket needs quotes.",
        ),
        Fault::MissingKey => (
            AssetFindingCode::InvalidFrontMatter,
            format!("its front matter lacks {}", quoted_or(subject, "a key")),
            FRONT_MATTER,
        ),
        Fault::LiteralSecret => (
            AssetFindingCode::LiteralSecret,
            format!(
                "{} holds a secret in a file that the project shares",
                quoted_or(subject, "a key")
            ),
            "Take it from an environment variable, and replace it if it was ever committed.",
        ),
        _ => (
            AssetFindingCode::UnknownFlaw,
            "the adapter found a flaw that this release cannot describe".into(),
            "Update harnesslens.",
        ),
    }
}

fn quoted_or(subject: Option<&str>, unnamed: &str) -> String {
    match subject {
        Some(name) => format!("`{name}`"),
        None => unnamed.into(),
    }
}
