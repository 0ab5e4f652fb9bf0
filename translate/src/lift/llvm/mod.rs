//! Current LLVM IR to the hub.
//!
//! Only what an entry point or an export reaches is lifted. Plain instructions are copied by the opcode table, and
//! each function that is only declared is looked up once, in [`calls`]. A declaration may have any type, so the result
//! is verified.

mod accesses;
mod aliases;
mod alignment;
mod calls;
mod code;
mod copies;
mod debug;
mod flags;
mod flow;
mod generic;
mod hlsl;
mod interface;
mod kernel;
mod optimised;
mod spirv;
mod tokens;
mod triple;
mod values;
mod variables;

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::analysis::Functions;
use spvdx_model::llvm::{self, Symbol, Value, named_metadata, op, symbols};
use spvdx_model::spirv::BuiltIn;
use spvdx_model::{Id, IdMap, Module};

use super::weights::Weights;
use crate::debug::Copier;
use crate::hub::{Emitter, Hub, Operation};
use crate::llvm_ir::calls::Decorations;
use crate::llvm_ir::layout::TargetLayout;
use crate::llvm_ir::{records, relayout};
use crate::{Failure, Options, Result, passes};
use triple::Triple;

const WORD_BYTES: u64 = 4;

/// Who wrote the IR, which says what may be assumed beyond what it states.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Author {
    /// Of HLSL.
    Clang,
    /// A shader of spvdx's own, or anyone's kernel.
    SpvdxOrKernel,
    Other,
}

pub fn lift(module: &Module, options: &Options) -> Result<Hub> {
    if let Some(assembly) = module.insts().find(|inst| inst.op() == op::ModuleAsm) {
        return Err(Failure::unsupported(assembly, "assembly outside functions"));
    }
    let triple = Triple::of(module, options);
    let (functions, layout) = (Functions::new(module), target_layout(module, triple)?);
    let mut lifter = Lifter::new(module, &functions, options);
    lifter.debug = Copier::of_input(module, &mut lifter.out);
    lifter.out.description.is_kernel = !is_shader(module, triple);
    lifter.out.description.data_layout = layout.nearest();
    if lifter.is_kernel() {
        lifter.read_kernel_conventions();
        lifter.read_kernels()?;
    }
    let is_from_hlsl = !lifter.is_kernel() && named_metadata(module, records::ENTRY_POINTS).is_none();
    lifter.hlsl = is_from_hlsl.then(|| hlsl::Hlsl::new(module, triple, &layout));
    lifter.read_description()?;
    lifter.read_hlsl_interface()?;
    lifter.find_constructors()?;
    lifter.request_exports()?;
    while let Some(function) = lifter.pending.pop_front() {
        lifter.lift_function(Symbol(module.def(function)))?;
    }
    lifter.finish(&layout)
}

/// Whether an instruction or a symbol gives such SPIR-V as it is: in metadata, as a target type or as a `__spirv_*` call.
pub fn spells_out(origin: Value<'_>, output: spvdx_model::Op) -> bool {
    match output.role() {
        spvdx_model::Role::Annotation => return origin.attachments().any(|(kind, _)| kind.starts_with(b"spirv.")),
        // Those that stand for LLVM's own types come first.
        spvdx_model::Role::Type if output > spvdx_model::spirv::op::TypeUntypedPointerKHR => return true,
        _ => {}
    }
    origin.as_call().is_some_and(|call| is_spelled(call.callee_name()))
}

fn is_spelled(function: &[u8]) -> bool {
    crate::opencl::plain_name(function).starts_with(crate::llvm_ir::calls::PREFIX.as_bytes())
}

/// Whether it has the records of our own shaders, or a `__spirv_*` function.
pub fn spells_out_any(module: &Module) -> bool {
    named_metadata(module, records::ENTRY_POINTS).is_some()
        || symbols(module).any(|symbol| symbol.op() == llvm::op::Function && is_spelled(symbol.name()))
}

/// Whether a module gives such an instruction of the output: a mode, a target type, or for our own shaders the interface.
pub fn describes(module: &Module, output: spvdx_model::Op) -> bool {
    use spvdx_model::spirv::op as spirv;
    let is_own = named_metadata(module, records::ENTRY_POINTS).is_some();
    match output {
        spirv::ExecutionMode | spirv::ExecutionModeId => is_own || symbols(module).any(kernel::is_entry_point),
        spirv::Capability if named_metadata(module, records::CAPABILITIES).is_some() => true,
        spirv::Source => named_metadata(module, crate::llvm_ir::kernel::SOURCE).is_some(),
        spirv::Capability | spirv::EntryPoint | spirv::Variable | spirv::Decorate => is_own,
        spirv::TypeImage | spirv::TypeSampledImage | spirv::TypePipe => {
            module.insts().any(|inst| llvm::Type(inst).target_name().is_some_and(|name| name.starts_with(b"spirv.")))
        }
        _ => false,
    }
}

fn is_shader(module: &Module, triple: Triple<'_>) -> bool {
    matches!(triple.architecture(), b"spirv" | b"dxil") && !symbols(module).any(kernel::is_entry_point)
        || named_metadata(module, records::ENTRY_POINTS).is_some()
        || symbols(module).any(|symbol| symbol.attributes().text("hlsl.shader").is_some())
}

