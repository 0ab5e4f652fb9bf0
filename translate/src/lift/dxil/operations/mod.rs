//! The `dx.op` calls. Each row of the table names the function that expands some of them, one family a file.

mod arithmetic;
mod barriers;
mod bits;
mod buffers;
mod hits;
mod queries;
mod rays;
mod sampling;
mod stage;
mod table;
mod textures;
mod waves;

use std::ops::Index;
use std::sync::LazyLock;

use rustc_hash::{FxBuildHasher, FxHashMap};
use spvdx_model::dxil::{Opcode, Overloads};
use spvdx_model::llvm::{Call, Type, Value};
use spvdx_model::spirv::BuiltIn;
use spvdx_model::{Id, Op};

use super::Lifter;
use super::survey::WHOLE;
use super::values::is_hit_object;
use crate::hub::{Marks, Operation};
use crate::operations::Row;
use crate::stages::{HIT_QUESTIONS, QUERY_QUESTIONS, READ_BUILT_INS};
use crate::{Failure, Result};

/// Gives the result, or none.
type Expander = fn(&mut Lifter<'_>, &Site<'_>) -> Result<Id>;

#[derive(Clone, Copy)]
enum How {
    /// A row of the operations that map one to one.
    Direct(Operation),
    /// What it becomes, in the words of the manual, and the function that makes that.
    Expand(&'static str, Expander),
    /// It reads a built-in. Its arguments choose a component, or a row and a column.
    Input(BuiltIn),
    /// It asks a ray query: about the committed hit, the candidate, or neither.
    Query(Op, Option<bool>),
    /// It asks a hit object.
    Hit(Op),
    Refuse(&'static str),
}

/// From the tables that the lowering reads too.
fn shared(opcode: Opcode) -> Option<How> {
    let input = || READ_BUILT_INS.iter().find(|row| row.0 == opcode).map(|row| How::Input(row.1));
    let query = || {
        let &(op, first, committed) = QUERY_QUESTIONS.iter().find(|row| row.1 == opcode || row.2 == Some(opcode))?;
        Some(How::Query(op, committed.map(|_| opcode != first)))
    };
    let hit = || HIT_QUESTIONS.iter().find(|row| row.1 == opcode).map(|row| How::Hit(row.0));
    Row::of_dxil(opcode).map(|row| How::Direct(row.hub)).or_else(input).or_else(query).or_else(hit)
}

fn how(opcode: Opcode) -> Option<How> {
    static BY_OPCODE: LazyLock<FxHashMap<Opcode, &How>> = LazyLock::new(|| {
        let mut rows = FxHashMap::with_capacity_and_hasher(spvdx_model::dxil::OPERATIONS.len(), FxBuildHasher);
        table::TABLE.iter().for_each(|(opcodes, how)| rows.extend(opcodes.iter().map(|&opcode| (opcode, how))));
        rows
    });
    BY_OPCODE
        .get(&opcode)
        .map(|&&how| how)
        .or_else(|| shared(opcode))
        .or_else(|| table::family(opcode.operation()?).map(How::Refuse))
}

/// What becomes of an operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// In SPIR-V's words, as Markdown.
    Becomes(String),
    /// As this feature.
    Refused(&'static str),
}

/// None for an opcode that is no operation.
pub fn outcome(opcode: Opcode) -> Option<Outcome> {
    Some(Outcome::Becomes(match how(opcode)? {
        How::Direct(operation) => format!("`{operation}`"),
        How::Expand(text, _) => text.to_owned(),
        How::Input(built_in) => format!("the built-in `{built_in}`"),
        How::Query(op, _) | How::Hit(op) => format!("`{op}`"),
        How::Refuse(feature) => return Some(Outcome::Refused(feature)),
    }))
}

/// One call, or one lane of it. Indexing gives its arguments in the hub; the opcode is number 0.
pub struct Site<'m> {
    pub call: Call<'m>,
    pub opcode: Opcode,
    arguments: Vec<Id>,
    /// The result's type in the hub; for a struct, that of its first member.
    pub ty: Id,
}

impl Index<usize> for Site<'_> {
    type Output = Id;

    fn index(&self, index: usize) -> &Id {
        &self.arguments[index]
    }
}

impl<'m> Site<'m> {
    pub fn argument(&self, index: usize) -> Value<'m> {
        self.call.argument(index)
    }

    /// The result's type in DXIL; for a struct, that of its first member.
    pub fn result(&self) -> Type<'m> {
        let ty = Value(*self.call).ty();
        ty.members().next().unwrap_or(ty)
    }

    fn span(&self, first: usize, count: usize) -> &[Id] {
        &self.arguments[first..first + count]
    }

    /// The position of the parameter of that name, if the operation has one.
    fn position(&self, name: &str) -> Option<usize> {
        self.opcode.operation()?.argument_index(name)
    }

    fn constant(&self, index: usize) -> Result<u32> {
        let constant = self.argument(index).int();
        constant.map(|bits| bits as u32).ok_or_else(|| self.refuse("operand that is not constant"))
    }

    /// The row of a table that a constant argument chooses.
    fn choose<T: Copy>(&self, index: usize, rows: &[T]) -> Result<T> {
        let row = rows.get(self.constant(index)? as usize).copied();
        row.ok_or_else(|| Failure::invalid(*self.call, format!("argument {index} of {} is out of range", self.opcode)))
    }

    fn refuse(&self, feature: &str) -> Failure {
        Failure::unsupported(*self.call, format!("{feature}: {}", self.opcode))
    }
}

