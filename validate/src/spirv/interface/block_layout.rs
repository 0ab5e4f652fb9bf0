//! The offsets and strides in memory that has an explicit layout.

use rustc_hash::FxHashSet;
use spvdx_model::spirv::layout::{Distance, Extent, Layouts, MatrixLayout, Member, Packing, ROW_BYTES, stored_vectors};

use super::explicit_layout::View;
use super::packing::{advice, device, name_of, packing_for};
use crate::spirv::prelude::*;

rules! {
    /// In Vulkan, the types in buffers, push constants and abort messages spell out their layout.
    ///
    /// Every member has an `Offset` and every array an `ArrayStride`. A member that holds matrices has a `MatrixStride`,
    /// and `RowMajor` or `ColMajor`.
    LAYOUT_MISSING = "layout-missing" {
        section: "SPIR-V 2.18.1; Vulkan, Offset and Stride Assignment",
        example: "
            ; --target-env vulkan1.3
            OpDecorate %Constants Block
            %Constants = OpTypeStruct %uint
            %constants = OpVariable %_ptr_PushConstant_Constants PushConstant
        ",
    }

    /// In Vulkan, offsets and strides are multiples of their type's alignment.
    ///
    /// A scalar is aligned to its size, a vector of two components to twice that, and a longer one to four times. An
    /// aggregate is aligned as its parts are; in a uniform buffer that is rounded up to 16 bytes. From Vulkan 1.1 on,
    /// a vector member need only be aligned as its components are, if it crosses no more 16-byte boundaries than it
    /// must. Device features relax these rules, and each has a flag, such as `--scalar-block-layout`.
    LAYOUT_ALIGNMENT = "layout-alignment" {
        section: "Vulkan, Offset and Stride Assignment",
        example: "
            ; --target-env vulkan1.3
            OpDecorate %Constants Block
            OpMemberDecorate %Constants 0 Offset 8
            %Constants = OpTypeStruct %v3float
            %constants = OpVariable %_ptr_PushConstant_Constants PushConstant
        ",
    }

    /// In Vulkan, members, elements and a matrix's vectors do not overlap.
    ///
    /// Unless the layout is scalar, the padding that rounds an array or a struct up to its alignment holds nothing
    /// either. A runtime array reaches to the end of the buffer, so it has the highest offset.
    LAYOUT_OVERLAP = "layout-overlap" {
        section: "SPIR-V 2.18.1; Vulkan, Offset and Stride Assignment",
        references: ["VUID-StandaloneSpirv-OpTypeRuntimeArray-04680"],
        example: "
            ; --target-env vulkan1.3
            OpDecorate %Constants Block
            OpMemberDecorate %Constants 0 Offset 0
            OpMemberDecorate %Constants 1 Offset 4
            %Constants = OpTypeStruct %v2float %float
            %constants = OpVariable %_ptr_PushConstant_Constants PushConstant
        ",
    }

    /// An offset or an array stride is not 4294967295, and nothing follows a member or an element of 4 GiB.
    ///
    /// No buffer has room for anything there. `spirv-val` takes that number for an unknown one, and works out sizes in
    /// 32 bits, which wrap around.
    LAYOUT_OUT_OF_RANGE = "layout-out-of-range" {
        level: Strict,
        section: "Vulkan, Offset and Stride Assignment",
        example: "
            ; --target-env vulkan1.3
            OpDecorate %Constants Block
            OpMemberDecorate %Constants 0 Offset 4294967295
            %Constants = OpTypeStruct %uint
            %constants = OpVariable %_ptr_PushConstant_Constants PushConstant
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

/// Everything around a type that its layout depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Setting {
    packing: Packing,
    matrix: MatrixLayout,
    /// Where in a row it starts. Only the relaxed rules care.
    phase: u64,
}

impl Setting {
    fn after(self, bytes: u64) -> Self {
        Self { phase: if self.packing.is_relaxed() { (self.phase + bytes) % ROW_BYTES } else { 0 }, ..self }
    }
}

/// How many broken blocks get advice. Each costs further walks over its types.
const ADVISED_BLOCKS: usize = 32;

/// A walk over the structs and arrays in a type, which keeps its own stack.
#[derive(Default)]
struct Walk<'m> {
    seen: FxHashSet<(Id, Setting)>,
    pending: Vec<(Type<'m>, Setting)>,
    findings: Vec<Finding>,
}

impl<'m> Walk<'m> {
    fn visit(&mut self, ty: Type<'m>, setting: Setting) {
        let setting = Setting { matrix: setting.matrix.within(ty), ..setting };
        if (ty.is_struct() || ty.is_array()) && self.seen.insert((ty.id(), setting)) {
            self.pending.push((ty, setting));
        }
    }

    fn note(&mut self, check: Check) -> bool {
        check.map_err(|finding| self.findings.push(finding)).is_ok()
    }
}

pub struct Checker<'a, 'm> {
    rules: Rules<'a, 'm>,
    walk: Walk<'m>,
    broken_blocks: usize,
}

impl<'a, 'm> Checker<'a, 'm> {
    pub fn new(cx: &'a Context<'m>) -> Self {
        let rules = Rules { cx, layouts: Layouts::new(&cx.decorations, device(cx)) };
        Self { rules, walk: Walk::default(), broken_blocks: 0 }
    }

    pub fn check(&mut self, view: View<'m>) {
        let cx = self.rules.cx;
        if cx.options.skip_block_layout {
            return;
        }
        let packing = packing_for(cx, view);
        if self.rules.accept(&mut self.walk, view.ty, packing) {
            return;
        }
        self.broken_blocks += 1;
        let accepts =
            |other| self.broken_blocks <= ADVISED_BLOCKS && self.rules.accept(&mut Walk::default(), view.ty, other);
        let help = advice(view.class, packing, accepts);
        for finding in self.walk.findings.drain(..) {
            let memory =
                if view.inst.op() == op::AbortKHR { "the message".into() } else { format!("{} memory", view.class) };
            let note = format!("in {memory} here, under the {} rules", name_of(packing));
            cx.check_once(Err(help.iter().fold(finding.related(view.inst, note), Finding::help)));
        }
    }
}

struct Rules<'a, 'm> {
    cx: &'a Context<'m>,
    layouts: Layouts<'a, 'm>,
}

impl<'m> Rules<'_, 'm> {
    /// Whether nothing is wrong in those parts of a type that the walk has not seen yet.
    fn accept(&self, walk: &mut Walk<'m>, outermost: Type<'m>, packing: Packing) -> bool {
        walk.visit(outermost, Setting { packing, matrix: MatrixLayout::default(), phase: 0 });
        while let Some((ty, setting)) = walk.pending.pop() {
            match ty.op() {
                _ if !self.cx.is_sound(ty) => {}
                op::TypeStruct => self.walk_struct(walk, ty, setting),
                _ => self.walk_array(walk, ty, setting),
            }
        }
        walk.findings.is_empty()
    }

    fn walk_struct(&self, walk: &mut Walk<'m>, ty: Type<'m>, setting: Setting) {
        let mut members: Vec<_> = self.layouts.members(ty).collect();
        members.sort_by_key(|member| member.offset_bytes().unwrap_or(u32::MAX));
        let mut previous = None;
        for (position, member) in members.iter().enumerate() {
            let matrices_fit = walk.note(self.check_matrices(ty, member, setting.packing));
            let Some(distance) = member.offset else {
                walk.findings.push(error(&LAYOUT_MISSING, ty, format!("{} has no Offset", self.describe(ty, member))));
                continue;
            };
            self.cx.check_once(check_range(distance));
            let Some(offset) = distance.bytes.map(u64::from) else { continue };
            let extent = self.layouts.extent(member.ty, member.matrix);
            let placed = Placed { member, decoration: distance.decoration.applier, offset, extent };
            let is_in_place = walk.note(self.check_place(ty, placed, previous, members.get(position + 1), setting));
            // A wrong offset says nothing about what is inside the member, nor a wrong stride about what follows it.
            let inner = Setting { matrix: member.matrix, ..setting };
            walk.visit(member.ty, if is_in_place { inner.after(offset) } else { Setting { phase: 0, ..inner } });
            let stride_fits = || !member.ty.is_array() || self.check_stride(member.ty, inner).is_ok();
            previous = (is_in_place && matrices_fit && stride_fits()).then_some(placed);
        }
    }

    #[cold]
    fn describe(&self, ty: Type<'m>, member: &Member<'m>) -> String {
        format!("member {} of {} (a {})", member.index, self.cx.name(ty), self.cx.name(member.ty))
    }

    fn check_place(
        &self,
        ty: Type<'m>,
        placed: Placed<'_, 'm>,
        previous: Option<Placed<'_, 'm>>,
        next: Option<&Member<'m>>,
        setting: Setting,
    ) -> Check {
        let Placed { member, decoration, offset, extent } = placed;
        let (name, alignment) = (|| self.describe(ty, member), extent.alignment(setting.packing));
        if let Some(next) = next.filter(|next| member.ty.op() == op::TypeRuntimeArray && next.offset.is_some()) {
            let message =
                format!("{} is a runtime array at offset {offset}, and member {} lies after it", name(), next.index);
            return Err(error(&LAYOUT_OVERLAP, decoration, message));
        }
        require!(
            offset % alignment == 0,
            LAYOUT_ALIGNMENT,
            decoration,
            "{} is at offset {offset}, which is no multiple of {alignment}",
            name()
        );
        if let Some(previous) =
            previous.filter(|previous| offset < self.wrapped(previous.end(setting.packing), decoration))
        {
            let padding = if offset < previous.end(Packing::Scalar) { "" } else { "the padding of " };
            let (index, end) = (previous.member.index, previous.end(setting.packing));
            let message =
                format!("{} is at offset {offset}, inside {padding}member {index}, which reaches to {end}", name());
            return Err(error(&LAYOUT_OVERLAP, decoration, message)
                .vuid(0)
                .related(previous.decoration, "the other member"));
        }
        let phase = setting.after(offset).phase;
        require!(
            !member.ty.is_vector() || phase == 0 || extent.size <= ROW_BYTES - phase,
            LAYOUT_ALIGNMENT,
            decoration,
            "{} starts {phase} bytes into a {ROW_BYTES}-byte row, and crosses into the next",
            name()
        );
        Ok(())
    }

    /// The low 32 bits of where something ends, which is all that `spirv-val` compares the next offset with.
    fn wrapped(&self, end: u64, next: InstRef<'m>) -> u64 {
        if u32::try_from(end).is_err() {
            let message = format!("this cannot place anything after what reaches to byte {end}");
            self.cx.check_once(Err(error(&LAYOUT_OUT_OF_RANGE, next, message)));
        }
        end & u64::from(u32::MAX)
    }

    fn check_matrices(&self, ty: Type<'m>, member: &Member<'m>, packing: Packing) -> Check {
        let matrix = member.ty.without_arrays();
        if !matrix.is_matrix() {
            return Ok(());
        }
        let (name, stride) = (|| self.describe(ty, member), u64::from(member.matrix.stride));
        require!(member.has_major_order, LAYOUT_MISSING, ty, "{} is neither RowMajor nor ColMajor", name());
        require!(stride != 0, LAYOUT_MISSING, ty, "{} needs a MatrixStride above 0", name());
        if member.offset_bytes().is_none() {
            return Ok(());
        }
        let place = || {
            self.cx
                .decorations
                .find_member(ty.id(), member.index, Decoration::MatrixStride)
                .map_or(ty.0, |found| found.applier)
        };
        let alignment = self.layouts.extent(matrix, member.matrix).alignment(packing);
        require!(
            stride % alignment == 0,
            LAYOUT_ALIGNMENT,
            place(),
            "{} has a MatrixStride of {stride}, which is no multiple of {alignment}",
            name()
        );
        let size = stored_vectors(matrix, member.matrix).1.saturating_mul((matrix.width() / 8).into());
        let vector = if member.matrix.is_row_major { "row" } else { "column" };
        require!(
            stride >= size,
            LAYOUT_OVERLAP[0],
            place(),
            "{} has a MatrixStride of {stride}, and a {vector} takes {size} bytes",
            name()
        );
        Ok(())
    }

    fn walk_array(&self, walk: &mut Walk<'m>, ty: Type<'m>, setting: Setting) {
        let (stride, count) = match self.check_stride(ty, setting) {
            Ok(None) => return,
            // After a row's worth of elements, they start at the same places in a row again.
            Ok(Some(stride)) => (stride, self.layouts.array_length(ty).unwrap_or(1).clamp(1, ROW_BYTES)),
            Err(finding) => {
                walk.findings.push(finding);
                (0, 1)
            }
        };
        let others = (1..count).map(|index| setting.after(index * stride)).take_while(|other| *other != setting);
        std::iter::once(setting).chain(others).for_each(|setting| walk.visit(ty.element(), setting));
    }

    /// Gives the stride, where it is known.
    fn check_stride(&self, ty: Type<'m>, setting: Setting) -> Check<Option<u64>> {
        let name = || self.cx.name(ty);
        let Some(distance) = self.layouts.array_stride(ty) else {
            return Err(error(&LAYOUT_MISSING, ty, format!("{} has no ArrayStride", name())));
        };
        let Some(stride) = distance.bytes.map(u64::from) else {
            self.cx.check_once(check_range(distance));
            return Ok(None);
        };
        let (place, alignment) =
            (distance.decoration.applier, self.layouts.extent(ty, setting.matrix).alignment(setting.packing));
        require!(stride != 0, LAYOUT_OVERLAP[0], place, "{} has a stride of 0", name());
        require!(
            stride % alignment == 0,
            LAYOUT_ALIGNMENT,
            place,
            "{} has a stride of {stride}, which is no multiple of {alignment}",
            name()
        );
        let size = self.layouts.extent(ty.element(), setting.matrix).size;
        require!(
            stride >= self.wrapped(size, place),
            LAYOUT_OVERLAP[0],
            place,
            "{} has a stride of {stride}, and an element takes {size} bytes",
            name()
        );
        Ok(Some(stride))
    }
}

/// A member whose offset is known.
#[derive(Clone, Copy)]
struct Placed<'a, 'm> {
    member: &'a Member<'m>,
    decoration: InstRef<'m>,
    offset: u64,
    extent: Extent,
}

impl Placed<'_, '_> {
    /// The lowest offset of the next member.
    fn end(self, packing: Packing) -> u64 {
        let end = self.offset.saturating_add(self.extent.size);
        let is_padded = packing != Packing::Scalar && matches!(self.member.ty.op(), op::TypeArray | op::TypeStruct);
        if is_padded { end.checked_next_multiple_of(self.extent.alignment(packing)).unwrap_or(end) } else { end }
    }
}

fn check_range(distance: Distance<'_>) -> Check {
    let Decorated { kind, applier, .. } = distance.decoration;
    let is_literal = matches!(kind, Decoration::Offset | Decoration::ArrayStride);
    require!(
        !is_literal || distance.bytes.is_some(),
        LAYOUT_OUT_OF_RANGE,
        applier,
        "an {kind} of {} is beyond any buffer",
        u32::MAX
    );
    Ok(())
}
