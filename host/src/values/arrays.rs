//! NumPy arrays to and from words. All use of an array's raw memory is here.

use std::ffi::c_int;
use std::ops::Range;
use std::sync::Arc;

use kernbox_compiler::abi::{ARRAY_IS_VIEW, FIRST_LENT_ARRAY, NULL_BUFFER};
use kernbox_compiler::types::{ArrayType, DType, Field, Layout, Number};
use kernbox_runtime::{Block, Buffers, Frame, Geometry, Origin};
use numpy::npyffi::{self, NPY_ARRAY_WRITEABLE, NpyTypes};
use numpy::{PY_ARRAY_API, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Access;
use super::dtypes::{descriptor_of, dtype_of, native_number};
use crate::errors::{runtime_fault, stopped};
use crate::once::Once;

pub type Array<'py> = Bound<'py, PyUntypedArray>;

#[inline]
pub fn is_exact_array(value: &Bound<PyAny>) -> bool {
    static CLASS: Once<usize> = Once::new();
    // SAFETY: this only reads NumPy's table of types, which are never freed.
    let find = || unsafe { npyffi::get_type_object(value.py(), NpyTypes::PyArray_Type) }.addr();
    value.get_type_ptr().addr() == *CLASS.get_or_init(value.py(), find)
}

/// What the array's own header says.
struct Header<'a> {
    first: *mut u8,
    geometry: Geometry<'a>,
    writable: bool,
}

