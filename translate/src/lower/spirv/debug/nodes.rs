//! Nodes become debug instructions outside the functions, by the table.

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::llvm::{Metadata, at, op as ir};
use spvdx_model::spirv::ext::ShaderDebugInfo as debug;
use spvdx_model::spirv::{StorageClass, op};
use spvdx_model::{Id, limits};

use super::Writer;
use super::sources::file_of;
use crate::debug::expression::Expression;
use crate::debug::table::{self, Part, Row, Set, flag, spirv_flag, tag};
use crate::debug::types::{base_of, size_of, tag_of, unqualified};
use crate::hub::{VECTOR_LANES, space};

const SHADER_SET_VERSION: u32 = 100;
const OPENCL_SET_VERSION: u32 = 0x1_0000;
const DWARF_VERSION: u32 = 5;
/// The members, enumerators or parameters that fit in one instruction.
const LONGEST_LIST: usize = 32_000;

#[derive(Default)]
pub struct Nodes {
    known: FxHashMap<Id, Option<Id>>,
    /// Those that are being declared, each for the sake of the one before.
    open: FxHashSet<Id>,
    depth: usize,
    /// The members that a composite has named ahead of their definitions, each after that composite and its id.
    members: Vec<(Id, Id, Id)>,
    /// The composite of the one that is being defined.
    parent: Option<Id>,
    /// The `DebugTypeTemplate` of each composite that has one.
    templates: FxHashMap<Id, Id>,
    /// The value of each global variable that is a constant.
    constants: FxHashMap<Id, u32>,
}

fn is_record(node: Metadata<'_>) -> bool {
    matches!(tag_of(node), tag::STRUCTURE | tag::CLASS | tag::UNION)
}

impl<'a> Writer<'a> {
    /// Declares what the code may not lead to: the units, their variables, and the entry points.
    pub(super) fn declare(&mut self) {
        for unit in self.description.debug.units.iter().map(|&unit| Metadata(self.hub.def(unit))) {
            if self.set.is_none() {
                self.file_name(file_of(unit));
                continue;
            }
            self.node(unit);
            for global in unit.field("globals").elements() {
                let (variable, expression) = (global.field("var"), Expression::of(*global.field("expr")));
                let bits = expression.as_ref().and_then(|it| it.operations.first()?.get(1).copied());
                let bits = bits.filter(|&bits| expression == Some(Expression::constant(bits)));
                let is_narrow = (1..=u32::BITS.into()).contains(&size_of(variable.field("type")));
                match bits {
                    Some(bits) if is_narrow || bits <= u32::MAX.into() => {
                        _ = self.nodes.constants.insert(variable.result(), bits as u32)
                    }
                    Some(_) => self.lose("values of 64-bit constants"),
                    None => {}
                }
                self.node(variable);
            }
            ["enums", "retainedTypes"]
                .iter()
                .flat_map(|list| unit.field(list).elements())
                .for_each(|ty| _ = self.ty(ty));
            for (list, what) in [("imports", "imported entities"), ("macros", "macros")] {
                unit.field(list).elements().take(1).for_each(|_| self.lose(what));
            }
        }
        for entry in &self.description.entry_points {
            let subprogram = self.description.debug.subprograms.get(&entry.function).map(|&it| self.metadata(it));
            if let Some(subprogram) = subprogram.filter(|_| self.is_non_semantic()) {
                let (unit, nothing) = (subprogram.field("unit"), self.metadata(Id::NONE));
                let operands =
                    [self.scope_id(subprogram), self.unit(unit), self.text(unit.field("producer")), self.text(nothing)];
                self.declare_node(debug::DebugEntryPoint, &operands.map(|id| id.0));
            }
        }
    }

    pub(super) fn declare_node(&mut self, number: u32, operands: &[u32]) -> Id {
        let id = self.out.module.fresh_id();
        self.define_node(id, number, operands);
        id
    }

    fn define_node(&mut self, id: Id, number: u32, operands: &[u32]) {
        let (void, operands) = self.extended(number, operands);
        let inst = self.out.module.push(op::ExtInst, void, id, &operands, 0);
        self.out.globals.push(inst);
        self.out.kept.push(id);
    }

