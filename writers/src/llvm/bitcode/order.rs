//! What is written, and in which order, which is what numbers it.

use rustc_hash::FxHashMap;
use spvdx_model::analysis::{Function, Functions};
use spvdx_model::llvm::bitcode::Encoding;
use spvdx_model::llvm::{Metadata, Tables, op};
use spvdx_model::{Id, Inst, InstRef, Malformed, Module, Op, Role};

use super::reach::{USUAL_LENGTH, Used, Walk};

#[derive(Default)]
pub(super) struct Order {
    pub functions: Functions,
    pub types: Vec<Id>,
    pub groups: Vec<Id>,
    pub attribute_lists: Vec<Id>,
    /// The module's symbols and constants.
    pub values: Vec<Id>,
    pub metadata: Vec<Id>,
    pub kinds: Vec<Id>,
    /// For each function, the constants and the metadata that are written in its block.
    pub locals: Vec<Locals>,
    /// The place of each name in the symbol tables. Those without one are sorted.
    pub names: FxHashMap<Id, usize>,
    /// What is written whether or not anything uses it: settings, symbols, named metadata and kinds.
    roots: Vec<Inst>,
}

#[derive(Default)]
pub(super) struct Locals {
    pub constants: Vec<Id>,
    pub metadata: Vec<Id>,
}

fn is_numbered_metadata(inst: InstRef<'_>) -> bool {
    inst.role() == Role::Metadata && !matches!(inst.op(), op::NamedMetadata | op::MetadataKind)
}

/// A function's labels and instructions.
pub(super) fn body<'m>(module: &'m Module, function: &Function) -> impl Iterator<Item = InstRef<'m>> + Clone + use<'m> {
    let is_code = |role: Role| role == Role::Label || role.is_executed();
    module.range(function.insts.clone()).filter(move |inst| is_code(inst.role()))
}

