//! The module block: types, settings and symbols.

use spvdx_model::llvm::bitcode::Stream;
use spvdx_model::llvm::bitcode::codes::{
    CURRENT_MODULE_VERSION, MODULE_VERSION, SETTINGS, SIMPLE_TYPES, block, module, packed, types,
};
use spvdx_model::llvm::{self, Symbol, Type, at, bytes_at, flag, op};
use spvdx_model::{Id, InstRef, Malformed, Module, Role};

use super::order::Order;
use super::writer::{Space, Writer};

/// The records of a module, in the blocks and with the abbreviations that DXC would give them.
pub(super) fn records(module: &Module, order: &Order) -> Result<Stream, Malformed> {
    let mut writer = Writer::new(module, order);
    writer.number_declarations();
    let is_current = writer.is_current();
    if is_current {
        writer.identification();
        writer.stack_space = llvm::space_in_layout(llvm::data_layout(module), b'A');
    }
    writer.enter(block::MODULE);
    writer.push(if is_current { CURRENT_MODULE_VERSION } else { MODULE_VERSION });
    writer.record(module::VERSION);
    writer.shared_abbreviations();
    // Only there can an attribute name a type.
    if is_current {
        writer.type_table();
    }
    writer.block_of(block::ATTRIBUTE_GROUPS, &order.groups, Writer::attribute_group);
    writer.block_of(block::ATTRIBUTE_LISTS, &order.attribute_lists, Writer::attribute_list);
    if !is_current {
        writer.type_table();
    }
    writer.settings();
    let (constants, symbols): (Vec<Id>, Vec<Id>) =
        order.values.iter().partition(|&&id| module.def(id).role() == Role::Constant);
    symbols.iter().for_each(|&id| writer.symbol(id));
    writer.constants(&constants, true);
    writer.module_metadata(&symbols);
    if is_current {
        writer.tags_and_scopes();
    } else {
        writer.names(symbols.into_iter());
    }
    order.functions.all().iter().for_each(|function| writer.function(function));
    writer.leave();
    if is_current {
        writer.string_table();
    }
    writer.error.map_or(Ok(writer.stream), Err)
}

