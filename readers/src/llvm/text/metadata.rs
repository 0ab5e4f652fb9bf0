//! Metadata: tuples, named lists, attachments and debug records.

use std::borrow::Cow;
use std::collections::HashMap;

use spvdx_model::analysis::Graph;

use spvdx_model::llvm::{self, Attachment, Kind, Metadata, Shape, op};
use spvdx_model::{Id, Malformed, Op};

use super::lexer::{Escaped, Name, Token};
use super::names::Scope;
use super::{Parsed, Parser};

/// The kind of an attachment, and its node.
pub type Attached<'t> = (Cow<'t, [u8]>, Id);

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
            Token::MetadataName(Escaped("DIArgList")) if self.is_current() => {
                self.advance();
                let values = self.list("(", ")", |parser| Ok(parser.typed()?.id.0))?;
                Ok(self.builder.intern(op::DIArgList, Id::NONE, &values))
            }
            Token::Word("!") | Token::MetadataName(_) => self.node(),
            _ => {
                let value = self.typed()?;
                Ok(self.builder.metadata_value(value.id))
            }
        }
    }

    pub fn metadata_or_null(&mut self) -> Parsed<u32> {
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

    /// `!kind !node`, if that is next.
    pub fn attachment(&mut self) -> Parsed<Option<Attached<'t>>> {
        let kind = self.take(|token| if let Token::MetadataName(kind) = token { Some(kind.bytes()) } else { None });
        kind.map(|kind| Ok((kind, self.node()?))).transpose()
    }

    /// Those of a function, which have no commas between them.
    pub fn attachments(&mut self) -> Parsed<Vec<Attached<'t>>> {
        std::iter::from_fn(|| self.attachment().transpose()).collect()
    }

    pub fn attach_all(&mut self, owner: Id, attachments: Vec<Attached<'t>>) {
        let mut previous = None;
        for (kind, node) in attachments {
            let (index, (kind, earlier)) = self.metadata.kinds.entry(kind, || (self.builder.reserve(), Vec::new()));
            earlier.extend(previous.replace(index));
            self.builder.tables().attachments_mut(owner).push(Attachment { kind: *kind, node });
        }
    }

    pub fn instruction_attachments(&mut self, inst: Id) -> Parsed {
        let mut attachments = Vec::new();
        while self.eat(",") {
            if self.take(|token| (token == Token::MetadataName(Escaped("dbg"))).then_some(())).is_some() {
                self.location(inst)?;
            } else {
                attachments
                    .push(self.attachment()?.ok_or_else(|| self.unexpected("an attachment, such as `!dbg !1`"))?);
            }
        }
        self.attach_all(inst, attachments);
        Ok(())
    }

    fn location(&mut self, inst: Id) -> Parsed {
        let (offset, node) = (self.offset(), self.node()?);
        self.metadata.locations.push((inst, node, offset));
        Ok(())
    }

    /// `#dbg_value(…)` and the like.
    pub fn debug_record(&mut self) -> Parsed<Op> {
        let (opcode, is_address) = self.require("a debug record, such as `#dbg_value`", |token| match token {
            Token::DebugRecord(name @ ("dbg_declare" | "dbg_value")) => {
                Some((op::DebugVariable, name == "dbg_declare"))
            }
            Token::DebugRecord("dbg_assign") => Some((op::DebugAssign, false)),
            Token::DebugRecord("dbg_label") => Some((op::DebugLabel, false)),
            _ => None,
        })?;
        self.expect("(")?;
        let mut operands = Vec::new();
        for field in llvm::info(opcode).map_or(&[][..], |info| info.fields) {
            operands.push(match field.kind {
                Kind::Bool => is_address.into(),
                Kind::Node => self.node()?.0,
                _ if matches!(self.token, Token::Word("!") | Token::MetadataName(_)) => self.metadata()?.0,
                _ => self.typed()?.id.0,
            });
            if field.kind.is_id() {
                self.expect(",")?;
            }
        }
        let record = self.builder.push(opcode, Id::NONE, &operands);
        self.location(record)?;
        self.expect(")").map(|()| opcode)
    }

    pub fn finish_metadata(&mut self) -> Parsed {
        let Pending { named, kinds, locations } = std::mem::take(&mut self.metadata);
        for (inst, node, offset) in locations {
            let node = Metadata(*self.builder.value(node));
            let (location, hints) = (node.as_location().filter(|it| it.scope.is_some()), node.location_hints());
            let location = location.ok_or_else(|| Malformed::new(offset, "expected a `DILocation` with a scope"))?;
            self.builder.tables().set_location(inst, location);
            self.builder.tables().set_location_hints(inst, hints);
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
