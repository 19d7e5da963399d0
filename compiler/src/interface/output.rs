//! What a compilation produces.

use super::{Diagnostic, InputId, Location};
use crate::types::{Constant, DType, Name, ObjectId, Type};

/// A Wasm module and all that is needed to call it and to explain it. See [`crate::abi`].
#[derive(Clone, Debug, Default)]
pub struct Compiled {
    pub wasm: Vec<u8>,
    /// The hidden inputs, in the order in which their words follow the arguments'.
    pub inputs: Vec<(InputId, Type)>,
    pub result: Type,
    /// The types as which it takes the outermost containers and instances in its arguments and then in its inputs.
    pub objects: Vec<Type>,
    pub records: Vec<RecordLayout>,
    /// For each plain class whose instances it makes, the order in which they get their attributes.
    pub attribute_orders: Vec<(crate::types::ObjectId, Vec<crate::types::Name>)>,
    pub sharing: Sharing,
    /// Present if the result is a generator.
    pub generator: Option<Generator>,
    /// One entry for each memory slot.
    pub memories: Vec<Memory>,
    /// The bytes of [`crate::abi::CONSTANTS_BUFFER`].
    pub constants: Vec<u8>,
    pub errors: Vec<ErrorSite>,
    pub routines: Vec<Routine>,
    pub assumptions: Assumptions,
    pub short_lengths: super::ShortLengths,
    pub lineages: super::Lineages,
    /// Whether calls can nest up to [`crate::abi::RECURSION_LIMIT`], which needs a large stack.
    pub recursive: bool,
    /// Code that compiles but probably does not do what its author meant.
    pub warnings: Vec<Diagnostic>,
    pub remarks: Vec<Remark>,
    /// The types of the parameters and assigned variables of the user's functions.
    pub types: Vec<TypedSpan>,
    /// Rising byte offsets into `wasm`, each with the user's line that the code from there on comes from.
    pub source_map: Vec<(u32, Option<u32>)>,
    /// The same for the files of those lines.
    pub source_files: Vec<(u32, Name)>,
    /// For each function that the module defines, whether it is one of the library's, which several lines may call.
    pub is_library: Vec<bool>,
    /// The IR after each pass. This and the fields below are empty unless [`crate::Settings::keep_stages`] is on.
    pub stages: Vec<Stage>,
    /// The control flow of the last stage.
    pub graph: Vec<GraphBlock>,
    /// One entry for each type that each of the user's expressions takes.
    pub expression_types: Vec<TypedExpression>,
}

impl Compiled {
    /// The user's line from which the code at an offset of `wasm` comes.
    pub fn line_at(&self, offset: u32) -> Option<u32> {
        self.source_map[..self.source_map.partition_point(|&(start, _)| start <= offset)].last()?.1
    }

    pub fn file_at(&self, offset: u32) -> Option<&Name> {
        Some(&self.source_files[..self.source_files.partition_point(|&(start, _)| start <= offset)].last()?.1)
    }
}

/// The live attributes of the instances of a class, in order. Each is a word that is 0 until it has been assigned, and
/// then the words of its value. Where two of the former differ, the lesser is that of the attribute that came first.
#[derive(Clone, Debug)]
pub struct RecordLayout {
    pub class: ObjectId,
    pub fields: Vec<(Name, Type)>,
    /// The attributes that the kernel was not given. It does not read those that are live.
    pub withheld: Vec<Name>,
}

impl RecordLayout {
    pub fn field_size(ty: &Type) -> usize {
        8 * (1 + ty.word_count())
    }

    /// Whether a field of a `jitclass` that is declared so is 0 or None until it is assigned.
    pub fn starts_assigned(ty: &Type) -> bool {
        matches!(ty, Type::Scalar(_)) || ty.may_be_none()
    }
}

/// How the embedder goes on with a generator.
#[derive(Clone, Debug)]
pub struct Generator {
    /// What [`crate::abi::RESUME`] gives: `(item,)`, or at the end None or `(result, None)`.
    pub step: Type,
    /// The positions of the buffers among the words of that, each of which carries a reference.
    pub buffers: Vec<usize>,
    /// Whether some `yield` is in a `try` that has handlers.
    pub catches: bool,
    /// Whether closing it may run any of its code.
    pub cleans_up: bool,
}

/// What a call has to do with objects that others can reach.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sharing {
    /// Whether it has any that can change. It then calls [`crate::abi::Import::Pause`] now and then.
    pub is_shared: bool,
    /// Whether it may change one.
    pub changes_objects: bool,
    /// Whether an instance of a `jitclass` may leave it.
    pub hands_out_kept: bool,
}

