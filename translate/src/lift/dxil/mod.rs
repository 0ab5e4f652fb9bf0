//! Valid DXIL to the hub.
//!
//! - A minimum-precision `half` becomes a `float`. A minimum-precision `i16`, and an `i8`, become an `i32` whose upper
//!   bits mean nothing: whatever depends on them extends the value first.
//! - A handle becomes its index among the resources of one range or heap, and each use traces it back to that.
//! - A vector of one lane becomes a scalar.

mod code;
mod debug;
mod flow;
mod handles;
pub(super) mod layouts;
mod operations;
pub(super) mod resources;
pub(super) mod signatures;
pub(super) mod stages;
mod survey;
mod values;

use rustc_hash::FxHashMap;
use spvdx_model::analysis::Functions;
use spvdx_model::dxil::{Program, ShaderKind};
use spvdx_model::interface::Reflection;
use spvdx_model::llvm::{linkage, op, symbols};
use spvdx_model::spirv::StorageClass;
use spvdx_model::{Id, IdMap, Module};

pub use operations::{Outcome, outcome};

use crate::hub::{Description, Emitter, Hub, ProgramNotes};
use crate::{Failure, Options, Result, passes};

/// `reflection` is the module of the `STAT` or `ILDB` part, which has the names and layouts that the program lacks.
/// `described` is the one with debug information, after [`debug_calls_to_records`](spvdx_model::llvm::debug_calls_to_records).
pub fn lift(
    module: &Module,
    reflection: Option<&Module>,
    described: Option<&Module>,
    options: &Options,
) -> Result<Hub> {
    let (program, functions) = (Program::read(module), Functions::new(module));
    if let Some(error) = program.errors.first() {
        return Err(Failure::invalid(module.inst(error.node), error.message.clone()));
    }
    let mut lifter = Lifter {
        module,
        program: &program,
        functions: &functions,
        survey: survey::Survey::new(module, &functions),
        out: Emitter::default(),
        ids: module.id_map(),
        weights: super::weights::Weights(module.id_map()),
        globals: FxHashMap::default(),
        parts: FxHashMap::default(),
        callees: Vec::new(),
        inlined: Vec::new(),
        has_dead_blocks: false,
        resources: resources::Declared::default(),
        stage: stages::Stage::outside(program.kind),
        built_ins: FxHashMap::default(),
        shared: FxHashMap::default(),
        ray_queries: FxHashMap::default(),
        debug: None,
    };
    lifter.out.description.program_notes = ProgramNotes::of(module, &program);
    lifter.debug = described.and_then(|it| debug::Twins::find(module, &functions, it, &mut lifter.out)).map(Box::new);
    let reflected = reflection.or(Some(module).filter(|_| !program.resources.all().is_empty()));
    let reflection = reflected.map(|module| (module, Reflection::new(module)));
    reflection.iter().try_for_each(|(module, reflection)| lifter.declare_resources(module, reflection))?;
    lifter.lift_entry_points(options.entry.as_deref())?;
    reflection.iter().for_each(|(_, reflection)| lifter.note_declaration(reflection.program()));
    if options.entry.is_none() {
        lifter.request_exports()?;
    }
    lifter.lift_callees()?;
    lifter.finish()
}

/// The program as it is, for LLVM IR, which can hold the `dx.op` calls that SPIR-V has no counterpart for. `feature` is
/// what [`lift`] refused.
pub fn keep(module: &Module, feature: &str) -> Hub {
    let mut description = Description::default();
    description.is_dxil = true;
    description.warn(format!("the output keeps all of DXIL's dx.op calls and metadata, because of {feature}"));
    Hub { module: module.clone(), description }
}

struct Lifter<'m> {
    module: &'m Module,
    program: &'m Program,
    functions: &'m Functions,
    survey: survey::Survey,
    out: Emitter,
    /// What each type, constant, function, label and instruction has become.
    ids: IdMap<Id>,
    weights: super::weights::Weights,
    globals: FxHashMap<Id, Id>,
    /// The members of each operation's result that is only ever taken apart.
    parts: FxHashMap<Id, Vec<Id>>,
    /// The functions that are called or exported, and not lifted yet.
    callees: Vec<Id>,
    /// The hub's functions that are only parts of an entry point.
    inlined: Vec<Id>,
    has_dead_blocks: bool,
    resources: resources::Declared,
    stage: stages::Stage,
    /// The inputs that all entry points share, by built-in and by whether a pixel shader reads it.
    built_ins: FxHashMap<(spvdx_model::spirv::BuiltIn, bool), Id>,
    /// The one variable of a storage class and a type, such as a payload.
    shared: FxHashMap<(StorageClass, Id), Id>,
    /// The variable of each ray query, by its handle.
    ray_queries: FxHashMap<u32, Id>,
    debug: Option<Box<debug::Twins<'m>>>,
}

impl Lifter<'_> {
    fn request_exports(&mut self) -> Result {
        let program = self.program;
        for function in symbols(self.module).filter(|symbol| program.is_library() && symbol.op() == op::Function) {
            let id = function.result();
            let is_shader = program.entry_point(id).is_some() || program.is_patch_function(id);
            if !(is_shader || function.is_declaration() || linkage::is_local(function.linkage())) {
                self.value(function.value())?;
            }
        }
        Ok(())
    }

    fn lift_callees(&mut self) -> Result {
        let mut next = 0;
        while let Some(&function) = self.callees.get(next) {
            self.stage = stages::Stage::outside(self.program.kind);
            let (lifted, promised) = (self.lift_function(function)?, *self.ids.get(function));
            self.out.replace(promised, lifted);
            next += 1;
        }
        Ok(())
    }

    fn finish(self) -> Result<Hub> {
        let mut hub = self.out.finish();
        if self.has_dead_blocks {
            hub = passes::order_blocks(hub)?;
        }
        if cfg!(debug_assertions) {
            passes::verify(&hub)?;
        }
        if self.inlined.is_empty() {
            return Ok(hub);
        }
        passes::inline(hub, |function| self.inlined.binary_search(&function.result()).is_ok())
    }

    fn is_pixel_shader(&self) -> bool {
        self.stage.kind == ShaderKind::Pixel
    }
}
