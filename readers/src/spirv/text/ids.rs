//! Gives each `%name` its number.

use std::collections::HashMap;

use spvdx_model::{Id, Malformed};

use super::lexer::{Lexer, Token};
use super::numbers::parse_word;

pub struct Ids<'t> {
    text: &'t str,
    named: HashMap<&'t str, Id, rustc_hash::FxBuildHasher>,
    /// The numbers above `last_named` that the text uses itself, highest first. Found when the first name needs them.
    taken: Option<Vec<u32>>,
    last_named: u32,
    highest: u32,
}

impl<'t> Ids<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, named: HashMap::default(), taken: None, last_named: 0, highest: 0 }
    }

    pub fn bound(&self) -> u32 {
        self.highest.saturating_add(1)
    }

    /// For a token that starts with `%`.
    #[inline]
    pub fn resolve(&mut self, token: Token<'t>) -> Result<Id, Malformed> {
        let name = &token.text[1..];
        let id = match own_number(name).map(Id).or_else(|| self.named.get(name).copied()) {
            Some(id) => id,
            None => self.introduce(token)?,
        };
        self.highest = self.highest.max(id.0);
        Ok(id)
    }

    fn introduce(&mut self, token: Token<'t>) -> Result<Id, Malformed> {
        let name = &token.text[1..];
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            return Err(token.is_not("an id of letters, digits and `_`"));
        }
        let taken = self.taken.get_or_insert_with(|| numbers_in(self.text));
        self.last_named += 1;
        while taken.pop_if(|number| *number == self.last_named).is_some() {
            self.last_named += 1;
        }
        self.named.insert(name, Id(self.last_named));
        Ok(Id(self.last_named))
    }
}

#[inline]
fn own_number(name: &str) -> Option<u32> {
    if matches!(name.as_bytes(), [b'1'..=b'9', ..]) { name.parse().ok() } else { None }
}

/// The numeric ids, and the operands of each `OpUnknown`, since one of those may be its result.
fn numbers_in(text: &str) -> Vec<u32> {
    let (mut lexer, mut numbers, mut is_in_unknown) = (Lexer::new(text), Vec::new(), false);
    loop {
        let token = lexer.next();
        match token.text.as_bytes() {
            [] => break,
            [b'%', ..] => numbers.extend(own_number(&token.text[1..])),
            [b')'] => is_in_unknown = true,
            _ if token.is_opcode() => is_in_unknown = false,
            _ if is_in_unknown => {
                numbers.extend(parse_word(token.text.trim_start_matches('!')).filter(|&word| word != 0))
            }
            _ => {}
        }
    }
    numbers.sort_unstable_by(|a, b| b.cmp(a));
    numbers.dedup();
    numbers
}
