//! The instructions that allocate, address or touch memory.

use spvdx_model::Id;
use spvdx_model::llvm::bitcode::codes::{function, packed};
use spvdx_model::llvm::bitcode::decode_flags;
use spvdx_model::llvm::{Value, at, flag, op, ordering, scope};

use super::instructions::Operation;
use super::reader::Reader;
use super::record::{Read, Record};

/// The operands of a `cmpxchg` record from which it has these.
const WITH_FAILURE_ORDERING: usize = 7;
const WITH_WEAK_FLAG: usize = 8;

impl Reader<'_> {
    pub(super) fn memory_operation(&mut self, record: &mut Record<'_>) -> Operation {
        match record.code {
            function::GEP if self.is_current() => self.opaque_gep(record),
            function::GEP | function::OLD_GEP | function::OLD_IN_BOUNDS_GEP => self.gep(record),
            function::LOAD | function::ATOMIC_LOAD => self.load(record),
            function::STORE | function::ATOMIC_STORE | function::OLD_STORE | function::OLD_ATOMIC_STORE => {
                self.store(record)
            }
            function::ALLOCA => self.alloca(record),
            function::ATOMIC_RMW if !self.is_current() => self.atomic_rmw(record),
            function::TYPED_ATOMIC_RMW if self.is_current() => self.atomic_rmw(record),
            function::CMPXCHG | function::OLD_CMPXCHG => self.compare_exchange(record),
            function::FENCE => {
                self.words.extend([take_ordering(record)?, self.take_scope(record)?]);
                Ok((op::Fence, Id::NONE))
            }
            code if self.is_current() => Err(record.unsupported(format!("unknown bitcode: instruction {code}"))),
            code => Err(record.error(format!("DXIL has no instruction with code {code}"))),
        }
    }

    fn alloca(&mut self, record: &mut Record<'_>) -> Operation {
        let (stated, (count, _), bits) = (self.take_type(record)?, self.typed_value(record)?, record.word()?);
        let has_type = bits & packed::ALLOCA_HAS_TYPE != 0;
        record.unusual |= !has_type;
        let allocated = if has_type { stated } else { self.pointee(record, stated)? };
        let swift_error = if self.is_current() { packed::ALLOCA_SWIFT_ERROR } else { 0 };
        let alignment = record
            .alignment_from((bits & !(packed::ALLOCA_HAS_TYPE | packed::ALLOCA_IN_ALLOCA | swift_error)).into())?;
        let flags = [(packed::ALLOCA_IN_ALLOCA, flag::IN_ALLOCA), (swift_error, flag::SWIFT_ERROR)];
        self.words.extend([
            allocated.0,
            count.0,
            alignment,
            flags.iter().filter(|row| bits & row.0 != 0).map(|row| row.1).sum(),
        ]);
        let space = if self.is_current() && record.has_more() { record.word()? } else { self.stack_space };
        Ok((op::Alloca, self.pointer_to(allocated, space)))
    }

    /// With opaque pointers the result does not depend on what the indices select.
    fn opaque_gep(&mut self, record: &mut Record<'_>) -> Operation {
        let (flags, source) = (decode_flags(op::GetElementPtr, record.next()?, self.known()), self.take_type(record)?);
        let pointer = self.push_typed(record)?;
        self.words.extend([source.0, flags]);
        let mut lanes = self.ty(pointer).lanes();
        while record.has_more() {
            let index_type = self.push_typed(record)?;
            lanes = lanes.or(self.ty(index_type).lanes());
        }
        Ok((op::GetElementPtr, self.with_lanes(self.ty(pointer).scalar().result(), lanes)))
    }

    fn gep(&mut self, record: &mut Record<'_>) -> Operation {
        let (flags, stated) = match record.code {
            function::GEP => (record.flag(flag::IN_BOUNDS)?, Some(self.take_type(record)?)),
            function::OLD_GEP => (0, None),
            _ => (flag::IN_BOUNDS, None),
        };
        record.unusual |= stated.is_none();
        let pointer = self.push_typed(record)?;
        let pointee = self.pointee(record, pointer)?;
        let mut reached = stated.unwrap_or(pointee);
        self.words.extend([reached.0, flags]);
        let (mut lanes, mut is_first) = (self.ty(pointer).lanes(), true);
        while record.has_more() {
            let (index, index_type) = self.take_typed(record)?;
            self.words.push(index.0);
            lanes = lanes.or(self.ty(index_type).lanes());
            if !std::mem::take(&mut is_first) {
                let outer = self.ty(reached);
                let inner = outer.indexed_by(Value(self.module.def(index)));
                reached = inner
                    .ok_or_else(|| {
                        record.error(format!("a getelementptr has an index that selects nothing in {outer}"))
                    })?
                    .result();
            }
        }
        let result = self.pointer_to(reached, self.ty(pointer).scalar().address_space().unwrap_or(0));
        Ok((op::GetElementPtr, self.with_lanes(result, lanes)))
    }

    fn load(&mut self, record: &mut Record<'_>) -> Operation {
        let (pointer, is_atomic) = (self.push_typed(record)?, record.code == function::ATOMIC_LOAD);
        let has_type = record.rest.len() % 2 == 1;
        record.unusual |= !has_type;
        let type_id = if has_type { self.result_type(record)? } else { self.pointee(record, pointer)? };
        self.push_access(record, is_atomic).map(|()| (op::Load, type_id))
    }

    fn store(&mut self, record: &mut Record<'_>) -> Operation {
        self.push_typed(record)?;
        if matches!(record.code, function::STORE | function::ATOMIC_STORE) {
            self.push_typed(record)?;
        } else {
            record.unusual = true;
            self.push_value(record, Id::NONE)?;
        }
        let is_atomic = matches!(record.code, function::ATOMIC_STORE | function::OLD_ATOMIC_STORE);
        self.push_access(record, is_atomic).map(|()| (op::Store, Id::NONE))
    }

    /// The operands that a load and a store end with.
    fn push_access(&mut self, record: &mut Record<'_>, is_atomic: bool) -> Read<()> {
        self.words.extend([record.alignment()?, record.flag(flag::VOLATILE)?]);
        let atomicity = if is_atomic { [take_ordering(record)?, self.take_scope(record)?] } else { [0, 0] };
        if is_atomic && atomicity[0] == ordering::NOT_ATOMIC {
            return Err(record.error("an atomic load or store has no ordering"));
        }
        self.words.extend(atomicity);
        Ok(())
    }

    fn atomic_rmw(&mut self, record: &mut Record<'_>) -> Operation {
        let pointer = self.push_typed(record)?;
        let type_id = match self.is_current() {
            true => self.push_typed(record)?,
            false => self.push_value(record, Id::NONE).and_then(|()| self.pointee(record, pointer))?,
        };
        let operation = record.word()?;
        self.words.extend([
            0,
            record.flag(flag::VOLATILE)?,
            take_ordering(record)?,
            self.take_scope(record)?,
            operation,
        ]);
        self.take_atomic_alignment(record).map(|()| (op::AtomicRmw, type_id))
    }

    fn take_atomic_alignment(&mut self, record: &mut Record<'_>) -> Read<()> {
        if self.is_current() && record.has_more() {
            self.words[at::AtomicRmw::alignment] = record.alignment()?;
        }
        Ok(())
    }

    /// The first two scopes of every file are one thread and all of them.
    fn take_scope(&self, record: &mut Record<'_>) -> Read<u32> {
        if self.scopes.is_empty() {
            return record.bool().map(|is_across| if is_across { scope::SYSTEM } else { scope::SINGLE_THREAD });
        }
        self.scopes
            .get(record.word()? as usize)
            .copied()
            .ok_or_else(|| record.error("an atomic operation's scope has no name"))
    }

    fn compare_exchange(&mut self, record: &mut Record<'_>) -> Operation {
        // LLVM goes by the length of the whole record, whatever types it spells out.
        let length = if self.is_current() { usize::MAX } else { record.rest.len() };
        let pointer = self.push_typed(record)?;
        let compared = if record.code == function::CMPXCHG {
            self.push_typed(record)?
        } else {
            record.unusual = true;
            self.push_value(record, Id::NONE)?;
            self.pointee(record, pointer)?
        };
        let (replacement, volatile) = (self.take_value(record, Id::NONE)?, record.flag(flag::VOLATILE)?);
        let (success, scope) = (take_ordering(record)?, self.take_scope(record)?);
        let failure = match success {
            _ if length >= WITH_FAILURE_ORDERING => take_ordering(record)?,
            ordering::RELEASE => ordering::MONOTONIC,
            ordering::ACQUIRE_RELEASE => ordering::ACQUIRE,
            other => other,
        };
        let weak = if length >= WITH_WEAK_FLAG { record.flag(flag::WEAK)? } else { 0 };
        self.words.extend([0, volatile | weak, success, scope, replacement, failure]);
        self.take_atomic_alignment(record)?;
        let truth = self.implied_type(op::TypeInt, &[1]);
        let pair = self.implied_type(op::TypeStruct, &[0, compared.0, truth.0]);
        if length >= WITH_WEAK_FLAG {
            return Ok((op::CmpXchg, pair));
        }
        // The older form, which Mesa writes, gives only the value that was read.
        let exchange = self.module.fresh_id();
        self.define(record, op::CmpXchg, pair, exchange);
        self.words.clear();
        self.words.extend([exchange.0, 0]);
        (record.unusual, record.replaces, self.body.is_renumbered) = (true, 2, true);
        Ok((op::ExtractValue, compared))
    }
}

fn take_ordering(record: &mut Record<'_>) -> Read<u32> {
    record.next().map(|operand| record.known_or(operand, ordering::name, ordering::SEQUENTIAL))
}
