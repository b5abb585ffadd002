//! Tells an expression, which only refers to a secret, from a secret without quotes.

use crate::assignment::{Name, Operator};
use crate::line::{self, BLANKS, QUOTES};
use crate::name::{self, Holds};
use crate::word::{is_in, is_upper_case, is_word_byte, leading, parts, trailing};
use crate::{Found, literal, look};

/// Types, keywords, and the first words of a description.
const KEYWORDS: &str = "str string int bool boolean bytes number any unknown object text varchar \
    option optional list dict true false null none nil undefined await async new function lambda \
    yield try match if not typeof mut self this the a an your";

/// The objects from which programs commonly read a secret.
const ROOTS: &str = "self this process os env config conf cfg settings req request res response args \
    opts options params props state ctx var local data secrets import user form";

/// What follows a variable in an expression, after a space.
const CONTINUATIONS: &str = "} }, }) }); { | || && + ? ?? == === or and if as";

/// Whether `text`, which follows `name` and `operator`, begins with code.
pub fn is_code(text: &str, name: Name<'_>, operator: Operator) -> bool {
    let mut line = line::ahead(text);
    if is_structure(line) || line.starts_with("ConvertTo-SecureString") {
        return true;
    }
    let is_environment = operator == Operator::Tight && is_upper_case(name.word.text);
    if !is_environment {
        line = line.trim_start_matches(['&', '*', '!', '(', '$', '@']);
    }
    let path = path(line);
    let rest = &line[path.len()..];
    if path.is_empty() {
        return false;
    }
    // A generated password may hold brackets, but a function's name seldom holds a digit.
    let is_plain = !path.contains(char::is_numeric) || line.ends_with([',', ';']);
    let may_be_called = operator == Operator::Spaced || is_plain;
    if may_be_called && is_call(rest, operator) {
        return true;
    }
    if !ends_expression(rest) {
        return false;
    }
    if path.split_once('.').is_some_and(|(root, _)| is_in(root, ROOTS))
        || (path.contains("::") && may_be_called)
    {
        return true;
    }
    let word = line.split(BLANKS).next().unwrap_or_default();
    if look::is_like_password(word) || is_environment {
        return false;
    }
    is_in(path, KEYWORDS) || is_variable(path, rest, name, operator)
}

/// Whether `rest` can follow a name in code. If not, the name is only the start of a password.
fn ends_expression(rest: &str) -> bool {
    let next = rest.trim_start_matches(['?', '!']);
    let next = next.trim_start_matches([',', ';', ')', '}', ']', ':', '"', '\'', '`']);
    next.is_empty() || next.starts_with(BLANKS)
}

/// Whether a plain word is a variable or a type, and not a password that is a plain word.
fn is_variable(path: &str, rest: &str, name: Name<'_>, operator: Operator) -> bool {
    let is_named_secret = name::holds(path).is_some();
    if operator == Operator::Tight {
        return rest.starts_with([',', ')'])
            || path == name.word.text
            || (is_named_secret && path.contains('.'));
    }
    let next = rest.split_ascii_whitespace().next().unwrap_or_default();
    if rest.starts_with([',', ';', ')', '?']) || is_in(next, CONTINUATIONS) {
        return true;
    }
    if name.holds == Holds::Header && !next.is_empty() {
        return false;
    }
    // A machine makes no token that is a short word, but people do write one in an example.
    let is_example = is_upper_case(name.word.text)
        || (operator == Operator::Colon && next.is_empty() && parts(name.word.text).count() > 1);
    if name.holds != Holds::Password && !is_example && (path.len() < 16 || path.contains('.')) {
        return true;
    }
    let is_type =
        path.starts_with(|first: char| first.is_ascii_uppercase()) && !is_upper_case(path);
    is_declared(name)
        || name.is_quoted()
        || (is_named_secret && (operator == Operator::Spaced || is_type || path.contains('.')))
}

fn is_declared(name: Name<'_>) -> bool {
    let before = line::behind(name.word.before);
    let previous = trailing(before.trim_end(), is_word_byte);
    is_in(previous, "let const var val mut final pub private public readonly")
        || before.ends_with(['$', '@'])
        || name.word.text.starts_with("self.")
        || name.word.text.starts_with("this.")
}

fn is_identifier_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The identifiers that `text` begins with, joined as in `a.b`, `a?.b`, `a::b` or `a->b`.
fn path(text: &str) -> &str {
    let mut end = 0;
    let mut next = 0;
    while text[next..].starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
        end = next + leading(&text[next..], is_identifier_byte).len();
        let joints = [".", "?.", "::", "->"];
        let Some(joint) = joints.iter().find(|joint| text[end..].starts_with(**joint)) else {
            break;
        };
        next = end + joint.len();
    }
    &text[..end]
}

/// Whether `line` opens an object, a list, an array's type or a function's parameters.
fn is_structure(line: &str) -> bool {
    let Some(inside) = line.strip_prefix(['{', '[', '(']) else {
        return line.starts_with("&[") && line.contains(']');
    };
    inside.is_empty()
        || inside[path(inside).len()..].starts_with("; ")
        || inside.starts_with([' ', '"', '\'', '{', '[', ')', ']', '}'])
        || line.contains(") =>")
}

/// Whether `rest`, which follows a name, is its arguments, its index or its type's parameters.
fn is_call(rest: &str, operator: Operator) -> bool {
    let rest = rest.strip_prefix('!').or_else(|| rest.strip_prefix("::")).unwrap_or(rest);
    let closer = match rest.chars().next() {
        Some('(') => ')',
        Some('[') => ']',
        Some('<') => '>',
        _ => return false,
    };
    let inside = &rest[1..];
    let argument = path(inside);
    if look::is_like_password(leading(inside, is_identifier_byte)) && !argument.contains(['.', ':'])
    {
        return false;
    }
    match inside.split_once(closer) {
        _ if inside.starts_with(QUOTES) => true,
        Some(_) if operator == Operator::Spaced => true,
        Some((_, after)) => {
            after.chars().next().is_none_or(|next| " .,;:()[]>}?!'\"`".contains(next))
        }
        None => inside.is_empty() || inside.contains(' ') || inside.ends_with(['(', '[', '{', ',']),
    }
}

/// Searches the strings in the expression that `text` begins with, as in `Secret::new("...")` or
/// `getenv("KEY", "...")`. Most such strings are harmless, so one must look like a secret.
pub fn search_strings<'t>(text: &'t str, holds: Holds, found: &mut Found<'t>) {
    let reach = line::near(text).len();
    let mut depth = 0_usize;
    let mut rest = text;
    while text.len() - rest.len() < reach
        && let Some(character) = rest.chars().next()
    {
        if QUOTES.contains(&character)
            && let Some(string) = literal::quoted(rest)
        {
            let is_key = string.after.starts_with(':');
            let is_constant = is_upper_case(string.inside)
                && (string.inside.contains('_') || !string.inside.contains(char::is_numeric));
            // The members of an object have names of their own, which are judged in their turn.
            let is_member = text[..text.len() - rest.len()].trim_end().ends_with([':', '=']);
            let holds = if is_member { Holds::Possible } else { holds.weakened() };
            let is_id = is_member && look::is_digest(string.inside);
            if !is_key && !is_constant && !is_id && holds.accepts(string.inside) {
                found.add(string.inside);
            }
            rest = string.after;
            continue;
        }
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' | ',' | ';' | '\n' if depth == 0 => return,
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
        rest = &rest[character.len_utf8()..];
    }
}
