//! Lends the memory of NumPy's arrays to calls. A reference keeps it alive, and makes `ndarray.resize` refuse.

use std::ops::{Deref, Range};
use std::ptr::null_mut;

use kernbox_compiler::types::{Layout, Number};
use kernbox_runtime::{Borrowing, Buffers, Failure, Frame, Geometry, Owner};
use numpy::npyffi::{self, NPY_ARRAY_OWNDATA, NPY_ARRAY_WRITEABLE, NpyTypes};
use numpy::{PY_ARRAY_API, PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use smallvec::SmallVec;

use super::scalars::native_number;
use super::views::Allocation;
use crate::once::{Once, intern};
use crate::values::Access;

pub type Array<'py> = Bound<'py, PyUntypedArray>;

#[inline]
pub fn is_exact_array(value: &Bound<PyAny>) -> bool {
    static CLASS: Once<usize> = Once::new();
    // SAFETY: this only reads NumPy's table of types, which are never freed.
    let find = || unsafe { npyffi::get_type_object(value.py(), NpyTypes::PyArray_Type) }.addr();
    value.get_type_ptr().addr() == *CLASS.get_or_init(value.py(), find)
}

/// What the array's own header says.
pub struct Header<'a> {
    pub first: *mut u8,
    pub geometry: Geometry<'a>,
    pub writable: bool,
}

impl<'a> Header<'a> {
    #[inline]
    pub fn of(array: &'a Array) -> Self {
        Self::with_item_size(array, array.dtype().itemsize())
    }

    #[inline]
    fn with_item_size(array: &'a Array, item_size: usize) -> Self {
        // SAFETY: the array is alive and the GIL is held.
        let fields = unsafe { &*npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr()) };
        let geometry = Geometry { shape: array.shape(), strides: array.strides(), item_size };
        Self { first: fields.data.cast(), geometry, writable: fields.flags & NPY_ARRAY_WRITEABLE != 0 }
    }

    /// The stride of an axis of length 1 leads nowhere, and a kernel may have another.
    pub fn has_strides(&self, strides: &[isize]) -> bool {
        let axes = self.geometry.shape.iter().zip(self.geometry.strides);
        axes.zip(strides).all(|((&length, own), other)| length == 1 || own == other)
    }

    pub fn covers(&self, bytes: &Range<usize>) -> bool {
        self.geometry.extent(self.first.addr()).is_some_and(|own| own.start <= bytes.start && bytes.end <= own.end)
    }
}

/// The arrays that a frame lends, in their order.
#[derive(Default)]
pub struct Arrays<'py>(SmallVec<[Array<'py>; 4]>);

impl<'py> Deref for Arrays<'py> {
    type Target = [Array<'py>];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// A frame that can be kept while the GIL is released.
pub type Unbound = Frame<Vec<Py<PyUntypedArray>>>;

#[inline]
pub fn keep<'py>(frame: &mut Frame<Arrays<'py>>, array: Array<'py>) {
    // SAFETY: the keeper only gains an array.
    unsafe { frame.keeper_mut() }.0.push(array);
}

pub fn append<'py>(frame: &mut Frame<Arrays<'py>>, other: &Frame<Arrays<'py>>) {
    other.keeper().iter().for_each(|array| keep(frame, array.clone()));
    // SAFETY: the frame now keeps the other's arrays.
    unsafe { frame.append(other) };
}

/// What lets a table hold an array's memory by itself, with all that the array is a view of.
fn owner_of(array: &Array) -> PyResult<Owner> {
    const MAX_BASES: usize = 8;
    let (view, mut base) = (extent_of(array), array.clone().into_any());
    let mut whole = view.clone();
    for _ in 0..MAX_BASES {
        let Some(next) = base.getattr_opt(intern!(array.py(), "base"))?.filter(|next| !next.is_none()) else { break };
        let allocated = next.cast::<Allocation>().ok().map(|allocation| allocation.get().addresses());
        let viewed = next.cast::<PyUntypedArray>().ok().map(extent_of).or(allocated);
        whole = viewed.filter(|it| it.start <= whole.start && whole.end <= it.end).unwrap_or(whole);
        base = next;
    }
    let (writable, keeper) = (Header::of(array).writable, std::sync::Arc::new(array.clone().unbind()));
    Ok(Owner { view, whole, writable, keeper })
}

