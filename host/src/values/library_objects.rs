//! Values whose class the kernel library implements, as they cross the boundary.
//!
//! A class that can be passed has an arm in [`encode`], and one that can be returned has an arm in
//! [`decode`]. Each must agree with the fields that the library gives to that class. One that is
//! an array's element, such as `np.bytes_`, can be a ufunc's result once `type_objects::from_type`
//! gives it as a `Scalar` of its dtype.

use kernbox_compiler::types::{ObjectType, Type};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyTuple};

use super::{Decoder, Encoder, library_member};
use crate::errors::refusal;
use crate::random;

/// Whether a captured value can change while it stays the same object, and so must be read on every call.
pub fn is_mutable(value: &Bound<PyAny>) -> bool {
    !value.is_instance_of::<PyString>() && !value.is_instance_of::<PyBytes>()
}

pub fn encode<'py>(encoder: &mut Encoder<'py>, value: &Bound<'py, PyAny>) -> PyResult<Type> {
    if random::is_generator(value)? {
        return random::encode(encoder, value);
    }
    let hint = match value.hasattr("__array__")? || value.hasattr("__len__")? {
        true => "convert it with `np.asarray(...)` first",
        false => "pass numbers, arrays, or tuples and dataclasses of them",
    };
    Err(refusal(value.py(), &format!("kernels cannot use a value of type {}", value.get_type().name()?), hint))
}

pub fn decode<'py>(
    decoder: &mut Decoder<'_, 'py>,
    class: &str,
    ty: &ObjectType,
    mut words: &[u64],
) -> PyResult<Bound<'py, PyAny>> {
    if class.starts_with("numpy.random.") {
        return random::decode(decoder, ty, words);
    } else if class.starts_with("numpy.linalg.") {
        // One of its named tuples.
        let fields = decoder.values(ty.fields.iter().map(|(_, ty)| ty), &mut words)?;
        return library_member(decoder.py(), class)?.call1(PyTuple::new(decoder.py(), fields)?);
    }
    let message = format!("a kernel cannot hand a {} back to Python", class.trim_start_matches("builtins."));
    Err(refusal(decoder.py(), &message, "return numbers, arrays or tuples of them"))
}
