//! Values that follow a telling name: in assignments, headers, flags and calls.

use crate::line::{self, BLANKS, QUOTES};
use crate::name::{self, Holds};
use crate::word::{Word, is_in, is_upper_case, is_word_byte, parts, trailing};
use crate::{Found, code, literal, look, markup};

/// Words after which a name and its value have only a space between them.
const SETTERS: &str = "env arg set setx setenv define -x -g -gx -Ux";

/// A word that names a secret.
#[derive(Debug, Clone, Copy)]
pub struct Name<'t> {
    pub word: Word<'t>,
    pub holds: Holds,
}

/// What stands between a name and its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    /// `=` without spaces, as in a shell, a URL or a keyword argument.
    Tight,
    /// `=` or the like with spaces, as in code or an INI file.
    Spaced,
    /// As in JSON, YAML or a header.
    Colon,
    /// `==` or the like.
    Comparison,
}

pub fn search<'t>(word: Word<'t>, found: &mut Found<'t>) {
    if word.text == "BY" || word.text == "by" {
        return identified_by(word, found);
    }
    let Some(holds) = name::holds(word.text) else { return };
    let is_in_arn =
        word.text == "secret" && word.before.ends_with(':') && word.after.starts_with(':');
    if is_in_arn || (holds == Holds::PossibleInUrl && !word.before.ends_with(['?', '&', ';'])) {
        return;
    }
    let word = markup::paired_value(word, found.text).unwrap_or(word);
    let name = Name { word, holds };
    if let Some(text) = markup::element_text(name) {
        return name.take(text, found);
    }
    let closed = word.after.trim_start_matches(['"', '\'', '`', ']', '*']);
    let rest = after_type(closed).unwrap_or(closed);
    match operator(rest) {
        Some((operator, value)) => assigned(name, operator, value, found),
        None => unassigned(name, found),
    }
}

impl<'t> Name<'t> {
    fn take(self, value: &'t str, found: &mut Found<'t>) {
        let is_lone_key = self.word.text.eq_ignore_ascii_case("key");
        // An enum's member is written as `REFRESH_TOKEN = "REFRESH_TOKEN"`.
        let is_other = value == self.word.text || (is_lone_key && look::is_digest(value));
        if self.holds.accepts(value) && !is_other {
            found.add(value);
        }
    }

    fn weakened(self) -> Self {
        Self { holds: self.holds.weakened(), ..self }
    }

    pub fn is_quoted(self) -> bool {
        self.word.after.starts_with(QUOTES)
    }

    /// The quote of the string that holds both the name and its value.
    fn open_quote(self) -> Option<char> {
        if self.is_quoted() { None } else { line::open_quote(self.word.before) }
    }
}

/// The rest from its `=` on, if `text` begins with a type, as `: str = `, ` string = ` and `[] = ` do.
fn after_type(text: &str) -> Option<&str> {
    let (annotation, value) = line::ahead(text).split_once('=')?;
    let written = annotation.trim_start_matches('?').trim_start_matches([':', ' ']).trim_end();
    let plain = written.replace("'static ", "").replace(" | ", "|").replace(", ", ",");
    let is_type = plain.bytes().all(|byte| is_word_byte(byte) || b":&*<>[]|?,".contains(&byte))
        && (!plain.contains(',') || plain.ends_with([']', '>']))
        && !look::is_like_password(&plain);
    let is_declaration = match annotation.chars().next()? {
        ':' | '?' => is_type && !annotation.starts_with("::") && !written.is_empty(),
        '[' => is_type,
        _ => written.eq_ignore_ascii_case("as string") || is_in(written, "string []byte text"),
    };
    // Without spaces, only a few types are told from a password that holds `=`.
    let is_tight =
        value.starts_with(QUOTES) && (written.ends_with(']') || is_in(written, "str string bytes"));
    let is_assigned = (annotation.ends_with(' ') || is_tight) && !value.starts_with(['=', '>']);
    if is_declaration && is_assigned { Some(&text[annotation.trim_end().len()..]) } else { None }
}

