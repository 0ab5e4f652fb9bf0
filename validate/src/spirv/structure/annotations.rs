//! The annotation instructions' own operands, decoration groups, and decorations that repeat or exclude each other.

use Decoration as D;
use rustc_hash::FxHashSet;
use spvdx_model::Sieve;
use spvdx_model::spirv::takes_string;

use super::operand_kinds::is_non_semantic_inst;
use crate::spirv::prelude::*;

rules! {
    /// An instruction about a member must name a struct type and one of its members.
    ///
    /// Members count from 0. The target is the `OpTypeStruct` itself, not a variable or a pointer.
    MEMBER_INDEX = "member-index" {
        section: "SPIR-V 3.3.2, 3.3.3",
        example: "
            OpMemberName %pair 2 \"third\"
            %pair = OpTypeStruct %uint %uint
        ",
    }

    /// A decoration whose parameters are ids needs the instruction for that, and no other decoration may use it.
    ///
    /// That is `OpDecorateId`, or `OpMemberDecorateIdEXT` for `OffsetIdEXT`. The parameters are defined before the
    /// target.
    DECORATION_FORM = "decoration-form" {
        section: "SPIR-V 3.3.3",
        example: "
            OpDecorateId %sum RelaxedPrecision
            %sum = OpIAdd %uint %uint_1 %uint_1
        ",
    }

    /// A decoration group is only named, decorated and applied.
    ///
    /// `OpGroupDecorate` and `OpGroupMemberDecorate` take an `OpDecorationGroup` first. A group is not applied to
    /// another group, nor twice to one target by one instruction.
    DECORATION_GROUP = "decoration-group" {
        section: "SPIR-V 3.3.3",
        example: "
            %group = OpDecorationGroup
            OpGroupDecorate %group %group
        ",
    }

    /// An id or a member has each decoration at most once.
    ///
    /// Only `FuncParamAttr` and `UserSemantic` may repeat. A compiler that decorates a shared type each time that it is
    /// used is the usual cause.
    DECORATION_DUPLICATE = "decoration-duplicate" {
        section: "SPIR-V 2.16.1",
        example: "
            OpDecorate %sum RelaxedPrecision
            OpDecorate %sum RelaxedPrecision
            %sum = OpIAdd %uint %uint_1 %uint_1
        ",
    }

    /// Some decorations exclude each other.
    ///
    /// They are `Block` and `BufferBlock`, `Restrict` and `Aliased`, `RestrictPointer` and `AliasedPointer`, `RowMajor`
    /// and `ColMajor`, `Offset` and `OffsetIdEXT`, and `FPFastMathMode` and `NoContraction`.
    DECORATION_CONFLICT = "decoration-conflict" {
        section: "SPIR-V 2.16.1; SPV_KHR_float_controls2",
        example: "
            OpMemberDecorate %frame 0 RowMajor
            OpMemberDecorate %frame 0 ColMajor
            %frame = OpTypeStruct %mat4v4float
        ",
    }

    /// Only a decoration that takes a string is applied by `OpDecorateString` or `OpMemberDecorateString`, to an existing member.
    ///
    /// `spirv-val` passes over any other, and so does spvdx: it does not count.
    DECORATION_STRING_FORM = "decoration-string-form" {
        level: Strict,
        section: "SPIR-V 3.3.3",
        example: "
            ; --strict
            OpDecorateString %sum RelaxedPrecision
            %sum = OpIAdd %uint %uint_1 %uint_1
        ",
    }

    /// A group's decorations come before its `OpDecorationGroup`.
    ///
    /// One that comes after an instruction that applies the group is not applied by it.
    DECORATION_GROUP_ORDER = "decoration-group-order" {
        level: Strict,
        section: "SPIR-V 3.3.3",
        example: "
            ; --strict
            %group = OpDecorationGroup
            OpGroupDecorate %group %sum
            OpDecorate %group RelaxedPrecision
            %sum = OpIAdd %uint %uint_1 %uint_1
        ",
    }

    /// A decoration must not repeat, or meet one that it excludes, by any route.
    ///
    /// `spirv-val` compares only what `OpDecorate` and `OpMemberDecorate` apply. The specification counts groups,
    /// `OpDecorateId` and `OpDecorateString` too.
    DECORATION_DUPLICATE_INDIRECT = "decoration-duplicate-indirect" {
        level: Strict,
        section: "SPIR-V 2.16.1",
        example: "
            ; --strict
            OpDecorate %group RelaxedPrecision
            %group = OpDecorationGroup
            OpGroupDecorate %group %sum
            OpDecorate %sum RelaxedPrecision
            %sum = OpIAdd %uint %uint_1 %uint_1
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::MemberDecorate, op::MemberDecorateIdEXT]), |cx, inst| check_member(cx, inst, 0)),
        (On::Ops(&[op::Decorate, op::DecorateId, op::MemberDecorateIdEXT]), check_form),
        (On::Ops(&[op::DecorateString, op::MemberDecorateString]), check_string_form),
        (On::Ops(&[op::DecorationGroup]), check_group_uses),
        (On::Ops(&[op::GroupDecorate, op::GroupMemberDecorate]), check_group_application),
    ],
    whole_module: &[check_repeats],
};

