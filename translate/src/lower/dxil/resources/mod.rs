//! Buffers, images and samplers.

use spvdx_model::Id;
use spvdx_model::llvm::{Type, Value};

use super::Lowering;
use super::memory::Pointer;
use crate::hub::{Hub, Operation};
use crate::{Binding, Result};

#[derive(Default)]
pub struct Resources {}

/// What Direct3D lacks, and the application supplies in one constant buffer. Each is its byte offset there.
#[derive(Clone, Copy)]
pub enum Supplied {
    /// Three words.
    NumWorkgroups = 0,
    BaseVertex = 16,
    BaseInstance = 20,
    DrawIndex = 24,
    ViewIndex = 28,
}

/// Gives the scalars of the result.
pub type Expander = for<'h> fn(&mut Lowering<'h>, Value<'h>) -> Result<Vec<Id>>;

pub fn expansion(_: Operation) -> Option<Expander> {
    None
}

pub fn prepare(hub: Hub) -> Result<Hub> {
    Ok(hub)
}

impl<'h> Lowering<'h> {
    /// One word of a value that the application supplies. The first use declares the constant buffer.
    pub(super) fn supplied(&mut self, _value: Supplied, _component: u32) -> Result<Id> {
        Err(self.refuse("resources"))
    }

    /// The handle of an acceleration structure, an image or a sampler.
    pub(super) fn handle(&mut self, _value: Value<'h>) -> Result<Id> {
        Err(self.refuse("resources"))
    }

    pub(super) fn declare_resources(&mut self) -> Result {
        Ok(())
    }

    pub(super) fn describe_resources(&mut self) -> Result<(Id, Vec<Binding>)> {
        Ok((Id::NONE, Vec::new()))
    }

    pub(super) fn buffer_size(&mut self, _: Value<'h>) -> Result<Id> {
        Err(self.refuse("resources"))
    }

    pub(super) fn access_resource(&mut self, _: Value<'h>, _: &Pointer<'h>, _: &[(u64, Type<'h>)]) -> Result<Vec<Id>> {
        Err(self.refuse("resources"))
    }
}
