//! The conversions of the `rspirv` feature.

use ::rspirv::binary::Assemble;
use ::rspirv::{dr, spirv};
use spvdx::Shader;

use super::*;

fn convert(text: &str) -> Result<dr::Module, spvdx::Error> {
    dr::Module::try_from(&Shader::from_text(text).unwrap())
}

#[test]
fn the_corpus_converts_both_ways_without_a_change() {
    let mut refused = Vec::new();
    for (path, binary) in corpus() {
        match dr::Module::try_from(&Shader::from_bytes(&binary).unwrap()) {
            Ok(module) => assert!(Shader::try_from(&module).unwrap().to_bytes().unwrap() == binary, "{path:?}"),
            Err(error) => refused.push(format!("{}: {error}", path.file_name().unwrap().display())),
        }
    }
    refused.sort();
    // `rspirv` has no operand for an integer of 128 bits or a float of 8.
    assert_eq!(
        refused.iter().filter_map(|line| line.split(':').next()).collect::<Vec<_>>(),
        ["dequantise.spv", "int128.spv"],
        "{refused:#?}"
    );
}

#[test]
fn instructions_go_where_rspirvs_own_loader_puts_them() {
    let (_, binary) = corpus().into_iter().find(|(path, _)| path.ends_with("raymarch.spv")).unwrap();
    let ours = dr::Module::try_from(&Shader::from_bytes(&binary).unwrap()).unwrap();
    let theirs = dr::Module { header: ours.header.clone(), ..dr::load_bytes(&binary).unwrap() };
    assert!(format!("{ours:?}") == format!("{theirs:?}"));
}

#[test]
fn a_module_from_the_builder_is_read() {
    let mut builder = dr::Builder::new();
    builder.capability(spirv::Capability::Shader);
    builder.type_float(32, None);
    let module = builder.module();
    let binary = Shader::try_from(&module).unwrap().to_bytes().unwrap();
    assert_eq!(binary, module.assemble().into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(
        lines(&spvdx_readers::spirv::read(&binary).unwrap()),
        ["OpCapability Shader", "%float = OpTypeFloat 32"]
    );
    assert!(Shader::try_from(&dr::Module::new()).unwrap_err().message.contains("no header"));
}

#[test]
fn what_rspirv_would_change_or_panic_on_is_an_error() {
    let misordered = convert("%1 = OpTypeVoid OpCapability Shader").unwrap_err();
    assert_eq!(misordered.message, "rspirv would move, change or drop this OpTypeVoid");
    assert_eq!(convert("OpNop OpName %1 !0x41414141").unwrap_err().offset, "OpNop ".len());
    assert!(convert("%1 = OpTypeInt 32 0 %2 = OpSpecConstantOp %1 Constant 4").is_err());
}

#[test]
fn opcodes_and_enumerants_convert() {
    assert_eq!(spvdx::spirv::Op::from(spirv::Op::IAdd).to_string(), "OpIAdd");
    assert_eq!(spvdx::spirv::StorageClass::Input.try_into(), Ok(spirv::StorageClass::Input));
}
