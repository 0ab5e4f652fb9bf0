//! The record of each instruction.

use spvdx_model::llvm::bitcode::codes::{CASTS, function, packed};
use spvdx_model::llvm::bitcode::{encode_flags, encode_signed};
use spvdx_model::llvm::{Bundle, Call, Class, Value, at, bytes_at, flag, op, ordering, scope};
use spvdx_model::{Id, Role};

use super::constants::{binary_code, compares};
use super::writer::{Space, Writer};

impl Writer<'_> {
    /// The distance back from the next value. A forward one wraps around. Returns whether it is forward.
    fn push_relative(&mut self, space: Space, id: Id) -> bool {
        let number = self.number(space, id);
        self.push(self.next_value.wrapping_sub(number));
        number >= self.next_value
    }

    /// An operand whose type the reader can tell from the rest of the instruction.
    fn value(&mut self, index: usize) {
        self.push_relative(Space::Value, self.subject.id(index));
    }

    /// An operand, and its type if it is not yet defined.
    fn typed(&mut self, index: usize) {
        if self.push_relative(Space::Value, self.subject.id(index)) {
            self.push_type(self.subject.arg(index).type_id());
        }
    }

    /// An operand's type, and then the operand.
    fn stated(&mut self, index: usize) {
        self.push_type(self.subject.arg(index).type_id());
        self.value(index);
    }

    fn label(&mut self, index: usize) {
        self.push_number(Space::Block, self.subject.id(index));
    }

    fn word(&mut self, index: usize) {
        self.push(self.subject.word(index));
    }

    fn flag(&mut self, index: usize, flag: u32) {
        self.push(self.subject.word(index) & flag != 0);
    }

    /// The operands from `first` on, `step` at a time.
    fn each(&mut self, first: usize, step: usize, mut write: impl FnMut(&mut Self, usize)) {
        (first..self.subject.operand_count()).step_by(step).for_each(|index| write(self, index));
    }

    /// Makes the operands of the subject's record, and returns its code.
    pub(super) fn instruction_fields(&mut self, inst: Value<'_>) -> Option<u32> {
        // The reader numbers values by the types that it infers, so a disagreement would shift all that follow.
        let is_void = match inst.as_call() {
            Some(call) => call.function_type().return_type()?.is_void(),
            None => inst.role() == Role::Terminator || matches!(inst.op(), op::Store | op::Fence | op::OperandBundle),
        };
        if is_void != inst.ty().is_void() {
            self.fail(format_args!("cannot have the type {}", inst.ty()));
        }
        match (inst.op(), Class::of(inst.op())) {
            (op::Call | op::Invoke, _) => Some(self.call(Call(inst.0))),
            (op, _) if !self.version.has(op) => None,
            (op::OperandBundle, _) => Some(self.bundle(Bundle(inst.0))),
            (op::Freeze, _) => {
                self.typed(at::Freeze::value);
                Some(function::FREEZE)
            }
            (op::FNeg, _) => {
                self.typed(at::FNeg::value);
                self.push(0u8);
                self.push_arithmetic_flags(op::FNeg, inst.word(at::FNeg::flags));
                Some(function::UNARY)
            }
            (op, Class::IntBinary | Class::FloatBinary) => {
                self.typed(at::Add::left);
                self.value(at::Add::right);
                self.push(binary_code(op, inst.operand(at::Add::left).ty())?);
                self.push_arithmetic_flags(op, inst.word(at::Add::flags));
                Some(function::BINARY)
            }
            (op, Class::Cast) => {
                self.typed(at::BitCast::value);
                self.push_type(inst.type_id());
                self.push(CASTS.code(op)?);
                self.push_arithmetic_flags(op, inst.word(at::BitCast::flags));
                Some(function::CAST)
            }
            (op @ (op::ICmp | op::FCmp), _) => {
                compares(op, inst.operand(at::ICmp::left).ty())?;
                self.typed(at::ICmp::left);
                self.value(at::ICmp::right);
                self.word(at::ICmp::predicate);
                self.push_arithmetic_flags(op, inst.word(at::ICmp::flags));
                Some(function::COMPARE)
            }
            _ => self
                .terminator(inst)
                .or_else(|| self.memory(inst))
                .or_else(|| self.composite(inst))
                .or_else(|| self.choice(inst)),
        }
    }

    fn bundle(&mut self, bundle: Bundle<'_>) -> u32 {
        self.push(self.tags.get(bundle.tag()).copied().unwrap_or(0));
        self.each(bytes_at(*bundle, at::OperandBundle::tag).1, 1, |writer, index| match bundle.arg(index).role() {
            Role::Metadata => {
                writer.push(packed::BUNDLE_METADATA);
                writer.push_relative(Space::Metadata, bundle.id(index));
            }
            _ => writer.typed(index),
        });
        function::BUNDLE
    }

    fn call(&mut self, call: Call<'_>) -> u32 {
        let (convention, flags, is_invoke) =
            (call.word(at::Call::convention), call.word(at::Call::flags), call.op() == op::Invoke);
        if convention >= packed::INVOKE_HAS_TYPE {
            self.fail(format_args!("has the calling convention {convention}, which bitcode cannot hold"));
        }
        self.push_optional(Space::AttributeList, call.id(at::Call::attributes));
        if is_invoke {
            self.push(convention | packed::INVOKE_HAS_TYPE);
            self.label(at::Invoke::normal);
            self.label(at::Invoke::unwind);
        } else {
            let tail = if flags & (flag::TAIL | flag::MUST_TAIL) == 0 { 0 } else { packed::CALL_TAIL };
            let must_tail = if flags & flag::MUST_TAIL == 0 { 0 } else { packed::CALL_MUST_TAIL };
            let no_tail = if flags & flag::NO_TAIL != 0 && self.is_current() { packed::CALL_NO_TAIL } else { 0 };
            let has_flags = if encode_flags(op::Call, flags, self.version) == 0 { 0 } else { packed::CALL_HAS_FLAGS };
            self.push(
                convention << packed::CALL_CONVENTION_SHIFT
                    | tail
                    | must_tail
                    | no_tail
                    | has_flags
                    | packed::CALL_HAS_TYPE,
            );
            self.push_arithmetic_flags(op::Call, flags);
        }
        self.push_type(call.id(at::Call::function_type));
        self.typed(at::Call::callee);
        let (signature, given) = (call.function_type(), call.arguments().len());
        let mut parameters = signature.parameters();
        if given < parameters.len() || given > parameters.len() && !signature.is_variadic() {
            self.fail(format_args!("has {given} arguments for {} parameters", parameters.len()));
        }
        self.each(call.first_argument(), 1, |writer, index| match parameters.next().map(|parameter| parameter.op()) {
            Some(op::TypeMetadata) => drop(writer.push_relative(Space::Metadata, call.id(index))),
            Some(op::TypeLabel) => writer.label(index),
            Some(_) => writer.value(index),
            None => writer.typed(index),
        });
        if is_invoke { function::INVOKE } else { function::CALL }
    }

    fn terminator(&mut self, inst: Value<'_>) -> Option<u32> {
        Some(match inst.op() {
            op::Ret | op::Resume => {
                self.each(at::Ret::value, 1, Self::typed);
                if inst.op() == op::Ret { function::RET } else { function::RESUME }
            }
            op::Br => {
                self.label(at::Br::target);
                function::BR
            }
            op::CondBr => {
                self.each(at::CondBr::if_true, 1, Self::label);
                self.value(at::CondBr::condition);
                function::BR
            }
            op::Switch => {
                self.stated(at::Switch::selector);
                self.label(at::Switch::default);
                self.each(at::Switch::case, 2, |writer, index| {
                    writer.push_number(Space::Value, inst.id(index));
                    writer.label(index + 1);
                });
                function::SWITCH
            }
            op::IndirectBr => {
                self.stated(at::IndirectBr::address);
                self.each(at::IndirectBr::targets, 1, Self::label);
                function::INDIRECT_BR
            }
            op::Unreachable => function::UNREACHABLE,
            _ => return None,
        })
    }

    /// The instructions whose value is one of several.
    fn choice(&mut self, inst: Value<'_>) -> Option<u32> {
        Some(match inst.op() {
            op::Select => {
                self.typed(at::Select::if_true);
                self.value(at::Select::if_false);
                self.typed(at::Select::condition);
                self.push_arithmetic_flags(op::Select, inst.word(at::Select::flags));
                function::SELECT
            }
            op::Phi => {
                self.push_type(inst.type_id());
                self.each(at::Phi::value, 2, |writer, index| {
                    let number = writer.number(Space::Value, inst.id(index));
                    writer.push(encode_signed(i64::from(writer.next_value) - i64::from(number)));
                    writer.label(index + 1);
                });
                self.push_arithmetic_flags(op::Phi, inst.flags());
                function::PHI
            }
            op::VAArg => {
                self.stated(at::VAArg::list);
                self.push_type(inst.type_id());
                function::VA_ARG
            }
            op::LandingPad => {
                self.push_type(inst.type_id());
                self.word(at::LandingPad::cleanup);
                self.push(inst.operands_from(at::LandingPad::is_filter).len() as u64 / 2);
                self.each(at::LandingPad::is_filter, 2, |writer, index| {
                    writer.word(index);
                    writer.typed(index + 1);
                });
                function::LANDING_PAD
            }
            _ => return None,
        })
    }

    fn composite(&mut self, inst: Value<'_>) -> Option<u32> {
        Some(match inst.op() {
            op::ExtractElement => {
                self.each(at::ExtractElement::vector, 1, Self::typed);
                function::EXTRACT_ELEMENT
            }
            op::InsertElement => {
                self.typed(at::InsertElement::vector);
                self.value(at::InsertElement::element);
                self.typed(at::InsertElement::index);
                function::INSERT_ELEMENT
            }
            op::ShuffleVector => {
                self.typed(at::ShuffleVector::left);
                self.value(at::ShuffleVector::right);
                self.typed(at::ShuffleVector::mask);
                function::SHUFFLE
            }
            op::ExtractValue => {
                self.typed(at::ExtractValue::aggregate);
                self.each(at::ExtractValue::indices, 1, Self::word);
                function::EXTRACT_VALUE
            }
            op::InsertValue => {
                self.typed(at::InsertValue::aggregate);
                self.typed(at::InsertValue::element);
                self.each(at::InsertValue::indices, 1, Self::word);
                function::INSERT_VALUE
            }
            _ => return None,
        })
    }

    fn memory(&mut self, inst: Value<'_>) -> Option<u32> {
        Some(match inst.op() {
            op::Alloca => {
                self.push_type(inst.id(at::Alloca::allocated_type));
                self.push_typed(inst.arg(at::Alloca::count));
                let alignment = self.alignment(inst.word(at::Alloca::alignment));
                let in_alloca =
                    if inst.word(at::Alloca::flags) & flag::IN_ALLOCA == 0 { 0 } else { packed::ALLOCA_IN_ALLOCA };
                let swift_error =
                    if inst.word(at::Alloca::flags) & flag::SWIFT_ERROR == 0 { 0 } else { packed::ALLOCA_SWIFT_ERROR };
                self.push(alignment | in_alloca | swift_error | packed::ALLOCA_HAS_TYPE);
                self.fields.extend(
                    inst.ty()
                        .address_space()
                        .filter(|&space| self.version.is_current() && space != self.stack_space)
                        .map(u64::from),
                );
                function::ALLOCA
            }
            op::GetElementPtr => {
                self.push(encode_flags(op::GetElementPtr, inst.word(at::GetElementPtr::flags), self.version));
                self.push_type(inst.id(at::GetElementPtr::source_type));
                self.typed(at::GetElementPtr::pointer);
                self.each(at::GetElementPtr::indices, 1, Self::typed);
                function::GEP
            }
            op::Load => {
                self.typed(at::Load::pointer);
                self.push_type(inst.type_id());
                let is_atomic = self.access(at::Load::alignment, at::Load::flags, at::Load::ordering);
                if is_atomic { function::ATOMIC_LOAD } else { function::LOAD }
            }
            op::Store => {
                self.typed(at::Store::pointer);
                self.typed(at::Store::value);
                let is_atomic = self.access(at::Store::alignment, at::Store::flags, at::Store::ordering);
                if is_atomic { function::ATOMIC_STORE } else { function::STORE }
            }
            op::AtomicRmw => {
                self.typed(at::AtomicRmw::pointer);
                if self.is_current() {
                    self.typed(at::AtomicRmw::value)
                } else {
                    self.value(at::AtomicRmw::value)
                }
                self.word(at::AtomicRmw::operation);
                self.flag(at::AtomicRmw::flags, flag::VOLATILE);
                self.atomicity(at::AtomicRmw::ordering);
                self.atomic_alignment();
                if self.is_current() { function::TYPED_ATOMIC_RMW } else { function::ATOMIC_RMW }
            }
            op::CmpXchg => {
                self.typed(at::CmpXchg::pointer);
                self.typed(at::CmpXchg::expected);
                self.value(at::CmpXchg::replacement);
                self.flag(at::CmpXchg::flags, flag::VOLATILE);
                self.atomicity(at::CmpXchg::ordering);
                self.word(at::CmpXchg::failure_ordering);
                self.flag(at::CmpXchg::flags, flag::WEAK);
                self.atomic_alignment();
                function::CMPXCHG
            }
            op::Fence => {
                self.atomicity(at::Fence::ordering);
                function::FENCE
            }
            _ => return None,
        })
    }

    /// What a load and a store end with. Returns whether it is atomic.
    fn access(&mut self, alignment: usize, flags: usize, ordering: usize) -> bool {
        self.push_alignment(self.subject.word(alignment));
        self.flag(flags, flag::VOLATILE);
        let is_atomic = self.subject.word(ordering) != ordering::NOT_ATOMIC;
        if is_atomic {
            self.atomicity(ordering);
        }
        is_atomic
    }

    fn atomic_alignment(&mut self) {
        if self.is_current() {
            self.push_alignment(self.subject.word(at::AtomicRmw::alignment));
        }
    }

    /// An ordering, and the scope that follows it. LLVM 3.7 says only whether that is across threads.
    fn atomicity(&mut self, ordering: usize) {
        self.word(ordering);
        let number = self.subject.word(ordering + 1);
        self.push(self.scopes.get(&number).copied().unwrap_or((number != scope::SINGLE_THREAD).into()));
    }
}
