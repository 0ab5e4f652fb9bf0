//! `OpExtInstImport` and `OpExtInst`: the extended instruction sets.

mod clspv;
mod debug_info;
mod debug_operands;
mod glsl;
mod graph_debug_info;
mod math;
mod opencl;
mod signature;
mod source_positions;

use crate::spirv::prelude::*;

rules! {
    /// An extended instruction set must be available to the module.
    ///
    /// Before SPIR-V 1.6, a `NonSemantic.` set needs `SPV_KHR_non_semantic_info`. `NonSemantic.Graph.DebugInfo` needs
    /// `SPV_ARM_graph`.
    EXT_IMPORT_EXTENSION = "ext-import-extension" {
        section: "SPV_KHR_non_semantic_info",
        example: "
            ; Version: 1.5
            %printf = OpExtInstImport \"NonSemantic.DebugPrintf\"
        ",
    }

    /// A set whose name ends in a version is imported at a version that exists, and that has the instructions used.
    ///
    /// Those sets are `NonSemantic.Shader.DebugInfo`, which starts at 100, and `NonSemantic.Graph.DebugInfo`,
    /// `NonSemantic.ClspvReflection` and `Arm.ExperimentalMLOperations`, which start at 1.
    EXT_IMPORT_VERSION = "ext-import-version" {
        section: "The set's own specification",
        example: "%debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.99\"",
    }

    /// Debug and reflection instructions have the result type `void`.
    ///
    /// They give no value. Their result is only a name by which others of their set refer to them.
    EXT_INST_NOT_VOID = "ext-inst-not-void" {
        section: "The set's own specification",
        example: "
            %debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"
            %end = OpExtInst %uint %debug DebugNoLine
        ",
    }

    /// The format of a `DebugPrintf` is an `OpString`.
    ///
    /// The validation layer reads it from the module, so it cannot be a value that the shader computes.
    DEBUG_PRINTF_FORMAT = "debug-printf-format" {
        section: "NonSemantic.DebugPrintf",
        example: "
            %printf = OpExtInstImport \"NonSemantic.DebugPrintf\"
            %print = OpExtInst %void %printf DebugPrintf %uint_1
        ",
    }
}

pub static TOPICS: &[&Topic] =
    &[&TOPIC, &math::TOPIC, &debug_info::TOPIC, &source_positions::TOPIC, &graph_debug_info::TOPIC, &clspv::TOPIC];

static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[(On::Ops(&[op::ExtInstImport]), check_import), (On::Ops(EXT_INST_OPS), check_instruction)],
    whole_module: &[],
};

const EXT_INST_OPS: &[Op] = &[op::ExtInst, op::ExtInstWithForwardRefsKHR];

/// The operands before an extended instruction's own: its set and its number.
const LEADING_OPERANDS: usize = 2;

/// An extended instruction that its set's grammar knows. Its operands count from after its number.
#[derive(Clone, Copy)]
struct ExtInst<'m> {
    inst: InstRef<'m>,
    set: ExtSet,
    info: &'static ExtInstInfo,
}

impl<'m> ExtInst<'m> {
    fn new(inst: InstRef<'m>) -> Option<Self> {
        ext_inst_of(inst).map(|(set, info)| Self { inst, set, info })
    }

    /// The sound instructions of some sets. Without an import of one, the module is not searched.
    fn all_of(cx: &Context<'m>, sets: &'static [ExtSet]) -> impl Iterator<Item = Self> {
        let is_imported = EXT_INST_OPS.iter().any(|&op| cx.has_op(op))
            && cx.settings().any(|inst| ExtSet::imported_by(inst).is_some_and(|set| sets.contains(&set)));
        let insts = cx.module.insts().take(if is_imported { cx.module.len() } else { 0 });
        insts.filter_map(Self::new).filter(|ext| sets.contains(&ext.set) && cx.is_sound(ext.inst))
    }

    fn number(self) -> u32 {
        self.info.number
    }

