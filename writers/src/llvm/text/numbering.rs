//! The numbers that text gives to what has no name: values, blocks, structs, metadata nodes and attribute groups.

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::llvm::{
    self, Attachment, Attribute, Attributes, DebugLocation, FUNCTION_INDEX, Kind, LocationHints, Metadata, Tables,
    Type, Value, Version, at, op,
};
use spvdx_model::{Id, IdMap, InstRef, Module, Role};

use super::struct_order::struct_order;
use crate::llvm::versions::respelled;

/// What has a line among the numbered metadata. An instruction's location is a node only in text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    Inst(Id),
    Location(DebugLocation, LocationHints),
}

pub struct Numbering<'m> {
    module: &'m Module,
    numbers: IdMap<Option<u32>>,
    locations: FxHashMap<Node, u32>,
    /// New names for the locals and structs whose own are taken.
    renamed: FxHashMap<Id, Vec<u8>>,
    /// The group that an attribute list has at an index, and each group's attributes.
    group_at: FxHashMap<(Id, u32), Id>,
    sorted: FxHashMap<Id, Vec<Attribute<'m>>>,
    /// The nodes that the module uses, by number. Any others have later numbers and no line.
    pub nodes: Vec<Node>,
    /// The structs that the module uses, in the order of their lines.
    pub structs: Vec<Type<'m>>,
    /// The attributes of functions and calls, by number.
    pub groups: Vec<Vec<Attribute<'m>>>,
}

impl<'m> Numbering<'m> {
    pub fn new(module: &'m Module) -> Self {
        let (numbers, locations) = (module.id_map(), FxHashMap::default());
        let mut numbering = Self {
            module,
            numbers,
            locations,
            renamed: FxHashMap::default(),
            group_at: FxHashMap::default(),
            sorted: FxHashMap::default(),
            nodes: vec![],
            structs: vec![],
            groups: vec![],
        };
        numbering.number_symbols();
        numbering.number_locals();
        numbering.sort_attributes();
        numbering.number_groups();
        numbering.number_metadata();
        numbering.number_structs();
        if Version::of(module).is_current() {
            numbering.rename_twins();
        }
        numbering
    }

    /// For an attribute list, the number of the group with the function's own attributes.
    pub fn number(&self, id: Id) -> Option<u32> {
        *self.numbers.get(id)
    }

    pub fn location_number(&self, inst: Value<'_>) -> Option<u32> {
        self.locations.get(&location_of(inst)?).copied()
    }

    pub fn name<'a>(&'a self, inst: InstRef<'a>) -> &'a [u8] {
        self.renamed.get(&inst.result()).map_or(Value(inst).name(), Vec::as_slice)
    }

    /// In bitcode LLVM does this itself.
    fn rename_twins(&mut self) {
        let mut scope: Vec<Value<'m>> = self.structs.iter().map(|ty| Value(**ty)).collect();
        self.rename_twins_among(&mut scope);
        for inst in self.module.insts().map(Value) {
            match inst.role() {
                Role::FunctionEnd => self.rename_twins_among(&mut scope),
                Role::Label | Role::Parameter => scope.push(inst),
                role if role.is_executed() && inst.type_id().is_some() => scope.push(inst),
                _ => {}
            }
        }
    }

    fn rename_twins_among(&mut self, scope: &mut Vec<Value<'m>>) {
        let mut taken = FxHashSet::default();
        scope.retain(|value| !value.name().is_empty() && !taken.insert(value.name()));
        let mut suffixes = 1usize..;
        for twin in scope.drain(..) {
            let mut names = suffixes.by_ref().map(|suffix| [twin.name(), format!(".{suffix}").as_bytes()].concat());
            self.renamed.extend(names.find(|name| !taken.contains(&name[..])).map(|name| (twin.result(), name)));
        }
    }

    /// The attributes at one index, in the order of the text.
    pub fn attributes(&self, list: Attributes<'_>, index: u32) -> &[Attribute<'m>] {
        let group = self.group_at.get(&(list.result(), index));
        group.and_then(|group| self.sorted.get(group)).map_or(&[], Vec::as_slice)
    }

    fn number_if_unnamed(&mut self, inst: InstRef<'_>, next: &mut u32) {
        if Value(inst).name().is_empty() && self.number(inst.result()).is_none() {
            *self.numbers.entry(inst.result()) = Some(*next);
            *next += 1;
        }
    }

    fn number_symbols(&mut self) {
        let mut unnamed: Vec<_> = llvm::symbols(self.module).filter(|symbol| symbol.name().is_empty()).collect();
        unnamed.sort_by_key(|symbol| symbol.op());
        let mut next = 0;
        unnamed.into_iter().for_each(|symbol| self.number_if_unnamed(*symbol, &mut next));
    }

    fn number_locals(&mut self) {
        let mut next = 0;
        for inst in self.module.insts() {
            match inst.op() {
                op::Function => next = 0,
                op::Label | op::Parameter => self.number_if_unnamed(inst, &mut next),
                _ if inst.role().is_executed() && !Value(inst).ty().is_void() => {
                    self.number_if_unnamed(inst, &mut next)
                }
                _ => {}
            }
        }
    }

