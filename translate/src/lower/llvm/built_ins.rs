//! A shader's inputs: which never change, and which LLVM reads with an intrinsic.

use spvdx_model::Id;
use spvdx_model::llvm::{Symbol, Value, at};
use spvdx_model::spirv::{BuiltIn, Decoration};

use super::Lowering;
use crate::Result;
use crate::hub::{Address, space};
use crate::llvm_ir::intrinsics::{BUILT_INS, SPV_VERSION};

const WORD_BYTES: i64 = 4;

/// What a demotion, a reported hit or a call of another shader may change.
fn may_change(built_in: BuiltIn) -> bool {
    const CHANGING: [BuiltIn; 6] = [
        BuiltIn::HelperInvocation,
        BuiltIn::RayTmaxKHR,
        BuiltIn::SubgroupSize,
        BuiltIn::SubgroupLocalInvocationId,
        BuiltIn::SMIDNV,
        BuiltIn::WarpIDNV,
    ];
    CHANGING.contains(&built_in) || (BuiltIn::SubgroupEqMask.0..=BuiltIn::SubgroupLtMask.0).contains(&built_in.0)
}

impl<'h> Lowering<'h> {
    pub(super) fn is_fixed_input(&self, global: Symbol<'_>) -> bool {
        let variable = self.description.stage_variables.get(&global.result());
        global.address_space() == space::INPUT
            && variable.is_some_and(|it| !it.has(Decoration::Volatile) && !it.built_in.is_some_and(may_change))
    }

    /// What a `load` gives, if it reads whole lanes of a built-in that has an intrinsic.
    pub(super) fn read_built_in(&mut self, load: Value<'h>) -> Result<Option<Id>> {
        let pointer = load.operand(at::Load::pointer);
        let is_input = pointer.ty().address_space() == Some(space::INPUT) && load.ty().scalar().int_bits() == Some(32);
        if !(is_input && self.is_shader() && self.options.llvm_version >= SPV_VERSION) {
            return Ok(None);
        }
        let address = Address::of(pointer, self.description.data_layout);
        let built_in = self.description.stage_variables.get(&address.root).and_then(|variable| variable.built_in);
        let Some(&(name, _, lanes)) = BUILT_INS.iter().find(|row| Some(row.1) == built_in) else { return Ok(None) };
        let variables = self.description.stage_variables.values();
        // The intrinsic does not say which variable it reads.
        if self.entry_points.len() > 1 && variables.filter(|it| it.built_in == built_in).nth(1).is_some() {
            return Ok(None);
        }
        let (first, count) = (address.constant / WORD_BYTES, load.ty().lanes().unwrap_or(1) as i64);
        let is_whole = address.terms.is_empty() && address.constant % WORD_BYTES == 0 && load.ty().lanes() != Some(1);
        if !is_whole || first < 0 || first + count > lanes.into() {
            return Ok(None);
        }
        let int = self.ty(load.ty().scalar())?;
        let read = |lane| {
            let lane = self.out.u32(lane as u32);
            if lanes == 1 { self.intrinsic(name, &[], int, &[]) } else { self.intrinsic(name, &[int], int, &[lane]) }
        };
        let values: Vec<_> = (first..first + count).map(read).collect();
        Ok(Some(self.out.vector(&values)))
    }
}
