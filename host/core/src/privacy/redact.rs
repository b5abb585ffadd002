//! Replaces tokens, keys and passwords. It knows common shapes, and cannot know every secret.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

pub const MARK: &str = "[REDACTED]";

/// The end of a name whose value is a secret, as in `DB_PASSWORD` or `apiKey`.
const NAME: &str = r"(?i:(?:pass(?:word|wd|phrase)|_pass|_pwd|secret|token|credentials?|authorization|cookie|(?:api|access|secret|private|account|signing|encryption|license)[_-]?key)(?:[_-]?(?:id|base))?)";

/// Tool input is JSON text, in which a quote may be escaped and a line may end in `\n`.
const VALUE: &str = r#"(?:(?P<open>\\?")[^"\n]*?(?P<close>\\?")|(?P<single>')[^'\n]*(?P<unsingle>')|(?:(?i:bearer|basic|token) )?[^\s"'\\,;&{\[][^\s"'\\,;&]*)"#;

/// Each rule keeps its named groups, and replaces the rest of its match.
static RULES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let rules = [
        r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\z)".to_owned(),
        [
            r"gh[pousr]_[A-Za-z0-9]{20,}",
            r"github_pat_\w{20,}",
            r"glpat-[\w-]{16,}",
            r"xox[abeprs]-[\w-]{10,}",
            r"(?:AKIA|ASIA)[A-Z0-9]{16}",
            r"AIza[\w-]{30,}",
            r"ya29\.[\w.-]{20,}",
            r"[sr]k_(?:live|test)_[A-Za-z0-9]{12,}",
            r"(?:npm|hf)_[A-Za-z0-9]{30,}",
            r"pypi-[\w-]{40,}",
            r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
        ]
        .join("|"),
        r"(?P<before>\b|\\[nrt])sk-[\w-]{16,}".to_owned(),
        r#"(?P<before>://[^\s/:@"']*:)[^\s/"']+(?P<close>@)"#.to_owned(),
        r"(?P<before>(?i:bearer) +)[\w.~+/=-]{12,}".to_owned(),
        format!(r#"(?P<before>{NAME}(?:\\?["'])?[ \t]*(?::=|=>|[:=])[ \t]*){VALUE}"#),
        format!(r"(?P<before>--[\w-]*?{NAME} +){VALUE}"),
        r#"(?P<before>curl [^\n]*?(?:-u|--user) +\\?["']?[^\s:"']+:)[^\s"'\\]+"#.to_owned(),
    ];
    rules.iter().map(|rule| compile(rule)).collect()
});

static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| compile(&format!("{NAME}$")));

fn compile(rule: &str) -> Regex {
    RegexBuilder::new(rule).unicode(false).build().expect("the rules are fixed, and tested")
}

pub fn text(text: &str) -> Cow<'_, str> {
    let replacement = format!("${{before}}${{open}}${{single}}{MARK}${{close}}${{unsingle}}");
    let mut text = Cow::Borrowed(text);
    for rule in RULES.iter() {
        if let Cow::Owned(redacted) = rule.replace_all(text.as_bytes(), replacement.as_bytes()) {
            text = String::from_utf8_lossy(&redacted).into_owned().into();
        }
    }
    text
}

/// Whether the value of a key with this name is a secret, whatever it looks like.
pub fn is_secret_name(key: &str) -> bool {
    SECRET_NAME.is_match(key.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::text;

    #[test]
    fn common_secrets_are_replaced() {
        let filler = "a1B2".repeat(9);
        for (before, after) in [
            (format!("key sk-ant-{filler}."), "key #."),
            (format!(r"one\nsk-{filler} two"), r"one\n# two"),
            (format!("ghp_{filler}"), "#"),
            (format!("AKIA{}", "A1".repeat(8)), "#"),
            (format!("eyJ{filler}.{filler}.{filler} é"), "# é"),
            (format!("-H 'X: Bearer {filler}'"), "-H 'X: Bearer #'"),
            ("Authorization: Basic dXNlcjpwdw==".into(), "Authorization: #"),
            ("export DB_PASSWORD=hunter2; ls".into(), "export DB_PASSWORD=#; ls"),
            ("AWS_SECRET_ACCESS_KEY = a/b+c".into(), "AWS_SECRET_ACCESS_KEY = #"),
            (r#"{"apiKey": "two words"}"#.into(), r##"{"apiKey": "#"}"##),
            (r#"{"c":"TOKEN=\"a b\" make"}"#.into(), r##"{"c":"TOKEN=\"#\" make"}"##),
            ("password: 'pâté two'".into(), "password: '#'"),
            ("mysql --password hunter2 shop".into(), "mysql --password # shop"),
            ("curl -s -u me:hunter2 x".into(), "curl -s -u me:# x"),
            ("postgres://app:p@ss@db/shop".into(), "postgres://app:#@db/shop"),
            (
                "-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----\nok".into(),
                "#\nok",
            ),
            ("-----BEGIN PRIVATE KEY-----\ncut off".into(), "#"),
        ] {
            assert_eq!(text(&before), after.replace('#', "[REDACTED]"));
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for plain in [
            "input_tokens: 120, max_tokens=5",
            "the task-notification-handler-module is long",
            "see https://example.com:8080/a@b and reset your password today",
            r#"{"credentials": {"kind": 1}}"#,
        ] {
            assert_eq!(text(plain), plain);
        }
    }
}
