//! A table keyed by id whose size follows the input's, whatever numbers the input uses.

use std::collections::HashMap;

use crate::Id;

/// Ids below a threshold index a vector; the rare ones above it go to a hash map. Absent entries read as the default.
#[derive(Clone, Debug, Default)]
pub struct IdMap<T> {
    dense: Vec<T>,
    sparse: HashMap<Id, T>,
    absent: T,
}

impl<T: Clone + Default> IdMap<T> {
    /// `dense_ids` must be justified by the size of the input, not by a number that it declares.
    pub fn with_dense_ids(dense_ids: usize) -> Self {
        Self { dense: vec![T::default(); dense_ids], sparse: HashMap::new(), absent: T::default() }
    }

    /// Empties the table and keeps its memory.
    pub fn reset(&mut self, dense_ids: usize) {
        self.dense.clear();
        self.dense.resize(dense_ids, T::default());
        self.sparse.clear();
    }

    #[inline]
    pub fn get(&self, id: Id) -> &T {
        match self.dense.get(id.0 as usize) {
            Some(value) => value,
            None => self.get_sparse(id),
        }
    }

    #[cold]
    fn get_sparse(&self, id: Id) -> &T {
        self.sparse.get(&id).unwrap_or(&self.absent)
    }

    #[inline]
    pub fn entry(&mut self, id: Id) -> &mut T {
        let index = id.0 as usize;
        if index < self.dense.len() { &mut self.dense[index] } else { self.sparse_entry(id) }
    }

    #[cold]
    fn sparse_entry(&mut self, id: Id) -> &mut T {
        self.sparse.entry(id).or_default()
    }

    pub(crate) fn reserve(&mut self, ids: usize) {
        self.dense.reserve(ids);
    }

    /// Keeps a newly allocated id dense, if those before it are.
    #[inline]
    pub(crate) fn grow_to(&mut self, id: Id) {
        if id.0 as usize == self.dense.len() && self.sparse.is_empty() {
            self.dense.push(T::default());
        }
    }

    pub(crate) fn dense_ids(&self) -> usize {
        self.dense.len()
    }
}
