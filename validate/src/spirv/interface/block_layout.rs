//! The offsets and strides in memory that has an explicit layout.

use rustc_hash::FxHashMap;
use spvdx_model::spirv::layout::{
    Device, Distance, Extent, Layouts, MatrixLayout, Member, Packing, ROW_BYTES, stored_vectors,
};

use super::explicit_layout::View;
use crate::DescriptorLayout;
use crate::spirv::prelude::*;

rules! {
    /// In Vulkan, the types in buffers and push constants spell out their layout.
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

    /// An offset or an array stride is not 4294967295.
    ///
    /// That is -1 as an unsigned number, and no buffer has room for anything there. The member or the array is not
    /// checked further.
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
    /// The walk only asks whether other rules would do, and reports nothing.
    is_trial: bool,
}

impl Setting {
    fn new(packing: Packing, is_trial: bool) -> Self {
        Self { packing, matrix: MatrixLayout::default(), phase: 0, is_trial }
    }

    fn after(self, bytes: u64) -> Self {
        Self { phase: if self.packing.is_relaxed() { (self.phase + bytes) % ROW_BYTES } else { 0 }, ..self }
    }
}

pub struct Checker<'a, 'm> {
    cx: &'a Context<'m>,
    layouts: Layouts<'a, 'm>,
    verdicts: FxHashMap<(Id, Setting), bool>,
    /// Those of the current view.
    findings: Vec<Finding>,
}

fn device(cx: &Context<'_>) -> Device {
    let unknown = Device::default();
    let descriptor =
        |given: Option<DescriptorLayout>| given.map_or(unknown.buffer, |it| Extent::fixed(it.size, it.alignment));
    let handle_bytes =
        cx.settings().find(|inst| inst.op() == op::SamplerImageAddressingModeNV).map(|inst| inst.word(0) / 8);
    Device {
        pointer: unknown.pointer,
        buffer: descriptor(cx.options.buffer_descriptor_layout),
        image: descriptor(cx.options.image_descriptor_layout),
        sampler: descriptor(cx.options.sampler_descriptor_layout),
        tensor: descriptor(cx.options.tensor_descriptor_layout),
        handle: handle_bytes.map(|bytes| Extent::fixed(bytes, bytes)),
    }
}

fn packing_of(is_extended: bool, is_relaxed: bool) -> Packing {
    match (is_extended, is_relaxed) {
        (true, true) => Packing::RelaxedExtended,
        (true, false) => Packing::Extended,
        (false, true) => Packing::RelaxedBase,
        (false, false) => Packing::Base,
    }
}

impl<'a, 'm> Checker<'a, 'm> {
    pub fn new(cx: &'a Context<'m>) -> Self {
        Self {
            cx,
            layouts: Layouts::new(&cx.decorations, device(cx)),
            verdicts: FxHashMap::default(),
            findings: Vec::new(),
        }
    }

    pub fn check(&mut self, view: View<'m>) {
        let cx = self.cx;
        if cx.options.skip_block_layout || !(view.ty.is_struct() || view.ty.is_array()) {
            return;
        }
        let packing = self.packing_for(view);
        self.fits(view.ty, Setting::new(packing, false));
        if self.findings.is_empty() {
            return;
        }
        let help = self.flag_that_accepts(view, packing);
        let rules = match packing {
            Packing::Scalar => "scalar",
            Packing::Base => "std430",
            Packing::Extended => "std140",
            Packing::RelaxedBase => "relaxed std430",
            Packing::RelaxedExtended => "relaxed std140",
        };
        for finding in self.findings.drain(..) {
            let finding = finding.related(view.inst, format!("in {} memory here, under the {rules} rules", view.class));
            cx.check_once(Err(help.iter().fold(finding, Finding::help)));
        }
    }

    fn packing_for(&self, view: View<'m>) -> Packing {
        let (cx, options) = (self.cx, self.cx.options);
        let is_scalar = match view.class {
            StorageClass::Workgroup => options.workgroup_scalar_block_layout,
            _ => options.scalar_block_layout,
        };
        let is_uniform_buffer =
            view.class == StorageClass::Uniform && !cx.decorations.has(view.ty.id(), Decoration::BufferBlock);
        let is_relaxed = options.relax_block_layout || cx.env.api_version >= (1, 1);
        if is_scalar {
            Packing::Scalar
        } else {
            packing_of(is_uniform_buffer && !options.uniform_buffer_standard_layout, is_relaxed)
        }
    }

