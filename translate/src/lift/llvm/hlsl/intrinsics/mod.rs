//! The `llvm.dx.*` and `llvm.spv.*` intrinsics. The [`table`] says what each takes and what becomes of it.

mod arithmetic;
mod buffers;
mod table;
mod textures;
mod waves;

use std::ops::Index;

use rustc_hash::FxHashMap;
use spvdx_model::llvm::{Call, Type, Value, at, followed_by, op};
use spvdx_model::spirv::BuiltIn;
use spvdx_model::{Id, InstRef};

use super::handles::Handles;
use super::kinds::is_handle;
use super::stages::Stages;
use crate::hub::Emitter;
use crate::lift::llvm::calls;
use crate::llvm_ir::intrinsics::{BUILT_INS, stem};
use crate::{Failure, Result};
use table::ROWS;

pub struct Row {
    /// Without `llvm.dx.` or `llvm.spv.`, and the suffix for its types.
    pub names: &'static [&'static str],
    /// A letter for each argument, as [`fits`] reads them; `|` comes before another form.
    takes: &'static str,
    pub how: How,
}

#[derive(Clone, Copy)]
pub enum How {
    /// It is the SPIR-V instruction that we write it for.
    Instruction,
    Computes(fn(&mut Emitter, &Site<'_>) -> Result<Id>),
    /// It reads the built-in that we write it for.
    Input,
    Reads(BuiltIn),
    Stage(fn(&mut Stages, &mut Emitter, &Site<'_>) -> Result<Id>),
    /// This and the next wait until it is known which resource each handle stands for.
    Makes(Making),
    Uses(fn(&mut Handles, &mut Emitter, &Site<'_>) -> Result<Id>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Making {
    Bound {
        is_implicit: bool,
    },
    Heap,
    /// The handle of a buffer's counter is that of the buffer. One in a heap has no binding of either kind.
    Counter {
        is_implicit: Option<bool>,
    },
    NonUniform,
}

/// A call, with its arguments and its result's type in the hub.
pub struct Site<'m> {
    pub place: InstRef<'m>,
    pub arguments: Vec<Id>,
    pub ty: Id,
    /// Which of its row's names it has.
    pub name: &'static str,
    pub is_dxil: bool,
    /// As the input has it.
    pub signature: Type<'m>,
}

impl Index<usize> for Site<'_> {
    type Output = Id;

    fn index(&self, index: usize) -> &Id {
        &self.arguments[index]
    }
}

impl Site<'_> {
    pub fn refuse(&self, feature: &str) -> Failure {
        Failure::unsupported(self.place, format!("{feature}: {}", self.name))
    }

    pub fn mismatch(&self) -> Failure {
        Failure::invalid(self.place, format!("the intrinsic {} cannot have the type {}", self.name, self.signature))
    }

    pub fn constant(&self, out: &Emitter, index: usize) -> Result<u32> {
        out.value(self[index]).int().map(|word| word as u32).ok_or_else(|| self.refuse("argument that is not constant"))
    }

    /// What an expansion gave, if that has the call's type.
    pub fn checked(&self, out: &Emitter, result: Id) -> Result<Id> {
        let ty = if result.is_some() { out.type_of(result) } else { Id::NONE };
        let is_pointer = |ty| out.ty(ty).is_pointer();
        (ty == self.ty || is_pointer(ty) && is_pointer(self.ty)).then_some(result).ok_or_else(|| self.mismatch())
    }
}

/// Capitals take vectors too.
fn fits(letter: u8, ty: Type<'_>, first: Type<'_>) -> bool {
    let (scalar, is_int) = (ty.scalar(), matches!(ty.scalar().int_bits(), Some(8 | 16 | 32 | 64)));
    let is_float = matches!(scalar.op(), op::TypeHalf | op::TypeFloat | op::TypeDouble);
    let has_class = match letter.to_ascii_lowercase() {
        b'=' => return ty == first,
        b'h' => is_handle(ty),
        b'p' => ty.is_pointer(),
        b'b' => scalar.int_bits() == Some(1),
        b'w' => scalar.int_bits() == Some(32),
        b'i' => is_int,
        b'f' => is_float,
        b's' => scalar.op() == op::TypeFloat,
        b'd' => scalar.op() == op::TypeDouble,
        b'n' => is_int || is_float,
        b'a' => is_int || is_float || scalar.int_bits() == Some(1),
        _ => true,
    };
    has_class && (!ty.is_vector() || !letter.is_ascii_lowercase())
}

/// With which of its names the function has. LLVM does not look at the suffix, so IR by hand may spell it freely.
fn row_of(function: &[u8]) -> Option<(&'static Row, &'static str)> {
    let plain = match str::from_utf8(function).ok()? {
        "__hlsl_wave_get_lane_index" => "wave.getlaneindex",
        full => full.strip_prefix("llvm.dx.").or(full.strip_prefix("llvm.spv."))?,
    };
    let spelled = [".half", ".float", ".double", ".bool", ".int"].iter().find_map(|suffix| plain.strip_suffix(suffix));
    let stem = spelled.unwrap_or_else(|| stem(plain));
    ROWS.iter().find_map(|row| Some((row, *row.names.iter().find(|&&name| name == plain || name == stem)?)))
}

pub fn is_intrinsic(function: &[u8]) -> bool {
    row_of(function).is_some()
}

/// An intrinsic with one type.
#[derive(Clone, Copy)]
pub struct Known<'m> {
    pub how: How,
    name: &'static str,
    is_dxil: bool,
    pub signature: Type<'m>,
}

impl<'m> Known<'m> {
    /// None for a function that is not in the table.
    pub fn of(call: Call<'m>) -> Result<Option<Self>> {
        let Some((row, name)) = row_of(call.callee_name()) else { return Ok(None) };
        let is_dxil = call.callee_name().starts_with(b"llvm.dx.");
        let known = Self { how: row.how, name, is_dxil, signature: call.function_type() };
        let (types, first) = (call.arguments().map(Value::ty), call.argument(0).ty());
        let is_form =
            |form: &str| form.len() == types.len() && form.bytes().zip(types.clone()).all(|it| fits(it.0, it.1, first));
        let gives_handle = matches!(row.how, How::Makes(making) if making != Making::NonUniform);
        if !row.takes.split('|').any(is_form) || gives_handle != is_handle(Value(*call).ty()) {
            return Err(known.site(*call, Vec::new(), Id::NONE).mismatch());
        }
        Ok(Some(known))
    }

    pub fn site(&self, place: InstRef<'m>, arguments: Vec<Id>, ty: Id) -> Site<'m> {
        Site { place, arguments, ty, name: self.name, is_dxil: self.is_dxil, signature: self.signature }
    }
}

/// The intrinsics that the module calls. A call that waits stays in the hub meanwhile, with its index here as callee.
#[derive(Default)]
pub struct Deferred<'m> {
    known: Vec<Known<'m>>,
    /// By callee and function type.
    indices: FxHashMap<(Id, Id), Option<usize>>,
}

impl<'m> Deferred<'m> {
    /// The index of a call's intrinsic, if it is one of these.
    pub fn learn(&mut self, call: Call<'m>) -> Result<Option<usize>> {
        let key = (call.callee().result(), call.function_type().result());
        if let Some(&index) = self.indices.get(&key) {
            return Ok(index);
        }
        let index = Known::of(call)?.map(|known| {
            self.known.push(known);
            self.known.len() - 1
        });
        Ok(*self.indices.entry(key).or_insert(index))
    }

    pub fn of(&self, inst: InstRef<'_>) -> Option<&Known<'m>> {
        self.known.get(Value(inst).as_call()?.callee().int()? as usize)
    }

    pub fn lift(&self, index: usize, stages: &mut Stages, out: &mut Emitter, call: calls::Site<'m>) -> Result<Id> {
        let known = &self.known[index];
        let site = known.site(call.call.0, call.arguments, call.ty);
        let result = match known.how {
            How::Instruction => arithmetic::instruction(out, &site)?,
            How::Computes(expand) => expand(out, &site)?,
            How::Input => {
                let row = BUILT_INS.iter().find(|row| row.0.strip_prefix("spv.") == Some(site.name));
                stages.read(out, &site, row.ok_or_else(|| site.mismatch())?.1)
            }
            How::Reads(built_in) => stages.read(out, &site, built_in),
            How::Stage(expand) => expand(stages, out, &site)?,
            How::Makes(_) | How::Uses(_) => {
                let mut head = [0; at::Call::arguments];
                head[at::Call::callee] = out.u32(index as u32).0;
                return Ok(out.emit(op::Call, site.ty, &followed_by(&head, &site.arguments)));
            }
        };
        site.checked(out, result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_has_two_rows() {
        let mut names: Vec<_> = ROWS.iter().flat_map(|row| row.names).collect();
        names.sort_unstable();
        assert!(names.windows(2).all(|pair| pair[0] != pair[1]));
    }
}
