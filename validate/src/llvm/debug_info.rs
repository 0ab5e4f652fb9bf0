//! What each field of a debug-info node may hold.

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::llvm::dwarf::{self, Names};
use spvdx_model::llvm::{Class, Kind, Metadata, Type, Version, at, named_metadata, op};
use spvdx_model::{Id, Op, printable};

use super::DXC_RULE;
use super::context::Context;
use super::debug_fields::Holds::{self, *};
use super::debug_fields::{CURRENT_FIELDS, CURRENT_TAGS, FIELDS, TAGS};
use crate::{Check, error, require};

rules! {
    /// Each field of a debug-info node must hold the kind of node that it describes.
    ///
    /// A `file` is a `DIFile`, a `type` is a type, the scope of a local variable or a block is in a function, and each
    /// kind of node has its own tags. A type that is referred to by a string must be a retained type of a compile unit.
    DEBUG_NODE = "llvm-debug-node" {
        section: "LLVM Language Reference, Specialized Metadata Nodes",
        references: [DXC_RULE],
        example: r#"
            !llvm.types = !{!0}
            !0 = !DIDerivedType(tag: DW_TAG_typedef, name: "real", baseType: !1)
            !1 = !DIFile(filename: "shader.hlsl", directory: "")
        "#,
    }
}

/// The composite types that other nodes may refer to by their identifiers.
pub(super) type Identified<'m> = FxHashMap<&'m [u8], Metadata<'m>>;

pub(super) fn is_type(node: Metadata<'_>) -> bool {
    matches!(
        node.op(),
        op::DIBasicType | op::DIDerivedType | op::DICompositeType | op::DISubroutineType | op::DIStringType
    )
}

pub(super) fn is_local_scope(node: Metadata<'_>) -> bool {
    matches!(node.op(), op::DISubprogram | op::DILexicalBlock | op::DILexicalBlockFile)
}

fn is_scope(node: Metadata<'_>) -> bool {
    is_type(node)
        || is_local_scope(node)
        || matches!(node.op(), op::DIFile | op::DICompileUnit | op::DINamespace | op::DIModule | op::DICommonBlock)
}

fn is_name(node: Metadata<'_>) -> bool {
    node.bytes().is_some_and(|name| !name.is_empty())
}

/// A number in a field, or 0 if the node has no such field.
pub(super) fn number(node: Metadata<'_>, field: &str) -> u32 {
    node.position_of(field).map_or(0, |index| node.word(index))
}

fn tag(node: Metadata<'_>) -> Option<&'static str> {
    Names::of(Kind::DwarfTag)?.suffix(number(node, "tag").into())
}

/// Whether a node has the flag of that name, such as `DIFlagArtificial`.
pub(super) fn has_flag(node: Metadata<'_>, name: &str) -> bool {
    dwarf::FLAGS.number(name).is_some_and(|flag| u64::from(number(node, "flags")) & flag != 0)
}

impl Holds {
    fn accepts(self, node: Metadata<'_>) -> bool {
        match self {
            Required(inner) => !node.is_null() && inner.accepts(node),
            _ if node.is_null() => true,
            One(op) => node.op() == op,
            Scope => is_scope(node),
            LocalScope => is_local_scope(node),
            TypeReference => is_type(node) || is_name(node),
            ScopeReference => is_scope(node) || is_name(node),
            NodeReference => {
                node.is_node() && !matches!(node.op(), op::MetadataTuple | op::DILocation | op::DIExpression)
                    || is_name(node)
            }
            AnyType => is_type(node),
            Enumeration => node.op() == op::DICompositeType && tag(node) == Some("enumeration_type"),
            TemplateParameter => matches!(node.op(), op::DITemplateTypeParameter | op::DITemplateValueParameter),
            Declaration => node.op() == op::DISubprogram && !node.is_definition(),
            Bound => matches!(
                node.op(),
                op::MetadataValue | op::DIExpression | op::DILocalVariable | op::DIGlobalVariable | op::DIDerivedType
            ),
            Retained => matches!(node.op(), op::DILocalVariable | op::DILabel | op::DIImportedEntity) || is_type(node),
            RetainedType => is_type(node) || Declaration.accepts(node),
            FunctionAddress => node.value().and_then(|value| value.ty().pointee()).is_some_and(Type::is_function),
            VariableAddress => node.value().is_some_and(|value| value.op() != op::Function),
            Name => is_name(node),
            NamedFile => node.op() == op::DIFile && is_name(node.field("filename")),
            List(_) => node.is_tuple(),
        }
    }

    fn description(self) -> String {
        match self {
            Required(inner) => return inner.description(),
            One(op) => return format!("a {op}"),
            Scope | ScopeReference => "a scope",
            LocalScope => "a subprogram or a lexical block",
            TypeReference | AnyType => "a type",
            NodeReference => "a debug-info node",
            Enumeration => "an enumeration type",
            TemplateParameter => "a template parameter",
            Declaration => "a subprogram that is no definition",
            FunctionAddress => "the address of a function",
            VariableAddress => "a constant other than a function",
            Bound => "a constant, a variable or an expression",
            Retained => "a local variable, a label, an import or a type",
            RetainedType => "a type, or a subprogram that is no definition",
            Name => "a string that is not empty",
            NamedFile => "a DIFile with a name",
            List(_) => "a tuple",
        }
        .to_owned()
    }
}

/// `None` if the module has no list of compile units, and so nothing to look identifiers up in.
pub(super) fn identified_types<'m>(context: &Context<'m>) -> Option<Identified<'m>> {
    let lists = named_metadata(context.module, "llvm.dbg.cu")?.elements().map(|unit| unit.field("retainedTypes"));
    let retained = lists.filter(|list| context.is_first(list.result(), list.result())).flat_map(Metadata::elements);
    Some(retained.filter_map(|ty| Some((ty.field("identifier").bytes()?, ty))).collect())
}

