//! Finds secrets that are written out where a variable should stand.

use super::Node;
use crate::assets::{Fault, Flaw};

/// The last word of a name whose value is a secret.
const NAME_ENDINGS: [&str; 12] = [
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "authorization",
    "credential",
    "credentials",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
];
/// How the tokens of some services begin.
const PREFIXES: [&str; 11] = [
    "ghp_",
    "gho_",
    "ghs_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "sk-",
    "sk_live_",
    "AKIA",
    "AIza",
];
const MIN_TOKEN_BYTES: usize = 20;
const MIN_SECRET_BYTES: usize = 6;
const PLACEHOLDERS: [&str; 6] = ["your-", "your_", "xxxx", "changeme", "placeholder", "..."];
/// A table that maps headers to the names of variables.
const VARIABLE_NAMES: &str = "env_http_headers";

/// A flaw for each key below `root` that holds a secret, named by its path.
pub(super) fn find(root: &Node) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    search(root, &mut Vec::new(), &mut flaws);
    flaws
}

fn search<'n>(node: &'n Node, keys: &mut Vec<&'n str>, flaws: &mut Vec<Flaw>) {
    let has_secret_name = keys.last().is_some_and(|key| is_secret_name(key));
    let is_secret =
        node.text().is_some_and(|text| (has_secret_name && is_literal(text)) || holds_secret(text));
    // A list of arguments is judged as one line, since a flag and its value are two items.
    let line = node.items().iter().filter_map(Node::text).collect::<Vec<_>>().join(" ");
    if is_secret || holds_secret(&line) {
        flaws.push(node.flaw(Fault::LiteralSecret, Some(&keys.join("."))));
    }
    for (key, inner) in node.entries().filter(|&(key, _)| key != VARIABLE_NAMES) {
        keys.push(key);
        search(inner, keys, flaws);
        keys.pop();
    }
    for item in node.items().iter().filter(|item| item.text().is_none()) {
        search(item, keys, flaws);
    }
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let joined = name.replace(['_', '-'], "");
    name.ends_with("_pat") || NAME_ENDINGS.iter().any(|ending| joined.ends_with(ending))
}

/// Whether `value` is the secret itself, and no variable, path, pattern or placeholder.
fn is_literal(value: &str) -> bool {
    let lower = value.trim().to_ascii_lowercase();
    let (scheme, rest) = lower.split_once(' ').unwrap_or((&lower, ""));
    let value = if matches!(scheme, "bearer" | "basic" | "token") { rest.trim() } else { &lower };
    value.len() >= MIN_SECRET_BYTES
        && !value.starts_with(['$', '%', '{', '<', '`', '/', '.', '~', '-', '*'])
        && !value.ends_with(".json")
        && !["${", "://"].iter().chain(&PLACEHOLDERS).any(|part| value.contains(part))
}

/// Whether a command line, a header or a URL has a secret in it.
fn holds_secret(text: &str) -> bool {
    let words: Vec<_> = text.split(is_separator).filter(|word| !word.is_empty()).collect();
    words.iter().any(|word| is_secret_word(word))
        || words.windows(2).any(|pair| introduces_secret(pair[0]) && is_literal(pair[1]))
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || matches!(c, '"' | '\'' | '?' | '&' | ';')
}

/// Whether the word after `word` is the value of a secret.
fn introduces_secret(word: &str) -> bool {
    let is_flag = word.starts_with("--") && !word.starts_with("--no-") && is_secret_name(word);
    let is_header =
        word.strip_suffix(':').is_some_and(|name| name.contains('-') && is_secret_name(name));
    is_flag || is_header || word.ends_with("Bearer")
}

fn is_secret_word(word: &str) -> bool {
    let (name, value) = word.split_once('=').unwrap_or(("", word));
    let is_token = value.len() >= MIN_TOKEN_BYTES && PREFIXES.iter().any(|p| value.starts_with(p));
    ((is_token || is_secret_name(name)) && is_literal(value))
        || url_password(word).is_some_and(is_literal)
}

fn url_password(url: &str) -> Option<&str> {
    let (_scheme, rest) = url.split_once("://")?;
    let authority = rest.split('/').next()?;
    let (credentials, _host) = authority.rsplit_once('@')?;
    let (_user, password) = credentials.split_once(':')?;
    Some(password)
}
