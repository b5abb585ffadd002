//! The JSON grammar: finds where values end, without decoding them.

use wide::u8x16;

use super::{Error, unescape};

const LANES: usize = 16;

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
    #[inline(always)]
    pub(super) fn peek(&mut self) -> Result<u8, Error> {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(&byte) if byte > b' ' => return Ok(byte),
                Some(b' ' | b'\t' | b'\r' | b'\n') => self.at += 1,
                _ => return Err(self.unexpected()),
            }
        }
    }

    /// Steps over the byte that [`Self::peek`] returned.
    #[inline(always)]
    pub(super) fn bump(&mut self) {
        self.at += 1;
    }

    #[inline(always)]
    pub(super) fn expect(&mut self, byte: u8) -> Result<(), Error> {
        if self.peek()? != byte {
            return Err(self.unexpected());
        }
        self.bump();
        Ok(())
    }

    #[cold]
    pub(super) fn unexpected(&self) -> Error {
        if self.at < self.text.len() { Error::syntax(self.at) } else { Error::cut_short() }
    }

    /// Checks that only white space is left.
    pub(super) fn end(&mut self) -> Result<(), Error> {
        let rest = &self.text.as_bytes()[self.at..];
        match rest.iter().position(|byte| !b" \t\r\n".contains(byte)) {
            Some(extra) => Err(Error::syntax(self.at + extra)),
            None => Ok(()),
        }
    }

    /// Reads a string, and returns what stands between its quotes.
    #[inline(always)]
    pub(super) fn string(&mut self) -> Result<&'a str, Error> {
        self.expect(b'"')?;
        let start = self.at;
        self.finish_string()?;
        Ok(&self.text[start..self.at - 1])
    }

    /// Like [`Self::string`], and also says whether the string holds an escape.
    #[inline(always)]
    pub(super) fn short_string(&mut self) -> Result<(&'a str, bool), Error> {
        self.expect(b'"')?;
        let start = self.at;
        while let Some(block) = block_at(self.text.as_bytes(), self.at) {
            let special = positions(block, b'"') | positions(block, b'\\');
            if special == 0 {
                self.at += LANES;
                continue;
            }
            let end = self.at + special.trailing_zeros() as usize;
            if self.text.as_bytes()[end] == b'\\' {
                break;
            }
            self.at = end + 1;
            return Ok((&self.text[start..end], false));
        }
        self.finish_string()?;
        let inner = &self.text[start..self.at - 1];
        Ok((inner, inner.contains('\\')))
    }

    /// Moves past the closing quote of the string that the scanner is in.
    #[inline(always)]
    fn finish_string(&mut self) -> Result<(), Error> {
        let bytes = self.text.as_bytes();
        loop {
            let quote = next_quote(bytes, self.at).ok_or_else(Error::cut_short)?;
            self.at = quote + 1;
            if bytes[quote - 1] != b'\\' || !is_escaped(bytes, quote) {
                return Ok(());
            }
        }
    }

    /// Reads a number, and returns it as written.
    #[inline]
    pub(super) fn number(&mut self) -> Result<&'a str, Error> {
        let start = self.at;
        self.eat(b"-");
        if !self.eat(b"0") {
            self.digits()?;
        }
        if self.eat(b".") {
            self.digits()?;
        }
        if self.eat(b"eE") {
            self.eat(b"+-");
            self.digits()?;
        }
        Ok(self.since(start))
    }

    #[inline(always)]
    fn eat(&mut self, any_of: &[u8]) -> bool {
        let next = self.text.as_bytes().get(self.at);
        let found = next.is_some_and(|next| any_of.iter().any(|byte| byte == next));
        self.at += usize::from(found);
        found
    }

    #[inline(always)]
    fn digits(&mut self) -> Result<(), Error> {
        let start = self.at;
        while self.text.as_bytes().get(self.at).is_some_and(u8::is_ascii_digit) {
            self.at += 1;
        }
        if self.at == start { Err(self.unexpected()) } else { Ok(()) }
    }

    #[inline(always)]
    pub(super) fn literal(&mut self, word: &[u8]) -> Result<(), Error> {
        let rest = &self.text.as_bytes()[self.at..];
        if rest.starts_with(word) {
            self.at += word.len();
            Ok(())
        } else if word.starts_with(rest) {
            Err(Error::cut_short())
        } else {
            Err(self.unexpected())
        }
    }

    /// Reads one value, and returns it as written.
    pub(crate) fn raw_value(&mut self) -> Result<&'a str, Error> {
        self.peek()?;
        let start = self.at;
        self.skip_value()?;
        Ok(self.since(start))
    }

    /// Steps over one value, checking its grammar.
    #[inline(always)]
    pub(super) fn skip_value(&mut self) -> Result<(), Error> {
        match self.peek()? {
            b'{' | b'[' => self.skip_nested(),
            first => self.skip_scalar(first),
        }
    }

    #[inline(always)]
    fn skip_scalar(&mut self, first: u8) -> Result<(), Error> {
        match first {
            b'"' => {
                self.bump();
                self.finish_string()
            }
            b't' => self.literal(b"true"),
            b'f' => self.literal(b"false"),
            b'n' => self.literal(b"null"),
            _ => self.number().map(drop),
        }
    }

    /// Steps over an object or array. It does not recurse, so depth cannot exhaust the stack.
    fn skip_nested(&mut self) -> Result<(), Error> {
        let mut open = Nesting::default();
        loop {
            match self.peek()? {
                first @ (b'{' | b'[') => {
                    self.bump();
                    open.push(first == b'{');
                    if self.peek()? != open.closer() {
                        self.skip_key_if(open.in_object())?;
                        continue;
                    }
                }
                first => self.skip_scalar(first)?,
            }
            while self.peek()? == open.closer() {
                self.bump();
                if open.pop() {
                    return Ok(());
                }
            }
            self.expect(b',')?;
            self.skip_key_if(open.in_object())?;
        }
    }

    #[inline(always)]
    fn skip_key_if(&mut self, in_object: bool) -> Result<(), Error> {
        if in_object {
            self.expect(b'"')?;
            self.finish_string()?;
            self.expect(b':')?;
        }
        Ok(())
    }

    /// Enters the object that comes next, and stops before the value of `key`.
    pub(super) fn enter_member(&mut self, key: &str) -> Option<()> {
        self.expect(b'{').ok()?;
        loop {
            let (name, escaped) = self.short_string().ok()?;
            self.expect(b':').ok()?;
            if name == key || (escaped && unescape::decode(name) == key) {
                return Some(());
            }
            self.skip_value().ok()?;
            self.expect(b',').ok()?;
        }
    }
}

