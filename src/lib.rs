//! Reads, writes and validates SPIR-V and DXIL.
