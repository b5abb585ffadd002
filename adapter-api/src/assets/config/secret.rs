//! Finds secrets that are written out where a variable should stand.

use serde_json::json;

use super::Node;
use crate::assets::{Fault, Flaw};

/// Redaction hides these too, but they are no leak.
const MIN_SECRET_BYTES: usize = 6;
const PLACEHOLDERS: [&str; 7] = ["your-", "your_", "xxxx", "changeme", "placeholder", "...", "${"];
/// A table that maps headers to the names of variables.
const VARIABLE_NAMES: &str = "env_http_headers";

/// A flaw for each key below `root` that holds a secret, named by its path.
pub(super) fn find(root: &Node) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    search(root, &mut Vec::new(), &mut flaws);
    flaws
}

fn search<'n>(node: &'n Node, keys: &mut Vec<&'n str>, flaws: &mut Vec<Flaw>) {
    if holds_secret(keys.last().copied().unwrap_or_default(), node) {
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

/// A string is judged with its key, and a list of strings whole, since a flag and its value are
/// two items.
fn holds_secret(key: &str, node: &Node) -> bool {
    let items: Vec<&str> = node.items().iter().filter_map(Node::text).collect();
    let member = match node.text() {
        Some(text) => json!({ key: text }).to_string(),
        None if items.is_empty() => return false,
        None => json!({ key: items }).to_string(),
    };
    harnesslens_secrets::find(&member).into_iter().any(|secret| !is_placeholder(&member[secret]))
}

fn is_placeholder(secret: &str) -> bool {
    let lower = secret.to_ascii_lowercase();
    secret.len() < MIN_SECRET_BYTES || PLACEHOLDERS.iter().any(|part| lower.contains(part))
}
