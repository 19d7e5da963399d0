//! Values that are known while compiling and take no room at run time.

use std::fmt;
use std::sync::Arc;

use num_bigint::BigInt;

use super::{DType, Name, Type};

/// The embedder's name for one of its objects. Equal ids must mean the same object for as long as
/// any compiled module mentions them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId(pub u64);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    None,
    Ellipsis,
    /// A Python `int` that does not fit in 64 bits.
    BigInt(Arc<BigInt>),
    Str(Name),
    Bytes(Arc<[u8]>),
    /// A `np.dtype`.
    DType(DType),
    /// A module, function or class that the compiler provides, by its qualified name: `numpy`,
    /// `numpy.linalg.norm`, `numpy.float32`, `builtins.ValueError`, `kernbox.prange`.
    Library(Name),
    /// A function or kernel, which [`crate::Resolver::function`] describes.
    Function(ObjectId),
    /// A module or instance, of which a kernel can only read attributes. The name is for messages.
    Namespace(ObjectId, Name),
    Class(Arc<HostClass>),
    /// A type as a value, such as the item type of a list.
    Type(Arc<Type>),
    /// Only from the embedder: the type of what a plain container holds now, to which a kernel may add. Containers that
    /// may be one object have one number. As the type of an attribute, it says that this must be live.
    Open(u32, Arc<Type>),
    /// A type that the compiler is still inferring. It never reaches the embedder.
    TypeVariable(u32),
    /// A function defined inside a kernel. It never reaches the embedder.
    Closure(u32),
}

/// A class of the user's program. Its methods, properties and members are found through
/// [`crate::Resolver::attribute`].
#[derive(Clone, Debug)]
pub struct HostClass {
    pub id: ObjectId,
    pub name: Name,
    pub kind: HostClassKind,
    /// Every base class, as `Constant::Class` or `Constant::Library`.
    pub ancestors: Vec<Constant>,
    /// What the generated constructor of a named tuple or dataclass takes. One that is no field is an `InitVar`.
    pub parameters: Vec<Name>,
    /// Attributes whose meaning the class has changed in a way that kernels cannot follow. `__new__` stands for
    /// making an instance.
    pub refused: Vec<Name>,
    /// All that instances find on it and on those of its bases that are not the library's.
    pub attributes: Vec<Name>,
    /// Those of them that its own body defines.
    pub defined: Vec<Name>,
    /// All the attributes that an instance can have, if it has no `__dict__`.
    pub slots: Option<Vec<Name>>,
    pub is_frozen: bool,
    /// Whether it is a dataclass whose instances are equal if their fields are.
    pub equals_by_fields: bool,
    /// The special methods that the user has written.
    pub special_methods: Vec<Name>,
    /// Whether it may count classes as its own that do not derive from it.
    pub is_abstract: bool,
}

/// Two descriptions of one class may have been made at different times.
impl PartialEq for HostClass {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for HostClass {}

impl std::hash::Hash for HostClass {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum HostClassKind {
    NamedTuple {
        fields: Vec<Name>,
    },
    Dataclass {
        fields: Vec<Name>,
    },
    /// A member is an object with the one field `value`. It `is_value` too, as in an `IntEnum`.
    Enum {
        members: Vec<Name>,
        is_value: bool,
        /// It is an `IntFlag` of which any natural number is a member.
        is_flag: bool,
    },
    /// A `jitclass`. It has the attribute `_field_types`: the tuple of the types that are declared for `fields`.
    Mutable {
        fields: Vec<Name>,
    },
    Exception,
    /// Any other class.
    Plain,
}

impl Constant {
    pub(crate) fn as_closure(&self) -> Option<u32> {
        if let Self::Closure(number) = self { Some(*number) } else { None }
    }
}

impl HostClassKind {
    /// Among [`HostClass::refused`], it says that the class itself has a truth, an equality or instances of its own.
    pub const METACLASS: &str = "metaclass";
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("None"),
            Self::Ellipsis => f.write_str("ellipsis"),
            Self::BigInt(_) => f.write_str("int beyond 64 bits"),
            Self::Str(_) => f.write_str("str"),
            Self::Bytes(_) => f.write_str("bytes"),
            Self::DType(dtype) => write!(f, "dtype({dtype})"),
            Self::Library(name) => f.write_str(name.strip_prefix("builtins.").unwrap_or(name)),
            Self::Function(_) | Self::Closure(_) => f.write_str("function"),
            Self::Namespace(_, name) => f.write_str(name),
            Self::Class(class) => write!(f, "type[{}]", class.name),
            Self::Type(ty) | Self::Open(_, ty) => write!(f, "type[{ty}]"),
            Self::TypeVariable(_) => f.write_str("type"),
        }
    }
}
