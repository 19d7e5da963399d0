//! Views of matrices with any strides. They hold pointers, since the columns of a matrix cannot be split as slices.
//!
//! A view is never empty, and each of its elements lies in what it borrows.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::Complex;

// SAFETY: two fields of one type, in C's layout, have no padding.
unsafe impl<T: Pod> Pod for Complex<T> {}
// SAFETY: as above.
unsafe impl<T: Zeroable> Zeroable for Complex<T> {}

#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    start: *const T,
    shape: [usize; 2],
    /// In bytes.
    strides: [isize; 2],
    is_aligned: bool,
    borrow: PhantomData<&'a [T]>,
}

/// No two of its elements overlap.
pub struct MatrixMut<'a, T>(Matrix<'a, T>, PhantomData<&'a mut [T]>);

// SAFETY: it stands for a shared borrow of its elements. A `MatrixMut` adds the bounds of a unique one.
unsafe impl<T: Sync> Send for Matrix<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Matrix<'_, T> {}

impl<'a, T: Pod> Matrix<'a, T> {
    /// `None` if it would be empty, or leave the bytes.
    pub fn new(bytes: &'a [u8], offset: usize, shape: [usize; 2], strides: [isize; 2]) -> Option<Self> {
        Self::within(bytes.as_ptr(), bytes.len(), offset, shape, strides)
    }

    fn within(base: *const u8, length: usize, offset: usize, shape: [usize; 2], given: [isize; 2]) -> Option<Self> {
        let (mut first, mut end, mut strides) = (offset, offset.checked_add(size_of::<T>())?, given);
        for (length, stride) in shape.into_iter().zip(&mut strides) {
            match length.checked_sub(1)?.checked_mul(stride.unsigned_abs())? {
                _ if length == 1 => *stride = size_of::<T>() as isize,
                reach if *stride < 0 => first = first.checked_sub(reach)?,
                reach => end = end.checked_add(reach)?,
            }
        }
        let start = base.wrapping_add(offset);
        let is_aligned = (start.addr() | strides[0] as usize | strides[1] as usize).is_multiple_of(align_of::<T>());
        (end <= length).then_some(Self { start: start.cast(), shape, strides, is_aligned, borrow: PhantomData })
    }

    /// The first elements of a slice, row by row.
    #[inline]
    pub fn of(elements: &'a [T], rows: usize, columns: usize) -> Self {
        Self::new(bytemuck::cast_slice(elements), 0, [rows, columns], row_by_row::<T>(columns)).expect("it fits")
    }

    #[inline(always)]
    pub fn rows(self) -> usize {
        self.shape[0]
    }

    #[inline(always)]
    pub fn columns(self) -> usize {
        self.shape[1]
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self { shape: [self.shape[1], self.shape[0]], strides: [self.strides[1], self.strides[0]], ..self }
    }

    /// Whether both are views of the same elements in the same places.
    pub fn is(self, other: Self) -> bool {
        (self.start, self.shape, self.strides) == (other.start, other.shape, other.strides)
    }

    #[inline(always)]
    fn address(self, row: usize, column: usize) -> *const T {
        assert!(row < self.rows() && column < self.columns());
        let start = self.start.wrapping_byte_offset((row as isize).wrapping_mul(self.strides[0]));
        start.wrapping_byte_offset((column as isize).wrapping_mul(self.strides[1]))
    }

    #[inline(always)]
    pub fn block(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        assert!(rows.start < rows.end && rows.end <= self.rows());
        assert!(columns.start < columns.end && columns.end <= self.columns());
        let shape = [rows.end - rows.start, columns.end - columns.start];
        Self { start: self.address(rows.start, columns.start), shape, ..self }
    }

    #[inline(always)]
    pub fn at(self, row: usize, column: usize) -> T {
        // SAFETY: the address is that of an element, and any bytes are a `T`.
        unsafe { self.address(row, column).read_unaligned() }
    }

