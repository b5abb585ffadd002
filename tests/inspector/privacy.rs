//! The page is safe to send, and safe to open.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Page, Transcript, between, home_of};
use crate::program::{fixture, harnesses, harnesslens};

#[test]
fn no_harness_puts_content_or_its_files_in_the_page_by_default() {
    for harness in harnesses() {
        let home = fixture(&format!("{harness}/basic"));
        let page = Page::of_home(&home);
        assert!(!page.html.contains("SECRET_"), "{harness}");
        assert!(!page.html.contains(home.to_str().unwrap()), "{harness}");
        assert_eq!(page.data["content"], Value::Null);
        let open = Page::of(harnesslens("inspector --include-content").home(&home));
        assert!(open.html.contains("SECRET_PROMPT"), "{harness}");
    }
}

#[test]
fn a_diagnostic_names_its_file_and_no_folder() {
    let mut transcript = Transcript::new("s").prompt("Go.");
    transcript.lines.push("garbage".into());
    let home = home_of([transcript]);
    let page = Page::of_home(&home);
    let notice = &page.data["notices"][0];
    assert_eq!((&notice["path"], &notice["line"]), (&json!("s.jsonl"), &json!(2)));
    assert!(!page.html.contains(home.path().to_str().unwrap()));
}

#[test]
fn content_is_only_what_was_asked_for_redacted_and_bounded() {
    let prompt = format!("use ghp_{} and then THE_END", "a1".repeat(18));
    let home = home_of([Transcript::new("s").prompt(&prompt).tool(1, "Read", "a", Ok("OUTPUT_1"))]);
    let page = Page::of(harnesslens("inspector --include-user-text --max-text 18").home(&home));
    assert!(page.html.contains(r#"{"value":"use [REDACTED] and","truncated":true}"#));
    assert!(["ghp_", "THE_END", "OUTPUT_1"].iter().all(|text| !page.html.contains(text)));
    assert_eq!(
        page.data["content"],
        json!({"includes": "prompts", "redacted": true, "max_chars": 18})
    );
}

#[test]
fn native_records_are_refused() {
    let ran = harnesslens("inspector --demo --include-details").exits(2);
    assert!(ran.stderr.contains("events --include-details"), "{}", ran.stderr);
}

#[test]
fn markup_and_placeholders_in_a_transcript_stay_data() {
    let markup = "</script><!--<script>{{script}}{{data}}";
    let home = home_of([Transcript::new("s").prompt(markup).tool(1, markup, markup, Err(markup))]);
    let page = Page::of(harnesslens("inspector --include-content").home(&home));
    assert!(page.session()["agents"][0]["steps"].to_string().contains(markup));
    assert_eq!(page.html.matches("</script").count(), 2);
    assert!(!page.html.contains("<!--"));
}

#[test]
fn the_policy_allows_only_the_pages_own_script_and_style() {
    let html = Page::of(harnesslens("inspector")).html;
    let hash = |start, end| BASE64_STANDARD.encode(Sha256::digest(between(&html, start, end)));
    let expected = format!(
        "default-src 'none'; style-src 'sha256-{}'; script-src 'sha256-{}'; base-uri 'none'; \
         form-action 'none'; require-trusted-types-for 'script'",
        hash("<style>", "</style>"),
        hash(r#"<script type="module">"#, "</script>"),
    );
    assert_eq!(between(&html, r#"Content-Security-Policy" content=""#, "\""), expected);
}
