//! The decorations that Vulkan needs on buffers, descriptors and push constants.

use rustc_hash::FxHashSet;

use super::usage::Usage;
use super::{Variable, describe_entry, without_array};
use crate::spirv::prelude::*;

rules! {
    /// In Vulkan, a buffer or a push constant is a struct that is decorated with `Block`.
    ///
    /// It may be an array of such structs. `BufferBlock` is the older way to declare a storage buffer, and goes only
    /// with the `Uniform` storage class.
    BLOCK_MISSING = "block-missing" {
        section: "Vulkan, Shader Resource Interface",
        references: ["VUID-StandaloneSpirv-PushConstant-06675", "VUID-StandaloneSpirv-Uniform-06676"],
        example: "
            ; --target-env vulkan1.3
            OpMemberDecorate %Constants 0 Offset 0
            %Constants = OpTypeStruct %uint
            %constants = OpVariable %_ptr_PushConstant_Constants PushConstant
        ",
    }

    /// In Vulkan, a resource has a `DescriptorSet` and a `Binding`.
    ///
    /// That is every `Uniform`, `UniformConstant` and `StorageBuffer` variable, used or not, but for the descriptor
    /// heaps. With `--before-hlsl-legalization`, unused ones are excused.
    BINDING_MISSING = "binding-missing" {
        section: "Vulkan, Shader Resource Interface",
        references: ["VUID-StandaloneSpirv-UniformConstant-06677"],
        example: "
            ; --target-env vulkan1.3
            OpDecorate %sampler DescriptorSet 0
            %Sampler = OpTypeSampler
            %sampler = OpVariable %_ptr_UniformConstant_Sampler UniformConstant
        ",
    }

    /// In Vulkan, an entry point uses at most one push-constant block.
    ///
    /// A module may declare several, for different entry points. The `PushConstantBanksNV` capability lifts the limit.
    PUSH_CONSTANT_REPEATED = "push-constant-repeated" {
        section: "Vulkan, Push Constant Interface",
        references: ["VUID-StandaloneSpirv-OpEntryPoint-06674"],
        example: "
            ; --target-env vulkan1.1
            OpDecorate %Constants Block
            OpMemberDecorate %Constants 0 Offset 0
            %Constants = OpTypeStruct %uint
            %first = OpVariable %_ptr_PushConstant_Constants PushConstant
            %second = OpVariable %_ptr_PushConstant_Constants PushConstant
            %one = OpLoad %Constants %first
            %other = OpLoad %Constants %second
        ",
    }

    /// In Vulkan, a descriptor heap is a `UniformConstant` variable.
    ///
    /// That goes for both `SamplerHeapEXT` and `ResourceHeapEXT`, whatever the descriptors in them describe.
    DESCRIPTOR_HEAP_CLASS = "descriptor-heap-class" {
        section: "Vulkan, Built-In Variables",
        references: ["VUID-SamplerHeapEXT-SamplerHeapEXT-11239", "VUID-ResourceHeapEXT-ResourceHeapEXT-11241"],
        example: "
            ; --target-env vulkan1.3
            OpCapability DescriptorHeapEXT
            OpExtension \"SPV_EXT_descriptor_heap\"
            OpExtension \"SPV_KHR_untyped_pointers\"
            OpDecorate %heap BuiltIn SamplerHeapEXT
            OpDecorate %Heap Block
            OpMemberDecorate %Heap 0 Offset 0
            %Heap = OpTypeStruct %uint
            %pointer = OpTypeUntypedPointerKHR Uniform
            %heap = OpUntypedVariableKHR %pointer Uniform %Heap
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[check_variables] };

/// Whether a struct has a decoration, itself or on a struct among its members.
pub fn is_or_nests(cx: &Context<'_>, ty: Type<'_>, kind: Decoration) -> bool {
    let (mut seen, mut pending, mut next) =
        (FxHashSet::default(), Vec::new(), Some(ty).filter(|&ty| ty.is_struct() && cx.holds(ty, Holds::BLOCK)));
    while let Some(ty) = next {
        if cx.decorations.has(ty.id(), kind) {
            return true;
        }
        pending.extend(ty.members().filter(|member| member.is_struct() && seen.insert(member.id())));
        next = pending.pop();
    }
    false
}

/// Which descriptor heap a variable is.
fn heap_of(cx: &Context<'_>, variable: Variable<'_>) -> Option<BuiltIn> {
    if variable.inst.op() != op::UntypedVariableKHR || !cx.has(Capability::DescriptorHeapEXT) {
        return None;
    }
    let built_in = BuiltIn(cx.decorations.find(variable.id, Decoration::BuiltIn)?.value());
    matches!(built_in, BuiltIn::SamplerHeapEXT | BuiltIn::ResourceHeapEXT).then_some(built_in)
}

fn check_variables(cx: &Context<'_>) {
    const BLOCK_CLASSES: &[StorageClass] =
        &[StorageClass::Uniform, StorageClass::StorageBuffer, StorageClass::PushConstant];
    if !cx.is_vulkan() {
        return;
    }
    let check = |variable| _ = cx.check(check_heap(cx, variable).and_then(|()| check_block(cx, variable)));
    if cx.has(Capability::DescriptorHeapEXT) {
        Variable::all(cx).for_each(check);
    } else {
        Variable::all_in(cx, BLOCK_CLASSES).for_each(check);
    }
}

fn check_heap<'m>(cx: &Context<'m>, variable: Variable<'m>) -> Check {
    let Some(heap) = heap_of(cx, variable) else { return Ok(()) };
    let vuid = if heap == BuiltIn::SamplerHeapEXT { 11239 } else { 11241 };
    let class = variable.class;
    require!(
        class == StorageClass::UniformConstant,
        DESCRIPTOR_HEAP_CLASS[vuid],
        variable.inst,
        "{heap} must be UniformConstant, not {class}"
    );
    Ok(())
}