/// The operator that `text` begins with, and what follows it.
fn operator(text: &str) -> Option<(Operator, &str)> {
    let trimmed = text.trim_start_matches(BLANKS);
    let is_spaced = trimmed.len() < text.len();
    let signs = [
        "===", "==", "!==", "!=", ":=", "=>", "?=", "||=", "??=", "<- ", "::", ":-", ":**", ":",
        "=",
    ];
    let sign = signs.into_iter().find(|sign| trimmed.starts_with(sign))?;
    let after = &trimmed[sign.len()..];
    let operator = match sign {
        "::" => return None,
        // In `PASSWORD==x`, the password begins with `=`.
        "==" | "=>" if !is_spaced && !after.starts_with([' ', '"', '\'']) => {
            return Some((Operator::Tight, &text[1..]));
        }
        "===" | "==" | "!==" | "!=" => Operator::Comparison,
        ":" | ":**" => Operator::Colon,
        "=" | ":-" if !is_spaced && !after.starts_with(BLANKS) => Operator::Tight,
        _ => Operator::Spaced,
    };
    Some((operator, after))
}

fn assigned<'t>(name: Name<'t>, operator: Operator, after: &'t str, found: &mut Found<'t>) {
    let value = after.trim_start_matches(BLANKS);
    let open_quote = name.open_quote();
    // As in `input("Password: ")`.
    if let Some(outside) = open_quote.and_then(|quote| value.strip_prefix(quote))
        && !outside.starts_with(char::is_alphanumeric)
    {
        return;
    }
    if let Some(string) = literal::quoted(value) {
        let name = if operator == Operator::Comparison { name.weakened() } else { name };
        name.take(string.inside, found);
        if open_quote.is_none() {
            code::search_strings(string.after, name.holds, found);
        }
        return;
    }
    let line = line::ahead(value);
    let is_block = markup::is_block_header(line);
    match operator {
        Operator::Comparison => {}
        Operator::Colon if line.is_empty() || is_block => below(name, value, is_block, found),
        Operator::Spaced if line.is_empty() => {
            if let Some(string) = line::next_text(value).and_then(literal::quoted) {
                name.take(string.inside, found);
            }
        }
        _ if code::is_code(value, name, operator) => code::search_strings(value, name.holds, found),
        // `token:create` is the name of a task, and `PASS: test_total` is a test's result.
        Operator::Colon if is_label(name, after) => {
            unquoted(name.weakened(), operator, value, found)
        }
        _ => unquoted(name, operator, value, found),
    }
}

fn is_label(name: Name<'_>, after: &str) -> bool {
    let is_joined = !after.starts_with(BLANKS) && !name.is_quoted();
    match name.word.text {
        "PASS" => true,
        // OpenSSL takes `pass:PASSWORD`, and a comment may speak of a first pass.
        "pass" => !is_joined && line::indent(name.word.before).is_none(),
        _ => is_joined && name.holds != Holds::Header,
    }
}

/// A YAML value that begins on the line after its key.
fn below<'t>(name: Name<'t>, rest: &'t str, is_block: bool, found: &mut Found<'t>) {
    let Some(indent) = line::indent(name.word.before) else { return };
    if is_block {
        if let Some(block) = markup::block(rest, indent) {
            name.take(block, found);
        }
    } else if let Some(value) = markup::value_below(rest, indent) {
        match value.strip_prefix("- ") {
            Some(item) => name.weakened().take(literal::argument(item, None), found),
            None => assigned(name, Operator::Spaced, value, found),
        }
    }
}

fn unquoted<'t>(name: Name<'t>, operator: Operator, text: &'t str, found: &mut Found<'t>) {
    let open_quote = name.open_quote();
    let stops: &[char] = match name.word.before.chars().next_back() {
        _ if name.is_quoted() => &[',', '}'],
        Some('?') => &['&'],
        Some('&') if !is_upper_case(name.word.text) => &['&'],
        Some(';') if !text.starts_with('{') => &[';'],
        _ => &[],
    };
    // The value is judged by its start, so that a long one which is no secret is not read.
    let first = literal::bare(line::near(text), stops, open_quote);
    let has_scheme = name.holds != Holds::Password && is_in(first, look::SCHEMES);
    let is_line = match name.holds {
        Holds::Header => operator != Operator::Tight || has_scheme || open_quote.is_some(),
        Holds::Password => operator != Operator::Tight && line::indent(name.word.before).is_some(),
        _ => false,
    };
    if name.word.text == "PASS" && operator == Operator::Colon && !look::is_random(first) {
        return;
    }
    if has_scheme && !is_line {
        let credential = text[first.len()..].trim_start_matches(BLANKS);
        return name.take(literal::bare(credential, stops, open_quote), found);
    }
    if is_line && !name.is_quoted() && !look::is_reference(first) || has_scheme {
        let mut line = line::rest(text);
        if let Some(quote) = open_quote {
            line = line.split(quote).next().unwrap_or_default();
        }
        let uncommented = line.split(" #").next().unwrap_or_default();
        name.take(uncommented.trim_end().trim_end_matches([',', ';']), found);
    } else if name.holds.accepts(first) {
        name.take(literal::bare(text, stops, open_quote), found);
    }
}

