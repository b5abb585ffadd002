//! Puts the flaws that adapters find in configuration files into words.

use harnesslens_adapter_api::assets::{Fault, Flaw};
use harnesslens_core::privacy;

use super::finding::{AssetFinding, AssetFindingCode};
use super::workspace_context::WorkspaceContext;

pub fn finding(harness: &str, flaw: &Flaw, workspace_context: &WorkspaceContext) -> AssetFinding {
    let subject = flaw.subject.as_deref().map(privacy::one_line);
    let (code, message, remedy) = describe(flaw.fault, subject.as_deref());
    let name = subject.filter(|_| flaw.fault != Fault::OverLimit);
    AssetFinding {
        path: Some(workspace_context.shown(&flaw.path)),
        line: flaw.line,
        name,
        ..AssetFinding::new(harness, code, message, remedy)
    }
}

/// The code, message and remedy for `fault`.
fn describe(fault: Fault, subject: Option<&str>) -> (AssetFindingCode, String, &'static str) {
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
        Fault::MissingScript => (
            AssetFindingCode::MissingScript,
            format!("a hook runs {}, which does not exist", quoted_or(subject, "a script")),
            "Restore the script, correct its path, or remove the hook.",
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
