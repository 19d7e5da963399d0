//! Makes NumPy arrays of the bytes of a call's buffers.

use std::ffi::c_int;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::Arc;

use kernbox_runtime::{Block, Buffers, Geometry, Origin};
use numpy::npyffi::{self, NPY_ARRAY_WRITEABLE, NpyTypes};
use numpy::{PY_ARRAY_API, PyArrayDescr, PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::arrays::{Array, Header};
use crate::errors::{runtime_fault, stopped};

/// The base of an array that a kernel allocated.
#[pyclass(frozen, module = "kernbox._native")]
pub struct Allocation {
    pub(super) block: Arc<Block>,
    pub(super) length: usize,
}

impl Allocation {
    pub fn addresses(&self) -> Range<usize> {
        let start = self.block.as_ptr().expose_provenance();
        start..start + self.length
    }
}

#[pymethods]
impl Allocation {
    /// NumPy asks for a writable buffer before it lets `flags.writeable` be set.
    unsafe fn __getbuffer__(this: Bound<Self>, view: *mut ffi::Py_buffer, flags: c_int) -> PyResult<()> {
        let Self { block, length } = this.get();
        // SAFETY: the view takes a reference to `this`, which keeps the block's bytes alive.
        match unsafe { ffi::PyBuffer_FillInfo(view, this.as_ptr(), block.as_ptr().cast(), *length as isize, 0, flags) }
        {
            0 => Ok(()),
            _ => Err(PyErr::fetch(this.py())),
        }
    }
}

/// Elements that are known to lie within a buffer, which cannot change while this exists.
pub struct View<'a> {
    buffers: &'a mut Buffers,
    handle: u64,
    origin: Origin,
    first: *mut u8,
    extent: Range<usize>,
    geometry: Geometry<'a>,
}

impl<'a> View<'a> {
    #[inline]
    pub fn new(
        py: Python,
        buffers: &'a mut Buffers,
        handle: u64,
        offset: usize,
        geometry: Geometry<'a>,
    ) -> PyResult<Self> {
        let (bytes, origin) = buffers.share(handle).map_err(|failure| stopped(py, &failure))?;
        // An empty view may start anywhere, such as past the end.
        let offset = if geometry.shape.contains(&0) { offset.min(bytes.len()) } else { offset };
        let extent = geometry.extent(offset).filter(|extent| extent.end <= bytes.len());
        let extent = extent.ok_or_else(|| runtime_fault(py, "an array leaves its buffer"))?;
        let base = bytes.cast::<u8>().as_ptr();
        let extent = base.addr() + extent.start..base.addr() + extent.end;
        Ok(Self { buffers, handle, origin, first: base.wrapping_add(offset), extent, geometry })
    }

    pub fn first(&self) -> *mut u8 {
        self.first
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// An array that shares the memory of an allocation or of the `lent` arrays. If the memory is lent and they do
    /// not hold it, as in a routine, the array must not be kept beyond the call.
    pub fn share<'py>(
        self,
        descriptor: Bound<'py, PyArrayDescr>,
        writable: bool,
        lent: &[Array<'py>],
    ) -> PyResult<Array<'py>> {
        let py = descriptor.py();
        let fits = |array: &&Array| Header::of(array).covers(&self.extent) && (Header::of(array).writable || !writable);
        let (owner, writable) = match &self.origin {
            Origin::Allocated(block) => {
                let length = self.buffers.bytes(self.handle).map_or(0, <[u8]>::len);
                (Bound::new(py, Allocation { block: block.clone(), length })?.into_any(), writable)
            }
            Origin::Program => return Err(runtime_fault(py, "a constant cannot be shared")),
            Origin::Lent if let Some(array) = lent.iter().find(fits) => (array.clone().into_any(), writable),
            // The view spans several arguments that overlap.
            Origin::Lent => {
                (PyTuple::new(py, lent)?.into_any(), writable && self.buffers.bytes_mut(self.handle).is_ok())
            }
        };
        let array = self.unowned(descriptor, writable)?;
        // SAFETY: the array is new, and NumPy steals the reference to its owner.
        match unsafe { PY_ARRAY_API.PyArray_SetBaseObject(py, array.as_array_ptr(), owner.into_ptr()) } {
            0 => Ok(array),
            _ => Err(PyErr::fetch(py)),
        }
    }

    /// An array that owns the allocation, if the elements are all of one. The call must make nothing else of it.
    pub fn take_over<'py>(self, descriptor: Bound<'py, PyArrayDescr>, writable: bool) -> Option<Array<'py>> {
        let Origin::Allocated(block) = &self.origin else { return None };
        let (length, array) = (self.buffers.bytes(self.handle).ok()?.len(), self.unowned(descriptor, writable).ok()?);
        super::ownership::give_block(&array, block, length).ok()?.then_some(array)
    }

    pub fn copy<'py>(self, descriptor: Bound<'py, PyArrayDescr>) -> PyResult<Bound<'py, PyAny>> {
        self.unowned(descriptor, false)?.call_method1("copy", ("K",))
    }

    /// The array must get an owner, or go before `self` does.
    fn unowned<'py>(&self, descriptor: Bound<'py, PyArrayDescr>, writable: bool) -> PyResult<Array<'py>> {
        let (py, Geometry { shape, strides, item_size }) = (descriptor.py(), self.geometry);
        assert!(shape.len() == strides.len() && descriptor.itemsize() <= item_size && !descriptor.has_object());
        // SAFETY: the elements lie in the buffer, and are plain bytes. NumPy steals the descriptor, and checks the shape.
        unsafe {
            let array = PY_ARRAY_API.PyArray_NewFromDescr(
                py,
                npyffi::get_type_object(py, NpyTypes::PyArray_Type),
                descriptor.into_dtype_ptr(),
                shape.len() as c_int,
                shape.as_ptr().cast_mut().cast(),
                strides.as_ptr().cast_mut(),
                self.first.cast(),
                if writable { NPY_ARRAY_WRITEABLE } else { 0 },
                null_mut(),
            );
            Ok(Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked())
        }
    }
}
