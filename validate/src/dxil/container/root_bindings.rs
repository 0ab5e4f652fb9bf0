//! The registers that a root signature binds: they may not overlap, and must cover the shader's.

use std::collections::BTreeMap;
use std::fmt;

use spvdx_model::diagnostic::Place;
use spvdx_model::dxil::parts::{BindingType, Content, PipelineResource};
use spvdx_model::dxil::{Container, Part, PartName, ResourceClass, ShaderKind};

use super::root_signature::Owner;
use crate::{Check, Findings, error, require};

rules! {
    /// No stage may see one register twice in a root signature.
    ///
    /// Two parameters, ranges or static samplers may share a register only if each is visible to one stage, and the
    /// stages differ.
    ROOT_OVERLAP = "root-signature-overlap" {
        section: "Direct3D 12, root signatures",
        references: ["Container.RootSignatureIncompatible"],
        example: "
            ; part RTS0 = 2 2 24 0 72 0  2 0 48  1 5 60  0 0 0  0 0 4
        ",
    }

    /// The root signature must bind every resource of the shader.
    ///
    /// One parameter, range or static sampler that the stage can see must hold all of a resource's registers, and no
    /// `DENY_*` flag may shut the stage out. A root descriptor is only an address, so it cannot stand for a texture, a
    /// typed buffer or a buffer with a counter.
    ROOT_BINDING = "root-signature-binding" {
        section: "Direct3D 12, root signatures",
        references: ["Container.RootSignatureIncompatible"],
        example: "
            ; srv: Texture2D
            ; part RTS0 = 2 0 24 0 24 0
        ",
    }
}

const VISIBLE_TO_ALL: u32 = 0;

/// For each visibility: its stage, and the root flag that denies that stage access.
pub(super) const VISIBILITIES: [(ShaderKind, u32); 8] = [
    (ShaderKind::Compute, 0),
    (ShaderKind::Vertex, 0x2),
    (ShaderKind::Hull, 0x4),
    (ShaderKind::Domain, 0x8),
    (ShaderKind::Geometry, 0x10),
    (ShaderKind::Pixel, 0x20),
    (ShaderKind::Amplification, 0x100),
    (ShaderKind::Mesh, 0x200),
];

#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub owner: Owner,
    pub visibility: u32,
    pub class: ResourceClass,
    pub space: u32,
    pub first: u32,
    pub last: u32,
    /// Whether it is a root descriptor or root constants.
    pub is_in_root: bool,
}

/// Registers as HLSL writes them.
struct Registers(ResourceClass, u32, u32, u32);

impl fmt::Display for Registers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(class, space, first, last) = *self;
        let letter = class.register_letter();
        match last {
            _ if last == first => write!(f, "{letter}{first} in space {space}"),
            u32::MAX => write!(f, "{letter}{first} and up in space {space}"),
            _ => write!(f, "{letter}{first} to {letter}{last} in space {space}"),
        }
    }
}

pub(super) struct Bindings {
    root_flags: u32,
    /// By visibility, class, space and first register. Those of one visibility do not overlap.
    sorted: BTreeMap<(u32, ResourceClass, u32, u32), Binding>,
}

impl Bindings {
    pub fn new(root_flags: u32) -> Self {
        Self { root_flags, sorted: BTreeMap::new() }
    }

    /// The last binding of exactly this visibility that holds any of the registers.
    fn touching(&self, visibility: u32, Registers(class, space, first, last): &Registers) -> Option<&Binding> {
        let mut before = self.sorted.range((visibility, *class, *space, 0)..=(visibility, *class, *space, *last));
        before.next_back().map(|(_, binding)| binding).filter(|binding| binding.last >= *first)
    }

    pub fn add(&mut self, binding: Binding) -> Check {
        let Binding { owner, visibility, class, space, first, last, .. } = binding;
        let registers = Registers(class, space, first, last);
        let shares_stage = |other: &u32| visibility == VISIBLE_TO_ALL || [VISIBLE_TO_ALL, visibility].contains(other);
        let mut rivals = (0..VISIBILITIES.len() as u32).filter(shares_stage);
        if let Some(other) = rivals.find_map(|visibility| self.touching(visibility, &registers)) {
            let message = format!("{owner} binds {registers}, which overlaps {}", other.owner);
            let taken = Registers(class, space, other.first, other.last);
            return Err(error(&ROOT_OVERLAP, owner.place, message).related(other.owner.place, format!("binds {taken}")));
        }
        self.sorted.insert((visibility, class, space, first), binding);
        Ok(())
    }

    /// Checks the resources that `PSV0` lists, as the runtime does.
    pub fn check_shader(&self, container: &Container, root: &Part, stage: ShaderKind, findings: &Findings<'_>) {
        let Some(part) = container.part(PartName::PSV0) else { return };
        let Content::PipelineState(state) = &part.content else {
            let message = "the root signature cannot be shown to fit the shader, whose bindings in PSV0 are damaged";
            return findings.report(error(&ROOT_BINDING, Place::Offset(root.offset), message));
        };
        let visibility = VISIBILITIES.iter().position(|row| row.0 == stage).unwrap_or(0);
        let start = part.offset + state.offsets().resources;
        if !state.resources.rows.is_empty() && self.root_flags & VISIBILITIES[visibility].1 != 0 {
            let message =
                format!("the shader has resources, but the root signature denies {} shaders", stage.describe());
            return findings.report(error(&ROOT_BINDING, Place::Offset(start), message));
        }
        for (index, resource) in state.resources.rows.iter().enumerate() {
            let place = Place::Offset(start + index * state.resources.stride);
            findings.check(self.check_resource(place, resource, visibility as u32));
        }
    }

    fn check_resource(&self, place: Place, resource: &PipelineResource, visibility: u32) -> Check {
        use BindingType::*;
        let Some(binding_type) = BindingType::from_number(resource.binding_type) else { return Ok(()) };
        let first = resource.lower_bound;
        // Of an unbounded array, only the start has to be bound.
        let last = if resource.upper_bound == u32::MAX { first } else { resource.upper_bound };
        let registers = Registers(binding_type.class(), resource.space, first, last);
        let mut visible = [VISIBLE_TO_ALL, visibility].into_iter().filter_map(|it| self.touching(it, &registers));
        let Some(binding) = visible.find(|binding| binding.first <= first && first <= last && last <= binding.last)
        else {
            let message = format!("the shader uses {registers}, which the root signature does not bind for its stage");
            return Err(error(&ROOT_BINDING, place, message));
        };
        require!(
            !(binding.is_in_root && matches!(binding_type, TypedSrv | TypedUav | CounterUav)),
            ROOT_BINDING,
            binding.owner.place,
            "{} is a root descriptor, but {registers} is {}, which needs a descriptor table",
            binding.owner,
            if binding_type == CounterUav { "a buffer with a counter" } else { "a texture or a typed buffer" }
        );
        Ok(())
    }
}
