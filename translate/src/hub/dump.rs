//! The hub as text, for those who work on the translator.

use std::fmt;

use spvdx_model::llvm::{self, Tables, Type, Value, at, op};
use spvdx_model::{InstRef, Role};

use super::{Hub, Marks, Operation};

impl fmt::Display for Hub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for entry in &self.description.entry_points {
            writeln!(f, "; {entry:?}")?;
        }
        for inst in self.module.insts() {
            match inst.role() {
                Role::Type | Role::Constant | Role::Metadata | Role::Annotation => continue,
                Role::Variable | Role::Function | Role::Label | Role::FunctionEnd | Role::Setting => {}
                _ => f.write_str("  ")?,
            }
            self.write_instruction(f, inst)?;
        }
        Ok(())
    }
}

impl Hub {
    fn write_instruction(&self, f: &mut fmt::Formatter<'_>, inst: InstRef<'_>) -> fmt::Result {
        let (id, operation) = (inst.result(), Operation::of(inst));
        write!(f, "{id} = {}", operation.map_or(inst.op().to_string(), |operation| operation.to_string()))?;
        if inst.type_id().is_some() {
            write!(f, " {}", Value(inst).ty())?;
        }
        let (mut operands, first) = (Vec::new(), if operation.is_some() { at::Native::arguments } else { 0 });
        llvm::for_each_operand(inst, |index, field| match inst.word(index) {
            _ if index < first => {}
            _ if field.kind.is_id() && inst.id(index).is_some() => {
                operands.push(operand(inst.arg(index), inst.id(index)))
            }
            0 => {}
            word => operands.push(format!("{}: {word}", field.name)),
        });
        write!(f, " ({}) {}", operands.join(", "), Tables::of(&self.module).name(id).escape_ascii())?;
        if self.marks(id) != Marks::NONE {
            write!(f, " {:?}", self.marks(id))?;
        }
        self.description.stage_variables.get(&id).map_or(Ok(()), |variable| write!(f, " {variable:?}"))?;
        self.description.resources.get(&id).map_or(Ok(()), |resource| write!(f, " {resource:?}"))?;
        writeln!(f)
    }
}

fn operand(def: InstRef<'_>, id: spvdx_model::Id) -> String {
    let value = Value(def);
    match def.op() {
        _ if def.role() == Role::Type => Type(def).to_string(),
        op::Literal => format!("#{}", def.word(0)),
        op::ConstantInt => format!("{} {}", value.ty(), value.signed_int().unwrap_or(0)),
        op::ConstantFloat => format!("{} {:?}", value.ty(), value.float().unwrap_or(0.0)),
        other if def.role() == Role::Constant => format!("{} {other} {id}", value.ty()),
        _ => id.to_string(),
    }
}
