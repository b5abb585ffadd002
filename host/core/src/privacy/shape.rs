//! What each kind of name looks like. Anything else in its field could be content.

use std::borrow::Cow;

use harnesslens_adapter_api::Key;
use harnesslens_secrets::holds_secret;

/// What stands in the place of a name that is none.
pub const MARKER: &str = "(unprintable)";

const MAX_PATH_BYTES: usize = 4096;
const MAX_NAME_BYTES: usize = 256;
const MAX_TYPE_BYTES: usize = 100;

/// What a field claims to hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shape {
    /// A type, key or release from a harness's own vocabulary.
    Type,
    /// A harness's id for a session, an agent, a call or a record.
    Id,
    Tool,
    /// The name of a skill, an agent or a server, or a harness's words for a state.
    Title,
    Model,
    Branch,
    /// A folder or remote that the harness recorded.
    Place,
    /// A path that a model wrote, and so may be anything.
    File,
}

impl Shape {
    /// Whether `text` has this shape, and holds no secret.
    pub fn fits(self, text: &str) -> bool {
        let has_shape = match self {
            Self::Type => is_type(text),
            Self::Id => is_line(text, 2 * MAX_NAME_BYTES) && word_count(text) <= 6,
            Self::Tool => is_name(text, 3) && (word_count(text) <= 1 || !text.contains(['/', '('])),
            Self::Title => is_name(text, 5),
            Self::Model => is_name(text, 8),
            Self::Branch => is_line(text, MAX_NAME_BYTES) && word_count(text) <= 5,
            Self::Place => is_line(text, MAX_PATH_BYTES),
            Self::File => is_file(text),
        };
        has_shape && !holds_secret(text)
    }
}

/// A type or key from a transcript, if it looks like one.
pub fn name(recorded: &str) -> &str {
    if Shape::Type.fits(recorded) { recorded } else { MARKER }
}

/// An id, if it looks like one. The marker for any other tells it apart from the rest.
pub fn id(recorded: &str) -> Cow<'_, str> {
    if Shape::Id.fits(recorded) {
        return recorded.into();
    }
    format!("unprintable-{}", Key::new(recorded)).into()
}

fn is_type(text: &str) -> bool {
    let is_address = text.contains("://")
        || text.rfind('@').is_some_and(|at| at > 0 && text[at..].contains('.'));
    (1..=MAX_TYPE_BYTES).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-./:$*[]=@#+".contains(&byte))
        && !is_address
}

fn is_line(text: &str, max_bytes: usize) -> bool {
    text.len() <= max_bytes && !text.contains(is_control)
}

/// A control character, a line separator, or an override of the direction of writing.
fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Some languages put no spaces between words, so 12 of their characters count as one more.
fn word_count(text: &str) -> usize {
    let unspaced = text.chars().filter(|&character| character >= '\u{2e80}').count();
    text.split(' ').filter(|word| word.contains(char::is_alphanumeric)).count() + unspaced / 12
}

/// A few words, with none of the signs of code, of a command or of a sentence.
fn is_name(text: &str, max_words: usize) -> bool {
    let is_code = text.contains(['"', '`', '=', ';', '{', '}', '|', '$', '?', '!', '*'])
        || text.contains("://")
        || text.contains("&&")
        || has_flag(text)
        || has_escaped_lines(text)
        || (text.contains(['<', '>']) && !is_placeholder(text));
    let is_sentence =
        text.contains(['。', '，', '？', '！']) || (text.contains(' ') && text.ends_with('.'));
    is_line(text, MAX_NAME_BYTES) && word_count(text) <= max_words && !is_code && !is_sentence
}

/// A harness's own stand-in, such as `<synthetic>`.
fn is_placeholder(text: &str) -> bool {
    let inside = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    inside.is_some_and(|word| word.chars().all(char::is_alphabetic))
}

fn has_flag(text: &str) -> bool {
    text.split(" -")
        .skip(1)
        .any(|rest| rest.starts_with(|next: char| next == '-' || next.is_ascii_alphabetic()))
}

