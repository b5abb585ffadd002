//! Compares a transcript's release with the last that its adapter was validated on.

use std::cmp::Ordering;

use harnesslens_adapter_api::Manifest;
use semver::Version;

/// Reads a release as harnesses write them: `2.1.358`, `v1.2`, `0.9.0-alpha.3`, `1.0.7 (Tool)`.
pub fn parse(recorded: &str) -> Option<Version> {
    let word = recorded.split_whitespace().next()?;
    let word = word.strip_prefix(['v', 'V']).unwrap_or(word);
    let (numbers, suffix) = word.split_at(word.find(['-', '+']).unwrap_or(word.len()));
    // A bare number with a suffix is more likely a date or a commit than a release.
    let padding = match numbers.split('.').count() {
        1 if suffix.is_empty() => ".0.0",
        2 => ".0",
        _ => "",
    };
    Version::parse(&format!("{numbers}{padding}{suffix}")).ok()
}

/// Whether `release` is known to be newer than the last that the adapter was validated on.
pub fn is_newer(release: &Version, manifest: &Manifest) -> bool {
    let validated = manifest.last_validated.as_deref().and_then(parse);
    validated.is_some_and(|validated| release.cmp_precedence(&validated) == Ordering::Greater)
}

/// `release` beside the validated one, if it is newer.
pub fn comparison(release: &Version, manifest: &Manifest) -> Option<String> {
    let validated = manifest.last_validated.as_ref().filter(|_| is_newer(release, manifest))?;
    Some(format!("{release} is newer than the last validated release, {validated}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_readable_later_release_is_newer() {
        let manifest = Manifest::new("any", "Any", "1.0.0").last_validated("2.1.358");
        let newer = |recorded| parse(recorded).is_some_and(|release| is_newer(&release, &manifest));
        for recorded in ["2.1.1000", "v2.2", "3", "2.1.359-beta.1", "2.1.400 (Tool)"] {
            assert!(newer(recorded), "{recorded}");
        }
        for recorded in [
            "2.1.358",
            "2.1.358+b9",
            "2.1.358-rc.1",
            "2.1.99",
            "2.1",
            "nightly",
            "2026-09-30",
            "9.x",
            "",
        ] {
            assert!(!newer(recorded), "{recorded}");
        }
    }

    #[test]
    fn nothing_is_newer_than_no_validated_release() {
        assert!(!is_newer(&Version::new(9, 0, 0), &Manifest::new("any", "Any", "1.0.0")));
    }
}
