//! The names that text gives to the numbers in debug-info nodes.

use super::{Kind, op};
use crate::Op;

/// Numbers whose names share a prefix.
pub struct Names {
    pub prefix: &'static str,
    pub rows: &'static [(u64, &'static str)],
}

impl Names {
    /// The names for a field of that kind, if it has any.
    pub fn of(kind: Kind) -> Option<&'static Self> {
        match kind {
            Kind::DwarfTag => Some(&TAGS),
            Kind::DwarfEncoding => Some(&ENCODINGS),
            Kind::DwarfLanguage => Some(&LANGUAGES),
            Kind::DwarfVirtuality => Some(&VIRTUALITIES),
            Kind::DebugFlags => Some(&FLAGS),
            _ => None,
        }
    }

    /// The name without its prefix.
    pub fn suffix(&self, number: u64) -> Option<&'static str> {
        self.rows.iter().find(|row| row.0 == number).map(|row| row.1)
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        let suffix = name.strip_prefix(self.prefix)?;
        self.rows.iter().find(|row| row.1 == suffix).map(|row| row.0)
    }
}

const TAG_BASE_TYPE: u32 = 0x24;
const TAG_TEMPLATE_VALUE_PARAMETER: u32 = 0x30;
pub const TAG_AUTO_VARIABLE: u32 = 0x100;

/// The tag of a node whose text gives none.
pub fn implied_tag(node: Op) -> Option<u32> {
    match node {
        op::DIBasicType => Some(TAG_BASE_TYPE),
        op::DITemplateValueParameter => Some(TAG_TEMPLATE_VALUE_PARAMETER),
        _ => None,
    }
}

pub const OP_DEREF: u64 = 0x06;
pub const OP_PLUS: u64 = 0x22;
pub const OP_BIT_PIECE: u64 = 0x9d;

/// Those that a `DIExpression` may hold.
pub static OPERATIONS: Names =
    Names { prefix: "DW_OP_", rows: &[(OP_DEREF, "deref"), (OP_PLUS, "plus"), (OP_BIT_PIECE, "bit_piece")] };

/// The bits of [`FLAGS`] that together are one number.
pub const ACCESS_FLAGS: u64 = 0x3;

#[rustfmt::skip]
pub static FLAGS: Names = Names { prefix: "DIFlag", rows: &[
    (0x1, "Private"), (0x2, "Protected"), (0x3, "Public"), (0x4, "FwdDecl"), (0x8, "AppleBlock"),
    (0x10, "BlockByrefStruct"), (0x20, "Virtual"), (0x40, "Artificial"), (0x80, "Explicit"), (0x100, "Prototyped"),
    (0x200, "ObjcClassComplete"), (0x400, "ObjectPointer"), (0x800, "Vector"), (0x1000, "StaticMember"),
    (0x2000, "LValueReference"), (0x4000, "RValueReference"),
] };

static VIRTUALITIES: Names =
    Names { prefix: "DW_VIRTUALITY_", rows: &[(0, "none"), (1, "virtual"), (2, "pure_virtual")] };

#[rustfmt::skip]
static TAGS: Names = Names { prefix: "DW_TAG_", rows: &[
    (0x1, "array_type"), (0x2, "class_type"), (0x3, "entry_point"), (0x4, "enumeration_type"),
    (0x5, "formal_parameter"), (0x8, "imported_declaration"), (0xa, "label"), (0xb, "lexical_block"), (0xd, "member"),
    (0xf, "pointer_type"), (0x10, "reference_type"), (0x11, "compile_unit"), (0x12, "string_type"),
    (0x13, "structure_type"), (0x15, "subroutine_type"), (0x16, "typedef"), (0x17, "union_type"),
    (0x18, "unspecified_parameters"), (0x19, "variant"), (0x1a, "common_block"), (0x1b, "common_inclusion"),
    (0x1c, "inheritance"), (0x1d, "inlined_subroutine"), (0x1e, "module"), (0x1f, "ptr_to_member_type"),
    (0x20, "set_type"), (0x21, "subrange_type"), (0x22, "with_stmt"), (0x23, "access_declaration"), (0x24, "base_type"),
    (0x25, "catch_block"), (0x26, "const_type"), (0x27, "constant"), (0x28, "enumerator"), (0x29, "file_type"),
    (0x2a, "friend"), (0x2b, "namelist"), (0x2c, "namelist_item"), (0x2d, "packed_type"), (0x2e, "subprogram"),
    (0x2f, "template_type_parameter"), (0x30, "template_value_parameter"), (0x31, "thrown_type"), (0x32, "try_block"),
    (0x33, "variant_part"), (0x34, "variable"), (0x35, "volatile_type"), (0x36, "dwarf_procedure"),
    (0x37, "restrict_type"), (0x38, "interface_type"), (0x39, "namespace"), (0x3a, "imported_module"),
    (0x3b, "unspecified_type"), (0x3c, "partial_unit"), (0x3d, "imported_unit"), (0x3f, "condition"),
    (0x40, "shared_type"), (0x41, "type_unit"), (0x42, "rvalue_reference_type"), (0x43, "template_alias"),
    (0x44, "coarray_type"), (0x45, "generic_subrange"), (0x46, "dynamic_type"), (0x100, "auto_variable"),
    (0x101, "arg_variable"), (0x4081, "MIPS_loop"), (0x4101, "format_label"), (0x4102, "function_template"),
    (0x4103, "class_template"), (0x4106, "GNU_template_template_param"), (0x4107, "GNU_template_parameter_pack"),
    (0x4108, "GNU_formal_parameter_pack"), (0x4200, "APPLE_property"),
] };

#[rustfmt::skip]
static ENCODINGS: Names = Names { prefix: "DW_ATE_", rows: &[
    (0x1, "address"), (0x2, "boolean"), (0x3, "complex_float"), (0x4, "float"), (0x5, "signed"), (0x6, "signed_char"),
    (0x7, "unsigned"), (0x8, "unsigned_char"), (0x9, "imaginary_float"), (0xa, "packed_decimal"),
    (0xb, "numeric_string"), (0xc, "edited"), (0xd, "signed_fixed"), (0xe, "unsigned_fixed"), (0xf, "decimal_float"),
    (0x10, "UTF"),
] };

#[rustfmt::skip]
static LANGUAGES: Names = Names { prefix: "DW_LANG_", rows: &[
    (0x1, "C89"), (0x2, "C"), (0x3, "Ada83"), (0x4, "C_plus_plus"), (0x5, "Cobol74"), (0x6, "Cobol85"),
    (0x7, "Fortran77"), (0x8, "Fortran90"), (0x9, "Pascal83"), (0xa, "Modula2"), (0xb, "Java"), (0xc, "C99"),
    (0xd, "Ada95"), (0xe, "Fortran95"), (0xf, "PLI"), (0x10, "ObjC"), (0x11, "ObjC_plus_plus"), (0x12, "UPC"),
    (0x13, "D"), (0x14, "Python"), (0x15, "OpenCL"), (0x16, "Go"), (0x17, "Modula3"), (0x18, "Haskell"),
    (0x19, "C_plus_plus_03"), (0x1a, "C_plus_plus_11"), (0x1b, "OCaml"), (0x1c, "Rust"), (0x1d, "C11"), (0x1e, "Swift"),
    (0x1f, "Julia"), (0x20, "Dylan"), (0x21, "C_plus_plus_14"), (0x22, "Fortran03"), (0x23, "Fortran08"),
    (0x8001, "Mips_Assembler"),
] };
