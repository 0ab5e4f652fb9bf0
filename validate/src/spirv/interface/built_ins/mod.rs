//! Built-in variables: how they are declared, listed and used.

mod declared;
mod shape;
mod table;
mod used;

use super::describe_target;
use crate::spirv::prelude::*;
use table::{Aspect, Row};
pub use used::check_uses;

rules! {
    /// In Vulkan, a built-in is used only in the stages that have it.
    ///
    /// Use counts, also in a called function; declaring and listing it does not. HLSL's semantics map to different
    /// built-ins by stage: `SV_Position` is `Position` out of a vertex shader, and `FragCoord` into a pixel shader.
    BUILT_IN_STAGE = "built-in-stage" {
        section: "Vulkan, Built-In Variables",
        references_from: || table::references(Aspect::Stage),
        example: "
            ; --target-env vulkan1.3
            OpDecorate %coord BuiltIn FragCoord
            %coord = OpVariable %_ptr_Input_v4float Input
            %value = OpLoad %v4float %coord
        ",
    }

    /// In Vulkan, a built-in is an `Input` or an `Output`, as its stage has it.
    ///
    /// Some are outputs of one stage and inputs of the next. A struct with built-in members can have no pointer type
    /// of another storage class, so it cannot be copied to a local variable.
    BUILT_IN_CLASS = "built-in-class" {
        section: "Vulkan, Built-In Variables",
        references_from: || table::references(Aspect::Class),
        example: "
            ; --target-env vulkan1.3
            ; stage: Fragment
            OpDecorate %coord BuiltIn FragCoord
            %coord = OpVariable %_ptr_Output_v4float Output
        ",
    }

    /// In Vulkan, a built-in has the type that the specification gives it.
    ///
    /// Integers may have either signedness. Tessellation, geometry and mesh shaders have an array of the per-vertex
    /// built-ins, or of a block of them, and mesh shaders the same for the per-primitive ones.
    BUILT_IN_TYPE = "built-in-type" {
        section: "Vulkan, Built-In Variables",
        references_from: || table::references(Aspect::Type),
        example: "
            ; --target-env vulkan1.3
            OpDecorate %id BuiltIn GlobalInvocationId
            %id = OpVariable %_ptr_Input_v2uint Input
        ",
    }

    /// In Vulkan, some built-ins need an execution mode or a capability.
    ///
    /// `FragDepth` needs `DepthReplacing`, and a mesh's indices the mode for their primitive. `Layer` and
    /// `ViewportIndex` before the geometry stage, and `PrimitiveId` in a fragment shader, need a capability.
    BUILT_IN_SETTING = "built-in-setting" {
        section: "Vulkan, Built-In Variables",
        references_from: || table::references(Aspect::Setting),
        example: "
            ; --target-env vulkan1.3
            ; stage: Fragment
            OpDecorate %depth BuiltIn FragDepth
            %depth = OpVariable %_ptr_Output_float Output
            OpStore %depth %float_1
        ",
    }

    /// In Vulkan, some built-ins are declared in a particular way.
    ///
    /// `WorkgroupSize` is a constant. The tessellation levels are `Patch`, and a mesh's per-primitive outputs
    /// `PerPrimitiveEXT`. The subgroup built-ins and the descriptor heaps are not members. A mesh shader has one
    /// `CullPrimitiveEXT`. `VertexId` is not declared at all: Vulkan has `VertexIndex`.
    BUILT_IN_DECLARATION = "built-in-declaration" {
        section: "Vulkan, Built-In Variables",
        references_from: || table::references(Aspect::Declaration),
        example: "
            ; --target-env vulkan1.3
            ; stage: Vertex
            OpDecorate %vertex BuiltIn VertexId
            %vertex = OpVariable %_ptr_Input_int Input
        ",
    }

    /// In Vulkan, a mesh shader's per-primitive built-ins have an element for each primitive.
    ///
    /// The length of the array, or of the array of blocks, is the number that `OutputPrimitivesEXT` gives.
    BUILT_IN_LENGTH = "built-in-length" {
        section: "Vulkan, Built-In Variables",
        references_from: || table::references(Aspect::Length),
        example: "
            ; --target-env vulkan1.3
            ; stage: MeshEXT
            OpDecorate %indices BuiltIn PrimitiveTriangleIndicesEXT
            %Indices = OpTypeArray %v3uint %uint_2
            %indices = OpVariable %_ptr_Output_Indices Output
            %first = OpAccessChain %_ptr_Output_v3uint %indices %uint_0
        ",
    }

    /// In Vulkan, a built-in has no `Location` and no `Component`.
    ///
    /// Those are for the variables that the shader defines itself.
    BUILT_IN_LOCATION = "built-in-location" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-Location-04915"],
        example: "
            ; --target-env vulkan1.3
            ; stage: Vertex
            OpDecorate %position BuiltIn Position
            OpDecorate %position Location 0
            %position = OpVariable %_ptr_Output_v4float Output
        ",
    }

    /// In Vulkan, an entry point has each built-in once among its inputs, and once among its outputs.
    ///
    /// Members of a block count, so a shader cannot have both `gl_PerVertex` and a `Position` variable of its own.
    BUILT_IN_DUPLICATE = "built-in-duplicate" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-OpEntryPoint-09658", "VUID-StandaloneSpirv-OpEntryPoint-09659"],
        example: "
            ; --target-env vulkan1.3
            OpDecorate %first BuiltIn GlobalInvocationId
            OpDecorate %second BuiltIn GlobalInvocationId
            %first = OpVariable %_ptr_Input_v3uint Input
            %second = OpVariable %_ptr_Input_v3uint Input
        ",
    }

    /// A struct of built-ins is a `Block`, and an entry point has one such input and one such output at most.
    ///
    /// Merge the members of several into one struct, or make them variables of their own.
    BUILT_IN_BLOCK = "built-in-block" {
        section: "SPIR-V 2.16.1",
        references: ["VUID-StandaloneSpirv-Location-04919"],
        example: "
            ; stage: Vertex
            OpMemberDecorate %PerVertex 0 BuiltIn Position
            %PerVertex = OpTypeStruct %v4float
            %vertex = OpVariable %_ptr_Output_PerVertex Output
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[],
    whole_module: &[declared::check_declarations, declared::check_interfaces],
};

