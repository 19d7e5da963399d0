//! NumPy arrays to and from words.

use std::hash::BuildHasher;
use std::ops::Range;

use kernbox_compiler::abi::{
    ARRAY_BADGE, ARRAY_IS_LENT, ARRAY_IS_UNIQUE_VIEW, ARRAY_IS_VIEW, ARRAY_NUMBER_SHIFT, NULL_BUFFER,
};
use kernbox_compiler::types::{ArrayType, DType, Field};
use kernbox_runtime::{Buffers, Frame, Geometry, Origin};
use numpy::PyUntypedArrayMethods;
use pyo3::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::Access;
use super::dtypes::{descriptor_of, dtype_of};
use crate::errors::runtime_fault;
use crate::ffi::arrays::{self, Array, Arrays, Header};
use crate::ffi::views::View;

/// Lends an array to a call, and returns its type.
#[inline]
pub fn lend<'py>(array: &Array<'py>, frame: &mut Frame<Arrays<'py>>, access: Access) -> PyResult<ArrayType> {
    let dtype = dtype_of(&array.dtype())?;
    let (layout, writable) = arrays::lend(frame, array, access, || visible_parts(&dtype));
    Ok(ArrayType { dtype, rank: array.ndim(), layout, writable })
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

fn axes_of(ty: &ArrayType, words: &[u64]) -> (SmallVec<[usize; 4]>, SmallVec<[isize; 4]>, u64) {
    let (shape, strides) = words[2..2 + 2 * ty.rank].split_at(ty.rank);
    let shape = shape.iter().map(|&length| length as usize).collect();
    (shape, strides.iter().map(|&stride| stride as isize).collect(), words[2 + 2 * ty.rank])
}

/// What tells a view from other objects with the same elements, or 0 for any other array.
fn view_badge(last_word: u64) -> u64 {
    if last_word & ARRAY_IS_VIEW != 0 { last_word & ARRAY_BADGE } else { 0 }
}

/// The badge by which an array can be known in later results too, unless it is a view that cannot come again.
pub fn lasting_badge(last_word: u64) -> Option<u64> {
    (last_word & ARRAY_IS_UNIQUE_VIEW != ARRAY_IS_VIEW).then(|| view_badge(last_word))
}

/// The arrays that one decoder has made, by a hash of their words.
#[derive(Default)]
pub struct Made<'py> {
    /// Most results have no more, and so need no table.
    first: SmallVec<[(u64, Array<'py>); 4]>,
    others: FxHashMap<u64, Array<'py>>,
}

impl<'py> Made<'py> {
    fn get(&self, key: u64) -> Option<&Array<'py>> {
        self.first.iter().find(|(known, _)| *known == key).map(|(_, array)| array).or_else(|| self.others.get(&key))
    }

    fn insert(&mut self, key: u64, array: Array<'py>) {
        if self.first.len() < self.first.inline_size() {
            self.first.push((key, array));
        } else {
            self.others.insert(key, array);
        }
    }
}

/// The object that Python already has for this array.
pub fn known_as<'py>(
    py: Python<'py>,
    ty: &ArrayType,
    words: &[u64],
    buffers: &Buffers,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let (shape, strides, last) = axes_of(ty, words);
    let first = buffers.bytes(words[0]).map_or(0, |bytes| bytes.as_ptr().addr()).wrapping_add(words[1] as usize);
    let known = lasting_badge(last).and_then(|badge| crate::sharing::known_array(py, first, badge));
    let Some(known) = known else { return Ok(None) };
    let header = Header::of(&known);
    let is_same =
        *header.geometry.shape == *shape && header.has_strides(&strides) && header.writable == (last & 1 != 0);
    let is_same = is_same && header.first.addr() == first && dtype_of(&known.dtype())? == ty.dtype;
    Ok(is_same.then(|| known.into_any()))
}

/// An array over the caller's bytearray, whose bytes begin at `start` in the buffer that the words name.
pub fn view_of<'py>(
    bytes: &Bound<'py, PyAny>,
    start: usize,
    ty: &ArrayType,
    words: &[u64],
) -> PyResult<Bound<'py, PyAny>> {
    let (py, (shape, strides, _)) = (bytes.py(), axes_of(ty, words));
    // Unlike `np.ndarray`, this keeps the bytearray from being resized.
    let exported = crate::package::imported!(py, "numpy", "frombuffer")?.call1((bytes, "u1"))?;
    let arguments = (
        shape.to_vec(),
        descriptor_of(py, &ty.dtype)?,
        exported,
        (words[1] as usize).saturating_sub(start),
        strides.to_vec(),
    );
    py.get_type::<numpy::PyUntypedArray>().call1(arguments)
}

/// The array that these words describe, if it is all of an allocation. It must be all that the call gives.
pub fn new_array<'py>(py: Python<'py>, ty: &ArrayType, words: &[u64], buffers: &mut Buffers) -> Option<Array<'py>> {
    let (shape, strides, last) = axes_of(ty, words);
    let geometry = Geometry { shape: &shape, strides: &strides, item_size: ty.dtype.size() };
    let view = View::new(py, buffers, words[0], words[1] as usize, geometry).ok()?;
    view.take_over(descriptor_of(py, &ty.dtype).ok()?, last & 1 != 0)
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
    made: &mut Made<'py>,
    is_copied: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let (handle, offset, (shape, strides, last)) = (words[0], words[1] as usize, axes_of(ty, words));
    let (writable, badge) = (last & 1 != 0, view_badge(last));
    let geometry = Geometry { shape: &shape, strides: &strides, item_size: ty.dtype.size() };
    let view = View::new(py, buffers, handle, offset, geometry)?;
    let is_lent = matches!(view.origin(), Origin::Lent) && !is_copied;

    // An empty array is lent without its address.
    let is_empty = shape.contains(&0);
    let position = (last & ARRAY_IS_UNIQUE_VIEW == ARRAY_IS_LENT).then_some((last & ARRAY_BADGE) >> ARRAY_NUMBER_SHIFT);
    let named = position.and_then(|position| lent.get(position as usize));
    let may_be_lent = badge == 0 && (is_lent || (is_empty && handle == NULL_BUFFER && !is_copied));
    let key = FxBuildHasher.hash_one((handle, offset, &shape, badge, &ty.dtype));
    let earlier = made.get(key).filter(|_| !(is_empty && may_be_lent));
    for array in named.into_iter().chain(if may_be_lent { lent } else { &[] }).chain(earlier) {
        let header = Header::of(array);
        let same_view = *header.geometry.shape == *shape
            && ((is_empty && (may_be_lent || named.is_some()))
                || (header.first == view.first() && header.has_strides(&strides)));
        if same_view && header.writable == writable && dtype_of(&array.dtype())? == ty.dtype {
            return Ok(array.clone().into_any());
        }
    }

    let descriptor = descriptor_of(py, &ty.dtype)?;
    if is_copied || matches!(view.origin(), Origin::Program) {
        return view.copy(descriptor);
    }
    let array = view.share(descriptor, writable, lent)?;
    made.insert(key, array.clone());
    Ok(array.into_any())
}
