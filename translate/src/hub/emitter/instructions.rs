//! One short method for each instruction, which works out the result's type where it can.

use spvdx_model::llvm::{followed_by, op, ordering};
use spvdx_model::spirv::{self, BuiltIn};
use spvdx_model::{Id, Op};

use super::Emitter;
use crate::hub::{ImageType, Operation, Scalar, StageVariable, space};

/// Types and constants, beyond those of the builder.
impl Emitter {
    pub fn bool_type(&mut self) -> Id {
        self.int_type(1)
    }

    /// For 16, 32 or 64 bits.
    pub fn float_type(&mut self, bits: u32) -> Id {
        self.simple_type(match bits {
            16 => op::TypeHalf,
            64 => op::TypeDouble,
            _ => op::TypeFloat,
        })
    }

    pub fn scalar_type(&mut self, scalar: Scalar) -> Id {
        match scalar {
            Scalar::Bool => self.bool_type(),
            Scalar::Signed(bits) | Scalar::Unsigned(bits) => self.int_type(bits),
            Scalar::Float(bits) => self.float_type(bits),
        }
    }

    pub fn pointer_in(&mut self, space: u32) -> Id {
        self.pointer_type(Id::NONE, space)
    }

    /// A vector, or for one lane the scalar itself.
    pub fn lanes_of(&mut self, scalar: Id, lanes: u32) -> Id {
        if lanes == 1 { scalar } else { self.vector_type(scalar, lanes) }
    }

    /// The type with `scalar` in each lane that `shape` has.
    pub fn shaped_like(&mut self, shape: Id, scalar: Id) -> Id {
        self.ty(shape).lanes().map_or(scalar, |lanes| self.vector_type(scalar, lanes as u32))
    }

    /// An opaque SPIR-V type, such as `OpTypeSampler`.
    pub fn native_type(&mut self, opcode: Op, operands: &[Id]) -> Id {
        self.intern(op::TypeNative, Id::NONE, &followed_by(&[opcode.0, 0], operands))
    }

    pub fn image_type(&mut self, image: ImageType) -> Id {
        let ImageType { dim, depth, is_array, is_multisampled, sampled, format, access, .. } = image;
        let literals =
            [dim.0, depth, is_array.into(), is_multisampled.into(), sampled, format.0].into_iter().chain(access);
        let literals: Vec<_> = literals.map(|word| self.literal(word)).collect();
        let head = [spirv::op::TypeImage.0, image.is_signed.into(), image.sampled_type.0];
        self.intern(op::TypeNative, Id::NONE, &followed_by(&head, &literals))
    }

    /// A literal word among the operands of a `Native` or a `TypeNative`.
    pub fn literal(&mut self, word: u32) -> Id {
        let int = self.int_type(32);
        self.intern(op::Literal, int, &[word])
    }

    pub fn u32(&mut self, value: u32) -> Id {
        self.int(32, value.into())
    }

    /// A scalar with these bits, or a vector with them in each lane.
    pub fn splat_bits(&mut self, type_id: Id, bits: u64) -> Id {
        let (scalar, lanes) = (self.ty(type_id).scalar().result(), self.ty(type_id).lanes());
        let number = self.number(scalar, bits);
        lanes.map_or(number, |lanes| self.aggregate(type_id, &vec![number; lanes as usize]))
    }

    /// A floating-point scalar or vector.
    pub fn float(&mut self, type_id: Id, value: f64) -> Id {
        // `half` does not look at the low word, which may break a tie.
        let low = value.to_bits() as u32;
        let short = f64::from_bits((value.to_bits() >> 32 | u64::from(low != 0)) << 32);
        let bits = match self.ty(type_id).scalar().op() {
            op::TypeHalf => half::f16::from_f64(short).to_bits().into(),
            op::TypeFloat => (value as f32).to_bits().into(),
            op::TypeDouble => value.to_bits(),
            _ => half::bf16::from_f64(short).to_bits().into(),
        };
        self.splat_bits(type_id, bits)
    }

    /// An external global behind an opaque pointer.
    pub fn variable(&mut self, name: &[u8], value_type: Id, space: u32) -> Id {
        let (global, pointer) = (self.global(name, value_type, space), self.pointer_in(space));
        self.set_type(global, pointer);
        global
    }

    /// A new input that is a built-in, and in no entry point's signature.
    pub fn built_in_input(&mut self, name: &[u8], value_type: Id, built_in: BuiltIn, scalar: Scalar) -> Id {
        let global = self.variable(name, value_type, space::INPUT);
        self.description.stage_variables.insert(global, StageVariable::of_built_in(built_in, scalar));
        global
    }
}

/// Values.
impl Emitter {
    /// `add`, `fmul` and the like.
    pub fn binary(&mut self, op: Op, left: Id, right: Id) -> Id {
        self.emit(op, self.type_of(left), &[left.0, right.0, 0])
    }

    /// An integer operation whose right operand is a constant in each lane.
    pub fn binary_with(&mut self, op: Op, left: Id, bits: u64) -> Id {
        let right = self.splat_bits(self.type_of(left), bits);
        self.binary(op, left, right)
    }

