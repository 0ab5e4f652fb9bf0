//! Entry points: their functions, signatures and properties, and each stage's inputs and outputs.

use spvdx_model::Id;
use spvdx_model::dxil::{ShaderFlags, ShaderKind, entry_tag};
use spvdx_model::llvm::{Builder, Type, Value};
use spvdx_model::spirv::{ExecutionMode, ExecutionModel};

use super::Lowering;
use super::functions::Head;
use super::memory::Pointer;
use crate::hub::{EntryPoint, Hub};
use crate::{Failure, Options, Result};

/// The state of the entry point being lowered. It is reset for each exported function.
pub struct Stage {
    /// `Library` for an exported function.
    pub kind: ShaderKind,
}

impl Default for Stage {
    fn default() -> Self {
        Self { kind: ShaderKind::Library }
    }
}

/// An entry point whose code has been emitted.
pub struct Entry {
    pub function: Id,
    pub name: Vec<u8>,
    pub kind: ShaderKind,
    /// The flags that do not follow from the code, such as early depth tests.
    pub flags: ShaderFlags,
    threads: Vec<u32>,
}

/// Rewrites the hub after everything is inlined and promoted once. It is promoted again afterwards, so this may put
/// outputs in private variables.
pub fn prepare(hub: Hub, _: &Options) -> Result<Hub> {
    Ok(hub)
}

/// Whether only a library can hold such an entry point.
pub fn needs_library(entry: &EntryPoint) -> bool {
    use ExecutionModel as M;
    matches!(
        entry.model,
        M::RayGenerationKHR | M::IntersectionKHR | M::AnyHitKHR | M::ClosestHitKHR | M::MissKHR | M::CallableKHR
    )
}

/// Sets `l.stage`, and emits the entry point's functions with [`Lowering::function`].
pub fn entry_point<'h>(l: &mut Lowering<'h>, entry: &'h EntryPoint) -> Result<Entry> {
    let threads = entry.mode(ExecutionMode::LocalSize).filter(|_| entry.model == ExecutionModel::GLCompute);
    let threads =
        threads.ok_or_else(|| Failure::unsupported(*l.def(entry.function), format!("stage: {}", entry.model)))?;
    l.stage = Stage { kind: ShaderKind::Compute };
    let name = l.unique_name(entry.name.as_bytes());
    let function = l.function(entry.function, &Head { name: &name, payloads: &[], attributes: &[] })?;
    Ok(Entry { function, name, kind: l.stage.kind, flags: ShaderFlags::default(), threads: threads.to_vec() })
}

/// Runs at the start of each function's first block, after its `alloca`s.
pub fn begin_function(_: &mut Lowering<'_>) -> Result {
    Ok(())
}

/// Runs before each `ret` of a function.
pub fn before_return(_: &mut Lowering<'_>) -> Result {
    Ok(())
}

/// Loads one scalar of type `ty` from an input or an output.
pub fn load<'h>(l: &mut Lowering<'h>, pointer: &Pointer<'h>, _ty: Type<'h>) -> Result<Id> {
    Err(l.refuse(format!("stage variable: {}", pointer.root.name_text())))
}

/// Stores one scalar of type `ty` to an output.
pub fn store<'h>(l: &mut Lowering<'h>, pointer: &Pointer<'h>, _ty: Type<'h>, _value: Id) -> Result {
    Err(l.refuse(format!("stage variable: {}", Value::name_text(pointer.root))))
}

impl Entry {
    /// The metadata of its signatures (or none), and its properties as tags and values, without the flags and the
    /// shader kind. `out` holds the finished code, without what was dead, and the shader model is 6.`minor`.
    pub fn describe(&self, out: &mut Builder, _minor: u32) -> (Id, Vec<(u32, Id)>) {
        let threads: Vec<_> = self.threads.iter().map(|&count| out.metadata_int(32, count.into())).collect();
        (Id::NONE, vec![(entry_tag::NUM_THREADS, out.tuple(&threads))])
    }
}
