//! Hides the content that some harnesses put into the names of files.

use regex::bytes::{Regex, RegexBuilder};

/// A manifest's pattern, whose first group is content.
#[derive(Debug, Clone)]
pub struct PrivateName(Regex);

impl PrivateName {
    /// `None` unless `pattern` is a regular expression with a group.
    pub fn new(pattern: &str) -> Option<Self> {
        let regex = RegexBuilder::new(pattern).unicode(false).build().ok()?;
        if regex.captures_len() > 1 { Some(Self(regex)) } else { None }
    }

    /// `path`, with `*` for each piece of content.
    pub fn hide(&self, path: String) -> String {
        if !self.0.is_match(path.as_bytes()) {
            return path;
        }
        let mut shown = Vec::new();
        let mut copied = 0;
        for content in self.0.captures_iter(path.as_bytes()).filter_map(|groups| groups.get(1)) {
            shown.extend(&path.as_bytes()[copied..content.start()]);
            shown.push(b'*');
            copied = content.end();
        }
        shown.extend(&path.as_bytes()[copied..]);
        String::from_utf8_lossy(&shown).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::PrivateName;

    #[test]
    fn the_group_of_every_match_is_hidden() {
        let name = PrivateName::new(r"run-([^/]+)-\d{4}").unwrap();
        assert_eq!(
            name.hide("/run-café-menu-0001/run-x-0002.log".into()),
            "/run-*-0001/run-*-0002.log"
        );
        assert_eq!(name.hide("/run-0001.log".into()), "/run-0001.log");
        assert!(PrivateName::new("no group").is_none() && PrivateName::new("(").is_none());
    }
}
