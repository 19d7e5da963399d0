//! Values that are known while compiling, and the objects that stand behind their ids.

use std::sync::Arc;

use kernbox_compiler::Compiled;
use kernbox_compiler::types::{Constant, Name, ObjectId};
use numpy::PyArrayDescr;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyEllipsis, PyInt, PyString, PyType};
use pyo3::{IntoPyObjectExt, PyTraverseError, PyVisit};
use rustc_hash::FxHashMap;

use super::classes::host_class;
use super::{Field, Fields, descriptor_of, dtype_of, type_objects};
use crate::dispatch::Dispatcher;
use crate::errors::{refusal, runtime_fault};
use crate::package::imported;

/// An object's id is its address, so whatever mentions an id must keep the object in its [`Objects`].
pub fn id_of<T>(object: &Bound<T>) -> ObjectId {
    ObjectId(object.as_ptr().addr() as u64)
}

/// A class that a type object has named. It may reach a kernel by that type alone, so it is kept for good.
pub fn declared_class(py: Python<'_>, id: ObjectId) -> PyResult<Bound<'_, PyAny>> {
    imported!(py, "kernbox.types", "DECLARED_CLASSES")?.get_item(id.0)
}

#[derive(Default)]
pub struct Objects(FxHashMap<ObjectId, Py<PyAny>>, FxHashMap<ObjectId, Fields>, FxHashMap<ObjectId, Vec<Name>>);

impl Objects {
    /// Learns where compiled code keeps the live attributes of each class, and in which order it assigns them all.
    pub fn lay_out(&mut self, py: Python, compiled: &Compiled) {
        let records = compiled.records.iter();
        self.1 = records.map(|it| (it.class, Field::all(py, &it.fields, &it.withheld, false))).collect();
        self.2 = compiled.attribute_orders.iter().cloned().collect();
    }

    pub fn attribute_order(&self, class: ObjectId) -> &[Name] {
        self.2.get(&class).map_or(&[], |order| order)
    }

    pub fn record(&self, class: ObjectId) -> Option<&Fields> {
        self.1.get(&class)
    }

    /// A global instance that has been compiled in.
    pub fn instance<'py>(&self, py: Python<'py>, id: ObjectId) -> Option<Bound<'py, PyAny>> {
        self.0.get(&id).map(|object| object.bind(py).clone())
    }

    /// A class brings its ancestors, which its description mentions.
    pub fn keep(&mut self, object: &Bound<PyAny>) {
        let ancestors = object.cast::<PyType>().into_iter().flat_map(|class| class.mro());
        for object in ancestors.chain([object.clone()]) {
            self.0.insert(id_of(&object), object.unbind());
        }
    }

    pub fn get<'py>(&self, py: Python<'py>, id: ObjectId) -> PyResult<Bound<'py, PyAny>> {
        match self.0.get(&id) {
            Some(object) => Ok(object.bind(py).clone()),
            None => declared_class(py, id).map_err(|_| runtime_fault(py, "an object is unknown")),
        }
    }

    pub fn all<'py>(&self, py: Python<'py>) -> Vec<Bound<'py, PyAny>> {
        self.0.values().map(|object| object.bind(py).clone()).collect()
    }

    pub fn traverse(&self, visit: &PyVisit) -> Result<(), PyTraverseError> {
        self.0.values().try_for_each(|object| visit.call(object))
    }
}

/// The value as a constant. Whatever is nothing more particular is a namespace.
pub fn constant_of(value: &Bound<PyAny>) -> PyResult<Constant> {
    let py = value.py();
    if value.is_none() {
        return Ok(Constant::None);
    } else if value.is_instance_of::<Dispatcher>() {
        return Ok(Constant::Function(id_of(value)));
    } else if value.is_instance_of::<PyEllipsis>() {
        return Ok(Constant::Ellipsis);
    } else if let Ok(descriptor) = value.cast::<PyArrayDescr>() {
        return Ok(Constant::DType(dtype_of(descriptor)?));
    } else if let Ok(text) = value.cast::<PyString>() {
        let hint = "pass it as an argument";
        let text = text.to_str().map_err(|_| refusal(py, "text with a surrogate cannot be a constant", hint))?;
        return Ok(Constant::Str(text.into()));
    } else if let Ok(bytes) = value.cast::<PyBytes>() {
        return Ok(Constant::Bytes(bytes.as_bytes().into()));
    } else if value.is_instance_of::<PyInt>() {
        let digits = py.get_type::<PyInt>().call_method1("__repr__", (value,))?;
        return Ok(Constant::BigInt(Arc::new(digits.extract::<&str>()?.parse().map_err(|e| runtime_fault(py, e))?)));
    }
    let described = imported!(py, "kernbox._resolve.objects", "describe_constant")?.call1((value,))?;
    let (kind, name): (Bound<PyString>, Bound<PyString>) = described.extract()?;
    Ok(match kind.to_str()? {
        "library" => Constant::Library(name.to_str()?.into()),
        "function" => Constant::Function(id_of(value)),
        "class" => Constant::Class(host_class(value.cast()?)?),
        "dtype" => Constant::DType(dtype_of(&PyArrayDescr::new(py, value.getattr("dtype")?)?)?),
        "type" => Constant::Type(Arc::new(type_objects::to_type(value)?)),
        _ => Constant::Namespace(id_of(value), name.to_str()?.into()),
    })
}

pub fn library_member<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    imported!(py, "kernbox._resolve.objects", "library_member")?.call1((name,))
}

pub fn to_object<'py>(py: Python<'py>, constant: &Constant, objects: &Objects) -> PyResult<Bound<'py, PyAny>> {
    match constant {
        Constant::None => Ok(py.None().into_bound(py)),
        Constant::Ellipsis => Ok(py.Ellipsis().into_bound(py)),
        Constant::BigInt(value) => py.get_type::<PyInt>().call1((value.to_str_radix(16), 16)),
        Constant::Str(text) => text.into_bound_py_any(py),
        Constant::Bytes(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
        Constant::DType(dtype) => Ok(descriptor_of(py, dtype)?.into_any()),
        Constant::Library(name) => library_member(py, name),
        Constant::Function(id) | Constant::Namespace(id, _) => objects.get(py, *id),
        Constant::Class(class) => objects.get(py, class.id),
        Constant::Type(ty) => type_objects::from_type(py, ty),
        _ => Err(runtime_fault(py, format_args!("a {constant} that only the compiler knows was returned"))),
    }
}
