//! DXIL: the container, its parts, the operations, and the meaning of the metadata.
