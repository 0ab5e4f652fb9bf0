//! Which fields a debug-info node has in each version, and where text and bitcode have them.
//!
//! A row is `Opcode code header (field slot, …)`, with the fields in the order of the text. After a slot, `always` says
//! that text shows the field even when it is zero, and `since N` that LLVM N was the first to have it.

use super::layout::position;
use super::{Field, Version, at, op, wide};
use crate::{InstRef, Op};

/// A field of a node in one version.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub field: &'static Field,
    /// The word of the instruction at which it starts.
    pub index: usize,
    /// Its position in the record. At 0 it is the bit above `distinct`.
    pub position: usize,
    pub always: bool,
    pub since: Version,
}

impl Slot {
    pub fn get(&self, node: InstRef<'_>) -> u64 {
        if self.field.kind.words() == 1 { node.word(self.index).into() } else { node.wide(self.index) }
    }

    pub fn set(&self, operands: &mut [u32], value: u64) {
        let words = self.field.kind.words();
        operands[self.index..][..words].copy_from_slice(&wide(value)[..words]);
    }
}

#[derive(Debug)]
pub struct Shape {
    pub op: Op,
    /// The code of its record.
    pub code: u32,
    /// What the record's first operand holds beside `distinct`, to tell it from older layouts.
    pub header: u64,
    pub slots: &'static [Slot],
}

impl Shape {
    pub fn all(version: Version) -> &'static [Self] {
        if version.is_current() { CURRENT } else { DXIL }
    }

    pub fn of(node: Op, version: Version) -> Option<&'static Self> {
        Self::all(version).iter().find(|shape| shape.op == node)
    }

    pub fn with_code(code: u32, version: Version) -> Option<&'static Self> {
        Self::all(version).iter().find(|shape| shape.code == code)
    }

    /// How many words the instruction needs for its fields, with `distinct`.
    pub fn words(&self) -> usize {
        self.slots.iter().map(|slot| slot.index + slot.field.kind.words()).max().unwrap_or(1)
    }

    /// How many operands its record has in that version, without the repeated ones.
    pub fn record_length(&self, version: Version) -> usize {
        self.slots.iter().filter(|slot| slot.since <= version).map(|slot| slot.position).max().unwrap_or(0) + 1
    }
}