    pub fn not(&mut self, value: Id) -> Id {
        self.binary_with(op::Xor, value, u64::MAX)
    }

    pub fn fneg(&mut self, value: Id) -> Id {
        self.emit(op::FNeg, self.type_of(value), &[value.0, 0])
    }

    /// The value itself, if it has that type already.
    pub fn cast(&mut self, op: Op, value: Id, to: Id) -> Id {
        if self.type_of(value) == to { value } else { self.emit(op, to, &[value.0, 0]) }
    }

    /// An integer scalar or vector at another width.
    pub fn resize(&mut self, value: Id, to: Id, is_signed: bool) -> Id {
        let is_narrower = self.ty(to).scalar().bits() < self.type_view(value).scalar().bits();
        self.cast(
            if is_narrower {
                op::Trunc
            } else if is_signed {
                op::SExt
            } else {
                op::ZExt
            },
            value,
            to,
        )
    }

    /// `icmp` or `fcmp`, by the type of the operands.
    pub fn compare(&mut self, predicate: u32, left: Id, right: Id) -> Id {
        let op = if self.type_view(left).scalar().is_float() { op::FCmp } else { op::ICmp };
        let bool_type = self.bool_type();
        let result = self.shaped_like(self.type_of(left), bool_type);
        self.emit(op, result, &[left.0, right.0, 0, predicate])
    }

    pub fn select(&mut self, condition: Id, if_true: Id, if_false: Id) -> Id {
        self.emit(op::Select, self.type_of(if_true), &[condition.0, if_true.0, if_false.0, 0])
    }

    /// Each pair is a value and a block.
    pub fn phi(&mut self, type_id: Id, incoming: &[(Id, Id)]) -> Id {
        self.emit(op::Phi, type_id, &incoming.iter().flat_map(|(value, block)| [value.0, block.0]).collect::<Vec<_>>())
    }

    /// A component, element or member. A scalar is its own only component.
    pub fn extract(&mut self, whole: Id, index: u32) -> Id {
        let ty = self.type_view(whole);
        let Some(part) = ty.member(index.into()).or(ty.element()).map(|part| part.result()) else { return whole };
        if !ty.is_vector() {
            return self.emit(op::ExtractValue, part, &[whole.0, index]);
        }
        let index = self.u32(index);
        self.emit(op::ExtractElement, part, &[whole.0, index.0])
    }

    pub fn insert(&mut self, whole: Id, part: Id, index: u32) -> Id {
        if !self.type_view(whole).is_vector() {
            return self.emit(op::InsertValue, self.type_of(whole), &[whole.0, part.0, index]);
        }
        let index = self.u32(index);
        self.emit(op::InsertElement, self.type_of(whole), &[whole.0, part.0, index.0])
    }

    /// A vector, array or struct of that type: a constant if all its parts are, and otherwise a chain of insertions.
    pub fn compose(&mut self, type_id: Id, parts: &[Id]) -> Id {
        if parts.iter().all(|&part| self.value(part).role() == spvdx_model::Role::Constant) {
            let parts: Vec<_> = parts.iter().map(|&part| self.resolve(part)).collect();
            return self.aggregate(type_id, &parts);
        }
        let empty = self.undef(type_id);
        (0..).zip(parts).fold(empty, |whole, (index, &part)| self.insert(whole, part, index))
    }

    /// A vector of these scalars; for one, that scalar.
    pub fn vector(&mut self, lanes: &[Id]) -> Id {
        if let [only] = lanes {
            return *only;
        }
        let scalar = self.type_of(lanes[0]);
        let type_id = self.vector_type(scalar, lanes.len() as u32);
        self.compose(type_id, lanes)
    }

    /// Each lane of a vector; for a scalar, itself.
    pub fn lanes(&mut self, vector: Id) -> Vec<Id> {
        (0..self.type_view(vector).lanes().unwrap_or(1) as u32).map(|lane| self.extract(vector, lane)).collect()
    }

    /// The bits of integers of one width, low ones first, as `count` integers of `bits` bits. Beyond them are zeros.
    pub fn regroup(&mut self, pieces: &[Id], bits: u32, count: u32) -> Vec<Id> {
        let (from, type_id) = (self.type_view(pieces[0]).bits().unwrap_or(bits), self.int_type(bits));
        let shifted =
            |out: &mut Self, op, value, by: u32| if by == 0 { value } else { out.binary_with(op, value, by.into()) };
        let group = |index: u32| {
            let (start, end, mut all) = (index * bits, (index + 1) * bits, None);
            for piece in start / from..end.div_ceil(from).min(pieces.len() as u32) {
                let lowered = shifted(self, op::LShr, pieces[piece as usize], start.saturating_sub(piece * from));
                let resized = self.resize(lowered, type_id, false);
                let placed = shifted(self, op::Shl, resized, (piece * from).saturating_sub(start));
                all = Some(all.map_or(placed, |all| self.binary(op::Or, all, placed)));
            }
            all.unwrap_or_else(|| self.zero(type_id))
        };
        (0..count).map(group).collect()
    }

