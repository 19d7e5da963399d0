//! Python's and NumPy's numbers to and from words.

use half::f16;
use kernbox_compiler::types::{DType, Kind, Number, Scalar};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyComplex, PyFloat};

use super::{Category, exact_bytes};
use crate::ffi::scalars::{new_scalar, scalar_bytes};

/// The type and words of a value of this category, if it is a number.
#[inline]
pub fn number_of(value: &Bound<PyAny>, category: &Category) -> PyResult<Option<(Scalar, [u64; 2])>> {
    let &Category::Number(scalar) = category else { return Ok(None) };
    let words = match scalar.kind() {
        _ if !scalar.python => match scalar_bytes(value, scalar.number)? {
            Some(bytes) => stored_words(scalar.number, &bytes),
            // `np.longlong` is another class than `np.int64`.
            None => stored_words(scalar.number, &exact_bytes(value, DType::Number(scalar.number).size())?),
        },
        Kind::Bool => [value.is_truthy()?.into(), 0],
        Kind::Integer => [value.extract::<i64>().map_err(|_| too_large())? as u64, 0],
        Kind::Float => [value.extract::<f64>()?.to_bits(), 0],
        Kind::Complex => {
            let complex = value.cast::<PyComplex>()?;
            [complex.real().to_bits(), complex.imag().to_bits()]
        }
    };
    Ok(Some((scalar, words)))
}

/// Whether the value is a Python int that has more than 64 bits, and so exists only as a constant.
pub fn is_big_int(value: &Bound<PyAny>, category: &Category) -> bool {
    matches!(category, Category::Number(Scalar::INT)) && value.extract::<i64>().is_err()
}

/// The modules whose `nan` has the identity 2, 3 and 4 in a kernel.
pub const NAN_MODULES: [&str; 3] = ["numpy", "math", "cmath"];

pub fn is_nan(value: &Bound<PyAny>) -> bool {
    value.cast::<PyFloat>().is_ok_and(|number| number.value().is_nan())
}

/// The position of the module whose `nan` is this very object.
pub fn named_nan(value: &Bound<PyAny>) -> PyResult<Option<usize>> {
    for (position, module) in NAN_MODULES.into_iter().enumerate() {
        if is_nan(value) && value.py().import(module)?.getattr("nan")?.is(value) {
            return Ok(Some(position));
        }
    }
    Ok(None)
}

fn too_large() -> PyErr {
    PyOverflowError::new_err(
        "a Python int in a kernel has 64 bits, and this one does not fit; pass a np.uint64 or a float",
    )
}

/// The words of a number that lies at the start of `bytes` as it would in an array.
pub fn stored_words(number: Number, bytes: &[u8]) -> [u64; 2] {
    macro_rules! read {
        ($ty:ty, $offset:expr) => {
            <$ty>::from_ne_bytes(*bytes[$offset..].first_chunk().expect("the bytes hold a whole number"))
        };
    }
    match number {
        Number::Bool => [(bytes[0] != 0).into(), 0],
        Number::Int8 => [read!(i8, 0) as u64, 0],
        Number::UInt8 => [bytes[0].into(), 0],
        Number::Int16 => [read!(i16, 0) as u64, 0],
        Number::UInt16 => [read!(u16, 0).into(), 0],
        Number::Int32 => [read!(i32, 0) as u64, 0],
        Number::UInt32 | Number::Float32 => [read!(u32, 0).into(), 0],
        Number::Int64 | Number::UInt64 | Number::Float64 => [read!(u64, 0), 0],
        Number::Float16 => [read!(f16, 0).to_f32().to_bits().into(), 0],
        Number::Complex64 => [read!(u32, 0).into(), read!(u32, 4).into()],
        Number::Complex128 => [read!(u64, 0), read!(u64, 8)],
    }
}

#[inline]
pub fn to_object(py: Python<'_>, scalar: Scalar, [first, second]: [u64; 2]) -> PyResult<Bound<'_, PyAny>> {
    if scalar.python {
        return match scalar.kind() {
            Kind::Bool => (first != 0).into_bound_py_any(py),
            Kind::Integer if scalar.number.is_unsigned() => first.into_bound_py_any(py),
            Kind::Integer => (first as i64).into_bound_py_any(py),
            Kind::Float => f64::from_bits(first).into_bound_py_any(py),
            Kind::Complex => Ok(PyComplex::from_doubles(py, f64::from_bits(first), f64::from_bits(second)).into_any()),
        };
    }
    let bits = match scalar.number {
        Number::Float16 => f16::from_f32(f32::from_bits(first as u32)).to_bits().into(),
        Number::Complex64 => u128::from(first as u32) | u128::from(second) << 32,
        _ => u128::from(first) | u128::from(second) << 64,
    };
    new_scalar(py, scalar.number, bits)
}