    fn sort_attributes(&mut self) {
        for inst in self.module.insts() {
            if inst.op() == op::AttributeList {
                self.group_at
                    .extend(Attributes(inst).groups().map(|(index, it)| ((inst.result(), index), it.result())));
            } else if inst.op() == op::AttributeGroup {
                let group = Attribute::in_group(inst).filter_map(|it| respelled(it, Version::of(self.module)));
                Attribute::sort(self.sorted.entry(inst.result()).or_insert_with(|| group.collect()));
            }
        }
    }

    fn number_groups(&mut self) {
        let of_functions = llvm::symbols(self.module).map(|symbol| symbol.attributes());
        let of_calls = self.module.insts().filter_map(|inst| Value(inst).as_call()).map(|call| call.attributes());
        let mut by_content = FxHashMap::default();
        for list in of_functions.chain(of_calls) {
            let attributes = self.attributes(list, FUNCTION_INDEX);
            if attributes.is_empty() || self.number(list.result()).is_some() {
                continue;
            }
            let number = by_content.entry(attributes.to_vec()).or_insert_with_key(|group| {
                self.groups.push(group.clone());
                self.groups.len() as u32 - 1
            });
            *self.numbers.entry(list.result()) = Some(*number);
        }
    }

    fn number_metadata(&mut self) {
        let module = self.module;
        let mut pending = Vec::new();
        for named in module.insts().filter(|inst| inst.op() == op::NamedMetadata) {
            pending.extend(Metadata(named).elements().map(|node| Node::Inst(node.result())));
        }
        for inst in module.insts().map(Value).filter(|inst| inst.as_symbol().is_some() || inst.role().is_executed()) {
            if inst.is_debug_record() {
                inst.for_each_id(|_, operand| pending.push(Node::Inst(operand)));
            }
            let arguments = inst.as_call().into_iter().flat_map(|call| call.arguments());
            pending.extend(arguments.filter(|it| it.role() == Role::Metadata).map(|it| Node::Inst(it.result())));
            pending.extend(location_of(inst));
            pending.extend(attachments(*inst).iter().map(|attachment| Node::Inst(attachment.node)));
        }
        pending.reverse();
        while let Some(node) = pending.pop() {
            self.number_node(node, &mut pending);
        }
        let mut next = self.nodes.len() as u32;
        for unused in module.insts().filter(|&inst| Metadata(inst).is_node()) {
            self.number_if_unnamed(unused, &mut next);
        }
    }

    /// Numbers a node when it is first met, and has its operands taken next.
    fn number_node(&mut self, node: Node, pending: &mut Vec<Node>) {
        let next = self.nodes.len() as u32;
        match node {
            Node::Location(location, _) => {
                if *self.locations.entry(node).or_insert(next) == next {
                    self.nodes.push(node);
                    pending.extend([location.inlined_at, location.scope].map(Node::Inst));
                }
            }
            Node::Inst(id) => {
                let inst = Metadata(self.module.def(id));
                if !inst.is_node() || is_spelled_in_place(*inst) || self.number(id).is_some() {
                    return;
                }
                if let Some(location) = inst.as_location().filter(|_| !inst.is_distinct()) {
                    let node = Node::Location(location, inst.location_hints());
                    self.number_node(node, pending);
                    *self.numbers.entry(id) = self.locations.get(&node).copied();
                } else {
                    *self.numbers.entry(id) = Some(next);
                    self.nodes.push(node);
                    pending.extend(node_operands(*inst).into_iter().rev().map(Node::Inst));
                }
            }
        }
    }

    fn number_structs(&mut self) {
        let all = self.module.insts().filter(|inst| matches!(inst.op(), op::TypeNamedStruct | op::TypeOpaque));
        self.structs = match Version::of(self.module).is_current() {
            true => all.clone().map(Type).collect(),
            false => struct_order(self.module, &self.nodes),
        };
        self.structs.sort_by_key(|ty| !ty.name().is_empty());
        let used = self.structs.clone().into_iter().map(|ty| *ty);
        let mut next = 0;
        used.chain(all).for_each(|ty| self.number_if_unnamed(ty, &mut next));
    }
}

fn location_of(inst: Value<'_>) -> Option<Node> {
    Some(Node::Location(inst.location()?, Tables::of(inst.module()).location_hints(inst.result())))
}

/// Whether a node has no line of its own.
pub fn is_spelled_in_place(node: InstRef<'_>) -> bool {
    node.op() == op::DIExpression && Version::of(node.module()).is_current()
}

/// The metadata in a node, in the order in which LLVM keeps it: that of the text, but a scope's file is first.
pub fn node_operands(node: InstRef<'_>) -> Vec<Id> {
    let is_variable = matches!(node.op(), op::DIGlobalVariable | op::DILocalVariable);
    let mut operands = Vec::new();
    llvm::for_each_operand(node, |index, field| match field.kind {
        Kind::Node if field.name == "file" && !is_variable => operands.insert(0, node.id(index)),
        Kind::Node | Kind::Bound => operands.push(node.id(index)),
        _ => {}
    });
    operands
}

/// What is attached to an instruction, in the order of the kinds' numbers.
pub fn attachments(inst: InstRef<'_>) -> Vec<Attachment> {
    let mut attachments = Tables::of(inst.module()).attachments(inst.result()).to_vec();
    attachments.sort_by_key(|attachment| {
        let kind = inst.module().def(attachment.kind);
        let name = llvm::bytes_at(kind, at::MetadataKind::name).0;
        (llvm::FIXED_KINDS.iter().position(|fixed| fixed.as_bytes() == name).unwrap_or(usize::MAX), kind.handle())
    });
    attachments
}
