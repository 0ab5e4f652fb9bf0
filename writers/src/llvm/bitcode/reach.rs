//! What instructions use, and all that those things are made of.

use spvdx_model::llvm::{Tables, Value, op};
use spvdx_model::{Id, IdMap, InstRef, Malformed, Module, Role};

/// Room for a small shader's lists, so that they need not grow.
pub(super) const USUAL_LENGTH: usize = 64;

/// The declarations that some instructions name, by their kind, in order and with repeats.
pub(super) struct Used<'m> {
    module: &'m Module,
    pub metadata: Vec<Id>,
    pub constants: Vec<Id>,
    pub annotations: Vec<Id>,
    pub types: Vec<Id>,
    pub result_types: Vec<Id>,
}

impl<'m> Used<'m> {
    pub fn new(module: &'m Module) -> Self {
        let [metadata, constants, annotations, types, result_types] =
            std::array::from_fn(|_| Vec::with_capacity(2 * USUAL_LENGTH));
        Self { module, metadata, constants, annotations, types, result_types }
    }

    pub fn operands(&mut self, user: InstRef<'_>) {
        user.for_each_id(|_, id| match self.module.def(id).role() {
            Role::Metadata => self.metadata.push(id),
            Role::Constant => self.constants.push(id),
            Role::Annotation => self.annotations.push(id),
            Role::Type => self.types.push(id),
            _ => {}
        });
    }

    pub fn value(&mut self, user: InstRef<'_>) {
        self.operands(user);
        self.result_types.push(user.type_id());
    }

    /// The constants that a node of metadata wraps.
    pub fn wrapped(&mut self, node: InstRef<'_>) {
        if matches!(node.op(), op::MetadataValue | op::DIArgList) {
            self.operands(node);
        }
    }

    pub fn attached(&mut self, user: InstRef<'_>) {
        let tables = Tables::of(self.module);
        tables.attachments(user.result()).iter().for_each(|attachment| self.metadata.push(attachment.node));
        if let Some(location) = tables.location(user.result()) {
            self.metadata.extend([location.scope, location.inlined_at]);
        }
    }

    pub fn instruction(&mut self, user: InstRef<'_>) {
        self.value(user);
        self.attached(user);
    }
}

/// Depth-first walks that list each id once, as they leave it.
pub(super) struct Walk<'m> {
    module: &'m Module,
    pub seen: IdMap<bool>,
    /// Each with whether its parts have been pushed.
    stack: Vec<(Id, bool)>,
}

impl<'m> Walk<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self { module, seen: module.id_map(), stack: Vec::with_capacity(USUAL_LENGTH) }
    }

    /// Those of the roots and of their parts that are wanted and not yet seen, each after its own parts.
    #[inline]
    pub fn over<'r>(
        &mut self,
        roots: impl IntoIterator<Item = &'r Id>,
        is_wanted: impl Fn(InstRef<'m>) -> bool,
        parts: impl Fn(InstRef<'m>, &mut dyn FnMut(Id)),
    ) -> Vec<Id> {
        let (Self { module, seen, stack }, mut left) = (self, Vec::new());
        for &root in roots {
            if *seen.get(root) || !is_wanted(module.def(root)) {
                continue;
            }
            left.reserve(if left.is_empty() { USUAL_LENGTH } else { 0 });
            stack.push((root, false));
            while let Some((id, is_open)) = stack.pop() {
                if is_open {
                    left.push(id);
                } else if !std::mem::replace(seen.entry(id), true) {
                    stack.push((id, true));
                    let outer = stack.len();
                    parts(module.def(id), &mut |part| {
                        if !seen.get(part) && is_wanted(module.def(part)) {
                            stack.push((part, false));
                        }
                    });
                    stack[outer..].reverse();
                }
            }
        }
        left
    }

    /// As [`Self::over`], where the parts are the operands.
    pub fn post_order<'r>(
        &mut self,
        roots: impl IntoIterator<Item = &'r Id>,
        is_wanted: impl Fn(InstRef<'m>) -> bool,
    ) -> Vec<Id> {
        self.over(roots, is_wanted, |inst, visit| inst.for_each_id(|_, part| visit(part)))
    }

    /// Those without parts come first and by type, so that the type changes seldom.
    pub fn constants<'r>(&mut self, roots: impl IntoIterator<Item = &'r Id>) -> Vec<Id> {
        let mut constants = self.post_order(roots, |inst| inst.role() == Role::Constant);
        constants.sort_by_cached_key(|&id| {
            let constant = Value(self.module.def(id));
            if matches!(constant.op(), op::ConstantAggregate | op::ConstantExpr) {
                Id(u32::MAX)
            } else {
                constant.type_id()
            }
        });
        constants
    }

    /// Only a named struct may be used before it is defined.
    pub fn types(mut self, roots: &[Id]) -> Result<Vec<Id>, Malformed> {
        let (module, is_type) = (self.module, |inst: InstRef<'_>| inst.role() == Role::Type);
        let literal_parts = |ty: InstRef<'_>, visit: &mut dyn FnMut(Id)| {
            ty.for_each_id(|_, part| {
                if module.def(part).op() != op::TypeNamedStruct {
                    visit(part);
                }
            });
        };
        let early_user = |types: &[Id]| {
            let mut is_defined = module.id_map::<bool>();
            types.iter().copied().find(|&id| {
                let mut is_early = false;
                literal_parts(module.def(id), &mut |part| is_early |= !is_defined.get(part));
                *is_defined.entry(id) = true;
                is_early
            })
        };
        let mut types = self.post_order(roots, is_type);
        // Where structs refer to each other, that order can put a literal type after its user.
        if early_user(&types).is_some() {
            types = Self::new(module).over(&types, is_type, literal_parts);
            if let Some(ty) = early_user(&types) {
                let message = "a type contains itself, or something that is no type";
                return Err(Malformed::new(module.def(ty).offset(), message));
            }
        }
        Ok(types)
    }
}