/// A module that gives none has that of its triple.
fn target_layout(module: &Module, triple: Triple<'_>) -> Result<TargetLayout> {
    let text = match (llvm::data_layout(module), triple.architecture()) {
        (b"", b"dxil") => "p:32:32-i1:32-i64:64-ve".into(),
        (b"", b"spir" | b"spirv32") => "p:32:32-i64:64".into(),
        (b"", _) => "i64:64".into(),
        (text, _) => String::from_utf8_lossy(text),
    };
    let offset = module.insts().find(|inst| inst.op() == op::DataLayout).map_or(0, |inst| inst.offset());
    let pointers = if kernel::has_amdgcn_spaces(module) { crate::llvm_ir::amdgcn::HUB_POINTERS } else { "" };
    match TargetLayout::parse(&format!("{text}{pointers}")) {
        Some(layout) if layout.is_big_endian => {
            Err(Failure::Unsupported { feature: "big-endian targets".into(), offset })
        }
        Some(layout) => Ok(layout),
        None => Err(Failure::Invalid { message: "the data layout has a wrong number".into(), offset }),
    }
}

/// The state of the lift. Keys are the input's ids, and values are the hub's.
struct Lifter<'m> {
    module: &'m Module,
    functions: &'m Functions,
    options: &'m Options,
    out: Emitter,
    /// What each type, constant, symbol, label and instruction has become.
    ids: IdMap<Id>,
    weights: Weights,
    /// The functions that have an id, and are not lifted yet.
    pending: VecDeque<Id>,
    /// How deep it is in a type or a constant.
    depth: usize,
    callees: FxHashMap<Id, calls::Callee>,
    /// The instruction that each `__spirv_*` function is.
    instructions: FxHashMap<Id, Option<(Operation, Decorations)>>,
    /// The hub's functions that are entry points, whatever their linkage.
    entry_functions: FxHashSet<Id>,
    /// The type that a parameter points to.
    pointees: FxHashMap<Id, Id>,
    /// The resource whose record a global holds.
    resources: FxHashMap<Id, Id>,
    /// The input variable of each built-in.
    built_ins: FxHashMap<BuiltIn, Id>,
    constructors: flow::Constructors,
    tokens: tokens::Tokens,
    flags: flags::Flags,
    kernel: kernel::Conventions,
    /// Whether an instruction that ends the invocation has left blocks unreachable.
    has_dead_blocks: bool,
    /// Whether there is work for [`copies::expand`].
    has_copies: bool,
    has_changed_code: bool,
    /// Whether what is precise keeps NaN, infinity and the sign of zero too.
    is_ieee: bool,
    /// Where the IR is clang's for HLSL, and not our own.
    hlsl: Option<hlsl::Hlsl<'m>>,
    debug: Option<Copier<'m>>,
}

impl<'m> Lifter<'m> {
    fn new(module: &'m Module, functions: &'m Functions, options: &'m Options) -> Self {
        Self {
            module,
            functions,
            options,
            out: Emitter::default(),
            ids: module.id_map(),
            weights: Weights(module.id_map()),
            pending: VecDeque::new(),
            depth: 0,
            callees: FxHashMap::default(),
            instructions: FxHashMap::default(),
            entry_functions: FxHashSet::default(),
            pointees: FxHashMap::default(),
            resources: FxHashMap::default(),
            built_ins: FxHashMap::default(),
            constructors: flow::Constructors::default(),
            tokens: tokens::Tokens::default(),
            flags: flags::Flags::new(module),
            kernel: kernel::Conventions::default(),
            has_dead_blocks: false,
            has_copies: false,
            has_changed_code: optimised::has_changed_code(module),
            is_ieee: named_metadata(module, records::IEEE).is_some(),
            hlsl: None,
            debug: None,
        }
    }

    fn def(&self, id: Id) -> Value<'m> {
        Value(self.module.def(id))
    }

    fn is_kernel(&self) -> bool {
        self.out.description.is_kernel
    }

    fn is_from_clang(&self) -> bool {
        self.hlsl.as_ref().is_some_and(|hlsl| hlsl.author == Author::Clang)
    }

    /// Whether it is a shader that neither clang nor spvdx wrote, and so means just what it says.
    fn is_foreign_shader(&self) -> bool {
        self.hlsl.as_ref().is_some_and(|hlsl| hlsl.author == Author::Other)
    }

    /// A shader exports only functions.
    fn request_exports(&mut self) -> Result {
        for symbol in symbols(self.module).filter(|it| !it.is_declaration() && !it.name().starts_with(b"llvm.")) {
            if llvm::linkage::is_local(self.linkage(symbol)) {
                continue;
            }
            if symbol.op() == op::Alias {
                self.export_alias(symbol)?;
            } else if self.is_kernel() || symbol.op() == op::Function {
                self.constant(symbol.value())?;
            }
        }
        Ok(())
    }

    fn finish(self, layout: &TargetLayout) -> Result<Hub> {
        let mut hub = self.out.finish();
        if let Some((inst, fault)) = passes::first_fault(&hub) {
            return Err(Failure::invalid(inst, fault));
        }
        interface::check_modes(&hub)?;
        interface::check_arrayed(&hub)?;
        if self.has_dead_blocks {
            hub = passes::order_blocks(hub)?;
        }
        let own = hub.description.data_layout;
        hub = relayout(hub, &|ty| layout.size_and_alignment(ty), &|ty| own.size_and_alignment(ty))?;
        if hub.description.is_kernel {
            hub = crate::opencl::read(hub)?;
        }
        if let Some(hlsl) = self.hlsl {
            return hlsl.finish(hub, self.ids, self.has_copies);
        }
        if self.has_copies {
            hub = copies::expand(hub, Author::SpvdxOrKernel)?;
        }
        if hub.description.is_kernel {
            return Ok(hub);
        }
        optimised::mark_handles_that_leave_loops(&mut hub);
        alignment::split_unaligned(hub, Author::SpvdxOrKernel)
    }
}
