//! The types of the library's objects that a signature can declare. Each must agree with the fields of its class.

use std::sync::Arc;

use super::{ArrayType, Class, Constant, DType, Layout, Number, ObjectType, Scalar, Type};

impl Type {
    /// The library's class for an `ndarray` of Python's strings.
    pub const STRINGS: &str = "kernbox.array of strings";
    /// What the fields of a table start with, so that no attribute has such a name.
    pub const COLUMN_PREFIX: &str = "column ";
    /// What `kernbox.callback` makes: a handle, which is an array, and the type of a tuple of its one result.
    pub const CALLBACK: &str = "kernbox.callback";

    pub fn library_object<const N: usize>(class: &str, fields: [(&str, Self); N]) -> Self {
        let fields = fields.into_iter().map(|(name, ty)| (name.into(), ty)).collect();
        Self::Object(Arc::new(ObjectType { class: Class::Library(class.into()), fields }))
    }

    /// `builtins.str` or `builtins.bytes`.
    pub fn text(class: &str) -> Self {
        let int = || Self::Scalar(Scalar::INT);
        Self::library_object(class, [("buffer", Self::Buffer), ("offset", int()), ("length", int()), ("tag", int())])
    }

    /// A list, dict, set or bytearray, given the type of its items, or those of its keys and values.
    pub fn container(class: &str, items: &[Self]) -> Self {
        Self::container_of(class, &items.iter().map(|ty| Constant::Type(ty.clone().into())).collect::<Vec<_>>())
    }

    /// The same, given what stands for those types.
    pub fn container_of(class: &str, items: &[Constant]) -> Self {
        let item = |index: usize| items.get(index).cloned().map_or(Self::NONE, Self::Constant);
        let buffer = ("buffer", Self::Buffer);
        match class {
            "builtins.bytearray" => Self::library_object(class, [buffer]),
            "builtins.list" | "collections.deque" => Self::library_object(class, [buffer, ("item_type", item(0))]),
            "collections.defaultdict" => Self::library_object(
                class,
                [buffer, ("key_type", item(0)), ("value_type", item(1)), ("default_factory", item(2))],
            ),
            _ => Self::library_object(class, [buffer, ("key_type", item(0)), ("value_type", item(1))]),
        }
    }

    /// The type of an element of a writable array.
    pub fn element(dtype: &DType) -> Self {
        let time = |class| {
            let (count, dtype) = (Scalar::numpy(Number::Int64), Constant::DType(dtype.clone()));
            Self::library_object(class, [("_count", Self::Scalar(count)), ("dtype", Self::Constant(dtype))])
        };
        match dtype {
            DType::Number(number) => Self::Scalar(Scalar::numpy(*number)),
            DType::DateTime(_) => time("numpy.datetime64"),
            DType::TimeDelta(_) => time("numpy.timedelta64"),
            DType::Bytes(_) => Self::text("builtins.bytes"),
            DType::Str(_) => Self::text("builtins.str"),
            DType::Record(_) => {
                let view = ArrayType { dtype: dtype.clone(), rank: 0, layout: Layout::C, writable: true };
                Self::library_object("numpy.void", [("_view", Self::Array(view))])
            }
            DType::Swapped(native) => Self::element(native),
        }
    }
}
