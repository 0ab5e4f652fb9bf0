//! From an object and a byte offset to typed access chains.
//!
//! [`route`] finds the chains against the object's declared shape. Where there are none, a buffer is reached through a
//! second variable on the same binding that is an array of scalars, and any other object becomes such an array.

mod access;
mod atomics;
mod coherence;
mod objects;
mod route;
#[cfg(test)]
mod tests;
mod unused;
mod variables;

use std::rc::Rc;

use spvdx_model::Id;
use spvdx_model::spirv::StorageClass;

use super::shapes::Shape;
pub use atomics::orders_resources;
pub use coherence::needs_vulkan_model;
use route::Offset;

/// What a pointer points into.
#[derive(Clone, Debug)]
pub struct Object {
    /// The hub's global, `alloca`, parameter or texel pointer.
    root: Id,
    pub shape: Rc<Shape>,
    class: StorageClass,
    fallback: Fallback,
    pub is_writable: bool,
}

/// What serves an access that the object's shape does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fallback {
    /// Its type is part of an interface.
    None,
    /// An array of scalars on the same binding.
    Scalars,
    /// An array of so many 16-byte rows on the same binding.
    Rows(u32),
    /// The object can be declared as an array of scalars instead.
    Flatten,
    /// It is such an array or such rows already.
    Flat,
}

/// Where a pointer points.
#[derive(Clone, Debug)]
pub struct Place {
    pub object: Rc<Object>,
    /// The hub's index into an array of descriptors.
    descriptor: Option<Id>,
    is_non_uniform: bool,
    offset: Offset,
}