impl Lifter<'_> {
    pub(super) fn operation(&mut self, opcode: Opcode, call: Call<'_>) -> Result<Id> {
        let mut site = Site { call, opcode, arguments: vec![Id::NONE], ty: Id::NONE };
        let (Some(how), Some(operation)) = (how(opcode), opcode.operation()) else {
            return Err(site.refuse("unknown operation"));
        };
        if let How::Refuse(feature) = how {
            return Err(site.refuse(feature));
        }
        if call.arguments().len() != operation.parameters.len() + 1 {
            return Err(Failure::invalid(*call, format!("{opcode} has the wrong number of arguments")));
        }
        for argument in call.arguments().skip(1) {
            // The only narrow integers among the arguments that are not values of the overload are indices.
            let is_index = argument.ty().int_bits() == Some(8);
            site.arguments.push(if is_index { self.extended(argument, false) } else { self.value(argument) }?);
        }
        site.ty = if is_hit_object(Value(*call).ty()) { Id::NONE } else { self.ty(site.result())? };
        let takes_vectors = operation.overloads.first().is_some_and(|it| it.0 & Overloads::VECTORS.0 != 0);
        let is_lanewise = takes_vectors && Value(*call).ty().is_vector() && site.argument(1).ty().is_vector();
        if is_lanewise { self.expand_each_lane(how, site) } else { self.expand(how, &site) }
    }

    fn expand(&mut self, how: How, site: &Site<'_>) -> Result<Id> {
        match how {
            How::Direct(operation) => Ok(arithmetic::direct(self, site, operation)),
            How::Expand(_, expand) => expand(self, site),
            How::Input(built_in) => Ok(stage::read_built_in(self, site, built_in)),
            How::Query(op, is_committed) => queries::ask(self, site, op, is_committed),
            How::Hit(op) => hits::ask(self, site, op),
            How::Refuse(feature) => Err(site.refuse(feature)),
        }
    }

    fn expand_each_lane(&mut self, how: How, mut site: Site<'_>) -> Result<Id> {
        let (vectors, count) = (site.arguments.clone(), site.result().lanes().unwrap_or(1) as u32);
        site.ty = self.ty(site.result().scalar())?;
        let mut lanes = Vec::new();
        for lane in 0..count {
            for (argument, &vector) in site.arguments.iter_mut().zip(&vectors).skip(1) {
                *argument = self.out.extract(vector, lane);
            }
            lanes.push(self.expand(how, &site)?);
        }
        Ok(self.out.vector(&lanes))
    }

    /// Whether the shader uses a member of an operation's result.
    fn uses(&self, site: &Site<'_>, member: usize) -> bool {
        self.survey.used_members.get(site.call.result()) >> member & 1 != 0
    }

    /// Makes those members of an operation's result that the shader uses.
    fn give(&mut self, site: &Site<'_>, mut make: impl FnMut(&mut Self, usize) -> Result<Id>) -> Result<Id> {
        let (ty, mut members) = (Value(*site.call).ty(), Vec::new());
        for (index, member_type) in ty.members().enumerate() {
            let member = if self.uses(site, index) { make(self, index)? } else { Id::NONE };
            if member.is_some() && self.is_relaxed(member_type) && !self.out.value(member).is_constant() {
                self.out.description.mark(member, Marks::RELAXED);
            }
            members.push(member);
        }
        if *self.survey.used_members.get(site.call.result()) == WHOLE {
            let ty = self.ty(ty)?;
            return Ok(self.out.compose(ty, &members));
        }
        self.parts.insert(site.call.result(), members);
        Ok(Id::NONE)
    }

    /// As [`Self::give`], for members that exist already.
    fn give_all(&mut self, site: &Site<'_>, members: &[Id]) -> Result<Id> {
        self.give(site, |_, index| members.get(index).copied().ok_or_else(|| site.refuse("unknown result")))
    }

    fn give_lanes(&mut self, site: &Site<'_>, vector: Id) -> Result<Id> {
        self.give(site, |l, lane| Ok(l.out.extract(vector, lane as u32)))
    }

    /// An argument whose every bit has a meaning.
    fn argument(&mut self, site: &Site<'_>, index: usize, is_signed: bool) -> Id {
        self.extend(site[index], site.argument(index).ty(), is_signed)
    }

    /// An argument that counts as zero where it is undefined.
    fn or_zero(&mut self, site: &Site<'_>, index: usize) -> Id {
        let ty = self.out.type_of(site[index]);
        if site.argument(index).is_undef() { self.out.zero(ty) } else { site[index] }
    }

    fn int(&mut self) -> Id {
        self.out.int_type(32)
    }
}

#[cfg(test)]
mod tests {
    use spvdx_model::dxil::OPERATIONS;

    use super::*;

    #[test]
    fn every_operation_is_translated_or_refused_by_name() {
        let missing: Vec<_> =
            OPERATIONS.iter().filter(|row| outcome(row.opcode).is_none()).map(|row| row.name).collect();
        assert_eq!(missing, [""; 0]);
        assert_eq!(outcome(Opcode::WriteSamplerFeedback), Some(Outcome::Refused("sampler feedback")));
        assert_eq!(outcome(Opcode(u32::MAX)), None);
    }

    #[test]
    fn no_operation_has_two_rows() {
        let mut opcodes: Vec<_> = table::TABLE.iter().flat_map(|row| row.0).collect();
        opcodes.sort();
        assert_eq!(opcodes.windows(2).find(|pair| pair[0] == pair[1]), None);
    }
}