    /// Whether [`Self::row`] can be used.
    #[inline(always)]
    pub fn has_rows(self) -> bool {
        self.is_aligned && (self.strides[1] == size_of::<T>() as isize || self.columns() == 1)
    }

    #[inline(always)]
    pub fn row(self, row: usize) -> &'a [T] {
        assert!(self.has_rows());
        // SAFETY: the row's elements are aligned and follow each other.
        unsafe { std::slice::from_raw_parts(self.address(row, 0), self.columns()) }
    }
}

impl<'a, T: Pod> Matrix<'a, Complex<T>> {
    /// With a column for each real and each imaginary part. It must have rows.
    pub(crate) fn parts(self) -> Matrix<'a, T> {
        assert!(self.has_rows());
        let (shape, strides) = ([self.rows(), 2 * self.columns()], [self.strides[0], size_of::<T>() as isize]);
        Matrix { start: self.start.cast(), shape, strides, is_aligned: true, borrow: PhantomData }
    }
}

#[inline(always)]
fn row_by_row<T>(columns: usize) -> [isize; 2] {
    [columns.saturating_mul(size_of::<T>()) as isize, size_of::<T>() as isize]
}

impl<'a, T: Pod> MatrixMut<'a, T> {
    /// As [`Matrix::new`], and `None` too if it is not aligned or its elements may overlap.
    pub fn new(bytes: &'a mut [u8], offset: usize, shape: [usize; 2], strides: [isize; 2]) -> Option<Self> {
        let view = Matrix::within(bytes.as_mut_ptr(), bytes.len(), offset, shape, strides)?;
        let steps = view.strides.map(isize::unsigned_abs);
        let is_nested = |inner: usize, outer: usize| {
            steps[inner] >= size_of::<T>()
                && (shape[outer] == 1 || steps[outer] >= steps[inner].saturating_mul(shape[inner]))
        };
        (view.is_aligned && (is_nested(0, 1) || is_nested(1, 0))).then_some(Self(view, PhantomData))
    }

    #[inline]
    pub fn of(elements: &'a mut [T], rows: usize, columns: usize) -> Self {
        Self::new(bytemuck::cast_slice_mut(elements), 0, [rows, columns], row_by_row::<T>(columns)).expect("it fits")
    }

    #[inline(always)]
    pub fn view(&self) -> Matrix<'_, T> {
        self.0
    }

    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.0.rows()
    }

    #[inline(always)]
    pub fn columns(&self) -> usize {
        self.0.columns()
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self(self.0.transposed(), PhantomData)
    }

    #[inline(always)]
    pub fn reborrow(&mut self) -> MatrixMut<'_, T> {
        MatrixMut(self.0, PhantomData)
    }

    #[inline(always)]
    pub fn block(&mut self, rows: Range<usize>, columns: Range<usize>) -> MatrixMut<'_, T> {
        MatrixMut(self.0.block(rows, columns), PhantomData)
    }

    #[inline(always)]
    pub fn split_rows(self, at: usize) -> (Self, Self) {
        let part = |rows| Self(self.0.block(rows, 0..self.columns()), PhantomData);
        (part(0..at), part(at..self.rows()))
    }

    #[inline(always)]
    pub fn split_columns(self, at: usize) -> (Self, Self) {
        let (left, right) = self.transposed().split_rows(at);
        (left.transposed(), right.transposed())
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, column: usize, value: T) {
        // SAFETY: the address is that of an aligned element, which is borrowed uniquely.
        unsafe { self.0.address(row, column).cast_mut().write(value) }
    }

    #[inline(always)]
    pub fn row(&mut self, row: usize) -> &mut [T] {
        assert!(self.0.has_rows());
        // SAFETY: the row's elements are aligned, follow each other and are borrowed uniquely.
        unsafe { std::slice::from_raw_parts_mut(self.0.address(row, 0).cast_mut(), self.columns()) }
    }
}
