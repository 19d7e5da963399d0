//! The values of a text's top level to and from Python's objects.

use std::sync::Arc;

use kernbox_compiler::Signature;
use kernbox_compiler::outline::{Compound, MAX_PARTS, Unavailable, Value};
use kernbox_compiler::types::{Constant, Type};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyDict, PyFrozenSet, PyList, PySet, PyTuple};
use rustc_hash::FxHashMap;

use super::description_of;
use crate::errors::{attempted, runtime_fault};
use crate::package::imported;
use crate::values::{
    Category, Objects, Text, category_of, constant_of, constant_to_object, descriptor_of, is_big_int, is_mutable,
    number_object, number_of, type_objects,
};

pub struct Constants<'py> {
    py: Python<'py>,
    /// The objects that constants know by id.
    pub kept: Objects,
    /// By the address of its items, which are kept so that it stays theirs.
    compounds: FxHashMap<usize, (Arc<[Value]>, Bound<'py, PyAny>)>,
}

impl<'py> Constants<'py> {
    pub fn new(py: Python<'py>) -> Self {
        Self { py, kept: Objects::default(), compounds: FxHashMap::default() }
    }

    pub fn object(&mut self, value: &Value) -> PyResult<Bound<'py, PyAny>> {
        let py = self.py;
        match value {
            Value::Number(scalar, words) => number_object(py, *scalar, *words),
            Value::Constant(Constant::Namespace(_, name)) => imported!(py, "types", "ModuleType")?.call1((&**name,)),
            Value::Constant(constant) => constant_to_object(py, constant, &self.kept),
            Value::Type(ty) => type_object(py, ty),
            Value::Compound(_, items) if let Some((_, known)) = self.compounds.get(&items.as_ptr().addr()) => {
                Ok(known.clone())
            }
            Value::Compound(kind, items) => {
                let objects = items.iter().map(|item| self.object(item)).collect::<PyResult<Vec<_>>>()?;
                let object = match kind {
                    Compound::List => PyList::new(py, objects)?.into_any(),
                    Compound::Set => PySet::new(py, objects)?.into_any(),
                    Compound::Dict => PyDict::from_sequence(PyList::new(py, objects.chunks(2))?.as_any())?.into_any(),
                    Compound::Tuple | Compound::Held { .. } => PyTuple::new(py, objects)?.into_any(),
                };
                self.compounds.insert(items.as_ptr().addr(), (items.clone(), object.clone()));
                Ok(object)
            }
            _ => {
                let Unavailable { name, reason, hint } =
                    value.unavailable().ok_or_else(|| runtime_fault(py, "a constant is of no known kind"))?;
                imported!(py, "kernbox._unavailable", "Unavailable")?.call1((name, reason, hint))
            }
        }
    }

    /// Of a result with too many parts, it has just enough for the reader to refuse it.
    pub fn value(&mut self, result: &Bound<'py, PyAny>) -> PyResult<Value> {
        self.value_within(result, &mut { MAX_PARTS })
    }

    /// The compiler bounds the depth of a result.
    fn value_within(&mut self, object: &Bound<'py, PyAny>, parts: &mut usize) -> PyResult<Value> {
        let category = category_of(object)?;
        let is_big_int = is_big_int(object, &category);
        if !is_big_int && let Some((scalar, words)) = number_of(object, &category)? {
            return Ok(Value::Number(scalar, words));
        }
        if description_of(&object.get_type()).is_some() && !object.is_instance_of::<PyTuple>() {
            let items = Arc::<[Value]>::from(Vec::new());
            self.compounds.insert(items.as_ptr().addr(), (items.clone(), object.clone()));
            let bytes = imported!(self.py, "kernbox.sandbox._classes", "weight_of")?.call1((object,))?.extract()?;
            return Ok(Value::Compound(Compound::Held { bytes }, items));
        }
        if (is_big_int || matches!(category, Category::Constant) || !is_mutable(object))
            && let Some(constant) = attempted(self.py, constant_of(object))?
        {
            return Ok(if let Constant::Type(ty) = constant {
                Value::Type((*ty).clone())
            } else {
                Value::Constant(constant)
            });
        }
        let all = || object.try_iter()?.take(*parts).collect::<PyResult<Vec<_>>>();
        let (kind, inner) = match () {
            () if let Ok(dict) = object.cast::<PyDict>() => {
                (Compound::Dict, dict.iter().flat_map(<[_; 2]>::from).collect())
            }
            () if object.is_exact_instance_of::<PyTuple>() => (Compound::Tuple, all()?),
            () if object.is_instance_of::<PyList>() => (Compound::List, all()?),
            () if object.is_instance_of::<PySet>() => (Compound::Set, all()?),
            () if object.is_instance_of::<PyTuple>() || object.is_instance_of::<PyFrozenSet>() => {
                (Compound::Held { bytes: 0 }, all()?)
            }
            () => (Compound::Held { bytes: bytes_of(object)? as u64 }, Vec::new()),
        };
        let inner = &inner[..inner.len().min(*parts)];
        *parts -= inner.len();
        let items: Arc<[Value]> = inner.iter().map(|item| self.value_within(item, parts)).collect::<PyResult<_>>()?;
        self.compounds.insert(items.as_ptr().addr(), (items.clone(), object.clone()));
        Ok(Value::Compound(kind, items))
    }
}

fn bytes_of(object: &Bound<PyAny>) -> PyResult<usize> {
    match object.cast::<PyUntypedArray>() {
        Ok(array) => Ok(array.len() * array.dtype().itemsize()),
        Err(_) if Text::of(object).is_some() || object.is_instance_of::<PyByteArray>() => object.len(),
        Err(_) => Ok(0),
    }
}

/// Of a type as [`Value::Type`] has it.
fn type_object<'py>(py: Python<'py>, ty: &Type) -> PyResult<Bound<'py, PyAny>> {
    match ty {
        Type::Constant(Constant::DType(dtype)) => {
            imported!(py, "kernbox.types", "Scalar")?.call1((descriptor_of(py, dtype)?,))
        }
        Type::Tuple(items) => imported!(py, "kernbox.types", "Tuple")?.call1((type_objects(py, items)?,)),
        _ => type_objects::from_type(py, ty),
    }
}

fn type_objects<'py>(py: Python<'py>, types: &[Type]) -> PyResult<Vec<Bound<'py, PyAny>>> {
    types.iter().map(|ty| type_object(py, ty)).collect()
}

pub fn signature_object<'py>(py: Python<'py>, signature: &Signature) -> PyResult<Bound<'py, PyAny>> {
    let result = signature.result.as_ref().map(|ty| type_object(py, ty)).transpose()?;
    imported!(py, "kernbox.types", "Signature")?.call1((result, type_objects(py, &signature.arguments)?))
}
