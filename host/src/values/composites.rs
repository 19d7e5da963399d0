//! Objects of the kernel library that `kernbox._values.composites` takes apart and puts together, such as dates.

use std::sync::Arc;

use kernbox_compiler::types::{Class, ObjectType, Type};
use numpy::{PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};

use super::{Decoder, Encoder, constant_of};
use crate::ffi::arrays::Array;
use crate::package::imported;

/// Whether its elements are references, so that its memory cannot be lent.
#[inline]
pub fn is_of_objects(array: &Array) -> bool {
    matches!(array.dtype().kind(), b'O' | b'T')
}

/// Appends the words of such a value and returns its type; `None` for any other value.
pub fn encode<'py>(encoder: &mut Encoder<'py>, value: &Bound<'py, PyAny>) -> PyResult<Option<Type>> {
    let wanted = encoder.inference.passing.columns();
    let parts = imported!(value.py(), "kernbox._values.composites", "take_apart")?.call1((value, wanted))?;
    let Some((class, fields)) = parts.extract::<Option<(String, Bound<PyDict>)>>()? else { return Ok(None) };
    let fields = fields.iter().map(|(name, field)| {
        let ty = if field.is_instance_of::<PyString>() {
            Type::Constant(constant_of(&field)?)
        } else {
            encoder.push(&field)?
        };
        let name = name.extract::<&str>()?;
        Ok((
            if name.starts_with(['[', '.']) { format!("{}{name}", Type::COLUMN_PREFIX).into() } else { name.into() },
            ty,
        ))
    });
    let object = ObjectType { class: Class::Library(class.into()), fields: fields.collect::<PyResult<_>>()? };
    Ok(Some(Type::Object(Arc::new(object))))
}

/// `None` for an object of any other class.
pub fn decode<'py>(
    decoder: &mut Decoder<'_, 'py>,
    class: &str,
    ty: &ObjectType,
    mut words: &[u64],
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let py = decoder.py();
    let makers = imported!(py, "kernbox._values.composites", "MAKERS")?.cast::<PyDict>()?;
    let Some(make) = makers.get_item(class)? else { return Ok(None) };
    let lineages = decoder.lineages.take();
    let fields = decoder.values(ty.fields.iter().map(|(_, ty)| ty), &mut words);
    decoder.lineages = lineages;
    let fields = PyTuple::new(py, fields?)?;
    // An array may name one long string many times.
    if class == Type::STRINGS && decoder.buffers.is_resident() {
        let size = imported!(py, "kernbox._values.columns", "size_of_column")?.call1(&fields)?;
        decoder.allowance.charge_text(py, size.extract::<f64>()? as usize)?;
    }
    make.call1(fields).map(Some)
}
