//! Metadata: tuples, debug-info nodes, named lists and attachments.

use std::borrow::Cow;
use std::collections::HashMap;

use spvdx_model::analysis::Graph;
use spvdx_model::llvm::dwarf::{self, Names};
use spvdx_model::llvm::{self, Attachment, Kind, Metadata, Shape, op};
use spvdx_model::{Id, Malformed, Op};

use super::lexer::{Name, Token};
use super::names::Scope;
use super::{Parsed, Parser};

/// Values by name, in the order in which the names first came.
#[derive(Default)]
struct Ordered<'t, T> {
    indices: HashMap<Cow<'t, [u8]>, u32>,
    rows: Vec<(Cow<'t, [u8]>, T)>,
}

impl<'t, T> Ordered<'t, T> {
    fn entry(&mut self, name: Cow<'t, [u8]>, first: impl FnOnce() -> T) -> (u32, &mut T) {
        let index = *self.indices.entry(name).or_insert_with_key(|name| {
            self.rows.push((name.clone(), first()));
            self.rows.len() as u32 - 1
        });
        (index, &mut self.rows[index as usize].1)
    }
}

#[derive(Default)]
pub struct Pending<'t> {
    /// The offset and the nodes of each. Lines with one name add up.
    named: Ordered<'t, (u32, Vec<Id>)>,
    /// The id of each kind of attachment, and the kinds that some line has just before it.
    kinds: Ordered<'t, (Id, Vec<u32>)>,
    /// Each instruction with a `!dbg`, its node, and where the text says so.
    locations: Vec<(Id, Id, usize)>,
}

impl<'t> Parser<'t> {
    /// `!0 = …`
    pub fn numbered_node(&mut self) -> Parsed {
        let offset = self.offset();
        self.advance();
        let number = Name::Number(self.unsigned()?);
        self.expect("=")?;
        let is_distinct = self.eat("distinct");
        let (kind, operands) = self.node_body(is_distinct)?;
        let id = self.define_name(Scope::Node, number, Id::NONE, offset)?;
        self.builder.define(id, kind, Id::NONE, &operands);
        // A node that holds itself can equal no other.
        let mut holds_itself = false;
        self.builder.value(id).for_each_id(|_, operand| holds_itself |= operand == id);
        self.builder.operands_mut(id)[llvm::at::MetadataTuple::distinct] |= u32::from(holds_itself);
        Ok(())
    }

    pub fn named_metadata(&mut self, name: Cow<'t, [u8]>) -> Parsed {
        self.advance();
        self.expect("=")?;
        self.expect("!")?;
        let nodes = self.list("{", "}", Self::node)?;
        self.metadata.named.entry(name, || (self.builder.offset, Vec::new())).1.1.extend(nodes);
        Ok(())
    }

    /// A node, a string or a value.
    pub fn metadata(&mut self) -> Parsed<Id> {
        match self.token {
            Token::Word("!") if matches!(self.second_token(), Token::String(_)) => {
                self.advance();
                let text = self.string()?;
                Ok(self.builder.metadata_string(&text))
            }
            Token::Word("!") | Token::MetadataName(_) => self.node(),
            _ => {
                let value = self.typed()?;
                Ok(self.builder.metadata_value(value.id))
            }
        }
    }

    fn metadata_or_null(&mut self) -> Parsed<u32> {
        Ok(if self.eat("null") { Id::NONE.0 } else { self.metadata()?.0 })
    }

    /// A node, by its number or in place.
    fn node(&mut self) -> Parsed<Id> {
        let offset = self.offset();
        if self.is("!") && matches!(self.second_token(), Token::Integer(_)) {
            self.advance();
            let number = Name::Number(self.unsigned()?);
            return self.use_name(Scope::Node, number, Id::NONE, offset);
        }
        let (kind, operands) = self.outside_function(|parser| parser.node_body(false))?;
        Ok(self.builder.intern(kind, Id::NONE, &operands))
    }

    fn node_body(&mut self, is_distinct: bool) -> Parsed<(Op, Vec<u32>)> {
        let (kind, operands) = if self.eat("!") {
            (op::MetadataTuple, self.list("{", "}", Self::metadata_or_null)?)
        } else {
            let shapes = Shape::all(self.builder.version());
            let shape = self.require("a metadata node", |token| {
                let Token::MetadataName(name) = token else { return None };
                shapes.iter().find(|shape| shape.op.name() == Some(name.0))
            })?;
            (shape.op, if shape.op == op::DIExpression { self.expression()? } else { self.fields(shape)? })
        };
        Ok((kind, [vec![is_distinct.into()], operands].concat()))
    }

    fn expression(&mut self) -> Parsed<Vec<u32>> {
        let elements = self.list("(", ")", |parser| parser.dwarf_number(&dwarf::OPERATIONS))?;
        Ok(elements.into_iter().flat_map(llvm::wide).collect())
    }

