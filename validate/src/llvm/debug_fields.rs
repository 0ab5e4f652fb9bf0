//! The tables of what each field of a debug-info node may hold.

use spvdx_model::Op;
use spvdx_model::llvm::op;

use Holds::*;

#[derive(Clone, Copy)]
pub(super) enum Holds {
    One(Op),
    Scope,
    /// A subprogram or a block in one.
    LocalScope,
    /// These three may also be the identifier of a type.
    TypeReference,
    ScopeReference,
    NodeReference,
    AnyType,
    Enumeration,
    TemplateParameter,
    Declaration,
    FunctionAddress,
    VariableAddress,
    /// A string that is not empty.
    Name,
    NamedFile,
    /// A variable, an expression or a constant.
    Bound,
    /// What a subprogram keeps though no code refers to it.
    Retained,
    /// A type, or a subprogram that is no definition.
    RetainedType,
    Required(&'static Holds),
    List(&'static Holds),
}

/// Each kind of node with what its fields hold. A field may be null unless it is `Required`.
#[rustfmt::skip]
pub(super) static FIELDS: &[(Op, &[(&str, Holds)])] = &[
    (op::DILocation, &[("scope", Required(&LocalScope)), ("inlinedAt", One(op::DILocation))]),
    (op::DIDerivedType, &[("file", One(op::DIFile)), ("scope", ScopeReference), ("baseType", TypeReference)]),
    (op::DICompositeType, &[("file", One(op::DIFile)), ("scope", ScopeReference), ("baseType", TypeReference),
        ("elements", One(op::MetadataTuple)), ("vtableHolder", TypeReference), ("templateParams", List(&Required(&TemplateParameter)))]),
    (op::DISubroutineType, &[("types", List(&TypeReference))]),
    (op::DICompileUnit, &[("file", Required(&NamedFile)), ("enums", List(&Required(&Enumeration))),
        ("retainedTypes", List(&Required(&AnyType))), ("subprograms", List(&Required(&One(op::DISubprogram)))),
        ("globals", List(&Required(&One(op::DIGlobalVariable)))), ("imports", List(&Required(&One(op::DIImportedEntity))))]),
    (op::DISubprogram, &[("scope", ScopeReference), ("type", One(op::DISubroutineType)), ("containingType", TypeReference),
        ("function", FunctionAddress), ("templateParams", List(&Required(&TemplateParameter))), ("declaration", Declaration),
        ("variables", List(&Required(&One(op::DILocalVariable))))]),
    (op::DILexicalBlock, &[("scope", Required(&LocalScope))]),
    (op::DILexicalBlockFile, &[("scope", Required(&LocalScope))]),
    (op::DINamespace, &[("scope", Scope)]),
    (op::DIModule, &[("name", Required(&Name))]),
    (op::DITemplateTypeParameter, &[("type", TypeReference)]),
    (op::DITemplateValueParameter, &[("type", TypeReference)]),
    (op::DIGlobalVariable, &[("scope", Scope), ("type", TypeReference), ("file", One(op::DIFile)), ("name", Required(&Name)),
        ("variable", VariableAddress), ("declaration", One(op::DIDerivedType))]),
    (op::DILocalVariable, &[("scope", Required(&LocalScope)), ("type", TypeReference), ("file", One(op::DIFile))]),
    (op::DIObjCProperty, &[("type", TypeReference), ("file", One(op::DIFile))]),
    (op::DIImportedEntity, &[("scope", Scope), ("entity", NodeReference)]),
];

/// The tags that each kind of node may have, without `DW_TAG_`.
#[rustfmt::skip]
pub(super) static TAGS: &[(Op, &[&str])] = &[
    (op::DIBasicType, &["base_type", "unspecified_type"]),
    (op::DIDerivedType, &["typedef", "pointer_type", "ptr_to_member_type", "reference_type", "rvalue_reference_type",
        "const_type", "volatile_type", "restrict_type", "member", "inheritance", "friend"]),
    (op::DICompositeType, &["array_type", "structure_type", "union_type", "enumeration_type", "subroutine_type", "class_type"]),
    (op::DITemplateValueParameter, &["template_value_parameter", "GNU_template_template_param", "GNU_template_parameter_pack"]),
    (op::DILocalVariable, &["auto_variable", "arg_variable"]),
    (op::DIImportedEntity, &["imported_module", "imported_declaration"]),
];

/// As [`FIELDS`], after LLVM 3.7.
#[rustfmt::skip]
pub(super) static CURRENT_FIELDS: &[(Op, &[(&str, Holds)])] = &[
    (op::DILocation, &[("scope", Required(&LocalScope)), ("inlinedAt", One(op::DILocation))]),
    (op::DISubrange, &[("upperBound", Bound), ("stride", Bound)]),
    (op::DIDerivedType, &[("file", One(op::DIFile)), ("scope", Scope), ("baseType", AnyType)]),
    (op::DICompositeType, &[("file", One(op::DIFile)), ("scope", Scope), ("baseType", AnyType),
        ("elements", One(op::MetadataTuple)), ("vtableHolder", AnyType), ("templateParams", List(&Required(&TemplateParameter)))]),
    (op::DISubroutineType, &[("types", List(&AnyType))]),
    (op::DICompileUnit, &[("file", Required(&NamedFile)), ("enums", List(&Required(&Enumeration))),
        ("retainedTypes", List(&Required(&RetainedType))), ("globals", List(&Required(&One(op::DIGlobalVariableExpression)))),
        ("imports", List(&Required(&One(op::DIImportedEntity))))]),
    (op::DISubprogram, &[("scope", Scope), ("file", One(op::DIFile)), ("type", One(op::DISubroutineType)),
        ("containingType", AnyType), ("templateParams", List(&Required(&TemplateParameter))), ("declaration", Declaration),
        ("unit", One(op::DICompileUnit)), ("retainedNodes", List(&Required(&Retained)))]),
    (op::DILexicalBlock, &[("scope", Required(&LocalScope))]),
    (op::DILexicalBlockFile, &[("scope", Required(&LocalScope))]),
    (op::DINamespace, &[("scope", Scope)]),
    (op::DIModule, &[("name", Required(&Name))]),
    (op::DITemplateTypeParameter, &[("type", AnyType)]),
    (op::DITemplateValueParameter, &[("type", AnyType)]),
    (op::DIGlobalVariable, &[("scope", Scope), ("type", AnyType), ("file", One(op::DIFile)), ("declaration", One(op::DIDerivedType))]),
    (op::DIGlobalVariableExpression, &[("var", Required(&One(op::DIGlobalVariable))), ("expr", One(op::DIExpression))]),
    (op::DILocalVariable, &[("scope", Required(&LocalScope)), ("type", AnyType), ("file", One(op::DIFile))]),
    (op::DILabel, &[("scope", Required(&LocalScope)), ("file", One(op::DIFile))]),
    (op::DIImportedEntity, &[("scope", Scope), ("entity", NodeReference)]),
];

/// As [`TAGS`], after LLVM 3.7.
#[rustfmt::skip]
pub(super) static CURRENT_TAGS: &[(Op, &[&str])] = &[
    (op::DIBasicType, &["base_type", "unspecified_type", "string_type"]),
    (op::DIDerivedType, &["typedef", "pointer_type", "ptr_to_member_type", "reference_type", "rvalue_reference_type",
        "const_type", "volatile_type", "restrict_type", "member", "inheritance", "friend", "immutable_type", "atomic_type",
        "set_type", "template_alias", "variable"]),
    (op::DICompositeType, &["array_type", "structure_type", "union_type", "enumeration_type", "class_type", "variant_part",
        "variant", "namelist"]),
    (op::DITemplateValueParameter, &["template_value_parameter", "GNU_template_template_param", "GNU_template_parameter_pack"]),
    (op::DIImportedEntity, &["imported_module", "imported_declaration"]),
];
