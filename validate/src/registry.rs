//! The one list of rules, from which `explain`, SARIF, the rule pages and the test of the examples all come.

use spvdx_model::diagnostic::Rule;

/// Declares a file's rules, and `RULES`, the list of them.
///
/// ```text
/// rules! {
///     /// A one-line summary.
///     ///
///     /// A few sentences: what is required, why, and what usually causes it.
///     DECORATION_DUPLICATE = "decoration-duplicate" {
///         level: Strict,                      // optional: Error (the default), Fatal, Strict or Warning
///         section: "SPIR-V 2.16.1",
///         references: ["VUID-…"],             // optional; or `references_from: function`
///         example: "
///             OpDecorate …
///         ",
///     }
/// }
/// ```
macro_rules! rules {
    ($($(#[doc = $line:literal])+ $name:ident = $id:literal {
        $(level: $level:ident,)?
        section: $section:literal,
        $(references: [$($reference:expr),* $(,)?],)?
        $(references_from: $table:expr,)?
        example: $example:expr $(,)?
    })+) => {
        $(pub static $name: spvdx_model::diagnostic::Rule = spvdx_model::diagnostic::Rule {
            id: $id,
            level: rules!(@level $($level)?),
            documentation: concat!($($line, "\n"),+),
            section: $section,
            references: rules!(@references $([$($reference),*])? $(($table))?),
            example: $example,
        };)+
        pub static RULES: &[&spvdx_model::diagnostic::Rule] = &[$(&$name),+];
    };
    (@level) => { spvdx_model::diagnostic::Level::Error };
    (@level $level:ident) => { spvdx_model::diagnostic::Level::$level };
    (@references) => { spvdx_model::diagnostic::References::Listed(&[]) };
    (@references [$($reference:expr),*]) => { spvdx_model::diagnostic::References::Listed(&[$($reference),*]) };
    (@references ($table:expr)) => { spvdx_model::diagnostic::References::FromTable($table) };
}

/// Text that breaks a rule, ready for the assembler.
#[derive(Clone, Debug)]
pub struct Example {
    /// The flags of `spvdx validate` under which it fails.
    pub flags: Vec<String>,
    pub text: String,
}

/// The rules of one page of the manual.
pub struct Group {
    /// The page's file name, without its ending.
    pub name: &'static str,
    pub title: &'static str,
    pub rules: Vec<&'static Rule>,
    /// Completes a rule's example. There is none where the example is a description instead.
    pub example: fn(&Rule) -> Option<Example>,
}

pub fn groups() -> Vec<Group> {
    let mut groups = vec![crate::common::group()];
    groups.extend(crate::spirv::groups());
    groups.extend(crate::dxil::groups());
    groups.push(crate::llvm::group());
    groups
}

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    groups().into_iter().flat_map(|group| group.rules)
}
