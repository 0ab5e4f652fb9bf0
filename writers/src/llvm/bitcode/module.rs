//! The module block: attributes, types, settings and symbols.

use spvdx_model::llvm::bitcode::Stream;
use spvdx_model::llvm::bitcode::codes::{
    MODULE_VERSION, SETTINGS, SIMPLE_TYPES, attribute_form, attributes, block, module, packed, types,
};
use spvdx_model::llvm::{Attribute, Symbol, Type, at, attribute, bytes_at, flag, op};
use spvdx_model::{Id, InstRef, Malformed, Module, Role};

use super::order::{Order, with_op};
use super::writer::{Space, Writer};

/// The records of a module, in the blocks and with the abbreviations that DXC would give them.
pub(super) fn records(module: &Module, order: &Order) -> Result<Stream, Malformed> {
    let mut writer = Writer::new(module, order);
    writer.number_declarations();
    writer.enter(block::MODULE);
    writer.push(MODULE_VERSION);
    writer.record(module::VERSION);
    writer.shared_abbreviations();
    writer.block_of(block::ATTRIBUTE_GROUPS, &order.groups, Writer::attribute_group);
    writer.block_of(block::ATTRIBUTE_LISTS, &order.attribute_lists, Writer::attribute_list);
    writer.type_table();
    writer.settings();
    let (constants, symbols): (Vec<Id>, Vec<Id>) =
        order.values.iter().partition(|&&id| module.def(id).role() == Role::Constant);
    symbols.iter().for_each(|&id| writer.symbol(id));
    writer.constants(&constants, true);
    writer.module_metadata();
    writer.names(symbols.into_iter());
    order.functions.all().iter().for_each(|function| writer.function(function));
    writer.leave();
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
            self.assign(space, 0, with_op(module, op).map(InstRef::result));
        }
        let is_code = |inst: &InstRef<'_>| inst.role().is_executed();
        if let Some(stray) = module.insts().filter(is_code).find(|&inst| order.functions.block_of(inst).is_none()) {
            self.subject = stray;
            self.fail("is in no block");
        }
    }

    fn attribute_group(&mut self, group: InstRef<'_>) {
        self.push_optional(Space::Group, group.result());
        self.push(group.word(at::AttributeGroup::index));
        for attribute in Attribute::in_group(group) {
            match attribute {
                Attribute::Known(kind, _) if attribute::since(kind).is_current() => self.refuse(),
                Attribute::Typed(..) | Attribute::Ranges(..) => self.refuse(),
                Attribute::Known(kind, value)
                    if attribute::form(kind, spvdx_model::llvm::Version::DXIL) == attribute::Form::Number =>
                {
                    self.fields.extend([attribute_form::NUMBER, kind.into(), value]);
                }
                Attribute::Known(kind, _) => self.fields.extend([attribute_form::PLAIN, kind.into()]),
                Attribute::Text(key, value) if key.contains(&0) || value.contains(&0) => self.refuse(),
                Attribute::Text(key, value) => {
                    self.push(if value.is_empty() { attribute_form::KEY } else { attribute_form::KEY_AND_VALUE });
                    for text in [key].into_iter().chain((!value.is_empty()).then_some(value)) {
                        self.push_bytes(text);
                        self.push(0u8);
                    }
                }
            }
        }
        self.record(attributes::GROUP);
    }

    fn attribute_list(&mut self, list: InstRef<'_>) {
        list.ids_from(0).for_each(|group| self.push_optional(Space::Group, group));
        self.record(attributes::LIST);
    }

    fn type_table(&mut self) {
        self.enter(block::TYPES);
        self.type_abbreviations();
        self.push(self.order.types.len() as u64);
        self.record(types::COUNT);
        for &id in &self.order.types {
            let ty = Type(self.visit(id));
            if matches!(ty.op(), op::TypeNamedStruct | op::TypeOpaque) && !ty.name().is_empty() {
                self.push_bytes(ty.name());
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
        for comdat in with_op(self.module, op::Comdat) {
            self.push(comdat.word(at::Comdat::selection));
            self.push_counted_bytes(bytes_at(comdat, at::Comdat::name).0);
            self.record(module::COMDAT);
        }
        for &(code, op) in SETTINGS.0 {
            for setting in with_op(self.module, op) {
                self.push_bytes(bytes_at(setting, 0).0);
                self.record(code);
            }
        }
    }

    fn symbol(&mut self, id: Id) {
        let symbol = Symbol(self.visit(id));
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
        self.push_flag(global, flag::UNNAMED_ADDRESS);
        self.push_flag(global, flag::EXTERNALLY_INITIALIZED);
        self.push_words(global, &[field::dll_storage]);
        self.push_optional(Space::Comdat, global.id(field::comdat));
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
        self.push_flag(function, flag::UNNAMED_ADDRESS);
        self.push_optional(Space::Value, function.id(field::prologue));
        self.push_words(function, &[field::dll_storage]);
        self.push_optional(Space::Comdat, function.id(field::comdat));
        self.push_optional(Space::Value, function.id(field::prefix));
        self.push_optional(Space::Value, function.id(field::personality));
        self.record(module::FUNCTION);
    }

    fn alias(&mut self, alias: Symbol<'_>) {
        use at::Alias as field;
        self.push_type(alias.type_id());
        self.push_number(Space::Value, alias.id(field::aliasee));
        self.push_words(alias, &[field::linkage, field::visibility, field::dll_storage, field::thread_local]);
        self.push_flag(alias, flag::UNNAMED_ADDRESS);
        self.record(module::ALIAS);
    }
}