    fn name(self) -> &'static str {
        self.info.name
    }

    fn count(self) -> usize {
        self.inst.operand_count().saturating_sub(LEADING_OPERANDS)
    }

    fn word(self, index: usize) -> u32 {
        self.inst.word(LEADING_OPERANDS + index)
    }

    fn arg(self, index: usize) -> InstRef<'m> {
        self.inst.arg(LEADING_OPERANDS + index)
    }

    /// The specification's name for an operand. The last may repeat.
    fn operand_name(self, index: usize) -> &'static str {
        self.info.operands.get(index).or(self.info.operands.last()).map_or("operand", |spec| spec.name)
    }

    /// The version at which its set is imported, or 0.
    fn version(self) -> u32 {
        version_of(self.inst.arg(0), self.set).unwrap_or(0)
    }

    fn require_version(self, since: u32) -> Check {
        let version = self.version();
        if version >= since || version == 0 {
            return Ok(());
        }
        let message = format!("{} needs version {since} of its set, not {version}", self.name());
        Err(error(&EXT_IMPORT_VERSION, self.inst, message).related(self.inst.arg(0), "imported here"))
    }
}

fn version_of(import: InstRef<'_>, set: ExtSet) -> Option<u32> {
    let mut digits = spvdx_model::unpack_string(import.operands()).skip(set.info().import.len());
    digits.try_fold(0u32, |value, digit| value.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?))
}

fn is_uint_constant(inst: InstRef<'_>) -> bool {
    inst.op() == op::Constant && inst.ty().is_int_of(32) && inst.ty().is_unsigned()
}

fn check_import<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    require!(
        !is_non_semantic(inst) || cx.version >= Version::V1_6 || cx.has_extension(Extension::SPV_KHR_non_semantic_info),
        EXT_IMPORT_EXTENSION,
        inst,
        "in SPIR-V {}, a non-semantic set needs `OpExtension \"SPV_KHR_non_semantic_info\"`",
        cx.version
    );
    let Some(set) = ExtSet::imported_by(inst) else { return Ok(()) };
    let is_used = || cx.uses_of(inst).any(|used| EXT_INST_OPS.contains(&cx.module.inst(used.user).op()));
    let (first, last) = match set {
        ExtSet::ShaderDebugInfo => (100, None),
        ExtSet::GraphDebugInfo | ExtSet::ArmMlOperations => (1, Some(1)),
        ExtSet::ClspvReflection if is_used() => (1, Some(clspv::LATEST_VERSION)),
        _ => return Ok(()),
    };
    if !version_of(inst, set).is_some_and(|version| version >= first && last.is_none_or(|last| version <= last)) {
        let versions = last.map_or_else(|| format!("from {first} on"), |last| format!("from {first} to {last}"));
        let message = format!("\"{}\" must be followed by a version {versions}", set.info().import);
        return Err(error(&EXT_IMPORT_VERSION, inst, message));
    }
    require!(
        set != ExtSet::GraphDebugInfo || cx.has_extension(Extension::SPV_ARM_graph),
        EXT_IMPORT_EXTENSION,
        inst,
        "debug information for graphs needs `OpExtension \"SPV_ARM_graph\"`"
    );
    Ok(())
}

fn check_instruction<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let Some(set) = ExtSet::imported_by(inst.arg(0)) else { return Ok(()) };
    if matches!(
        set,
        ExtSet::OpenClDebugInfo
            | ExtSet::ShaderDebugInfo
            | ExtSet::GraphDebugInfo
            | ExtSet::ClspvReflection
            | ExtSet::DebugPrintf
    ) {
        require!(
            inst.ty().is_void(),
            EXT_INST_NOT_VOID,
            inst,
            "the result type must be void, not {}",
            cx.name(inst.ty())
        );
    }
    let Some(info) = set.instruction(inst.word(1)) else { return Ok(()) };
    let ext = ExtInst { inst, set, info };
    match set {
        ExtSet::Glsl | ExtSet::OpenCl => math::check(cx, ext),
        ExtSet::OpenClDebugInfo | ExtSet::ShaderDebugInfo => debug_info::check(cx, ext),
        ExtSet::ClspvReflection => clspv::check(cx, ext),
        ExtSet::DebugPrintf => check_format(cx, ext),
        _ => Ok(()),
    }
}

fn check_format<'m>(cx: &Context<'m>, ext: ExtInst<'m>) -> Check {
    require!(ext.count() != 0, DEBUG_PRINTF_FORMAT, ext.inst, "DebugPrintf has no format");
    let format = ext.arg(0);
    require!(
        format.op() == op::String,
        DEBUG_PRINTF_FORMAT,
        ext.inst,
        "the format must be an OpString, not the {} {}",
        format.op(),
        cx.name(format)
    );
    Ok(())
}
