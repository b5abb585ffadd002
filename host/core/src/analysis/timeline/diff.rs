//! Turns the input of a tool that edits a file into a diff.
//!
//! Harnesses name the old and the new text in a few usual ways, so no adapter has to.

use serde_json::{Map, Value};
use similar::{ChangeTag, TextDiff};

/// Keys of the text that is replaced, and of its replacement: in lower case, without underscores.
const PAIRS: [(&str, &str); 4] = [
    ("oldstring", "newstring"),
    ("oldstr", "newstr"),
    ("oldtext", "newtext"),
    ("targetcontent", "replacementcontent"),
];
/// Keys of the text of a file that is written whole.
const WHOLE: [&str; 3] = ["content", "filetext", "codecontent"];
/// Longer texts are not compared line by line, since that can take the square of their length.
const MOST_COMPARED_LINES: usize = 2000;

/// The lines of a diff, with `@@` between its parts. `None` if `input` has no known form.
pub fn diff(input: &str) -> Option<String> {
    if is_patch(input) {
        return Some(input.to_owned());
    }
    let mut parts = Vec::new();
    collect(&serde_json::from_str(input).ok()?, &mut parts);
    if parts.is_empty() { None } else { Some(parts.join("@@\n")) }
}

fn is_patch(text: &str) -> bool {
    ["*** Begin Patch", "@@ ", "--- ", "diff "].iter().any(|start| text.starts_with(start))
}

fn collect(value: &Value, parts: &mut Vec<String>) {
    match value {
        Value::Object(object) => match change_in(object) {
            Some(part) => parts.push(part),
            None => object.values().for_each(|inner| collect(inner, parts)),
        },
        Value::Array(items) => items.iter().for_each(|item| collect(item, parts)),
        Value::String(text) if is_patch(text) => parts.push(format!("{}\n", text.trim_end())),
        _ => {}
    }
}

fn change_in(object: &Map<String, Value>) -> Option<String> {
    for (old, new) in PAIRS {
        if let Some(new) = text_under(object, new) {
            return Some(compare(text_under(object, old).unwrap_or_default(), new));
        }
    }
    WHOLE.iter().find_map(|key| text_under(object, key)).map(|text| compare("", text))
}

fn text_under<'o>(object: &'o Map<String, Value>, wanted: &str) -> Option<&'o str> {
    let (_, value) =
        object.iter().find(|(key, _)| key.replace('_', "").to_lowercase() == wanted)?;
    value.as_str()
}

fn compare(old: &str, new: &str) -> String {
    let old: Vec<_> = old.lines().collect();
    let new: Vec<_> = new.lines().collect();
    let mut lines = String::new();
    if old.len() + new.len() > MOST_COMPARED_LINES {
        lines.extend(old.iter().map(|line| format!("-{line}\n")));
        lines.extend(new.iter().map(|line| format!("+{line}\n")));
        return lines;
    }
    for change in TextDiff::from_slices(&old, &new).iter_all_changes() {
        let sign = match change.tag() {
            ChangeTag::Equal => ' ',
            ChangeTag::Delete => '-',
            ChangeTag::Insert => '+',
        };
        lines += &format!("{sign}{}\n", change.value());
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::diff;

    #[test]
    fn each_usual_form_of_edit_is_a_diff() {
        for (input, wanted) in [
            (r#"{"old_string":"a\nb","new_string":"a\nc"}"#, " a\n-b\n+c\n"),
            (
                r#"{"edits":[{"oldText":"a","newText":""},{"oldText":"b","newText":"c"}]}"#,
                "-a\n@@\n-b\n+c\n",
            ),
            (r#"{"file_text":"a\nb\n"}"#, "+a\n+b\n"),
            (r#"{"patchText":"*** Begin Patch\n-a"}"#, "*** Begin Patch\n-a\n"),
            ("@@ -1 +1 @@\n-a\n+b\n", "@@ -1 +1 @@\n-a\n+b\n"),
        ] {
            assert_eq!(diff(input).as_deref(), Some(wanted), "{input}");
        }
        assert_eq!(diff(r#"{"old_string":"a","new_str"#), None);
        assert_eq!(diff(r#"{"path":"a"}"#), None);
    }
}
