//! The shader flags that a module declares.

use crate::dxil::prelude::*;

rules! {
    /// The shader flags name exactly the optional features that the code uses.
    ///
    /// Direct3D compares them with the device's capabilities. They are tag 0 in the properties of the first entry
    /// point. Which uses count depends on the validator version that the module declares.
    FLAGS = "dxil-flags" {
        section: "DXIL, Shader Flags",
        references: ["Meta.FlagsUsage"],
        example: "
            ; flags: 0
            %lanes = call i32 @dx.op.waveGetLaneCount(i32 112)
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, check };

fn check(cx: &Context<'_>) {
    let (program, mut used) = (&cx.program, cx.requirements.flags.derived());
    let declared = program.flags.derived();
    // These validators set the flag for subobjects too, which a module in a container no longer has.
    let may_have_subobjects = program.validator_at_least(5) && !program.validator_at_least(8);
    used.add(ShaderFlags::RAYTRACING_TIER_1_1, may_have_subobjects && declared.has(ShaderFlags::RAYTRACING_TIER_1_1));
    if declared == used {
        return;
    }
    let differences = [
        ("the module uses, but the flags do not declare", used.without(declared)),
        ("the flags declare, but the module does not use", declared.without(used)),
    ];
    let clauses = differences.iter().filter(|(_, flags)| flags.0 != 0);
    let clauses =
        clauses.map(|(text, flags)| format!("{text}: {}", flags.descriptions().collect::<Vec<_>>().join(", ")));
    let place = program.only_entry_point().map_or(program.root_node, |entry| entry.properties_node);
    let right = program.flags.without(declared) | used;
    let finding = error(&FLAGS, place, clauses.collect::<Vec<_>>().join("; "));
    cx.report(finding.help(format!("change the flags from {} to {}", program.flags.0, right.0)));
}