pub fn give_owners(frame: &mut Frame<Arrays>) -> PyResult<()> {
    for array in frame.keeper().to_vec() {
        // SAFETY: an array keeps its bases, and with them all of their memory, which is writable if any view is.
        unsafe { frame.add_owner(owner_of(&array)?) };
    }
    Ok(())
}

pub fn unbind(frame: Frame<Arrays>) -> Unbound {
    // SAFETY: the references are the same.
    unsafe { frame.map_keeper(|arrays| arrays.0.into_iter().map(Bound::unbind).collect()) }
}

/// Returns the layout, and whether the call may store. `fields` gives the only parts of an element to copy, if any.
#[inline]
pub fn lend<'py>(
    frame: &mut Frame<Arrays<'py>>,
    array: &Array<'py>,
    access: Access,
    fields: impl FnOnce() -> Option<Vec<Range<usize>>>,
) -> (Layout, bool) {
    keep(frame, array.clone());
    let Header { first, geometry, writable } = Header::of(array);
    let writable = writable && access != Access::ReadOnlyCopy;
    // SAFETY: NumPy vouches for the extent while the frame keeps the array. Arrays that overlap are views
    // of one allocation, which is writable as a whole if any view is.
    unsafe {
        match access {
            Access::Borrow => frame.push_array(first, geometry, writable),
            _ => frame.push_resident_array(first, geometry, writable, fields()),
        }
    };
    (layout_of(array, geometry), writable)
}

/// As [`lend`], for an `ndarray` of numbers in the machine's byte order. Returns the fields of its type.
#[inline(always)]
pub fn lend_if_plain<'a>(value: &'a Bound<PyAny>, frame: &mut Borrowing<'a>) -> Option<(Number, usize, Layout, bool)> {
    // SAFETY: the value is checked to be an array, which keeps its descriptor alive. The rest is as in `lend`.
    unsafe {
        let array: &Array = is_exact_array(value).then(|| value.cast_unchecked())?;
        let descriptor = (*npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr())).descr;
        let (number, size) = native_number(Borrowed::from_ptr(value.py(), descriptor.cast()).cast_unchecked())?;
        let Header { first, geometry, writable } = Header::with_item_size(array, size);
        frame.push_array(first, geometry, writable);
        Some((number, geometry.shape.len(), layout_of(array, geometry), writable))
    }
}

/// The value as an `ndarray` of numbers in the machine's byte order, if it is one and is contiguous in C's order.
#[inline]
pub fn contiguous_numbers<'a, 'py>(value: &'a Bound<'py, PyAny>) -> Option<(&'a Array<'py>, Number)> {
    // SAFETY: the value is checked to be an array.
    let array: &Array = is_exact_array(value).then(|| unsafe { value.cast_unchecked() })?;
    Some((array, native_number(array.dtype().as_borrowed()).filter(|_| array.is_c_contiguous())?.0))
}

/// Lends such an array in another shape, unless that has another number of elements.
#[inline]
pub fn lend_reshaped<'a>(array: &'a Array, shape: &[usize], writable: bool, frame: &mut Borrowing<'a>) -> Option<()> {
    let Header { first, geometry: Geometry { item_size, .. }, writable: may_write } = Header::of(array);
    let (mut strides, mut count) = (SmallVec::<[isize; 6]>::from_elem(0, shape.len()), 1usize);
    for (stride, &length) in strides.iter_mut().zip(shape).rev() {
        *stride = count.checked_mul(item_size)? as isize;
        count = count.checked_mul(length)?;
    }
    (array.is_c_contiguous() && count == array.len() && (may_write || !writable)).then_some(())?;
    // SAFETY: these are the array's own bytes, and the frame borrows the array.
    unsafe { frame.push_array(first, Geometry { shape, strides: &strides, item_size }, writable) };
    Some(())
}

