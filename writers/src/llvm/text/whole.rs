//! The order of a module's text, and the line of each kind of instruction.

use spvdx_model::llvm::{
    self, Attribute, Attributes, Metadata, Symbol, Type, Value, at, bytes_at, comdat_selection, op,
};
use spvdx_model::{IdMap, InstRef, Op, Role};

use super::numbering::Node;
use super::output::Output;
use crate::style::Paint;

impl<'m> Output<'_, 'm> {
    pub fn whole_module(&mut self) {
        let (module, numbering) = (self.printer.module, &self.printer.numbering);
        let all = |kind: Op| module.insts().filter(move |inst| inst.op() == kind);
        for setting in
            [op::SourceFileName, op::DataLayout, op::Triple].into_iter().filter_map(|kind| all(kind).next_back())
        {
            self.definition(setting);
            self.put("\n");
        }
        self.paragraph(all(op::ModuleAsm), Self::definition);
        self.paragraph(numbering.structs.iter().map(|ty| ty.0), Self::definition);
        self.paragraph(all(op::Comdat), Self::definition);
        self.paragraph(all(op::Global), Self::definition);
        self.paragraph(all(op::Alias), Self::definition);
        self.functions();
        self.paragraph(numbering.groups.iter().enumerate(), |out, (number, group)| {
            out.keyword("attributes ");
            out.painted(Paint::Result, format_args!("#{number}"));
            out.put(" = ");
            out.attribute_group(group.iter().copied());
        });
        self.paragraph(all(op::NamedMetadata), Self::definition);
        self.paragraph(numbering.nodes.iter().enumerate(), |out, (number, node)| match *node {
            Node::Inst(id) => out.definition(module.def(id)),
            Node::Location(location, hints) => out.location_definition(number, location, hints),
        });
    }

    /// An empty line and a line for each item, if there are any.
    fn paragraph<T>(&mut self, items: impl Iterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        for (index, item) in items.enumerate() {
            self.put(if index == 0 { "\n" } else { "" });
            write(self, item);
            self.put("\n");
        }
    }

    fn functions(&mut self) {
        let predecessors = self.predecessors();
        let mut blocks = 0;
        for inst in self.printer.module.insts() {
            match inst.op() {
                op::Function => {
                    blocks = 0;
                    self.put("\n");
                    self.attributes_comment(Symbol(inst));
                    self.definition(inst);
                }
                op::Label => {
                    blocks += 1;
                    match blocks {
                        1 if Value(inst).name().is_empty() => continue,
                        1 => self.definition(inst),
                        _ => {
                            self.put("\n");
                            self.definition(inst);
                            self.predecessors_comment(inst, predecessors.get(inst.result()));
                        }
                    }
                }
                op::FunctionEnd if blocks > 0 => self.definition(inst),
                op::OperandBundle => continue,
                _ if inst.role().is_executed() => {
                    self.put(if Value(inst).is_debug_record() { "    " } else { "  " });
                    self.definition(inst);
                    if !self.is_current() {
                        self.source_comment(Value(inst));
                    }
                    self.operation_comment(inst);
                }
                _ => continue,
            }
            self.put("\n");
        }
    }

    fn predecessors(&self) -> IdMap<Vec<InstRef<'m>>> {
        let module = self.printer.module;
        let (mut predecessors, mut block) = (module.id_map::<Vec<_>>(), None);
        for inst in module.insts() {
            match inst.role() {
                Role::Label => block = Some(inst),
                Role::Terminator => inst.for_each_id(|_, target| {
                    predecessors.entry(target).extend(block.filter(|_| module.def(target).op() == op::Label));
                }),
                _ => {}
            }
        }
        predecessors
    }

    /// The line of any instruction. What has none in a module's text is spelled as where it is used.
    pub fn definition(&mut self, inst: InstRef<'m>) {
        match inst.role() {
            Role::Setting => self.setting_definition(inst),
            Role::Annotation => self.attributes_definition(inst),
            Role::Metadata => self.metadata_definition(Metadata(inst)),
            Role::Type => self.type_definition(Type(inst)),
            Role::Constant | Role::Parameter => self.typed(inst),
            Role::Variable => self.global(Symbol(inst)),
            Role::Function => self.function_head(Symbol(inst)),
            Role::FunctionEnd => self.put("}"),
            Role::Label => match self.printer.numbering.number(inst.result()) {
                Some(number) if self.is_current() => self.painted(Paint::Result, format_args!("{number}:")),
                Some(number) => self.painted(Paint::Result, format_args!("; <label>:{number}")),
                None => {
                    self.identifier(Paint::Result, "", self.printer.numbering.name(inst));
                    self.put(":");
                }
            },
            _ => self.body_instruction(Value(inst)),
        }
    }

    fn type_definition(&mut self, ty: Type<'m>) {
        self.ty(ty);
        match ty.op() {
            op::TypeOpaque => self.keyword(" = type opaque"),
            op::TypeNamedStruct => {
                self.keyword(" = type ");
                self.braced(ty.is_packed(), ty.members(), Self::ty);
            }
            _ => {}
        }
    }

    fn setting_definition(&mut self, setting: InstRef<'m>) {
        match setting.op() {
            op::Triple | op::DataLayout => self.setting(&format!("target {} = ", setting.op()), setting),
            op::SourceFileName => self.setting("source_filename = ", setting),
            op::Comdat => {
                self.identifier(Paint::Result, "$", bytes_at(setting, at::Comdat::name).0);
                self.keyword(" = comdat");
                match setting.word(at::Comdat::selection) {
                    comdat_selection::NO_DUPLICATES if self.is_current() => {
                        self.text.extend([" ", comdat_selection::NO_DUPLICATES_NAME])
                    }
                    selection => self.enumerant(comdat_selection::name, selection),
                }
            }
            op::ModuleAsm => {
                let text = llvm::bytes_at(setting, at::ModuleAsm::text).0;
                for (index, line) in text.strip_suffix(b"\n").unwrap_or(text).split(|&byte| byte == b'\n').enumerate() {
                    if index > 0 {
                        self.wrap(0);
                    }
                    self.keyword("module asm ");
                    self.string(line);
                }
            }
            other => self.setting(&format!("{other} "), setting),
        }
    }

    fn attributes_definition(&mut self, inst: InstRef<'m>) {
        self.keyword("attributes ");
        match inst.op() {
            op::AttributeList => self.list(Attributes(inst).groups(), |out, (_, group)| {
                out.attribute_group(Attribute::in_group(group));
            }),
            op::AttributeGroup => self.attribute_group(Attribute::in_group(inst)),
            _ => self.attribute_group([Attribute::of(inst)].into_iter()),
        }
    }
}
