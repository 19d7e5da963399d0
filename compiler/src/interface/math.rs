//! The math functions that the runtime applies to a strip of values, with [`crate::abi::Import::Math`].

/// The elements in a strip, at most.
pub const STRIP: usize = 256;
/// The bytes from a strip's results to its first operands, and from those to its second.
pub const COLUMN: usize = 8 * STRIP;

/// Their names in `library/elementary`. Each has no branch but to a rare case.
pub const NAMES: [&str; 23] = [
    "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "power", "cbrt", "sin", "cos", "tan", "asin", "acos",
    "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "erf",
];

/// The number by which the runtime knows one. `math.erf` is never computed in float32.
pub fn number(name: &str, is_single: bool) -> Option<usize> {
    (name != "erf" || !is_single).then_some(())?;
    Some(2 * NAMES.iter().position(|&known| known == name)? + usize::from(is_single))
}
