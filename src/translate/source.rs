//! The input of a translation: reads it, checks it, lifts it, and finds places in it.

use spvdx_model::dxil::PartName;
use spvdx_model::{InstRef, Module};
use spvdx_translate::hub::Hub;
use spvdx_translate::{Failure, Options, lift};

use super::{TranslateError, TranslateOptions, rejection};
use crate::info::reflection_in;
use crate::shader::Body;
use crate::{Location, Shader};

pub(super) struct Source {
    module: Module,
    /// A DXIL container's module with names and layouts.
    reflection: Option<Module>,
}

impl Source {
    pub fn read(bytes: &[u8], options: &TranslateOptions) -> Result<Self, TranslateError> {
        let shader = Shader::from_bytes(bytes)?;
        // Whatever offsets the buffers declare are carried over as they are.
        if let Some(report) = rejection(bytes, options, |validation| validation.scalar_block_layout = true) {
            return Err(TranslateError::Invalid(report));
        }
        Ok(match shader.0 {
            Body::Module(module) => Self { module, reflection: None },
            Body::Container(container) => {
                let module = crate::shader::module_in(&container, PartName::DXIL)?.ok_or_else(|| {
                    let feature = "a container without a program".to_owned();
                    TranslateError::Unsupported { feature, location: Box::default() }
                })?;
                Self { module, reflection: reflection_in(&container)? }
            }
        })
    }

    pub fn lift(&self, options: &Options) -> Result<Hub, Failure> {
        if self.module.spirv().is_some() {
            return Err(Failure::Unsupported { feature: "translation from SPIR-V".to_owned(), offset: 0 });
        }
        lift::dxil::lift(&self.module, self.reflection.as_ref(), options)
    }

    /// The instruction at an offset, for a person to read.
    pub fn location(&self, offset: usize) -> Location {
        let is_there = |inst: &InstRef| offset != 0 && inst.offset() == offset;
        let found =
            self.module.insts().rfind(is_there).map(|inst| crate::validate::locate(&self.module, inst.handle()));
        found.unwrap_or(Location { offset, ..Location::default() })
    }
}
