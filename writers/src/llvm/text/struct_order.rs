//! The order of the lines that define structs: that in which a walk of the module first meets each.

use spvdx_model::llvm::{self, Metadata, Type, at, op};
use spvdx_model::{Id, IdMap, InstRef, Module, Role};

use super::numbering::{Node, attachments, node_operands};

struct Walk<'m> {
    module: &'m Module,
    seen: IdMap<bool>,
    /// The constants and metadata to take next, last first.
    pending: Vec<Id>,
    structs: Vec<Type<'m>>,
}

/// The structs with an identity that the program or one of `nodes` uses.
pub fn struct_order<'m>(module: &'m Module, nodes: &[Node]) -> Vec<Type<'m>> {
    let mut walk = Walk { module, seen: module.id_map(), pending: Vec::new(), structs: Vec::new() };
    for kind in [op::Global, op::Alias] {
        module.insts().filter(|inst| inst.op() == kind).for_each(|symbol| walk.user(symbol));
    }
    module
        .insts()
        .filter(|&inst| inst.op() == op::Function || inst.role().is_executed())
        .for_each(|inst| walk.user(inst));
    for named in module.insts().filter(|inst| inst.op() == op::NamedMetadata) {
        walk.values(Metadata(named).elements().map(|node| node.result()));
    }
    // LLVM stops here, and so can print the name of a struct without its definition.
    walk.values(nodes.iter().filter_map(|node| if let Node::Inst(id) = node { Some(*id) } else { None }));
    walk.structs
}

impl<'m> Walk<'m> {
    fn is_new(&mut self, id: Id) -> bool {
        !std::mem::replace(self.seen.entry(id), true)
    }

    fn user(&mut self, inst: InstRef<'m>) {
        self.ty(inst.type_id());
        if inst.role().is_executed() {
            self.pending.extend(attachments(inst).iter().rev().map(|attachment| attachment.node));
        }
        self.push_operands(inst);
        self.values(std::iter::empty());
    }

    /// LLVM has a store's value before its pointer, and a callee after the arguments.
    fn push_operands(&mut self, inst: InstRef<'m>) {
        let start = self.pending.len();
        llvm::for_each_operand(inst, |index, field| {
            self.pending.extend((field.kind == llvm::Kind::Value).then(|| inst.id(index)));
        });
        let operands = &mut self.pending[start..];
        if matches!(inst.op(), op::Store | op::Call | op::Invoke) {
            operands.rotate_left(operands.len().min(1));
        }
        operands.reverse();
    }

    fn values(&mut self, ids: impl DoubleEndedIterator<Item = Id>) {
        self.pending.extend(ids.rev());
        while let Some(id) = self.pending.pop() {
            let inst = self.module.def(id);
            match inst.role() {
                Role::Constant if self.is_new(id) => {
                    self.ty(inst.type_id());
                    self.push_operands(inst);
                }
                Role::Metadata if inst.op() == op::MetadataValue => {
                    let value = inst.arg(at::MetadataValue::value);
                    self.pending.extend((value.role() == Role::Constant).then(|| value.result()));
                }
                Role::Metadata if self.is_new(id) => self.pending.extend(node_operands(inst).into_iter().rev()),
                _ => {}
            }
        }
    }

    /// A type counts as met once it waits its turn, so this is not quite depth first.
    fn ty(&mut self, id: Id) {
        if self.module.def(id).role() != Role::Type || !self.is_new(id) {
            return;
        }
        let mut waiting = vec![id];
        while let Some(ty) = waiting.pop().map(|id| self.module.def(id)) {
            if matches!(ty.op(), op::TypeNamedStruct | op::TypeOpaque) {
                self.structs.push(Type(ty));
            }
            let mut parts = Vec::new();
            ty.for_each_id(|_, part| parts.push(part));
            waiting.extend(parts.into_iter().rev().filter(|&part| self.is_new(part)));
        }
    }
}
