//! Pointers, casts and atomic instructions.

use rustc_hash::FxHashMap;
use spvdx_model::llvm::at;

use crate::dxil::code::operations::check_atomic_width;
use crate::dxil::module::types::check_type;
use crate::dxil::prelude::*;

rules! {
    /// A `getelementptr` with constant indices stays inside what its pointer points to.
    ///
    /// An index that is known only once loops are unrolled counts as a constant.
    OUT_OF_BOUNDS = "dxil-out-of-bounds" {
        section: "DXIL, Memory accesses",
        references: ["Instr.InBoundsAccess"],
        example: "
            %array = alloca [4 x float]
            %past = getelementptr [4 x float], [4 x float]* %array, i32 0, i32 4
        ",
    }

    /// A `bitcast` keeps the size of what a pointer points to, and involves no struct and no minimum precision.
    ///
    /// Libraries may cast pointers to structs. A value of minimum precision has no fixed bits: 16-bit casts need
    /// native 16-bit types.
    BITCAST = "dxil-bitcast" {
        section: "DXIL, Memory accesses",
        references: ["Instr.PtrBitCast", "Instr.StructBitCast", "Instr.MinPrecisonBitCast"],
        example: "
            ; flags: 32
            %memory = alloca float
            %wider = bitcast float* %memory to double*
            %wrapped = bitcast float* %memory to { float }*
            %bits = bitcast half 1.0 to i16
        ",
    }

    /// An `addrspacecast` goes to or from the generic address space, 4.
    ///
    /// The other spaces are separate memories.
    ADDRESS_SPACE_CAST = "dxil-address-space-cast" {
        section: "DXIL, Memory accesses",
        references: ["Instr.NoGenericPtrAddrSpaceCast"],
        example: "
            %memory = alloca float
            %device = addrspacecast float* %memory to float addrspace(1)*
        ",
    }

    /// Each pointer to groupshared memory comes from one variable, through `getelementptr` and `bitcast` alone.
    ///
    /// Choose between indices or between loaded values, not between pointers.
    GROUP_SHARED_POINTER = "dxil-group-shared-pointer" {
        section: "DXIL, Memory accesses",
        references: ["Instr.FailToResloveTGSMPointer"],
        example: "
            @one = addrspace(3) global float undef
            @other = addrspace(3) global float undef
            %either = select i1 true, float addrspace(3)* @one, float addrspace(3)* @other
        ",
    }

    /// `atomicrmw` and `cmpxchg` change groupshared memory or a node's record, and never a constant.
    ///
    /// No other thread sees any other memory that a pointer reaches. Resources have operations of their own.
    ATOMIC_MEMORY = "dxil-atomic-memory" {
        section: "DXIL, Memory accesses",
        references: ["Instr.AtomicOpNonGroupsharedOrRecord", "Instr.AtomicConst"],
        example: "
            @count = internal constant i32 0
            %before = atomicrmw add i32* @count, i32 1 seq_cst
        ",
    }
}

/// What has been worked out about pointers, so that long chains and large structs are read once.
#[derive(Default)]
pub struct Pointers<'m> {
    origins: FxHashMap<Id, Value<'m>>,
    member_offsets: FxHashMap<Id, Vec<u64>>,
}

impl<'m> Pointers<'m> {
    /// The value that a chain of `getelementptr` and `bitcast` starts from.
    fn origin(&mut self, mut pointer: Value<'m>) -> Value<'m> {
        let mut chain = Vec::new();
        while let (op::GetElementPtr | op::BitCast, first_operand) = pointer.operation() {
            // The provisional entry ends a chain that runs in a circle.
            if let Some(known) = self.origins.insert(pointer.result(), pointer) {
                chain.push(pointer.result());
                pointer = known;
                break;
            }
            chain.push(pointer.result());
            pointer = pointer.operand(first_operand);
        }
        self.origins.extend(chain.into_iter().map(|step| (step, pointer)));
        pointer
    }

    /// The bytes that a `getelementptr` adds, if its indices are constants.
    fn offset(&mut self, cx: &Context<'m>, step: Value<'m>, mut ty: Type<'m>) -> Option<u64> {
        let mut indices = step.ids_from(at::GetElementPtr::indices).map(|id| Value(cx.module.def(id)).signed_int());
        let mut offset = cx.sizes.size(ty).wrapping_mul(indices.next()??.cast_unsigned());
        for index in indices {
            let index = index?.cast_unsigned();
            let member = ty.member(index)?;
            offset = offset.wrapping_add(if ty.is_struct() {
                let offsets = self.member_offsets.entry(ty.result()).or_insert_with(|| cx.sizes.offsets(ty).collect());
                *offsets.get(index as usize)?
            } else {
                cx.sizes.size(member).wrapping_mul(index)
            });
            ty = member;
        }
        Some(offset)
    }
}

pub fn check<'m>(cx: &Context<'m>, pointers: &mut Pointers<'m>, inst: Value<'m>) {
    match inst.op() {
        op::Alloca => _ = check_type(cx, Type(inst.arg(at::Alloca::allocated_type)), inst.handle()),
        op::Load => _ = check_type(cx, inst.ty(), inst.handle()),
        op::Store => _ = check_type(cx, inst.operand(at::Store::value).ty(), inst.handle()),
        op::GetElementPtr => check_element_pointer(cx, pointers, inst),
        op::BitCast => check_bitcast(cx, inst),
        op::AddrSpaceCast => {
            let [from, to] = [inst.operand(at::AddrSpaceCast::value), inst].map(address_space);
            let is_generic = [from, to].contains(&AddressSpace::Generic);
            ensure!(cx, is_generic, ADDRESS_SPACE_CAST, inst, "address space {from} cannot be cast to {to}");
        }
        op::AtomicRmw | op::CmpXchg => check_atomic(cx, pointers, inst),
        _ => {}
    }
    if address_space(inst) == AddressSpace::GroupShared {
        let origin = pointers.origin(inst);
        let what = origin.op();
        ensure!(cx, what == op::Global, GROUP_SHARED_POINTER, inst, "a groupshared pointer cannot come from a {what}");
    }
}