/// Whether the byte at `at` follows an odd number of backslashes.
pub(crate) fn is_escaped(bytes: &[u8], at: usize) -> bool {
    bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
}

#[inline(always)]
fn next_quote(bytes: &[u8], mut from: usize) -> Option<usize> {
    // Most strings are keys and ids, too short to repay the cost of calling memchr.
    for _ in 0..4 {
        let Some(block) = block_at(bytes, from) else { break };
        let quotes = positions(block, b'"');
        if quotes != 0 {
            return Some(from + quotes.trailing_zeros() as usize);
        }
        from += LANES;
    }
    memchr::memchr(b'"', &bytes[from..]).map(|found| from + found)
}

#[inline(always)]
fn block_at(bytes: &[u8], at: usize) -> Option<u8x16> {
    bytes.get(at..)?.first_chunk().map(|block| u8x16::from_array(*block))
}

/// One bit for each byte of `block` that equals `byte`.
#[inline(always)]
fn positions(block: u8x16, byte: u8) -> u32 {
    block.simd_eq(u8x16::splat(byte)).to_bitmask()
}

/// The open objects and arrays, one bit each. Only deep nesting allocates.
#[derive(Default)]
struct Nesting {
    objects: u64,
    depth: usize,
    outer: Vec<u64>,
}

impl Nesting {
    #[inline(always)]
    fn push(&mut self, object: bool) {
        if self.depth > 0 && self.depth.is_multiple_of(64) {
            self.outer.push(self.objects);
        }
        self.objects = self.objects << 1 | u64::from(object);
        self.depth += 1;
    }

    /// Closes the innermost value, and says whether it was the last.
    #[inline(always)]
    fn pop(&mut self) -> bool {
        self.depth -= 1;
        self.objects >>= 1;
        if self.depth.is_multiple_of(64) {
            self.objects = self.outer.pop().unwrap_or_default();
        }
        self.depth == 0
    }

    #[inline(always)]
    fn in_object(&self) -> bool {
        self.objects & 1 == 1
    }

    #[inline(always)]
    fn closer(&self) -> u8 {
        if self.in_object() { b'}' } else { b']' }
    }
}
