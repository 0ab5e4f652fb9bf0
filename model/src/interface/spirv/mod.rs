//! The interface of a SPIR-V module.

mod defaults;
mod entry_points;
mod resources;
mod types;

use rustc_hash::FxHashMap;

use super::{Budget, Interface, SpecConstant};
use crate::spirv::{
    self, AddressingModel, Capability, Decoration, Decorations, Generator, LinkageType, MemoryModel, op,
};
use crate::{Id, InstRef, Malformed, Module, Role, unpack_string};

struct Reflector<'m> {
    module: &'m Module,
    decorations: Decorations<'m>,
    /// The `OpName` of each id, and the `OpMemberName` of each member.
    names: FxHashMap<(Id, Option<u32>), InstRef<'m>>,
    budget: Budget,
}

fn text_of(words: &[u32]) -> String {
    String::from_utf8_lossy(&unpack_string(words).collect::<Vec<_>>()).into_owned()
}

impl Interface {
    #[doc(hidden)]
    pub fn of_spirv(module: &Module) -> Result<Self, Malformed> {
        let header = module.spirv().copied().unwrap_or_default();
        let with_op = |wanted| module.insts().filter(move |inst| inst.op() == wanted);
        let names = with_op(op::Name).map(|inst| ((inst.id(0), None), inst));
        let member_names = with_op(op::MemberName).map(|inst| ((inst.id(0), Some(inst.word(1))), inst));
        let reflector = Reflector {
            module,
            decorations: Decorations::new(module),
            names: names.chain(member_names).collect(),
            budget: Budget::default(),
        };
        let generator = Generator::from_word(header.generator);
        let is_amdgcn = generator.is_amdgcn();
        let tool = generator.name().map_or_else(|| format!("tool {}", generator.tool), str::to_owned);
        let models = |inst: InstRef| format!("{} {}", AddressingModel(inst.word(0)), MemoryModel(inst.word(1)));
        Ok(Self {
            version: header.version.to_string(),
            producer: Some(if is_amdgcn {
                "LLVM, for amdgcn".to_owned()
            } else {
                format!("{tool}, version {}", generator.version)
            }),
            memory_model: with_op(op::MemoryModel).next().map(models),
            capabilities: with_op(op::Capability).map(|inst| Capability(inst.word(0)).to_string()).collect(),
            extensions: with_op(op::Extension).map(|inst| inst.string(0)).collect(),
            entry_points: reflector.entry_points()?,
            exports: reflector.exports(),
            resources: reflector.resources()?,
            spec_constants: reflector.spec_constants(),
            ..Self::default()
        })
    }
}

impl Reflector<'_> {
    fn name(&self, id: Id, member: Option<u32>) -> String {
        let name = self.names.get(&(id, member)).map(|inst| inst.string(1 + usize::from(member.is_some())));
        self.budget.charged(name.unwrap_or_default())
    }

    fn value_of(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.decorations.find(id, kind).map(spirv::Decorated::value)
    }

    fn exports(&self) -> Vec<String> {
        let linked = self.decorations.all().filter(|decorated| decorated.kind == Decoration::LinkageAttributes);
        let exported = linked.filter(|linkage| linkage.parameters().last() != Some(&LinkageType::Import.0));
        let functions = exported.filter(|linkage| self.module.def(linkage.target).role() == Role::Function);
        functions.map(|linkage| text_of(linkage.parameters())).collect()
    }

    fn spec_constants(&self) -> Vec<SpecConstant> {
        let ids = self.decorations.all().filter(|decorated| decorated.kind == Decoration::SpecId);
        let mut constants: Vec<_> = ids
            .map(|spec_id| {
                let constant = self.module.def(spec_id.target);
                let (name, type_name) = (self.name(spec_id.target, None), types::name(constant.ty()));
                SpecConstant { name, id: spec_id.value(), type_name, default: types::constant_text(constant) }
            })
            .collect();
        constants.sort_by_key(|constant| constant.id);
        constants
    }
}
