//! What is written, and in which order, which is what numbers it.

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::analysis::{Function, Functions};
use spvdx_model::llvm::bitcode::Encoding;
use spvdx_model::llvm::{Metadata, Tables, Value, op};
use spvdx_model::{Id, IdMap, InstRef, Malformed, Module, Op, Role};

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
}

#[derive(Default)]
pub(super) struct Locals {
    pub constants: Vec<Id>,
    pub metadata: Vec<Id>,
}

fn is_numbered_metadata(inst: InstRef<'_>) -> bool {
    inst.role() == Role::Metadata && !matches!(inst.op(), op::NamedMetadata | op::MetadataKind)
}

pub(super) fn with_op(module: &Module, op: Op) -> impl Iterator<Item = InstRef<'_>> {
    module.insts().filter(move |inst| inst.op() == op)
}

/// A function's labels and instructions.
pub(super) fn body<'m>(module: &'m Module, function: &Function) -> impl Iterator<Item = InstRef<'m>> + Clone + use<'m> {
    let is_code = |role: Role| role == Role::Label || role.is_executed();
    module.range(function.insts.clone()).filter(move |inst| is_code(inst.role()))
}

impl Order {
    /// Everything, in the order of its ids, which the reader gave out in the order of the file.
    pub fn as_read(module: &Module, encoding: &Encoding) -> Self {
        let mut order = Self { functions: Functions::new(module), ..Self::default() };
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
        let mut order = Self { functions: Functions::new(module), kinds: kinds(module), ..Self::default() };
        let symbols = [op::Global, op::Function, op::Alias].into_iter().flat_map(|op| with_op(module, op));
        order.values = symbols.map(InstRef::result).collect();
        order.metadata = reached_metadata(module, &order.functions);

        let mut seen = module.id_map();
        let users = order.values.iter().chain(&order.metadata).map(|&id| module.def(id));
        let constants = reached_constants(module, users, &mut seen);
        order.values.extend(constants);
        for function in order.functions.all() {
            let metadata = post_order(module, operands(body(module, function)), &mut seen, wraps_local);
            let users = body(module, function).chain(metadata.iter().map(|&id| module.def(id)));
            let constants = reached_constants(module, users, &mut seen);
            // Another function that uses them needs its own.
            metadata.iter().chain(&constants).for_each(|&id| *seen.entry(id) = false);
            order.locals.push(Locals { constants, metadata });
        }

        let local_constants = order.locals.iter().flat_map(|locals| &locals.constants);
        let declared = order.values.iter().chain(local_constants).map(|&id| module.def(id));
        let users = declared.chain(order.functions.all().iter().flat_map(|function| body(module, function)));
        let annotations =
            post_order(module, operands(users.clone()), &mut seen, |inst| inst.role() == Role::Annotation);
        let only = |op| annotations.iter().copied().filter(|&id| module.def(id).op() == op).collect();
        (order.groups, order.attribute_lists) = (only(op::AttributeGroup), only(op::AttributeList));
        let mut used = operands(users.clone());
        used.extend(users.map(InstRef::type_id));
        used.extend(operands(annotations.iter().map(|&id| module.def(id))));
        order.types = reached_types(module, used)?;
        Ok(order)
    }
}

fn operands<'m>(users: impl Iterator<Item = InstRef<'m>>) -> Vec<Id> {
    let mut ids = Vec::new();
    users.for_each(|user| user.for_each_id(|_, id| ids.push(id)));
    ids
}