pub(super) fn check_nodes<'m>(context: &Context<'m>, nodes: &[Metadata<'m>], identified: Option<&Identified<'m>>) {
    let mut checker = Checker {
        identified,
        fields: if context.is_current { CURRENT_FIELDS } else { FIELDS },
        lists: Default::default(),
    };
    for &node in nodes.iter().filter(|node| Class::of(node.op()) == Class::DebugNode) {
        context.check_debug(checker.check_fields(node).and_then(|()| check_numbers(node, context.is_current)));
    }
}

struct Checker<'a, 'm> {
    identified: Option<&'a Identified<'m>>,
    fields: &'static [(Op, &'static [(&'static str, Holds)])],
    /// Each tuple whose elements were checked, with the field that it was checked as. Many nodes can share one.
    lists: FxHashSet<(Id, &'static str)>,
}

impl Checker<'_, '_> {
    fn check_fields(&mut self, node: Metadata<'_>) -> Check {
        let fields = self.fields.iter().find(|row| row.0 == node.op()).map_or(&[][..], |row| row.1);
        let member_of = (node.op() == op::DIDerivedType && tag(node) == Some("ptr_to_member_type"))
            .then_some(("extraData", TypeReference));
        for (name, holds) in fields.iter().copied().chain(member_of) {
            let held = node.field(name);
            self.check_held(node, "the", name, holds, held)?;
            if let List(&inner) = holds
                && self.lists.insert((held.result(), name))
            {
                held.elements().try_for_each(|element| self.check_held(node, "each of the", name, inner, element))?;
            }
        }
        Ok(())
    }

    fn check_held(&self, node: Metadata<'_>, which: &str, field: &str, holds: Holds, held: Metadata<'_>) -> Check {
        require!(
            holds.accepts(held),
            DEBUG_NODE,
            node.0,
            "{which} `{field}` of a {} must be {}",
            node.op(),
            holds.description()
        );
        if let (TypeReference | ScopeReference | NodeReference, Some(name), Some(identified)) =
            (holds, held.bytes(), self.identified)
        {
            let shown = || printable(&String::from_utf8_lossy(name)).into_owned();
            require!(
                identified.contains_key(name),
                DEBUG_NODE,
                node.0,
                "no retained type has the identifier `{}`",
                shown()
            );
        }
        Ok(())
    }
}

fn check_numbers(node: Metadata<'_>, is_current: bool) -> Check {
    if let Some((op, tags)) = if is_current { CURRENT_TAGS } else { TAGS }.iter().find(|row| row.0 == node.op()) {
        let is_known = tag(node).is_some_and(|tag| tags.contains(&tag));
        require!(is_known, DEBUG_NODE, node.0, "the tag of a {op} must be one of DW_TAG_{}", tags.join(", DW_TAG_"));
    }
    let problem = match node.op() {
        op::GenericDINode if number(node, "tag") == 0 => "has no tag",
        op::DISubrange if (node.wide(at::DISubrange::count) as i64) < -1 => "has a count below -1",
        op::DILexicalBlock if number(node, "line") == 0 && number(node, "column") != 0 => "has a column and no line",
        op::DIExpression if is_current && piece(node).is_err() => {
            "has an operation that is unknown, incomplete or out of place"
        }
        op::DIExpression if piece(node).is_err() => {
            "must be DW_OP_deref and DW_OP_plus operations, and at most a final DW_OP_bit_piece"
        }
        op::DICompositeType
            if !is_current
                && matches!(tag(node), Some("class_type" | "union_type"))
                && !Required(&NamedFile).accepts(node.field("file")) =>
        {
            "is a class or a union, and has no file"
        }
        op::DICompositeType | op::DISubroutineType | op::DISubprogram
            if has_flag(node, "DIFlagLValueReference") && has_flag(node, "DIFlagRValueReference") =>
        {
            "is both an lvalue and an rvalue reference"
        }
        _ => return Ok(()),
    };
    Err(error(&DEBUG_NODE, node.0, format!("this {} {problem}", node.op())))
}

pub(super) struct InvalidExpression;

/// The offset and the size of the piece of a variable that an expression ends in, if it ends in one.
pub(super) fn piece(expression: Metadata<'_>) -> Result<Option<(u64, u64)>, InvalidExpression> {
    let element = |index: usize| expression.wide(at::DIExpression::elements + 2 * index);
    let (length, mut index) = (expression.operands_from(at::DIExpression::elements).len() / 2, 0);
    let version = Version::of(expression.module());
    while index < length {
        let next = index + 1 + dwarf::argument_count(element(index), version).ok_or(InvalidExpression)?;
        match element(index) {
            _ if next > length => return Err(InvalidExpression),
            dwarf::OP_BIT_PIECE | dwarf::OP_FRAGMENT if next == length => {
                return Ok(Some((element(index + 1), element(index + 2))));
            }
            dwarf::OP_BIT_PIECE | dwarf::OP_FRAGMENT => return Err(InvalidExpression),
            dwarf::OP_STACK_VALUE if next < length && element(next) != dwarf::OP_FRAGMENT => {
                return Err(InvalidExpression);
            }
            _ => index = next,
        }
    }
    Ok(None)
}
