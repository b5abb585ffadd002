//! Money: on every figure, the same everywhere, and never a silent zero.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::figures::{list, number};
use super::transcript::Transcript;
use crate::program::{copy_of, files_in, fixture, harnesslens, sampled_scenarios, scratch, write};

/// Makes each call of a [`Transcript`] cost two cents.
pub const TWO_CENTS: &str = "[models.claude-opus-5]\ninput = 1000\noutput = 2000";

/// Writes the prices that apply in `home` without a flag.
pub fn save_prices(home: impl AsRef<Path>, prices: &str) {
    let folder = if cfg!(windows) { r"AppData\Roaming" } else { ".config" };
    write(&home.as_ref().join(folder).join("harnesslens/prices.toml"), prices);
}

/// The session `known` has two calls at two cents. `mixed` has one such, and one without a price.
fn partly_priced() -> TempDir {
    let home = Transcript::new("known").turn().turn().home();
    let mut mixed = Transcript::new("mixed").turn();
    mixed.model = "house-model".into();
    mixed.turn().save(&home);
    save_prices(&home, TWO_CENTS);
    home
}

/// In trillionths of a dollar, which is the unit that the program adds up.
fn exact(dollars: &Value) -> u64 {
    (dollars.as_f64().unwrap_or(0.0) * 1e12).round() as u64
}

/// The estimate, the recorded cost and the unpriced calls of `rows` together.
fn sums(rows: &[Value]) -> [u64; 3] {
    let mut sums = [0; 3];
    for row in rows {
        sums[0] += exact(&row["cost"]["usd"]);
        sums[1] += exact(&row["cost"]["recorded_usd"]);
        sums[2] += number(&row["cost"]["unpriced_calls"]);
    }
    sums
}

#[test]
fn groups_sessions_and_events_add_up_to_the_total() {
    let homes =
        sampled_scenarios().into_iter().map(|scenario| scenario.home).chain([fixture("demo")]);
    for home in homes {
        let run = |command| harnesslens(command).home(&home);
        let stats = run("stats --json --by hour,model,agent").json();
        let total = sums(&[stats["totals"].clone()]);
        assert_eq!(sums(list(&stats["groups"])), total, "{home:?}");
        assert_eq!(sums(list(&run("sessions --json").json()["sessions"])), total, "{home:?}");

        let events = run("events").rows();
        let sum = |key| events.iter().map(|event| exact(&event[key])).sum::<u64>();
        assert_eq!([sum("cost_usd"), sum("recorded_usd")], total[..2], "{home:?}");
    }
}

#[test]
fn a_call_without_a_price_is_counted_and_named() {
    let home = partly_priced();
    let run = |command| harnesslens(command).home(&home);
    let cost = |usd: Option<f64>, unpriced: &[&str]| {
        json!({"usd": usd, "unpriced_calls": unpriced.len(), "unpriced_models": unpriced,
               "recorded_usd": null})
    };
    let stats = run("stats --json --by model").json();
    assert_eq!(stats["totals"]["cost"], cost(Some(0.06), &["house-model"]));
    assert_eq!(stats["groups"][0]["cost"], cost(Some(0.06), &[]));
    assert_eq!(stats["groups"][1]["cost"], cost(None, &["house-model"]));
    let shown = run("show mixed --json").json();
    assert_eq!(shown["session"]["cost"], cost(Some(0.02), &["house-model"]));

    for (command, figure) in [("stats", "$0.06+"), ("sessions", "$0.02+"), ("show mixed", "$0.02+")]
    {
        let table = run(command).exits(0).stdout;
        for part in [figure, "an estimate at list prices of 20", "known for house-model"] {
            assert!(table.contains(part), "{part} is not in:\n{table}");
        }
    }
}

#[test]
fn the_lines_of_the_note_price_the_model() {
    let mut session = Transcript::new("s");
    session.model = "acme/Coder 1.5".into();
    let home = session.turn().home();
    let table = harnesslens("stats").home(&home).exits(0).stdout;
    let lines = &table[table.find("[models.").unwrap()..];
    save_prices(&home, &lines.replace("0.00", "1000"));
    assert_eq!(harnesslens("stats --json").home(&home).json()["totals"]["cost"]["usd"], 0.015);
}

#[test]
fn csv_ends_with_the_new_columns() {
    let home = partly_priced();
    let csv = harnesslens("stats --by model --format csv").home(&home).exits(0).stdout;
    let endings = [
        ",cache_creation_1h,cost_usd,unpriced_calls,unpriced_models,recorded_usd,partial",
        ",,0.06,0,,,false",
        ",,,1,house-model,,false",
    ];
    let lines: Vec<_> = csv.lines().collect();
    for (at, ending) in endings.into_iter().enumerate() {
        assert!(lines[at].ends_with(ending), "{csv}");
    }
}

#[test]
fn a_recorded_cost_is_no_part_of_the_estimate() {
    let (home, session) = (scratch(), Transcript::new("s").turn());
    let total = json!({"type": "cost-state", "totalCostUSD": 1.5});
    write(&session.path(&home), format!("{}{total}\n", session.text()));
    save_prices(&home, TWO_CENTS);
    let cost = &harnesslens("stats --json").home(&home).json()["totals"]["cost"];
    assert_eq!([&cost["usd"], &cost["recorded_usd"]], [0.02, 1.5]);
}

#[test]
fn a_named_file_replaces_the_usual_one_and_a_malformed_one_is_refused() {
    let home = partly_priced();
    let file = home.path().join("other.toml");
    let stats = || harnesslens("stats --json --prices").arg(&file).home(&home);
    assert!(stats().exits(3).stderr.contains("other.toml"));

    // The list price of each call is 10 tokens at $5 a million, and 5 at $25.
    write(&file, "discount_percent = 20\naliases.house-model = 'claude-opus-5'");
    assert_eq!(stats().json()["totals"]["cost"]["usd"], 0.00056);

    write(&file, "\n\ndiscount = 20");
    let refused = stats().exits(3);
    assert!(refused.stderr.contains("other.toml, line 3"), "{}", refused.stderr);
    assert_eq!(refused.stdout, "");
}

#[test]
fn a_display_name_is_priced_as_its_model() {
    let home = copy_of(&fixture("antigravity/basic"));
    for file in files_in(home.path()) {
        let text = fs::read_to_string(&file).unwrap();
        write(&file, text.replace("model-a-high", "Gemini 3.5 Flash (Medium)"));
    }
    let stats = harnesslens("stats --json").home(&home).json();
    assert_eq!(stats["models"][0]["model"], "Gemini 3.5 Flash (Medium)");
    // 300 tokens of input at $1.50 a million, 3,000 from the cache at $0.15, and 30 of output at $9.
    assert_eq!(stats["totals"]["cost"]["usd"], 0.00117);
}

#[test]
fn tables_with_cost_fit_80_columns() {
    for command in ["stats", "stats --by hour", "stats --by harness,model", "sessions", "show 0bc0"]
    {
        let table = harnesslens(command).arg("--demo").exits(0).stdout;
        assert!(table.contains("Cost") && table.contains('$'), "{table}");
        assert!(table.lines().all(|line| line.chars().count() <= 80), "{table}");
    }
}
