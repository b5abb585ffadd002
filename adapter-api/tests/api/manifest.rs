//! The rules of a manifest.

use harnesslens_adapter_api::{Capability, InvalidManifest, Manifest};

fn named(id: &str) -> Manifest {
    Manifest::new(id, "Toy", "1.0.0").capability(Capability::Other("from-the-future".into()))
}

#[test]
fn ids_and_aliases_are_fit_for_a_flag() {
    for name in ["a", "claude-code", "r2", &"a".repeat(40)] {
        assert_eq!(named(name).alias(name).validate(), Ok(()));
    }
    for name in ["", "2r", "-a", "Toy", "a_b", "a b", "../a", "é", &"a".repeat(41)] {
        let refused = Err(InvalidManifest::Name(name.into()));
        assert_eq!(named(name).validate(), refused);
        assert_eq!(named("toy").alias(name).validate(), refused);
    }
}

#[test]
fn a_refusal_holds_no_control_character() {
    let message = named("a\n\u{1b}[2J").validate().unwrap_err().to_string();
    assert!(!message.contains(char::is_control), "{message:?}");
}

#[test]
fn any_minor_of_the_same_api_major_is_accepted() {
    let built_for = |version: &str| {
        let mut manifest = named("toy");
        manifest.api_version = version.into();
        manifest.validate()
    };
    assert_eq!(built_for("1.99.0"), Ok(()));
    assert_eq!(built_for("2.0.0"), Err(InvalidManifest::ApiMajor(2)));
    assert_eq!(built_for("1"), Err(InvalidManifest::Version("api_version")));
}

#[test]
fn versions_are_semver() {
    assert_eq!(named("toy").last_validated("0.1.0-alpha.2").validate(), Ok(()));
    let refused = |field| Err(InvalidManifest::Version(field));
    assert_eq!(named("toy").last_validated("v2.1").validate(), refused("last_validated"));
    let unversioned = Manifest::new("toy", "Toy", "latest").capability(Capability::Checkup);
    assert_eq!(unversioned.validate(), refused("adapter_version"));
}

#[test]
fn a_reason_is_one_line() {
    for reason in ["", " ", "two\nlines"] {
        let manifest = named("toy").unseen("*", "seal", reason);
        assert_eq!(manifest.validate(), Err(InvalidManifest::Reason("seal".into())));
    }
}
