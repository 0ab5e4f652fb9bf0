//! The comments around the text of a container: its parts and its interface, and the bytes that no module gives.

mod interface;
mod root_signature;

use spvdx_model::dxil::derive::DERIVED_PARTS;
use spvdx_model::dxil::parts::{Content, SectionKind};
use spvdx_model::dxil::{Container, DigestState, Part, PartName, Program, directive};
use spvdx_model::to_hexadecimal;
use spvdx_model::{Inst, printable};

use super::part_bytes;
use crate::style::{Paint, TextOptions};

const BYTES_PER_LINE: usize = 48;

struct Heading {
    text: String,
    options: TextOptions,
}

/// The heading of a container's text. `shown` is the part whose module follows, and `program` that module's view.
pub fn container_heading(
    container: &Container,
    shown: Option<PartName>,
    program: Option<&Program>,
    options: TextOptions,
) -> String {
    let mut heading = Heading { text: String::new(), options };
    heading.line(&format!("DXIL container, {}", signing(container)));
    heading.parts(container, shown);
    if let Some(program) = program {
        heading.interface(program);
    }
    for part in container.parts() {
        match &part.content {
            Content::RootSignature(signature) => heading.root_signature(signature),
            Content::RuntimeData(data) => heading.subobjects(data),
            _ => {}
        }
    }
    if program.is_some_and(|program| program.validator_version_node == Inst::NONE) {
        heading.title(directive::NO_VALIDATOR_VERSION);
    }
    heading.text + "\n"
}

/// The end of a container's text: the parts that do not follow from the module in `shown`, byte by byte.
pub fn container_ending(container: &Container, shown: Option<PartName>, options: TextOptions) -> String {
    let mut ending = Heading { text: String::new(), options };
    ending.spell_out(container.parts().iter().filter(|part| is_kept(part) && Some(part.name) != shown));
    ending.text
}

/// The heading of the text of bitcode that is in no container.
pub fn bitcode_heading(program: &Program, options: TextOptions) -> String {
    let mut heading = Heading { text: String::new(), options };
    heading.line("LLVM bitcode. Without the next line, `spvdx asm` puts it in a container.");
    heading.line(directive::BITCODE);
    heading.interface(program);
    heading.text + "\n"
}

fn signing(container: &Container) -> String {
    let digest = container.envelope().digest;
    match container.digest_state() {
        DigestState::Signed => format!("signed: {digest}"),
        DigestState::Stale => format!("changed since it was signed: {digest}"),
        DigestState::Preview => "with the digest of a preview shader model".to_owned(),
        DigestState::Bypass => "with the digest that asks for no check".to_owned(),
        _ => "unsigned".to_owned(),
    }
}

/// Whether `asm` can have the part only from its bytes.
fn is_kept(part: &Part) -> bool {
    match (&part.content, part.name) {
        (Content::RuntimeData(data), _) => data.records(SectionKind::SUBOBJECTS).next().is_some(),
        (_, PartName::DXIL | PartName::ILDB | PartName::HASH) => false,
        (_, name) => !DERIVED_PARTS.contains(&name),
    }
}

fn summary(part: &Part) -> String {
    let what = part.name.description().unwrap_or("unknown");
    match &part.content {
        Content::Features(bits) => format!("{what}: {bits:#x}"),
        Content::Hash(hash) => format!("{what}: {}", hash.digest),
        Content::DebugName(name) => format!("{what}: {}", String::from_utf8_lossy(&name.name)),
        Content::CompilerVersion(compiler) => format!("{what}: {}.{}", compiler.version.0, compiler.version.1),
        Content::Damaged { error, .. } => format!("{what}, damaged: {error}"),
        _ => what.to_owned(),
    }
}

impl Heading {
    /// A name from the shader cannot end the comment.
    fn line(&mut self, text: &str) {
        self.options.paint(&mut self.text, Paint::Comment, |out| {
            out.extend([if text.is_empty() { ";" } else { "; " }, printable(text).trim_end()]);
        });
        self.text.push('\n');
    }

    fn title(&mut self, title: &str) {
        self.line("");
        self.line(title);
    }

    /// Rows under a title, if there are any. They are indented, so that none reads as a directive.
    fn table<const N: usize>(&mut self, title: &str, head: [&str; N], rows: impl Iterator<Item = [String; N]>) {
        const WIDEST_ALIGNED: usize = 40;
        let rows: Vec<_> = std::iter::once(head.map(str::to_owned)).chain(rows).collect();
        if rows.len() == 1 {
            return;
        }
        let width = |column: usize| rows.iter().map(|row| row[column].len().min(WIDEST_ALIGNED)).max().unwrap_or(0);
        let widths: [usize; N] = std::array::from_fn(width);
        self.title(title);
        for row in &rows {
            let cells = row.iter().zip(widths).map(|(cell, width)| format!("  {cell:width$}"));
            self.line(&cells.collect::<String>());
        }
    }

    fn parts(&mut self, container: &Container, shown: Option<PartName>) {
        let row = |part: &Part| {
            let note = if Some(part.name) == shown { " (printed below)" } else { "" };
            [part.name.to_string(), format!("{:5}", part.size), summary(part) + note]
        };
        self.table("Parts", ["Name", "Bytes", "Content"], container.parts().iter().map(row));
    }

    fn spell_out<'p>(&mut self, parts: impl Iterator<Item = &'p Part>) {
        for (index, part) in parts.enumerate() {
            if index == 0 {
                self.title("What `spvdx asm` cannot derive from the program:");
            }
            let name = match part.name.0 {
                name if name.iter().all(u8::is_ascii_graphic) => name.map(char::from).iter().collect(),
                name => to_hexadecimal(&name),
            };
            self.line(&format!("{} {name}", directive::PART));
            for bytes in part_bytes(&part.content).chunks(BYTES_PER_LINE) {
                let words: Vec<String> = bytes.chunks(size_of::<u32>()).map(to_hexadecimal).collect();
                self.line(&format!("{} {}", directive::DATA, words.join(" ")));
            }
        }
    }
}
