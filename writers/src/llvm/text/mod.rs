//! Prints a module of the LLVM dialect as LLVM 3.7 text, numbered and ordered as DXC prints it.
//!
//! Each construct is spelled in one method of [`Output`], and keywords come from the model's tables.

mod comments;
mod constants;
mod instructions;
mod metadata;
mod numbering;
mod output;
mod struct_order;
mod symbols;
mod whole;

use spvdx_model::{Id, Inst, InstRef, Malformed, Module};

use crate::style::TextOptions;
use numbering::Numbering;
use output::Output;

/// Prints a module, valid or not, or single instructions of it. Making one takes one pass over the module.
///
/// `raw_ids` changes nothing: a name is part of an LLVM module, and what has none is numbered anyway.
pub struct Printer<'m> {
    module: &'m Module,
    options: TextOptions,
    numbering: Numbering<'m>,
}

impl<'m> Printer<'m> {
    pub fn new(module: &'m Module, options: TextOptions) -> Self {
        Self { module, options, numbering: Numbering::new(module) }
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
