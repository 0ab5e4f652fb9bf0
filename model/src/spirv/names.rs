//! Readable, unique names for ids, for the text format and for messages.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;

use super::{BuiltIn, Capability, Decoration, FPEncoding, NumberType, StorageClass, op};
use crate::{Id, IdMap, InstRef, Module, Role, limits, unpack_string};

/// Names from `OpName`, entry points, built-ins, and the structure of types and constants. They hold only ASCII
/// letters, digits and `_`, and are never a number. The default names nothing.
#[derive(Clone, Debug, Default)]
pub struct Names {
    names: IdMap<Option<Arc<str>>>,
}

impl Names {
    pub fn new(module: &Module) -> Self {
        let mut namer = Namer { names: Self { names: module.id_map() }, next_suffix: HashMap::new() };
        let (mut name, mut entry_points) = (String::new(), Vec::new());
        for inst in module.insts() {
            name.clear();
            match (inst.op(), inst.role()) {
                (op::Name, _) => {
                    read_name(inst, 1, &mut name);
                    namer.assign(inst.id(0), &mut name);
                }
                (op::EntryPoint, _) => entry_points.push(inst),
                (op::Decorate, _) if Decoration(inst.word(1)) == Decoration::BuiltIn => {
                    describe_built_in(inst.word(2), &mut name);
                    namer.assign(inst.id(0), &mut name);
                }
                (_, Role::Type) => {
                    namer.names.describe_type(inst, &mut name);
                    namer.assign(inst.result(), &mut name);
                }
                (_, Role::Constant) => {
                    namer.names.describe_constant(inst, &mut name);
                    namer.assign(inst.result(), &mut name);
                }
                _ => {}
            }
        }
        // Last, so that a function's debug name wins.
        for entry in entry_points {
            name.clear();
            read_name(entry, 2, &mut name);
            namer.assign(entry.id(1), &mut name);
        }
        namer.names
    }

    /// The name without its `%`, or the number of an id that has none.
    pub fn get(&self, id: Id) -> Cow<'_, str> {
        self.friendly(id).map_or_else(|| id.0.to_string().into(), Cow::Borrowed)
    }

    #[inline]
    pub fn friendly(&self, id: Id) -> Option<&str> {
        self.names.get(id).as_deref()
    }

    /// Makes an id go by its number.
    pub fn forget(&mut self, id: Id) {
        if self.friendly(id).is_some() {
            *self.names.entry(id) = None;
        }
    }

    fn describe_type(&self, ty: InstRef<'_>, out: &mut String) {
        let part = |index| self.get(ty.id(index));
        let _ = match ty.op() {
            op::TypeInt => {
                let sign = if ty.word(1) == 0 { "u" } else { "" };
                match ty.word(0) {
                    8 => write!(out, "{sign}char"),
                    16 => write!(out, "{sign}short"),
                    32 => write!(out, "{sign}int"),
                    64 => write!(out, "{sign}long"),
                    width => write!(out, "{sign}int{width}"),
                }
            }
            op::TypeFloat => match (ty.word(0), ty.get(1).map(FPEncoding)) {
                (16, None) => write!(out, "half"),
                (32, None) => write!(out, "float"),
                (64, None) => write!(out, "double"),
                (width, None) => write!(out, "float{width}"),
                (_, Some(encoding)) => {
                    write!(
                        out,
                        "{}",
                        encoding.to_string().to_lowercase().trim_end_matches("khr").trim_end_matches("ext")
                    )
                }
            },
            op::TypeVoid => write!(out, "void"),
            op::TypeBool => write!(out, "bool"),
            op::TypeVector => write!(out, "v{}{}", ty.word(1), part(0)),
            op::TypeMatrix => write!(out, "mat{}{}", ty.word(1), part(0)),
            op::TypeArray => write!(out, "_arr_{}_{}", part(0), part(1)),
            op::TypeRuntimeArray => write!(out, "_runtimearr_{}", part(0)),
            op::TypePointer => write!(out, "_ptr_{}_{}", StorageClass(ty.word(0)), part(1)),
            op::TypeUntypedPointerKHR => write!(out, "_ptr_{}", StorageClass(ty.word(0))),
            op::TypeStruct => write!(out, "_struct_{}", ty.result().0),
            op::TypeFunction => write!(out, "_fn_{}", part(0)),
            other => write!(out, "{}", other.name().unwrap_or_default().trim_start_matches("OpType")),
        };
    }

    fn describe_constant(&self, constant: InstRef<'_>, out: &mut String) {
        match constant.op() {
            op::ConstantTrue => out.push_str("true"),
            op::ConstantFalse => out.push_str("false"),
            op::Constant => {
                out.push_str(&self.get(constant.type_id()));
                out.push('_');
                match NumberType::declared_by(constant.type_def()) {
                    Some(ty) if ty.spell(constant.operands(), out) => *out = out.replace('-', "n"),
                    _ => out.clear(),
                }
            }
            _ => {}
        }
    }
}

fn read_name(inst: InstRef<'_>, index: usize, out: &mut String) {
    out.extend(unpack_string(inst.operands_from(index)).take(limits::FRIENDLY_NAME_BYTES).map(char::from));
}

fn describe_built_in(value: u32, out: &mut String) {
    if let Some(row) = BuiltIn::KIND.enumerant(value) {
        if !row.needs.capabilities.contains(&Capability::Kernel) {
            out.push_str("gl_");
        }
        out.push_str(row.name);
    }
}

struct Namer {
    names: Names,
    /// Each name in use, with the suffix to try first when it is wanted again.
    next_suffix: HashMap<Arc<str>, u32>,
}

impl Namer {
    /// An id keeps the first name that it is given.
    fn assign(&mut self, id: Id, name: &mut String) {
        if id.is_none() || name.is_empty() || self.names.friendly(id).is_some() {
            return;
        }
        let is_foreign = |c: char| !c.is_ascii_alphanumeric() && c != '_';
        if name.contains(is_foreign) {
            *name = name.replace(is_foreign, "_");
        }
        name.truncate(limits::FRIENDLY_NAME_BYTES);
        if name.bytes().all(|byte| byte.is_ascii_digit()) {
            name.insert(0, '_');
        }
        let stem = name.len();
        while self.next_suffix.contains_key(name.as_str()) {
            name.truncate(stem);
            if let Some(suffix) = self.next_suffix.get_mut(name.as_str()) {
                let _ = write!(name, "_{suffix}");
                *suffix += 1;
            }
        }
        let name = Arc::<str>::from(name.as_str());
        self.next_suffix.insert(name.clone(), 0);
        *self.names.names.entry(id) = Some(name);
    }
}
