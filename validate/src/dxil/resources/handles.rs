//! Making handles, and what a library may do with its resources' globals.

use rustc_hash::FxHashMap;

use super::label;
use crate::dxil::prelude::*;
use crate::{Check, require};

rules! {
    /// A handle is made from a declared range, with a register inside it.
    ///
    /// The class and the range, or the binding, are constants. The register counts from the start of the space, and
    /// is a constant too unless the resource is an array. `AnnotateHandle` has constant properties that name a kind.
    HANDLE_RANGE = "dxil-handle-range" {
        section: "DXIL, Resource handles",
        references: ["Instr.OpConstRange"],
        example: "
            ; srv: Texture2D register=2
            %texture = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 0, i32 0, i32 0, i1 false)
        ",
    }

    /// The binding of a handle is that of a declared resource.
    ///
    /// The runtime holds the root signature only to the declared resources, so nothing ensures that any other register
    /// has a descriptor.
    HANDLE_UNDECLARED = "dxil-handle-undeclared" {
        level: Strict,
        section: "DXIL, Resource handles",
        example: "
            ; profile: cs_6_6
            %texture = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %dx.types.ResBind zeroinitializer, i32 0, i1 false)
        ",
    }

    /// A library only indexes and loads a resource's global, and passes the result to operations.
    ///
    /// It cannot be stored or chosen by a phi or a select, since the linker must find every use.
    RESOURCE_USE = "dxil-resource-use" {
        section: "DXIL, Resource handles",
        references: ["Instr.ResourceUser"],
        example: "
            ; profile: lib_6_3
            ; srv: RawBuffer symbol=%Buffer* @data
            %Buffer = type { i32 }
            @data = external constant %Buffer
            %address = ptrtoint %Buffer* @data to i32
        ",
    }

    /// A library's global stands for one resource.
    ///
    /// Two records with different properties name the same one.
    RESOURCE_AMBIGUOUS = "dxil-resource-ambiguous" {
        section: "DXIL, Resource handles",
        references: ["Instr.ResourceMapToSingleEntry"],
        example: "
            ; profile: lib_6_3
            ; srv: RawBuffer symbol=%Buffer* @data
            ; uav: RawBuffer symbol=%Buffer* @data
            %Buffer = type { i32 }
            @data = external constant %Buffer
            %value = load %Buffer, %Buffer* @data
        ",
    }
}

/// The context calls [`resolve`] before any topic runs.
pub static TOPIC: Topic = Topic { rules: RULES, check: |_| {} };

type Handles = FxHashMap<Id, ResourceProperties>;

/// Finds the resource of each handle, and reports those that have none.
pub fn resolve(cx: &Context<'_>) -> Handles {
    let mut handles = Handles::default();
    if cx.program.is_library() {
        cx.program.resources.all().iter().for_each(|resource| follow_global(cx, resource, &mut handles));
    }
    for &(opcode, call) in &cx.operations {
        let properties = match opcode {
            Opcode::CreateHandle if !cx.program.is_library() => created(cx, call).map(Some),
            Opcode::CreateHandleFromBinding => check_binding(cx, call).map(|()| None),
            Opcode::AnnotateHandle => annotated(call).map(Some),
            _ => continue,
        };
        // A function is the operation that its last call names.
        let last_call = cx.users(call.callee()).next_back().and_then(Opcode::of_value);
        match properties {
            Ok(_) if last_call.is_none_or(|(last, _)| last != opcode) => {}
            Ok(properties) => handles.extend(properties.map(|properties| (call.result(), properties))),
            Err(finding) => cx.report(finding),
        }
    }
    handles
}