/// Those of the roots and of their operands that `is_wanted` and are not yet `seen`, each after its own operands.
fn post_order(module: &Module, roots: Vec<Id>, seen: &mut IdMap<bool>, is_wanted: fn(InstRef<'_>) -> bool) -> Vec<Id> {
    let parts = |id, parts: &mut Vec<Id>| module.def(id).for_each_id(|_, part| parts.push(part));
    walk(roots, parts, |id| is_wanted(module.def(id)) && !std::mem::replace(seen.entry(id), true))
}

/// A depth-first walk that lists what it `enters` as it leaves it.
fn walk(roots: Vec<Id>, parts: impl Fn(Id, &mut Vec<Id>), mut enters: impl FnMut(Id) -> bool) -> Vec<Id> {
    let (mut pending, mut open, mut left) = (roots, Vec::new(), Vec::new());
    pending.reverse();
    loop {
        while let Some((id, _)) = open.pop_if(|(_, outer): &mut (Id, usize)| *outer == pending.len()) {
            left.push(id);
        }
        let Some(id) = pending.pop() else { return left };
        if enters(id) {
            let outer = pending.len();
            open.push((id, outer));
            parts(id, &mut pending);
            pending[outer..].reverse();
        }
    }
}

fn wraps_local(inst: InstRef<'_>) -> bool {
    inst.op() == op::DIArgList
        || Metadata(inst).value().is_some_and(|value| !value.is_constant() && value.op() != op::InlineAsm)
}

fn reached_metadata(module: &Module, functions: &Functions) -> Vec<Id> {
    let (tables, mut roots) = (Tables::of(module), operands(with_op(module, op::NamedMetadata)));
    roots.extend(with_op(module, op::Global).flat_map(|global| tables.attachments(global.result())).map(|it| it.node));
    for function in functions.all() {
        for inst in [module.inst(function.insts.start)].into_iter().chain(body(module, function)) {
            inst.for_each_id(|_, id| roots.push(id));
            roots.extend(tables.attachments(inst.result()).iter().map(|attachment| attachment.node));
            roots.extend(tables.location(inst.result()).iter().flat_map(|it| [it.scope, it.inlined_at]));
        }
    }
    post_order(module, roots, &mut module.id_map(), |inst| is_numbered_metadata(inst) && !wraps_local(inst))
}

/// Those without parts come first and by type, so that the type changes seldom.
fn reached_constants<'m>(module: &Module, users: impl Iterator<Item = InstRef<'m>>, seen: &mut IdMap<bool>) -> Vec<Id> {
    let mut constants = post_order(module, operands(users), seen, |inst| inst.role() == Role::Constant);
    constants.sort_by_key(|&id| {
        let constant = Value(module.def(id));
        let has_parts = matches!(constant.op(), op::ConstantAggregate | op::ConstantExpr);
        (has_parts, if has_parts { Id::NONE } else { constant.type_id() })
    });
    constants
}

/// Only a named struct may be used before it is defined, so the walk stops at each and comes back to it later if need be.
fn reached_types(module: &Module, mut roots: Vec<Id>) -> Result<Vec<Id>, Malformed> {
    let is_type = |inst: InstRef<'_>| inst.role() == Role::Type;
    roots = post_order(module, roots, &mut module.id_map(), is_type);
    // Where structs refer to each other, that order can put a literal type after its user.
    let mut seen: IdMap<bool> = module.id_map();
    let literal_parts = |id, parts: &mut Vec<Id>| {
        module
            .def(id)
            .for_each_id(|_, part| parts.extend(Some(part).filter(|&it| module.def(it).op() != op::TypeNamedStruct)));
    };
    let types = walk(roots, literal_parts, |id| is_type(module.def(id)) && !std::mem::replace(seen.entry(id), true));
    let (mut defined, mut parts) = (FxHashSet::default(), Vec::new());
    for &id in &types {
        literal_parts(id, &mut parts);
        if !parts.drain(..).all(|part| defined.contains(&part)) {
            return Err(Malformed::new(
                module.def(id).offset(),
                "a type contains itself, or something that is no type",
            ));
        }
        defined.insert(id);
    }
    Ok(types)
}

/// LLVM prints attachments in the order of their kinds, so that must agree with the order on each instruction.
fn kinds(module: &Module) -> Vec<Id> {
    let mut earlier = FxHashMap::<Id, Vec<Id>>::default();
    for inst in module.insts() {
        for pair in Tables::of(module).attachments(inst.result()).windows(2) {
            earlier.entry(pair[1].kind).or_default().push(pair[0].kind);
        }
    }
    let (roots, mut seen) = (with_op(module, op::MetadataKind).map(InstRef::result).collect(), FxHashSet::default());
    let parts = |kind, parts: &mut Vec<Id>| parts.extend(earlier.get(&kind).into_iter().flatten());
    walk(roots, parts, |kind| module.def(kind).op() == op::MetadataKind && seen.insert(kind))
}
