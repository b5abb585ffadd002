//! Manifests alone decide which adapters a command may use.

use super::{Home, SKILL, lines};
use crate::docs::offered_harnesses;
use crate::program::{Adapters, Run, adapter_ids, fixture, harnesses, harnesslens, library};

const COMMANDS: [(&str, &str); 2] = [("assets", "asset-inventory"), ("checkup", "checkup")];
const DECLARING: [&str; 3] = ["claude-code", "codex", "copilot"];

fn with_only(plugin: &str, arguments: &str) -> Run {
    let library = library(&format!("harnesslens-test-{plugin}"));
    harnesslens(arguments).arg("--no-bundled").drop_in(&[library])
}

fn refusal(id: &str, capability: &str) -> String {
    format!(
        "error: {id} does not support {capability} (it declares: session-analysis). \
         Harnesses that do: claude-code, codex, copilot.\n"
    )
}

#[test]
fn every_adapter_is_served_or_refused_by_its_manifest() {
    let home = Home::with(&[]);
    DECLARING.iter().for_each(|id| {
        home.write(&format!(".{}/skills/{id}/SKILL.md", id.trim_end_matches("-code")), SKILL)
    });
    for adapters in [Adapters::Bundled, Adapters::DropIns] {
        for (id, (command, capability)) in
            harnesses().into_iter().flat_map(|id| COMMANDS.map(|c| (id, c)))
        {
            let run = home.run(&format!("{command} --json --harness {id}")).adapters(adapters);
            if DECLARING.contains(&id) {
                assert_eq!(lines(&run.json()["assets"], "harness name"), [format!("{id} {id}")]);
            } else {
                let ran = run.exits(2);
                assert_eq!((&*ran.stdout, ran.stderr), ("", refusal(id, capability)));
            }
        }
    }
}

#[test]
fn augment_is_refused_however_it_is_named() {
    for (command, capability) in COMMANDS {
        for flags in [
            "--augment-home .",
            "--harness codex --harness augment",
            "--harness augment,codex --demo",
            "--harness codex --augment-home absent",
        ] {
            let ran = harnesslens(command).args(flags.split(' ')).home(fixture("demo")).exits(2);
            assert_eq!((&*ran.stdout, ran.stderr), ("", refusal("augment", capability)));
        }
    }
}

#[test]
fn one_line_names_those_left_out_and_their_transcripts_stay_unread() {
    let home = Home::with(&[(".augment/sessions/torn.json", "{\"sessionId\": ")]);
    assert!(home.run("stats").run().stderr.contains("torn.json"));
    let others: Vec<_> = adapter_ids().into_iter().filter(|id| !DECLARING.contains(id)).collect();
    for (command, capability) in COMMANDS {
        let ran = home.run(command).arg("--json").exits(0);
        let ids = others.join(", ");
        let note = format!("note: left out, because they do not declare {capability}: {ids}\n");
        assert_eq!(ran.stderr, note);
        assert_eq!(ran.json()["left_out"], serde_json::json!(others));
        assert_eq!(home.run(command).args(["--harness", "codex"]).exits(0).stderr, "");
    }
}

#[test]
fn the_help_offers_only_declaring_harnesses() {
    for (command, _) in COMMANDS {
        let help = harnesslens(command).arg("--help").exits(0).stdout;
        assert_eq!(offered_harnesses(&help), DECLARING);
        assert!(!help.to_lowercase().contains("augment"));
    }
}

#[test]
fn a_drop_in_that_declares_only_the_inventory_gets_only_that() {
    assert_eq!(lines(&with_only("lister", "assets --json").json()["assets"], "name"), ["tidy"]);
    for command in ["checkup", "stats", "events", "sessions"] {
        let ran = with_only("lister", command).args(["--harness", "lister"]).exits(2);
        assert!(ran.stderr.contains("(it declares: asset-inventory)"), "{}", ran.stderr);
    }
}

#[test]
fn a_capability_without_code_is_a_named_failure_that_costs_no_other_adapter() {
    let home = Home::with(&[(".codex/skills/tidy/SKILL.md", SKILL)]);
    let ran = home.run("assets --json").drop_in(&[library("harnesslens-test-hollow")]).exits(3);
    assert_eq!(lines(&ran.json()["assets"], "harness name"), ["codex tidy"]);
    assert_eq!(lines(&ran.json()["diagnostics"], "code harness"), ["adapter-failed hollow"]);
    let cause = "asset-inventory: it declares this capability but does not implement it";
    assert!(ran.stderr.contains(cause), "{}", ran.stderr);
}

#[test]
fn use_is_unobserved_without_session_analysis() {
    let result = with_only("hollow", "checkup --json").json();
    assert_eq!(lines(&result["harnesses"], "harness sessions"), ["hollow -"]);
    assert_eq!(lines(&result["assets"], "name uses"), ["echo -"]);
    assert_eq!(lines(&result["findings"], "code"), [""; 0]);
}
