//! The patterns by which rules name shapes and fields.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

/// How many alternatives the braces of one pattern may spell.
const MAX_ALTERNATIVES: usize = 1024;

/// A path in which `*` is any one key, `(*)` any one type, and `{a,b}` either text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    text: String,
    alternatives: Vec<String>,
}

impl Pattern {
    pub fn matches(&self, path: &str) -> bool {
        self.rests(path).any(str::is_empty)
    }

    /// Whether it matches `path`, or something inside it.
    pub fn passes_through(&self, path: &str) -> bool {
        self.matches(path) || self.leads_into(path)
    }

    /// Whether it matches something inside `path`.
    pub fn leads_into(&self, path: &str) -> bool {
        self.rests(path).any(|rest| rest.starts_with(['.', '[', '(']))
    }

    /// Whether it matches `path` with no wildcard standing for the last key.
    pub fn names(&self, path: &str) -> bool {
        let mut spelled = self.alternatives.iter().filter(|pattern| !pattern.ends_with('*'));
        spelled.any(|pattern| rest_after(pattern, path) == Some(""))
    }

    fn rests(&self, path: &str) -> impl Iterator<Item = &str> {
        self.alternatives.iter().filter_map(move |pattern| rest_after(pattern, path))
    }
}

/// What is left of `pattern` once it has matched the whole of `path`.
fn rest_after<'p>(pattern: &'p str, path: &str) -> Option<&'p str> {
    let wanted = pattern.as_bytes();
    let given = path.as_bytes();
    let mut at = 0;
    let mut read = 0;
    while read < given.len() {
        match *wanted.get(at)? {
            b'*' => {
                let is_type = wanted.get(at + 1) == Some(&b')');
                let ends: &[u8] = if is_type { b")" } else { b".[(" };
                read += given[read..].iter().take_while(|byte| !ends.contains(byte)).count();
            }
            byte if byte == given[read] => read += 1,
            _ => return None,
        }
        at += 1;
    }
    pattern.get(at..)
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut alternatives = vec![String::new()];
        let mut rest = text.as_str();
        while let Some((before, after)) = rest.split_once('{') {
            let Some((choices, after)) = after.split_once('}').filter(|(it, _)| !it.contains('{'))
            else {
                return Err(format!("the pattern `{text}` has an unclosed or nested brace"));
            };
            if alternatives.len().saturating_mul(choices.split(',').count()) > MAX_ALTERNATIVES {
                return Err(format!("the pattern `{text}` has too many alternatives"));
            }
            alternatives = (alternatives.iter())
                .flat_map(|start| choices.split(',').map(move |it| [start, before, it].concat()))
                .collect();
            rest = after;
        }
        for alternative in &mut alternatives {
            alternative.push_str(rest);
        }
        Ok(Self { text, alternatives })
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.text
    }
}

impl Ord for Pattern {
    fn cmp(&self, other: &Self) -> Ordering {
        self.text.cmp(&other.text)
    }
}

impl PartialOrd for Pattern {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(text: &str) -> Pattern {
        text.to_owned().try_into().unwrap()
    }

    #[test]
    fn a_wildcard_stands_for_one_key_or_one_type() {
        let pattern = pattern("log(*).*.{in,out}");
        assert!(pattern.matches("log(turn.end).usage.out"));
        assert!(!pattern.matches("log(turn).usage.cache.out"));
        assert!(!pattern.matches("log(turn).usage.output"));
        assert!(!pattern.matches("log.usage.in"));
    }

    #[test]
    fn a_pattern_passes_through_whole_keys_only() {
        let pattern = pattern("log.parts[](call).id");
        assert!(pattern.passes_through("log.parts"));
        assert!(!pattern.passes_through("log.part"));
    }

    #[test]
    fn bad_braces_are_refused() {
        for text in ["a.{b", "{a,{b,c}}", &"{a,b}".repeat(11)] {
            assert!(Pattern::try_from(text.to_owned()).is_err(), "{text}");
        }
    }
}