    #[cold]
    fn flag_that_accepts(&mut self, view: View<'m>, packing: Packing) -> Option<String> {
        let scalar = match view.class {
            StorageClass::Workgroup => {
                ("workgroupMemoryExplicitLayoutScalarBlockLayout", "--workgroup-scalar-block-layout")
            }
            _ => ("scalarBlockLayout", "--scalar-block-layout"),
        };
        let others = [
            (packing_of(packing.is_extended(), true), ("VK_KHR_relaxed_block_layout", "--relax-block-layout")),
            (
                packing_of(false, packing.is_relaxed()),
                ("uniformBufferStandardLayout", "--uniform-buffer-standard-layout"),
            ),
            (Packing::Scalar, scalar),
        ];
        let (_, (feature, flag)) = others.into_iter().find(|other| self.fits(view.ty, Setting::new(other.0, true)))?;
        Some(format!("this layout is valid on devices with {feature}: pass {flag} if yours have it"))
    }

    fn note(&mut self, setting: Setting, check: Check) -> bool {
        let passes = check.is_ok();
        self.findings.extend(check.err().filter(|_| !setting.is_trial));
        passes
    }

    /// Whether all is well inside a type.
    fn fits(&mut self, ty: Type<'m>, mut setting: Setting) -> bool {
        if ty.is_struct() {
            setting.matrix = MatrixLayout::default();
        } else if !ty.is_array() {
            return true;
        }
        if let Some(&verdict) = self.verdicts.get(&(ty.id(), setting)) {
            return verdict;
        }
        let verdict = !self.cx.is_sound(ty)
            || if ty.is_struct() { self.struct_fits(ty, setting) } else { self.array_fits(ty, setting) };
        self.verdicts.insert((ty.id(), setting), verdict);
        verdict
    }

    fn struct_fits(&mut self, ty: Type<'m>, setting: Setting) -> bool {
        let mut members: Vec<_> = self.layouts.members(ty).collect();
        members.sort_by_key(|member| member.offset_bytes().unwrap_or(u32::MAX));
        let (mut all_fit, mut previous) = (true, None);
        for (position, member) in members.iter().enumerate() {
            let matrices_fit = self.note(setting, self.check_matrices(ty, member, setting.packing));
            let Some(distance) = member.offset else {
                let message = format!("{} has no Offset", self.describe(ty, member));
                all_fit = self.note(setting, Err(error(&LAYOUT_MISSING, ty, message)));
                continue;
            };
            all_fit &= matrices_fit;
            self.cx.check_once(check_range(distance));
            let Some(offset) = distance.bytes.map(u64::from) else { continue };
            let extent = self.layouts.extent(member.ty, member.matrix);
            let placed = Placed { member, decoration: distance.decoration.applier, offset, extent };
            let is_in_place =
                self.note(setting, self.check_place(ty, placed, previous, members.get(position + 1), setting));
            // What is wrong inside a member is independent only of a right place, and makes its size doubtful.
            let inner = Setting { matrix: member.matrix, ..setting };
            let inside_fits =
                self.fits(member.ty, if is_in_place { inner.after(offset) } else { Setting { phase: 0, ..inner } });
            previous = (is_in_place && inside_fits && matrices_fit).then_some(placed);
            all_fit &= previous.is_some();
        }
        all_fit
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
        if let Some(previous) = previous.filter(|previous| offset < previous.end(setting.packing)) {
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

    fn array_fits(&mut self, ty: Type<'m>, setting: Setting) -> bool {
        let stride = match self.check_stride(ty, setting) {
            Ok(Some(stride)) => stride,
            Ok(None) => return true,
            Err(finding) => return self.note(setting, Err(finding)) & self.fits(ty.element(), setting),
        };
        // The elements start at the same place in a row again after at most a row's worth of them.
        let count = self.layouts.array_length(ty).unwrap_or(1).clamp(1, ROW_BYTES);
        let others = (1..count).map(|index| setting.after(index * stride)).take_while(|other| *other != setting);
        std::iter::once(setting).chain(others).all(|setting| self.fits(ty.element(), setting))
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
            stride >= size,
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
