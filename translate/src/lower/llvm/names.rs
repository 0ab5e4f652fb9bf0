//! LLVM needs names to be unique, and the hub does not.

use rustc_hash::FxHashMap;
use spvdx_model::Id;
use spvdx_model::llvm::{Value, linkage, op, symbols};

use super::Lowering;

/// LLVM cuts the names of local values at 1,024 bytes. This leaves room for a suffix.
const LOCAL_NAME_BYTES: usize = 1000;

/// Each name that is taken, with how many others have asked for it.
#[derive(Default)]
pub struct Scope(FxHashMap<Vec<u8>, u32>);

impl Scope {
    pub fn has(&self, name: &[u8]) -> bool {
        self.0.contains_key(name)
    }

    /// The name, or else that with a dot and a number. No name stays none.
    pub fn claim(&mut self, wanted: &[u8]) -> Vec<u8> {
        let wanted: Vec<_> = wanted.iter().copied().filter(|&byte| byte != 0).collect();
        let mut name = wanted.clone();
        while !name.is_empty() && self.has(&name) {
            let count = self.0.entry(wanted.clone()).or_default();
            *count += 1;
            name = [&wanted, format!(".{count}").as_bytes()].concat();
        }
        self.0.insert(name.clone(), 0);
        name
    }
}

#[derive(Default)]
pub struct Names {
    pub symbols: Scope,
    pub types: Scope,
    pub locals: Scope,
    /// Those of the symbols whose names matter to other modules or to the application.
    fixed: FxHashMap<Id, Vec<u8>>,
}

impl Lowering<'_> {
    /// Gives the first choice to what is imported or exported, and the next to entry points.
    pub(super) fn name_symbols(&mut self) {
        let (entries, is_shader) = (&self.entry_points, self.is_shader());
        let linked =
            symbols(self.hub).filter(|it| !linkage::is_local(it.linkage()) || entries.contains_key(&it.result()));
        let mut linked: Vec<_> = linked.filter(|it| !is_shader || it.op() == op::Function).collect();
        linked.sort_by_key(|symbol| entries.contains_key(&symbol.result()));
        for symbol in linked {
            let name =
                entries.get(&symbol.result()).map_or(symbol.name().to_vec(), |entry| unreserved(entry.name.as_bytes()));
            self.names.fixed.insert(symbol.result(), self.names.symbols.claim(&name));
        }
    }

    pub(super) fn symbol_name(&mut self, symbol: Value<'_>) -> Vec<u8> {
        let fixed = self.names.fixed.remove(&symbol.result());
        fixed.filter(|name| !name.is_empty()).unwrap_or_else(|| {
            // What `llvm.compiler.used` holds must have a name.
            let built_in = self.description.stage_variables.get(&symbol.result()).and_then(|it| it.built_in);
            let name = match (symbol.name(), built_in) {
                (b"", Some(built_in)) => format!("__spirv_BuiltIn{built_in}").into_bytes(),
                (b"", None) if symbol.op() == op::Function => b"function".to_vec(),
                (b"", None) => b"variable".to_vec(),
                (name, _) => unreserved(name),
            };
            self.names.symbols.claim(&name)
        })
    }

    /// Gives a parameter, a block or an instruction of the output the name of one of the hub, unless it has one.
    pub(super) fn name_local(&mut self, source: Value<'_>, id: Id) {
        let (name, named) = (source.name(), self.out.value(id));
        let can_have_name = named.op() == op::Label || named.type_id().is_some() && !named.is_constant();
        if !name.is_empty() && can_have_name && named.name().is_empty() {
            let name = self.names.locals.claim(&name[..name.len().min(LOCAL_NAME_BYTES)]);
            self.out.tables().set_name(id, &name);
        }
    }
}

/// LLVM keeps the names that start with `llvm.` for itself.
pub fn unreserved(name: &[u8]) -> Vec<u8> {
    [if name.starts_with(b"llvm.") { &b"_"[..] } else { b"" }, name].concat()
}