fn check_block<'m>(cx: &Context<'m>, variable: Variable<'m>) -> Check {
    let (kinds, vuid): (&[_], _) = match variable.class {
        StorageClass::Uniform => (&[Decoration::Block, Decoration::BufferBlock], 6676),
        StorageClass::StorageBuffer | StorageClass::PushConstant => (&[Decoration::Block], 6675),
        _ => return Ok(()),
    };
    let ty = without_array(variable.data);
    let is_block = kinds.iter().any(|&kind| cx.decorations.has(ty.id(), kind))
        || kinds.iter().any(|&kind| is_or_nests(cx, ty, kind));
    let has_old_kind = variable.class == StorageClass::StorageBuffer
        && cx.decorations.may_have(Decoration::BufferBlock)
        && is_or_nests(cx, ty, Decoration::BufferBlock);
    if is_block && !has_old_kind || !ty.exists() {
        return Ok(());
    }
    let (name, class) = (cx.name(variable.id), variable.class);
    require!(
        !is_block,
        BLOCK_MISSING[vuid],
        variable.inst,
        "the {class} variable {name} cannot hold a BufferBlock struct"
    );
    let message =
        format!("the {class} variable {name} must hold a {} struct, and {} is not one", one_of(kinds), cx.name(ty));
    let finding = error(&BLOCK_MISSING, variable.inst, message).vuid(vuid);
    Err(match cx.decorations.find(ty.id(), Decoration::BufferBlock) {
        Some(old) => finding.related(old.applier, "this must be Block"),
        None if ty.is_struct() => finding.help(format!("add `OpDecorate {} Block`", cx.name(ty))),
        None => finding.help("wrap it in a struct that is decorated with Block"),
    })
}

pub fn check_bindings<'m>(cx: &Context<'m>, usage: &Usage<'m>) {
    const RESOURCES: &[StorageClass] =
        &[StorageClass::Uniform, StorageClass::UniformConstant, StorageClass::StorageBuffer];
    for variable in Variable::all_in(cx, RESOURCES) {
        if heap_of(cx, variable).is_some()
            || (cx.options.before_hlsl_legalization && !usage.is_ever_used(variable.inst))
        {
            continue;
        }
        let has = |kind| cx.decorations.has(variable.id, kind);
        let missing = match (has(Decoration::DescriptorSet), has(Decoration::Binding)) {
            (true, true) => continue,
            (true, false) => "Binding",
            (false, true) => "DescriptorSet",
            (false, false) => "DescriptorSet and no Binding",
        };
        let message = format!("the {} variable {} has no {missing}", variable.class, cx.name(variable.id));
        cx.report(error(&BINDING_MISSING, variable.inst, message));
    }
}

pub fn check_push_constants<'m>(cx: &Context<'m>, entry: &EntryPoint<'m>, usage: &Usage<'m>) {
    let is_push_constant =
        |inst: InstRef| inst.role() == Role::Variable && StorageClass(inst.word(0)) == StorageClass::PushConstant;
    let mut blocks = usage.used().iter().filter(|used| is_push_constant(used.def));
    let Some(first) = blocks.next().filter(|_| !cx.has(Capability::PushConstantBanksNV)) else { return };
    for other in blocks {
        let message = format!("{} uses a second push-constant block, {}", describe_entry(entry), cx.name(other.def));
        let finding = error(&PUSH_CONSTANT_REPEATED, other.user, message).help("merge the blocks into one struct");
        cx.report(finding.related(first.user, format!("{} is used here", cx.name(first.def))));
    }
}
