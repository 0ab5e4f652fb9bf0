//! What the grammar asks of a module that uses an opcode or an enumerant: a capability, a version or an extension.

use rustc_hash::FxHashSet;

use crate::spirv::expect::one_of;
use crate::spirv::index::is_rounding;
use crate::spirv::prelude::*;

rules! {
    /// An opcode or enumerant needs its capability.
    ///
    /// Declare one of the capabilities that the message lists with `OpCapability`, or another that implies it. Only the
    /// first use that lacks them is reported.
    CAPABILITY_MISSING = "capability-missing" {
        section: "SPIR-V 2.16.1, 3.2.30",
        example: "
            ; stage: Fragment
            %slope = OpDPdxFine %float %float_1
        ",
    }

    /// An opcode or enumerant needs its capability, also where the environment is too old to have that.
    ///
    /// `spirv-val` passes over a capability that the target environment cannot declare. No driver of that age knows the
    /// instruction, though.
    CAPABILITY_UNAVAILABLE = "capability-unavailable" {
        level: Strict,
        section: "SPIR-V 2.16.1, 3.2.30",
        example: "
            ; --target-env spv1.0 --strict
            %first = OpGroupNonUniformElect %bool %uint_3
        ",
    }

    /// An opcode or enumerant needs a SPIR-V version that has it, or its extension.
    ///
    /// Capabilities are enumerants too. Declare the extension with `OpExtension`, or compile for the version that took
    /// it in. A few things were removed, such as the `BufferBlock` decoration after 1.3, and a few opcodes are
    /// reserved.
    VERSION_OR_EXTENSION = "version-or-extension" {
        section: "SPIR-V 2.22, 3",
        example: "OpCapability RayQueryKHR",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[check] };

/// With any of these, a conversion on its way to 16-bit storage may state its rounding.
const STORAGE_16_BIT: &[Capability] = &[
    Capability::StorageBuffer16BitAccess,
    Capability::UniformAndStorageBuffer16BitAccess,
    Capability::StoragePushConstant16,
    Capability::StorageInputOutput16,
    Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR,
];

struct Checker<'c, 'm> {
    cx: &'c Context<'m>,
    /// The remedies that have been asked for, each of which is asked for once.
    asked: FxHashSet<String>,
}

fn check(cx: &Context<'_>) {
    let mut checker = Checker { cx, asked: FxHashSet::default() };
    if cx.is_whole() {
        cx.firsts().for_each(|inst| checker.opcode(inst));
    } else {
        let mut seen = FxHashSet::default();
        let firsts = cx.module.insts().filter(|&inst| cx.is_sound(inst) && seen.insert(inst.op()));
        firsts.for_each(|inst| checker.opcode(inst));
    }
    for operand in cx.enum_operands().iter().filter(|operand| cx.is_sound(operand.inst)) {
        let mut check_value = |value| checker.enumerant(cx.module.inst(operand.inst), operand.kind, value);
        if operand.kind.info().is_mask {
            mask_bits(operand.value).for_each(check_value)
        } else {
            check_value(operand.value)
        }
    }
}

impl<'m> Checker<'_, 'm> {
    fn opcode(&mut self, inst: InstRef<'m>) {
        let Some(info) = opcode_info(inst.op()) else { return };
        let (cx, needs, subject) = (self.cx, &info.needs, || info.name.to_owned());
        let is_amd_ballot = (op::GroupIAddNonUniformAMD..=op::GroupSMaxNonUniformAMD).contains(&info.op);
        if !(is_amd_ballot && cx.has_extension(Extension::SPV_AMD_shader_ballot)) {
            self.capability(inst, needs.capabilities, subject);
        }
        // A capability answers for its own version, unless it is as old as Shader and the opcode is not.
        let is_vouched_for = !needs.capabilities.is_empty() && info.op != op::TerminateInvocation;
        let is_reserved = (op::ImageSparseSampleProjImplicitLod..=op::ImageSparseSampleProjDrefExplicitLod)
            .contains(&info.op)
            || (!is_vouched_for && needs.since.is_none() && needs.extensions.is_empty());
        if is_reserved {
            cx.report(error(&VERSION_OR_EXTENSION, inst, format!("{} is reserved, and no version has it", info.name)));
        } else if !is_vouched_for || needs.until.is_some_and(|last| last < cx.version) {
            self.version(inst, needs, subject);
        }
    }

    fn enumerant(&mut self, inst: InstRef<'m>, kind: EnumKind, value: u32) {
        let (cx, Some(row)) = (self.cx, kind.enumerant(value)) else { return };
        let capabilities = match kind {
            // For a capability the list is what it implies.
            _ if matches!(inst.op(), op::Capability | op::ConditionalCapabilityINTEL) => &[],
            // Compilers declare all of gl_PerVertex whatever they use of it.
            BuiltIn::KIND
                if matches!(BuiltIn(value), BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance) =>
            {
                &[]
            }
            FPRoundingMode::KIND if cx.has_any(STORAGE_16_BIT) => &[],
            _ if is_rounding(kind, value) && cx.is_vulkan() => STORAGE_16_BIT,
            GroupOperation::KIND
                if value <= GroupOperation::ExclusiveScan.0 && cx.has_extension(Extension::SPV_AMD_shader_ballot) =>
            {
                &[]
            }
            _ => row.needs.capabilities,
        };
        let subject = || format!("the {} {}", kind.info().name, row.name);
        self.capability(inst, capabilities, subject);
        self.version(inst, &row.needs, subject);
    }

    #[inline]
    fn capability(&mut self, inst: InstRef<'m>, any_of: &[Capability], subject: impl Fn() -> String) {
        if !any_of.is_empty() && !self.cx.has_any(any_of) {
            self.missing_capability(inst, any_of, subject());
        }
    }

    #[cold]
    fn missing_capability(&mut self, inst: InstRef<'m>, any_of: &[Capability], subject: String) {
        let cx = self.cx;
        let can_be_declared = |capability: &Capability| {
            Capability::KIND.enumerant(capability.0).map(|row| row.needs).is_some_and(|needs| {
                needs.since.is_some_and(|first| first <= cx.env.spirv)
                    || !needs.extensions.is_empty()
                    || !needs.capabilities.is_empty()
            })
        };
        let rule = if any_of.iter().any(can_be_declared) { &CAPABILITY_MISSING } else { &CAPABILITY_UNAVAILABLE };
        let names = one_of(any_of);
        if !self.asked.insert(names.clone()) {
            return;
        }
        let mut help = format!("add `OpCapability {}`", any_of[0]);
        let needs = Capability::KIND.enumerant(any_of[0].0).map(|row| row.needs);
        if let Some(extension) = needs.filter(|needs| !self.is_met(needs)).and_then(|needs| needs.extensions.first()) {
            help += &format!(" and `OpExtension \"{extension}\"`");
        }
        cx.report(error(rule, inst, format!("{subject} needs the capability {names}")).help(help));
    }

    #[inline]
    fn is_met(&self, needs: &Needs) -> bool {
        let (cx, extensions) = (self.cx, needs.extensions);
        needs.until.is_none_or(|last| cx.version <= last)
            && (needs.since.map_or(extensions.is_empty(), |first| first <= cx.version)
                || extensions.iter().any(|&extension| cx.has_extension(extension)))
    }

    #[inline]
    fn version(&mut self, inst: InstRef<'m>, needs: &Needs, subject: impl Fn() -> String) {
        if !self.is_met(needs) {
            self.wrong_version(inst, needs, subject());
        }
    }

    #[cold]
    fn wrong_version(&mut self, inst: InstRef<'m>, needs: &Needs, subject: String) {
        let (version, extensions) = (self.cx.version, one_of(needs.extensions));
        let removed = needs.until.filter(|&last| last < version);
        let fault = match (removed, needs.since, needs.extensions) {
            (Some(last), ..) => format!("was removed after SPIR-V {last}, and the module is {version}"),
            (_, Some(first), []) => format!("needs SPIR-V {first}, but the module is {version}"),
            (_, Some(first), _) => format!("needs the extension {extensions} before SPIR-V {first}"),
            (_, None, _) => format!("needs the extension {extensions}"),
        };
        let extension = needs.extensions.first().filter(|_| removed.is_none());
        if self.asked.insert(if extension.is_some() { extensions } else { subject.clone() }) {
            let finding = error(&VERSION_OR_EXTENSION, inst, format!("{subject} {fault}"));
            self.cx.report(match extension {
                Some(extension) => finding.help(format!("add `OpExtension \"{extension}\"`")),
                None => finding,
            });
        }
    }
}
