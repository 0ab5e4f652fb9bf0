//! Reads the symbols that [`mangle`](super::mangle) and clang write for built-in functions.

use super::mangle::{CODES, RADIX};
use super::{Parameter, Qualifiers};

/// Far more than any built-in function has, so that no symbol can exhaust the stack.
const MOST_TYPES: usize = 128;

/// The function's own name in a mangled symbol; any other symbol as it is.
pub fn plain_name(symbol: &[u8]) -> &[u8] {
    let name = || Reader::after_prefix(symbol)?.name();
    name().map_or(symbol, str::as_bytes)
}

/// The name and the parameters of an overloaded function. None for any other symbol, such as a template's.
pub fn demangle(symbol: &[u8]) -> Option<(&str, Vec<Parameter>)> {
    let mut reader = Reader::after_prefix(symbol)?;
    let (name, mut parameters) = (reader.name()?, Vec::new());
    // LLVM tells functions of one name apart by a suffix.
    while !reader.rest.is_empty() && !reader.rest.starts_with('.') {
        parameters.push(reader.parameter()?);
    }
    parameters.retain(|parameter| *parameter != Parameter::Void);
    Some((name, parameters))
}

struct Reader<'s> {
    rest: &'s str,
    seen: Vec<Parameter>,
    types_read: usize,
}

impl<'s> Reader<'s> {
    fn after_prefix(symbol: &'s [u8]) -> Option<Self> {
        let rest = str::from_utf8(symbol.strip_prefix(b"_Z")?).ok()?;
        Some(Self { rest, seen: Vec::new(), types_read: 0 })
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn number(&mut self) -> Option<u32> {
        let (digits, rest) = self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        self.rest = rest;
        digits.parse().ok()
    }

    fn number_and_underscore(&mut self) -> Option<u32> {
        self.number().filter(|_| self.eat("_"))
    }

    fn name(&mut self) -> Option<&'s str> {
        let length = self.number()?;
        let (name, rest) = self.rest.split_at_checked(length as usize)?;
        self.rest = rest;
        Some(name)
    }

    fn parameter(&mut self) -> Option<Parameter> {
        self.types_read = Some(self.types_read + 1).filter(|&count| count <= MOST_TYPES)?;
        if let Some((_, parameter)) = CODES.into_iter().find(|(code, _)| self.eat(code)) {
            return Some(parameter);
        }
        if self.eat("S") {
            let (number, rest) = self.rest.split_once('_')?;
            self.rest = rest;
            let index = if number.is_empty() { 0 } else { usize::from(u16::from_str_radix(number, RADIX).ok()?) + 1 };
            return self.seen.get(index).cloned();
        }
        let parameter = if self.eat("P") || self.eat("R") {
            Parameter::Pointer(self.parameter()?.into())
        } else if self.eat("Dv") {
            let lanes = self.number_and_underscore()?;
            Parameter::Vector(self.parameter()?.into(), lanes)
        } else if self.eat("DB") {
            Parameter::Int { bits: self.number_and_underscore()?, is_signed: true }
        } else if self.eat("DU") {
            Parameter::Int { bits: self.number_and_underscore()?, is_signed: false }
        } else if self.eat("U7_Atomic") {
            Parameter::Atomic(self.parameter()?.into())
        } else if self.rest.starts_with(['U', 'r', 'V', 'K']) {
            let qualifiers = self.qualifiers()?;
            Parameter::Qualified(self.parameter()?.into(), qualifiers)
        } else {
            Parameter::named(self.name()?)
        };
        self.seen.push(parameter.clone());
        Some(parameter)
    }

    /// An address space without a number, such as `CLglobal`, reads as 0.
    fn qualifiers(&mut self) -> Option<Qualifiers> {
        let vendor = if self.eat("U") { self.name()? } else { "" };
        let space = vendor.strip_prefix("AS").and_then(|number| number.parse().ok()).unwrap_or(0);
        self.eat("r");
        Some(Qualifiers { space, is_volatile: self.eat("V"), is_const: self.eat("K") })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::opencl::mangle;

    #[test]
    fn clangs_symbols_come_back_the_same() {
        for symbol in [
            "_Z12get_work_dimv",
            "_Z3fmaDv4_fS_S_",
            "_Z5frexpDv2_DhPDv2_i",
            "_Z21async_work_group_copyPU3AS3Dv4_fPU3AS1KS_m9ocl_event",
            "_Z39atomic_compare_exchange_strong_explicitPU3AS4VU7_AtomiciPU3AS4ii12memory_orderS4_12memory_scope",
            "_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_fS1_S1_",
            "_Z18__spirv_ocl_printfPU3AS2cz",
        ] {
            let (name, parameters) = demangle(symbol.as_bytes()).unwrap();
            assert_eq!(mangle(name, &parameters), symbol);
        }
    }

    #[test]
    fn a_reference_back_has_the_sign_of_its_type() {
        let (name, parameters) = demangle(b"_Z6selectDv2_iDv2_jS0_.1").unwrap();
        assert_eq!(name, "select");
        assert_eq!(parameters.iter().map(Parameter::is_unsigned).collect::<Vec<_>>(), [false, true, true]);
    }

    #[test]
    fn other_symbols_are_not_read() {
        let deep = format!("_Z1f{}i", "P".repeat(100_000));
        for symbol in ["main", "_Z", "_Z9short", "_Z1fS_", "_ZN2cl3minEii", "_Z3minIiET_S0_", &deep] {
            assert_eq!(demangle(symbol.as_bytes()), None);
        }
        assert_eq!([plain_name(b"_Z3minIiET_S0_"), plain_name(b"main")], [&b"min"[..], b"main"]);
    }
}
