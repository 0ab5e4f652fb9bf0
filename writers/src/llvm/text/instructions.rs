//! The instructions of a function's body, and the constant expressions that are spelled like them.

use std::fmt::Write;

use spvdx_model::llvm::{
    self, Bundle, Call, Class, Kind, RETURN_INDEX, Tables, Type, Value, at, convention, flag, float_predicate,
    int_predicate, op, ordering, rmw, scope,
};
use spvdx_model::{InstRef, Op};

use super::output::Output;
use crate::style::Paint;

const CASE_INDENTATION: usize = 4;
const CLAUSE_INDENTATION: usize = 10;

impl<'m> Output<'_, 'm> {
    pub fn body_instruction(&mut self, inst: Value<'m>) {
        if inst.is_debug_record() {
            return self.debug_record(inst);
        }
        if !inst.ty().is_void() {
            self.name(Paint::Result, *inst);
            self.put(" = ");
        }
        match inst.op() {
            op::Call | op::Invoke => self.call(Call(*inst)),
            op::Load | op::Store | op::AtomicRmw | op::CmpXchg => self.access(inst),
            op::Ret if inst.operand_count() == 0 => self.keyword("ret void"),
            op::Switch | op::IndirectBr => self.branch_table(*inst),
            op::Phi => self.phi(inst),
            op::Alloca => self.alloca(inst),
            op::LandingPad => self.landing_pad(inst),
            op::Fence => {
                self.keyword("fence");
                self.scope(inst.word(at::Fence::scope));
                self.enumerant(ordering::name, inst.word(at::Fence::ordering));
            }
            op::OperandBundle => self.bundle(Bundle(*inst)),
            op::Unreachable => self.keyword("unreachable"),
            _ => self.operation(inst),
        }
        self.attachments(", ", inst);
    }

    /// An opcode, its flags, then its operands with their types.
    pub fn operation(&mut self, inst: Value<'m>) {
        let ((opcode, first), is_constant) = (inst.operation(), inst.op() == op::ConstantExpr);
        self.opcode_and_flags(opcode, *inst);
        match opcode {
            op::ICmp => self.enumerant(int_predicate::name, inst.word(first + at::ICmp::predicate)),
            op::FCmp => self.enumerant(float_predicate::name, inst.word(first + at::FCmp::predicate)),
            _ => {}
        }
        self.put(if is_constant { " (" } else { " " });
        if opcode == op::GetElementPtr {
            self.ty(Type(inst.arg(first + at::GetElementPtr::source_type)));
            self.put(", ");
        }
        let is_binary =
            matches!(Class::of(opcode), Class::IntBinary | Class::FloatBinary) || matches!(opcode, op::ICmp | op::FCmp);
        let has_one_type = is_binary && !is_constant && inst.arg(0).type_id() == inst.arg(1).type_id();
        self.operands(*inst, has_one_type);
        if Class::of(opcode) == Class::Cast || opcode == op::VAArg {
            self.put(if opcode == op::VAArg { ", " } else { " to " });
            self.ty(inst.ty());
        }
        self.put(if is_constant { ")" } else { "" });
    }

    fn opcode_and_flags(&mut self, opcode: Op, inst: InstRef<'m>) {
        self.painted(Paint::Opcode, opcode);
        let is_limited = self.is_current() && opcode != op::Alloca;
        self.flags(Value(inst).flags() & if is_limited { flag::hints(opcode, self.printer.version) } else { u32::MAX });
    }

    pub fn flags(&mut self, mut flags: u32) {
        if flags == 0 {
            return;
        }
        if flag::completed(flags, self.printer.version) & flag::UNSAFE_ALGEBRA != 0 {
            flags = flags & !flag::FAST_MATH | flag::UNSAFE_ALGEBRA;
        }
        for &(_, name) in flag::ALL.iter().filter(|row| flags & row.0 != 0) {
            self.text.extend([" ", name]);
        }
    }

    /// The values, blocks and indices, in the model's order.
    fn operands(&mut self, inst: InstRef<'m>, has_one_type: bool) {
        let mut separator = "";
        llvm::for_each_operand(inst, |index, field| {
            let is_index = field.kind == Kind::Word && field.name == "indices";
            if !is_index && !matches!(field.kind, Kind::Value | Kind::Block) {
                return;
            }
            self.put(separator);
            match is_index {
                true => self.number(inst.word(index)),
                false if has_one_type && !separator.is_empty() => self.value(inst.arg(index)),
                false => self.typed(inst.arg(index)),
            }
            separator = ", ";
        });
    }

    fn call(&mut self, call: Call<'m>) {
        let (flags, attributes, signature) = (call.word(at::Call::flags), call.attributes(), call.function_type());
        match flags {
            _ if flags & flag::MUST_TAIL != 0 => self.put("musttail "),
            _ if flags & flag::TAIL != 0 => self.put("tail "),
            _ if flags & flag::NO_TAIL != 0 => self.put("notail "),
            _ => {}
        }
        self.painted(Paint::Opcode, call.op());
        self.flags(flags & flag::FAST_MATH);
        self.convention(call.word(at::Call::convention));
        self.attributes(attributes, RETURN_INDEX);
        self.function_space(call.callee().ty());
        self.put(" ");
        let follows_from_arguments = !signature.is_variadic()
            && signature.parameters().len() == call.arguments().len()
            && signature.parameters().zip(call.arguments()).all(|(ty, it)| ty == it.ty() || !it.ty().exists());
        self.ty(signature.return_type().filter(|_| follows_from_arguments).unwrap_or(signature));
        self.put(" ");
        self.value(*call.callee());
        let forwards_arguments = flags & flag::MUST_TAIL != 0 && signature.is_variadic();
        self.parameter_list(call.arguments().zip(1..), forwards_arguments, |out, (argument, index)| {
            out.type_of(*argument);
            out.attributes(attributes, index);
            out.put(" ");
            out.value(*argument);
        });
        self.attribute_group_number(attributes);
        if call.bundles().next().is_some() {
            self.put(" [ ");
            self.list(call.bundles(), Self::bundle);
            self.put(" ]");
        }
        if call.op() == op::Invoke {
            self.wrap(CLAUSE_INDENTATION);
            self.put("to ");
            self.typed(call.arg(at::Invoke::normal));
            self.put(" unwind ");
            self.typed(call.arg(at::Invoke::unwind));
        }
    }

    fn bundle(&mut self, bundle: Bundle<'m>) {
        self.string(bundle.tag());
        self.parameter_list(bundle.inputs(), false, |out, input| out.typed(*input));
    }

    fn scope(&mut self, number: u32) {
        match Tables::of(self.printer.module).scope_name(number) {
            Some(name @ [_, ..]) if self.is_current() || number > scope::SINGLE_THREAD => {
                self.put(" syncscope(");
                self.string(name);
                self.put(")");
            }
            _ => self.enumerant(scope::name, number),
        }
    }

    pub fn convention(&mut self, number: u32) {
        match convention::name_in(number, self.printer.version) {
            _ if number == convention::C => {}
            Some(name) => self.text.extend([" ", name]),
            None => _ = write!(self.text, " cc{number}"),
        }
    }

    /// A load, a store or an atomic operation.
    fn access(&mut self, inst: Value<'m>) {
        let first = if inst.op() == op::Load { at::Load::alignment } else { at::Store::alignment };
        let [alignment, flags, order, synchronised] = std::array::from_fn(|index| inst.word(first + index));
        self.painted(Paint::Opcode, inst.op());
        if matches!(inst.op(), op::Load | op::Store) && order != ordering::NOT_ATOMIC {
            self.put(" atomic");
        }
        self.flags(flags);
        if inst.op() == op::AtomicRmw {
            self.enumerant(rmw::name, inst.word(at::AtomicRmw::operation));
        }
        self.put(" ");
        if inst.op() == op::Load {
            self.ty(inst.ty());
            self.put(", ");
        }
        match inst.op() {
            op::Store => self.list([at::Store::value, at::Store::pointer].map(|index| inst.arg(index)), Self::typed),
            _ => self.operands(*inst, false),
        }
        self.scope(synchronised);
        self.enumerant(ordering::name, order);
        if inst.op() == op::CmpXchg {
            self.enumerant(ordering::name, inst.word(at::CmpXchg::failure_ordering));
        }
        self.alignment(", ", alignment);
    }

    pub fn alignment(&mut self, separator: &str, bytes: u32) {
        if bytes != 0 {
            self.text.extend([separator, "align "]);
            self.number(bytes);
        }
    }

    fn alloca(&mut self, inst: Value<'m>) {
        self.opcode_and_flags(op::Alloca, *inst);
        self.put(" ");
        self.ty(Type(inst.arg(at::Alloca::allocated_type)));
        let count = inst.operand(at::Alloca::count);
        if count.exists() && (count.int(), count.ty().int_bits()) != (Some(1), Some(32)) {
            self.put(", ");
            self.typed(*count);
        }
        self.alignment(", ", inst.word(at::Alloca::alignment));
        if let Some(space @ 1..) = inst.ty().address_space().filter(|_| self.is_current()) {
            self.put(",");
            self.address_space(space);
        }
    }

    fn branch_table(&mut self, inst: InstRef<'m>) {
        let operands = |range: std::ops::Range<usize>| range.map(move |index| inst.arg(index));
        self.painted(Paint::Opcode, inst.op());
        self.put(" ");
        self.typed(inst.arg(0));
        if inst.op() == op::IndirectBr {
            self.put(", [");
            self.list(operands(at::IndirectBr::targets..inst.operand_count()), Self::typed);
        } else {
            self.put(", ");
            self.typed(inst.arg(at::Switch::default));
            self.put(" [");
            for case in (at::Switch::case..inst.operand_count()).step_by(2) {
                self.wrap(CASE_INDENTATION);
                self.list(operands(case..case + 2), Self::typed);
            }
            self.wrap(CASE_INDENTATION / 2);
        }
        self.put("]");
    }

    fn phi(&mut self, phi: Value<'m>) {
        self.opcode_and_flags(op::Phi, *phi);
        self.put(" ");
        self.ty(phi.ty());
        self.put(" ");
        self.list((0..phi.operand_count()).step_by(2), |out, edge| {
            out.put("[ ");
            out.list([phi.arg(edge), phi.arg(edge + 1)], Self::value);
            out.put(" ]");
        });
    }

    fn landing_pad(&mut self, pad: Value<'m>) {
        self.keyword("landingpad ");
        self.ty(pad.ty());
        if pad.word(at::LandingPad::cleanup) != 0 {
            self.wrap(CLAUSE_INDENTATION);
            self.put("cleanup");
        }
        for clause in (at::LandingPad::is_filter..pad.operand_count()).step_by(2) {
            self.wrap(CLAUSE_INDENTATION);
            self.put(if pad.word(clause) != 0 { "filter " } else { "catch " });
            self.typed(pad.arg(clause + 1));
        }
    }
}
