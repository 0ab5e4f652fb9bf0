//! Attributes. The numbered groups come last in a text, so lists are made once all is read.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use spvdx_model::Id;
use spvdx_model::llvm::{Attribute, FUNCTION_INDEX, at, attribute, op};

use super::attribute_values::Argument;
use super::lexer::Token;
use super::{Parsed, Parser};

/// Attributes at one index. Of two with one kind or key, the later counts.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Set<'t> {
    known: BTreeMap<u32, Argument>,
    texts: BTreeMap<Cow<'t, [u8]>, Cow<'t, [u8]>>,
}

impl Set<'_> {
    fn add_all(&mut self, other: &Self) {
        self.known.extend(other.known.clone());
        self.texts.extend(other.texts.clone());
    }

    fn sorted(&self) -> Vec<Attribute<'_>> {
        let known = self.known.iter().map(|(&kind, argument)| argument.of(kind));
        let mut all: Vec<_> = known.chain(self.texts.iter().map(|(key, value)| Attribute::Text(key, value))).collect();
        Attribute::sort(&mut all);
        all
    }
}

/// The attributes of a function or a call, as its own line gives them.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Partial<'t> {
    /// Those of the result and the parameters.
    groups: Vec<Id>,
    own: Set<'t>,
    numbers: Vec<u32>,
}

#[derive(Default)]
pub struct Pending<'t> {
    numbered: HashMap<u32, Set<'t>>,
    users: Vec<(Id, Partial<'t>)>,
}

impl<'t> Pending<'t> {
    pub fn complete_later(&mut self, user: Id, attributes: Partial<'t>) {
        if attributes != Partial::default() {
            self.users.push((user, attributes));
        }
    }
}

impl<'t> Parser<'t> {
    /// Those of a result or a parameter.
    pub fn value_attributes(&mut self, index: u32, attributes: &mut Partial<'t>) -> Parsed {
        let mut set = Set::default();
        while self.attribute(&mut set)? {}
        if set != Set::default() {
            attributes.groups.push(self.builder.attribute_group(index, &set.sorted()));
        }
        Ok(())
    }

    pub fn function_attributes(&mut self, attributes: &mut Partial<'t>) -> Parsed {
        loop {
            if let Token::AttributeGroup(number) = self.token {
                attributes.numbers.push(number);
                self.advance();
            } else if !self.attribute(&mut attributes.own)? {
                return Ok(());
            }
        }
    }

    /// `attributes #0 = { … }`
    pub fn attribute_group(&mut self) -> Parsed {
        self.advance();
        let number = |token| if let Token::AttributeGroup(number) = token { Some(number) } else { None };
        let (number, mut set) = (self.require("a number, such as `#0`", number)?, Set::default());
        self.expect("=")?;
        self.expect("{")?;
        while !self.eat("}") {
            if !self.attribute(&mut set)? {
                return Err(self.unexpected("an attribute or `}`"));
            }
        }
        self.attributes.numbered.insert(number, set);
        Ok(())
    }

    /// Adds an attribute to `set`, if one is next.
    fn attribute(&mut self, set: &mut Set<'t>) -> Parsed<bool> {
        if let Token::String(_) = self.token {
            let key = self.string()?;
            set.texts.insert(key, if self.eat("=") { self.string()? } else { Cow::default() });
            return Ok(true);
        }
        let version = self.builder.version();
        let kind =
            self.optional_keyword(|word| attribute::from_name(word).filter(|&kind| attribute::since(kind) <= version));
        let Some(kind) = kind else { return Ok(false) };
        set.known.insert(kind, self.attribute_argument(kind)?);
        Ok(true)
    }

    pub fn finish_attributes(&mut self) {
        let Pending { numbered, users } = std::mem::take(&mut self.attributes);
        let mut lists = HashMap::new();
        for (user, partial) in users {
            self.builder.offset = self.builder.value(user).offset() as u32;
            let (list, alignment) = *lists.entry(partial).or_insert_with_key(|partial| {
                // As in LLVM, a number without a group stands for no attributes.
                let mut own = partial.own.clone();
                partial.numbers.iter().filter_map(|number| numbered.get(number)).for_each(|set| own.add_all(set));
                let alignment = own.known.remove(&attribute::ALIGN).and_then(Argument::number);
                let group = self.builder.attribute_group(FUNCTION_INDEX, &own.sorted());
                (self.builder.attribute_list(&[&partial.groups[..], &[group]].concat()), alignment)
            });
            let opcode = self.builder.value(user).op();
            let operands = self.builder.operands_mut(user);
            operands[match opcode {
                op::Function => at::Function::attributes,
                op::Global => at::Global::attributes,
                _ => at::Call::attributes,
            }] = list.0;
            if let (Some(alignment), op::Function | op::Global) = (alignment, opcode) {
                operands[at::Function::alignment] = alignment as u32;
            }
        }
    }
}
