//! Gives each name its id when it is first met, whether that is a use or the definition.

use std::borrow::Cow;
use std::collections::HashMap;

use spvdx_model::{Id, Malformed};

use super::lexer::Name;
use super::tokens::excerpt;
use super::{Parsed, Parser};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scope {
    Type,
    Global,
    /// The values and blocks of that function.
    Local(Id),
    Comdat,
    Node,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key<'t> {
    scope: Scope,
    number: Option<u32>,
    text: Cow<'t, [u8]>,
}

impl<'t> Key<'t> {
    fn new(scope: Scope, name: Name<'t>) -> Self {
        Self { scope, number: if let Name::Number(number) = name { Some(number) } else { None }, text: name.text() }
    }

    fn spelling(&self) -> String {
        let sigil = match self.scope {
            Scope::Type | Scope::Local(_) => '%',
            Scope::Global => '@',
            Scope::Comdat => '$',
            Scope::Node => '!',
        };
        let name = self.number.map_or_else(|| excerpt(&String::from_utf8_lossy(&self.text)), |it| it.to_string());
        format!("`{sigil}{name}`")
    }
}

#[derive(Clone, Copy)]
struct Entry {
    id: Id,
    /// None for what is no value, and while no mention has given a type.
    ty: Id,
    /// Where it was first met.
    offset: usize,
    is_defined: bool,
}

#[derive(Default)]
pub struct Names<'t> {
    entries: HashMap<Key<'t>, Entry>,
    next_global: u32,
    pub next_local: u32,
}

impl<'t> Names<'t> {
    pub fn check_all_defined(&self) -> Parsed {
        let undefined = self.entries.iter().filter(|(_, entry)| !entry.is_defined);
        let Some((key, entry)) = undefined.min_by_key(|(_, entry)| entry.offset) else { return Ok(()) };
        let what = match key.scope {
            Scope::Type => "the type ",
            Scope::Node => "the metadata node ",
            _ => "",
        };
        Err(Malformed::new(entry.offset, format!("{what}{} is used and never defined", key.spelling())))
    }

    /// The type and the place of the first use of a name that is not defined yet.
    pub fn awaited(&self, scope: Scope, name: Name<'t>) -> Option<(Id, usize)> {
        self.entries.get(&Key::new(scope, name)).filter(|entry| !entry.is_defined).map(|entry| (entry.ty, entry.offset))
    }

    /// Makes `name` another name of a type.
    pub fn define_alias(&mut self, name: Name<'t>, id: Id, offset: usize) -> Parsed {
        let key = Key::new(Scope::Type, name);
        match self.entries.insert(key.clone(), Entry { id, ty: Id::NONE, offset, is_defined: true }) {
            None => Ok(()),
            Some(_) => {
                let message = format!("{} is no struct, so this must be the first mention of it", key.spelling());
                Err(Malformed::new(offset, message))
            }
        }
    }
}

impl<'t> Parser<'t> {
    /// The id for a use of `name` with the type `ty`.
    pub fn use_name(&mut self, scope: Scope, name: Name<'t>, ty: Id, offset: usize) -> Parsed<Id> {
        self.mention(scope, name, Entry { id: Id::NONE, ty, offset, is_defined: false })
    }

    /// The id for the definition of `name`, which is kept if it is a value's or a type's.
    pub fn define_name(&mut self, scope: Scope, name: Name<'t>, ty: Id, offset: usize) -> Parsed<Id> {
        let id = self.mention(scope, name, Entry { id: Id::NONE, ty, offset, is_defined: true })?;
        if matches!(name, Name::Text(_)) && scope != Scope::Comdat {
            self.builder.tables().set_name(id, &name.text());
        }
        Ok(id)
    }

    /// Defines a global, or a function's value or block. One without a name takes the next number.
    pub fn define_value(&mut self, scope: Scope, name: Option<Name<'t>>, ty: Id, offset: usize) -> Parsed<Id> {
        let next = if scope == Scope::Global { &mut self.names.next_global } else { &mut self.names.next_local };
        let name = name.filter(|name| matches!(name, Name::Number(_)) || !name.text().is_empty());
        let name = name.unwrap_or(Name::Number(*next));
        if let Name::Number(number) = name {
            if number < *next {
                let message = format!("expected a number from {next} on, found {}", Key::new(scope, name).spelling());
                return Err(Malformed::new(offset, message));
            }
            *next = number.saturating_add(1);
        }
        self.define_name(scope, name, ty, offset)
    }

    fn mention(&mut self, scope: Scope, name: Name<'t>, here: Entry) -> Parsed<Id> {
        let mut is_first = false;
        let entry = self.names.entries.entry(Key::new(scope, name)).or_insert_with(|| {
            is_first = true;
            Entry { id: self.builder.reserve(), ..here }
        });
        let spelling = || Key::new(scope, name).spelling();
        if here.is_defined && entry.is_defined && !is_first {
            return Err(Malformed::new(here.offset, format!("{} is defined twice", spelling())));
        }
        if entry.ty.is_some() && here.ty.is_some() && entry.ty != here.ty {
            let (this, other) = (self.builder.ty(here.ty), self.builder.ty(entry.ty));
            let (offset, message) = match (here.is_defined, entry.is_defined) {
                (true, _) => (entry.offset, format!("is used as `{other}`, and defined as `{this}`")),
                (_, true) => (here.offset, format!("is used as `{this}`, and defined as `{other}`")),
                _ => (here.offset, format!("is used as `{this}`, and earlier as `{other}`")),
            };
            return Err(Malformed::new(offset, format!("{} {message}", spelling())));
        }
        entry.ty = entry.ty.max(here.ty);
        entry.is_defined |= here.is_defined;
        Ok(entry.id)
    }
}