const EXCLUSIVE: &[(Decoration, Decoration)] = &[
    (D::Block, D::BufferBlock),
    (D::Restrict, D::Aliased),
    (D::RestrictPointer, D::AliasedPointer),
    (D::RowMajor, D::ColMajor),
    (D::Offset, D::OffsetIdEXT),
    (D::FPFastMathMode, D::NoContraction),
];

/// Checks the struct at operand `index`, and the member's number that follows it.
pub fn check_member<'m>(cx: &Context<'m>, inst: InstRef<'m>, index: usize) -> Check {
    let (target, member) = (inst.arg(index), inst.word(index + 1));
    let message = if target.op() != op::TypeStruct {
        format!("{} needs a struct type, but {} is an {}", inst.op(), cx.name(target), target.op())
    } else if member as usize >= target.operand_count() {
        format!("{} has no member {member}: it has {}, counted from 0", cx.name(target), target.operand_count())
    } else {
        return Ok(());
    };
    Err(error(&MEMBER_INDEX, inst, message).related(target, "defined here"))
}

fn takes_ids(kind: Decoration) -> bool {
    let first = Decoration::KIND.enumerant(kind.0).and_then(|row| row.parameters.first());
    // This one is older than its extension's use of OpDecorateId, and producers write it both ways.
    first.is_some_and(|parameter| parameter.kind.is_id()) && kind != D::ConditionalINTEL
}

fn check_form<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let at = if inst.op() == op::MemberDecorateIdEXT { 2 } else { 1 };
    let (target, kind) = (inst.arg(0), Decoration(inst.word(at)));
    match inst.op() {
        op::Decorate => {
            require!(!takes_ids(kind), DECORATION_FORM, inst, "{kind} takes an id, so it needs OpDecorateId");
            return Ok(());
        }
        op::DecorateId => {
            require!(takes_ids(kind), DECORATION_FORM, inst, "{kind} takes no id, so it needs OpDecorate");
        }
        _ => {
            require!(
                kind == D::OffsetIdEXT,
                DECORATION_FORM,
                inst,
                "{} is only for OffsetIdEXT, not {kind}",
                inst.op()
            );
        }
    }
    match inst.ids_from(at + 1).map(|id| cx.def(id)).find(|parameter| parameter.handle() >= target.handle()) {
        Some(late) if target.op() != op::DecorationGroup => {
            let message =
                format!("the parameter {} must be defined before the target {}", cx.name(late), cx.name(target));
            Err(error(&DECORATION_FORM, inst, message).related(late, "defined here"))
        }
        _ => Ok(()),
    }
}

fn check_string_form<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let is_member = inst.op() == op::MemberDecorateString;
    let kind = Decoration(inst.word(1 + usize::from(is_member)));
    require!(
        takes_string(kind),
        DECORATION_STRING_FORM,
        inst,
        "{kind} takes no string, so {} does not apply it",
        inst.op()
    );
    let (target, member) = (inst.arg(0), inst.word(1));
    require!(
        !is_member || target.op() == op::TypeStruct && (member as usize) < target.operand_count(),
        DECORATION_STRING_FORM,
        inst,
        "{} has no member {member}",
        cx.name(target)
    );
    Ok(())
}

