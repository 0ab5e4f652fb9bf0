//! Conversions to and from `rspirv`'s module.

use rspirv::binary::{Assemble, Consumer, ParseAction, parse_words};
use rspirv::dr;
use spvdx_model::spirv::{HEADER_WORDS, MAGIC, decode, op};
use spvdx_model::{InstRef, Malformed, Module, Op, Role};

use crate::shader::Body;
use crate::{Error, Shader};

/// Fails for a module without a header, and for an instruction too long to encode.
impl TryFrom<&dr::Module> for Shader {
    type Error = Error;

    fn try_from(module: &dr::Module) -> Result<Self, Error> {
        if module.header.is_none() {
            return Err(Error::malformed(0, "the rspirv module has no header"));
        }
        let bytes: Vec<u8> = module.assemble().into_iter().flat_map(u32::to_le_bytes).collect();
        let converted = spvdx_readers::spirv::read(&bytes)?;
        // rspirv lets a word count wrap around, which splits the instruction.
        if converted.len() != module.all_inst_iter().count() {
            return Err(Error::malformed(0, "an instruction of the rspirv module takes over 65535 words"));
        }
        Ok(Self(Body::Module(converted)))
    }
}

/// The result assembles to the shader's own words. Fails for DXIL, and for what `rspirv` cannot hold without a change.
///
/// Debug instructions that have no place of their own there stay in order: those before a function's first block are
/// among its parameters, and those between functions make a function with no `def`.
impl TryFrom<&Shader> for dr::Module {
    type Error = Error;

    fn try_from(shader: &Shader) -> Result<Self, Error> {
        let Body::Module(module) = &shader.0 else { return Err(Error::malformed(0, "the module is not SPIR-V")) };
        let words = spvdx_writers::spirv::to_words(module)?;
        module.insts().try_for_each(check_parsable)?;
        let mut sorter = Sorter::default();
        if let Err(error) = parse_words(&words, &mut sorter) {
            let offset = module.insts().nth(sorter.count).map_or(0, InstRef::offset);
            return Err(Error::malformed(offset, format!("rspirv cannot hold this instruction: {error}")));
        }
        let mut loaded = sorter.module;
        loaded.header = module.spirv().map(|header| dr::ModuleHeader {
            magic_number: MAGIC,
            version: header.version.0,
            generator: header.generator,
            bound: module.bound(),
            reserved_word: header.schema,
        });
        let kept = loaded.assemble();
        if kept == words { Ok(loaded) } else { Err(first_change(module, &words, &kept).into()) }
    }
}

/// Turns away what makes rspirv's parser panic.
fn check_parsable(inst: InstRef<'_>) -> Result<(), Malformed> {
    let refuse = |why: &dyn std::fmt::Display| Malformed::new(inst.offset(), format!("{}: {why}", inst.op()));
    decode(inst, |_| {}).map_err(|error| refuse(&error.fault))?;
    match (inst.op(), Op(inst.word(0))) {
        (op::SpecConstantOp, inner @ (op::Constant | op::SpecConstant | op::SpecConstantOp | op::Switch)) => {
            Err(refuse(&format_args!("{inner} is not an operation on constants")))
        }
        _ => Ok(()),
    }
}

fn first_change(module: &Module, words: &[u32], kept: &[u32]) -> Malformed {
    let same = words.iter().zip(kept).take_while(|(ours, theirs)| ours == theirs).count();
    let mut end = HEADER_WORDS;
    let changed = module.insts().find(|_| {
        end += (words[end] >> 16) as usize;
        end > same
    });
    let (offset, op) = changed.map_or((0, op::Nop), |inst| (inst.offset(), inst.op()));
    Malformed::new(offset, format!("rspirv would move, change or drop this {op}"))
}

/// Puts instructions in their sections. `rspirv`'s own loader refuses valid modules, and moves debug instructions.
#[derive(Default)]
struct Sorter {
    module: dr::Module,
    count: usize,
}

impl Sorter {
    fn place_before_functions(&mut self, opcode: Op, inst: dr::Instruction) {
        let module = &mut self.module;
        let section = match opcode {
            op::MemoryModel => return module.memory_model = Some(inst),
            op::Capability | op::ConditionalCapabilityINTEL => &mut module.capabilities,
            op::Extension | op::ConditionalExtensionINTEL => &mut module.extensions,
            op::ExtInstImport => &mut module.ext_inst_imports,
            op::EntryPoint | op::ConditionalEntryPointINTEL | op::SamplerImageAddressingModeNV => {
                &mut module.entry_points
            }
            op::ExecutionMode | op::ExecutionModeId => &mut module.execution_modes,
            op::String | op::Source | op::SourceContinued | op::SourceExtension => &mut module.debug_string_source,
            op::Name | op::MemberName => &mut module.debug_names,
            op::ModuleProcessed => &mut module.debug_module_processed,
            _ if opcode.role() == Role::Annotation => &mut module.annotations,
            _ => &mut module.types_global_values,
        };
        section.push(inst);
    }

    fn place(&mut self, inst: dr::Instruction) {
        let (opcode, functions) = (Op::from(inst.class.opcode), &mut self.module.functions);
        if opcode == op::Function || functions.last().is_some_and(|function| function.end.is_some()) {
            functions.push(dr::Function::new());
        }
        let Some(function) = functions.last_mut() else { return self.place_before_functions(opcode, inst) };
        match (opcode, function.blocks.last_mut()) {
            (op::Function, _) => function.def = Some(inst),
            (op::FunctionEnd, _) => function.end = Some(inst),
            (op::Label, _) => function.blocks.push(dr::Block { label: Some(inst), instructions: Vec::new() }),
            (_, Some(block)) => block.instructions.push(inst),
            (_, None) => function.parameters.push(inst),
        }
    }
}

impl Consumer for Sorter {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: dr::ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, inst: dr::Instruction) -> ParseAction {
        self.count += 1;
        self.place(inst);
        ParseAction::Continue
    }
}
