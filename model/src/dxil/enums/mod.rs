//! DXIL's enumerations. Each is an integer newtype, so that it can hold a value that DXIL does not define.

/// Declares newtypes with a constant for each value, and their names.
macro_rules! enumerations {
    ($($(#[$doc:meta])* $type:ident { $($name:ident = $value:expr),+ $(,)? })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $type(pub u32);

        #[allow(non_upper_case_globals)]
        impl $type {
            $(pub const $name: Self = Self($value);)+

            /// Every value that has a name.
            pub const NAMED: &'static [(Self, &'static str)] = &[$((Self::$name, stringify!($name))),+];

            pub fn name(self) -> Option<&'static str> {
                Self::NAMED.iter().find(|(value, _)| *value == self).map(|(_, name)| *name)
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match self.name() {
                    Some(name) => f.write_str(name),
                    None => self.0.fmt(f),
                }
            }
        }

        impl std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    )+};
}

/// Declares enumerations whose values are bits.
macro_rules! bit_sets {
    ($($(#[$doc:meta])* $type:ident { $($values:tt)+ })+) => {$(
        enumerations! { $(#[$doc])* $type { $($values)+ } }

        impl $type {
            /// Whether any of `bits` is set.
            pub const fn has(self, bits: Self) -> bool {
                self.0 & bits.0 != 0
            }
        }

        impl std::ops::BitOr for $type {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }
    )+};
}

mod arguments;
mod resources;
mod semantics;
mod stages;

pub use arguments::*;
pub use resources::*;
pub use semantics::*;
pub use stages::*;
