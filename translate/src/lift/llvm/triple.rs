//! The triple of a module. LLVM's own tests leave it to the command line, so the code may have to tell.

use spvdx_model::Module;
use spvdx_model::llvm::{self, Symbol, op, symbols};

use super::hlsl;
use crate::Options;
use crate::hub::space;

#[derive(Clone, Copy)]
pub struct Triple<'m>(pub &'m [u8]);

impl<'m> Triple<'m> {
    /// The module's own, the user's, that of the shader that it seems to be, or an empty one.
    pub fn of(module: &'m Module, options: &'m Options) -> Self {
        let given = Some(llvm::triple(module)).filter(|own| !own.is_empty());
        Self(given.or(options.triple.as_deref().map(str::as_bytes)).unwrap_or_else(|| {
            let shown = symbols(module).filter_map(architecture_shown_by).min();
            shown.or(options.needs_shader.then_some("spirv")).unwrap_or_default().as_bytes()
        }))
    }

    /// Without a version.
    pub fn architecture(self) -> &'m [u8] {
        let whole = self.0.split(|&byte| byte == b'-').next().unwrap_or_default();
        [&b"spirv32"[..], b"spirv64", b"spirv", b"dxil"].into_iter().find(|it| whole.starts_with(it)).unwrap_or(whole)
    }

    /// The part that names a shader's stage.
    pub fn last_part(self) -> &'m [u8] {
        self.0.rsplit(|&byte| byte == b'-').next().unwrap_or_default()
    }

    /// The minor number of its shader model.
    pub fn shader_model(self) -> Option<u32> {
        str::from_utf8(self.0).ok()?.split_once("shadermodel6.")?.1.split('-').next()?.parse().ok()
    }
}

fn architecture_shown_by(symbol: Symbol<'_>) -> Option<&'static str> {
    let is_vulkans = matches!(symbol.address_space(), space::OUTPUT | space::PRIVATE..=space::PUSH_CONSTANT);
    match symbol.name() {
        name if name.starts_with(b"llvm.dx.") => Some("dxil"),
        name if hlsl::is_intrinsic(name) || is_vulkans && symbol.op() == op::Global => Some("spirv"),
        _ => None,
    }
}
