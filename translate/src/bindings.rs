//! Where a resource is bound in Direct3D and in Vulkan.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RegisterClass {
    /// `b`
    ConstantBuffer,
    /// `t`
    ReadOnly,
    /// `u`
    ReadWrite,
    /// `s`
    Sampler,
}

impl RegisterClass {
    const ALL: [Self; 4] = [Self::ConstantBuffer, Self::ReadOnly, Self::ReadWrite, Self::Sampler];

    pub fn letter(self) -> char {
        ['b', 't', 'u', 's'][self as usize]
    }

    pub fn from_letter(letter: char) -> Option<Self> {
        Self::ALL.into_iter().find(|class| class.letter() == letter.to_ascii_lowercase())
    }
}

/// A Direct3D register, written `t3:0` for `t3` in space 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register {
    pub class: RegisterClass,
    pub space: u32,
    pub number: u32,
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}:{}", self.class.letter(), self.number, self.space)
    }
}

impl FromStr for Register {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            let class = RegisterClass::from_letter(text.chars().next()?)?;
            let (number, space) = text[1..].split_once(':').unwrap_or((&text[1..], "0"));
            Some(Self { class, space: space.parse().ok()?, number: number.parse().ok()? })
        };
        parse().ok_or_else(|| "expected b, t, u or s, a register, ':' and a space, as in t3:0".to_owned())
    }
}

/// A Vulkan descriptor set and binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Descriptor {
    pub set: u32,
    pub binding: u32,
}

/// One resource's place in both APIs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    pub register: Register,
    pub descriptor: Descriptor,
    /// Whether the descriptor is that of the register's counter.
    pub counter: bool,
    /// The resource's name, in the bindings that a translation reports.
    pub name: String,
}

impl Binding {
    pub fn new(register: Register, descriptor: Descriptor, counter: bool) -> Self {
        Self { register, descriptor, counter, name: String::new() }
    }
}

/// One of Direct3D's descriptor heaps, which have no register. In Vulkan each is an unbounded array on one binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Heap {
    /// `ResourceDescriptorHeap`
    Resources,
    /// `SamplerDescriptorHeap`
    Samplers,
    /// The counters of the buffers in `ResourceDescriptorHeap`, at the same indices.
    Counters,
}

impl Heap {
    pub(crate) fn name(self) -> &'static str {
        ["ResourceDescriptorHeap", "SamplerDescriptorHeap", "the counters of ResourceDescriptorHeap"][self as usize]
    }

    fn word(self) -> &'static str {
        ["resources", "samplers", "counters"][self as usize]
    }
}

impl fmt::Display for Heap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.word())
    }
}

impl FromStr for Heap {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = [Self::Resources, Self::Samplers, Self::Counters].into_iter().find(|heap| heap.word() == text);
        found.ok_or_else(|| "expected resources, samplers or counters".to_owned())
    }
}

impl Descriptor {
    /// In a map from a translation to DXIL, the set of what has no descriptor in Vulkan.
    pub(crate) const NO_SET: u32 = u32::MAX;
}