/// A name with no operator after it: a flag, a call, an argument, or a word in a sentence.
fn unassigned<'t>(name: Name<'t>, found: &mut Found<'t>) {
    let Word { before, text, after, .. } = name.word;
    if let Some(arguments) = after.strip_prefix('(') {
        let is_setter = parts(text).any(|part| part == "set" || part == "with");
        return match literal::quoted(arguments) {
            Some(string) if is_setter => name.take(string.inside, found),
            _ => code::search_strings(arguments, name.holds, found),
        };
    }
    let line = line::behind(before);
    let previous = trailing(line.trim_end(), is_word_byte);
    let open_quote = line::open_quote(before);
    let linked = [" is ", " to ", " was "].iter().find(|link| after.starts_with(**link));
    let after = linked.map_or(after, |link| &after[link.len() - 1..]);
    let Some(value) = literal::next_argument(after, open_quote) else { return };

    let is_flag = text.starts_with('-') && before.ends_with([' ', '\t', '\n', '"', '\'']);
    // As in `define('DB_PASSWORD', '...')`.
    let is_first_argument = name.is_quoted()
        && line.trim_end_matches(QUOTES).trim_end().ends_with('(')
        && (is_upper_case(text) || name.holds == Holds::Header);
    let is_sql = text == "PASSWORD" && after.starts_with(" '");
    let is_sure = is_flag
        || is_first_argument
        || is_sql
        || (is_in(previous, SETTERS) && (parts(text).count() > 1 || is_upper_case(text)))
        || is_directive(name, line, value);
    // Help text, as in `--token TOKEN`, and lists of names have a name in the value's place.
    let is_name =
        is_upper_case(value) && name::holds(value).is_some() && !look::is_like_password(value);
    if is_sure && !is_name {
        name.take(value, found);
    } else if !is_name && !look::is_digest(value) && !value.contains(['/', '(']) {
        let holds = if name.holds == Holds::Password { Holds::Likely } else { Holds::Possible };
        let is_telling = !matches!(name.holds, Holds::Possible | Holds::PossibleInUrl);
        if is_telling && !is_in(text, "pass") {
            Name { holds, ..name }.take(value.trim_end_matches('.'), found);
        }
    } else if text.eq_ignore_ascii_case("bearer") {
        name.take(value, found);
    }
}

/// A password in `.netrc`, or a setting such as Redis's `requirepass`.
fn is_directive(name: Name<'_>, line: &str, value: &str) -> bool {
    let is_whole_line = line::indent(name.word.before).is_some()
        && line::ahead(name.word.after).trim().trim_matches(QUOTES) == value;
    match name.word.text {
        "password" => is_whole_line || line.split(' ').rev().nth(2) == Some("login"),
        directive => is_whole_line && is_in(directive, "requirepass masterauth"),
    }
}

/// SQL's `IDENTIFIED BY '...'`, with or without the name of a method.
fn identified_by<'t>(by: Word<'t>, found: &mut Found<'t>) {
    let mut previous = line::behind(by.before).split_ascii_whitespace().rev().take(3);
    if previous.any(|word| word.eq_ignore_ascii_case("identified")) {
        let rest = by.after.trim_start_matches(BLANKS);
        let password = literal::argument(rest, line::open_quote(by.before));
        if (by.text == "BY" || rest.starts_with('\'')) && Holds::Password.accepts(password) {
            found.add(password);
        }
    }
}
