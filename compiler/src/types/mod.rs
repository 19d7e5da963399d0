//! The types of Python values, as the compiler and its embedder both see them.
//!
//! A value of any type is a fixed sequence of 64-bit *words*. Arguments, results, exception
//! details and the items of containers all use that one encoding; [`Type`] documents it.

mod constant;
mod dtype;
mod instances;
mod number;
mod objects;
mod union;

use std::fmt;
use std::sync::Arc;

pub use constant::{Constant, HostClass, HostClassKind, ObjectId};
pub use dtype::{DType, Field, Record, TimeUnit};
pub use instances::{IDENTITY, RECORD};
pub(crate) use instances::{as_withheld, withheld};
pub use number::{Kind, Number, Scalar};
pub use union::Union;

pub type Name = Arc<str>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Type {
    /// The type with no values: the result of a kernel that always raises, or the item type of a
    /// list that stays empty. No words.
    #[default]
    Never,
    /// A value known while compiling, such as `None`, a dtype or a function. No words.
    Constant(Constant),
    /// One word, or two for a complex number (real part first). Integers are extended by their
    /// signedness and a bool is 0 or 1. A float64 is its bits; a float32 is its bits in the low
    /// half; a float16 travels as the float32 of the same value.
    Scalar(Scalar),
    /// Buffer handle, byte offset of the first element, the shape, the strides in bytes, and 1 if
    /// the array may be written.
    Array(ArrayType),
    /// The words of each item in turn.
    Tuple(Arc<[Type]>),
    /// The words of each field in turn.
    Object(Arc<ObjectType>),
    /// A tag, and then the words of the members, as [`Union`] lays them out.
    Union(Arc<Union>),
    /// The handle of a block of memory.
    Buffer,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ArrayType {
    pub dtype: DType,
    pub rank: usize,
    pub layout: Layout,
    /// For an argument, `false` means read-only. Elsewhere it means that the last word decides.
    pub writable: bool,
}

/// What is known of an array's strides while compiling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// C-contiguous. Contiguous arrays of rank 0 and 1 are always `C`, never `Fortran`.
    C,
    Fortran,
    /// The last axis is contiguous and the other strides are arbitrary.
    Rows,
    Any,
}

/// An immutable group of named fields. Mutable objects keep their state in a buffer field.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ObjectType {
    pub class: Class,
    pub fields: Vec<(Name, Type)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// A class of the kernel library, by the name that it implements, such as `builtins.list`.
    Library(Name),
    /// A class of the user's program.
    Host(Arc<HostClass>),
}

impl Type {
    pub const NONE: Self = Self::Constant(Constant::None);

    /// How many words encode a value of this type.
    pub fn word_count(&self) -> usize {
        match self {
            Self::Never | Self::Constant(_) => 0,
            Self::Scalar(scalar) => 1 + usize::from(scalar.number.kind() == Kind::Complex),
            Self::Array(array) => 3 + 2 * array.rank,
            Self::Tuple(items) => items.iter().map(Self::word_count).sum(),
            Self::Object(object) => object.fields.iter().map(|(_, ty)| ty.word_count()).sum(),
            Self::Union(union) => union.word_count(),
            Self::Buffer => 1,
        }
    }

    /// The type with each constant in it replaced, also within the types that constants stand for.
    pub(crate) fn map_constants(&self, replace: &mut dyn FnMut(&Constant) -> Constant) -> Self {
        match self {
            Self::Constant(Constant::Type(inner)) => {
                Self::Constant(Constant::Type(inner.map_constants(replace).into()))
            }
            Self::Constant(constant) => Self::Constant(replace(constant)),
            Self::Tuple(items) => Self::Tuple(items.iter().map(|item| item.map_constants(replace)).collect()),
            Self::Object(object) => {
                let fields = object.fields.iter().map(|(name, ty)| (name.clone(), ty.map_constants(replace))).collect();
                Self::Object(Arc::new(ObjectType { class: object.class.clone(), fields }))
            }
            Self::Union(_) => self.map_members(|member| member.map_constants(replace)),
            other => other.clone(),
        }
    }

    /// Whether a value that the embedder passes might hold a buffer that cannot be written.
    pub(crate) fn may_be_read_only(&self) -> bool {
        match self {
            Self::Array(array) => !array.writable,
            Self::Tuple(items) => items.iter().any(Self::may_be_read_only),
            Self::Object(object) => object.fields.iter().any(|(_, ty)| ty.may_be_read_only()),
            Self::Union(union) => union.members().iter().any(Self::may_be_read_only),
            Self::Buffer => true,
            Self::Never | Self::Constant(_) | Self::Scalar(_) => false,
        }
    }
}

impl ObjectType {
    pub(crate) fn is_flag(&self) -> bool {
        matches!(&self.class, Class::Host(class) if matches!(class.kind, HostClassKind::Enum { is_flag: true, .. }))
    }

    /// The dtype of a NumPy scalar that the library implements, such as a datetime or a record.
    fn dtype(&self) -> Option<&DType> {
        let is_numpy = matches!(&self.class, Class::Library(name) if name.starts_with("numpy."));
        self.fields.iter().filter(|_| is_numpy).find_map(|(_, ty)| match ty {
            Type::Constant(Constant::DType(dtype)) | Type::Array(ArrayType { dtype, rank: 0, .. }) => Some(dtype),
            _ => None,
        })
    }
}

impl Class {
    /// The name that Python shows for the class.
    pub fn name(&self) -> &str {
        match self {
            // By its last part it would pass for NumPy's.
            Self::Library(name) if **name == *"array.array" => name,
            Self::Library(name) => name.rsplit('.').next().unwrap_or(name),
            Self::Host(class) => &class.name,
        }
    }
}

impl fmt::Display for ArrayType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let contiguous_axis = match self.layout {
            Layout::C | Layout::Rows => self.rank.checked_sub(1),
            Layout::Fortran => Some(0),
            Layout::Any => None,
        };
        let axes: Vec<_> = (0..self.rank).map(|axis| if Some(axis) == contiguous_axis { "::1" } else { ":" }).collect();
        let axes = if axes.is_empty() { "()".to_owned() } else { axes.join(", ") };
        write!(f, "{}[{axes}]", self.dtype)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn listed<'a>(types: impl Iterator<Item = &'a Type>) -> String {
            types.map(Type::to_string).collect::<Vec<_>>().join(", ")
        }
        match self {
            Self::Never => f.write_str("Never"),
            Self::Constant(constant) => constant.fmt(f),
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Array(array) => array.fmt(f),
            Self::Tuple(items) => write!(f, "tuple[{}]", listed(items.iter())),
            Self::Object(object) if let Some(dtype) = object.dtype() => dtype.fmt(f),
            Self::Object(object) => {
                let parameters = listed(object.fields.iter().filter_map(|(_, ty)| match ty {
                    _ if object.instance_class().is_some() => None,
                    Self::Constant(Constant::Type(parameter) | Constant::Open(_, parameter)) => Some(&**parameter),
                    _ => None,
                }));
                f.write_str(object.class.name())?;
                if parameters.is_empty() { Ok(()) } else { write!(f, "[{parameters}]") }
            }
            Self::Union(union) => {
                let mut names: Vec<_> = union.members().iter().map(Self::to_string).collect();
                names.rotate_left(self.may_be_none().into());
                names.dedup();
                f.write_str(&names.join(" | "))
            }
            Self::Buffer => f.write_str("buffer"),
        }
    }
}
