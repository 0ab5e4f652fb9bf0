//! The opcode table. A row is `Opcode "keyword" Role Class (fields) [repeated fields];`.

use super::layout::{Class, Field, Kind, OpInfo, plain, position};
use crate::{Op, Role};

macro_rules! field {
    ($name:ident $kind:ident $($slot:literal $($always:ident)?)?) => {
        Field {
            name: plain(stringify!($name)),
            kind: Kind::$kind,
            slot: 0 $(+ $slot)?,
            always: !concat!("" $($(, stringify!($always))?)?).is_empty(),
        }
    };
}

macro_rules! opcodes {
    ($(
        $(#[$documentation:meta])*
        $op:ident $name:literal $role:ident $($class:ident)?
        ($($field:ident: $kind:ident $($slot:literal $($always:ident)?)?),*)
        $([$($item:ident: $item_kind:ident),+])?;
    )*) => {
        enum Row { $($op),* }

        /// The opcodes.
        #[allow(non_upper_case_globals)]
        pub mod op {
            use super::{Op, Row};
            $(
                $(#[$documentation])*
                #[doc = concat!("\n\n`(", stringify!($($field: $kind),*), ")`")]
                $(#[doc = concat!("then any number of `", stringify!($($item: $item_kind),+), "`")])?
                pub const $op: Op = Op(Op::FIRST_LLVM + Row::$op as u32);
            )*
        }

        /// The word at which each operand starts: a repeated one for the first time, and one after bytes at the earliest.
        #[allow(non_snake_case, non_upper_case_globals, non_camel_case_types, dead_code, unused_imports)]
        pub mod at {
            $(pub mod $op {
                use super::super::{Field, Kind, plain, position};
                enum Ordinal { $($field,)* $($($item,)+)? }
                pub(crate) const FIELDS: &[Field] =
                    &[$(field!($field $kind $($slot $($always)?)?),)* $($(field!($item $item_kind),)+)?];
                pub(crate) const FIXED: usize = <[&str]>::len(&[$(stringify!($field)),*]);
                $(pub const $field: usize = position(FIELDS, Ordinal::$field as usize);)*
                $($(pub const $item: usize = position(FIELDS, Ordinal::$item as usize);)+)?
            })*
        }

        /// Every opcode, in the order of their numbers.
        pub static OPCODES: &[OpInfo] = &[$(OpInfo {
            op: op::$op,
            name: $name,
            role: Role::$role,
            class: [$(Class::$class,)? Class::Other][0],
            fields: at::$op::FIELDS.split_at(at::$op::FIXED).0,
            repeated: at::$op::FIELDS.split_at(at::$op::FIXED).1,
        }),*];
    };
}

opcodes! {
    Triple "triple" Setting (text: Bytes);
    DataLayout "datalayout" Setting (text: Bytes);
    ModuleAsm "module asm" Setting (text: Bytes);
    DependentLibrary "deplibs" Setting (name: Bytes);
    Section "section" Setting (name: Bytes);
    Collector "gc" Setting (name: Bytes);
    Comdat "comdat" Setting (selection: Word, name: Bytes);

    /// `kind` is one of [`attribute`](crate::llvm::attribute); `value` is 0 for those that take none.
    Attribute "attribute" Annotation (kind: Word, value: Wide);
    StringAttribute "string attribute" Annotation (key: Bytes, value: Bytes);
    /// The attributes of the function, of its result (index 0) or of a parameter (from 1).
    AttributeGroup "attributes" Annotation (index: Word) [attributes: Item];
    AttributeList "attribute list" Annotation () [groups: Item];

    TypeVoid "void" Type ();
    TypeHalf "half" Type ();
    TypeFloat "float" Type ();
    TypeDouble "double" Type ();
    TypeX86Fp80 "x86_fp80" Type ();
    TypeFp128 "fp128" Type ();
    TypePpcFp128 "ppc_fp128" Type ();
    TypeX86Mmx "x86_mmx" Type ();
    TypeLabel "label" Type ();
    TypeMetadata "metadata" Type ();
    TypeInt "integer type" Type (bits: Word);
    /// An opaque pointer has no pointee.
    TypePointer "pointer type" Type (pointee: Type, address_space: Word);
    TypeArray "array type" Type (element: Type, length: Wide);
    TypeVector "vector type" Type (element: Type, length: Wide);
    /// A struct that is known by its members.
    TypeStruct "struct type" Type (packed: Bool) [members: Type];
    /// A struct that differs from every other, whether or not it has a name.
    TypeNamedStruct "type" Type (packed: Bool) [members: Type];
    /// A named struct without a body.
    TypeOpaque "opaque" Type ();
    TypeFunction "function type" Type (result: Type, variadic: Bool) [parameters: Type];

    /// The address space is that of its type.
    Global "global" Variable (
        value_type: Type, linkage: Word, visibility: Word, dll_storage: Word, thread_local: Word, flags: Flags,
        alignment: Word, section: Item, comdat: Item, initializer: Value
    );
    Alias "alias" Variable (
        value_type: Type, linkage: Word, visibility: Word, dll_storage: Word, thread_local: Word, flags: Flags,
        aliasee: Value
    );
    /// It starts as a global does, so that one view reads both.
    Function "function" Function (
        value_type: Type, linkage: Word, visibility: Word, dll_storage: Word, thread_local: Word, flags: Flags,
        alignment: Word, section: Item, comdat: Item, convention: Word, attributes: Item, collector: Item,
        prefix: Value, prologue: Value, personality: Value
    );
    Parameter "parameter" Parameter ();
    FunctionEnd "function end" FunctionEnd ();
    Label "block" Label ();

    /// A null pointer, or an aggregate or vector of zeros.
    ConstantNull "zeroinitializer" Constant ();
    Undef "undef" Constant ();
    /// 64 bits at a time, low ones first, and zero beyond the type's width.
    ConstantInt "integer" Constant () [bits: Wide];
    /// The bits of the type's own format, as for an integer.
    ConstantFloat "floating-point number" Constant () [bits: Wide];
    ConstantAggregate "aggregate" Constant () [elements: Value];
    /// An array or vector of integers or floats, by the bits of each. A string is one of `i8`, with its final zero.
    ConstantData "data" Constant () [elements: Wide];
    /// An instruction on constants: see [`Value::operation`](crate::llvm::Value::operation).
    ConstantExpr "constant expression" Constant (opcode: Opcode);
    BlockAddress "blockaddress" Constant (function: Value, block: Block);
    InlineAsm "asm" Constant (side_effects: Bool, align_stack: Bool, intel: Bool, text: Bytes, constraints: Bytes);

    Ret "ret" Terminator () [value: Value];
    Br "br" Terminator (target: Block);
    CondBr "br" Terminator (condition: Value, if_true: Block, if_false: Block);
    Switch "switch" Terminator (selector: Value, default: Block) [case: Value, target: Block];
    IndirectBr "indirectbr" Terminator (address: Value) [targets: Block];
    /// It starts as a call does.
    Invoke "invoke" Terminator (
        callee: Value, function_type: Type, attributes: Item, convention: Word, flags: Flags, normal: Block,
        unwind: Block
    ) [arguments: Value];
    Resume "resume" Terminator (value: Value);
    Unreachable "unreachable" Terminator ();

    Add "add" Other IntBinary (left: Value, right: Value, flags: Flags);
    Sub "sub" Other IntBinary (left: Value, right: Value, flags: Flags);
    Mul "mul" Other IntBinary (left: Value, right: Value, flags: Flags);
    UDiv "udiv" Other IntBinary (left: Value, right: Value, flags: Flags);
    SDiv "sdiv" Other IntBinary (left: Value, right: Value, flags: Flags);
    URem "urem" Other IntBinary (left: Value, right: Value, flags: Flags);
    SRem "srem" Other IntBinary (left: Value, right: Value, flags: Flags);
    Shl "shl" Other IntBinary (left: Value, right: Value, flags: Flags);
    LShr "lshr" Other IntBinary (left: Value, right: Value, flags: Flags);
    AShr "ashr" Other IntBinary (left: Value, right: Value, flags: Flags);
    And "and" Other IntBinary (left: Value, right: Value, flags: Flags);
    Or "or" Other IntBinary (left: Value, right: Value, flags: Flags);
    Xor "xor" Other IntBinary (left: Value, right: Value, flags: Flags);
    FAdd "fadd" Other FloatBinary (left: Value, right: Value, flags: Flags);
    FSub "fsub" Other FloatBinary (left: Value, right: Value, flags: Flags);
    FMul "fmul" Other FloatBinary (left: Value, right: Value, flags: Flags);
    FDiv "fdiv" Other FloatBinary (left: Value, right: Value, flags: Flags);
    FRem "frem" Other FloatBinary (left: Value, right: Value, flags: Flags);

    FNeg "fneg" Other (value: Value, flags: Flags);

    Trunc "trunc" Other Cast (value: Value, flags: Flags);
    ZExt "zext" Other Cast (value: Value, flags: Flags);
    SExt "sext" Other Cast (value: Value, flags: Flags);
    FPToUI "fptoui" Other Cast (value: Value, flags: Flags);
    FPToSI "fptosi" Other Cast (value: Value, flags: Flags);
    UIToFP "uitofp" Other Cast (value: Value, flags: Flags);
    SIToFP "sitofp" Other Cast (value: Value, flags: Flags);
    FPTrunc "fptrunc" Other Cast (value: Value, flags: Flags);
    FPExt "fpext" Other Cast (value: Value, flags: Flags);
    PtrToInt "ptrtoint" Other Cast (value: Value, flags: Flags);
    IntToPtr "inttoptr" Other Cast (value: Value, flags: Flags);
    BitCast "bitcast" Other Cast (value: Value, flags: Flags);
    AddrSpaceCast "addrspacecast" Other Cast (value: Value, flags: Flags);

    ICmp "icmp" Other (left: Value, right: Value, flags: Flags, predicate: Word);
    FCmp "fcmp" Other (left: Value, right: Value, flags: Flags, predicate: Word);
    Select "select" Other (condition: Value, if_true: Value, if_false: Value, flags: Flags);
    /// One pair for each edge, so a block may be named twice.
    Phi "phi" Phi () [value: Value, block: Block];
    Call "call" Call (callee: Value, function_type: Type, attributes: Item, convention: Word, flags: Flags)
        [arguments: Value];
    VAArg "va_arg" Other (list: Value);
    LandingPad "landingpad" Other (cleanup: Bool) [is_filter: Bool, clause: Value];

    ExtractElement "extractelement" Other (vector: Value, index: Value);
    InsertElement "insertelement" Other (vector: Value, element: Value, index: Value);
    ShuffleVector "shufflevector" Other (left: Value, right: Value, mask: Value);
    ExtractValue "extractvalue" Other (aggregate: Value) [indices: Word];
    InsertValue "insertvalue" Other (aggregate: Value, element: Value) [indices: Word];

    Alloca "alloca" Other (allocated_type: Type, count: Value, alignment: Word, flags: Flags);
    GetElementPtr "getelementptr" Other (pointer: Value, source_type: Type, flags: Flags) [indices: Value];
    /// Unless it is atomic, `ordering` and `scope` are 0.
    Load "load" Other (pointer: Value, alignment: Word, flags: Flags, ordering: Word, scope: Word);
    Store "store" Other (pointer: Value, value: Value, alignment: Word, flags: Flags, ordering: Word, scope: Word);
    /// LLVM 3.7 has no alignment here.
    AtomicRmw "atomicrmw" Other (
        pointer: Value, value: Value, alignment: Word, flags: Flags, ordering: Word, scope: Word, operation: Word
    );
    CmpXchg "cmpxchg" Other (
        pointer: Value, expected: Value, alignment: Word, flags: Flags, ordering: Word, scope: Word,
        replacement: Value, failure_ordering: Word
    );
    Fence "fence" Other (ordering: Word, scope: Word);

    // These exist only in the translator's hub, which documents them.
    TypeNative "native type" Type (opcode: Word, signed: Bool) [operands: Value];
    Literal "literal" Constant (word: Word);
    Native "native" Other (set: Word, number: Word) [arguments: Value];
    Resource "resource" Other (variable: Value, index: Value);
    BufferSize "buffer size" Other (buffer: Value);
    SpecConstant "specialisation constant" Other (id: Word, default: Value);
    LoopToken "loop token" Other ();
    InLoop "in loop" Other (token: Value);
    DebugVariable "debug variable" Other (value: Value, variable: Node, expression: Node, is_address: Bool);

    MetadataString "metadata string" Metadata (text: Bytes);
    /// A constant or, as the argument of a call, any value.
    MetadataValue "metadata value" Metadata (value: Value);
    MetadataTuple "metadata tuple" Metadata (distinct: Bool) [elements: Node];
    NamedMetadata "named metadata" Metadata (name: Bytes) [nodes: Node];
    /// What an attachment is called, such as `range`.
    MetadataKind "metadata kind" Metadata (name: Bytes);

    DILocation "DILocation" Metadata DebugNode (
        distinct: Bool, line: Word 1 always, column: Word 2, scope: Node 3 always, inlinedAt: Node 4
    );
    GenericDINode "GenericDINode" Metadata DebugNode (distinct: Bool, tag: DwarfTag 1 always, header: Text 3)
        [operands: Node];
    DIExpression "DIExpression" Metadata DebugNode (distinct: Bool) [elements: Wide];
    DISubrange "DISubrange" Metadata DebugNode (distinct: Bool, count: Count 1 always, lowerBound: Signed 2);
    DIEnumerator "DIEnumerator" Metadata DebugNode (distinct: Bool, name: Text 2 always, value: Signed 1 always);
    /// Text leaves out the tag when it is `DW_TAG_base_type`.
    DIBasicType "DIBasicType" Metadata DebugNode (
        distinct: Bool, tag: DwarfTag 1, name: Text 2, size: Wide 3, align: Wide 4, encoding: DwarfEncoding 5
    );
    DIDerivedType "DIDerivedType" Metadata DebugNode (
        distinct: Bool, tag: DwarfTag 1 always, name: Text 2, scope: Node 5, file: Node 3, line: Word 4,
        baseType: Node 6 always, size: Wide 7, align: Wide 8, offset: Wide 9, flags: DebugFlags 10, extraData: Node 11
    );
    DICompositeType "DICompositeType" Metadata DebugNode (
        distinct: Bool, tag: DwarfTag 1 always, name: Text 2, scope: Node 5, file: Node 3, line: Word 4,
        baseType: Node 6, size: Wide 7, align: Wide 8, offset: Wide 9, flags: DebugFlags 10, elements: Node 11,
        runtimeLang: DwarfLanguage 12, vtableHolder: Node 13, templateParams: Node 14, identifier: Text 15
    );
    DISubroutineType "DISubroutineType" Metadata DebugNode (distinct: Bool, flags: DebugFlags 1, types: Node 2 always);
    DIFile "DIFile" Metadata DebugNode (distinct: Bool, filename: Text 1 always, directory: Text 2 always);
    DICompileUnit "DICompileUnit" Metadata DebugNode (
        distinct: Bool, language: DwarfLanguage 1 always, file: Node 2 always, producer: Text 3,
        isOptimized: Bool 4 always, flags: Text 5, runtimeVersion: Word 6 always, splitDebugFilename: Text 7,
        emissionKind: Word 8 always, enums: Node 9, retainedTypes: Node 10, subprograms: Node 11, globals: Node 12,
        imports: Node 13, dwoId: Wide 14
    );
    DISubprogram "DISubprogram" Metadata DebugNode (
        distinct: Bool, name: Text 2, linkageName: Text 3, scope: Node 1 always, file: Node 4, line: Word 5,
        r#type: Node 6, isLocal: Bool 7 always, isDefinition: Bool 8 always, scopeLine: Word 9, containingType: Node 10,
        virtuality: DwarfVirtuality 11, virtualIndex: Word 12, flags: DebugFlags 13, isOptimized: Bool 14 always,
        function: Node 15, templateParams: Node 16, declaration: Node 17, variables: Node 18
    );
    DILexicalBlock "DILexicalBlock" Metadata DebugNode (
        distinct: Bool, scope: Node 1 always, file: Node 2, line: Word 3, column: Word 4
    );
    DILexicalBlockFile "DILexicalBlockFile" Metadata DebugNode (
        distinct: Bool, scope: Node 1 always, file: Node 2, discriminator: Word 3 always
    );
    DINamespace "DINamespace" Metadata DebugNode (
        distinct: Bool, name: Text 3, scope: Node 1 always, file: Node 2, line: Word 4
    );
    DIModule "DIModule" Metadata DebugNode (
        distinct: Bool, scope: Node 1 always, name: Text 2, configMacros: Text 3, includePath: Text 4, isysroot: Text 5
    );
    DITemplateTypeParameter "DITemplateTypeParameter" Metadata DebugNode (
        distinct: Bool, name: Text 1, r#type: Node 2 always
    );
    /// Text leaves out the tag when it is `DW_TAG_template_value_parameter`.
    DITemplateValueParameter "DITemplateValueParameter" Metadata DebugNode (
        distinct: Bool, tag: DwarfTag 1, name: Text 2, r#type: Node 3, value: Node 4 always
    );
    DIGlobalVariable "DIGlobalVariable" Metadata DebugNode (
        distinct: Bool, name: Text 2, linkageName: Text 3, scope: Node 1 always, file: Node 4, line: Word 5,
        r#type: Node 6, isLocal: Bool 7 always, isDefinition: Bool 8 always, variable: Node 9, declaration: Node 10
    );
    /// Text shows `arg` even when it is zero if the tag is `DW_TAG_arg_variable`.
    DILocalVariable "DILocalVariable" Metadata DebugNode (
        distinct: Bool, tag: DwarfTag 1 always, name: Text 3, arg: Word 7, scope: Node 2 always, file: Node 4,
        line: Word 5, r#type: Node 6, flags: DebugFlags 8
    );
    DIObjCProperty "DIObjCProperty" Metadata DebugNode (
        distinct: Bool, name: Text 1, file: Node 2, line: Word 3, setter: Text 5, getter: Text 4, attributes: Word 6,
        r#type: Node 7
    );
    DIImportedEntity "DIImportedEntity" Metadata DebugNode (
        distinct: Bool, tag: DwarfTag 1 always, name: Text 5, scope: Node 2 always, entity: Node 3, line: Word 4
    );
}