fn is_file(text: &str) -> bool {
    let path = text.strip_prefix("file://").unwrap_or(text);
    let is_rooted = path.starts_with(['/', '\\', '~']) || has_drive(path);
    let is_url = path.contains("://") && !path.starts_with("vscode");
    let is_code = path.contains(['"', '|', '`'])
        || ["; ", " && ", " = ", "$(", " > ", "</", "*** "].iter().any(|sign| path.contains(sign))
        || (!is_rooted && has_flag(path));
    is_line(path, MAX_PATH_BYTES)
        && !is_url
        && !is_code
        && !has_escaped_lines(path)
        && !is_prose(path, is_rooted)
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// Whether `\n` stands for a newline, as it does not in `src\new.rs` or `C:\My files\notes.txt`.
fn has_escaped_lines(text: &str) -> bool {
    let Some((_, rest)) = text.split_once("\\n") else { return false };
    let is_windows = has_drive(text) || text.starts_with("\\\\");
    let begins_lines =
        text.split("\\n").skip(1).any(|line| line.starts_with(['+', '*', '@', ' ', '#']));
    // A file with an extension is no folder, so no path goes on after it.
    let follows_file =
        text[..text.len() - rest.len() - 2].rsplit(['/', '\\']).next().is_some_and(has_extension);
    begins_lines
        || (!is_windows
            && (text.starts_with('/')
                || rest.contains(['=', '(', ':'])
                || (follows_file && rest.contains(' '))))
}

/// A document's name may be a long title, but then it has an extension.
fn is_prose(path: &str, is_rooted: bool) -> bool {
    let mut components = path.rsplit(['/', '\\']);
    let last = components.next().unwrap_or_default();
    let max_words = match (has_extension(last), is_rooted || last.len() < path.len()) {
        (true, true) => 30,
        (true, false) => 12,
        (false, true) => 6,
        (false, false) => 4,
    };
    word_count(last) > max_words
        || components.any(|folder| word_count(folder) > 12)
        || path.split(['/', '\\']).any(|component| component.chars().count() > 255)
}

fn has_extension(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| {
        (1..=12).contains(&extension.len())
            && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}

#[cfg(test)]
mod tests {
    use super::Shape::{self, Branch, File, Id, Model, Place, Title, Tool, Type};
    use super::id;

    const EVERY_SHAPE: [Shape; 8] = [Type, Id, Tool, Title, Model, Branch, Place, File];

    #[test]
    fn real_names_fit() {
        for (shape, names) in [
            (
                Type,
                &[
                    "session.model_change",
                    "message/developer",
                    "0.115.0-alpha.27+b1",
                    "@type",
                    "token_count",
                ][..],
            ),
            (Id, &["toolu_01GAmuSc7DV9chKaAyo8paWp", "call_a1|fc_b2", "functions.read:0"]),
            (
                Tool,
                &[
                    "mcp__vault__get_secret",
                    "str-replace-editor",
                    "Read File",
                    "github/get_me",
                    "añadir",
                ],
            ),
            (
                Title,
                &[
                    "plugin:reset-password",
                    "Revisor de código sénior",
                    "Sisyphus (Ultraworker)",
                    "🏗️ Architect",
                    "代码审查",
                    "Q&A - docs",
                    "chat.example Team Drive",
                ],
            ),
            (
                Model,
                &[
                    "Model 3.5 Flash (Medium)",
                    "model-4-6[1m]",
                    "<synthetic>",
                    "hf.co/a/b-GGUF:Q4_K_M",
                    "model-4-5@20250929",
                    r"C:\models\new.gguf",
                    "arn:aws:bedrock:eu-west-1:1:application-inference-profile/a1b2c3d4",
                ],
            ),
            (
                Branch,
                &[
                    "fix/token-refresh",
                    "café#12",
                    "(HEAD detached at 3f9a2bc)",
                    "sk-1234-add-login-form",
                ],
            ),
            (
                Place,
                &["/home/dev/Mes projets/café", r"C:\Users\dev\new", "git@git.example:a/b.git"],
            ),
            (
                File,
                &[
                    "README",
                    "a.py",
                    "/etc/passwd",
                    "src/[id]/(shop)/$page.tsx",
                    "/shop/secrets/api_key.txt",
                    r"src\new\notes.md",
                    r"C:\My files\notes (old)\n.txt",
                    r"\\server\new share\a",
                    "/docs/Résumé final - l'été, v2 & more.pdf",
                    "/docs/Notes on what we mean to ship in the spring of next year.md",
                    "My old notes",
                    "/data/year=2026/a.csv",
                    "file:///shop/a.py",
                    "/tmp/01a2acba-8b2f-7990-86b0-b767b000152f/sk-learn-notes-2024.md",
                ],
            ),
        ] {
            for name in names {
                assert!(shape.fits(name), "{name} as {shape:?}");
            }
        }
    }

    #[test]
    fn content_does_not_fit() {
        for (shape, texts) in [
            (Type, &["", "two words", "https://shop.example/a", "team@shop.example"][..]),
            (
                Tool,
                &[
                    "ls -la",
                    "cat src/a.py",
                    "bash -c \"make\"",
                    "print(\"a\")",
                    "a && b",
                    "read</arg>",
                ],
            ),
            (
                Title,
                &[
                    "please review my changes to the cart",
                    "Fix the cart.",
                    "why?",
                    "请帮我修复购物车，谢谢",
                ],
            ),
            (Model, &["https://shop.example/v1", "{\"model\":1}"]),
            (
                File,
                &[
                    r".env\n+MODE=test\n*** End Patch",
                    r"/shop/a.py\nimport os",
                    r"a.py\nimport os",
                    r"C:\shop\.env\n+MODE",
                    "https://shop.example/a",
                    "x = 1; y = 2",
                    "grep -r total .",
                    "please fix the rounding in the cart",
                    "/shop/please fix the rounding in the cart today",
                ],
            ),
        ] {
            for text in texts {
                assert!(!shape.fits(text), "{text} as {shape:?}");
            }
        }
    }

    #[test]
    fn lines_secrets_and_long_text_fit_no_shape() {
        let token = format!("ghp_{}", "a1".repeat(18));
        for text in
            ["a\nb", "a\u{1b}[2J", "a\u{202e}b", &token, "DB_PASSWORD=hunter2", &"a".repeat(5000)]
        {
            for shape in EVERY_SHAPE {
                assert!(!shape.fits(text), "{text} as {shape:?}");
            }
        }
    }

    #[test]
    fn ids_that_are_replaced_stay_apart() {
        assert_eq!(id("call_1"), "call_1");
        assert_eq!(id("a\nb"), id("a\nb"));
        assert_ne!(id("a\nb"), id("a\nc"));
        assert!(!id("a\nb").contains('\n'));
    }
}
