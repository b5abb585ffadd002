//! Values that YAML and XML put at a distance from their names.

use crate::assignment::Name;
use crate::line;
use crate::word::{Word, is_in, is_word_byte, leading, words};

/// The text of `<password>...</password>`, or of `<entry key="password">...</entry>`.
pub fn element_text(name: Name<'_>) -> Option<&str> {
    let (_, tag) = line::behind(name.word.before).rsplit_once('<')?;
    let is_tag_name = tag.bytes().all(|byte| is_word_byte(byte) || byte == b':');
    if !is_tag_name && (tag.contains('>') || !tag.ends_with(['"', '\''])) {
        return None;
    }
    let attributes = line::near(name.word.after).split_once('>')?.0;
    let mut content = &name.word.after[attributes.len() + 1..];
    if content.starts_with(['\r', '\n']) {
        content = line::next_text(content)?;
    }
    if attributes.ends_with('/') || attributes.contains('<') {
        return None;
    }
    if let Some(data) = content.strip_prefix("<![CDATA[") {
        return data.split("]]>").next();
    }
    let (text, after) = content.split_once('<')?;
    let closed = leading(after.strip_prefix('/')?, |byte| is_word_byte(byte) || byte == b':');
    if !closed.ends_with(name.word.text) && tag.split(' ').next() != Some(closed) {
        return None;
    }
    match text.rsplit_once('\n') {
        Some((lines, last)) if line::without_gutter(last).trim().is_empty() => Some(lines.trim()),
        _ => Some(text.trim()),
    }
}

/// The word `value` in a pair such as `name: DB_PASSWORD` and `value: ...`, where `name` is the
/// first's value.
pub fn paired_value<'t>(name: Word<'t>, text: &'t str) -> Option<Word<'t>> {
    let label = words(line::behind(name.before)).last()?.text.to_ascii_lowercase();
    let is_label = ["name", "key", "variable"].iter().any(|end| label.ends_with(end));
    if !is_label || name.after.trim_start_matches(line::QUOTES).starts_with([':', '=']) {
        return None;
    }
    for word in words(line::near(name.after)) {
        let is_value = is_in(word.text.trim_start_matches('-'), "value ParameterValue default")
            || (word.text == "string" && word.gap.ends_with('<'));
        if is_value {
            let start = text.len() - name.after.len() + word.before.len();
            let after = &text[start + word.text.len()..];
            return Some(Word { before: &text[..start], after, ..word });
        }
        // A line's number and a closing tag may stand between the two.
        let is_number = word.text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
        if !is_number && !word.gap.ends_with("</") {
            return None;
        }
    }
    None
}

/// Whether `line`, which follows a key's colon, announces a block of text.
pub fn is_block_header(line: &str) -> bool {
    line.strip_prefix(['|', '>'])
        .is_some_and(|rest| rest.trim_end().bytes().all(|byte| b"+-123456789".contains(&byte)))
}

/// The lines after the first of `text` that are indented by more than `indent`.
pub fn block(text: &str, indent: usize) -> Option<&str> {
    let block = line::next(text)?;
    let mut length = 0;
    for line in block.split_inclusive('\n') {
        if !is_deeper(line, indent) && !line::without_gutter(line).trim().is_empty() {
            break;
        }
        length += line.len();
    }
    Some(line::without_gutter(&block[..length]).trim())
}

/// The value on the line after the first of `text`, unless that line is a key or is not indented.
pub fn value_below(text: &str, indent: usize) -> Option<&str> {
    if !is_deeper(line::near(line::next(text)?), indent) {
        return None;
    }
    let value = line::next_text(text)?;
    let shown = line::ahead(value).trim_end();
    let is_key = shown.ends_with(':') || shown.contains(": ");
    if is_key || shown.starts_with('#') { None } else { Some(value) }
}

fn is_deeper(line: &str, indent: usize) -> bool {
    leading(line::without_gutter(line), |byte| byte == b' ' || byte == b'\t').len() > indent
}