const fn field_at(fields: &'static [Field], index: usize) -> &'static Field {
    let mut ordinal = 0;
    while position(fields, ordinal) != index {
        ordinal += 1;
    }
    &fields[ordinal]
}

macro_rules! shapes {
    (@always always) => { true };
    (@always $(since)?) => { false };
    ($($op:ident $code:literal $header:literal ($($field:ident $slot:literal $($word:ident $($since:literal)?)?),*);)*) => {
        &[$(Shape { op: op::$op, code: $code, header: $header, slots: &[$(Slot {
            field: field_at(at::$op::FIELDS, at::$op::$field),
            index: at::$op::$field,
            position: $slot,
            always: shapes!(@always $($word)?),
            since: Version(0 $($(+ $since)?)?),
        }),*] }),*]
    };
}

static DXIL: &[Shape] = shapes! {
    DILocation 7 0 (line 1 always, column 2, scope 3 always, inlinedAt 4);
    GenericDINode 12 0 (tag 1 always, header 3);
    DISubrange 13 0 (count 1 always, lowerBound 2);
    DIEnumerator 14 0 (name 2 always, value 1 always);
    DIBasicType 15 0 (tag 1, name 2, size 3, align 4, encoding 5);
    DIFile 16 0 (filename 1 always, directory 2 always);
    DIDerivedType 17 0 (
        tag 1 always, name 2, scope 5, file 3, line 4, baseType 6 always, size 7, align 8, offset 9, flags 10,
        extraData 11
    );
    DICompositeType 18 0 (
        tag 1 always, name 2, scope 5, file 3, line 4, baseType 6, size 7, align 8, offset 9, flags 10, elements 11,
        runtimeLang 12, vtableHolder 13, templateParams 14, identifier 15
    );
    DISubroutineType 19 0 (flags 1, types 2 always);
    DICompileUnit 20 0 (
        language 1 always, file 2 always, producer 3, isOptimized 4 always, flags 5, runtimeVersion 6 always,
        splitDebugFilename 7, emissionKind 8 always, enums 9, retainedTypes 10, subprograms 11, globals 12, imports 13,
        dwoId 14
    );
    DISubprogram 21 0 (
        name 2, linkageName 3, scope 1 always, file 4, line 5, r#type 6, isLocal 7 always, isDefinition 8 always,
        scopeLine 9, containingType 10, virtuality 11, virtualIndex 12, flags 13, isOptimized 14 always, function 15,
        templateParams 16, declaration 17, variables 18
    );
    DILexicalBlock 22 0 (scope 1 always, file 2, line 3, column 4);
    DILexicalBlockFile 23 0 (scope 1 always, file 2, discriminator 3 always);
    DINamespace 24 0 (name 3, scope 1 always, file 2, line 4);
    DITemplateTypeParameter 25 0 (name 1, r#type 2 always);
    DITemplateValueParameter 26 0 (tag 1, name 2, r#type 3, value 4 always);
    DIGlobalVariable 27 0 (
        name 2, linkageName 3, scope 1 always, file 4, line 5, r#type 6, isLocal 7 always, isDefinition 8 always,
        variable 9, declaration 10
    );
    DILocalVariable 28 0 (tag 1 always, name 3, arg 7, scope 2 always, file 4, line 5, r#type 6, flags 8);
    DIExpression 29 0 ();
    DIObjCProperty 30 0 (name 1, file 2, line 3, setter 5, getter 4, attributes 6, r#type 7);
    DIImportedEntity 31 0 (tag 1 always, name 5, scope 2 always, entity 3, line 4);
    DIModule 32 0 (scope 1 always, name 2, configMacros 3, includePath 4, isysroot 5);
};

static CURRENT: &[Shape] = shapes! {
    DILocation 7 0 (
        line 1 always, column 2, scope 3 always, inlinedAt 4, isImplicitCode 5, atomGroup 6 since 21, atomRank 7 since 21
    );
    GenericDINode 12 0 (tag 1 always, header 3);
    DISubrange 13 4 (count_ 1, lowerBound_ 2, upperBound 3, stride 4);
    DIEnumerator 14 0 (name 2 always, value 1 always, isUnsigned 0);
    DIBasicType 15 0 (tag 1, name 2, size 3, align 4, dataSize 8 since 22, encoding 5, flags 6);
    DIFile 16 0 (filename 1 always, directory 2 always, checksumkind 3, checksum 4, source 5);
    DIDerivedType 17 0 (
        tag 1 always, name 2, scope 5, file 3, line 4, baseType 6 always, size 7, align 8, offset 9, flags 10,
        extraData 11, dwarfAddressSpace 12, annotations 13
    );
    DICompositeType 18 2 (
        tag 1 always, name 2, scope 5, file 3, line 4, baseType 6, size 7, align 8, offset 9, flags 10, elements 11,
        runtimeLang 12, vtableHolder 13, templateParams 14, identifier 15, discriminator 16, dataLocation 17,
        associated 18, allocated 19, rank 20, annotations 21
    );
    DISubroutineType 19 2 (flags 1, cc 3, types 2 always);
    DICompileUnit 20 0 (
        language 1 always, file 2 always, producer 3, isOptimized 4 always, flags 5, runtimeVersion 6 always,
        splitDebugFilename 7, emissionKind 8 always, enums 9, retainedTypes 10, globals 12, imports 13, macros 15,
        dwoId 14, splitDebugInlining 16, debugInfoForProfiling 17, nameTableKind 18, rangesBaseAddress 19, sysroot 20,
        sdk 21
    );
    DISubprogram 21 6 (
        name 2, linkageName 3, scope 1 always, file 4, line 5, r#type 6, scopeLine 7, containingType 8, virtualIndex 10,
        thisAdjustment 16, flags 11, spFlags 9 always, unit 12, templateParams 13, declaration 14, retainedNodes 15,
        thrownTypes 17, annotations 18, targetFuncName 19, keyInstructions 20 since 21
    );
    DILexicalBlock 22 0 (scope 1 always, file 2, line 3, column 4);
    DILexicalBlockFile 23 0 (scope 1 always, file 2, discriminator 3 always);
    DINamespace 24 0 (name 2, scope 1 always, exportSymbols 0);
    DITemplateTypeParameter 25 0 (name 1, r#type 2 always, defaulted 3);
    DITemplateValueParameter 26 0 (tag 1, name 2, r#type 3, defaulted 4, value 5 always);
    DIGlobalVariable 27 4 (
        name 2, linkageName 3, scope 1 always, file 4, line 5, r#type 6, isLocal 7 always, isDefinition 8 always,
        declaration 9, templateParams 10, align 11, annotations 12
    );
    DILocalVariable 28 2 (name 2, arg 6, scope 1 always, file 3, line 4, r#type 5, flags 7, align 8, annotations 9);
    DIExpression 29 6 ();
    DIObjCProperty 30 0 (name 1, file 2, line 3, setter 5, getter 4, attributes 6, r#type 7);
    DIImportedEntity 31 0 (tag 1 always, name 5, scope 2 always, entity 3, file 6, line 4, elements 7);
    DIModule 32 0 (scope 2 always, name 3 always, configMacros 4, includePath 5, apinotes 6, file 1, line 7, isDecl 8);
    DIMacro 33 0 (r#type 1 always, line 2, name 3 always, value 4);
    DIMacroFile 34 0 (r#type 1, line 2, file 3 always, nodes 4);
    DIGlobalVariableExpression 37 0 (var 1 always, expr 2 always);
    DILabel 40 0 (scope 1 always, name 2 always, file 3 always, line 4 always, column 5 since 21, isArtificial 0 since 21);
    DIStringType 41 0 (
        tag 1, name 2, stringLength 3, stringLengthExpression 4, stringLocationExpression 5, size 6, align 7, encoding 8
    );
    DICommonBlock 44 0 (scope 1 always, declaration 2 always, name 3, file 4, line 5);
    DIGenericSubrange 45 0 (count 1, lowerBound 2, upperBound 3, stride 4);
    DIAssignID 47 0 ();
};
