//! Sessions with many steps, subagents or folders.

use serde_json::{Value, json};
use tempfile::TempDir;

use super::figures::column;
use super::transcript::Transcript;
use crate::program::{harnesslens, write};

/// Seven steps: a prompt, and three calls with a tool each. The results come last.
fn three_tools() -> TempDir {
    let mut session = Transcript::new("s").prompt("SECRET_PROMPT");
    for id in ["a", "b", "c"] {
        session = session.call(id, "Read", json!({}));
    }
    for id in ["a", "b", "c"] {
        session = session.result(id, "SECRET_TOOLOUT");
    }
    session.home()
}

fn steps(shown: &Value) -> &[Value] {
    shown["timelines"][0]["steps"].as_array().unwrap()
}

#[test]
fn steps_beyond_the_limit_are_counted_and_the_totals_stay_whole() {
    let home = three_tools();
    let whole = harnesslens("show s --json").home(&home).json();
    assert_eq!((steps(&whole).len(), whole.get("steps_left_out")), (7, None));
    for limit in [0, 7] {
        let shown = harnesslens(&format!("show s --json --max-steps {limit}")).home(&home).json();
        assert_eq!(shown, whole);
    }

    let cut = harnesslens("show s --json --max-steps 3").home(&home).json();
    assert_eq!(cut["steps_left_out"], 4, "a result is one step with its call");
    assert_eq!(cut["session"], whole["session"]);
    assert_eq!(column(steps(&cut), "call_id"), ["a"]);
    assert_eq!(steps(&cut)[2]["answered"], true, "a step that is kept gets its result");
}

#[test]
fn the_table_says_what_it_leaves_out_and_how_to_get_it() {
    let home = three_tools();
    let cut = harnesslens("show s --max-steps 3").home(&home).exits(0).stdout;
    assert!(cut.contains("leave out 4 steps") && cut.contains("--max-steps 0"), "{cut}");
    assert!(!harnesslens("show s").home(&home).exits(0).stdout.contains("leave out"));
}

/// The indentation of each subagent's title in a session of `count`, where subagent `n` is started
/// by the call of agent `parent(n)`. The main agent is number 0.
fn subagent_depths(count: usize, parent: impl Fn(usize) -> usize) -> Vec<usize> {
    let agent =
        |n: usize| Transcript::new(&format!("s{n}")).call(&format!("t{n}"), "Agent", json!({}));
    let home = agent(0).home();
    let folder = agent(0).path(&home).with_extension("").join("subagents");
    for n in 1..=count {
        write(&folder.join(format!("agent-a{n}.jsonl")), agent(n).text());
        let sidecar = json!({"toolUseId": format!("t{}", parent(n))});
        write(&folder.join(format!("agent-a{n}.meta.json")), sidecar.to_string());
    }
    let table = harnesslens("show s0").home(&home).exits(0).stdout;
    let titles = table.lines().filter(|line| line.contains("Subagent a"));
    titles.map(|title| title.matches('|').count()).collect()
}

#[test]
fn each_of_many_subagents_is_printed_once_under_its_call() {
    assert_eq!(subagent_depths(300, |_| 0), [1; 300]);
}

#[test]
fn a_chain_of_subagents_is_printed_whole_and_indented_only_so_far() {
    let depths = subagent_depths(300, |n| n - 1);
    assert_eq!((depths.len(), &depths[..4]), (300, &[1, 2, 3, 4][..]));
    assert_eq!(depths.iter().max(), Some(&4));
}

#[test]
fn each_folder_is_listed_once_in_the_order_of_its_first_use() {
    let folders: Vec<_> = (0..300).rev().map(|number| format!("/w/{number}")).collect();
    let mut session = Transcript::new("s");
    for folder in folders.iter().chain(&folders) {
        session.cwd.clone_from(folder);
        session = session.turn();
    }
    let home = session.home();
    let listed = harnesslens("sessions --json").home(&home).json();
    assert_eq!(listed["sessions"][0]["workspaces"], json!(folders));
}

#[test]
fn long_json_is_escaped_throughout() {
    let mut session = Transcript::new("s");
    let prompts: Vec<_> = [1, 9_000, 30_000, 7].map(|times| "店\u{202e}é".repeat(times)).into();
    for prompt in &prompts {
        session = session.prompt(prompt);
    }
    let home = session.home();
    let ran = harnesslens("show s --json --include-content --max-text 0").home(&home).exits(0);
    assert!(!ran.stdout.contains('\u{202e}'));
    let shown = ran.json();
    assert!(steps(&shown).iter().map(|step| &step["text"]["value"]).eq(&prompts));
}
