//! NumPy's scalars that are not numbers or text: `datetime64`, `timedelta64` and `void`.
//!
//! A time is its count and its constant dtype. A record is a 0-d view of its element, so a store writes through.

use kernbox_compiler::types::{Class, Constant, DType, Number, ObjectType, Type};
use numpy::PyArrayDescr;
use pyo3::prelude::*;

use super::{Decoder, Encoder, descriptor_of, dtype_of, numbers};
use crate::once::intern;
use crate::package::imported;

const DATETIME: &str = "numpy.datetime64";
const TIMEDELTA: &str = "numpy.timedelta64";
const RECORD: &str = "numpy.void";

/// The dtype of a time or a record.
pub fn element_dtype(ty: &ObjectType) -> Option<&DType> {
    let Class::Library(class) = &ty.class else { return None };
    match (&**class, &ty.fields[..]) {
        (DATETIME | TIMEDELTA, [_, (_, Type::Constant(Constant::DType(dtype)))]) => Some(dtype),
        (RECORD, [(_, Type::Array(view))]) => Some(&view.dtype),
        _ => None,
    }
}

/// Appends the words of a time or a record and returns its type; `None` for any other value.
pub fn encode<'py>(encoder: &mut Encoder<'py>, value: &Bound<'py, PyAny>) -> PyResult<Option<Type>> {
    let py = value.py();
    if !value.is_instance(imported!(py, "numpy", "generic")?)? {
        return Ok(None);
    }
    let dtype = dtype_of(&value.getattr(intern!(py, "dtype"))?.cast_into::<PyArrayDescr>()?)?;
    Ok(match dtype {
        DType::DateTime(_) | DType::TimeDelta(_) => {
            let bytes = super::exact_bytes(value, dtype.size())?;
            encoder.frame.push(numbers::stored_words(Number::Int64, &bytes)[0]);
            Some(Type::element(&dtype))
        }
        // The array shares the record's memory, and is read-only if the record is.
        DType::Record(_) => Some(Type::library_object(
            RECORD,
            [("_view", encoder.push(&imported!(py, "numpy", "asarray")?.call1((value,))?)?)],
        )),
        _ => None,
    })
}

/// The time or record of this dtype whose first field has these words.
pub fn decode<'py>(
    decoder: &mut Decoder<'_, 'py>,
    dtype: &DType,
    field: &Type,
    mut words: &[u64],
) -> PyResult<Bound<'py, PyAny>> {
    let stored = decoder.value(field, &mut words)?;
    match dtype {
        DType::Record(_) => stored.get_item(()),
        _ => stored.call_method1(intern!(decoder.py(), "view"), (descriptor_of(decoder.py(), dtype)?,)),
    }
}