    /// None if SPIR-V has no instruction for it, or if it is needed to describe itself.
    pub(super) fn node(&mut self, node: Metadata<'a>) -> Option<Id> {
        if let Some(&known) = self.nodes.known.get(&node.result()) {
            return known;
        }
        let row = row_of(node)?;
        // A pointer to a composite may be among its members: that one leads to the composite's declaration.
        let may_repeat = matches!(node.op(), ir::DIDerivedType | ir::DISubroutineType) || tag_of(node) == tag::ARRAY;
        if self.nodes.open.contains(&node.result()) && !may_repeat {
            return None;
        }
        if self.nodes.depth >= limits::CONSTANT_NESTING {
            self.lose("most deeply nested types and scopes");
            return None;
        }
        self.nodes.open.insert(node.result());
        self.nodes.depth += 1;
        let id = self.operands(node, row).map(|mut operands| {
            operands.extend(self.list(node, row));
            self.declare_node(row.number, &operands)
        });
        self.nodes.depth -= 1;
        self.nodes.open.remove(&node.result());
        self.nodes.known.insert(node.result(), id);
        id
    }

    fn none(&mut self) -> Id {
        self.shared(debug::DebugInfoNone, &[])
    }

    /// That unit, or else the first.
    fn unit(&mut self, unit: Metadata<'a>) -> Id {
        let unit = if unit.op() == ir::DICompileUnit { unit } else { self.metadata(self.description.debug.units[0]) };
        self.node(unit).unwrap_or_default()
    }

