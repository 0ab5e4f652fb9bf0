//! That the debug information on instructions agrees with the function that they are in.

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::llvm::{Call, DebugLocation, Metadata, Value, at, dwarf, op};
use spvdx_model::{Id, InstRef, Role};

use super::DXC_RULE;
use super::context::Context;
use super::debug_info::{Identified, has_flag, is_local_scope, is_type, piece};
use crate::{Check, require};

rules! {
    /// An instruction's debug location must lie in its own function.
    ///
    /// The scope is a subprogram or a block in one. Code that was inlined keeps its scope and says in `inlinedAt` where
    /// it was called, and that chain ends in the function that now holds it.
    DEBUG_LOCATION = "llvm-debug-location" {
        section: "LLVM, Source Level Debugging",
        references: [DXC_RULE],
        example: r#"
            %sum = add i32 1, 2, !dbg !0
            !0 = !DILocation(line: 3, scope: !1)
            !1 = !DIFile(filename: "shader.hlsl", directory: "")
        "#,
    }

    /// `llvm.dbg.declare` and `llvm.dbg.value` must describe a variable of the function that they are located in.
    ///
    /// They take a value, a `DILocalVariable` and a `DIExpression`, and have a debug location. A `DW_OP_bit_piece`
    /// names a part of the variable: neither all of it nor anything outside it. The same holds for debug records
    /// and `DW_OP_LLVM_fragment`, and there one argument of a function is one variable.
    DEBUG_VARIABLE = "llvm-debug-variable" {
        section: "LLVM, Source Level Debugging",
        references: [DXC_RULE],
        example: r#"
            declare void @llvm.dbg.value(metadata, i64, metadata, metadata)
            call void @llvm.dbg.value(metadata i32 1, i64 0, metadata !0, metadata !1)
            !0 = !DILocalVariable(tag: DW_TAG_auto_variable, name: "count", scope: !2)
            !1 = !DIExpression()
            !2 = !DISubprogram(name: "main")
        "#,
    }
}

/// Follows links between nodes to their end. It remembers the way, so that no chain is walked twice.
#[derive(Default)]
struct Chains<'m>(FxHashMap<Id, Metadata<'m>>);

impl<'m> Chains<'m> {
    /// A chain that loops ends in null.
    fn end(&mut self, mut node: Metadata<'m>, next: impl Fn(Metadata<'m>) -> Option<Metadata<'m>>) -> Metadata<'m> {
        let (null, mut way) = (Metadata(node.module().def(Id::NONE)), Vec::new());
        while let Some(following) = next(node) {
            if let Some(&known) = self.0.get(&node.result()) {
                node = known;
                break;
            }
            self.0.insert(node.result(), null);
            way.push(node.result());
            node = following;
        }
        self.0.extend(way.into_iter().map(|id| (id, node)));
        node
    }
}

struct Checker<'a, 'm> {
    context: &'a Context<'m>,
    identified: Option<&'a Identified<'m>>,
    chains: Chains<'m>,
    /// The variable of each argument of the function being checked.
    arguments: FxHashMap<u32, Metadata<'m>>,
}

pub(super) fn check<'m>(context: &Context<'m>, nodes: &[Metadata<'m>], identified: Option<&Identified<'m>>) {
    let described: FxHashSet<Id> = nodes.iter().filter_map(|&node| described_function(node)).collect();
    let mut checker = Checker { context, identified, chains: Chains::default(), arguments: FxHashMap::default() };
    for function in context.functions.all() {
        let owner = Some(Value(context.module.def(function.id)));
        let owner = owner.filter(|it| {
            if context.is_current { it.attachment("dbg").is_some() } else { described.contains(&function.id) }
        });
        checker.arguments.clear();
        for inst in context.module.range(function.insts.clone()) {
            let location =
                Value(inst).location().map_or(Ok(()), |location| checker.check_location(inst, location, owner));
            context.check_debug(location.and_then(|()| match Value(inst).as_call() {
                _ if Value(inst).is_debug_record() => checker.check_record(Value(inst)),
                Some(call) if matches!(call.callee_name(), b"llvm.dbg.declare" | b"llvm.dbg.value") => {
                    checker.check_call(call)
                }
                _ => Ok(()),
            }));
        }
    }
}

fn described_function(node: Metadata<'_>) -> Option<Id> {
    let function = (node.op() == op::DISubprogram).then(|| Metadata(node.arg(at::DISubprogram::function)))?;
    function.value().map(|function| function.result())
}

