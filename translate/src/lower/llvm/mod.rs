//! The hub to current LLVM IR.
//!
//! The output is built afresh, with types, constants and declarations on demand. Plain instructions are copied by the
//! opcode table; [`llvm_ir`](crate::llvm_ir) has the spellings of the rest.

mod built_ins;
mod casts;
mod code;
mod convergence;
mod debug;
mod declarations;
mod dxil;
mod interface;
mod kernel;
mod names;
mod natives;
mod resources;
mod undefined;
mod values;

use rustc_hash::FxHashMap;
use spvdx_model::analysis::Functions;
use spvdx_model::llvm::{Value, Version, op};
use spvdx_model::{Id, IdMap, Module};

use super::Lowered;
use super::spirv::Bindings;
use crate::hub::{Description, Emitter, EntryPoint, Hub};
use crate::llvm_ir::layout::{self, TargetLayout};
use crate::llvm_ir::{STAGES, amdgcn, relayout};
use crate::passes::{self, Body};
use crate::{Failure, Options, Result};

pub fn lower(mut hub: Hub, options: &Options) -> Result<Lowered> {
    let version = Version(options.llvm_version);
    if !(Version::OLDEST_WRITTEN..=Version::LATEST).contains(&version) {
        let (oldest, latest) = (Version::OLDEST_WRITTEN.0, Version::LATEST.0);
        return Err(Failure::Usage(format!("spvdx writes the IR of LLVM {oldest} to {latest}, not {}", version.0)));
    }
    if options.triple.as_ref().is_some_and(|it| it.starts_with("amdgcn")) && !hub.description.is_kernel {
        return Err(Failure::Unsupported {
            feature: "shaders for amdgcn: only kernels have a form there".into(),
            offset: 0,
        });
    }
    let target = if hub.description.is_dxil { dxil::target(&hub.module) } else { target(&hub.description, options) };
    if !hub.description.is_dxil {
        hub = crate::debug::settle(prepare(hub, &target, options)?);
    }
    let bindings = Bindings::assign(&hub, options)?;
    let mut lowering = Lowering::new(&hub, options, &bindings);
    lowering.out.intern_bytes(op::DataLayout, target.layout.as_bytes());
    lowering.out.intern_bytes(op::Triple, options.triple.as_ref().unwrap_or(&target.triple).as_bytes());
    lowering.run()?;
    let module = lowering.out.finish().module;
    let warnings = [hub.description.warnings.clone(), bindings.warnings(&hub.module, options, |_| true)].concat();
    Ok(Lowered { module, bindings: bindings.reported, heaps: bindings.heaps, warnings })
}

struct Target {
    triple: String,
    layout: String,
}

fn target(description: &Description, options: &Options) -> Target {
    /// The first LLVM that knows SPIR-V with logical addressing.
    const LOGICAL_SPIRV: Version = Version(18);
    if kernel::amdgcn::is_target(description, options) {
        return Target { triple: amdgcn::TRIPLE.to_owned(), layout: amdgcn::LAYOUT.to_owned() };
    }
    let stage = match &description.entry_points[..] {
        [only] => STAGES.iter().find(|row| row.0 == only.model).map(|row| row.1),
        _ => None,
    };
    let triple = if description.is_kernel || Version(options.llvm_version) < LOGICAL_SPIRV {
        format!("spirv{}-unknown-unknown", description.data_layout.pointer_bytes * 8)
    } else {
        format!("spirv1.6-unknown-vulkan1.3-{}", stage.unwrap_or("library"))
    };
    let program_space = if kernel::amdgcn::is_spirv_target(description, options) { "-P4" } else { "" };
    Target { triple, layout: layout::text(description.data_layout, description.is_kernel) + program_space }
}

fn prepare(mut hub: Hub, target: &Target, options: &Options) -> Result<Hub> {
    if let Some(name) = &options.entry {
        hub = passes::keep_entry(hub, name)?;
    }
    let options = &kernel::with_fixed_group_sizes(&mut hub.description, options);
    hub = passes::specialise(hub, options, false)?;
    if hub.description.is_kernel {
        hub = kernel::prepare(hub, options)?;
    } else {
        // A loop that only seems to be one must get no token, which `opt` would leave behind.
        if hub.module.insts().any(|inst| inst.op() == op::CondBr && Value(inst).operand(0).is_constant()) {
            hub = passes::simplify(hub)?;
        }
        hub = casts::cast_pointers(undefined::contain(hub)?)?;
    }
    let pointers = if kernel::amdgcn::is_target(&hub.description, options) { amdgcn::HUB_POINTERS } else { "" };
    let (old, new) = (hub.description.data_layout, TargetLayout::parse(&(target.layout.clone() + pointers)));
    let new = new.ok_or_else(|| Failure::Internal(format!("the data layout {} is wrong", target.layout)))?;
    relayout(hub, &|ty| old.size_and_alignment(ty), &|ty| new.size_and_alignment(ty))
}

/// The state of the emission. Keys are the hub's ids, and values are the output's.
struct Lowering<'h> {
    hub: &'h Module,
    description: &'h Description,
    options: &'h Options,
    bindings: &'h Bindings,
    /// The first entry point that each function is.
    entry_points: FxHashMap<Id, &'h EntryPoint>,
    out: Emitter,
    ids: IdMap<Id>,
    names: names::Names,
    declarations: declarations::Declarations,
    convergence: convergence::Convergence,
    resources: FxHashMap<Id, resources::Declared>,
    /// The output's globals that `opt` must keep even if no code uses them.
    kept: Vec<Id>,
    /// Whether a lane may become a helper or move to another wave, which changes what a later wave operation gives.
    may_change_lanes: bool,
    is_amdgcn: bool,
    debug: Option<crate::debug::Copier<'h>>,
}

impl<'h> Lowering<'h> {
    fn new(hub: &'h Hub, options: &'h Options, bindings: &'h Bindings) -> Self {
        let mut out = Emitter::default();
        out.tables().version = Version(options.llvm_version);
        Self {
            hub: &hub.module,
            description: &hub.description,
            options,
            bindings,
            entry_points: hub.description.entry_points.iter().rev().map(|entry| (entry.function, entry)).collect(),
            debug: crate::debug::Copier::of_hub(&hub.module, &hub.description.debug.units, &mut out),
            out,
            ids: hub.module.id_map(),
            names: names::Names::default(),
            declarations: declarations::Declarations::default(),
            convergence: convergence::Convergence::default(),
            resources: FxHashMap::default(),
            kept: Vec::new(),
            is_amdgcn: kernel::amdgcn::is_target(&hub.description, options),
            may_change_lanes: natives::may_change_lanes(&hub.module),
        }
    }

    fn run(&mut self) -> Result {
        let functions = Functions::new(self.hub);
        if self.is_amdgcn {
            self.check_amdgcn_functions()?;
        }
        self.name_symbols();
        self.find_convergent_functions(&functions);
        self.declare_interface()?;
        Body::all(self.hub, &functions).try_for_each(|body| self.function(body))?;
        if self.description.is_dxil { self.copy_named_metadata() } else { self.describe_module() }?;
        self.finish_debug_info();
        self.keep_globals();
        Ok(())
    }

    fn def(&self, id: Id) -> Value<'h> {
        Value(self.hub.def(id))
    }

    /// Whether it follows the conventions for shaders.
    fn is_shader(&self) -> bool {
        !self.description.is_kernel && !self.description.is_dxil
    }

    /// The output's address space for one of the hub's.
    fn space(&self, space: u32) -> u32 {
        if self.is_amdgcn { amdgcn::space(space) } else { space }
    }
}
