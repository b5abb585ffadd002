//! Real output is what `schema` says, and `completions` knows the command line.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::program::{
    copy_of, files_in, fixture, harnesses, harnesslens, library, scratch, second_fixture,
};

struct Validator(boon::Schemas, boon::SchemaIndex);

impl Validator {
    /// For the output `name`, or with `""` for any.
    fn of(name: &str) -> Self {
        let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
        compiler.enable_format_assertions();
        compiler.add_resource("urn:schema", harnesslens(&format!("schema {name}")).json()).unwrap();
        let index = compiler.compile("urn:schema", &mut schemas).unwrap();
        Self(schemas, index)
    }

    fn check(&self, output: &Value) -> Result<(), String> {
        self.0.validate(output, self.1).map_err(|error| format!("{error:#}"))
    }
}

#[test]
fn every_commands_json_fits_its_schema() {
    let (home, output) = (copy_of(&fixture("claude-code/damaged")), scratch());
    let transcript = files_in(home.path()).remove(0);
    let example = library("harnesslens-example");
    let renamed = crate::drift::edited("pi/basic", &[("\"output\":", "\"completion\":")]);
    let runs = [
        ("stats", harnesslens("stats --demo --by day,model,tool")),
        ("stats", harnesslens("stats").home(&home)),
        ("stats", harnesslens("stats")),
        ("sessions", harnesslens("sessions --demo")),
        ("search", harnesslens("search the --demo --in all")),
        ("sessions", harnesslens("sessions --demo --include-user-text")),
        ("show", harnesslens("show 0bc06811 --demo --include-content")),
        ("limits", harnesslens("limits --demo")),
        ("sources", harnesslens("sources").home(&home)),
        ("detect", harnesslens("detect absent").arg(&transcript)),
        ("inspector", harnesslens("inspector --demo")),
        ("export", harnesslens("export --demo --output").arg(output.path())),
        ("export-atif", harnesslens("export --demo --atif").arg(output.path().join("atif"))),
        ("drift-scan", harnesslens("drift scan --demo --harness-version 99")),
        ("drift-repair", harnesslens("drift repair").home(&renamed)),
        ("drift-accept", harnesslens("drift accept").home(&home)),
        ("assets", harnesslens("assets --demo")),
        ("checkup", harnesslens("checkup --demo")),
        (
            "adapters-check",
            harnesslens("adapters check")
                .arg(&example)
                .arg("--example-home")
                .arg(fixture("example/basic")),
        ),
        ("adapters-new", harnesslens("adapters new mine")),
        ("adapters-install", harnesslens("adapters install").arg(&example).home(&home)),
        ("adapters", harnesslens("adapters --adapter-dir absent").home(&home)),
        ("adapters-remove", harnesslens("adapters remove example").home(&home)),
    ];
    let (any, mut checked) = (Validator::of(""), BTreeSet::from(["events".to_owned()]));
    for (name, run) in runs {
        let printed = run.arg("--json").run().json();
        assert_eq!(printed["schema"], 1, "{name}");
        assert_eq!(Validator::of(name).check(&printed), Ok(()), "{name}");
        assert_eq!(any.check(&printed), Ok(()), "{name}");
        checked.insert(name.to_owned());
    }
    let all = harnesslens("schema").json();
    let named = all["anyOf"]
        .as_array()
        .unwrap()
        .iter()
        .map(|output| output["$ref"].as_str().unwrap().replace("#/$defs/", ""));
    assert_eq!(checked, named.collect());
}

#[test]
fn every_harnesss_events_fit_the_schema_and_have_no_key_beyond_it() {
    let (validator, schema) = (Validator::of("events"), harnesslens("schema events").json());
    let flags = "events --include-replayed --include-content --include-details --max-text 20";
    let homes = harnesses().into_iter().map(|id| harnesslens(flags).home(second_fixture(id)));
    for event in
        homes.into_iter().chain([harnesslens(flags).arg("--demo")]).flat_map(|run| run.rows())
    {
        assert_eq!(validator.check(&event), Ok(()));
        for key in event.as_object().unwrap().keys() {
            assert!(schema["properties"].get(key).is_some(), "{key}");
        }
    }
}

#[test]
fn the_schema_refuses_what_is_wrong() {
    let (validator, stats) = (Validator::of("stats"), harnesslens("stats --demo --json").json());
    for (pointer, wrong) in [
        ("/totals/usage/output", json!("12")),
        ("/totals/partial", json!(null)),
        ("/accounting", json!({})),
    ] {
        let mut changed = stats.clone();
        *changed.pointer_mut(pointer).unwrap() = wrong;
        assert!(validator.check(&changed).is_err(), "{pointer}");
    }
}

#[test]
fn each_shells_completions_offer_a_drop_ins_flag() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = harnesslens("completions")
            .arg(shell)
            .drop_in(&[library("harnesslens-example")])
            .exits(0)
            .stdout;
        assert!(script.contains("example-home") && script.contains("checkup"), "{shell}");
    }
}

#[test]
#[cfg(unix)]
fn bash_completes_a_flag() {
    let folder = scratch();
    let script = folder.path().join("completions");
    crate::program::write(&script, harnesslens("completions bash").exits(0).stdout);
    let complete = r#"source "$0"; COMP_WORDS=(harnesslens stats --wor); COMP_CWORD=2
        _harnesslens harnesslens --wor stats; echo "${COMPREPLY[@]}""#;
    let completed = std::process::Command::new("bash")
        .args(["-c", complete])
        .arg(script)
        .env("HOME", folder.path())
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&completed.stdout), "--workspace\n");
}