/// `np.empty`.
#[inline]
pub fn new_array<'py>(descriptor: &Bound<'py, PyArrayDescr>, shape: &[usize]) -> PyResult<Array<'py>> {
    let (py, rank) = (descriptor.py(), shape.len() as std::ffi::c_int);
    // SAFETY: NumPy only reads the lengths, which it checks, and takes over the reference to the descriptor.
    unsafe {
        let class = npyffi::get_type_object(py, NpyTypes::PyArray_Type);
        let (descriptor, lengths) = (descriptor.clone().into_dtype_ptr(), shape.as_ptr().cast_mut().cast());
        let array = PY_ARRAY_API.PyArray_NewFromDescr(
            py,
            class,
            descriptor,
            rank,
            lengths,
            null_mut(),
            null_mut(),
            0,
            null_mut(),
        );
        Ok(Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked())
    }
}

/// Whether the last array among its bases owns the memory, and nothing else can reach any of them.
pub fn is_new(array: &Array) -> bool {
    let (mut link, mut is_new) = (array.as_borrowed(), true);
    loop {
        // SAFETY: the array is alive and keeps its base alive, and the GIL is held.
        unsafe {
            let fields = &*npyffi::_PyArray_GET_ITEM_DATA(link.as_array_ptr());
            is_new &= pyo3::ffi::Py_REFCNT(link.as_ptr()) == 1 && fields.weakreflist.is_null();
            match Borrowed::from_ptr_or_opt(array.py(), fields.base).and_then(|base| base.cast().ok()) {
                Some(base) => link = base,
                None => return is_new && fields.flags & NPY_ARRAY_OWNDATA != 0,
            }
        }
    }
}

fn extent_of(array: &Array) -> Range<usize> {
    let Header { first, geometry, .. } = Header::of(array);
    let first = first.expose_provenance();
    geometry.extent(first).unwrap_or(first..first)
}

/// A new buffer with a copy of the bytes that an array spans, and the offset of its first element.
pub fn copy_in(buffers: &mut Buffers, array: &Array) -> Result<(u64, usize), Failure> {
    let (extent, first) = (extent_of(array), Header::of(array).first);
    // SAFETY: NumPy vouches for the extent, and the GIL is held.
    let bytes = unsafe { std::slice::from_raw_parts(first.with_addr(extent.start), extent.len()) };
    Ok((crate::callbacks::filled(buffers, bytes)?, first.addr() - extent.start))
}

/// Lends an array to a call that is running. Returns its buffer and offset, unless it overlaps a part of another buffer.
pub fn lend_more(buffers: &mut Buffers, array: &Array) -> PyResult<Option<(u64, usize)>> {
    let (owner, first) = (owner_of(array)?, Header::of(array).first.addr());
    let view = owner.view.clone();
    // SAFETY: as in `give_owners`.
    let Ok(handle) = (unsafe { buffers.take_in(owner) }) else { return Ok(None) };
    let start = buffers.containing(&view).filter(|_| !view.is_empty());
    Ok(Some((handle, start.map_or(0, |(_, offset)| offset + first - view.start))))
}

#[inline]
fn layout_of(array: &Array, geometry: Geometry) -> Layout {
    match geometry.strides.last() {
        _ if array.is_c_contiguous() => Layout::C,
        _ if array.is_fortran_contiguous() => Layout::Fortran,
        // In a copy, an axis that is stretched becomes the fastest.
        _ if geometry.strides.iter().zip(geometry.shape).any(|(&stride, &length)| stride == 0 && length > 1) => {
            Layout::Any
        }
        Some(&stride) if stride == geometry.item_size as isize => Layout::Rows,
        _ => Layout::Any,
    }
}
