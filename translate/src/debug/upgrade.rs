//! Gives the nodes of LLVM 3.7, as DXC writes them, their current shapes.

use rustc_hash::FxHashMap;
use spvdx_model::llvm::{Kind, Metadata, Value, at, dwarf, for_each_operand, named_metadata, op, wide};
use spvdx_model::spirv::SourceLanguage;
use spvdx_model::{Id, InstRef};

use super::expression::Expression;
use super::table::LANGUAGES;
use super::{Copier, node, text};
use crate::hub::Emitter;

/// The fields that may name a composite by its identifier.
const TYPE_REFERENCES: [&str; 8] =
    ["scope", "baseType", "type", "containingType", "vtableHolder", "entity", "extraData", "elements"];

pub struct Upgrade<'m> {
    /// That of every subprogram: DXC makes one.
    unit: Metadata<'m>,
    /// The node that names each function and global.
    descriptions: FxHashMap<Id, Metadata<'m>>,
    composites: FxHashMap<&'m [u8], Metadata<'m>>,
    /// By the name of the file.
    texts: FxHashMap<&'m [u8], &'m [u8]>,
}

impl<'m> Upgrade<'m> {
    pub fn new(unit: Metadata<'m>) -> Self {
        let (mut descriptions, mut composites) = (FxHashMap::default(), FxHashMap::default());
        for node in unit.module().insts().map(Metadata) {
            let symbol = |field| Metadata(node.arg(field)).value().map(|symbol| (symbol.result(), node));
            match node.op() {
                op::DISubprogram => descriptions.extend(symbol(at::DISubprogram::function)),
                op::DIGlobalVariable => descriptions.extend(symbol(at::DIGlobalVariable::variable)),
                op::DICompositeType => composites.extend(node.field("identifier").bytes().map(|name| (name, node))),
                _ => {}
            }
        }
        let files = named_metadata(unit.module(), "dx.source.contents").into_iter().flat_map(Metadata::elements);
        let texts = files.filter_map(|file| file.element(0).bytes().zip(file.element(1).bytes())).collect();
        Self { unit, descriptions, composites, texts }
    }

    pub fn describing(&self, symbol: InstRef<'_>) -> Option<Metadata<'m>> {
        self.descriptions.get(&symbol.result()).copied()
    }

    /// What a node refers to.
    pub fn operand(&self, node: Metadata<'m>, index: usize) -> Metadata<'m> {
        let operand = Metadata(node.arg(index));
        let Some(&composite) = operand.bytes().and_then(|name| self.composites.get(name)) else { return operand };
        let mut is_type = false;
        for_each_operand(*node, |at, field| {
            is_type |= at == index && field.kind == Kind::Node && TYPE_REFERENCES.contains(&field.name);
        });
        if is_type { composite } else { operand }
    }
}

impl<'m> Copier<'m> {
    /// Changes the operands that were copied from `old`.
    pub(super) fn bring_up_to_date(&mut self, out: &mut Emitter, old: Metadata<'m>, operands: &mut [u32]) {
        let Some(upgrade) = &self.upgrade else { return };
        match old.op() {
            op::DIFile => {
                let source = old.field("filename").bytes().and_then(|name| upgrade.texts.get(name));
                operands[at::DIFile::source] = source.map_or(0, |source| text(out, source).0);
            }
            op::DISubrange => {
                operands[at::DISubrange::count_] = out.metadata_int(u64::BITS, old.wide(at::DISubrange::count)).0;
                operands[at::DISubrange::count..][..2].copy_from_slice(&wide(0));
            }
            // Current LLVM would take types with one identifier for one type, and ask more of their methods.
            op::DICompositeType => operands[at::DICompositeType::identifier] = 0,
            op::DILocalVariable => operands[at::DILocalVariable::tag] = 0,
            op::DIGlobalVariable => {
                (operands[at::DIGlobalVariable::distinct], operands[at::DIGlobalVariable::variable]) = (1, 0);
            }
            op::DISubprogram => {
                let unit = self.promise(out, upgrade.unit);
                upgrade_subprogram(operands, unit);
            }
            op::DICompileUnit => {
                use at::DICompileUnit::{distinct, globals, language, subprograms};
                let variables = old.field("globals").elements().filter(|it| it.op() == op::DIGlobalVariable);
                let variables: Vec<_> = variables.map(|variable| self.with_expression(out, variable)).collect();
                (operands[distinct], operands[subprograms], operands[globals]) = (1, 0, out.tuple(&variables).0);
                operands[language] = LANGUAGES.to_llvm(SourceLanguage::HLSL.0);
            }
            _ => {}
        }
    }

    /// The `DIGlobalVariableExpression` for a `DIGlobalVariable`.
    pub(super) fn with_expression(&mut self, out: &mut Emitter, variable: Metadata<'m>) -> Id {
        use at::DIGlobalVariableExpression::{expr, var};
        let is_number = |value: &Value<'_>| matches!(value.op(), op::ConstantInt | op::ConstantFloat);
        let number = variable.field("variable").value().filter(is_number);
        let expression = number.map(|value| Expression::constant(value.wide(0))).unwrap_or_default().write(out);
        let variable = self.promise(out, variable);
        node(out, op::DIGlobalVariableExpression, &[(var, variable.0), (expr, expression.0)])
    }
}

fn upgrade_subprogram(operands: &mut [u32], own_unit: Id) {
    use at::DISubprogram::*;
    let bits = [
        (isLocal, dwarf::SUBPROGRAM_LOCAL),
        (isDefinition, dwarf::SUBPROGRAM_DEFINITION),
        (isOptimized, dwarf::SUBPROGRAM_OPTIMIZED),
    ];
    let is_definition = operands[isDefinition] != 0;
    operands[spFlags] = bits.into_iter().filter(|row| operands[row.0] != 0).map(|row| row.1).sum();
    operands[distinct] = is_definition.into();
    if is_definition {
        (operands[unit], operands[retainedNodes]) = (own_unit.0, operands[variables]);
    }
    [isLocal, isDefinition, isOptimized, function, variables].into_iter().for_each(|field| operands[field] = 0);
}
