//! Writes the hub's description as metadata, and keeps what it refers to from `opt`.

use spvdx_model::Id;
use spvdx_model::llvm::{Symbol, Type, Value, at, linkage, op, symbols};
use spvdx_model::spirv::Decoration;

use super::Lowering;
use super::kernel::attributes::is_sized;
use crate::Result;
use crate::hub::{EntryPoint, Marks, space};
use crate::llvm_ir::calls::{self, Decorations};
use crate::llvm_ir::kernel::{EMBEDDED_MODULE, SOURCE};
use crate::llvm_ir::records;

impl<'h> Lowering<'h> {
    /// Declares the globals that stay whether or not the code uses them.
    pub(super) fn declare_interface(&mut self) -> Result {
        for global in symbols(self.hub).filter(|symbol| symbol.op() == op::Global) {
            let id = global.result();
            let is_stage_variable = self.description.stage_variables.contains_key(&id);
            if self.is_shader() && is_stage_variable {
                let id = self.value(global.value())?;
                self.kept.push(id);
            } else if !self.is_shader() && !is_stage_variable && !linkage::is_local(global.linkage()) {
                self.value(global.value())?;
            } else if self.is_amdgcn && global.name() == EMBEDDED_MODULE {
                let id = self.value(global.value())?;
                self.out.tables().set_name(id, EMBEDDED_MODULE);
                self.kept.push(id);
            }
        }
        self.declare_resources()
    }

