//! The parameters of ray tracing shaders.

use crate::dxil::prelude::*;

rules! {
    /// A ray tracing shader has no signatures.
    ///
    /// It takes its payload and attributes as parameters.
    RAY_SIGNATURE = "dxil-ray-signature" {
        section: "DXIL, Validation Rules",
        references: ["Sm.RayShaderSignatures"],
        example: "
            ; profile: lib_6_3
            ; properties: i32 8, i32 7
            ; input: COLOR
        ",
    }

    /// A hit shader takes a payload and attributes, and a miss shader a payload; each is a struct.
    ///
    /// In DXIL they are pointers to those structs, and there are no further parameters.
    RAY_PARAMETERS = "dxil-ray-parameters" {
        section: "DXIL, Validation Rules",
        references: ["Decl.PayloadStruct", "Decl.AttrStruct", "Decl.ExtraArgs"],
        example: "
            ; profile: lib_6_3
            ; properties: i32 8, i32 10, i32 6, i32 4, i32 7, i32 4
            define void @main(float* %payload, float* %attributes, float* %more) {
              ret void
            }
        ",
    }

    /// A callable shader's parameter is a struct.
    ///
    /// Wrap a scalar or a vector in one.
    CALLABLE_PARAMETER = "dxil-callable-parameter" {
        section: "DXIL, Validation Rules",
        references: ["Decl.ParamStruct"],
        example: "
            ; profile: lib_6_3
            ; properties: i32 8, i32 12, i32 6, i32 4
            define void @main(float* %parameter) {
              ret void
            }
        ",
    }

    /// A hit, miss or callable shader has all the parameters of its stage.
    ///
    /// It takes them even if it does not use them.
    RAY_PARAMETER_MISSING = "dxil-ray-parameter-missing" {
        section: "DXIL, Validation Rules",
        references: ["Decl.ShaderMissingArg"],
        example: "
            ; profile: lib_6_3
            ; properties: i32 8, i32 11
        ",
    }

    /// The sizes that a ray tracing shader declares hold its parameters.
    ///
    /// They are tags 6 and 7 of its properties. Direct3D compares them with the pipeline's limits.
    RAY_PARAMETER_SIZE = "dxil-ray-parameter-size" {
        section: "DXIL, Validation Rules",
        references: ["Sm.RayShaderPayloadSize"],
        example: "
            ; profile: lib_6_3
            ; properties: i32 8, i32 11, i32 6, i32 4
            %Payload = type { float, float }
            define void @main(%Payload* %payload) {
              ret void
            }
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, check };

fn check(cx: &Context<'_>) {
    for entry in cx.entry_points().filter(|entry| entry.kind.is_ray_tracing()) {
        let (function, stage, expected) = (cx.symbol(entry.function), entry.kind.describe(), entry.kind.parameters());
        if let Some(element) = entry.elements().next() {
            cx.report(error(&RAY_SIGNATURE, element.node, format!("a {stage} shader cannot have inputs or outputs")));
        }
        let mut types = function.value_type().parameters();
        for (index, what) in expected.iter().enumerate() {
            match types.next() {
                Some(ty) => check_parameter(cx, entry, index, ty.pointee().unwrap_or(ty)),
                None => {
                    cx.report(error(&RAY_PARAMETER_MISSING, function, format!("a {stage} shader must take its {what}")))
                }
            }
        }
        ensure!(
            cx,
            expected.is_empty() || types.len() == 0,
            RAY_PARAMETERS["Decl.ExtraArgs"],
            function,
            "a {stage} shader takes only its {}",
            expected.join(" and ")
        );
    }
}

fn check_parameter(cx: &Context<'_>, entry: &EntryPoint, index: usize, ty: Type<'_>) {
    let (function, what) = (cx.symbol(entry.function), entry.kind.parameters()[index]);
    let (rule, reference, declared) = match (entry.kind, index) {
        (ShaderKind::Callable, _) => (&CALLABLE_PARAMETER, "Decl.ParamStruct", entry.payload_bytes),
        (_, 0) => (&RAY_PARAMETERS, "Decl.PayloadStruct", entry.payload_bytes),
        _ => (&RAY_PARAMETERS, "Decl.AttrStruct", entry.attribute_bytes),
    };
    if !ty.is_struct() {
        cx.report(error(rule, function, format!("the {what} must be a struct, not {ty}")).cite(reference));
    }
    let size = cx.sizes.size(ty);
    if size > declared.into() {
        let message = format!("{declared} bytes are declared for the {what}, but {ty} takes {size}");
        cx.report(error(&RAY_PARAMETER_SIZE, entry.properties_node, message).related(function, "the shader"));
    }
}
