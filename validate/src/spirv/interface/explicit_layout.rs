//! Which memory Vulkan lays out by decorations, and which must have none.

use rustc_hash::FxHashSet;
use spvdx_model::spirv::StorageClass as C;

use super::block_layout::Checker;
use crate::spirv::prelude::*;

rules! {
    /// In Vulkan, types have offsets and strides only in memory that the host can see.
    ///
    /// The driver lays out `UniformConstant` variables, `Workgroup` variables that are not blocks, arrays of
    /// descriptors and, from SPIR-V 1.5 on, `Function` and `Private` variables. Declare a second type without the
    /// decorations for those, and convert between the two with `OpCopyLogical`.
    LAYOUT_FORBIDDEN = "layout-forbidden" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-None-10684"],
        example: "
            ; --target-env vulkan1.3
            OpDecorate %Row ArrayStride 4
            %Row = OpTypeArray %float %uint_4
            %row = OpVariable %_ptr_Private_Row Private
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[check_memory] };

const LAYOUT_DECORATIONS: &[Decoration] = &[
    Decoration::Block,
    Decoration::BufferBlock,
    Decoration::Offset,
    Decoration::OffsetIdEXT,
    Decoration::ArrayStride,
    Decoration::ArrayStrideIdEXT,
    Decoration::MatrixStride,
    Decoration::RowMajor,
    Decoration::ColMajor,
];

/// An instruction that takes some memory to be of a type.
#[derive(Clone, Copy)]
pub struct View<'m> {
    pub inst: InstRef<'m>,
    /// `Generic` for an abort's message, which is in no storage class.
    pub class: C,
    pub ty: Type<'m>,
}

struct Walk<'a, 'm> {
    cx: &'a Context<'m>,
    /// Made for the first memory that has a layout.
    checker: Option<Checker<'a, 'm>>,
    /// The types that have been searched for decorations which they must not have.
    searched: FxHashSet<Id>,
    pending: Vec<Type<'m>>,
}

fn check_memory(cx: &Context<'_>) {
    if !cx.is_vulkan() {
        return;
    }
    let mut walk = Walk { cx, checker: None, searched: FxHashSet::default(), pending: Vec::new() };
    for inst in cx.variables().filter(|&inst| inst.op() == op::Variable && cx.is_sound(inst)) {
        walk.variable(inst);
    }
    if cx.has_any(&[Capability::PhysicalStorageBufferAddresses, Capability::UntypedPointersKHR, Capability::AbortKHR]) {
        cx.module
            .insts()
            .filter(|&inst| inst.op() != op::Variable && cx.is_sound(inst))
            .for_each(|inst| walk.other(inst));
    }
}

/// Whether the driver lays out all memory of a class. In `Workgroup` that depends on the variable.
fn is_laid_out_by_driver(cx: &Context<'_>, class: C) -> bool {
    class == C::UniformConstant || (matches!(class, C::Function | C::Private) && cx.version >= Version::V1_5)
}

/// The untyped pointer through which an instruction sees memory, and as what type.
fn untyped_access(inst: InstRef<'_>) -> Option<(Type<'_>, Type<'_>)> {
    let (pointer, data) = match inst.op() {
        op::UntypedVariableKHR => (inst.ty(), Type(inst.arg(1))),
        op::UntypedAccessChainKHR
        | op::UntypedInBoundsAccessChainKHR
        | op::UntypedPtrAccessChainKHR
        | op::UntypedInBoundsPtrAccessChainKHR => (inst.ty(), Type(inst.arg(0))),
        op::UntypedArrayLengthKHR => (inst.arg_ty(1), Type(inst.arg(0))),
        op::Load => (inst.arg_ty(0), inst.ty()),
        op::Store => (inst.arg_ty(0), inst.arg_ty(1)),
        _ => return None,
    };
    let is_untyped = pointer.op() == op::TypeUntypedPointerKHR || inst.op() == op::UntypedArrayLengthKHR;
    (is_untyped && data.exists()).then_some((pointer, data))
}

