//! Standard error stays short under a table, and says all when asked.

use std::fs::File;
use std::time::{Duration, SystemTime};

use super::figures::{column, list};
use super::transcript::Transcript;
use crate::program::{harnesslens, scratch, write};

#[test]
fn a_table_comes_with_a_summary_and_verbose_gives_the_rest() {
    let home = scratch();
    for number in 0..30 {
        let session = Transcript::new(&format!("s{number}")).turn();
        let text = session.text().replace("2.1.358", "99.0.0") + "garbage\n";
        let text = if number == 7 { text.replace("output_tokens", "outputTokens") } else { text };
        write(&session.path(&home), text);
    }
    for command in ["stats", "sessions", "sources", "stats --since 2999-01-01 --workspace /x"] {
        let stderr = harnesslens(command).home(&home).exits(0).stderr;
        assert!(stderr.lines().count() <= 5, "{command}\n{stderr}");
    }
    let brief = harnesslens("stats").home(&home).exits(0).stderr;
    for part in ["outputTokens", "damaged record", "99.0.0", "Also: 29 damaged-record. --verbose"] {
        assert!(brief.contains(part), "{part}\n{brief}");
    }
    let full = harnesslens("stats --verbose").home(&home).exits(0).stderr;
    assert_eq!(full.matches("damaged record").count(), 30, "{full}");

    let json = harnesslens("stats --json").home(&home).exits(0);
    assert_eq!(list(&json.json()["diagnostics"]).len(), json.stderr.lines().count());
    assert_eq!(list(&json.json()["diagnostics"]).len(), 23);
}

#[test]
fn a_cut_last_line_is_damage_only_once_its_file_has_gone_quiet() {
    let session = Transcript::new("live").turn();
    let home = scratch();
    let path = session.path(&home);
    write(&path, session.text() + r#"{"type":"user","message":{"content":"SECRET_"#);
    let live = harnesslens("stats --json --strict").home(&home).exits(0);
    assert_eq!((&live.json()["totals"]["partial"], &*live.stderr), (&false.into(), ""));
    harnesslens("drift scan").home(&home).exits(0);
    harnesslens("stats --strict -").stdin(&path).exits(1);

    let earlier = SystemTime::now() - Duration::from_secs(600);
    File::open(&path).unwrap().set_modified(earlier).unwrap();
    let quiet = harnesslens("stats --json --strict").home(&home).exits(1).json();
    assert_eq!(column(list(&quiet["diagnostics"]), "code"), ["damaged-record"]);
}
