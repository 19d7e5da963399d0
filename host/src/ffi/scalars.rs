//! NumPy's numbers and their descriptors.

use kernbox_compiler::types::Number;
use numpy::{PY_ARRAY_API, PyArrayDescr, PyArrayDescrMethods, npyffi};
use pyo3::ffi;
use pyo3::prelude::*;

use crate::once::Once;

/// One element of any numeric dtype, aligned as NumPy's C API needs.
#[repr(align(16))]
struct Element([u8; 16]);

/// The number and its size, if it is stored in the machine's byte order.
#[inline]
pub fn native_number(descriptor: Borrowed<PyArrayDescr>) -> Option<(Number, usize)> {
    use Number::*;
    const LONG: [(Number, usize); 2] =
        if size_of::<std::ffi::c_long>() == 8 { [(Int64, 8), (UInt64, 8)] } else { [(Int32, 4), (UInt32, 4)] };
    // SAFETY: the descriptor is alive and the GIL is held.
    let fields = unsafe { &*npyffi::_PyDataType_GET_ITEM_DATA(descriptor.as_ptr().cast()) };
    // These are the values of `NPY_TYPES`. Wasm is little-endian, so a host that shares arrays with it is too.
    Some(match fields.type_num {
        _ if fields.byteorder as u8 == b'>' => return None,
        0 => (Bool, 1),
        1 => (Int8, 1),
        2 => (UInt8, 1),
        3 => (Int16, 2),
        4 => (UInt16, 2),
        5 => (Int32, 4),
        6 => (UInt32, 4),
        7 => LONG[0],
        8 => LONG[1],
        9 => (Int64, 8),
        10 => (UInt64, 8),
        11 => (Float32, 4),
        12 => (Float64, 8),
        14 => (Complex64, 8),
        15 => (Complex128, 16),
        23 => (Float16, 2),
        _ => return None,
    })
}

pub fn number_descriptor(py: Python<'_>, number: Number) -> PyResult<&Bound<'_, PyArrayDescr>> {
    static DESCRIPTORS: Once<Vec<Py<PyArrayDescr>>> = Once::new();
    let descriptors = DESCRIPTORS.get_or_try_init(py, || {
        Number::ALL.iter().map(|number| Ok(PyArrayDescr::new(py, number.name())?.unbind())).collect::<PyResult<_>>()
    })?;
    Ok(descriptors[number as usize].bind(py))
}

#[inline]
fn class_of(descriptor: &Bound<PyArrayDescr>) -> *mut ffi::PyTypeObject {
    // SAFETY: the descriptor is alive and the GIL is held.
    unsafe { (*npyffi::_PyDataType_GET_ITEM_DATA(descriptor.as_dtype_ptr())).typeobj }
}

/// The bytes of a value as they would lie in an array, if it is of NumPy's class for this number.
#[inline]
pub fn scalar_bytes(value: &Bound<PyAny>, number: Number) -> PyResult<Option<[u8; 16]>> {
    let (class, mut element) = (class_of(number_descriptor(value.py(), number)?), Element([0; 16]));
    // SAFETY: the value is checked to be one of these numbers, and the widest has 16 bytes.
    Ok(unsafe {
        (ffi::PyObject_TypeCheck(value.as_ptr(), class) != 0).then(|| {
            PY_ARRAY_API.PyArray_ScalarAsCtype(value.py(), value.as_ptr(), element.0.as_mut_ptr().cast());
            element.0
        })
    })
}

/// Wasm is little-endian, so a host that shares arrays with it is too.
#[inline]
pub fn new_scalar(py: Python<'_>, number: Number, bits: u128) -> PyResult<Bound<'_, PyAny>> {
    let descriptor = number_descriptor(py, number)?;
    if matches!(number, Number::Float64 | Number::Int64) {
        let class = class_of(descriptor);
        // SAFETY: this is NumPy's `PyArrayScalar_New` and `PyArrayScalar_ASSIGN`: the value follows the header.
        return unsafe {
            let object = Bound::from_owned_ptr_or_err(py, (*class).tp_alloc.expect("a class can allocate")(class, 0))?;
            object.as_ptr().add(1).cast::<u64>().write(bits as u64);
            Ok(object)
        };
    }
    let (mut element, descriptor) = (Element(bits.to_le_bytes()), descriptor.as_dtype_ptr());
    // SAFETY: the element holds a value of the descriptor's type, which NumPy copies into a new object.
    unsafe {
        let object = PY_ARRAY_API.PyArray_Scalar(py, element.0.as_mut_ptr().cast(), descriptor, std::ptr::null_mut());
        Bound::from_owned_ptr_or_err(py, object)
    }
}
