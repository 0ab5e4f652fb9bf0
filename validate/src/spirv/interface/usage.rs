//! Which variables and built-ins each entry point uses, for the rules that depend on that.

use super::{built_ins, listed, resources};
use crate::spirv::index::Use;
use crate::spirv::prelude::*;

pub static TOPIC: Topic = Topic { rules: &[], instructions: &[], whole_module: &[check_entry_points] };

/// Something outside the functions, and an instruction in them that leads to it.
#[derive(Clone, Copy)]
pub struct Used<'m> {
    pub def: InstRef<'m>,
    pub user: InstRef<'m>,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    /// It is a global variable or a built-in, or leads to one.
    matters: bool,
    /// One more than the index of the last entry point that uses it.
    used_by: u32,
    /// The same, for the last that lists it.
    listed_by: u32,
}

pub struct Usage<'m> {
    /// For each instruction before the first function.
    marks: Vec<Mark>,
    /// Whether a type matters, so that result types have to be looked at.
    types_matter: bool,
    stamp: u32,
    used: Vec<Used<'m>>,
}

impl<'m> Usage<'m> {
    fn new(cx: &Context<'m>) -> Self {
        let end = cx.functions.all().first().map_or(Inst(cx.module.len() as u32), |function| function.insts.start);
        let mut usage = Self {
            marks: vec![Mark::default(); end.index()],
            types_matter: false,
            stamp: 0,
            used: Vec::with_capacity(cx.variables().len()),
        };
        let built_ins = cx
            .decorations
            .of_kind(Decoration::BuiltIn)
            .filter(|_| cx.is_vulkan())
            .map(|decorated| cx.def(decorated.target));
        let mut first = end;
        for inst in cx.variables().take_while(|inst| inst.handle() < end).chain(built_ins) {
            if let Some(mark) = usage.marks.get_mut(inst.handle().index()) {
                mark.matters = true;
                first = first.min(inst.handle());
                usage.types_matter |= inst.role() == Role::Type;
            }
        }
        let uses =
            &cx.global_uses()[cx.global_uses().iter().rposition(|used| used.user < first).map_or(0, |last| last + 1)..];
        for used in uses {
            if usage.matters(used.def) {
                usage.marks[used.user.index()].matters = true;
                usage.types_matter |= cx.module.inst(used.user).role() == Role::Type;
            }
        }
        if usage.types_matter {
            usage.spread_through_types(cx.module.range(first..end), uses);
        }
        usage
    }

    /// What has a type that matters matters too, and so do its users.
    #[inline(never)]
    fn spread_through_types(&mut self, insts: impl Iterator<Item = InstRef<'m>>, uses: &[Use]) {
        let mut uses = uses.iter().peekable();
        for inst in insts {
            let mut matters = self.matters(inst.handle()) || self.matters(inst.type_def().handle());
            while let Some(used) = uses.next_if(|used| used.user == inst.handle()) {
                matters |= self.matters(used.def);
            }
            self.marks[inst.handle().index()].matters = matters;
        }
    }

    #[inline]
    fn matters(&self, inst: Inst) -> bool {
        self.marks.get(inst.index()).is_some_and(|mark| mark.matters)
    }

    #[inline]
    fn note(&mut self, cx: &Context<'m>, def: Inst, user: Inst) {
        if self.marks.get(def.index()).is_some_and(|mark| mark.matters && mark.used_by != self.stamp) {
            self.add(cx, def, user);
        }
    }

    #[inline(never)]
    fn add(&mut self, cx: &Context<'m>, def: Inst, user: Inst) {
        self.marks[def.index()].used_by = self.stamp;
        self.used.push(Used { def: cx.module.inst(def), user: cx.module.inst(user) });
    }

    fn move_to(&mut self, cx: &Context<'m>, entry_index: usize) {
        self.stamp = entry_index as u32 + 1;
        self.used.clear();
        for id in cx.entry_points[entry_index].interface() {
            if let Some(mark) = self.marks.get_mut(cx.module.definition(id).index()) {
                mark.listed_by = self.stamp;
            }
        }
        for function in cx.functions_reached(entry_index) {
            cx.far_uses_in(function).iter().for_each(|used| self.note(cx, used.def, used.user));
            if self.types_matter {
                cx.module
                    .range(function.insts.clone())
                    .for_each(|inst| self.note(cx, inst.type_def().handle(), inst.handle()));
            }
        }
        let mut next = 0;
        while let Some(&Used { def, user }) = self.used.get(next) {
            self.note(cx, def.type_def().handle(), user.handle());
            // A variable with only its class has no ids.
            if def.op() != op::Variable || def.operand_count() > 1 {
                def.for_each_id(|_, id| self.note(cx, cx.def(id).handle(), user.handle()));
            }
            next += 1;
        }
    }

    /// What the current entry point uses.
    pub fn used(&self) -> &[Used<'m>] {
        &self.used
    }

    /// Whether the current entry point lists a global variable.
    pub fn is_listed(&self, inst: InstRef<'_>) -> bool {
        self.marks.get(inst.handle().index()).is_some_and(|mark| mark.listed_by == self.stamp)
    }

    /// Whether any entry point so far uses a global variable.
    pub fn is_ever_used(&self, inst: InstRef<'_>) -> bool {
        self.marks.get(inst.handle().index()).is_some_and(|mark| mark.used_by != 0)
    }
}

fn check_entry_points(cx: &Context<'_>) {
    if cx.variables().len() == 0 && !cx.decorations.may_have(Decoration::BuiltIn) {
        return;
    }
    let mut usage = Usage::new(cx);
    for (index, entry) in cx.entry_points.iter().enumerate().filter(|(_, entry)| cx.is_sound(entry.inst)) {
        usage.move_to(cx, index);
        listed::check_used_are_listed(cx, entry, &usage);
        if cx.is_vulkan() {
            resources::check_push_constants(cx, entry, &usage);
            built_ins::check_uses(cx, entry, &usage);
        }
    }
    if cx.is_vulkan() {
        resources::check_bindings(cx, &usage);
    }
}
