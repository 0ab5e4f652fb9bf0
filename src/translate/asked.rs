//! The target's rules that a shader can break by what it asks for. The input's validator knows none of them, so they
//! first show in the output, and are then the input's fault.

use super::blame::first_fault_of;
use crate::{Diagnostic, Report};

/// Those that a kernel, or valid SPIR-V or DXIL, can break too.
pub(super) const OF_ANY_FORMAT: [&str; 11] = [
    "image-variable-offset",
    "texel-pointer-format",
    "cluster-size",
    "group-constant",
    "interface-class-repeated",
    "mesh-output-limit",
    "workgroup-size-zero",
    "dxil-geometry-instances",
    "dxil-groupshared-size",
    "dxil-thread-group-needed",
    "dxil-wave-size-stage",
];

/// For a shader in LLVM IR, the starts of their ids. Every rule that ends in `-stage` is one too.
pub(super) const RULES: [&str; 34] = [
    "atomic-storage-class",
    "built-in-",
    "component-fit",
    "derivative-group-missing",
    "entry-point-called",
    "execution-scope",
    "image-format",
    "interface-class-repeated",
    "location-",
    "memory-scope",
    "mode-conflict",
    "push-constant-repeated",
    "recursion",
    "stage-io-type",
    "store-read-only",
    "workgroup-size-",
    "dxil-argument-infinite",
    "dxil-argument-range",
    "dxil-atomic-memory",
    "dxil-cbuffer-size",
    "dxil-counter-direction",
    "dxil-depth-duplicate",
    "dxil-derivative-",
    "dxil-groupshared-",
    "dxil-resource-overlap",
    "dxil-resource-stride",
    "dxil-sample-bias",
    "dxil-semantic-",
    "dxil-system-value-",
    "dxil-target-place",
    "dxil-texture-offsets",
    "dxil-thread-group-",
    "dxil-uav-rasterizer-ordered",
    "dxil-wave-size-",
];

/// The first fault in the verdict on the output that breaks such a rule.
pub(super) fn fault(output: &Report) -> Option<&Diagnostic> {
    let is_asked = |rule: &str| rule.ends_with("-stage") || RULES.iter().any(|start| rule.starts_with(start));
    first_fault_of(output, is_asked)
}

pub(super) fn fault_of_any_format(output: &Report) -> Option<&Diagnostic> {
    first_fault_of(output, |rule| OF_ANY_FORMAT.contains(&rule))
}
