//! `show`: the newest session, its answers, the way back to it, and Markdown.

use serde_json::{Value, json};

use super::transcript::Transcript;
use crate::program::{fixture, harnesses, harnesslens, scratch};

#[test]
fn last_is_the_newest_session_of_the_selection() {
    let newest = |flags: &str| {
        let listed = harnesslens(&format!("sessions --demo --json {flags}")).json();
        let shown = harnesslens(&format!("show last --demo --json {flags}")).json();
        assert_eq!(shown["session"], listed["sessions"][0], "{flags}");
        shown["session"]["session_id"].to_string()
    };
    let all = newest("");
    for flags in ["--harness codex", "--until 2026-09-17", "--workspace /home/dev/billing-api"] {
        assert_ne!(newest(flags), all, "{flags}");
    }
    harnesslens("show last --demo --since 2030-01-01").exits(2);
}

#[test]
fn a_session_whose_id_is_last_is_still_found() {
    let home = scratch();
    Transcript::new("last").turn().save(&home);
    Transcript::new("newer").at("2026-09-15T09:00:00Z").turn().save(&home);
    assert_eq!(harnesslens("show last --json").home(&home).json()["session"]["session_id"], "last");
}

#[test]
fn a_jump_names_a_prompt_the_models_output_or_a_result() {
    let transcript = Transcript::new("s")
        .turn()
        .at("2026-09-14T09:00:01Z")
        .prompt(&"long ".repeat(200))
        .at("2026-09-14T09:00:02Z")
        .call("a", "Bash", json!({"command": "make"}))
        .at("2026-09-14T09:00:03Z")
        .result("a", &"x".repeat(400))
        .at("2026-09-14T09:00:04Z")
        .answer("one")
        .at("2026-09-14T09:00:05Z")
        .answer("two");
    let mut text = transcript.text();
    for tokens in [1000, 1300, 1400, 1405] {
        text = text.replacen("\"input_tokens\":10,", &format!("\"input_tokens\":{tokens},"), 1);
    }
    let home = scratch();
    crate::program::write(&transcript.path(&home), text);
    let shown = harnesslens("show s --json").home(&home).json();
    let largest_before = |jump: &Value| {
        let first = &jump["preceded_by"][0];
        json!([jump["context_delta"], first["kind"], first["size"], first["tokens"]])
    };
    let jumps: Vec<_> =
        shown["largest_context_jumps"].as_array().unwrap().iter().map(largest_before).collect();
    let wanted = json!([
        [300, "prompt", 1000, null],
        [100, "tool_result", 400, null],
        [5, "model_output", null, 5],
    ]);
    assert_eq!(json!(jumps), wanted);
}

#[test]
fn every_harness_has_a_command_that_resumes_and_it_ends_the_table() {
    for harness in harnesses() {
        let home = fixture(&format!("{harness}/basic"));
        let shown = harnesslens("show last --json").home(&home).json();
        let command = shown["resume_command"].as_str().unwrap();
        let id = shown["session"]["session_id"].as_str().unwrap();
        // Goose is resumed by its own id, which is only the start of the session's.
        let id = if harness == "goose" { id.split_once('-').unwrap().0 } else { id };
        assert!(command.split([' ', '=']).any(|word| word == id), "{command}");
        let table = harnesslens("show last").home(&home).exits(0).stdout;
        assert!(table.ends_with(&format!("\n  {command}\n")), "{table}");
    }
}

#[test]
#[cfg(unix)]
fn the_command_that_resumes_gives_a_shell_its_words_and_nothing_else() {
    let place = scratch();
    let folder = place.path().join("it's a $HOME");
    std::fs::create_dir(&folder).unwrap();
    let mut transcript = Transcript::new("a$b");
    transcript.cwd = folder.to_str().unwrap().into();
    let home = transcript.turn().home();
    let shown = harnesslens("show last --json").home(&home).json();
    let id = shown["session"]["session_id"].as_str().unwrap();
    let script = format!(
        r#"claude() {{ echo "$PWD|$#|$2"; }}; {}"#,
        shown["resume_command"].as_str().unwrap()
    );
    let printed = crate::program::program("/bin/sh").args(["-c", &script]).exits(0).stdout;
    assert_eq!(printed, format!("{}|2|{id}\n", folder.display()));
}

#[test]
fn an_id_that_would_be_taken_for_a_flag_gives_no_command() {
    let home = Transcript::new("--dangerous").turn().home();
    assert_eq!(harnesslens("show last --json").home(&home).json()["resume_command"], Value::Null);
}

fn markdown(flags: &str) -> String {
    let long = "same\n".repeat(1000);
    let edit = json!({"file_path": "/home/dev/shop/cart.py", "old_string": "a\nb", "new_string": "a\nc", "note": long});
    let home = Transcript::new("s")
        .prompt("Fix **it**\n</details>\n# Not a heading")
        .call("a", "Edit", edit)
        .result("a", "```\n</details>")
        .answer("Done.")
        .home();
    harnesslens(&format!("show s --format markdown {flags}")).home(&home).exits(0).stdout
}

#[test]
fn markdown_has_prose_folded_tools_and_diffs() {
    let wanted = "\
**Prompt**

> Fix **it**
> &lt;/details>
> # Not a heading

<details>
<summary>Edit cart.py (0ms, 14 B)</summary>

```diff
 a
-b
+c
```

````text
```
</details>
````

</details>

**Answer**

> Done.
";
    let page = markdown("--include-content");
    assert!(page.ends_with(wanted), "{page}");
}

#[test]
fn markdown_has_only_the_content_that_was_asked_for() {
    let texts = ["Fix **it**", "Done.", "+c"];
    for (flags, wanted) in [
        ("", [false, false, false]),
        ("--include-user-text", [true, false, false]),
        ("--include-messages", [true, true, false]),
    ] {
        let page = markdown(flags);
        assert_eq!(texts.map(|text| page.contains(text)), wanted, "{page}");
    }
}

#[test]
fn include_messages_gives_prompts_and_answers_alone_for_every_harness() {
    for harness in harnesses() {
        let run =
            harnesslens("events --include-messages").home(fixture(&format!("{harness}/basic")));
        let printed = run.exits(0).stdout;
        let markers = ["PROMPT", "ANSWER", "THINKING", "TOOLIN", "TOOLOUT"];
        let found = markers.map(|marker| printed.contains(&format!("SECRET_{marker}")));
        assert_eq!(found, [true, true, false, false, false], "{harness}");
    }
}