fn created(cx: &Context<'_>, call: Call<'_>) -> Check<ResourceProperties> {
    let (Some(class), Some(range)) = (call.argument(1).int(), call.argument(2).int()) else {
        return Err(error(&HANDLE_RANGE, call, "the class and the range of a handle must be constants"));
    };
    let class = check_class(call, ResourceClass(class as u32))?;
    let declared = cx.program.resources.of_class(class);
    let Some(resource) = usize::try_from(range).ok().and_then(|range| declared.get(range)) else {
        let message = format!("there is no {class} range {range}: the module declares {}", declared.len());
        return Err(error(&HANDLE_RANGE, call, message));
    };
    let register = call.argument(3);
    let is_array = Type(cx.module.def(resource.type_id)).is_array();
    require!(
        is_array || register.int().is_some(),
        HANDLE_RANGE,
        call,
        "{} is no array, so its register must be a constant",
        label(resource)
    );
    check_register(call, register, resource.binding())
        .map_err(|finding| finding.related(resource.node, "the range"))?;
    Ok(resource.properties())
}

fn check_binding(cx: &Context<'_>, call: Call<'_>) -> Check {
    let binding = Binding::from_constant(call.argument(1));
    let binding = binding.ok_or_else(|| error(&HANDLE_RANGE, call, "the binding of a handle must be a constant"))?;
    check_class(call, binding.class)?;
    check_register(call, call.argument(2), binding)?;
    let (Binding { lower_bound, upper_bound, space, .. }, letter) = (binding, binding.class.register_letter());
    ensure!(
        cx,
        cx.program.resources.with_binding(binding).is_some(),
        HANDLE_UNDECLARED,
        call,
        "no resource has the range {letter}{lower_bound} to {letter}{upper_bound} of space {space}"
    );
    Ok(())
}

fn check_class(call: Call<'_>, class: ResourceClass) -> Check<ResourceClass> {
    require!(class < ResourceClass::Invalid, HANDLE_RANGE, call, "the resource class must be 0 to 3, not {}", class.0);
    Ok(class)
}

fn check_register(call: Call<'_>, register: Value<'_>, binding: Binding) -> Check {
    let (Binding { lower_bound, upper_bound, .. }, letter) = (binding, binding.class.register_letter());
    let Some(register) = register.int() else { return Ok(()) };
    require!(
        (lower_bound.into()..=upper_bound.into()).contains(&register),
        HANDLE_RANGE,
        call,
        "{letter}{register} is outside the range {letter}{lower_bound} to {letter}{upper_bound}"
    );
    Ok(())
}

fn annotated(call: Call<'_>) -> Check<ResourceProperties> {
    let properties = ResourceProperties::from_constant(call.argument(2));
    let known = properties.filter(|properties| properties.kind() != ResourceKind::Invalid);
    known.ok_or_else(|| {
        error(&HANDLE_RANGE, call, "a handle's properties must be a constant that names a resource kind")
    })
}

/// Gives a resource's properties to the pointers, values and handles that come from its global.
fn follow_global(cx: &Context<'_>, resource: &Resource, handles: &mut Handles) {
    let (properties, mut pending) = (resource.properties(), vec![Value(cx.module.def(resource.symbol))]);
    while let Some(value) = pending.pop() {
        if let Some(&other) = handles.get(&value.result()) {
            ensure!(
                cx,
                other == properties,
                RESOURCE_AMBIGUOUS,
                resource.node,
                "the global of {} is another resource's too",
                label(resource)
            );
            continue;
        }
        handles.insert(value.result(), properties);
        for user in cx.users(value) {
            match user.operation().0 {
                op::GetElementPtr | op::Load => pending.push(user),
                op::Call => {
                    let is_handle = Opcode::of_call(Call(user.0)) == Some(Opcode::CreateHandleForLib);
                    handles.extend(is_handle.then_some((user.result(), properties)));
                }
                // The metadata has such a cast, to give the HLSL type of a global that is a handle.
                op::BitCast if cx.users(user).len() == 0 => {}
                other => cx.report(error(
                    &RESOURCE_USE,
                    user,
                    format!("{other} cannot use the resource {}", label(resource)),
                )),
            }
        }
    }
}
