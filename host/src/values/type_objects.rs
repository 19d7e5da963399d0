//! The objects of `kernbox.types` to and from [`Type`].

use std::sync::Arc;

use kernbox_compiler::Signature;
use kernbox_compiler::types::{ArrayType, Class, Constant, DType, HostClassKind, Layout, ObjectType, Scalar, Type};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::classes::host_class;
use super::constants::declared_class;
use super::elements::element_dtype;
use super::library_objects::{Container, Text, item_types};
use super::{descriptor_of, dtype_of};
use crate::errors::refusal;
use crate::package::imported;

const LAYOUTS: [(Layout, &str); 4] =
    [(Layout::C, "C"), (Layout::Fortran, "F"), (Layout::Rows, "R"), (Layout::Any, "A")];

const CONTAINERS: [(Container, &str); 3] =
    [(Container::List, "ListType"), (Container::Dict, "DictType"), (Container::Set, "Set")];

pub fn from_type<'py>(py: Python<'py>, ty: &Type) -> PyResult<Bound<'py, PyAny>> {
    let scalar = |dtype: &DType, python: bool| {
        imported!(py, "kernbox.types", "Scalar")?.call1((descriptor_of(py, dtype)?, python))
    };
    match ty {
        Type::Constant(Constant::None) => imported!(py, "kernbox.types", "none").cloned(),
        Type::Scalar(Scalar { number, python }) => scalar(&DType::Number(*number), *python),
        Type::Array(array) => {
            let layout = LAYOUTS.iter().find(|(layout, _)| *layout == array.layout).map(|(_, letter)| *letter);
            let arguments = (scalar(&array.dtype, false)?, array.rank, layout, !array.writable);
            imported!(py, "kernbox.types", "Array")?.call1(arguments)
        }
        Type::Tuple(items) => imported!(py, "kernbox.types", "Tuple")?.call1((from_types(py, items)?,)),
        Type::Union(_) if let Some(inner) = ty.as_optional() => {
            imported!(py, "kernbox.types", "Optional")?.call1((from_type(py, inner)?,))
        }
        Type::Object(object) if let Some(dtype) = element_dtype(object) => scalar(dtype, false),
        Type::Object(object)
            if let Class::Host(class) = &object.class
                && let Ok(class) = declared_class(py, class.id) =>
        {
            let attributes = object.fields.iter().filter(|(name, _)| !name.starts_with('.'));
            let fields = attributes.map(|(name, ty)| Ok((&**name, from_type(py, ty)?)));
            imported!(py, "kernbox.types", "Instance")?.call1((class, fields.collect::<PyResult<Vec<_>>>()?))
        }
        _ if ty == Text::Str.ty() => imported!(py, "kernbox.types", "unicode_type").cloned(),
        _ if ty == Text::Bytes.ty() => imported!(py, "kernbox.types", "bytes_type").cloned(),
        Type::Object(object)
            if let Class::Library(class) = &object.class
                && let Some((_, name)) = CONTAINERS.iter().find(|(container, _)| container.class() == &**class) =>
        {
            let items: Vec<_> = item_types(object).cloned().collect();
            py.import("kernbox.types")?.call_method1(*name, from_types(py, &items)?)
        }
        _ => imported!(py, "kernbox.types", "Opaque")?.call1((ty.to_string(),)),
    }
}

/// Whether no type object declares it.
pub fn is_opaque(py: Python, object: &ObjectType) -> bool {
    match &object.class {
        Class::Host(class) => class.has_plain_instances() || declared_class(py, class.id).is_err(),
        Class::Library(class) => {
            let is_container = CONTAINERS.iter().any(|(container, _)| container.is_class_of(object));
            !is_container && Text::named(class).is_none() && element_dtype(object).is_none()
        }
    }
}

pub fn from_types<'py>(py: Python<'py>, types: &[Type]) -> PyResult<Bound<'py, PyTuple>> {
    PyTuple::new(py, types.iter().map(|ty| from_type(py, ty)).collect::<PyResult<Vec<_>>>()?)
}

pub fn to_type(object: &Bound<PyAny>) -> PyResult<Type> {
    let element = |scalar: &Bound<PyAny>| dtype_of(scalar.getattr("dtype")?.cast()?);
    let undeclarable = || {
        refusal(
            object.py(),
            &format!("the type {object} cannot be declared"),
            "leave the types out, and they are inferred",
        )
    };
    Ok(match object.get_type().name()?.to_str()? {
        "NoneType" => Type::NONE,
        "FunctionType" => Signature::any_function(),
        "Scalar" => {
            let dtype = element(object)?;
            match dtype.number() {
                Some(number) => Type::Scalar(Scalar { number, python: object.getattr("python")?.extract()? }),
                None => Type::element(&dtype),
            }
        }
        "Array" | "CPointer" => {
            let (letter, rank) = (object.getattr("layout")?.extract::<String>()?, object.getattr("ndim")?.extract()?);
            let layout = LAYOUTS.iter().find(|(_, known)| *known == letter).ok_or_else(undeclarable)?.0;
            let writable = !object.getattr("readonly")?.extract::<bool>()?;
            Type::Array(ArrayType { dtype: element(&object.getattr("dtype")?)?, rank, layout, writable })
        }
        "Tuple" => Type::Tuple(to_types(&object.getattr("types")?)?.into()),
        "Instance" => {
            let class = host_class(object.call_method0("_declare")?.cast()?)?;
            if let HostClassKind::Mutable { .. } = class.kind {
                return Ok(Type::kept_instance(class));
            }
            let names = object.getattr("fields")?.extract::<Vec<String>>()?.into_iter().map(Into::into);
            let fields = names.zip(to_types(&object.getattr("types")?)?);
            match class.has_plain_instances() {
                true => Type::instance(class, fields.map(|(name, ty)| (name, Some(ty)))),
                false => Type::Object(Arc::new(ObjectType { class: Class::Host(class), fields: fields.collect() })),
            }
        }
        "DeferredType" => to_type(&object.call_method0("get")?)?,
        "Optional" => to_type(&object.getattr("type")?)?.optional(),
        "Text" => if object.getattr("unicode")?.is_truthy()? { Text::Str } else { Text::Bytes }.ty().clone(),
        name if let Some((container, _)) = CONTAINERS.iter().find(|(_, known)| *known == name) => {
            Type::container(container.class(), &to_types(&object.call_method0("_item_types")?)?)
        }
        _ => return Err(undeclarable()),
    })
}

pub fn to_types(objects: &Bound<PyAny>) -> PyResult<Vec<Type>> {
    objects.try_iter()?.map(|object| to_type(&object?)).collect()
}

pub fn to_signature(signature: &Bound<PyAny>) -> PyResult<Signature> {
    let result = Some(signature.getattr("return_type")?).filter(|result| !result.is_none());
    Ok(Signature {
        arguments: to_types(&signature.getattr("args")?)?,
        result: result.as_ref().map(to_type).transpose()?,
    })
}