impl Writer<'_> {
    fn number_declarations(&mut self) {
        let (module, order) = (self.module, self.order);
        for (space, ids) in [
            (Space::Type, &order.types),
            (Space::Value, &order.values),
            (Space::Metadata, &order.metadata),
            (Space::Kind, &order.kinds),
            (Space::Group, &order.groups),
            (Space::AttributeList, &order.attribute_lists),
        ] {
            self.assign(space, 0, ids.iter().copied());
        }
        for (space, op) in
            [(Space::Section, op::Section), (Space::Collector, op::Collector), (Space::Comdat, op::Comdat)]
        {
            self.assign(space, 0, order.with_op(module, op).map(InstRef::result));
        }
        let is_code = |inst: &InstRef<'_>| inst.role().is_executed();
        if let Some(stray) = module.insts().filter(is_code).find(|&inst| order.functions.block_of(inst).is_none()) {
            self.subject = stray;
            self.fail("is in no block");
        }
    }

    fn type_table(&mut self) {
        self.enter(block::TYPES);
        self.type_abbreviations();
        self.push(self.order.types.len() as u64);
        self.record(types::COUNT);
        for &id in &self.order.types {
            let ty = Type(self.visit(id));
            let name = if matches!(ty.op(), op::TypeNamedStruct | op::TypeOpaque) {
                ty.name()
            } else {
                ty.target_name().unwrap_or_default()
            };
            if !name.is_empty() {
                self.push_bytes(name);
                self.record(types::NAME);
            }
            match self.type_fields(ty) {
                Some(code) => self.record(code),
                None => self.refuse(),
            }
        }
        self.leave();
    }

    fn type_fields(&mut self, ty: Type<'_>) -> Option<u32> {
        match ty.op() {
            other if !self.version.has(other) => return None,
            op::TypePointer if self.is_current() => {
                self.push(ty.address_space()?);
                return Some(types::OPAQUE_POINTER);
            }
            op::TypeTarget => {
                self.push(ty.target_types().len() as u64);
                ty.target_types().for_each(|part| self.push_type(part.result()));
                ty.target_integers().iter().for_each(|&integer| self.push(integer));
                return Some(types::TARGET);
            }
            op::TypeInt => self.push(ty.int_bits()?),
            op::TypePointer => {
                self.push_type(ty.pointee()?.result());
                self.push(ty.address_space()?);
            }
            op::TypeArray | op::TypeVector => {
                self.push(ty.length()?);
                self.push_type(ty.element()?.result());
            }
            op::TypeStruct | op::TypeNamedStruct | op::TypeOpaque => self.push(ty.is_packed()),
            op::TypeFunction => {
                self.push(ty.is_variadic());
                self.push_type(ty.return_type()?.result());
            }
            _ => {}
        }
        ty.members().chain(ty.parameters()).for_each(|part| self.push_type(part.result()));
        match ty.op() {
            op::TypeInt => Some(types::INT),
            op::TypePointer => Some(types::POINTER),
            op::TypeArray => Some(types::ARRAY),
            op::TypeVector => Some(types::VECTOR),
            op::TypeStruct => Some(types::STRUCT),
            op::TypeNamedStruct => Some(types::NAMED_STRUCT),
            op::TypeOpaque => Some(types::OPAQUE),
            op::TypeFunction => Some(types::FUNCTION),
            other => SIMPLE_TYPES.code(other),
        }
    }

    fn settings(&mut self) {
        for comdat in self.order.with_op(self.module, op::Comdat) {
            let (name, selection) = (bytes_at(comdat, at::Comdat::name).0, comdat.word(at::Comdat::selection));
            if self.is_current() {
                self.push_name(name);
                self.push(selection);
            } else {
                self.push(selection);
                self.push_counted_bytes(name);
            }
            self.record(module::COMDAT);
        }
        let version = self.version;
        for &(code, op) in SETTINGS.0.iter().filter(|row| version.has(row.1)) {
            for setting in self.order.with_op(self.module, op) {
                self.push_bytes(bytes_at(setting, 0).0);
                self.record(code);
            }
        }
    }

    fn symbol(&mut self, id: Id) {
        let symbol = Symbol(self.visit(id));
        if self.is_current() {
            self.push_name(symbol.name());
        }
        match symbol.op() {
            op::Global => self.global(symbol),
            op::Function => self.prototype(symbol),
            _ => self.alias(symbol),
        }
    }

    fn push_words(&mut self, symbol: Symbol<'_>, fields: &[usize]) {
        self.fields.extend(fields.iter().map(|&field| u64::from(symbol.word(field))));
    }

    fn push_flag(&mut self, symbol: Symbol<'_>, flag: u32) {
        self.push(symbol.word(at::Global::flags) & flag != 0);
    }

    fn push_unnamed_address(&mut self, symbol: Symbol<'_>) {
        self.push(match symbol.word(at::Global::flags) {
            flags if flags & flag::UNNAMED_ADDRESS != 0 => packed::ADDRESS_UNNAMED,
            flags if flags & flag::LOCAL_UNNAMED_ADDRESS != 0 && self.is_current() => packed::ADDRESS_LOCALLY_UNNAMED,
            _ => 0,
        });
    }

    fn global(&mut self, global: Symbol<'_>) {
        use at::Global as field;
        let constant = if global.is_constant() { packed::GLOBAL_CONSTANT } else { 0 };
        self.push_type(global.id(field::value_type));
        self.push(
            u64::from(global.address_space()) << packed::GLOBAL_ADDRESS_SPACE_SHIFT
                | u64::from(packed::GLOBAL_HAS_TYPE | constant),
        );
        self.push_optional(Space::Value, global.id(field::initializer));
        self.push(global.linkage());
        self.push_alignment(global.alignment());
        self.push_optional(Space::Section, global.id(field::section));
        let usual = self.fields.len();
        self.push_words(global, &[field::visibility, field::thread_local]);
        self.push_unnamed_address(global);
        self.push_flag(global, flag::EXTERNALLY_INITIALIZED);
        self.push_words(global, &[field::dll_storage]);
        self.push_optional(Space::Comdat, global.id(field::comdat));
        if self.is_current() {
            const NO_PARTITION: [u64; 2] = [0, 0];
            self.push_optional(Space::AttributeList, global.id(field::attributes));
            self.push_flag(global, flag::DSO_LOCAL);
            self.fields.extend(NO_PARTITION);
            self.push((global.word(field::flags) & flag::SANITIZERS) >> packed::SANITIZER_SHIFT);
        }
        if self.fields[usual..].iter().all(|&field| field == 0) {
            self.fields.truncate(usual);
        }
        self.record(module::GLOBAL);
    }

    fn prototype(&mut self, function: Symbol<'_>) {
        use at::Function as field;
        self.push_type(function.id(field::value_type));
        self.push_words(function, &[field::convention]);
        self.push(self.order.functions.opened_by(function.0).is_none_or(|function| function.is_declaration()));
        self.push(function.linkage());
        self.push_optional(Space::AttributeList, function.id(field::attributes));
        self.push_alignment(function.alignment());
        self.push_optional(Space::Section, function.id(field::section));
        self.push_words(function, &[field::visibility]);
        self.push_optional(Space::Collector, function.id(field::collector));
        self.push_unnamed_address(function);
        self.push_optional(Space::Value, function.id(field::prologue));
        self.push_words(function, &[field::dll_storage]);
        self.push_optional(Space::Comdat, function.id(field::comdat));
        self.push_optional(Space::Value, function.id(field::prefix));
        self.push_optional(Space::Value, function.id(field::personality));
        if self.is_current() {
            self.push_flag(function, flag::DSO_LOCAL);
            self.push(function.address_space());
        }
        self.record(module::FUNCTION);
    }

    fn alias(&mut self, alias: Symbol<'_>) {
        use at::Alias as field;
        if self.is_current() {
            self.push_type(alias.id(field::value_type));
            self.push(alias.address_space());
        } else {
            self.push_type(alias.type_id());
        }
        self.push_number(Space::Value, alias.id(field::aliasee));
        self.push_words(alias, &[field::linkage, field::visibility, field::dll_storage, field::thread_local]);
        self.push_unnamed_address(alias);
        if self.is_current() {
            self.push_flag(alias, flag::DSO_LOCAL);
        }
        self.record(if self.is_current() { module::TYPED_ALIAS } else { module::ALIAS });
    }
}
