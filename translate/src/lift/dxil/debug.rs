//! Lines and variables from the `ILDB` part.
//!
//! Its module is the program again, with debug information. The code always comes from the program, which is what was
//! validated and what a driver runs; each of its instructions only takes the description of its twin.

use rustc_hash::FxHashMap;
use spvdx_model::analysis::Functions;
use spvdx_model::llvm::{DebugLocation, Value, at, op, symbols};
use spvdx_model::{Id, InstRef, Module, Role};

use super::Lifter;
use crate::debug::{Copier, leave_out};
use crate::hub::Emitter;
use crate::passes::Body;

pub struct Twins<'m> {
    copier: Copier<'m>,
    /// For each symbol, parameter and instruction of the program.
    twins: FxHashMap<Id, InstRef<'m>>,
    /// The reverse.
    originals: FxHashMap<Id, Id>,
    /// The records that stand just before the twin of an instruction.
    records: FxHashMap<Id, Vec<InstRef<'m>>>,
}

/// What a program that was not stripped has for a record.
fn is_debug_call(inst: InstRef<'_>) -> bool {
    Value(inst).as_call().is_some_and(|call| call.callee_name().starts_with(b"llvm.dbg."))
}

fn code(body: Body<'_>) -> impl Iterator<Item = InstRef<'_>> + Clone {
    body.function.parameters(body.module).chain(body.insts()).filter(|&inst| !is_debug_call(inst))
}

impl<'m> Twins<'m> {
    /// `described` has records, and not calls, for its variables.
    pub fn find(program: &Module, functions: &Functions, described: &'m Module, out: &mut Emitter) -> Option<Self> {
        let (twins, originals, records) = Default::default();
        let mut found = Self { copier: Copier::of_input(described, out)?, twins, originals, records };
        let named: FxHashMap<_, _> = symbols(described).map(|symbol| (symbol.name(), symbol)).collect();
        let others = Functions::new(described);
        for (symbol, twin) in symbols(program).filter_map(|symbol| Some((symbol, **named.get(symbol.name())?))) {
            found.pair(*symbol, twin);
            let Some((function, other)) = functions.opened_by(*symbol).zip(others.opened_by(twin)) else { continue };
            let own = code(Body { module: program, functions, function });
            let theirs = code(Body { module: described, functions: &others, function: other });
            if !own.clone().map(InstRef::op).eq(theirs.clone().map(InstRef::op).filter(|&it| it != op::DebugVariable)) {
                leave_out(
                    &mut out.description,
                    "lines and variables where the ILDB part has other code than the program",
                );
                continue;
            }
            found.pair_code(own, theirs.map(|inst| described.inst(inst.handle())));
        }
        Some(found)
    }

    fn pair(&mut self, own: InstRef<'_>, twin: InstRef<'m>) {
        self.twins.insert(own.result(), twin);
        self.originals.insert(twin.result(), own.result());
    }

    fn pair_code<'p>(&mut self, own: impl Iterator<Item = InstRef<'p>>, theirs: impl Iterator<Item = InstRef<'m>>) {
        let (mut theirs, mut records) = (theirs.peekable(), Vec::new());
        for inst in own {
            records.extend(std::iter::from_fn(|| theirs.next_if(|next| next.op() == op::DebugVariable)));
            theirs.next().into_iter().for_each(|twin| self.pair(inst, twin));
            if !records.is_empty() && inst.role() != Role::Phi {
                self.records.insert(inst.result(), std::mem::take(&mut records));
            }
        }
    }
}

impl Lifter<'_> {
    /// Emits the records that precede an instruction, and gives its location to what follows.
    #[inline]
    pub(super) fn locate(&mut self, inst: InstRef<'_>) {
        let Some(mut debug) = self.debug.take() else { return };
        for &record in debug.records.get(&inst.result()).into_iter().flatten() {
            let value = self.described_value(&debug, Value(record.arg(at::DebugVariable::value)));
            debug.copier.record(&mut self.out, record, value);
        }
        let twin = debug.twins.get(&inst.result());
        self.out.location = twin.map_or(DebugLocation::default(), |&twin| debug.copier.location(&mut self.out, twin));
        self.debug = Some(debug);
    }

    /// What a value of the other module has become. One that is held wider than it is declared is none.
    fn described_value(&mut self, debug: &Twins<'_>, value: Value<'_>) -> Id {
        let ty = value.ty();
        match (debug.originals.get(&value.result()), value.op()) {
            _ if self.is_widened(ty) => Id::NONE,
            (Some(global), op::Global) => self.globals.get(global).copied().unwrap_or_default(),
            // A handle is only an index here.
            (Some(_), _) if ty.is_struct() => Id::NONE,
            (Some(&own), _) => *self.ids.get(own),
            (None, op::ConstantInt) => ty.bits().map_or(Id::NONE, |bits| self.out.int(bits, value.wide(0))),
            (None, op::ConstantFloat) => {
                let float = self.out.float_type(ty.bits().unwrap_or(u32::BITS));
                self.out.number(float, value.wide(0))
            }
            _ => Id::NONE,
        }
    }

    /// Gives a function or a global the description of the program's `symbol`.
    pub(super) fn describe_symbol(&mut self, symbol: Id, lifted: Id) {
        if let Some(debug) = &mut self.debug
            && let Some(&twin) = debug.twins.get(&symbol)
        {
            debug.copier.describe(&mut self.out, twin, lifted);
        }
    }

    /// The name that stripping took from an instruction.
    pub(super) fn restore_name(&mut self, inst: Value<'_>, lifted: Id) {
        if let Some(&twin) = self.debug.as_ref().and_then(|debug| debug.twins.get(&inst.result())) {
            self.out.tables().set_name(lifted, Value(twin).name());
        }
    }
}
