//! Makes ufuncs and their loops with NumPy's C API.

mod api;
mod float_flags;
mod inner_loop;
mod questions;
mod screen;

use std::ffi::{CString, c_int, c_void};
use std::ptr::{NonNull, null, null_mut};
use std::slice;

use numpy::npyffi::{
    NPY_ITER_ALIGNED, NPY_ITER_ALLOCATE, NPY_ITER_NO_BROADCAST, NPY_ITER_NO_SUBTYPE, NPY_ITER_READWRITE,
    NPY_ITER_UPDATEIFCOPY, NPY_ITER_WRITEONLY,
};
use pyo3::exceptions::PyTypeError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyCapsule, PyTuple, PyType};

pub use api::{numpy_version, require_supported_numpy};
pub use inner_loop::{Form, InnerLoop, Operand, Pattern};
pub use questions::callback;
use questions::{process_core_dims, promote, reduction_initial, resolve_descriptors};

use crate::package::{from_attributes, imported};

from_attributes! {
    /// `kernbox._ufuncs.loops.Definition`.
    pub struct Definition<'py> {
        name: CString,
        doc: CString,
        inputs: u8,
        outputs: u8,
        signature: Option<CString>,
        identity: Option<Bound<'py, PyAny>>,
        reorderable: bool,
        writable_inputs: Vec<usize>,
        sizes_outputs: bool,
        is_exposed: bool,
    }
}

/// A ufunc whose questions go to `loops`.
#[pyfunction]
pub fn new_ufunc<'py>(loops: &Bound<'py, PyAny>, definition: Definition<'py>) -> PyResult<Bound<'py, PyAny>> {
    let py = loops.py();
    let functions = api::functions(py)?;
    let (inputs, operands) =
        (usize::from(definition.inputs), usize::from(definition.inputs) + usize::from(definition.outputs));
    // NumPy keeps pointers to these.
    let [name, doc] = [&definition.name, &definition.doc].map(|text| PyBytes::new(py, text.as_bytes_with_nul()));
    let kept = (loops, &name, &doc).into_pyobject(py)?;
    let identity = match definition.identity {
        Some(_) => api::IDENTITY_VALUE,
        None if definition.reorderable => api::IDENTITY_REORDERABLE_NONE,
        None => api::IDENTITY_NONE,
    };
    let any_dtypes = PyTuple::new(py, (0..operands).map(|_| py.None()))?;

    // SAFETY: the calls follow NumPy's C API. The ufunc owns `obj`, which keeps its strings alive, and
    // has one entry of `op_flags` for each operand.
    unsafe {
        let ufunc = (functions.new_ufunc)(
            null(),
            null(),
            null(),
            0,
            definition.inputs.into(),
            definition.outputs.into(),
            identity,
            name.as_bytes().as_ptr().cast(),
            doc.as_bytes().as_ptr().cast(),
            0,
            definition.signature.as_ref().map_or(null(), |signature| signature.as_ptr()),
            definition.identity.as_ref().map_or(null_mut(), Bound::as_ptr),
        );
        let ufunc = Bound::from_owned_ptr_or_err(py, ufunc)?;
        let raw = &mut *ufunc.as_ptr().cast::<api::Ufunc>();
        raw.head.fields.obj = kept.into_ptr();
        if definition.is_exposed {
            screen::install(py, &mut raw.head.fields.vectorcall);
        }
        if definition.sizes_outputs {
            raw.process_core_dims = Some(process_core_dims);
        }
        if definition.signature.is_some() {
            // NumPy's default assumes that an output may be an input, which holds only element by element.
            let copied_back = NPY_ITER_ALIGNED | NPY_ITER_UPDATEIFCOPY | NPY_ITER_NO_BROADCAST;
            for (index, flags) in slice::from_raw_parts_mut(raw.head.fields.op_flags, operands).iter_mut().enumerate() {
                if index >= inputs {
                    *flags = NPY_ITER_WRITEONLY | NPY_ITER_ALLOCATE | NPY_ITER_NO_SUBTYPE | copied_back;
                } else if definition.writable_inputs.contains(&index) {
                    *flags = NPY_ITER_READWRITE | copied_back;
                }
            }
        }
        if ffi::PyObject_GC_IsTracked(ufunc.as_ptr()) == 0 {
            ffi::PyObject_GC_Track(ufunc.as_ptr().cast());
        }
        let promoter = NonNull::new_unchecked(promote as *mut c_void);
        let promoter = PyCapsule::new_with_pointer(py, promoter, api::PROMOTER_CAPSULE)?;
        succeeded(py, (functions.add_promoter)(ufunc.as_ptr(), any_dtypes.as_ptr(), promoter.as_ptr()))?;
        Ok(ufunc)
    }
}

/// Adds a loop for these DType classes to a ufunc from `new_ufunc`, and returns NumPy's table of its
/// loops. A `parametric` loop asks `Loops.resolve_descriptors` for its dtypes.
#[pyfunction]
pub fn add_loop<'py>(
    ufunc: &Bound<'py, PyAny>,
    dtypes: Vec<Bound<'py, PyType>>,
    parametric: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let py = ufunc.py();
    if !ufunc.is_exact_instance(imported!(py, "numpy", "ufunc")?) {
        return Err(PyTypeError::new_err("expected a ufunc"));
    }
    // SAFETY: it was just checked to be a ufunc.
    let raw = unsafe { &*ufunc.as_ptr().cast::<api::Ufunc>() };
    let fields = &raw.head.fields;
    if dtypes.len() != fields.nargs as usize || fields.ntypes != 0 {
        return Err(PyTypeError::new_err("expected a kernel's ufunc and one DType for each operand"));
    }
    let slot = |slot, pfunc| ffi::PyType_Slot { slot, pfunc };
    let mut slots = vec![
        slot(api::SLOT_GET_LOOP, inner_loop::get_loop as *mut c_void),
        slot(api::SLOT_GET_REDUCTION_INITIAL, reduction_initial as *mut c_void),
    ];
    slots.extend(parametric.then_some(slot(api::SLOT_RESOLVE_DESCRIPTORS, resolve_descriptors as *mut c_void)));
    slots.push(slot(0, null_mut()));
    let dtypes: Vec<_> = dtypes.iter().map(Bound::as_ptr).collect();
    let spec = api::MethodSpec {
        name: fields.name,
        inputs: fields.nin,
        outputs: fields.nout,
        casting: api::NO_CASTING,
        flags: api::NO_FLOATINGPOINT_ERRORS
            | if fields.identity == api::IDENTITY_NONE { 0 } else { api::IS_REORDERABLE },
        dtypes: dtypes.as_ptr(),
        slots: slots.as_ptr(),
    };
    // SAFETY: NumPy checks the DTypes and copies the spec. The table lives as long as the ufunc.
    unsafe {
        succeeded(py, (api::functions(py)?.add_loop_from_spec)(ufunc.as_ptr(), &spec))?;
        Ok(Bound::from_borrowed_ptr(py, raw.loops))
    }
}

fn succeeded(py: Python, status: c_int) -> PyResult<()> {
    if status < 0 { Err(PyErr::fetch(py)) } else { Ok(()) }
}
