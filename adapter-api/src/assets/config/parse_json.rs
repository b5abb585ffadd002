//! JSON and JSONC as [`Node`]s.
//!
//! They are built straight from `jsonc_parser`'s tokens, because its own tree takes ten times the
//! size of a file, and has no limit.

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use super::limit::{ALL_VALUES, JSON_DEPTH, JSON_VALUES};
use super::node::{ConfigFile, Node, Value};
use crate::assets::{Fault, Flaw};

const OPTIONS: ScannerOptions = ScannerOptions {
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// The root, and the number of values. `lenient` allows comments and trailing commas.
pub(super) fn parse(file: &ConfigFile<'_>, lenient: bool) -> Result<(Node, usize), Flaw> {
    let scanner = Scanner::new(file.text, &OPTIONS);
    let mut parser = Parser { file, scanner, lenient, open: Vec::new(), values: 0 };
    let Some(first) = parser.token()? else { return Ok((file.node(1, Value::table(vec![])), 0)) };
    let root = file.node(parser.line(), parser.value(first)?);
    match parser.token()? {
        None => Ok((root, parser.values)),
        Some(_) => Err(parser.unexpected()),
    }
}

struct Parser<'a> {
    file: &'a ConfigFile<'a>,
    scanner: Scanner<'a>,
    lenient: bool,
    /// Where each table or list that is not closed yet starts.
    open: Vec<usize>,
    values: usize,
}

impl<'a> Parser<'a> {
    fn line(&self) -> u32 {
        self.file.line_at(self.scanner.token_start())
    }

    fn invalid(&self, offset: usize) -> Flaw {
        self.file.flaw(offset, Fault::InvalidJson)
    }

    fn unexpected(&self) -> Flaw {
        self.invalid(self.scanner.token_start())
    }

    /// The next token that is no comment. The text may end only outside all tables and lists.
    fn token(&mut self) -> Result<Option<Token<'a>>, Flaw> {
        loop {
            match self.scanner.scan().map_err(|error| self.invalid(error.range().start))? {
                Some(Token::CommentLine(_) | Token::CommentBlock(_)) if self.lenient => {}
                Some(Token::CommentLine(_) | Token::CommentBlock(_)) => {
                    return Err(self.unexpected());
                }
                token => return Ok(token),
            }
        }
    }

    /// The next token within a table or list. One that never ends is reported where it starts.
    fn inner_token(&mut self) -> Result<Token<'a>, Flaw> {
        self.token()?.ok_or_else(|| self.invalid(self.open.last().copied().unwrap_or(0)))
    }

    fn value(&mut self, first: Token<'a>) -> Result<Value, Flaw> {
        self.values += 1;
        JSON_VALUES.check(self.values, &self.file.path)?;
        ALL_VALUES.check(self.file.earlier_values + self.values, &self.file.path)?;
        Ok(match first {
            Token::OpenBrace => Value::table(self.all(&Token::CloseBrace, Self::member)?),
            Token::OpenBracket => Value::List(self.all(&Token::CloseBracket, Self::item)?.into()),
            Token::String(text) => Value::Text(text.into()),
            Token::Boolean(flag) => Value::Flag(flag),
            Token::Number(_) => Value::Other,
            Token::Null => Value::Null,
            _ => return Err(self.unexpected()),
        })
    }

    /// What `read` makes of each entry up to `closer`.
    fn all<T>(
        &mut self,
        closer: &Token<'a>,
        read: fn(&mut Self, Token<'a>) -> Result<T, Flaw>,
    ) -> Result<Vec<T>, Flaw> {
        self.open.push(self.scanner.token_start());
        JSON_DEPTH.check(self.open.len(), &self.file.path)?;
        let mut entries = Vec::new();
        let mut token = self.inner_token()?;
        while token != *closer {
            entries.push(read(self, token)?);
            let entry_end = self.scanner.token_end();
            token = self.inner_token()?;
            if token == Token::Comma {
                let comma = self.scanner.token_start();
                token = self.inner_token()?;
                if token == *closer && !self.lenient {
                    return Err(self.invalid(comma));
                }
            } else if matches!(token, Token::CloseBrace | Token::CloseBracket) {
                if token != *closer {
                    return Err(self.unexpected());
                }
            } else {
                return Err(self.invalid(entry_end));
            }
        }
        self.open.pop();
        Ok(entries)
    }

    fn item(&mut self, first: Token<'a>) -> Result<Node, Flaw> {
        Ok(self.file.node(self.line(), self.value(first)?))
    }

    fn member(&mut self, first: Token<'a>) -> Result<(Box<str>, Node), Flaw> {
        let Token::String(key) = first else { return Err(self.unexpected()) };
        let line = self.line();
        if self.token()? != Some(Token::Colon) {
            return Err(self.unexpected());
        }
        let first = self.token()?.ok_or_else(|| self.unexpected())?;
        Ok((key.into(), self.file.node(line, self.value(first)?)))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use jsonc_parser::{CollectOptions, ParseOptions};

    use super::*;
    use crate::assets::Scope;

    /// Whether the crate's own parser accepts `text`.
    fn is_accepted(text: &str, lenient: bool) -> bool {
        let options = ParseOptions {
            allow_comments: lenient,
            allow_trailing_commas: lenient,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            ..ParseOptions::default()
        };
        jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options).is_ok()
    }

    fn parsed(text: &str, lenient: bool) -> Result<Node, Flaw> {
        parse(&ConfigFile::new(text, Scope::User, Path::new("a"), 0), lenient).map(|(root, _)| root)
    }

    #[test]
    fn it_accepts_what_the_crate_accepts() {
        let sound = r#"{ "a" : [ 1 , { } , [ ] , null ] , "b" : { "c" : true } }"#;
        let sound: Vec<_> = sound.split(' ').collect();
        for at in 0..=sound.len() {
            for removed in [0, 1, 2, sound.len()] {
                for inserted in ["", "{", "}", "[", "]", ",", ":", "1", "x", "\"s\"", "/**/"] {
                    let rest = sound.get(at + removed..).unwrap_or_default();
                    let text = [&sound[..at], &[inserted], rest].concat().join(" ");
                    for lenient in [false, true] {
                        let expected = is_accepted(&text, lenient);
                        assert_eq!(parsed(&text, lenient).is_ok(), expected, "{text}");
                    }
                }
            }
        }
    }

    #[test]
    fn an_error_is_on_the_line_that_needs_correcting() {
        for (text, line) in [
            ("{\n\"a\": 1\n\"b\": 2}", 2),
            ("{\n\"a\": 1,\n}", 2),
            ("{\n\"a\": [\n1,\n", 2),
            ("{\n\"a\": [1\n}", 3),
            ("{\n\"a\":\n\n", 2),
            ("{}\n{}", 2),
        ] {
            assert_eq!(parsed(text, false).err().unwrap().line, Some(line), "{text}");
        }
    }

    #[test]
    fn the_last_of_two_equal_keys_counts() {
        let root = parsed(r#"{"b": "first", "a": "", "b": "last"}"#, false).ok().unwrap();
        let entries: Vec<_> = root.entries().map(|(key, node)| (key, node.text())).collect();
        assert_eq!(entries, [("a", Some("")), ("b", Some("last"))]);
    }
}
