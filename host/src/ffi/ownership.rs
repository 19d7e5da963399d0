//! Makes a returned array the owner of its memory, as one of NumPy's own results is, so that `resize` works.
//!
//! NumPy frees and resizes an array's data through the array's *handler* (NEP 49). Each gets one that holds its block.

use std::ffi::{CStr, c_void};
use std::ptr::{NonNull, null_mut};
use std::sync::Arc;

use kernbox_runtime::Block;
use numpy::PyUntypedArrayMethods;
use numpy::npyffi::{self, NPY_ARRAY_OWNDATA, PyArrayObject_fields};
use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyTuple};

use super::arrays::{Array, Header, is_exact_array};
use super::views::Allocation;

const CAPSULE_NAME: &CStr = c"mem_handler";

/// The array's struct, with the fields that follow those of NumPy 1.15.
#[repr(C)]
struct Fields {
    head: PyArrayObject_fields,
    _buffer_info: *mut c_void,
    handler: *mut PyObject,
}

/// `PyDataMem_Handler`, and then what its context points at.
#[repr(C)]
struct Handler {
    name: [u8; 127],
    version: u8,
    context: *mut Held,
    allocate: unsafe extern "C" fn(*mut Held, usize) -> *mut u8,
    allocate_zeros: unsafe extern "C" fn(*mut Held, usize, usize) -> *mut u8,
    reallocate: unsafe extern "C" fn(*mut Held, *mut u8, usize) -> *mut u8,
    free: unsafe extern "C" fn(*mut Held, *mut u8, usize),
    held: Held,
}

/// The block and the bytes in use, until the array moves to memory from `malloc`.
type Held = Option<(Arc<Block>, usize)>;

unsafe extern "C" fn allocate(_: *mut Held, size: usize) -> *mut u8 {
    // SAFETY: any size will do.
    unsafe { libc::malloc(size).cast() }
}

unsafe extern "C" fn allocate_zeros(_: *mut Held, count: usize, size: usize) -> *mut u8 {
    // SAFETY: any size will do.
    unsafe { libc::calloc(count, size).cast() }
}

unsafe extern "C" fn reallocate(held: *mut Held, data: *mut u8, size: usize) -> *mut u8 {
    // SAFETY: NumPy passes the handler's context, and data that is the block's or came from these functions.
    unsafe {
        let Some((_, length)) = (*held).as_ref().filter(|(block, _)| block.as_ptr() == data) else {
            return libc::realloc(data.cast(), size).cast();
        };
        let moved = libc::malloc(size).cast::<u8>();
        if !moved.is_null() {
            moved.copy_from_nonoverlapping(data, size.min(*length));
            *held = None;
        }
        moved
    }
}

unsafe extern "C" fn free(held: *mut Held, data: *mut u8, _size: usize) {
    // SAFETY: as in `reallocate`.
    unsafe {
        if (*held).take_if(|(block, _)| block.as_ptr() == data).is_none() {
            libc::free(data.cast());
        }
    }
}

unsafe extern "C" fn drop_handler(capsule: *mut PyObject) {
    // SAFETY: the capsule was made from a box, and is going.
    drop(unsafe { Box::from_raw(ffi::PyCapsule_GetPointer(capsule, CAPSULE_NAME.as_ptr()).cast::<Handler>()) });
}

/// For the result of a call that has let go of its buffers, and the items of one that is a tuple.
#[inline]
pub fn hand_over(result: Bound<PyAny>) -> PyResult<Bound<PyAny>> {
    if is_exact_array(&result) {
        own(result.cast()?)?;
    } else if let Ok(items) = result.cast::<PyTuple>() {
        items.iter().try_for_each(|item| hand_over(item).map(drop))?;
    }
    Ok(result)
}

/// NumPy may overwrite a temporary that owns its data, so it must be the only way to the whole block.
fn own(array: &Array) -> PyResult<()> {
    // SAFETY: the array is alive and the GIL is held. Once it has a handler, it needs no base.
    unsafe {
        let fields = npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr()).cast::<Fields>();
        let base = Borrowed::from_ptr_or_opt(array.py(), (*fields).head.base);
        let base = base.filter(|base| ffi::Py_REFCNT(base.as_ptr()) == 1);
        let Some(base) = base.and_then(|base| base.cast::<Allocation>().ok()) else { return Ok(()) };
        let Allocation { block, length } = base.get();
        if Arc::strong_count(block) == 1 && give_block(array, block, *length)? {
            ffi::Py_DECREF(std::mem::replace(&mut (*fields).head.base, null_mut()));
        }
    }
    Ok(())
}

/// Makes an array the owner of a block, if it is all of the `length` bytes that are in use. Returns whether it is.
pub(super) fn give_block(array: &Array, block: &Arc<Block>, length: usize) -> PyResult<bool> {
    let header = Header::of(array);
    let is_whole = header.first == block.as_ptr() && array.len() * header.geometry.item_size == length;
    // SAFETY: the array is alive and the GIL is held, and importing refuses a NumPy that lacks these fields. The data
    // stays where it is. The capsule takes the box, and the array takes the capsule.
    unsafe {
        let fields = npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr()).cast::<Fields>();
        if !is_whole || !array.is_contiguous() || !(*fields).handler.is_null() {
            return Ok(false);
        }
        let (mut name, held) = ([0; 127], Some((block.clone(), length)));
        name[..7].copy_from_slice(b"kernbox");
        let handler =
            Handler { name, version: 1, context: null_mut(), allocate, allocate_zeros, reallocate, free, held };
        let handler = Box::into_raw(Box::new(handler));
        (*handler).context = &raw mut (*handler).held;
        let pointer = NonNull::new_unchecked(handler.cast());
        let capsule =
            PyCapsule::new_with_pointer_and_destructor(array.py(), pointer, CAPSULE_NAME, Some(drop_handler))?;
        (*fields).handler = capsule.into_ptr();
        (*fields).head.flags |= NPY_ARRAY_OWNDATA;
    }
    Ok(true)
}
