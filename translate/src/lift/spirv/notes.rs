//! Names and decorations.

use spvdx_model::spirv::{Decorated, Decoration, StorageClass, op};
use spvdx_model::{Id, Inst, InstRef, Role, printable, unpack_string};

use super::Lifter;
use crate::Result;
use crate::hub::{HlslType, Marks, ProgramNotes};

pub(super) type DecorationList = Vec<(Decoration, Vec<u32>)>;

/// What the module says about an id elsewhere than in its definition.
#[derive(Clone, Default)]
pub(super) struct Note {
    name: Inst,
    member_names: Option<Box<rustc_hash::FxHashMap<u32, Inst>>>,
    is_decorated: bool,
}

/// The decorations that the hub holds in another form wherever they stand, or that only allow optimisations.
const ABSORBED: [Decoration; 16] = [
    Decoration::RelaxedPrecision,
    Decoration::NoContraction,
    Decoration::NonUniform,
    Decoration::SpecId,
    Decoration::BuiltIn,
    Decoration::LinkageAttributes,
    Decoration::Constant,
    Decoration::DescriptorSet,
    Decoration::Binding,
    Decoration::CounterBuffer,
    Decoration::AliasedPointer,
    Decoration::RestrictPointer,
    Decoration::AliasScopeINTEL,
    Decoration::NoAliasINTEL,
    Decoration::Uniform,
    Decoration::UniformId,
];

impl<'m> Lifter<'m> {
    pub(super) fn read_notes(&mut self, head: impl Iterator<Item = InstRef<'m>>) {
        for inst in head {
            match inst.op() {
                op::Name => self.notes.entry(inst.id(0)).name = inst.handle(),
                op::SourceExtension => self.comments.push(inst.string(0)),
                op::MemberName => {
                    let names = self.notes.entry(inst.id(0)).member_names.get_or_insert_default();
                    names.insert(inst.word(1), inst.handle());
                }
                _ => {}
            }
        }
        self.out.description.program_notes = ProgramNotes::read(&self.comments);
        self.commented_types = self.comments.iter().filter_map(|text| HlslType::read_comment(text)).collect();
        for Decorated { target, kind, .. } in self.decorations.all() {
            self.notes.entry(target).is_decorated = true;
            self.untraced.may_be_volatile |=
                kind == Decoration::Volatile && !self.decorations.has(target, Decoration::BuiltIn);
            self.untraced.has_volatile_address |= matches!(kind, Decoration::Volatile | Decoration::Coherent)
                && self.module.def(target).ty().storage_class() == Some(StorageClass::PhysicalStorageBuffer);
        }
    }

    pub(super) fn name(&self, id: Id) -> Vec<u8> {
        self.name_up_to(id, usize::MAX)
    }

    pub(super) fn name_up_to(&self, id: Id, bytes: usize) -> Vec<u8> {
        unpack_string(self.module.inst(self.notes.get(id).name).operands_from(1)).take(bytes).collect()
    }

    pub(super) fn name_text(&self, id: Id) -> String {
        self.module.inst(self.notes.get(id).name).string(1)
    }

    pub(super) fn member_name(&self, id: Id, member: u32) -> String {
        let name = self.notes.get(id).member_names.as_ref().and_then(|names| names.get(&member));
        name.map(|&name| self.module.inst(name).string(2)).unwrap_or_default()
    }

    pub(super) fn pass_name_on(&mut self, source: Id, id: Id) {
        if self.notes.get(source).name != Inst::NONE {
            let name = self.name(source);
            self.out.tables().set_name(id, &name);
        }
    }

    pub(super) fn is_decorated(&self, id: Id) -> bool {
        self.notes.get(id).is_decorated
    }

    pub(super) fn decoration(&self, id: Id, kind: Decoration) -> Option<Decorated<'m>> {
        self.is_decorated(id).then(|| self.decorations.find(id, kind)).flatten()
    }

    pub(super) fn has(&self, id: Id, kind: Decoration) -> bool {
        self.decoration(id, kind).is_some()
    }

    pub(super) fn marks(&self, id: Id) -> Marks {
        // A relaxed result is extended by the sign of its type, and the hub's integers come out unsigned.
        let is_signed = || {
            let ty = self.module.def(id).ty();
            if ty.is_pointer() { ty.pointee() } else { ty }.without_arrays().scalar().is_signed()
        };
        let is_relaxed = self.has(id, Decoration::RelaxedPrecision) && !is_signed();
        let marks = [(is_relaxed, Marks::RELAXED), (self.has(id, Decoration::NoContraction), Marks::PRECISE)];
        marks.into_iter().filter(|row| row.0).fold(Marks::NONE, |all, row| all | row.1)
    }

    /// The words that stand for an id among the parameters of a decoration or an execution mode.
    pub(super) fn parameter_words(&mut self, parameter: InstRef<'m>) -> Result<Vec<u32>> {
        Ok(match parameter.op() {
            op::ConstantStringAMDX | op::SpecConstantStringAMDX => parameter.operands().to_vec(),
            _ if parameter.role() == Role::Type => vec![spvdx_model::spirv::Type(parameter).width()],
            _ => vec![self.fixed_number(parameter)? as u32],
        })
    }

    /// Those that the hub holds in no other form, with their parameters as literals.
    pub(super) fn other_decorations(
        &mut self,
        all: impl IntoIterator<Item = Decorated<'m>>,
        held: &[Decoration],
    ) -> Result<DecorationList> {
        let mut list = Vec::new();
        for decorated in all {
            let kind = match decorated.kind {
                Decoration::AlignmentId => Decoration::Alignment,
                Decoration::MaxByteOffsetId => Decoration::MaxByteOffset,
                kind => kind,
            };
            if ABSORBED.contains(&kind) || held.contains(&kind) {
                continue;
            }
            let mut literals = decorated.parameters().to_vec();
            if matches!(decorated.inst.op(), op::DecorateId | op::MemberDecorateIdEXT) {
                let module = self.module;
                let words = literals.iter().map(|&id| self.parameter_words(module.def(Id(id))));
                literals = words.collect::<Result<Vec<_>>>()?.concat();
            }
            if let (Decoration::Alignment, [bytes]) = (kind, &mut literals[..]) {
                *bytes = super::memory::as_alignment(*bytes);
            }
            list.push((kind, literals));
        }
        Ok(list)
    }

    /// Gives `id` the decorations of `source` but for those that are `held` in another form.
    pub(super) fn pass_decorations_on(&mut self, source: Id, id: Id, held: &[Decoration]) -> Result {
        if self.is_decorated(source) {
            let all: Vec<_> = self.decorations.of(source).collect();
            let list = self.other_decorations(all, held)?;
            if !list.is_empty() {
                self.out.description.decorations.entry(id).or_default().extend(list);
            }
        }
        Ok(())
    }

    /// Keeps a mask of hints and its literals.
    pub(super) fn keep_control(&mut self, id: Id, words: &[u32]) {
        if words.first().is_some_and(|&mask| mask != 0) {
            self.out.description.controls.insert(id, words.to_vec());
        }
    }

    pub(super) fn leave_out_non_semantic(&mut self, inst: InstRef<'_>) {
        let set = inst.arg(0).string(0);
        self.out.description.warn(format!("the instructions of {} are left out", printable(&set)));
    }
}
