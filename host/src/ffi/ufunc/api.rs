//! The parts of NumPy's ufunc C API that the `numpy` crate lacks, as NumPy 2.1 and later define them.

use std::ffi::{CStr, c_char, c_int, c_void};

use numpy::npyffi::PyUFuncObject;
use pyo3::exceptions::PyImportError;
use pyo3::ffi::{PyObject, PyType_Slot};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::once::Once;

pub const PROMOTER_CAPSULE: &CStr = c"numpy._ufunc_promoter";

pub const IDENTITY_NONE: c_int = -1;
pub const IDENTITY_REORDERABLE_NONE: c_int = -2;
pub const IDENTITY_VALUE: c_int = -3;

pub const SLOT_RESOLVE_DESCRIPTORS: c_int = 2;
pub const SLOT_GET_LOOP: c_int = 3;
pub const SLOT_GET_REDUCTION_INITIAL: c_int = 4;

pub const NO_FLOATINGPOINT_ERRORS: c_int = 1 << 1;
pub const IS_REORDERABLE: c_int = 1 << 3;
pub const NO_CASTING: c_int = 0;

/// `PyUFuncObject`, with the fields that follow those of NumPy 1.15.
#[repr(C)]
pub struct Ufunc {
    pub head: PyUFuncObject,
    _core_dim_sizes: *mut isize,
    _core_dim_flags: *mut u32,
    _identity_value: *mut PyObject,
    _dispatch_cache: *mut c_void,
    pub loops: *mut PyObject,
    pub process_core_dims: Option<unsafe extern "C" fn(*mut PyObject, *mut isize) -> c_int>,
}

/// `PyArrayMethod_Spec`.
#[repr(C)]
pub struct MethodSpec {
    pub name: *const c_char,
    pub inputs: c_int,
    pub outputs: c_int,
    pub casting: c_int,
    pub flags: c_int,
    pub dtypes: *const *mut PyObject,
    pub slots: *const PyType_Slot,
}

/// The start of `PyArrayMethod_Context`.
#[repr(C)]
pub struct Context {
    pub caller: *mut PyObject,
    _method: *mut PyObject,
    pub descriptors: *const *mut PyObject,
}

/// `NpyAuxData`.
#[repr(C)]
pub struct AuxData {
    pub free: unsafe extern "C" fn(*mut AuxData),
    pub clone: Option<unsafe extern "C" fn(*mut AuxData) -> *mut AuxData>,
    pub reserved: [usize; 2],
}

pub type StridedLoop =
    unsafe extern "C" fn(*mut Context, *const *mut u8, *const isize, *const isize, *mut AuxData) -> c_int;

/// Slots 42 to 44 of `_UFUNC_API`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Functions {
    /// `PyUFunc_FromFuncAndDataAndSignatureAndIdentity`.
    pub new_ufunc: unsafe extern "C" fn(
        legacy_loops: *const c_void,
        legacy_data: *const c_void,
        legacy_types: *const c_char,
        legacy_count: c_int,
        inputs: c_int,
        outputs: c_int,
        identity: c_int,
        name: *const c_char,
        doc: *const c_char,
        unused: c_int,
        signature: *const c_char,
        identity_value: *mut PyObject,
    ) -> *mut PyObject,
    pub add_loop_from_spec: unsafe extern "C" fn(ufunc: *mut PyObject, spec: *const MethodSpec) -> c_int,
    pub add_promoter:
        unsafe extern "C" fn(ufunc: *mut PyObject, dtypes: *mut PyObject, promoter: *mut PyObject) -> c_int,
}

/// The major and the minor number.
pub fn numpy_version(py: Python) -> PyResult<[u32; 2]> {
    let mut parts = crate::package::imported!(py, "numpy", "__version__")?.extract::<&str>()?.split('.');
    Ok([(); 2].map(|()| parts.next().and_then(|part| part.parse().ok()).unwrap_or(0)))
}

/// With an older NumPy, the functions and fields here would be other memory.
pub fn require_supported_numpy(py: Python) -> PyResult<()> {
    if numpy_version(py)? < [2, 1] {
        let version = py.import("numpy")?.getattr("__version__")?;
        return Err(PyImportError::new_err(format!("kernbox needs NumPy 2.1 or newer, and this is {version}")));
    }
    Ok(())
}

pub fn functions(py: Python<'_>) -> PyResult<&Functions> {
    static FUNCTIONS: Once<Functions> = Once::new();
    FUNCTIONS.get_or_try_init(py, || {
        let capsule = py.import("numpy._core._multiarray_umath")?.getattr("_UFUNC_API")?.cast_into::<PyCapsule>()?;
        let table = capsule.pointer_checked(None)?.cast::<*const c_void>();
        // SAFETY: NumPy's ABI fixes these slots, and importing refuses a NumPy that is too old to have them.
        Ok(unsafe { table.add(42).cast::<Functions>().read() })
    })
}
