//! Puts a transcript's text into Markdown, so that it cannot leave its block.

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::output::printable;

/// Escaping a piece of HTML can turn the lines after it from code into text, which then needs
/// escaping too. Text that is not settled after this many rounds is shown as code.
const MOST_ROUNDS: usize = 3;

/// A quotation that keeps its Markdown, but has no HTML, image or definition of a link. Those
/// would act outside it, or fetch something when it is viewed.
pub fn prose(text: &str) -> String {
    let mut quoted: String =
        lines(text).map(|line| format!("> {line}").trim_end().to_owned() + "\n").collect();
    for _ in 0..MOST_ROUNDS {
        let marks = active_marks(&quoted);
        if marks.is_empty() {
            return quoted;
        }
        quoted = escape(&quoted, marks);
    }
    fenced("text", text)
}

/// Where the characters are that begin something which [`prose`] must not have.
fn active_marks(markdown: &str) -> Vec<usize> {
    let parser = Parser::new_ext(markdown, Options::ENABLE_TABLES);
    let definitions = parser.reference_definitions().iter();
    let mut marks: Vec<_> = definitions.map(|(_, definition)| definition.span.start).collect();
    for (event, range) in parser.into_offset_iter() {
        match event {
            Event::Html(_) | Event::InlineHtml(_) => {
                marks.extend(
                    markdown[range.clone()].match_indices('<').map(|(at, _)| range.start + at),
                );
            }
            Event::Start(Tag::Image { .. }) => marks.push(range.start),
            _ => {}
        }
    }
    marks
}

/// Writes the character at each of `marks` as an entity.
fn escape(markdown: &str, mut marks: Vec<usize>) -> String {
    marks.sort_unstable();
    let mut escaped = String::new();
    for (at, character) in markdown.char_indices() {
        match character {
            _ if marks.binary_search(&at).is_err() => escaped.push(character),
            '<' => escaped.push_str("&lt;"),
            _ => escaped.push_str(&format!("&#{};", u32::from(character))),
        }
    }
    escaped
}

/// A block of code, whose fence is longer than any in `text`.
pub fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_run_of_backticks(text).max(2) + 1);
    let body: String = lines(text).map(|line| line + "\n").collect();
    format!("{fence}{language}\n{body}{fence}\n")
}

/// A name or a title within a line.
pub fn code(text: &str) -> String {
    let ticks = "`".repeat(longest_run_of_backticks(text) + 1);
    let space = if text.contains('`') || text.is_empty() { " " } else { "" };
    format!("{ticks}{space}{}{space}{ticks}", printable(text))
}

/// Text within an HTML element.
pub fn html(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Without control characters other than tabs. A lone carriage return would begin a line.
fn lines(text: &str) -> impl Iterator<Item = String> {
    text.lines().map(|line| line.split('\t').map(printable).collect::<Vec<_>>().join("\t"))
}

fn longest_run_of_backticks(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// The top-level blocks, if nothing in them acts on its own.
    fn blocks(markdown: &str) -> Option<Vec<&str>> {
        let mut blocks = Vec::new();
        let mut depth = 0;
        for (event, range) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }) => {
                    return None;
                }
                Event::Start(_) if depth == 0 => blocks.push(markdown[range].trim_end()),
                _ => {}
            }
            depth += i32::from(matches!(event, Event::Start(_)));
            depth -= i32::from(matches!(event, Event::End(_)));
        }
        Some(blocks)
    }

    #[test]
    fn prose_keeps_its_markdown_and_its_code() {
        let text = "**Use** `Vec<u8>`, not <b>.\n\n```\nif a <b> c\n```";
        let wanted = "> **Use** `Vec<u8>`, not &lt;b>.\n>\n> ```\n> if a <b> c\n> ```\n";
        assert_eq!(prose(text), wanted);
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            cases: 2000,
            ..Config::default()
        })]

        #[test]
        fn no_text_leaves_its_block(
            text in r"x(\n|\n\n|\r|\t|    |`|```|~~~|</details>|<!--|<pre>|!\[a\]\(b\)|\[end\]: b|\||-\|-|\\|# |> |é){0,14}",
        ) {
            for block in [prose(&text), fenced("diff", &text), format!("a {}\n", code(&text))] {
                let page = format!("{block}\n[end]\n");
                prop_assert_eq!(blocks(&page), Some(vec![block.trim_end(), "[end]"]));
                prop_assert!(Parser::new(&page).reference_definitions().get("end").is_none());
            }
        }
    }
}