fn address_space(pointer: Value<'_>) -> AddressSpace {
    AddressSpace(pointer.ty().address_space().unwrap_or(0))
}

fn check_element_pointer<'m>(cx: &Context<'m>, pointers: &mut Pointers<'m>, step: Value<'m>) {
    if let (Some(whole), Some(part)) = (step.operand(at::GetElementPtr::pointer).ty().pointee(), step.ty().pointee())
        && check_type(cx, part, step.handle())
        && let Some(offset) = pointers.offset(cx, step, whole)
    {
        // Pointers have 32 bits.
        let (end, size) = (offset.wrapping_add(cx.sizes.size(part)) as u32, cx.sizes.size(whole) as u32);
        let start = offset.cast_signed();
        ensure!(cx, end <= size, OUT_OF_BOUNDS, step, "the {part} at byte {start} is outside the {size} of {whole}");
    }
}

fn check_bitcast(cx: &Context<'_>, cast: Value<'_>) {
    let (source, target) = (cast.operand(at::BitCast::value).ty(), cast.ty());
    let is_byte_pointer = target.address_space() == Some(0) && target.pointee().and_then(Type::int_bits) == Some(8);
    if is_byte_pointer && cx.shader_model_at_least(6) {
        return;
    }
    let contents = [source, target].map(|ty| ty.pointee().unwrap_or(ty));
    let elements = contents.map(|ty| without_arrays(ty).0);
    let is_narrow = |ty: &Type<'_>| cx.sizes.stored_size(*ty) < size_of::<u32>() as u64;
    let (reference, reason) = if source.is_pointer() && cx.sizes.size(contents[0]) != cx.sizes.size(contents[1]) {
        ("Instr.PtrBitCast", "they point to different sizes")
    } else if !cx.program.is_library() && elements.iter().any(|ty| ty.is_struct()) {
        ("Instr.StructBitCast", "only a library may cast structs")
    } else if cx.program.uses_min_precision() && elements.iter().any(is_narrow) {
        ("Instr.MinPrecisonBitCast", "a value of minimum precision has no fixed bits")
    } else {
        return;
    };
    cx.report(error(&BITCAST, cast, format!("{source} cannot be cast to {target}: {reason}")).cite(reference));
}

fn check_atomic<'m>(cx: &Context<'m>, pointers: &mut Pointers<'m>, atomic: Value<'m>) {
    let pointer = atomic.operand(at::AtomicRmw::pointer);
    check_atomic_width(cx, atomic, atomic.operand(at::AtomicRmw::value).ty());
    let space = address_space(pointer);
    ensure!(
        cx,
        matches!(space, AddressSpace::GroupShared | AddressSpace::NodeRecord),
        ATOMIC_MEMORY["Instr.AtomicOpNonGroupsharedOrRecord"],
        atomic,
        "{} needs groupshared memory or a node's record, not address space {space}",
        atomic.op()
    );
    if let Some(global) = pointers.origin(pointer).as_symbol().filter(|global| global.is_constant()) {
        let finding = error(&ATOMIC_MEMORY, atomic, format!("{} changes the constant {}", atomic.op(), name(global)));
        cx.report(finding.cite("Instr.AtomicConst").related(global, "declared here"));
    }
}