fn check_group_uses<'m>(cx: &Context<'m>, group: InstRef<'m>) -> Check {
    for user in cx.uses_of(group).map(|used| cx.module.inst(used.user)).filter(|&user| cx.is_sound(user)) {
        let is_allowed = matches!(user.op(), op::Name | op::Decorate | op::GroupDecorate | op::GroupMemberDecorate);
        if !is_allowed && !is_non_semantic_inst(user) {
            let message = format!("{} cannot use the decoration group {}", user.op(), cx.name(group));
            cx.report(error(&DECORATION_GROUP, user, message));
        } else if user.op() == op::Decorate && user.handle() > group.handle() {
            let message = format!("this decoration comes after the group {}", cx.name(group));
            cx.report(error(&DECORATION_GROUP_ORDER, user, message).related(group, "the group"));
        }
    }
    Ok(())
}

fn check_group_application<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let group = inst.arg(0);
    require!(group.op() == op::DecorationGroup, DECORATION_GROUP, inst, "{} is not a decoration group", cx.name(group));
    if inst.op() == op::GroupMemberDecorate {
        return (1..inst.operand_count()).step_by(2).try_for_each(|index| check_member(cx, inst, index));
    }
    let mut seen = FxHashSet::default();
    for target in inst.ids_from(1) {
        let is_group = cx.def(target).op() == op::DecorationGroup;
        require!(!is_group, DECORATION_GROUP, inst, "the target {} is itself a decoration group", cx.name(target));
        require!(seen.insert(target), DECORATION_GROUP, inst, "the target {} is listed twice", cx.name(target));
    }
    Ok(())
}

fn is_direct(decorated: Decorated<'_>) -> bool {
    matches!(decorated.applier.op(), op::Decorate | op::MemberDecorate | op::MemberDecorateIdEXT)
}

fn check_repeats(cx: &Context<'_>) {
    for own in cx.decorations.by_target().filter(|own| own.len() > 1 && may_clash(own.clone())) {
        check_repeats_on_target(cx, own);
    }
}

fn may_clash<'m>(own: impl Iterator<Item = Decorated<'m>>) -> bool {
    let mut kinds = Sieve::default();
    for Decorated { kind, .. } in own {
        if kinds.may_hold(kind.0) {
            return true;
        }
        kinds.insert(kind.0);
    }
    EXCLUSIVE.iter().any(|(one, other)| kinds.may_hold(one.0) && kinds.may_hold(other.0))
}

#[inline(never)]
fn check_repeats_on_target<'m>(cx: &Context<'m>, own: impl Iterator<Item = Decorated<'m>>) {
    // One decoration of each kind: a direct one, if there is one.
    let mut kinds: Vec<Decorated> = Vec::new();
    for next in own.filter(|next| cx.is_sound(next.inst)) {
        for &earlier in &kinds {
            cx.check(check_pair(cx, earlier, next));
        }
        match kinds.iter_mut().find(|earlier| earlier.kind == next.kind) {
            Some(earlier) if !is_direct(*earlier) => *earlier = next,
            Some(_) => {}
            None => kinds.push(next),
        }
    }
}

#[inline]
fn check_pair<'m>(cx: &Context<'m>, earlier: Decorated<'m>, next: Decorated<'m>) -> Check {
    let (first, second) = (earlier.kind, next.kind);
    let is_repeat = first == second && !matches!(first, D::UserSemantic | D::FuncParamAttr);
    if !is_repeat && !EXCLUSIVE.iter().any(|&pair| pair == (first, second) || pair == (second, first)) {
        return Ok(());
    }
    let is_fast_math = !is_repeat && matches!(second, D::FPFastMathMode | D::NoContraction);
    let rule = match is_direct(next) && (is_direct(earlier) || is_fast_math) {
        true if is_repeat => &DECORATION_DUPLICATE,
        true => &DECORATION_CONFLICT,
        false => &DECORATION_DUPLICATE_INDIRECT,
    };
    let target = match next.member {
        Some(member) => format!("member {member} of {}", cx.name(next.target)),
        None => cx.name(next.target),
    };
    let what = if is_repeat { format!("{first} twice") } else { format!("both {first} and {second}") };
    Err(error(rule, next.applier, format!("{target} is decorated with {what}"))
        .related(earlier.applier, format!("{first} is first applied here"))
        .help("remove one of the two"))
}