impl Order {
    fn new(module: &Module) -> Self {
        let is_root = |inst: &InstRef<'_>| match inst.role() {
            Role::Metadata => !is_numbered_metadata(*inst),
            role => matches!(role, Role::Setting | Role::Variable | Role::Function),
        };
        let mut roots = Vec::with_capacity(USUAL_LENGTH);
        roots.extend(module.insts().filter(is_root).map(InstRef::handle));
        Self { functions: Functions::new(module), roots, ..Self::default() }
    }

    /// The settings, symbols, named metadata or kinds with that opcode.
    pub fn with_op<'m>(&self, module: &'m Module, op: Op) -> impl Iterator<Item = InstRef<'m>> {
        self.roots.iter().map(|&inst| module.inst(inst)).filter(move |inst| inst.op() == op)
    }

    /// Everything, in the order of its ids, which the reader gave out in the order of the file.
    pub fn as_read(module: &Module, encoding: &Encoding) -> Self {
        let mut order = Self::new(module);
        order.locals.resize_with(order.functions.all().len(), Locals::default);
        order.names = encoding.named.iter().copied().zip(0..).collect();
        for inst in (1..module.bound()).map(|id| module.def(Id(id))).filter(|inst| inst.exists()) {
            let locals = order.functions.function_of(inst).map(|function| &mut order.locals[function.index as usize]);
            let list = match (inst.op(), inst.role(), locals) {
                (op::AttributeGroup, ..) => &mut order.groups,
                (op::AttributeList, ..) => &mut order.attribute_lists,
                (op::MetadataKind, ..) => &mut order.kinds,
                (op::NamedMetadata, ..) => continue,
                (_, Role::Type, _) => &mut order.types,
                (_, Role::Constant, Some(locals)) => &mut locals.constants,
                (_, Role::Constant | Role::Variable | Role::Function, _) => &mut order.values,
                (_, Role::Metadata, Some(locals)) => &mut locals.metadata,
                (_, Role::Metadata, None) => &mut order.metadata,
                _ => continue,
            };
            list.push(inst.result());
        }
        order
    }

    /// What the symbols, the named metadata and the instructions reach, each after what it is made of.
    pub fn afresh(module: &Module) -> Result<Self, Malformed> {
        let (mut order, mut walk, mut used) = (Self::new(module), Walk::new(module), Used::new(module));
        order.kinds = order.ordered_kinds(module);
        let symbols = [op::Global, op::Function, op::Alias].into_iter().flat_map(|op| order.with_op(module, op));
        order.values = symbols.map(InstRef::result).collect();

        order.with_op(module, op::NamedMetadata).for_each(|list| used.operands(list));
        order.with_op(module, op::Global).for_each(|global| used.attached(global));
        let mut in_code = Used::new(module);
        let mut ends = Vec::with_capacity(order.functions.all().len());
        for function in order.functions.all() {
            in_code.attached(module.inst(function.insts.start));
            body(module, function).for_each(|inst| in_code.instruction(inst));
            ends.push((in_code.metadata.len(), in_code.constants.len()));
        }
        let is_shared = |inst: InstRef<'_>| is_numbered_metadata(inst) && !wraps_local(inst);
        order.metadata = walk.post_order(used.metadata.iter().chain(&in_code.metadata), is_shared);

        order.values.iter().for_each(|&symbol| used.value(module.def(symbol)));
        order.metadata.iter().for_each(|&node| used.wrapped(module.def(node)));
        let constants = walk.constants(&used.constants);
        constants.iter().for_each(|&constant| used.value(module.def(constant)));
        order.values.extend(constants);

        let mut start = (0, 0);
        for end in ends {
            let metadata = walk.post_order(&in_code.metadata[start.0..end.0], wraps_local);
            used.constants.clear();
            metadata.iter().for_each(|&node| used.wrapped(module.def(node)));
            let constants = walk.constants(in_code.constants[start.1..end.1].iter().chain(&used.constants));
            constants.iter().for_each(|&constant| used.value(module.def(constant)));
            // Another function that uses them needs its own.
            metadata.iter().chain(&constants).for_each(|&id| *walk.seen.entry(id) = false);
            order.locals.push(Locals { constants, metadata });
            start = end;
        }

        let roots = used.annotations.iter().chain(&in_code.annotations);
        let annotations = walk.post_order(roots, |inst| inst.role() == Role::Annotation);
        let only = |op| annotations.iter().copied().filter(|&id| module.def(id).op() == op).collect();
        (order.groups, order.attribute_lists) = (only(op::AttributeGroup), only(op::AttributeList));
        for list in [in_code.types, std::mem::take(&mut used.result_types), in_code.result_types] {
            used.types.extend(list);
        }
        annotations.iter().for_each(|&id| used.operands(module.def(id)));
        order.types = walk.types(&used.types)?;
        Ok(order)
    }

    /// LLVM prints attachments in the order of their kinds, so that must agree with the order on each instruction.
    fn ordered_kinds(&self, module: &Module) -> Vec<Id> {
        let kinds: Vec<Id> = self.with_op(module, op::MetadataKind).map(InstRef::result).collect();
        if kinds.len() < 2 {
            return kinds;
        }
        let mut earlier = FxHashMap::<Id, Vec<Id>>::default();
        for inst in module.insts() {
            for pair in Tables::of(module).attachments(inst.result()).windows(2) {
                earlier.entry(pair[1].kind).or_default().push(pair[0].kind);
            }
        }
        let parts = |kind: InstRef<'_>, visit: &mut dyn FnMut(Id)| {
            earlier.get(&kind.result()).into_iter().flatten().copied().for_each(visit);
        };
        Walk::new(module).over(&kinds, |kind| kind.op() == op::MetadataKind, parts)
    }
}

fn wraps_local(inst: InstRef<'_>) -> bool {
    inst.op() == op::DIArgList
        || Metadata(inst).value().is_some_and(|value| !value.is_constant() && value.op() != op::InlineAsm)
}