    /// The first entry point that a function is.
    pub(super) fn entry_point(&self, function: Symbol<'_>) -> Option<&'h EntryPoint> {
        self.entry_points.get(&function.result()).copied()
    }

    pub(super) fn describe_global(&mut self, global: Symbol<'_>, id: Id) {
        let mut decorations = Decorations::new();
        if let Some(variable) = self.description.stage_variables.get(&global.result()) {
            let record;
            (record, decorations) = records::write_stage_variable(&mut self.out, variable);
            if self.is_shader() {
                self.out.attach(id, records::STAGE_VARIABLE, record);
            }
        }
        self.decorate(global.value(), id, decorations);
    }

    /// Gives a function or an instruction its metadata.
    pub(super) fn annotate(&mut self, source: Value<'_>, id: Id) -> Result {
        if self.description.is_dxil {
            return self.copy_attachments(source, id);
        }
        self.decorate(source, id, Decorations::new());
        Ok(())
    }

    /// Attaches these decorations and those that the hub has for a value.
    pub(super) fn decorate(&mut self, source: Value<'_>, id: Id, mut decorations: Decorations) {
        let own = self.description.decorations.get(&source.result()).into_iter().flatten();
        decorations
            .extend(own.filter(|&it| !calls::is_in_name(it.0) && !super::kernel::metadata::is_attribute(it)).cloned());
        let marks = self.description.marks(source.result());
        decorations.extend(marks.has(Marks::RELAXED).then(|| (Decoration::RelaxedPrecision, Vec::new())));
        // Arithmetic shows it by its flags.
        let is_precise = marks.has(Marks::PRECISE) && source.op() == spvdx_model::llvm::op::FCmp;
        decorations.extend(is_precise.then(|| (Decoration::NoContraction, Vec::new())));
        if !decorations.is_empty() {
            let node = records::write_decorations(&mut self.out, &decorations);
            self.out.attach(id, records::DECORATIONS, node);
        }
    }

    pub(super) fn describe_module(&mut self) -> Result {
        let description = self.description;
        let (mut entries, mut modes) = (Vec::new(), Vec::new());
        let lists_modes = description.is_kernel && super::kernel::metadata::lists_modes(description);
        for entry in &description.entry_points {
            let function = self.value(self.def(entry.function))?;
            if description.is_kernel {
                modes.extend(
                    entry.modes.iter().filter(|_| lists_modes).filter_map(|mode| self.kernel_mode(function, mode)),
                );
            } else if std::ptr::eq(self.entry_points[&entry.function], entry) {
                modes.extend(entry.modes.iter().map(|mode| records::write_mode(&mut self.out, function, mode)));
            }
            if self.is_shader() {
                let signature = entry.signature.iter().map(|&global| self.value(self.def(global)));
                let entry = EntryPoint { function, signature: signature.collect::<Result<_>>()?, ..entry.clone() };
                self.kept.extend(&entry.signature);
                entries.push(records::write_entry_point(&mut self.out, &entry));
            }
        }
        let out = &mut self.out;
        let spec_constants =
            description.spec_names.iter().map(|(&id, name)| records::write_spec_constant(out, id, name));
        let spec_constants = spec_constants.collect();
        let mut lists = vec![(records::EXECUTION_MODES, modes), (records::SPEC_CONSTANTS, spec_constants)];
        let extensions = description.extensions.iter().map(|name| out.metadata_string(name.as_bytes())).collect();
        let capabilities = description.capabilities.iter().filter(|_| !description.is_kernel);
        let capabilities = records::words(out, capabilities.map(|capability| capability.0));
        let mut wrapped = |items: Vec<Id>| items.into_iter().map(|item| out.tuple(&[item])).collect();
        lists.extend([(records::CAPABILITIES, wrapped(capabilities)), (records::EXTENSIONS, wrapped(extensions))]);
        lists.push((records::POINTEES, self.pointees()?));
        if self.is_shader() {
            self.out.named_metadata(records::ENTRY_POINTS.as_bytes(), &entries);
            let source =
                description.source.map(|(language, version)| records::words(&mut self.out, [language.0, version]));
            lists.push((SOURCE, source.iter().map(|words| self.out.tuple(words)).collect()));
            self.describe_guarantees();
        } else {
            self.describe_kernel_module();
        }
        for (name, nodes) in lists.into_iter().filter(|(_, nodes)| !nodes.is_empty()) {
            self.out.named_metadata(name.as_bytes(), &nodes);
        }
        Ok(())
    }

    /// What a shader's code does not show, or would not after `opt`.
    fn describe_guarantees(&mut self) {
        let (out, description) = (&mut self.out, self.description);
        let texts = description.program_notes.texts();
        let texts: Vec<_> = texts.iter().map(|text| out.metadata_string(text.as_bytes())).collect();
        let nodes: Vec<_> = texts.into_iter().map(|text| out.tuple(&[text])).collect();
        if !nodes.is_empty() {
            out.named_metadata(records::DIRECT3D.as_bytes(), &nodes);
        }
        let code = self.hub.insts().filter(|inst| inst.role().is_executed());
        let marks = code.fold(Marks::NONE, |all, inst| all | description.marks(inst.result()));
        if marks.has(Marks::IEEE) {
            out.named_metadata(records::IEEE.as_bytes(), &[]);
        }
        if marks.has(Marks::RELAXED) {
            let hash = records::code_hash(out.module());
            let hash = records::words(out, [hash]);
            let node = out.tuple(&hash);
            out.named_metadata(records::CODE_HASH.as_bytes(), &[node]);
        }
    }

    /// What the parameters of imported and exported functions point to. Other functions can be inlined.
    fn pointees(&mut self) -> Result<Vec<Id>> {
        let mut nodes = Vec::new();
        for function in symbols(self.hub).filter(|it| it.op() == op::Function && !linkage::is_local(it.linkage())) {
            for (position, parameter) in (0..).zip(function.parameters()) {
                let pointee = self.description.pointees.get(&parameter.result());
                let Some(&pointee) = pointee.filter(|&&it| is_sized(Type(self.hub.def(it)))) else { continue };
                let (id, ty) = (self.value(function.value())?, self.ty(Type(self.hub.def(pointee)))?);
                nodes.push(records::write_pointee(&mut self.out, id, position, ty));
            }
        }
        Ok(nodes)
    }

    /// Lists the kept globals in `llvm.compiler.used`.
    pub(super) fn keep_globals(&mut self) {
        let (pointer, mut globals) = (self.out.pointer_in(space::FUNCTION), std::mem::take(&mut self.kept));
        if globals.is_empty() {
            return;
        }
        globals.sort_unstable();
        globals.dedup();
        for global in &mut globals {
            if self.out.type_of(*global) != pointer {
                *global = self.out.expression(op::AddrSpaceCast, pointer, &[global.0, 0]);
            }
        }
        let ty = self.out.array_type(pointer, globals.len() as u64);
        let list = self.out.aggregate(ty, &globals);
        let global = self.new_global(b"llvm.compiler.used", ty, space::FUNCTION, list, linkage::APPENDING);
        let section = self.out.intern_bytes(op::Section, b"llvm.metadata");
        self.out.operands_mut(global)[at::Global::section] = section.0;
    }
}