impl<'a> Header<'a> {
    #[inline]
    fn of(array: &'a Array) -> Self {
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
    fn has_strides(&self, strides: &[isize]) -> bool {
        let axes = self.geometry.shape.iter().zip(self.geometry.strides);
        axes.zip(strides).all(|((&length, own), other)| length == 1 || own == other)
    }

    fn covers(&self, bytes: &Range<usize>) -> bool {
        self.geometry.extent(self.first.addr()).is_some_and(|own| own.start <= bytes.start && bytes.end <= own.end)
    }
}

/// Lends an array to a call, and returns its type.
///
/// # Safety
///
/// The caller must hold a reference to the array for as long as the frame is used. That keeps its
/// memory alive, and makes `ndarray.resize` refuse.
#[inline]
pub unsafe fn lend(array: &Array, frame: &mut Frame, access: Access) -> PyResult<ArrayType> {
    let dtype = dtype_of(&array.dtype())?;
    let Header { first, geometry, writable } = Header::of(array);
    let writable = writable && access != Access::ReadOnlyCopy;
    // SAFETY: NumPy vouches for the extent, the caller for its lifetime. Arrays that overlap are views
    // of one allocation, which is writable as a whole if any view is.
    unsafe {
        match access {
            Access::Borrow => frame.push_array(first, geometry, writable),
            _ => frame.push_resident_array(first, geometry, writable, visible_parts(&dtype)),
        }
    };
    Ok(ArrayType { dtype, rank: geometry.shape.len(), layout: layout_of(array, geometry), writable })
}

/// As [`lend`], for an `ndarray` of numbers in the machine's byte order. Returns the fields of its type.
///
/// # Safety
///
/// As for [`lend`].
#[inline(always)]
pub unsafe fn lend_if_plain(value: &Bound<PyAny>, frame: &mut Frame) -> Option<(Number, usize, Layout, bool)> {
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

#[inline]
fn layout_of(array: &Array, geometry: Geometry) -> Layout {
    match geometry.strides.last() {
        _ if array.is_c_contiguous() => Layout::C,
        _ if array.is_fortran_contiguous() => Layout::Fortran,
        Some(&stride) if stride == geometry.item_size as isize => Layout::Rows,
        _ => Layout::Any,
    }
}

/// The bytes of a record that are in its fields, if it has others. A view of some fields has the rest in its gaps.
fn visible_parts(dtype: &DType) -> Option<Vec<Range<usize>>> {
    let DType::Record(record) = dtype else { return None };
    let mut parts = Vec::new();
    for Field { dtype, offset, shape, .. } in &record.fields {
        let (count, size) = (shape.iter().product::<usize>(), dtype.size());
        match visible_parts(dtype) {
            None => parts.push(*offset..offset + count * size),
            Some(inner) => {
                for start in (0..count).map(|index| offset + index * size) {
                    parts.extend(inner.iter().map(|part| start + part.start..start + part.end));
                }
            }
        }
    }
    parts.sort_by_key(|part| part.start);
    let covered = parts.iter().fold(0, |end, part| if part.start <= end { end.max(part.end) } else { end });
    (covered < record.size).then_some(parts)
}

/// The bytes of an array of one element, if it has `size` of them.
pub fn exact_bytes(array: &Bound<PyAny>, size: usize) -> PyResult<Vec<u8>> {
    let bytes: Vec<u8> = array.call_method0("tobytes")?.extract()?;
    if bytes.len() == size { Ok(bytes) } else { Err(runtime_fault(array.py(), "an element has the wrong size")) }
}

/// Whether two different objects among these would reach a kernel as the same words.
pub fn have_twins(arrays: &[Array]) -> bool {
    let mut seen = FxHashMap::default();
    arrays.iter().any(|array| {
        let Header { first, geometry: Geometry { shape, strides, item_size }, writable } = Header::of(array);
        let steps: Vec<_> =
            shape.iter().zip(strides).map(|(&length, &stride)| if length > 1 { stride } else { 0 }).collect();
        let place = (!shape.contains(&0)).then_some((first.addr(), steps));
        !seen.entry((place, shape, item_size, writable)).or_insert(array).is(array)
    })
}

/// The base of an array that a kernel allocated.
#[pyclass(frozen, module = "kernbox._native")]
pub struct Allocation {
    block: Arc<Block>,
    length: usize,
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

/// The array that these words describe, after checking that it lies within its buffer.
///
/// If it is exactly one of the `lent` arrays, or of those `made` before it, it is that object. Otherwise
/// it shares the memory of a lent array or of an allocation, unless it `is_copied`.
pub fn from_words<'py>(
    py: Python<'py>,
    ty: &ArrayType,
    words: &[u64],
    buffers: &mut Buffers,
    lent: &[Array<'py>],
    made: &mut SmallVec<[Array<'py>; 4]>,
    is_copied: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let (handle, offset, axes) = (words[0], words[1] as usize, &words[2..]);
    let shape: SmallVec<[usize; 4]> = axes[..ty.rank].iter().map(|&length| length as usize).collect();
    let strides: SmallVec<[isize; 4]> = axes[ty.rank..2 * ty.rank].iter().map(|&stride| stride as isize).collect();
    let (writable, hint) = (axes[2 * ty.rank] & 1 != 0, axes[2 * ty.rank] >> 1);
    let (bytes, origin) = buffers.share(handle).map_err(|failure| stopped(py, &failure))?;
    let base = bytes.cast::<u8>().as_ptr();
    let origin = if is_copied { Origin::Program } else { origin };

    // An empty view may start anywhere, such as past the end.
    let offset = if shape.contains(&0) { offset.min(bytes.len()) } else { offset };
    let extent = Geometry { shape: &shape, strides: &strides, item_size: ty.dtype.size() }.extent(offset);
    let extent = extent.filter(|extent| extent.end <= bytes.len());
    let extent = extent.ok_or_else(|| runtime_fault(py, "an array leaves its buffer"))?;
    let extent = base.addr() + extent.start..base.addr() + extent.end;
    let first = base.wrapping_add(offset);

    // An empty array is lent without its address.
    let is_empty = shape.contains(&0);
    let named = hint.checked_sub(FIRST_LENT_ARRAY).and_then(|position| lent.get(position as usize));
    let may_be_lent =
        hint != ARRAY_IS_VIEW && (matches!(origin, Origin::Lent) || (is_empty && handle == NULL_BUFFER && !is_copied));
    for array in named.into_iter().chain(if may_be_lent { lent } else { &made[..] }) {
        let header = Header::of(array);
        let same_view = *header.geometry.shape == *shape
            && ((is_empty && (may_be_lent || named.is_some()))
                || (header.first == first && header.has_strides(&strides)));
        if same_view && header.writable == writable && dtype_of(&array.dtype())? == ty.dtype {
            return Ok(array.clone().into_any());
        }
    }

    let (owner, writable) = match origin {
        Origin::Allocated(block) => {
            (Some(Bound::new(py, Allocation { block, length: bytes.len() })?.into_any()), writable)
        }
        Origin::Program => (None, false),
        Origin::Lent => {
            let fits = |array: &&Array| Header::of(array).covers(&extent) && (Header::of(array).writable || !writable);
            match lent.iter().find(fits) {
                Some(array) => (Some(array.clone().into_any()), writable),
                // The view spans several arguments that overlap.
                None => (Some(PyTuple::new(py, lent)?.into_any()), writable && buffers.bytes_mut(handle).is_ok()),
            }
        }
    };
    let descriptor = descriptor_of(py, &ty.dtype)?;
    // SAFETY: the elements were checked to lie in the buffer, which the owner keeps alive. Without an
    // owner the array is copied before the buffer goes. NumPy steals both references, and checks the shape.
    let array = unsafe {
        let array = PY_ARRAY_API.PyArray_NewFromDescr(
            py,
            npyffi::get_type_object(py, NpyTypes::PyArray_Type),
            descriptor.into_dtype_ptr(),
            ty.rank as c_int,
            shape.as_ptr().cast_mut().cast(),
            strides.as_ptr().cast_mut(),
            first.cast(),
            if writable { NPY_ARRAY_WRITEABLE } else { 0 },
            std::ptr::null_mut(),
        );
        let array: Array = Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked();
        let Some(owner) = owner else { return array.call_method1("copy", ("K",)) };
        if PY_ARRAY_API.PyArray_SetBaseObject(py, array.as_array_ptr(), owner.into_ptr()) != 0 {
            return Err(PyErr::fetch(py));
        }
        array
    };
    // Only the latest few, or a result with many arrays would take quadratic time.
    if made.len() == 16 {
        made.remove(0);
    }
    made.push(array.clone());
    Ok(array.into_any())
}