    /// A scope that SPIR-V lacks, such as a file, gives way to the one around it.
    pub(super) fn scope_id(&mut self, scope: Metadata<'a>) -> Id {
        let is_scope = |&scope: &Metadata<'_>| match scope.op() {
            ir::DICompileUnit | ir::DILexicalBlock | ir::DINamespace => true,
            ir::DISubprogram => scope.is_definition(),
            _ => is_record(scope),
        };
        let scopes = std::iter::successors(Some(scope), |scope| Some(scope.field("scope")).filter(|it| it.exists()));
        let found = scopes.take(crate::debug::LONGEST_CHAIN).find(is_scope).and_then(|scope| self.class_or_node(scope));
        found.unwrap_or_else(|| self.unit(scope))
    }

    /// Where a composite is needed to describe its own members, a declaration of it stands in.
    fn class_or_node(&mut self, node: Metadata<'a>) -> Option<Id> {
        if !(is_record(node) && self.nodes.open.contains(&node.result())) {
            return self.node(node);
        }
        let mut operands = Vec::new();
        for part in row_of(node)?.parts(self.set?) {
            operands.push(match part {
                Part::Scope(_) => self.unit(node).0,
                Part::Flags(_) => self.number(spirv_flag::FORWARD),
                _ => self.operand(node, part)?,
            });
        }
        Some(self.shared(debug::DebugTypeComposite, &operands))
    }

    /// `DebugInfoNone` for `void`, and for what SPIR-V cannot describe.
    fn ty(&mut self, mut ty: Metadata<'a>) -> Id {
        for _ in 0..crate::debug::LONGEST_CHAIN {
            // The validator allows a typedef only of a basic type.
            if tag_of(ty) != tag::TYPEDEF || base_of(ty).op() == ir::DIBasicType {
                break;
            }
            self.lose("typedefs of other than basic types: those types stand in for them");
            ty = base_of(ty);
        }
        let is_type =
            matches!(ty.op(), ir::DIBasicType | ir::DIDerivedType | ir::DICompositeType | ir::DISubroutineType)
                && !matches!(tag_of(ty), tag::MEMBER | tag::INHERITANCE)
                && (tag_of(ty) != tag::TYPEDEF || base_of(ty).op() == ir::DIBasicType);
        if ty.exists() && ty.op() != ir::DISubprogram && row_of(ty).is_none() {
            self.lose("types that SPIR-V lacks");
        }
        match is_type.then(|| self.class_or_node(ty)).flatten() {
            Some(id) if is_record(ty) && !self.nodes.open.contains(&ty.result()) => self.with_template(ty, id),
            Some(id) => id,
            None => self.none(),
        }
    }

    fn with_template(&mut self, composite: Metadata<'a>, id: Id) -> Id {
        if let Some(&known) = self.nodes.templates.get(&id) {
            return known;
        }
        // A parameter may lead back to it.
        self.nodes.templates.insert(id, id);
        let is_parameter =
            |it: &Metadata<'_>| matches!(it.op(), ir::DITemplateTypeParameter | ir::DITemplateValueParameter);
        let parameters = composite.field("templateParams").elements().filter(is_parameter).take(LONGEST_LIST);
        let operands: Vec<_> =
            [id].into_iter().chain(parameters.filter_map(|it| self.node(it))).map(|it| it.0).collect();
        let template = if operands.len() > 1 { self.declare_node(debug::DebugTypeTemplate, &operands) } else { id };
        self.nodes.templates.insert(id, template);
        template
    }

    fn operands(&mut self, node: Metadata<'a>, row: &Row) -> Option<Vec<u32>> {
        let mut operands = Vec::new();
        for part in row.parts(self.set?) {
            match (self.operand(node, part), part) {
                (None, Part::Argument(_) | Part::Link(..)) => {}
                (operand, _) => operands.push(operand?),
            }
        }
        Some(operands)
    }

    fn operand(&mut self, node: Metadata<'a>, part: Part) -> Option<u32> {
        let at = |field| Metadata(node.arg(field));
        let number = match part {
            Part::Text(field) => return Some(self.text(at(field)).0),
            Part::File(field) => return Some(self.source(at(field)).0),
            Part::Line(field) | Part::Number(field) => node.word(field),
            Part::Column(field) => self.column(file_of(node), node.word(at::DILexicalBlock::line), node.word(field)),
            Part::Argument(field) => Some(node.word(field)).filter(|&number| number != 0)?,
            Part::Coded(field, codes) => codes.to_spirv(node.word(field)),
            Part::Flags(field) => table::spirv_flags(node, field),
            Part::Space(field) => self.storage_class(node.word(field)).0,
            Part::Bits(field) => {
                // An enumeration has a size even where it is only declared.
                let least = if tag_of(node) == tag::ENUMERATION { u8::BITS } else { 0 };
                return Some(self.out.uint(u32::try_from(node.wide(field)).unwrap_or(0).max(least)).0);
            }
            Part::Value(field) => {
                let value = at(field).int().and_then(|bits| bits.try_into().ok());
                return Some(value.map(|bits| self.out.uint(bits)).unwrap_or_else(|| self.none()).0);
            }
            Part::Scope(field) if at(field).op() == ir::DIFile || at(field).is_null() => {
                return Some(self.unit(node.field("unit")).0);
            }
            Part::Scope(field) => return Some(self.scope_id(at(field)).0),
            Part::Type(field) if row_of(node)?.number == debug::DebugTypeVector => {
                return self.node(unqualified(at(field))).map(|id| id.0);
            }
            Part::Type(field) => return Some(self.ty(at(field)).0),
            Part::Class(at::DIDerivedType::scope) => return self.nodes.parent.map(|id| id.0),
            Part::Class(field) => {
                let class = Some(unqualified(at(field))).filter(|&class| is_record(class));
                return class.and_then(|class| self.class_or_node(class)).map(|id| id.0);
            }
            Part::Signature(field) => return Some(self.signature(at(field)).0),
            Part::Link(field, number) => {
                let linked = Some(at(field)).filter(|&it| row_of(it).is_some_and(|row| row.number == number));
                return linked.and_then(|it| self.node(it)).map(|id| id.0);
            }
            Part::Symbol => {
                let constant = self.nodes.constants.get(&node.result()).map(|&bits| self.out.uint(bits));
                return Some(self.values.get(&node.result()).copied().or(constant).unwrap_or_else(|| self.none()).0);
            }
            Part::SetVersion if self.set == Some(Set::Shader) => SHADER_SET_VERSION,
            Part::SetVersion => OPENCL_SET_VERSION,
            Part::DwarfVersion => DWARF_VERSION,
        };
        Some(self.number(number))
    }

    /// As a literal, a class asks for its capability, so there it must be one that the code has.
    fn storage_class(&self, optional_space: u32) -> StorageClass {
        let class = optional_space.checked_sub(1).and_then(space::class_of);
        let is_free = self.is_non_semantic() || optional_space <= space::WORKGROUP + 1;
        class.filter(|class| is_free || self.classes.contains(class)).unwrap_or(StorageClass::Function)
    }

    fn signature(&mut self, signature: Metadata<'a>) -> Id {
        Some(signature).filter(|it| it.op() == ir::DISubroutineType).and_then(|it| self.node(it)).unwrap_or_else(|| {
            let operands = [self.number(0), self.out.intern(op::TypeVoid, Id::NONE, &[]).0];
            self.shared(debug::DebugTypeFunction, &operands)
        })
    }

    /// The operands after those of the row.
    fn list(&mut self, node: Metadata<'a>, row: &Row) -> Vec<u32> {
        let elements = node.field("elements").elements().take(LONGEST_LIST);
        let length = |subrange: Metadata<'_>| subrange.subrange_count().and_then(|it| it.try_into().ok()).unwrap_or(0);
        match row.number {
            debug::DebugTypeVector => elements.map(|subrange| self.number(length(subrange))).collect(),
            // Only the shader set has 0 for a length that is not known.
            debug::DebugTypeArray if !self.is_non_semantic() && elements.clone().any(|it| length(it) == 0) => {
                Vec::new()
            }
            debug::DebugTypeArray => elements.map(|subrange| self.out.uint(length(subrange)).0).collect(),
            debug::DebugTypeFunction => {
                let (types, void) = (node.field("types"), self.out.intern(op::TypeVoid, Id::NONE, &[]));
                let result = if types.element(0).is_null() { void } else { self.ty(types.element(0)) };
                let parameters = types.elements().skip(1).take(LONGEST_LIST).map(|ty| self.ty(ty).0);
                [result.0].into_iter().chain(parameters).collect()
            }
            debug::DebugTypeEnum => {
                let value = |it: Metadata<'_>| it.word(at::DIEnumerator::value);
                if size_of(node) > u32::BITS.into() {
                    self.lose("upper halves of 64-bit enumerators");
                }
                elements.flat_map(|it| [self.out.uint(value(it)).0, self.text(it.field("name")).0]).collect()
            }
            debug::DebugTypeComposite => {
                let is_base =
                    |it: Metadata<'_>| matches!(tag_of(unqualified(base_of(it))), tag::STRUCTURE | tag::CLASS);
                let has_bases = !self.is_non_semantic();
                if !has_bases && elements.clone().any(|it| tag_of(it) == tag::INHERITANCE) {
                    // spirv-val rejects every DebugTypeInheritance of the shader set.
                    self.lose("base classes");
                }
                let is_member = |&it: &Metadata<'_>| match tag_of(it) {
                    tag::INHERITANCE => has_bases && is_base(it) && tag_of(node) != tag::UNION,
                    other => other == tag::MEMBER,
                };
                elements.filter(is_member).filter_map(|member| self.member(node, member)).map(|id| id.0).collect()
            }
            _ => Vec::new(),
        }
    }

    /// In the shader set members come before their composite, and in OpenCL's after it.
    fn member(&mut self, composite: Metadata<'a>, member: Metadata<'a>) -> Option<Id> {
        if self.is_non_semantic() {
            return self.node(member);
        }
        let id = self.out.module.fresh_id();
        self.nodes.members.push((composite.result(), id, member.result()));
        Some(id)
    }

    pub(super) fn define_members(&mut self) {
        while let Some((composite, id, member)) = self.nodes.members.pop() {
            let member = self.metadata(member);
            self.nodes.parent = self.node(self.metadata(composite));
            let (number, operands) =
                row_of(member).and_then(|row| Some((row.number, self.operands(member, row)?))).unwrap_or_default();
            self.define_node(id, number, &operands);
        }
    }
}

fn row_of(node: Metadata<'_>) -> Option<&'static Row> {
    let is_second = match node.op() {
        ir::DISubprogram => node.is_definition(),
        ir::DICompositeType if node.word(at::DICompositeType::flags) & flag::VECTOR != 0 => {
            let lanes = node.field("elements");
            let is_short = lanes.element(0).subrange_count().is_some_and(|count| (1..=VECTOR_LANES).contains(&count));
            tag_of(node) == tag::ARRAY
                && is_short
                && lanes.elements().len() == 1
                && tag_of(unqualified(base_of(node))) == tag::BASE
        }
        _ => false,
    };
    table::rows_for(node).nth(is_second.into())
}