impl<'m> Checker<'_, 'm> {
    fn node(&self, id: Id) -> Metadata<'m> {
        Metadata(self.context.module.def(id))
    }

    fn subprogram(&mut self, scope: Metadata<'m>) -> Option<Metadata<'m>> {
        let outer = |block: Metadata<'m>| {
            matches!(block.op(), op::DILexicalBlock | op::DILexicalBlockFile).then(|| block.field("scope"))
        };
        Some(self.chains.end(scope, outer)).filter(|end| end.op() == op::DISubprogram)
    }

    /// `owner` is the instruction's function, if a subprogram says that it describes that.
    fn check_location(&mut self, inst: InstRef<'m>, location: DebugLocation, owner: Option<Value<'m>>) -> Check {
        let (scope, call_site) = (self.node(location.scope), self.node(location.inlined_at));
        require!(
            is_local_scope(scope),
            DEBUG_LOCATION,
            inst,
            "the scope of a debug location must be a subprogram or a lexical block"
        );
        require!(
            call_site.is_null() || call_site.op() == op::DILocation,
            DEBUG_LOCATION,
            inst,
            "`inlinedAt` must be a DILocation"
        );
        let Some(owner) = owner else { return Ok(()) };
        let caller = |site: Metadata<'m>| {
            (site.op() == op::DILocation).then(|| site.field("inlinedAt")).filter(|next| !next.is_null())
        };
        let outermost = if call_site.is_null() { scope } else { self.chains.end(call_site, caller).field("scope") };
        let Some(subprogram) = self.subprogram(outermost) else { return Ok(()) };
        if self.context.is_current {
            let is_reported = || !self.context.is_first(subprogram.result(), owner.result());
            require!(
                owner.attachment("dbg") == Some(subprogram) || is_reported(),
                DEBUG_LOCATION,
                inst,
                "the debug location of this instruction is in another function"
            );
            return Ok(());
        }
        if described_function(subprogram) == Some(owner.result())
            || !self.context.is_first(subprogram.result(), owner.result())
        {
            return Ok(());
        }
        let name = ["linkageName", "name"]
            .into_iter()
            .find_map(|field| subprogram.field(field).bytes().filter(|name| !name.is_empty()));
        require!(
            name == Some(owner.name()),
            DEBUG_LOCATION,
            inst,
            "the debug location of this instruction is in another function"
        );
        Ok(())
    }

    fn check_record(&mut self, record: Value<'m>) -> Check {
        let (inst, node) = (record.0, |index| Metadata(record.arg(index)));
        if record.op() == op::DebugLabel {
            require!(
                node(at::DebugLabel::label).op() == op::DILabel,
                DEBUG_VARIABLE,
                inst,
                "this must be given a DILabel"
            );
            return self.check_subprogram(inst, node(at::DebugLabel::label));
        }
        let (value, variable) = (node(at::DebugVariable::value), node(at::DebugVariable::variable));
        let is_address = record.op() == op::DebugVariable && record.word(at::DebugVariable::is_address) != 0;
        let is_value = match value.role() {
            Role::Metadata => value.op() == op::DIArgList || value.is_tuple() && value.elements().len() == 0,
            _ => !is_address || !value.exists() || Value(*value).ty().is_pointer() || Value(*value).ty().is_int(),
        };
        self.check_variable(inst, is_value, variable, node(at::DebugVariable::expression))?;
        let argument = variable.word(at::DILocalVariable::arg);
        if argument != 0 && record.location().is_some_and(|location| location.inlined_at.is_none()) {
            let first = *self.arguments.entry(argument).or_insert(variable);
            require!(
                first.operands() == variable.operands(),
                DEBUG_VARIABLE,
                inst,
                "another variable is argument {argument} too"
            );
        }
        Ok(())
    }

    fn check_call(&mut self, call: Call<'m>) -> Check {
        let (inst, mut arguments) = (call.0, call.arguments().map(|argument| Metadata(argument.0)));
        let (Some(value), Some(expression), Some(variable)) =
            (arguments.next(), arguments.next_back(), arguments.next_back())
        else {
            return Ok(());
        };
        let is_value = value.value().is_some() || value.is_tuple() && value.elements().len() == 0;
        self.check_variable(inst, is_value, variable, expression)
    }

    fn check_subprogram(&mut self, inst: InstRef<'m>, variable: Metadata<'m>) -> Check {
        let location = Value(inst).location();
        require!(location.is_some(), DEBUG_VARIABLE, inst, "the description of a variable needs a debug location");
        let located = location.and_then(|location| self.subprogram(self.node(location.scope)));
        let is_same = located.zip(self.subprogram(variable.field("scope"))).is_none_or(|(one, other)| one == other);
        require!(is_same, DEBUG_VARIABLE, inst, "the variable belongs to another subprogram than this debug location");
        Ok(())
    }

    fn check_variable(
        &mut self,
        inst: InstRef<'m>,
        is_value: bool,
        variable: Metadata<'m>,
        expression: Metadata<'m>,
    ) -> Check {
        let is_right = is_value && variable.op() == op::DILocalVariable && expression.op() == op::DIExpression;
        require!(is_right, DEBUG_VARIABLE, inst, "this must be given a value, a DILocalVariable and a DIExpression");
        self.check_subprogram(inst, variable)?;

        // LLVM 3.7 takes an expression for a piece only if it is nothing else.
        let is_piece = self.context.is_current || expression.wide(at::DIExpression::elements) == dwarf::OP_BIT_PIECE;
        let (true, Ok(Some((offset, size))), Some(whole)) = (is_piece, piece(expression), self.size(variable)) else {
            return Ok(());
        };
        let is_part = size < whole && offset.checked_add(size).is_some_and(|end| end <= whole);
        require!(
            is_part,
            DEBUG_VARIABLE,
            inst,
            "{size} bits at offset {offset} are not a proper part of a variable of {whole} bits"
        );
        Ok(())
    }

    /// In bits, if it is known and the variable is one that the source declares.
    fn size(&mut self, variable: Metadata<'m>) -> Option<u64> {
        let identified = self.identified;
        if has_flag(variable, "DIFlagArtificial") || identified.is_none() && !self.context.is_current {
            return None;
        }
        let size = |ty: Metadata<'_>| {
            ty.position_of("size").map(|index| ty.wide(index)).filter(|&size| size != 0 && is_type(ty))
        };
        let underlying = |ty: Metadata<'m>| match ty.bytes() {
            Some(name) => identified?.get(name).copied(),
            None => (ty.op() == op::DIDerivedType && size(ty).is_none()).then(|| ty.field("baseType")),
        };
        size(self.chains.end(variable.field("type"), underlying))
    }
}
