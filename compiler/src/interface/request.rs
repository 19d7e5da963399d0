//! What to compile, and how.

use super::FloatErrors;
use crate::types::{Constant, Name, ObjectId, Type};

#[derive(Clone, Debug)]
pub struct Request {
    pub function: ObjectId,
    pub entry: Entry,
    /// The types of the values that the embedder will pass.
    pub arguments: Vec<Type>,
    /// The modes of `np.errstate` around the call.
    pub float_errors: FloatErrors,
    /// The minor number of the NumPy 2 to follow where its releases differ.
    pub numpy_release: u32,
    /// Likewise for Python 3.
    pub python_release: u32,
    pub settings: Settings,
}

/// How the module's entry point uses the function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    /// Calls it once, with one argument for each parameter in the order of the definition. A
    /// `*args` parameter takes a tuple. With a signature, arguments and result are cast to it.
    Call { signature: Option<Signature> },
    /// The inner loop of a ufunc. The arguments are the inputs and then `outputs` more, all arrays of
    /// rank 1 and of one length. An input that is the same for every element may be a scalar.
    Elementwise { outputs: usize },
    /// The inner loop of a gufunc. Each argument is an array whose first axis is the loop, and the
    /// function receives `argument[i]`; so an output without core dimensions has shape `(n, 1)`.
    Generalized,
}

/// Declared types. Array layouts are advisory: an array keeps the layout that it really has.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub arguments: Vec<Type>,
    pub result: Option<Type>,
}

impl Signature {
    /// Declares a parameter that takes any function. Each function has a type of its own, which it keeps.
    pub fn any_function() -> Type {
        Type::Constant(Constant::Library("kernbox.types.FunctionType".into()))
    }
}

/// Options that change what one function means.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// Floating-point sums and products in loops may be regrouped, and multiplications fused.
    pub fastmath: bool,
    /// `error_model="numpy"`: Python scalars give inf and nan instead of raising.
    pub numpy_errors: bool,
    pub overflow: Overflow,
    pub parallel: bool,
    pub dialect: Dialect,
    /// Declared types of local variables.
    pub locals: Vec<(Name, Type)>,
}

/// What becomes of a Python `int` that does not fit in 64 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Overflow {
    /// OverflowError ends the call. Python would not have raised, so no handler in the kernel is meant for it.
    #[default]
    Stop,
    /// The author has asked for the OverflowError, so the kernel can catch it.
    Raise,
    Wrap,
}

/// Whose rules decide promotion, division and math errors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Dialect {
    #[default]
    Python,
    Numba,
}

/// How a module reaches its buffers. See [`crate::abi`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum MemoryModel {
    /// Each slot is a memory that the runtime points at a buffer, wherever that lies.
    #[default]
    Borrowed,
    /// All buffers lie in one ordinary memory, and the runtime stops the module by its own means.
    Resident,
}

/// Switches of the compiler itself. None of them may change a kernel's result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Settings {
    /// Optimisations to leave out, by their names in [`crate::optional_passes`].
    pub disabled_passes: Vec<String>,
    pub memory_model: MemoryModel,
    /// The module may run without the runtime, so it calls no host routine merely for speed.
    pub portable: bool,
    /// The embedder's promise for every call of the module, as [`crate::ShortLengths::choose`] has given it.
    pub known_lengths: Vec<super::KnownLength>,
    /// Check the IR after every pass.
    pub verify: bool,
    /// Keep the text of the IR after every pass.
    pub keep_stages: bool,
}
