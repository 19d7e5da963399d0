//! An operand of a ufunc, as one call of the inner loop sees it.

use std::ops::Range;
use std::slice;

use kernbox_compiler::types::{ArrayType, DType, Layout, Scalar, Type};
use kernbox_runtime::{Frame, Geometry};
use smallvec::{SmallVec, smallvec};

use crate::values::{push_number, stored_words};

/// How an operand is passed: as an array of some layout, or by value if it is the same number throughout.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Array(Layout),
    Scalar(Scalar),
}

/// For the loop's axis and then each core axis, its index in NumPy's `dimensions` and in its `steps`.
pub type Axes = SmallVec<[(usize, usize); 3]>;

pub struct Operand {
    pub dtype: DType,
    pub writable: bool,
    item_size: usize,
    axes: Axes,
    /// The address of the first element.
    first: usize,
    /// A scalar that a gufunc receives as an array has one more axis than NumPy gives.
    shape: SmallVec<[usize; 4]>,
    strides: SmallVec<[isize; 4]>,
    /// How many bytes the elements span before the first, and from it on.
    reach: (usize, usize),
}

impl Operand {
    pub fn new(dtype: DType, writable: bool, axes: Axes, is_boxed: bool) -> Self {
        let (item_size, rank) = (dtype.size(), axes.len() + usize::from(is_boxed));
        let (shape, strides) = (smallvec![1; rank], smallvec![item_size as isize; rank]);
        Self { dtype, writable, item_size, axes, first: 0, shape, strides, reach: (0, item_size) }
    }

    /// Returns whether the shape and the strides are those of the last call.
    ///
    /// # Safety
    ///
    /// `dimensions` and `steps` must have entries at the indices in `self.axes`.
    #[inline]
    pub unsafe fn look_at(&mut self, first: *mut u8, dimensions: *const isize, steps: *const isize) -> bool {
        self.first = first.expose_provenance();
        let mut is_same = true;
        for ((length, stride), &(dimension, step)) in self.shape.iter_mut().zip(&mut self.strides).zip(&self.axes) {
            // SAFETY: the caller's promise.
            let (new_length, step) = unsafe { (*dimensions.add(dimension) as usize, *steps.add(step)) };
            // The stride of an axis with one element is arbitrary, and must not make a new pattern.
            let new_stride = if new_length <= 1 { self.item_size as isize } else { step };
            is_same &= (*length, *stride) == (new_length, new_stride);
            (*length, *stride) = (new_length, new_stride);
        }
        if !is_same {
            let geometry = Geometry { shape: &self.shape, strides: &self.strides, item_size: self.item_size };
            let Range { start, end } = geometry.extent(self.first).unwrap_or(0..usize::MAX);
            self.reach = (self.first - start, end - self.first);
        }
        is_same
    }

    #[inline]
    pub fn extent(&self) -> Range<usize> {
        self.first.saturating_sub(self.reach.0)..self.first.saturating_add(self.reach.1)
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        let (own, other) = (self.extent(), other.extent());
        own.start < other.end && other.start < own.end
    }

    /// Whether the two are one array, as with `out=` an input.
    pub fn coincides_with(&self, other: &Self) -> bool {
        (self.first, self.item_size, &self.shape, &self.strides)
            == (other.first, other.item_size, &other.shape, &other.strides)
    }

    /// Whether no two elements share a byte, because each stride steps over all that the smaller ones span.
    pub fn has_distinct_elements(&self) -> bool {
        let axes = self.strides.iter().map(|stride| stride.unsigned_abs()).zip(self.shape.iter().copied());
        let mut axes: SmallVec<[_; 4]> = axes.filter(|&(_, length)| length > 1).collect();
        axes.sort_unstable();
        let widen = |span: usize, &(stride, length): &(usize, usize)| {
            span.checked_add(stride.checked_mul(length - 1)?).filter(|_| stride >= span)
        };
        axes.iter().try_fold(self.item_size, widen).is_some()
    }

    /// `all` are the operands of an elementwise ufunc, or `None` for a gufunc.
    #[inline]
    pub fn form(&self, all: Option<&[Self]>) -> Form {
        if self.strides.last() == Some(&(self.item_size as isize)) {
            return Form::Array(if self.shape.len() == 1 { Layout::C } else { Layout::Rows });
        }
        // In a reduction the first input stands still too, but the loop keeps storing to it.
        let is_constant = |all: &[Self]| !all.iter().any(|other| other.writable && self.overlaps(other));
        match self.dtype {
            DType::Number(number) if !self.writable && self.strides[0] == 0 && all.is_some_and(is_constant) => {
                Form::Scalar(Scalar::numpy(number))
            }
            _ => Form::Array(Layout::Any),
        }
    }

    pub fn type_as(&self, form: Form) -> Type {
        let Self { dtype, writable, shape, .. } = self;
        match form {
            Form::Scalar(scalar) => Type::Scalar(scalar),
            Form::Array(layout) => {
                Type::Array(ArrayType { dtype: dtype.clone(), rank: shape.len(), layout, writable: *writable })
            }
        }
    }

    /// Appends the words for some of the loop's iterations.
    ///
    /// # Safety
    ///
    /// The rows must be within the loop, and the frame must be used only during this call of the inner loop, or
    /// after [`Self::update`] in a later one.
    #[inline]
    pub unsafe fn push(&self, frame: &mut Frame, form: Form, rows: &Range<usize>) {
        let Form::Scalar(scalar) = form else {
            let first = self.first.wrapping_add_signed(self.strides[0].wrapping_mul(rows.start as isize));
            let mut shape = SmallVec::<[usize; 4]>::from_slice(&self.shape);
            shape[0] = rows.len();
            let geometry = Geometry { shape: &shape, strides: &self.strides, item_size: self.item_size };
            // SAFETY: NumPy keeps its operands alive during the loop, and lets it write to those marked writable.
            return unsafe { frame.push_array(std::ptr::with_exposed_provenance_mut(first), geometry, self.writable) };
        };
        // SAFETY: the caller's promise.
        push_number(frame, scalar, unsafe { self.value(scalar) });
    }

    /// Points the words that [`Self::push`] wrote at the current elements, and returns the index after them.
    ///
    /// # Safety
    ///
    /// As for `push`, which must have been given this form, the whole loop and the present shape and strides.
    #[inline]
    pub unsafe fn update(&self, frame: &mut Frame, form: Form, word: usize) -> usize {
        let Form::Scalar(scalar) = form else {
            // SAFETY: as in `push`.
            unsafe { frame.move_array(word, std::ptr::with_exposed_provenance_mut(self.first)) };
            return word + 3 + 2 * self.shape.len();
        };
        // SAFETY: the caller's promise.
        let words = unsafe { self.value(scalar) };
        let count = Type::Scalar(scalar).word_count();
        (0..count).for_each(|part| frame.set(word + part, words[part]));
        word + count
    }

    /// # Safety
    ///
    /// The inner loop that was last looked at must still be running.
    unsafe fn value(&self, scalar: Scalar) -> [u64; 2] {
        let first = std::ptr::with_exposed_provenance(self.first);
        // SAFETY: a loop that runs has at least one element.
        stored_words(scalar.number, unsafe { slice::from_raw_parts(first, self.item_size) })
    }
}
