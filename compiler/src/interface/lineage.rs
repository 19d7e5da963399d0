//! How the arrays of a result come from those that were lent. NumPy's result then has a subclass of theirs, or not.

use crate::types::Name;

/// One of the user's operations on arrays.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// The name of a function of the library, or one of the constants here.
    pub operation: Name,
    /// Whether the array was its first operand.
    pub is_first: bool,
    /// Whether the kernel has a scalar for its result, where a subclass may give an array with no axes.
    pub gives_scalar: bool,
}

impl Step {
    /// An index that gives a view.
    pub const SLICE: &str = "slice";
    /// An index that gives a copy.
    pub const SELECTION: &str = "selection";
    /// An operator or a ufunc.
    pub const UFUNC: &str = "ufunc";
    /// Any steps at all.
    pub const UNKNOWN: &str = "unknown";
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Descent {
    /// A position among the lent arrays, or `None` for any of them.
    pub source: Option<usize>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Default)]
pub struct Lineages {
    /// How many arrays the types of the arguments and inputs show. If more are lent, positions mean nothing.
    pub lent_count: usize,
    /// All the descents of an array of the result. From [`crate::abi::LINEAGE_SHIFT`] up, an array's last word counts
    /// these entries from 1, or has 0 if its lineage is lost.
    pub results: Vec<Vec<Descent>>,
    /// Those of every array that the kernel computes or copies. One whose lineage is lost may have any of them.
    pub made: Vec<Descent>,
    /// The scalars of the result that come from whole arrays, each with its position in the tuples around it.
    pub scalars: Vec<(Vec<usize>, Vec<Descent>)>,
    /// The descents of the other such scalars. Any scalar of NumPy's that the embedder gets may have one of them.
    pub lost_scalars: Vec<Descent>,
}
