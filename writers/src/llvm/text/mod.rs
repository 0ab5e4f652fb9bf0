//! Prints a module of the LLVM dialect as the text of its version: that of LLVM 3.7 is numbered and ordered as DXC
//! prints it.
//!
//! Each construct is spelled in one method of [`Output`], and keywords come from the model's tables.

mod attributes;
mod comments;
mod constants;
mod debug_nodes;
mod instructions;
mod metadata;
mod numbering;
mod output;
mod struct_order;
mod symbols;
mod whole;

use spvdx_model::llvm::{self, Version, op};
use spvdx_model::{Id, Inst, InstRef, Malformed, Module};

use super::versions::{check_version, spells_expression};
use crate::style::TextOptions;
use numbering::Numbering;
use output::Output;

/// The whole text of a module for a version after LLVM 3.7, which that version can read.
pub fn to_text(module: &Module, options: TextOptions) -> Result<String, Malformed> {
    const FIRST_WITH_RECORDS: Version = Version(19);
    check_version(module)?;
    let version = Version::of(module);
    let mut expressions = module.insts().filter(|inst| inst.op() == op::ConstantExpr).map(llvm::Value);
    if let Some(expression) = expressions.find(|it| !spells_expression(it.operation().0, version)) {
        let feature = format!("{version}: its text has no constant `{}`", expression.operation().0);
        return Err(Malformed::unsupported(expression.offset(), feature));
    }
    let with_calls = (version < FIRST_WITH_RECORDS).then(|| llvm::with_debug_calls(module)).flatten();
    Printer::new(with_calls.as_ref().unwrap_or(module), options).module()
}

/// Prints a module, valid or not, or single instructions of it. Making one takes one pass over the module.
///
/// `raw_ids` changes nothing: a name is part of an LLVM module, and what has none is numbered anyway.
pub struct Printer<'m> {
    module: &'m Module,
    options: TextOptions,
    version: Version,
    /// The address space that a function has unless its text says another.
    function_space: u32,
    numbering: Numbering<'m>,
}

impl<'m> Printer<'m> {
    pub fn new(module: &'m Module, options: TextOptions) -> Self {
        let (version, function_space) = (Version::of(module), llvm::space_in_layout(llvm::data_layout(module), b'P'));
        Self { module, options, version, function_space, numbering: Numbering::new(module) }
    }

    /// Appends the whole module. Fails if a type or a constant is too deep or too long to spell out.
    pub fn write_module(&self, text: &mut String) -> Result<(), Malformed> {
        let mut output = Output::new(self, text);
        output.whole_module();
        output.finish()
    }

    pub fn module(&self) -> Result<String, Malformed> {
        let mut text = String::new();
        self.write_module(&mut text).map(|()| text)
    }

    /// Any instruction as one line, without indentation or comment.
    pub fn line(&self, inst: impl Into<Inst>) -> String {
        self.spell(|output| output.definition(self.module.inst(inst.into())))
    }

    /// As [`Self::line`], with the comment that names a DXIL operation and its arguments.
    pub fn commented_line(&self, inst: impl Into<Inst>) -> String {
        self.start_of_line(inst, usize::MAX)
    }

    /// As [`Self::commented_line`], but it stops spelling out lists and shared parts after so many bytes.
    pub fn start_of_line(&self, inst: impl Into<Inst>, bytes: usize) -> String {
        let inst = self.module.inst(inst.into());
        self.spell(|output| {
            output.longest = output.longest.min(bytes);
            output.definition(inst);
            output.operation_comment(inst);
        })
    }

    /// How an operand is spelled: `%5`, `@main`, `!3`, `1.000000e+00` or `i32`.
    pub fn name(&self, id: Id) -> String {
        self.spell(|output| output.value(self.def(id)))
    }

    fn spell(&self, write: impl FnOnce(&mut Output<'_, 'm>)) -> String {
        let mut text = String::new();
        let mut output = Output::new(self, &mut text);
        output.is_one_line = true;
        write(&mut output);
        text
    }

    fn def(&self, id: Id) -> InstRef<'m> {
        self.module.def(id)
    }
}
