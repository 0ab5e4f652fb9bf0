//! The hub's instructions to calls of built-in functions.

mod rows;

use rustc_hash::FxHashMap;
use spvdx_model::llvm::attribute_values::memory;
use spvdx_model::llvm::{Attribute, FUNCTION_INDEX, Value, at, attribute, followed_by, op as ir, symbols};
use spvdx_model::spirv::{Class, Decoration, FunctionParameterAttribute};
use spvdx_model::{Id, InstRef};

pub(super) use rows::{atomic_pointer, ordering, scope};

use super::expansions::{self, EXPANSIONS};
use super::work_item::Loads;
use super::{Parameter, Row, mangle, remove_unused};
use crate::hub::{Emitter, Hub, Operation, Step, fast_math};
use crate::{BuiltInSpelling, Result};

/// Whether a function does anything but compute its result from its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Pure,
    Memory,
}

impl Effect {
    fn of(operation: Operation, arguments: &[Argument]) -> Self {
        let computes =
            matches!(operation.class(), None | Some(Class::Arithmetic | Class::Bit | Class::RelationalAndLogical));
        let is_plain = |argument: &Argument| !matches!(argument.1, Parameter::Pointer(_));
        if computes && arguments.iter().all(is_plain) { Self::Pure } else { Self::Memory }
    }
}

/// A value, and its type in the function's symbol.
pub type Argument = (Id, Parameter);

pub struct Writer {
    pub spelling: BuiltInSpelling,
    pub spaces: fn(u32) -> u32,
    /// By name; none for a symbol that the module defines.
    functions: FxHashMap<Vec<u8>, Option<Id>>,
    rows: FxHashMap<Operation, Vec<&'static Row>>,
    /// What may have lost its last user.
    pub spent: Vec<Id>,
}

/// Leaves what has no spelling in OpenCL C as it is. Built-in variables become functions in any spelling.
/// `spaces` gives the target's address space for each of the hub's.
pub fn write(hub: Hub, spelling: BuiltInSpelling, spaces: fn(u32) -> u32) -> Result<Hub> {
    let is_import = |symbol: spvdx_model::llvm::Symbol| symbol.op() == ir::Function && symbol.is_declaration();
    let functions = symbols(&hub.module).map(|it| (it.name().to_vec(), is_import(it).then(|| it.result()))).collect();
    let mut writer = Writer { spelling, spaces, functions, rows: FxHashMap::default(), spent: Vec::new() };
    let loads = Loads::of(&hub);
    let mut hub = hub.map(|out, inst| {
        let value = match inst.op() {
            ir::Load | ir::ExtractElement => loads.write(&mut writer, out, Value(inst)),
            ir::Native if spelling != BuiltInSpelling::Spirv => writer.native(out, inst),
            _ => None,
        };
        if inst.op() == ir::Native && value.is_none() {
            super::note_pointees(out, inst);
        }
        Ok(value.map_or(Step::Keep, |value| if inst.type_id().is_none() { Step::Remove } else { Step::Replace(value) }))
    })?;
    writer.spent.extend(hub.description.stage_variables.keys());
    remove_unused(&mut hub.module, &writer.spent);
    hub.description.stage_variables.retain(|&global, _| hub.module.def(global).exists());
    for entry in &mut hub.description.entry_points {
        entry.signature.retain(|&global| hub.module.def(global).exists());
    }
    Ok(hub)
}

impl Writer {
    fn native(&mut self, out: &mut Emitter, inst: InstRef<'_>) -> Option<Id> {
        let operation = Operation::of(inst)?;
        let decorations = out.description.decorations.get(&inst.result()).map_or(&[][..], Vec::as_slice);
        // Any other decoration asks for something that the function does not promise.
        if !decorations.iter().all(|(decoration, _)| expansions::is_spelled(operation, *decoration)) {
            return None;
        }
        let flags = fast_math::flags_of(decorations);
        let rows = self
            .rows
            .entry(operation)
            .or_insert_with(|| super::rows().filter(|it| it.operation == operation).collect());
        let value = match rows.iter().find(|row| rows::fits(row, out, inst, self.spelling)) {
            Some(&row) => rows::emit(self, out, row, inst),
            None => {
                let mut expansions = EXPANSIONS.iter().filter(|it| it.operations.contains(&operation));
                expansions.find_map(|expansion| expansion.write?(self, out, inst))
            }
        }?;
        if out.value(value).op() == ir::Call && out.type_view(value).scalar().is_float() {
            out.operands_mut(value)[at::Call::flags] = flags;
        }
        Some(value)
    }

    /// Calls an overloaded function. None if the module has its own of that name, as one that implements it would.
    pub fn call(
        &mut self,
        out: &mut Emitter,
        name: &str,
        arguments: &[Argument],
        result: Id,
        effect: Effect,
    ) -> Option<Id> {
        let parameters: Vec<_> = arguments.iter().map(|argument| argument.1.in_spaces(self.spaces)).collect();
        let values: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        self.call_symbol(out, &mangle(name, &parameters), &parameters, &values, result, effect)
    }

    /// Values beyond the parameters are those of an ellipsis, which is then the last parameter.
    pub fn call_symbol(
        &mut self,
        out: &mut Emitter,
        symbol: &str,
        parameters: &[Parameter],
        values: &[Id],
        result: Id,
        effect: Effect,
    ) -> Option<Id> {
        let is_variadic = parameters.last() == Some(&Parameter::Ellipsis);
        let fixed = if is_variadic { &values[..parameters.len() - 1] } else { values };
        let types: Vec<_> = fixed.iter().map(|&value| out.type_of(value)).collect();
        let returned = if result.is_none() { out.simple_type(ir::TypeVoid) } else { result };
        let function_type = out.function_type(returned, &types, is_variadic);
        let function = match self.functions.get(symbol.as_bytes()) {
            Some(&known) => known?,
            None => {
                let function = declare(out, symbol, function_type, parameters, effect);
                self.functions.insert(symbol.as_bytes().to_vec(), Some(function));
                function
            }
        };
        Some(out.emit(ir::Call, result, &followed_by(&[function.0, function_type.0, 0, 0, 0], values)))
    }
}

fn declare(out: &mut Emitter, symbol: &str, function_type: Id, parameters: &[Parameter], effect: Effect) -> Id {
    // Two calls that became one would have a phi where SPIR-V needs a constant.
    let mut own = vec![Attribute::plain(attribute::NO_MERGE)];
    if effect == Effect::Pure {
        own.extend([Attribute::plain(attribute::WILL_RETURN), Attribute::Known(attribute::MEMORY, memory::NONE)]);
    }
    let attributes = out.attributes(&[(FUNCTION_INDEX, &own)]);
    let (function, values) = out.begin_function(symbol.as_bytes(), function_type, attributes);
    out.end_function();
    for (value, parameter) in values.into_iter().zip(parameters) {
        if let Parameter::Int { bits: ..32, is_signed } = *parameter {
            let extension = if is_signed { FunctionParameterAttribute::Sext } else { FunctionParameterAttribute::Zext };
            out.description.decorations.insert(value, vec![(Decoration::FuncParamAttr, vec![extension.0])]);
        }
    }
    function
}
