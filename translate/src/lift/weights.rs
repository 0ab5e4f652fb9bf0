//! Refuses a type that is too large to walk as a tree, which doubles with each struct that holds the one before it twice.

use spvdx_model::llvm::Type;
use spvdx_model::{Id, IdMap, InstRef, limits};

use crate::{Failure, Result};

/// How many types each holds, counting each use.
pub(super) struct Weights(pub IdMap<usize>);

impl Weights {
    /// The parts have been added before.
    pub fn add(&mut self, ty: InstRef<'_>, parts: impl Iterator<Item = Id>) -> Result {
        let weight = parts.fold(1usize, |sum, part| sum.saturating_add(*self.0.get(part)));
        if weight > limits::TYPE_PARTS {
            return Err(Failure::unsupported(ty, "huge types: the members within a struct pass spvdx's limits"));
        }
        *self.0.entry(ty.result()) = weight;
        Ok(())
    }

    pub fn add_llvm(&mut self, ty: Type<'_>) -> Result {
        self.add(*ty, ty.element().into_iter().chain(ty.members()).map(|part| part.result()))
    }
}
