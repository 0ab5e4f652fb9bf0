//! The instructions that allocate, address or touch memory.

use spvdx_model::Id;
use spvdx_model::llvm::bitcode::codes::{function, packed};
use spvdx_model::llvm::{Value, flag, op, ordering, scope};

use super::instructions::Operation;
use super::reader::Reader;
use super::record::{Read, Record};

impl Reader<'_> {
    pub(super) fn memory_operation(&mut self, record: &mut Record<'_>) -> Operation {
        match record.code {
            function::GEP | function::OLD_GEP | function::OLD_IN_BOUNDS_GEP => self.gep(record),
            function::LOAD | function::ATOMIC_LOAD => self.load(record),
            function::STORE | function::ATOMIC_STORE | function::OLD_STORE | function::OLD_ATOMIC_STORE => {
                self.store(record)
            }
            function::ALLOCA => self.alloca(record),
            function::ATOMIC_RMW => self.atomic_rmw(record),
            function::CMPXCHG | function::OLD_CMPXCHG => self.compare_exchange(record),
            function::FENCE => {
                self.words.extend([take_ordering(record)?, take_scope(record)?]);
                Ok((op::Fence, Id::NONE))
            }
            code => Err(record.error(format!("instructions with code {code} are not supported"))),
        }
    }

    fn alloca(&mut self, record: &mut Record<'_>) -> Operation {
        let (stated, (count, _), bits) = (self.take_type(record)?, self.typed_value(record)?, record.word()?);
        let has_type = bits & packed::ALLOCA_HAS_TYPE != 0;
        record.unusual |= !has_type;
        let allocated = if has_type { stated } else { self.pointee(record, stated)? };
        let alignment = record.alignment_from((bits & !(packed::ALLOCA_HAS_TYPE | packed::ALLOCA_IN_ALLOCA)).into())?;
        let flags = if bits & packed::ALLOCA_IN_ALLOCA == 0 { 0 } else { flag::IN_ALLOCA };
        self.words.extend([allocated.0, count.0, alignment, flags]);
        Ok((op::Alloca, self.pointer_to(allocated, 0)))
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
        let atomicity = if is_atomic { [take_ordering(record)?, take_scope(record)?] } else { [0, 0] };
        if is_atomic && atomicity[0] == ordering::NOT_ATOMIC {
            return Err(record.error("an atomic load or store has no ordering"));
        }
        self.words.extend(atomicity);
        Ok(())
    }

    fn atomic_rmw(&mut self, record: &mut Record<'_>) -> Operation {
        let pointer = self.push_typed(record)?;
        self.push_value(record, Id::NONE)?;
        let operation = record.word()?;
        self.words.extend([0, record.flag(flag::VOLATILE)?, take_ordering(record)?, take_scope(record)?, operation]);
        Ok((op::AtomicRmw, self.pointee(record, pointer)?))
    }

    fn compare_exchange(&mut self, record: &mut Record<'_>) -> Operation {
        let pointer = self.push_typed(record)?;
        let compared = if record.code == function::CMPXCHG {
            self.push_typed(record)?
        } else {
            record.unusual = true;
            self.push_value(record, Id::NONE)?;
            self.pointee(record, pointer)?
        };
        let (replacement, volatile) = (self.take_value(record, Id::NONE)?, record.flag(flag::VOLATILE)?);
        let (success, scope, failure) = (take_ordering(record)?, take_scope(record)?, take_ordering(record)?);
        self.words.extend([0, volatile | record.flag(flag::WEAK)?, success, scope, replacement, failure]);
        let truth = self.implied_type(op::TypeInt, &[1]);
        Ok((op::CmpXchg, self.implied_type(op::TypeStruct, &[0, compared.0, truth.0])))
    }
}

fn take_ordering(record: &mut Record<'_>) -> Read<u32> {
    record.next().map(|operand| record.known_or(operand, ordering::name, ordering::SEQUENTIAL))
}

/// The record says whether the operation synchronises across threads.
fn take_scope(record: &mut Record<'_>) -> Read<u32> {
    record.bool().map(|is_across| if is_across { scope::SYSTEM } else { scope::SINGLE_THREAD })
}