    /// The operands after `distinct`. Text gives them by name, in any order.
    fn fields(&mut self, shape: &Shape) -> Parsed<Vec<u32>> {
        let (mut values, mut repeated) = (vec![None; shape.slots.len()], Vec::new());
        self.list("(", ")", |parser| {
            let label = if let Token::Label(label) = parser.token { label.0 } else { "" };
            if (shape.op, label) == (op::GenericDINode, "operands") {
                parser.advance();
                repeated = parser.list("{", "}", Self::metadata_or_null)?;
                return Ok(());
            }
            let index =
                shape.slots.iter().position(|slot| slot.field.name == label).filter(|&index| values[index].is_none());
            let index = index.ok_or_else(|| parser.unexpected(&format!("a further field of `{}`", shape.op)))?;
            parser.advance();
            values[index] = Some(parser.field(shape.slots[index].field.kind)?);
            Ok(())
        })?;
        let mut operands = vec![0; shape.words()];
        for (slot, value) in shape.slots.iter().zip(values) {
            slot.set(&mut operands, value.unwrap_or_else(|| dwarf::implied(shape.op, slot)));
        }
        Ok([&operands[1..], &repeated].concat())
    }

    fn field(&mut self, kind: Kind) -> Parsed<u64> {
        let offset = self.offset();
        let value = match (kind, Names::of(kind)) {
            (Kind::Node, _) => self.metadata_or_null()?.into(),
            (Kind::Text, _) => match &*self.string()? {
                [] => Id::NONE.0.into(),
                text => self.builder.metadata_string(text).0.into(),
            },
            (Kind::Bool, _) => self.keyword(|word| word.parse::<bool>().ok(), "`true` or `false`")?.into(),
            (Kind::Signed | Kind::Count, _) => {
                self.integer::<i64>().ok_or_else(|| self.unexpected("a signed 64-bit integer"))? as u64
            }
            (_, Some(names)) => {
                let mut value = self.dwarf_number(names)?;
                while kind == Kind::DebugFlags && self.eat("|") {
                    value |= self.dwarf_number(names)?;
                }
                value
            }
            (_, None) => self.unsigned()?,
        };
        if kind.words() == 1 && value > u32::MAX.into() {
            return Err(Malformed::new(offset, format!("expected an unsigned 32-bit integer, found {value}")));
        }
        Ok(value)
    }

    fn dwarf_number(&mut self, names: &Names) -> Parsed<u64> {
        let number = self.integer().or_else(|| self.optional_keyword(|word| names.number(word)));
        number.ok_or_else(|| self.unexpected(&format!("a number or a known `{}` name", names.prefix)))
    }

    pub fn function_attachments(&mut self, function: Id) -> Parsed {
        let mut previous = None;
        while let Token::MetadataName(kind) = self.token {
            self.advance();
            self.attach(function, kind.bytes(), &mut previous)?;
        }
        Ok(())
    }

    pub fn instruction_attachments(&mut self, inst: Id) -> Parsed {
        let mut previous = None;
        while self.eat(",") {
            let Token::MetadataName(kind) = self.token else {
                return Err(self.unexpected("an attachment, such as `!dbg !1`"));
            };
            self.advance();
            if kind.0 == "dbg" {
                let (offset, node) = (self.offset(), self.node()?);
                self.metadata.locations.push((inst, node, offset));
            } else {
                self.attach(inst, kind.bytes(), &mut previous)?;
            }
        }
        Ok(())
    }

    fn attach(&mut self, owner: Id, kind: Cow<'t, [u8]>, previous: &mut Option<u32>) -> Parsed {
        let node = self.node()?;
        let (index, (kind, earlier)) = self.metadata.kinds.entry(kind, || (self.builder.reserve(), Vec::new()));
        earlier.extend(previous.replace(index));
        self.builder.tables().attachments_mut(owner).push(Attachment { kind: *kind, node });
        Ok(())
    }

    pub fn finish_metadata(&mut self) -> Parsed {
        let Pending { named, kinds, locations } = std::mem::take(&mut self.metadata);
        for (inst, node, offset) in locations {
            let location = Metadata(*self.builder.value(node)).as_location().filter(|it| it.scope.is_some());
            let location = location.ok_or_else(|| Malformed::new(offset, "expected a `DILocation` with a scope"))?;
            self.builder.tables().set_location(inst, location);
        }
        for (name, (offset, nodes)) in named.rows {
            self.builder.offset = offset;
            self.builder.named_metadata(&name, &nodes);
        }
        self.define_kinds(&kinds);
        Ok(())
    }

    /// Attachments are printed in the order of their kinds, so the kinds take an order that agrees with every line.
    fn define_kinds(&mut self, Ordered { rows: kinds, .. }: &Ordered<'t, (Id, Vec<u32>)>) {
        let earlier = Graph::build(kinds.len(), |kind, edges| edges.extend(&kinds[kind as usize].1.1));
        let mut seen = vec![false; kinds.len()];
        for root in 0..kinds.len() as u32 {
            let define = |kind: u32| {
                let ((name, (id, _)), mut operands) = (&kinds[kind as usize], Vec::new());
                llvm::push_bytes(name, &mut operands);
                self.builder.define(*id, op::MetadataKind, Id::NONE, &operands);
            };
            earlier.depth_first(root, &mut seen, |_, _| {}, define);
        }
    }
}