impl<'m> Walk<'_, 'm> {
    fn check_layout(&mut self, view: View<'m>) {
        self.checker.get_or_insert_with(|| Checker::new(self.cx)).check(view);
    }

    fn is_block(&self, ty: Type<'m>) -> bool {
        ty.is_struct() && self.cx.decorations.has(ty.id(), Decoration::Block)
    }

    fn variable(&mut self, inst: InstRef<'m>) {
        let Some(class) = inst.ty().storage_class() else { return };
        let mut view = View { inst, class, ty: inst.ty().pointee() };
        if matches!(class, C::Uniform | C::StorageBuffer | C::UniformConstant) && view.ty.is_array() {
            view = self.descriptor_in(view);
        }
        match class {
            C::Uniform | C::StorageBuffer | C::PushConstant | C::PhysicalStorageBuffer => self.check_layout(view),
            C::Workgroup if self.is_block(view.ty) => self.check_layout(view),
            _ if class == C::Workgroup || is_laid_out_by_driver(self.cx, class) => self.forbid_layout(view),
            _ => {}
        }
    }

    fn other(&mut self, inst: InstRef<'m>) {
        if inst.op() == op::AbortKHR {
            return self.check_layout(View { inst, class: C::Generic, ty: Type(inst.arg(0)) });
        }
        let result = inst.ty();
        if let Some(class) = result.storage_class().filter(|_| result.op() == op::TypePointer)
            && (class == C::PhysicalStorageBuffer || inst.op() == op::BufferPointerEXT)
        {
            return self.check_layout(View { inst, class, ty: result.pointee() });
        }
        let Some((pointer, ty)) = untyped_access(inst) else { return };
        let Some(class) = pointer.storage_class() else { return };
        let mut view = View { inst, class, ty };
        if ty.is_array() && self.cx.is_block(ty.element()) {
            view = self.descriptor_in(view);
        }
        if class == C::Workgroup && inst.op() == op::UntypedVariableKHR && !self.is_block(view.ty) {
            let message = format!(
                "an untyped Workgroup variable must hold a Block struct, and {} is not one",
                self.cx.name(view.ty)
            );
            return self.cx.report(error(&LAYOUT_FORBIDDEN, inst, message));
        }
        self.check_layout(view);
    }

    /// Steps into an array of descriptors.
    fn descriptor_in(&self, view: View<'m>) -> View<'m> {
        let is_stride =
            |found: &Decorated| matches!(found.kind, Decoration::ArrayStride | Decoration::ArrayStrideIdEXT);
        if let Some(stride) = self.cx.decorations.of(view.ty.id()).find(is_stride) {
            let message =
                format!("{} is an array of descriptors, so it cannot have an {}", self.cx.name(view.ty), stride.kind);
            self.cx.check_once(Err(error(&LAYOUT_FORBIDDEN, stride.applier, message).related(view.inst, "used here")));
        }
        View { ty: view.ty.element(), ..view }
    }

    fn forbid_layout(&mut self, view: View<'m>) {
        let cx = self.cx;
        let mut next = Some(view.ty);
        while let Some(ty) = next.take().or_else(|| self.pending.pop()) {
            let is_local_pointer = ty.storage_class().is_some_and(|class| is_laid_out_by_driver(cx, class));
            let has_parts = ty.is_struct() || ty.is_array() || is_local_pointer;
            let may_have_layout = has_parts
                || ty.op() == op::TypeUntypedPointerKHR
                || !ty.is_pointer() && cx.decorations.of(ty.id()).len() > 0;
            if !may_have_layout || !self.searched.insert(ty.id()) {
                continue;
            }
            if let Some(decorated) =
                cx.decorations.with_members(ty.id()).find(|found| LAYOUT_DECORATIONS.contains(&found.kind))
            {
                let (name, class, kind) = (cx.name(view.inst), view.class, decorated.kind);
                let message = format!(
                    "the {class} variable {name} cannot have an explicit layout, and {} has {kind}",
                    cx.name(ty)
                );
                cx.report(error(&LAYOUT_FORBIDDEN, view.inst, message).related(decorated.applier, "decorated here"));
                return self.pending.clear();
            }
            self.pending.extend(ty.members());
            next = has_parts.then(|| if is_local_pointer { ty.pointee() } else { ty.element() });
        }
    }
}
