//! A cursor over JSON text, which reads one token or value at a time.
//!
//! These methods are inlined only in optimised builds. In others, each inlined copy takes its own
//! stack space, and a deeply nested value would overflow the stack.

use std::borrow::Cow;

use super::quotes::{past_plain_key, past_string, plain_string_end};
use super::skip::{past_byte, past_literal, past_number, past_value, plain_count, token};
use super::{Error, unescape};

/// A position in JSON text.
pub(crate) struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    pub(crate) fn offset(&self) -> usize {
        self.at
    }

    /// The text from `start` up to the current position.
    pub(super) fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.at]
    }

    /// The next byte that is not white space, left unread.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn peek(&mut self) -> Result<u8, Error> {
        let (at, byte) = token(self.text.as_bytes(), self.at)?;
        self.at = at;
        Ok(byte)
    }

    /// Steps over the byte that [`Self::peek`] returned.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn bump(&mut self) {
        self.at += 1;
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn expect(&mut self, byte: u8) -> Result<(), Error> {
        self.at = past_byte(self.text.as_bytes(), self.at, byte)?;
        Ok(())
    }

    /// Checks that only white space is left.
    pub(super) fn end(&mut self) -> Result<(), Error> {
        let rest = &self.text.as_bytes()[self.at..];
        match rest.iter().position(|byte| !b" \t\r\n".contains(byte)) {
            Some(extra) => Err(Error::syntax(self.at + extra)),
            None => Ok(()),
        }
    }

    /// Reads a key and its colon, if they come next in their usual form: after `lead`, which is a
    /// comma or nothing, with no white space and no escape.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn plain_key(&mut self, lead: &[u8]) -> Option<&'a str> {
        let bytes = self.text.as_bytes();
        let start = self.at + lead.len() + 1;
        bytes.get(self.at..)?.strip_prefix(lead)?;
        self.at = past_plain_key(bytes, start - 1)?;
        self.text.get(start..self.at - 2)
    }

    /// Reads a string, and returns what stands between its quotes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn string(&mut self) -> Result<&'a str, Error> {
        self.expect(b'"')?;
        let start = self.at;
        self.at = past_string(self.text.as_bytes(), start).ok_or_else(Error::cut_short)?;
        Ok(&self.text[start..self.at - 1])
    }

    /// Reads a string if it comes next and holds no escape, as nearly all keys and ids do.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn plain_string(&mut self) -> Option<&'a str> {
        let start = self.at + 1;
        let end = plain_string_end(self.text.as_bytes(), self.at)?;
        self.at = end + 1;
        self.text.get(start..end)
    }

    /// Reads any string, and decodes it.
    #[inline(never)]
    pub(super) fn decoded_string(&mut self) -> Result<Cow<'a, str>, Error> {
        self.string().map(unescape::decode)
    }

    /// Reads a number if it comes next and is a small whole one, as nearly all are.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn plain_count(&mut self) -> Option<u64> {
        let (count, end) = plain_count(self.text.as_bytes(), self.at)?;
        self.text.as_bytes().get(end).filter(|next| matches!(next, b',' | b'}'))?;
        self.at = end;
        Some(count)
    }

    /// Reads a number, and returns it as written.
    pub(super) fn number(&mut self) -> Result<&'a str, Error> {
        let start = self.at;
        self.at = past_number(self.text.as_bytes(), start)?;
        Ok(self.since(start))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn literal(&mut self, word: &[u8]) -> Result<(), Error> {
        self.at = past_literal(self.text.as_bytes(), self.at, word)?;
        Ok(())
    }

    /// Reads one value, and returns it as written.
    #[inline]
    pub(crate) fn raw_value(&mut self) -> Result<&'a str, Error> {
        self.peek()?;
        let start = self.at;
        self.skip_value()?;
        Ok(self.since(start))
    }

    /// Steps over one value, checking its grammar.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn skip_value(&mut self) -> Result<(), Error> {
        self.peek()?;
        self.at = past_value(self.text.as_bytes(), self.at)?;
        Ok(())
    }

    /// Enters the object that comes next, and stops before the value of `key`.
    pub(super) fn enter_member(&mut self, key: &str) -> Option<()> {
        self.expect(b'{').ok()?;
        let bytes = self.text.as_bytes();
        let mut at = self.at;
        // A shortcut for members without white space or escapes. The loop below takes any others.
        while let Some(value) = past_plain_key(bytes, at) {
            if bytes.get(at + 1..value - 2) == Some(key.as_bytes()) {
                self.at = value;
                return Some(());
            }
            match past_value(bytes, value) {
                Ok(end) if bytes.get(end) == Some(&b',') => at = end + 1,
                Ok(end) if bytes.get(end) == Some(&b'}') => return None,
                _ => break,
            }
        }
        self.at = at;
        while unescape::decode(self.key().ok()?) != key {
            self.skip_value().ok()?;
            self.expect(b',').ok()?;
        }
        Some(())
    }

    /// Reads any key and its colon, and returns the key still escaped.
    #[inline(never)]
    pub(super) fn key(&mut self) -> Result<&'a str, Error> {
        let key = self.string()?;
        self.expect(b':').map(|()| key)
    }
}