    /// A SPIR-V instruction. `type_id` is [`Id::NONE`] for one that gives nothing.
    pub fn native(&mut self, operation: impl Into<Operation>, type_id: Id, arguments: &[Id]) -> Id {
        self.emit(op::Native, type_id, &followed_by(&operation.into().words(), arguments))
    }

    /// A SPIR-V instruction whose first operand is the subgroup's scope.
    pub fn in_wave(&mut self, opcode: Op, type_id: Id, arguments: &[Id]) -> Id {
        let scope = self.u32(spirv::Scope::Subgroup.0);
        self.native(opcode, type_id, &[&[scope], arguments].concat())
    }

    /// An instruction of `GLSL.std.450` that gives the type of its first argument.
    pub fn glsl(&mut self, number: u32, arguments: &[Id]) -> Id {
        self.native(Operation::glsl(number), self.type_of(arguments[0]), arguments)
    }
}

/// Memory.
impl Emitter {
    /// It may stand anywhere in a function: every `alloca` is made once, on entry.
    pub fn alloca(&mut self, value_type: Id) -> Id {
        let (pointer, one) = (self.pointer_in(crate::hub::space::FUNCTION), self.u32(1));
        self.emit(op::Alloca, pointer, &[value_type.0, one.0, 0, 0])
    }

    pub fn gep(&mut self, source_type: Id, pointer: Id, indices: &[Id]) -> Id {
        self.emit(op::GetElementPtr, self.type_of(pointer), &followed_by(&[pointer.0, source_type.0, 0], indices))
    }

    /// The pointer plus `index × stride` bytes.
    pub fn offset_by(&mut self, pointer: Id, index: Id, stride: u64) -> Id {
        if self.value(index).int() == Some(0) {
            return pointer;
        }
        let byte = self.int_type(8);
        let step = if stride == 1 { byte } else { self.array_type(byte, stride) };
        self.gep(step, pointer, &[index])
    }

    pub fn offset_by_bytes(&mut self, pointer: Id, bytes: u32) -> Id {
        let bytes = self.u32(bytes);
        self.offset_by(pointer, bytes, 1)
    }

    pub fn load(&mut self, type_id: Id, pointer: Id) -> Id {
        self.emit(op::Load, type_id, &[pointer.0, 0, 0, 0, 0])
    }

    pub fn store(&mut self, pointer: Id, value: Id) {
        self.emit(op::Store, Id::NONE, &[pointer.0, value.0, 0, 0, 0, 0]);
    }

    /// A relaxed `atomicrmw`, with one of `llvm::rmw` and one of `llvm::scope`.
    pub fn atomic(&mut self, operation: u32, pointer: Id, value: Id, scope: u32) -> Id {
        self.emit(
            op::AtomicRmw,
            self.type_of(value),
            &[pointer.0, value.0, 0, 0, ordering::MONOTONIC, scope, operation],
        )
    }

    /// A relaxed `cmpxchg`, which gives the old value and whether that was the expected one.
    pub fn compare_exchange(&mut self, pointer: Id, expected: Id, replacement: Id, scope: u32) -> Id {
        let members = [self.type_of(expected), self.bool_type()];
        let (result, relaxed) = (self.struct_type(&members, false), ordering::MONOTONIC);
        self.emit(op::CmpXchg, result, &[pointer.0, expected.0, 0, 0, relaxed, scope, replacement.0, relaxed])
    }

    /// One resource of a global: the global's value type if that is a `TypeNative`, and otherwise a pointer.
    pub fn resource(&mut self, global: Id, index: Id) -> Id {
        let held = self.value(global).as_symbol().map(|symbol| symbol.value_type());
        let opaque = held.filter(|held| held.op() == op::TypeNative).map(|held| held.result());
        self.emit(op::Resource, opaque.unwrap_or(self.type_of(global)), &[global.0, index.0])
    }
}

/// Control flow.
impl Emitter {
    pub fn branch(&mut self, target: Id) {
        self.emit(op::Br, Id::NONE, &[target.0]);
    }

    pub fn branch_if(&mut self, condition: Id, if_true: Id, if_false: Id) {
        self.emit(op::CondBr, Id::NONE, &[condition.0, if_true.0, if_false.0]);
    }

    pub fn ret(&mut self, value: Option<Id>) {
        self.emit(op::Ret, Id::NONE, &followed_by(&[], value.as_slice()));
    }

    /// Runs what `body` emits only where `condition` holds, and opens the block after it. Returns `body`'s result,
    /// and for a phi the blocks that lead there with and without running it.
    pub fn when<T>(&mut self, condition: Id, body: impl FnOnce(&mut Self) -> T) -> (T, Id, Id) {
        let (skipping, inside, after) = (self.block(), self.reserve(), self.reserve());
        self.branch_if(condition, inside, after);
        self.label(inside);
        let result = body(self);
        let running = self.block();
        self.branch(after);
        self.label(after);
        (result, running, skipping)
    }
}
