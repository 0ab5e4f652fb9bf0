//! What differs for kernels: physical pointers, linkage, and the OpenCL memory model. Nothing is inlined or structured.
//!
//! A pointer of the hub is opaque, so as a value it is a pointer to bytes. Each that has another type is cast to that
//! where it is defined, and an access looks through the cast, which is dropped if nothing else uses it.

mod constants;
mod functions;
mod globals;
mod hints;
mod memory;
mod native;
pub(super) mod needs;
mod prepare;
mod types;

use rustc_hash::FxHashMap;
use spvdx_model::analysis::Functions;
use spvdx_model::llvm::{linkage, op as ir, symbols};
use spvdx_model::spirv::{AddressingModel, Extension, MemoryModel, Version};
use spvdx_model::{Dialect, Id, Module};

use super::assemble::assemble;
use super::bindings::Bindings;
use super::needs::allows;
use super::{Lowering, at_lowest_version};
use crate::hub::{Description, Hub};
use crate::llvm_ir::kernel::EMBEDDED_MODULE;
use crate::lower::Lowered;
use crate::passes::Body;
use crate::{Options, Result};

/// As LLVM writes it.
const AMDGCN_GENERATOR: u32 = 0xFFFF;

/// What [`prepare`] has settled for the whole module.
#[derive(Clone, Copy, Default)]
pub struct Dialects {
    /// Whether integers keep any width, and vectors any number of lanes.
    pub has_any_width: bool,
    pub has_any_lanes: bool,
    pub has_bit_instructions: bool,
    pub has_float_controls: bool,
    pub has_fast_default: bool,
}

#[derive(Default)]
pub struct State {
    pub dialects: Dialects,
    types: FxHashMap<Id, Id>,
    functions: FxHashMap<Id, Id>,
    /// The open function, and the output's type for its result.
    function: Id,
    result_type: Id,
    /// How many initialisers are being emitted, each for the sake of the one before.
    open_initialisers: usize,
    /// Whether what is emitted now is part of a constant.
    is_constant: bool,
}

pub fn lower(hub: Hub, options: &Options) -> Result<Lowered> {
    let (hub, dialects) = prepare::prepare(hub, options)?;
    let hub = crate::debug::settle(hub);
    let bindings = Bindings::assign(&hub, options)?;
    at_lowest_version(&hub, options, Version::V1_0, |version| {
        let mut lowering = Lowering::new(&hub, options, &bindings, version);
        lowering.kernel.dialects = dialects;
        lowering.run_kernel()
    })
}

/// Whether the output may use an extension that it could do without: the input has it, or the user names it.
fn is_wanted(description: &Description, options: &Options, extension: Extension) -> bool {
    let is_declared = description.extensions.iter().any(|name| name == extension.name());
    allows(options, extension) && (is_declared || options.extensions.is_some())
}

impl Lowering<'_> {
    fn run_kernel(mut self) -> Result<(Module, Vec<String>)> {
        let (hub, functions) = (self.hub, Functions::new(self.hub));
        self.name_source();
        for global in symbols(hub).filter(|it| it.op() != ir::Function && !it.is_declaration()) {
            if !linkage::is_local(global.linkage()) || global.name() == EMBEDDED_MODULE {
                self.out.offset = global.offset() as u32;
                let variable = self.own_pointer(global.value())?;
                self.out.kept.push(variable);
            }
        }
        let (imported, defined): (Vec<_>, Vec<_>) =
            Body::all(hub, &functions).partition(|body| body.function.is_declaration());
        imported.into_iter().chain(defined).try_for_each(|body| self.function(body))?;
        let entries = self.description.entry_points.iter().map(|entry| self.kernel_entry(entry));
        let entries: Vec<_> = entries.collect();
        let is_narrow = self.description.data_layout.pointer_bytes == 4;
        let addressing = if is_narrow { AddressingModel::Physical32 } else { AddressingModel::Physical64 };
        (self.out.addressing, self.out.memory_model) = (Some(addressing), MemoryModel::OpenCL);
        if let (true, Dialect::Spirv(header)) = (self.description.is_amdgcn, &mut self.out.module.dialect) {
            header.generator = AMDGCN_GENERATOR;
        }
        self.weave_debug_info(&entries);
        Ok((assemble(self.out, &entries), self.warnings))
    }
}