/// One `BuiltIn` decoration that has a row in the table.
#[derive(Clone, Copy)]
struct Site<'m> {
    decorated: Decorated<'m>,
    row: &'static Row,
    /// The variable, the constant or the struct.
    target: InstRef<'m>,
    ty: Type<'m>,
}

impl<'m> Site<'m> {
    fn new(cx: &Context<'m>, decorated: Decorated<'m>) -> Option<Self> {
        if decorated.kind != Decoration::BuiltIn || !cx.is_sound(decorated.inst) {
            return None;
        }
        let (row, target) = (table::find(BuiltIn(decorated.value()))?, cx.def(decorated.target));
        let ty = match (decorated.member, target.role()) {
            (Some(index), _) => {
                Some(Type(target).part(index as usize)).filter(|ty| Type(target).is_struct() && ty.exists())?
            }
            (None, Role::Constant) => target.ty(),
            (None, Role::Variable) => target.ty().pointee(),
            _ => return None,
        };
        cx.is_sound(target).then_some(Self { decorated, row, target, ty })
    }

    /// The built-ins that a variable or a constant is, or that a struct has as members.
    fn all_of(cx: &Context<'m>, id: Id) -> impl Iterator<Item = Self> {
        cx.decorations.with_members(id).filter_map(|decorated| Self::new(cx, decorated))
    }

    /// `the built-in Position (member 0 of %gl_PerVertex)`.
    #[cold]
    fn describe(self, cx: &Context<'_>) -> String {
        format!("the built-in {} ({})", self.row.built_in, describe_target(cx, self.decorated))
    }

    fn require_type(self, cx: &Context<'m>, holds: bool) -> Check {
        let (shape, vuid) = (self.row.shape, self.row.type_vuid);
        require!(
            holds,
            BUILT_IN_TYPE[vuid],
            self.target,
            "{} must be {shape}, not a {}",
            self.describe(cx),
            cx.name(self.ty)
        );
        Ok(())
    }
}

/// The struct of built-ins that a pointer type leads to, through any arrays.
fn block_behind<'m>(cx: &Context<'m>, pointer: Type<'m>) -> Option<Type<'m>> {
    Some(pointer.pointee().without_arrays()).filter(|&ty| cx.contents().get(ty).has_built_in_member)
}