/// What the code relies on and types do not tell. The embedder must refuse a call that breaks one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Assumptions {
    /// No number, tuple or array that it gets is of a subclass. It has asked about the class of one.
    pub has_no_subclass: bool,
    /// No Python number is, since only the plain ones adapt to NumPy's narrower types.
    pub has_no_number_subclass: bool,
    /// No two arrays that it gets are different objects with the same elements.
    pub has_no_twin_arrays: bool,
}

/// Who points a memory slot at a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// The runtime, before the call, at the buffer whose handle is this word of the parameters.
    Parameter(usize),
    /// The runtime, at [`crate::abi::CONSTANTS_BUFFER`].
    Constants,
    /// The runtime, at all the records.
    Records,
    /// The module, through [`crate::abi::Import::Bind`].
    Dynamic,
    /// The runtime, whenever it points this earlier slot at one.
    Follower(usize),
}

/// A place where a kernel can raise an exception.
#[derive(Clone, Debug)]
pub struct ErrorSite {
    /// `Constant::Library`, such as `builtins.IndexError`, or `Constant::Class`.
    pub class: Constant,
    /// The types of the values that the module passes when it fails here.
    pub details: Vec<Type>,
    /// A `str.format` template that makes the exception's one argument from the details. Without
    /// it the details are the exception's arguments.
    pub template: Option<String>,
    /// The user's frames, outermost first.
    pub trace: Vec<Location>,
    /// The words of its details follow the exception's own, and then come those of the context.
    pub cause: Cause<Self>,
    /// The exception that was being handled.
    pub context: Option<Box<Self>>,
}

impl ErrorSite {
    pub fn new(class: Constant, details: Vec<Type>) -> Self {
        Self { class, details, template: None, trace: Vec::new(), cause: Cause::Unstated, context: None }
    }

    /// The words that the module passes, for the whole chain.
    pub fn word_count(&self) -> usize {
        let linked = self.cause.other().into_iter().chain(self.context.as_deref());
        self.details.iter().map(Type::word_count).chain(linked.map(Self::word_count)).sum()
    }
}

/// What `from` has said of an exception.
#[derive(Clone, Debug)]
pub enum Cause<T> {
    Unstated,
    /// `from None`
    Hidden,
    Context,
    Other(Box<T>),
    /// The one that has this as its context, so many links away.
    Outer(usize),
    /// It is a bare `raise`, and stands for the exception that the kernel's caller is handling, if any.
    Caller,
}

impl<T> Cause<T> {
    pub fn other(&self) -> Option<&T> {
        if let Self::Other(cause) = self { Some(cause) } else { None }
    }

    pub(crate) fn map<U>(&self, convert: impl FnOnce(&T) -> U) -> Cause<U> {
        match self {
            Self::Unstated => Cause::Unstated,
            Self::Hidden => Cause::Hidden,
            Self::Context => Cause::Context,
            Self::Other(cause) => Cause::Other(convert(cause).into()),
            Self::Outer(distance) => Cause::Outer(*distance),
            Self::Caller => Cause::Caller,
        }
    }
}

/// A use of a host routine, such as a matrix product or printing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Routine {
    pub id: super::RoutineId,
    pub arguments: Vec<Type>,
    pub result: Type,
    /// The user's frames, outermost first, for an exception that the routine raises.
    pub trace: Vec<Location>,
}

/// What was done with a loop, or why it was not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub location: Location,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypedSpan {
    pub location: Location,
    pub name: Name,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Stage {
    pub pass: &'static str,
    pub text: String,
    /// For each line of the text, the user's line that it comes from.
    pub source_lines: Vec<Option<u32>>,
}

/// A stretch of the IR that runs from top to bottom, unless it raises.
#[derive(Clone, Debug, Default)]
pub struct GraphBlock {
    /// Lines of the last stage's text, from 0.
    pub lines: Vec<usize>,
    /// The blocks that can come next, each with a word for when, or none.
    pub edges: Vec<(usize, &'static str)>,
}

/// Positions are a line and a column in characters, both from 1. The end is just past the expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TypedExpression {
    pub start: (u32, u32),
    pub end: (u32, u32),
    pub ty: Type,
}

/// What type inference alone finds out.
#[derive(Clone, Debug)]
pub struct Inference {
    pub result: Type,
    /// For each argument that is an array, the dtype that holds all that the kernel stores in it.
    pub stored: Vec<Option<DType>>,
}
